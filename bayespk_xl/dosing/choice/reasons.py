"""Why a recommendation is what it is, as codes with values. `report.reasons` has the words for each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from bayespk_xl.dosing.case import Case
from bayespk_xl.errors import PKError


class Code(StrEnum):
    # Said before all else
    HOLD = "hold"
    CHECK_FIRST = "check first"
    ALARM_PASSED = "alarm passed"
    DELAYED_CLEARANCE = "delayed clearance"
    # Why there is no regimen
    STOP = "stop"
    MONITORING_ONLY = "monitoring only"
    RENAL_REPLACEMENT = "renal replacement"
    RETITRATE = "titrate again"
    COURSE_COMPLETE = "course complete"
    COURSE_TARGET_REACHED = "course target reached"
    FAR_ABOVE = "far above the protocol"
    OTHER_INDICATION = "another indication"
    OTHER_REGIMEN = "another regimen"
    NO_SAFE_REGIMEN = "no safe regimen"
    FIRST_DOSE = "first dose"
    PROTOCOL_ORDER = "the protocol's order"
    INDUCTION = "induction"
    NEEDS_LEVEL = "needs a level"
    NEEDS_TARGET = "needs a target"
    FORECAST_ONLY = "forecast only"
    # Part of the order
    UNEVEN_DOSES = "uneven doses"
    WAS_STOPPED = "was stopped"
    OVERDUE = "overdue"
    BREAKS_CAP = "breaks a cap"
    BREAKS_RULE = "breaks a rule"
    LIKELY_EXCESS = "likely excess"
    MAY_SATURATE = "may saturate"
    MAY_ACCUMULATE = "may accumulate"
    ONE_STEP_UP = "one step up"
    ONE_STEP = "one step"
    EXCESS_IF_KEPT_UP = "excess if kept up"
    LIKELY_TOO_LOW = "likely too low"
    HIGH_LEVEL = "high level"
    LOW_LEVEL = "low level"
    TOXIC_SIGNS = "signs of toxicity"
    TOXICITY = "toxicity"
    CONTROLLED = "controlled"
    AWAITS_LEVEL = "awaits a level"
    NO_TROUGH = "no trough"
    TYPED_LAPSED = "typed regimen lapsed"
    # Remarks
    PROTOCOL = "protocol"
    CONFIRMED = "measured on target"
    NOMOGRAM = "nomogram"
    SET_DAYS = "days"
    BAGS = "bags"
    ASSUMED_MIC = "assumed MIC"
    MONITORING = "monitoring"
    TEST_DOSE = "test dose"
    MAY_BE_TEST_DOSE = "first dose"
    INTERACTION = "interaction"
    ASK_INTERACTION = "interacting drugs"
    FIRST_REGIMEN = "first regimen"
    ON_CRRT = "CRRT"
    BREAKS_LIMITS = "limits broken"
    BOUND_BY = "safety rule"
    PLANNED_DOSES = "planned doses"
    KIDNEY_INJURY = "kidney injury"
    BETTER_REGIMEN = "ranked first"
    POOR_CHANCE = "poor chance"
    INTENSIVE_CARE = "intensive care"
    FIRST_INTERVAL = "first interval"
    BINDING_LIMIT = "limits bind"
    INFUSION_GAIN = "infusion"
    TYPED_REGIMEN = "typed regimen"
    OFF_LABEL = "off label"
    PREGNANCY = "pregnancy"
    HIGH_MIC = "MIC"
    ALARM_CHANCE = "alarm chance"
    DOSE_EXPOSURE = "exposure so far"
    END_OF_RESCUE = "end of rescue"


class Reason(NamedTuple):
    code: Code
    values: Mapping[str, Any]


def reason(code: Code, **values: Any) -> Reason:
    return Reason(code, values)


class Withheld(PKError):
    """Raised by whatever needs a regimen, where there is none to give."""

    def __init__(self, case: Case, reasons: Sequence[Reason]) -> None:
        super().__init__(f"No regimen is given: {', '.join(each.code for each in reasons)}.")
        self.case, self.reasons = case, reasons
