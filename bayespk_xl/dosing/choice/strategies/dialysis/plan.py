"""What the strategies for renal replacement propose, and what they share."""

from __future__ import annotations

import math
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from bayespk_xl.dosing.choice.attainment import Spread
from bayespk_xl.dosing.choice.candidates import amounts, duration_of, no_dose_fits
from bayespk_xl.dosing.choice.safety import Hold, Rule
from bayespk_xl.dosing.choice.transition import Action, doses_so_far
from bayespk_xl.dosing.dose_history import BAG_CHANGE_HOURS, dose_history
from bayespk_xl.dosing.records import Level, Treatment
from bayespk_xl.dosing.thresholds import DIALYSIS
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen
from bayespk_xl.models.dialysis_schemes import Scheme

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.ranking import Choice


class Way(Enum):
    AFTER_SESSIONS = auto()
    BY_LEVELS = auto()
    SCHEDULED = auto()


class PreDialysis(NamedTuple):
    """The level at the start of a session."""

    time: float
    spread: Spread
    below: float
    within: float
    above: float
    is_booked: bool = True
    """False if no such session is on record, and the usual gap is assumed."""


class Order(NamedTuple):
    dose: DoseEvent
    """Its amount is 0 where a session needs none."""
    after: Treatment | None = None
    is_load: bool = False
    leads_to: PreDialysis | None = None


class DialysisPlan(NamedTuple):
    way: Way
    action: Action
    past: tuple[DoseEvent, ...]
    orders: tuple[Order, ...] = ()
    level_at: float = math.inf
    level_first: bool = False
    """Whether the next dose depends on that level."""
    judged_at: float = math.inf
    """The time whose level decides whether the next dose is held."""
    by_level: tuple[tuple[float, DoseEvent], ...] = ()
    """The dose for a level under each limit, lowest first."""
    measured: Level | None = None
    """The level that decided a single dose, or that none is due."""
    regimen: Regimen | None = None
    is_high: bool = False
    """Whether the latest level puts a scheduled regimen's trough above its ceiling."""
    is_cut: bool = False
    """Whether that regimen is less than the usual one because of the level."""
    stops_infusion: bool = False
    unaccounted: float | None = None
    """When a dose fell due that no row accounts for."""
    hold: Hold | None = None
    bound_by: tuple[Rule, ...] = ()
    broken: tuple[Rule, ...] = ()
    """By a typed regimen."""

    @property
    def doses(self) -> tuple[DoseEvent, ...]:
        return tuple(order.dose for order in self.orders if order.dose.amount)

    def held(self, hold: Hold, level_at: float) -> DialysisPlan:
        return self._replace(
            action=Action.HOLD,
            orders=(),
            level_at=level_at,
            level_first=True,
            unaccounted=None,
            hold=hold,
            bound_by=(Rule.HOLD_LEVEL,),
        )


class OnDialysis:
    def __init__(self, choice: Choice) -> None:
        self.choice, self.case, self.policy = choice, choice.case, choice.policy
        self.scheme = choice.policy.scheme or Scheme()
        self.figures, self.dialysis, self.now = self.scheme.doses, self.case.dialysis, self.case.now
        self.history, self.latest = dose_history(self.case), choice.safety.latest
        self.past = doses_so_far(choice)

    @property
    def is_infusing(self) -> bool:
        return (
            self.policy.on_infusion
            and bool(self.past)
            and self.free_from(self.past[-1]) >= self.now - BAG_CHANGE_HOURS
        )

    @staticmethod
    def free_from(dose: DoseEvent) -> float:
        return dose.time + dose.duration

    def action(self, order: Order) -> Action:
        """The step down from a load is no change."""
        if order.is_load or not self.past:
            return Action.START
        if not order.dose.amount:
            return Action.HOLD
        last = self.past[-1].amount
        return (
            Action.CHANGE
            if not (order.dose.amount == last or (order.dose.amount < last and not self.past[1:]))
            else Action.CONTINUE
        )

    def dose(self, time: float, amount: float) -> DoseEvent:
        return DoseEvent(time, amount, duration_of(self.policy, amount))

    @cached_property
    def max_dose(self) -> float:
        """No one dose exceeds the daily cap. A cap below the least dose is a slip, and is never the dose."""
        policy = self.policy
        most = min(policy.max_dose, policy.max_daily)
        if most < max(policy.min_dose, policy.limits.dose_step):
            raise no_dose_fits()
        return most

    def rounded(self, amount: float, cap: float) -> float:
        """The nearest measurable amount within a cap."""
        allowed = amounts(self.policy, 0, min(2 * amount + self.policy.limits.dose_step, cap)) or [cap]
        return min(allowed, key=lambda each: (abs(each - amount), each))

    @cached_property
    def usual(self) -> float:
        """The usual dose, in mg."""
        return self.rounded(self.figures.dose or self.policy.mg(self.figures.dose_per_kg), self.max_dose)

    @cached_property
    def load(self) -> Order | None:
        """For a patient with no dose yet. One whose first hours brought far too little gets the rest."""
        figures, limits = self.figures, self.policy.limits
        whole = figures.load or self.policy.mg(figures.load_per_kg)
        if not whole:
            return None
        whole = self.rounded(whole, limits.max_load if limits.max_load < math.inf else self.max_dose)
        if not self.past:
            return Order(self.dose(self.now, whole), is_load=True)
        first, given = self.past[0], sum(dose.amount for dose in self.past)
        is_new = self.now - first.time <= DIALYSIS.loading_hours and not first.every
        is_certain = self.case.patient.all_doses is not False and not (self.latest or self.policy.on_infusion)
        if figures.level_low and is_new and is_certain and given <= DIALYSIS.loaded_share * whole:
            start = max(self.now, self.free_from(self.past[-1]))
            return Order(self.dose(start, self.rounded(whole - given, whole)), is_load=True)
        return None

    def level_time(self, due: float, since: float) -> float:
        """Just before a session that is near, if that is long enough `since` a dose or a level. Else when it
        is due, but clear of any session and its rebound."""
        due = self.choice.ward_times.hour_before(due)
        for session in self.dialysis.sessions:
            if max(self.now, since + DIALYSIS.pre_dialysis_hours) <= session.start <= due:
                return session.start
        disturbing = self.dialysis.disturbing(due)
        return (
            self.choice.ward_times.hour_after(disturbing.end + DIALYSIS.rebound_hours) if disturbing else due
        )
