"""What a check finds, as a value. `report/findings.py` puts it into words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import wraps
from typing import Any, Literal, TypeVar
from weakref import WeakKeyDictionary

from bayespk_xl.dosing.posterior import Posterior

Result = TypeVar("Result")
Table = Literal["", "model", "patient", "doses", "levels"]


class Severity(StrEnum):
    """Worst first. A stop withholds regimens and the chart note."""

    STOP = "stop"
    WARNING = "warning"
    NOTE = "note"


STOP, WARNING, NOTE = Severity.STOP, Severity.WARNING, Severity.NOTE


class Code(StrEnum):
    """PK_CHECKS shows these values, so they do not change."""

    # The fit
    IMPLAUSIBLE_LEVEL = "implausible level"
    SURPRISING_LEVEL = "surprising level"
    IMPLAUSIBLE_LEVELS = "implausible levels"
    SLOW_CLEARANCE = "slow clearance"
    UNUSUAL_PATIENT = "unusual patient"
    POOR_FIT = "poor fit"
    NO_POSTERIOR = "no posterior"
    SECOND_MODE = "second mode"
    MODELS_DIFFER = "models differ"
    WIDE_PRIOR = "wide prior"
    WEAK_LEVELS = "weak levels"
    CLEARANCE_OR_VOLUME = "clearance or volume"
    ONLY_LIMITS = "only limits"

    # The doses and dates
    DOSE_AMOUNT = "dose amount"
    SALT = "salt"
    DOUBLE_ENTRY = "double entry"
    DURATION = "duration"
    INTERVAL = "interval"
    MIDNIGHT = "midnight"
    GAP = "gap"
    MISSING_DOSE = "missing dose"
    STOPPED = "stopped"
    STEADY_STATE = "steady state"
    OVERDUE_DOSE = "overdue dose"
    FUTURE_DOSE = "future dose"
    EARLIER_DOSES = "earlier doses"
    EARLIER_COURSE = "earlier course"

    # The levels
    FUTURE_LEVEL = "future level"
    DURING_INFUSION = "during infusion"
    DURING_DIALYSIS = "during dialysis"
    DISTRIBUTION_PHASE = "distribution phase"
    EARLY_LEVEL = "early level"
    RISING_LEVEL = "rising level"
    CLOSE_LEVELS = "close levels"
    NO_LEVELS = "no levels"
    PENDING_LEVEL = "pending level"
    EXCLUDED_LEVEL = "excluded level"
    BEFORE_FIRST_DOSE = "before first dose"

    # The patient and the model
    NO_AGE = "no age"
    KIDNEY_INJURY = "kidney injury"
    RENAL_REPLACEMENT = "renal replacement"
    DIALYSIS_ASSUMED = "dialysis assumed"
    STALE_CREATININE = "stale creatinine"
    OUTSIDE_STUDIED_RANGE = "outside studied range"
    IGNORED_COVARIATE = "ignored covariate"
    CORRECTED_LEVEL = "corrected level"
    MIC = "MIC"
    DEFAULT = "default"
    OPTIONS = "options"
    ADVICE = "advice"
    CAUTION = "caution"
    SMALL_STUDY = "small study"
    GRADE = "grade"
    DISPUTE = "dispute"
    PROVENANCE = "provenance"

    # In place of a stop or a warning
    ALL_CLEAR = "all clear"


@dataclass(frozen=True)
class Finding:
    code: Code
    severity: Severity
    table: Table = ""
    rows: tuple[int, ...] = ()
    """The one most likely to be at fault comes first."""
    values: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """What was found, by the names in the code's template. Times are the case's hours."""

    @classmethod
    def of(
        cls, code: Code, severity: Severity, table: Table = "", rows: Iterable[int] = (), /, **values: Any
    ) -> Finding:
        return cls(code, severity, table, tuple(dict.fromkeys(rows)), values)

    @property
    def row(self) -> int | None:
        return self.rows[0] if self.rows else None


def per_posterior(compute: Callable[[Posterior], Result]) -> Callable[[Posterior], Result]:
    """Memoise for as long as the posterior lives. A result must not refer to it."""
    results: WeakKeyDictionary[Posterior, Result] = WeakKeyDictionary()

    @wraps(compute)
    def memoised(posterior: Posterior) -> Result:
        if posterior not in results:
            results[posterior] = compute(posterior)
        return results[posterior]

    return memoised
