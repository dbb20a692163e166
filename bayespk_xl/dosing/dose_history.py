"""What a patient's doses show: the regimen in force, a continuous infusion, and gaps in the record."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile
from statistics import fmean, median, median_low
from typing import NamedTuple

from bayespk_xl.dosing.case import Case, inputs
from bayespk_xl.dosing.regimens import DAY, THRICE_WEEKLY, WEEK, continuous_infusion, daily, is_continuous
from bayespk_xl.dosing.set_days import Week, week_of
from bayespk_xl.dosing.thresholds import RECORD
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen
from bayespk_xl.models.indication import with_variants

LATE_HOURS: float = RECORD.late_hours
BAG_CHANGE_HOURS: float = RECORD.bag_change_hours
SHORT_INFUSION_HOURS: float = RECORD.short_infusion_hours
GAP_INTERVALS: float = RECORD.pause_intervals


class Gap(NamedTuple):
    """Time in which the regimen would have given doses, and no row says whether it did."""

    last: DoseEvent
    """The dose before it."""
    interval: float
    end: float
    """The next dose, or else the latest level or `as of`."""
    missing: tuple[DoseEvent, ...]
    """What the regimen would have given, less a dose for each held row."""
    is_open: bool
    """Whether no dose has been given since."""
    is_continuous: bool = False
    follows_load: bool = False
    """The wait after a loading dose is often meant, so it matters only to a later level."""

    @property
    def due(self) -> float:
        return self.missing[0].time

    @property
    def is_long(self) -> bool:
        """If not, the dose may only be late."""
        slack = BAG_CHANGE_HOURS if self.is_continuous else (GAP_INTERVALS - 1) * self.interval
        return not self.is_open or self.end >= self.due + slack

    @property
    def lacks_several(self) -> bool:
        """Whether a second dose is overdue, so that no doubling of the interval can account for it."""
        second = self.missing[1].time if self.missing[1:] else self.due + self.interval
        return self.end > second + LATE_HOURS


class DoseHistory:
    def __init__(self, case: Case) -> None:
        self._case = case
        self.given = tuple(dose for dose in case.given if dose.time <= case.now)
        """A row with a count can run past `as of`. Those doses are still to come."""
        planned = inputs(dose for dose in case.doses if dose.planned)
        self.to_come = tuple(sorted((*planned, *case.given[len(self.given) :])))
        self._typed = {d.time: row.interval for row in case.doses if row.interval for d in inputs([row])}
        self.course = tuple(dose for dose in self.given if dose.time >= case.course_starts[-1])
        """Those given, without a test dose or an earlier cycle."""
        self._restarts = case.restarts.union(case.course_starts[1:])
        self._withheld = sorted({*case.withheld, *(row.time for row in case.doses if not row.amount)})
        self._typed |= self._induction

    @cached_property
    def _schedule(self) -> tuple[float, ...]:
        """The protocol's induction that the record starts with, if any. Maintenance may differ from it."""
        dosing = self._case.models[0].dosing
        if not (dosing and dosing.induction_hours and self.given) or self.given[0].every:
            return ()
        waits = _waits(self.administrations)

        def followed(schedule: Sequence[float]) -> int:
            return len(list(takewhile(bool, map(_is_like, waits, schedule))))

        best = max(dosing.induction_hours, key=followed)
        return best if followed(best) >= min(len(best) - 1, len(waits)) else ()

    @cached_property
    def _induction(self) -> dict[float, float]:
        """The wait that is due after each of its doses."""
        doses = self.administrations if self._schedule else ()
        return {dose.time: float(wait) for dose, wait in zip(doses, self._schedule, strict=False)}

    @property
    def induction_wait(self) -> float | None:
        """Until the next dose, if that is still one of induction. A single dose may be of any stage."""
        count = len(self._induction)
        return self._schedule[count - 1] if 1 < count < len(self._schedule) else None

    @cached_property
    def cycle(self) -> tuple[float, ...]:
        """The amounts of the present regimen if they differ in turn, as a morning's and a night's may."""
        return tuple(dose.amount for dose in _last_cycle(self.administrations))

    @cached_property
    def administrations(self) -> list[DoseEvent]:
        """The doses given, with split ones joined, and without any given while a longer infusion runs."""
        return _joined(self.given)

    @cached_property
    def present(self) -> Regimen | None:
        """That of the latest doses given. Until those show an interval, that of the planned ones."""
        if self.given and not self.course:
            return self._regimen(_joined(self.to_come[:3]))
        regimen = self._regimen(self.administrations)
        return regimen or self._regimen(_joined((*self.given, *self.to_come[:3])))

    @cached_property
    def week(self) -> Week | None:
        """The set days that the latest doses keep, where the indication has a protocol on set days."""
        case, doses = self._case, self.administrations[-4:]
        named = [
            v.name for each in case.indication.named for v in with_variants(each, case.dosing.indications)
        ]
        weekly = {p.indication for p in case.dosing.protocols if THRICE_WEEKLY in p.limits.intervals}
        if not doses or weekly.isdisjoint(named) or not (doses[1:] or weekly.issuperset(named)):
            return None
        days = [round(wait / DAY) for wait in _waits(doses)]
        if self._typed.get(doses[-1].time, THRICE_WEEKLY) != THRICE_WEEKLY or days == [2, 2, 2]:
            return None
        times = [dose.time for dose in (doses[-3:] if min(days[-2:], default=2) > 1 else doses[-2:])]
        week = week_of(times, case.clock)
        is_kept = all(map(week.holds, times)) and min(days[-1:], default=2) > 1
        return week if is_kept and (weekly.issuperset(named) or min(days[-2:]) > 1) else None

    def next_due(self, regimen: Regimen) -> float:
        """When the dose after the last one given is due, on a regimen."""
        last = self.administrations[-1].time
        return (
            self.week.after(last)
            if self.week and regimen.interval == THRICE_WEEKLY
            else last + regimen.interval
        )

    def regimen_before(self, time: float) -> Regimen | None:
        """The regimen that the doses before a time show."""
        count = bisect_left(self.administrations, time, key=lambda dose: dose.time)
        if count and count == len(self.administrations):
            return self.present
        return self._regimen(self.administrations[:count])

    def since(self, present: Regimen) -> float:
        """When the present daily dose began. A steady state began long ago."""
        doses, amounts = self.administrations, self.cycle or (present.dose,)
        first = len(doses) - 1
        while first and doses[first - 1].amount in amounts and not doses[first].every:
            first -= 1
        if doses[first].every and doses[first].every == present.interval:
            return -math.inf
        for count in range(len(doses) - 1, first + 2 * len(amounts) - 1, -1):  # a change of interval alone
            before = self.regimen_before(doses[count].time)
            if before and not math.isclose(daily(before), daily(present)):
                return doses[count].time
        return doses[first].time

    @cached_property
    def stopped_at(self) -> float | None:
        """When the record says that the drug was stopped, if no dose has been given since."""
        since = _over(self.administrations[-1]) if self.given else math.inf
        return next((time for time in self._case.stopped if since < time <= self._case.now), None)

    def overdue(self, regimen: Regimen) -> float | None:
        """When a dose fell due that no row accounts for. With no present regimen, this one serves."""
        if due := [gap.due for gap in self.gaps if gap.is_open]:
            return due[0]
        order, now = self.present or regimen, self._case.now
        if not self.given or self.stopped_at is not None or (self.present and is_continuous(order)):
            return None
        last = self.administrations[-1]
        if self.week:
            return None  # the gaps have shown it
        interval = max(order.interval, self._planned_interval(last))
        time = last.time + interval * (1 + len(self.held_after(last, now)))
        return time if now > time + LATE_HOURS else None

    @cached_property
    def held(self) -> list[float]:
        """The rows that say that no drug was given, without those that only end a short infusion."""
        doses = self.administrations
        starts = [*(dose.time for dose in doses), math.inf]
        later = (
            time for dose, end in zip(doses, starts[1:], strict=True) for time in self.held_after(dose, end)
        )
        return [*(time for time in self._withheld if time <= starts[0]), *later]

    def held_after(self, dose: DoseEvent, until: float) -> list[float]:
        """The rows between a dose and a later time that say that no drug was given."""
        return self._withheld[bisect_right(self._withheld, _over(dose)) : bisect_right(self._withheld, until)]

    @cached_property
    def gaps(self) -> list[Gap]:
        """A wait is a gap if it is far longer than the interval, and is not a new regimen.

        Each held row accounts for one dose of it, and a stopped row for all. A later steady state or a reset
        starts afresh.
        """
        if not self.given:
            return []
        if self.week:
            return list(self._missed_days(self.week))
        doses, found = self.administrations, list[Gap]()
        ordinary: deque[float] = deque(maxlen=RECORD.waits_compared)
        for index, (dose, following) in enumerate(pairwise(doses)):
            wait = following.time - dose.time
            if following.time in self._restarts:
                ordinary.clear()
            elif not index and dose.amount != following.amount:
                found += (gap._replace(last=dose, follows_load=True) for gap in self._gap_after_load())
            elif self._is_continuous(doses, index):
                if following.duration > SHORT_INFUSION_HOURS and wait >= dose.duration + BAG_CHANGE_HOURS:
                    found += self._infusion_gap(dose, following.time, is_open=False)
            elif interval := self._broken_interval(index, ordinary):
                found += self._gap(dose, interval, following.time, is_open=False)
            elif not self.held_after(dose, following.time):
                ordinary.append(wait)
        return [*found, *self._open_gap(list(ordinary))]

    def _gap_after_load(self) -> Iterator[Gap]:
        """What the regimen that follows a load would have given, had it started on time."""
        load, first = self.administrations[:2]
        if self._is_continuous(self.administrations, 1):
            if first.time - load.time >= RECORD.continuous_hours:
                bag = first._replace(time=load.time + load.duration - first.duration)
                yield from self._infusion_gap(bag, first.time, is_open=False)
        elif first.time - load.time <= self._case.dosing.after_load_hours and load.amount > first.amount:
            return
        elif interval := self._broken_interval(0, ()):
            yield from self._gap(first._replace(time=load.time), interval, first.time, is_open=False)

    def _missed_days(self, week: Week) -> Iterator[Gap]:
        """Among the latest doses, which are those known to keep these days."""
        doses, case = self.administrations[-3:], self._case
        now = max([case.patient.as_of or -math.inf, *(level.time for level in case.fitted_levels)])
        for last, end in zip(doses, [*(dose.time for dose in doses[1:]), now], strict=True):
            is_open, held = last == doses[-1], self.held_after(last, end)
            until = float(end) - (LATE_HOURS if is_open else DAY / 2)
            times = list(takewhile(until.__gt__, week.times(last.time + DAY / 2)))[len(held) :]
            if times and not any(time in case.stopped for time in held):
                missing = tuple(DoseEvent(time, last.amount, last.duration, last.oral) for time in times)
                yield Gap(last, THRICE_WEEKLY, end, missing, is_open)

    def _broken_interval(self, index: int, ordinary: Sequence[float]) -> float | None:
        """The interval that the wait after a dose breaks, if it does.

        That is the one typed, or else what the last ordinary waits show, or else the waits around it. Waits
        that are all near one usual interval show that interval, since doses are seldom given on the minute.
        """
        doses = self.administrations
        dose, later = doses[index], doses[index + 1 : index + 2 + RECORD.waits_compared]
        typed = [self._typed[each.time] for each in (dose, later[0]) if each.time in self._typed]
        waits = self._waits_per_dose(later)
        around = [*self._waits_per_dose(doses[max(index - 1, 0) : index + 1]), *waits] if waits else []
        if not (shown := typed or ordinary or around):
            return None
        interval, longest = median(shown), max(shown)
        usual = _usual(interval)
        if not typed and _is_like(interval, usual) and longest < RECORD.usual_within[1] * usual:
            interval, longest = min(interval, usual), min(longest, usual)
        if later[0].time - dose.time < GAP_INTERVALS * longest:
            return None
        return None if _is_new_regimen(dose, later, waits, interval) else interval

    def _waits_per_dose(self, doses: Sequence[DoseEvent]) -> list[float]:
        """Each held row has its share of a wait."""
        return [
            (later.time - earlier.time) / (1 + len(self.held_after(earlier, later.time)))
            for earlier, later in pairwise(doses)
        ]

    def _open_gap(self, shown: list[float]) -> Iterator[Gap]:
        case, last = self._case, self.administrations[-1]
        times = [level.time for level in case.fitted_levels[-1:]]
        dosing = case.models[0].dosing
        if case.patient.as_of is not None and not (dosing and dosing.is_given_in_courses):  # it may be over
            times.append(case.patient.as_of)
        end = min([max(times, default=last.time), *(time for time in case.resets if time > last.time)])
        if self._is_continuous(self.administrations, len(self.administrations) - 1):
            if end > last.time + last.duration + LATE_HOURS:
                yield from self._infusion_gap(last, end, is_open=True)
            return
        shown = [self._typed[last.time]] if last.time in self._typed else shown
        if shown and not self.is_loading(self.administrations):
            interval = max(*shown, self._planned_interval(last))
            if interval < RECORD.same_interval * median(shown):
                interval = median(shown)
            yield from (g for g in self._gap(last, interval, end, is_open=True) if end > g.due + LATE_HOURS)

    def _planned_interval(self, last: DoseEvent) -> float:
        """That of the doses to come, if the first follows the last one given by no more than that. Else 0."""
        coming = [dose for dose in self.to_come if dose.time > last.time][:2]
        interval = (self._typed.get(coming[0].time) or sum(_waits(coming))) if coming else 0.0
        return interval if coming and coming[0].time - last.time <= RECORD.same_interval * interval else 0.0

    def _gap(self, last: DoseEvent, interval: float, end: float, is_open: bool) -> Iterator[Gap]:
        held = self.held_after(last, end)
        if any(time in self._case.stopped for time in held):
            return
        intervals = min((end - last.time) / interval, 2_000)
        count = math.ceil(intervals) - 1 if is_open else math.floor(intervals + 1 - GAP_INTERVALS)
        times = [last.time + interval * (index + 1) for index in range(count)]
        for time in held[: len(times)]:
            times.remove(min(times, key=lambda each: abs(each - time)))
        if times:
            missing = tuple(DoseEvent(time, last.amount, last.duration, last.oral) for time in times)
            yield Gap(last, interval, end, missing, is_open)

    def _infusion_gap(self, last: DoseEvent, end: float, is_open: bool) -> Iterator[Gap]:
        """A held row accounts for a day."""
        held = self.held_after(last, end)
        due = last.time + last.duration + DAY * len(held)
        if due + LATE_HOURS < end and not any(time in self._case.stopped for time in held):
            missing = DoseEvent(due, last.amount / last.duration * (end - due), end - due)
            yield Gap(last, last.duration, end, (missing,), is_open, is_continuous=True)

    def _is_continuous(self, doses: Sequence[DoseEvent], index: int) -> bool:
        """A bag that runs for long or for its whole interval, or that takes over from a long infusion."""
        dose, before = doses[index], doses[index - 1]
        whole_interval = RECORD.continuous_share * self._typed.get(dose.time, math.inf)
        if dose.duration >= min(RECORD.continuous_hours, whole_interval):
            return True
        if not (index and dose.duration and before.duration > SHORT_INFUSION_HOURS):
            return False
        longest_pause = min(BAG_CHANGE_HOURS, before.duration * RECORD.bag_change_share)
        follows = dose.time - before.time - before.duration <= longest_pause
        return follows and dose.amount / dose.duration <= RECORD.rate_change * before.amount / before.duration

    def is_loading(self, doses: Sequence[DoseEvent]) -> bool:
        """Whether those are a load in parts: a first day's doses, far closer than the drug's intervals."""
        dosing = self._case.dosing
        if (
            not (dosing.after_load_hours and doses[1:])
            or doses[0] != self.administrations[0]
            or doses[0].every
        ):
            return False
        shortest = min(hours for each in dosing.protocols for hours in each.limits.intervals)
        return doses[-1].time - doses[0].time < DAY and max(_waits(doses)) <= shortest / 2

    def _regimen(self, doses: Sequence[DoseEvent]) -> Regimen | None:
        """That of the last episode among these doses."""
        if not doses:
            return None
        last = doses[-1]
        start = max((time for time in self._restarts if time <= last.time), default=doses[0].time)
        start = max([start, *(time for time in self._induction if time < last.time)])
        doses = [dose for dose in doses if dose.time >= start] or [last]
        if self._is_continuous(doses, len(doses) - 1):
            return continuous_infusion(round(last.amount / last.duration * DAY, 6))
        if self.week and self.week.holds(last.time):
            return Regimen(last.amount, THRICE_WEEKLY, last.duration, last.oral)
        if cycle := _last_cycle(doses):
            interval = _usual((last.time - doses[-1 - len(cycle)].time) / len(cycle))
            return Regimen(round(fmean(dose.amount for dose in cycle), 6), interval, 0.0, oral=True)
        may_be_a_load = len(doses) == 1 and not (
            last.every or any(row.repeats for row in self._case.doses if row.time == last.time)
        )
        if self.is_loading(doses):
            return None
        interval = 0.0 if may_be_a_load else self._typed.get(last.time, 0.0)
        if not interval and doses[1:]:
            alike = list(takewhile(lambda dose: dose.amount == last.amount, doses[:-5:-1]))[::-1]
            waits = self._waits_per_dose(alike if alike[1:] else doses[-2:])
            interval = _usual(
                waits[-1] if waits[-1] * RECORD.same_interval < median_low(waits) else median_low(waits)
            )
        return Regimen(last.amount, interval, last.duration, last.oral) if interval else None


@lru_cache(maxsize=8)
def dose_history(case: Case) -> DoseHistory:
    return DoseHistory(case)


def _waits(doses: Sequence[DoseEvent]) -> list[float]:
    return [later.time - earlier.time for earlier, later in pairwise(doses)]


def _is_like(one: float, other: float) -> bool:
    return 1 / RECORD.same_interval < one / other < RECORD.same_interval


def _last_cycle(doses: Sequence[DoseEvent]) -> Sequence[DoseEvent]:
    """The last oral doses, if they are unequal and repeat as many before them, a day or two later."""
    for count in range(2, min(len(doses) // 2, 4) + 1):
        earlier, last = doses[-2 * count : -count], doses[-count:]
        amounts, hours = [dose.amount for dose in last], last[-1].time - earlier[-1].time
        is_daily = min(abs(hours - DAY), abs(hours - 2 * DAY)) < DAY / 4
        if last[-1].oral and is_daily and len(set(amounts)) > 1 and amounts == [d.amount for d in earlier]:
            return last
    return ()


def _is_new_regimen(
    dose: DoseEvent, later: Sequence[DoseEvent], waits: Sequence[float], interval: float
) -> bool:
    """Whether the long wait after a dose was meant. `later` are the doses after it, with their `waits`.

    It was if it comes again the next night. Unless the old interval comes back, it was also if the amount
    changes with it, or if the next wait is as long.
    """
    wait = later[0].time - dose.time
    if wait < DAY / RECORD.same_interval and any(
        abs(start.time - dose.time - DAY) < RECORD.split_dose_hours and _is_like(each, wait)
        for start, each in zip(later, waits, strict=False)
    ):
        return True
    if any(_is_like(each, interval) for each in waits[:2]):
        return False
    return later[0].amount != dose.amount or any(_is_like(each, wait) for each in waits[:1])


def _over(dose: DoseEvent) -> float:
    """After when a row speaks of the doses to come. Some records have a row to stop every short infusion."""
    return dose.time if dose.duration > SHORT_INFUSION_HOURS else dose.time + dose.duration + LATE_HOURS


def _joined(doses: Sequence[DoseEvent]) -> list[DoseEvent]:
    joined = list(doses[:1])
    for dose in doses[1:]:
        last = joined[-1]
        is_short = max(dose.duration, last.duration) <= SHORT_INFUSION_HOURS
        if (dose.time, dose.duration) == (last.time, last.duration) or (
            is_short and dose.time - last.time < RECORD.split_dose_hours
        ):
            joined[-1] = last._replace(amount=last.amount + dose.amount)
        elif dose.time + dose.duration > last.time + last.duration:
            joined.append(dose)
    return joined


def _usual(wait: float) -> float:
    """Doses are seldom given on the minute."""
    if wait > WEEK - DAY / 2:
        return WEEK * round(wait / WEEK)
    unlikely = {hours for hours in RECORD.rare_intervals if abs(wait - hours) > RECORD.rare_within_hours}
    candidates = (hours for hours in RECORD.usual_intervals if hours not in unlikely)
    nearest = min(candidates, key=lambda hours: max(hours / wait, wait / hours))
    low, high = RECORD.usual_within
    return float(nearest if low < wait / nearest < high else max(round(wait), 1))
