"""The targets and limits in force for one patient."""

from __future__ import annotations

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.choice import policy as policies
from bayespk_xl.dosing.choice.policy import (
    LevelLimit,
    LimitRow,
    Policy,
    Row,
    TargetRow,
    applying,
    specificity,
)
from bayespk_xl.dosing.choice.scope import indication_of, limit_carries_over, target_carries_over
from bayespk_xl.dosing.choice.targets import DELAY, as_levels, in_level_unit, merged
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.fitting.simulator import is_linear
from bayespk_xl.dosing.regimens import DAY, is_continuous
from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import Regimen
from bayespk_xl.models.dialysis_schemes import LIMITS as DIALYSIS_LIMITS
from bayespk_xl.models.dialysis_schemes import Scheme, scheme_for
from bayespk_xl.models.formulas import adjusted_weight
from bayespk_xl.models.indication import Indication, reading
from bayespk_xl.models.practice import FIGURES, USUAL_PRACTICE, Practice
from bayespk_xl.models.protocol import (
    PEAK_HOURS,
    SAFETY_LIMITS,
    Dosing,
    Limits,
    Protocol,
    SafetyLimits,
    Target,
)
from bayespk_xl.models.suitability import protocol_for

_STEADY_LEVEL_MEASURES = ("AUC24", "average", "AUC24/MIC", "average/MIC", "fT>MIC")
_USUAL_INTERVALS = (6.0, 8.0, 12.0, 24.0, 48.0)
_STEPS, _SATURABLE_STEPS = 4, 12
"""The fewest steps in a usual dose. Near saturation, a sixth more drug can give four times the level."""


class Origin(Enum):
    """Where a limit comes from."""

    OURS = auto()
    PROTOCOLS = auto()
    DOSES = auto()
    OWN = auto()


@dataclass(frozen=True, eq=False)
class EffectivePolicy:
    """Each part is settled when first asked for, so that targets can be shown while limits are missing."""

    case: Case
    own: Policy
    covariates: Mapping[str, float]
    """Those of now."""
    present: Regimen | None
    indication: Indication | None = None
    """None for a drug that has one protocol for all."""

    @property
    def dosing(self) -> Dosing:
        return self.case.dosing

    @cached_property
    def protocol(self) -> Protocol | None:
        """The indication's, or the default where it has none for this patient's group."""
        usual = self._named_protocol or self._default_protocol
        return self.scheme.over(usual, self.is_ranked_on_dialysis) if usual and self.scheme else usual

    @cached_property
    def scheme(self) -> Scheme | None:
        """The library's on renal replacement, for an adult, with the hospital's own figures for that kind."""
        dialysis, usual, said = self.case.dialysis, self._named_protocol, self.case.indication
        if dialysis.kind == "no" or usual is None:
            return None
        treatment, drug = "stopped" if dialysis.has_stopped else dialysis.kind, self.case.models[0].drug
        is_provided_for = "adults" in usual.group and not (said.unknown or said.named[1:])
        scheme = scheme_for(drug, treatment, usual.indication) if is_provided_for else None
        prefix = f"{treatment.lower()}_"
        rows = applying(self.own.limits, drug, policies.group_of(self.covariates), "limits")
        if any(row.name == "cleared_by_kidneys" and not row.value for row in rows):
            return None
        own = {
            row.name.removeprefix(prefix): in_level_unit(row, self.case.models[0])
            if isinstance(row.value, LevelLimit)
            else row.value
            for row in rows
            if row.name.startswith(prefix) and row.indication in ("", usual.indication)
        }
        return (scheme or Scheme()).with_own(own) if own else scheme

    @property
    def follows_dialysis(self) -> bool:
        """Whether every model represents the patient's kind of renal replacement."""
        return all(model.follows(self.case.dialysis.kind) and is_linear(model) for model in self.case.models)

    @cached_property
    def is_ranked_on_dialysis(self) -> bool:
        """Whether a circuit runs steadily, now and for the day ahead, and the models represent it."""
        running = self.case.dialysis.running(self.case.now)
        is_offered = self.scheme and self.scheme.strategy == "steady state" and self.follows_dialysis
        return bool(is_offered and running and running.end >= self.case.now + DAY and not self._has_run_low)

    @property
    def _has_run_low(self) -> bool:
        """Whether a recent level, which is no trough, is under the range. A full dose is then due now."""
        given, levels = dose_history(self.case).administrations, self.case.fitted_levels
        if not (self.scheme and given and levels) or self.on_infusion:
            return False
        level, practice = levels[-1], USUAL_PRACTICE
        since = level.time - given[-1].time
        is_trough = self.present and abs(since / self.present.interval - 1) <= practice.trough_window
        is_recent = since > given[-1].duration + practice.settling_hours and self.case.now - level.time <= DAY
        return (
            is_recent
            and not is_trough
            and level.censored != ">"
            and level.value < self.scheme.doses.level_low
        )

    @property
    def lacks_protocol(self) -> bool:
        return self.protocol is not None and self._named_protocol is None

    @cached_property
    def _named_protocol(self) -> Protocol | None:
        return protocol_for(
            self.case.models[0], self.covariates, self.indication.name if self.indication else ""
        )

    @cached_property
    def _default_protocol(self) -> Protocol | None:
        return protocol_for(self.case.models[0], self.covariates)

    @property
    def strategy_name(self) -> str:
        return (self.protocol and self.protocol.strategy) or self.dosing.strategy

    @property
    def mic(self) -> float:
        """The patient's, or else the protocol's. 0 if there is neither."""
        return self.covariates.get("mic") or self.practice.empirical_mic

    @cached_property
    def has_own_protocol(self) -> bool:
        """Whether rows for this indication or this patient set an aim that is not the library's."""
        rows = [row for row in self._target_rows if row.low and not row.continuous]
        if not (rows and self.protocol) or any(row.indication for row in rows):
            return bool(rows)
        if self.case.indication.unknown or self.lacks_protocol or self.case.indication.named[1:]:
            rows = [row for row in rows if not row.drug]
        own, usual = self.targets[0], self.protocol.targets[0]
        middle = (own.low + min(own.high, 2 * own.low)) / 2
        return bool(rows) and (own.measure != usual.measure or not usual.low <= middle <= usual.high)

    @property
    def own_indications(self) -> list[str]:
        """Those that only the hospital's policy has, and that the text names."""
        known = {each.name for each in self.dosing.indications}
        return sorted({row.indication for row in self._all_rows} - {"", *known})

    @property
    def rows_set_aside(self) -> list[TargetRow | LimitRow]:
        """Those that name no indication, and do not suit this one."""
        return [row for row in self._all_rows if not self._carries_over(row)]

    @property
    def _all_rows(self) -> list[TargetRow | LimitRow]:
        return [*self._rows(self.own.targets, "targets"), *self._rows(self.own.limits, "limits")]

    @cached_property
    def group(self) -> str | None:
        if self.protocol and self.protocol.group in policies.GROUPS and len(self.dosing.protocols) > 1:
            return self.protocol.group
        return policies.group_of(self.covariates)

    @cached_property
    def targets(self) -> tuple[Target, ...]:
        """Of intermittent doses, the main one first. For a drug with no ranking, its alarm levels."""
        if self.scheme and self.scheme.target and not self.is_ranked_on_dialysis:
            return (self.scheme.target,)
        model, rows = self.case.models[0], [row for row in self._target_rows if not row.continuous]
        is_example = self.strategy_name == "course"
        return merged(
            self.dosing.alarms or (self.protocol.targets if self.protocol and not is_example else ()),
            rows,
            model,
        )

    @cached_property
    def continuous_targets(self) -> tuple[Target, ...]:
        """Nothing, where a table aims at a peak or trough and does not say what an infusion should reach."""
        defaults = self.protocol.continuous_targets if self.protocol else ()
        rows = [row for row in self._target_rows if row.continuous]
        if any(row.low is not None or row.high is not None for row in rows):
            return merged(defaults, rows, self.case.models[0])
        usual = self.protocol.targets if self.protocol else ()
        if defaults and set(self.targets) == set(usual):
            return defaults
        aims = [target for target in self.targets if target.low]
        return self.targets if all(t.measure in _STEADY_LEVEL_MEASURES for t in aims) else ()

    @property
    def aims_at_peak(self) -> bool:
        return any(t.measure == "peak" or 0 < (t.hours or 0) <= PEAK_HOURS for t in self.targets[:1])

    def delays(self, infusion_hours: float) -> tuple[Target, ...]:
        """The levels above which clearance counts as delayed, after an infusion of that length."""
        dosing = self.dosing
        usual = dosing.delays + dosing.long_infusion_delays * (infusion_hours >= dosing.long_infusion_hours)
        return merged(usual, as_levels(self._rows(self.own.targets, "targets")), self.case.models[0])

    def targets_of(self, regimen: Regimen) -> tuple[Target, ...]:
        return (is_continuous(regimen) and self.continuous_targets) or self.targets

    @cached_property
    def course_doses(self) -> int:
        counts = [row.doses for row in self._target_rows if row.doses]
        if not counts:
            raise PKError(
                'a course needs its number of doses. Enter it in a column headed "doses", counting '
                "those already given.",
                "targets",
            )
        return counts[-1]

    @cached_property
    def limits(self) -> Limits:
        names = {each.name for each in fields(Limits)}
        return Limits(**{name: value for name, (value, _) in self.settings.items() if name in names})

    @cached_property
    def safety(self) -> SafetyLimits:
        return replace(
            self.protocol.safety if self.protocol else SafetyLimits(), **self._own_among(SAFETY_LIMITS)
        )

    @cached_property
    def practice(self) -> Practice:
        return replace(
            self.protocol.practice if self.protocol else USUAL_PRACTICE, **self._own_among(FIGURES)
        )

    def _own_among(self, names: Container[str]) -> dict[str, Any]:
        return {name: value for name, value in self._own_limits.items() if name in names}

    @cached_property
    def trough_range(self) -> tuple[float, float]:
        """The floor and the ceiling for a trough, or for a level during the present continuous infusion."""
        floor, ceiling = self.safety.trough_floor, self.safety.trough_ceiling
        targets = self.targets_of(self.present) if self.present else self.targets
        if self.on_infusion:
            floor, ceiling = 0.0, math.inf
        for target in targets:
            if target.measure == "trough" or (self.on_infusion and target.measure == "average"):
                floor, ceiling = target.low or min(floor, target.high / 2), target.high
            elif self.on_infusion and target.measure == "AUC24":
                floor, ceiling = target.low / DAY, target.high / DAY
            elif target.measure == "fT>MIC" and target.low == 1:
                floor = self.mic * self.case.models[0].level_scale
        return floor, ceiling

    @cached_property
    def hold_levels(self) -> tuple[float, float]:
        """Hold above the first, and resume below the second. A level within one's own target is not held."""
        limits, infused = self.safety, self.on_infusion
        hold = limits.continuous_hold_above if infused else limits.hold_above
        resume = limits.continuous_resume_below if infused else limits.resume_below
        if not limits.waits_for_levels:
            return math.inf, math.inf
        if hold < math.inf and self._target_rows and hold < self.trough_range[1] < math.inf:
            return self.trough_range[1], self.trough_range[1]
        return hold, min(resume, self.trough_range[1]) if hold < math.inf else resume

    @property
    def doses(self) -> tuple[float, ...]:
        """The amounts that may be given, if they are listed outright."""
        return self.settings.get("doses", ((), ""))[0]

    @cached_property
    def settings(self) -> dict[str, tuple[Any, Origin]]:
        """Each limit that is set, with where it comes from."""
        protocol, own = self.protocol, self._own_limits
        settings: dict[str, tuple[Any, Origin]] = {}
        if protocol:
            unstated = vars(SafetyLimits()) | vars(USUAL_PRACTICE)
            settings = {
                name: (value, Origin.OURS if name in protocol.ours else Origin.PROTOCOLS)
                for name, value in protocol.settings.items()
                if name in protocol.ours or value != unstated.get(name)
            }
            if "dose_step" in own:
                settings.pop("dose_step_per_kg")
        else:
            settings = {name: (value, Origin.DOSES) for name, value in self._derived(own).items()}
        if self.scheme and not (self.is_ranked_on_dialysis or self.case.dialysis.has_stopped):
            named = {f"{self.case.dialysis.kind.lower()}_{n}": v for n, v in vars(self.scheme.doses).items()}
            settings |= {
                name: (value, Origin.OURS) for name, value in named.items() if name in DIALYSIS_LIMITS
            }
        for interval, hours in self.dosing.infusion_hours_by_interval:
            if own.get("intervals") == (interval,):
                settings["infusion_hours"] = hours, Origin.OURS
        if "intervals" in own and "continuous" not in own and not self.on_infusion:
            settings.pop("continuous", None)
        settings |= {name: (value, Origin.DOSES) for name, value in self._habits(settings).items()}
        for name in [name for name in settings if name.startswith("min_") and name not in own]:
            if settings[name][0] > own.get(f"max_{name[4:]}", math.inf) or (
                "doses" in own and "dose" in name
            ):
                del settings[name]
        return settings | {name: (value, Origin.OWN) for name, value in own.items()}

    @cached_property
    def weight(self) -> float:
        """The weight that mg/kg refers to."""
        known, adjusted = self.covariates, self.limits.dosing_weight == "adjusted"
        if "weight" not in known:
            raise PKError("there is no weight, and the dose limits are in mg/kg. Enter it.", "patient")
        if not adjusted:
            return known["weight"]
        if "male" not in known or "height" not in known:
            raise PKError(
                "the dose limits use adjusted weight, which needs sex and height. Enter them.", "patient"
            )
        return float(adjusted_weight(known["male"], known["weight"], known["height"]))

    def mg(self, per_kg: float) -> float:
        return per_kg * self.weight if 0 < per_kg < math.inf else per_kg

    @cached_property
    def min_dose(self) -> float:
        return max(self.limits.min_dose, self.mg(self.limits.min_dose_per_kg))

    @cached_property
    def max_dose(self) -> float:
        return min(self.limits.max_dose, self.mg(self.limits.max_dose_per_kg))

    @cached_property
    def max_daily(self) -> float:
        return min(self.limits.max_daily, self.mg(self.limits.max_daily_per_kg))

    @cached_property
    def saturable(self) -> bool:
        return any("vmax" in model.equations for model in self.case.models)

    @property
    def on_infusion(self) -> bool:
        """Whether the present regimen is a continuous infusion."""
        return self.present is not None and is_continuous(self.present)

    @cached_property
    def _target_rows(self) -> Sequence[TargetRow]:
        """An aim for the indication takes the place of the hospital's aims for none."""
        rows = [
            r for r in self._rows(self.own.targets, "targets") if r.measure != DELAY and self._carries_over(r)
        ]
        aimed = {row.continuous for row in rows if row.indication and row.low}
        return [r for r in rows if r.indication or not (r.drug and r.low and r.continuous in aimed)]

    def _rows(self, rows: Sequence[Row], table: str) -> list[Row]:
        """Those for this drug and group that name this indication or none, the most general first."""
        found, text = [], self.case.indication_text
        for row in applying(rows, self.case.models[0].drug, self.group, table) if rows else ():
            if row.indication:
                name = indication_of(row, self.dosing.indications, table)
                if any(name == each.name for each in self.dosing.indications):
                    is_in_force = self.indication is not None and name == self.indication.name
                else:
                    is_in_force = bool(reading(text, (Indication(name),)).named)
                found += [row._replace(indication=name)] * is_in_force
            else:
                found.append(row)
        return found

    def _carries_over(self, row: TargetRow | LimitRow) -> bool:
        usual, special = self._default_protocol, self.protocol
        if row.indication or not (usual and special) or usual is special:
            return True
        if isinstance(row, TargetRow):
            return target_carries_over(row, self.case.models[0], usual, special)
        return limit_carries_over(row, usual, special)

    @cached_property
    def _own_limits(self) -> dict[str, Any]:
        rows: dict[str, LimitRow] = {}
        for row in filter(self._carries_over, self._rows(self.own.limits, "limits")):
            twin = rows.get(row.name)
            if twin and specificity(twin) == specificity(row):
                if isinstance(row.value, tuple):
                    row = row._replace(value=twin.value + row.value)
                elif twin.value != row.value:
                    name = row.name.replace("_", " ")
                    raise PKError(f"both set the {name}. Remove one.", "limits", twin.row, row.row)
            if not self._undoes_care_in_obesity(row):
                rows[row.name] = row
        model = self.case.models[0]
        own: dict[str, Any] = {
            name: in_level_unit(row, model) if isinstance(row.value, LevelLimit) else row.value
            for name, row in rows.items()
        }
        if intervals := [row.interval for row in self._target_rows if row.interval]:
            own["intervals"] = (intervals[-1],)
        if "doses" in own:
            own["doses"] = tuple(sorted(set(map(float, own["doses"]))))
        return own

    def _undoes_care_in_obesity(self, row: LimitRow) -> bool:
        """A row for all adults does not loosen what the library tightens for those with obesity."""
        if row.group != "adults" or not self.protocol or self.protocol.group != policies.OBESE:
            return False
        key = self.protocol.indication, "adults"
        wider = next((p for p in self.dosing.protocols if (p.indication, p.group) == key), self.protocol)
        usual, special = (getattr(each.limits, row.name, None) for each in (wider, self.protocol))
        return usual != special and (isinstance(special, str) or row.value > special)

    def _habits(self, settings: Mapping[str, tuple[Any, Origin]]) -> dict[str, Any]:
        """What stays as it is on the ward: the route, a course's timing, an extended infusion."""
        history = dose_history(self.case)
        doses = history.course or history.to_come[:1]
        if not doses:
            return {}
        last, habits = doses[-1], dict[str, Any]()
        if (route := "oral" if last.oral else "iv") != settings.get("route", ("iv",))[0]:
            habits["route"] = route
        if self.dosing.course_gap_hours < math.inf and self.present:
            habits["intervals"] = (self.present.interval,)
        if last.duration and last.duration >= self.practice.keep_infusion_from_hours and not self.on_infusion:
            habits["infusion_hours"] = last.duration
        return habits

    def _derived(self, own: Mapping[str, Any]) -> dict[str, Any]:
        """With no protocol, what is not set stays near the present regimen: at most half as much again."""
        present, model = self.present, self.case.models[0]
        doses = dose_history(self.case).given or self.case.given_and_planned[:1]
        weight = self.covariates.get("weight", 1.0)
        caps = [own.get(name, math.inf) for name in ("max_dose", "max_daily")]
        caps += [own.get(name, math.inf) * weight for name in ("max_dose_per_kg", "max_daily_per_kg")]
        capped = "doses" in own or min(caps) < math.inf
        if not present and not (capped and "intervals" in own):
            raise PKError(
                "this model has none for this patient, and the doses table shows no regimen to start "
                "from. Give a table with the intervals, and either the doses or a dose step and a max dose.",
                "limits",
            )
        size = present.dose if present else min([*caps, *own.get("doses", ())]) / 2
        steps = _SATURABLE_STEPS if self.saturable else _STEPS
        derived: dict[str, Any] = {"dose_step": _round_step(size / steps)}
        if present:
            near = [h for h in _USUAL_INTERVALS if 0.6 < h / present.interval <= 2]
            derived["intervals"] = () if self.on_infusion else (present.interval, *near)
            derived["continuous"] = self.on_infusion
            if not capped:
                derived |= {"max_dose": 2 * size, "max_daily": 1.5 * size * 24 / present.interval}
        oral = doses[-1].oral if doses else "iv" not in model.routes and not own.get("infusion_hours")
        derived["route"] = "oral" if oral else "iv"
        hours = doses[-1].duration if doses and not (oral or self.on_infusion) else model.infusion_hours
        settled = {**derived, **own}
        if hours is not None:
            derived["infusion_hours"] = hours
        elif settled["route"] == "iv" and settled["intervals"] and "infusion_hours" not in own:
            raise PKError('the infusion has no duration. Enter "infusion hours", or 0 for a bolus.', "limits")
        return derived


def _round_step(most: float) -> float:
    """The largest round number up to a size.

    >>> _round_step(312), _round_step(0.07)
    (250.0, 0.05)
    """
    power = 10.0 ** math.floor(math.log10(most))
    return max(round(each * power, 12) for each in (1, 2.5, 5) if each * power <= most * (1 + 1e-9))
