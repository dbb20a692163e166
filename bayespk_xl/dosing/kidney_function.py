"""What the record shows of the kidneys: acute injury by the KDIGO criteria, and renal replacement."""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.thresholds import KIDNEYS

_RISE = KIDNEYS.rise - 5e-4
"""Less what is lost where it is stated in µmol/L, and rounded."""
_RATIO = KIDNEYS.ratio - 1e-9


class KidneyInjury(NamedTuple):
    """A rise in creatinine, in mg/dL, between two times in the case's hours."""

    before: float
    after: float
    when: float
    """The time of `after`."""
    rate: float
    """In mg/dL an hour."""
    since: float
    """The time of `before`."""
    latest: float
    """The latest result, which may be later than `after`."""
    baseline: float
    """The lowest result that the rise may be counted from."""


def kidney_injury(case: Case) -> KidneyInjury | None:
    """The latest and steepest rise that meets a criterion, and is current at `now`.

    It is current if it ends at the latest result, within the longer criterion's time, or if it ended within
    the shorter one's and the latest result is still that far up.
    """
    results = _readable(case)
    if len(results) < 2 or case.now - results[-1][0] > KIDNEYS.ratio_hours:
        return None
    latest = results[-1][1]
    for end in range(len(results) - 1, 0, -1):
        when, after = results[end]
        if when < min(case.now - KIDNEYS.rise_hours, results[-1][0]):
            break
        held = min(after, latest)
        rises = [
            KidneyInjury(
                before,
                after,
                when,
                (after - before) / max(when - since, KIDNEYS.shortest_rise_hours),
                since,
                latest,
                before,
            )
            for since, before in results[
                bisect_left(results, when - KIDNEYS.ratio_hours, key=lambda r: r[0]) : end
            ]
            if held >= _RATIO * before or (held - before >= _RISE and when - since <= KIDNEYS.rise_hours)
        ]
        if rises:
            return max(rises, key=lambda rise: rise.rate)._replace(baseline=min(r.before for r in rises))
    return None


def has_risen_since(case: Case, time: float) -> bool:
    """Whether creatinine is up by as much as in kidney injury since a time, however slowly."""
    since = creatinines_since(case, time)
    return since[-1] >= min(_RATIO * since[0], since[0] + _RISE)


def is_creeping(case: Case, ratio: float) -> bool:
    """Whether creatinine is up by that ratio since the first dose."""
    since = creatinines_since(case, case.start)
    return since[-1] >= ratio * since[0]


def creatinines_since(case: Case, time: float) -> list[float]:
    """The result in force at a time, and those after it. With none, one that stands for no change."""
    results = _readable(case) or [(time, 1.0)]
    first = max(bisect_left(results, time + 1e-6, key=lambda result: result[0]) - 1, 0)
    return [value for _, value in results[first:]]


def had_renal_replacement(case: Case) -> bool:
    """Whether there is any now, or was in the past week."""
    return case.dialysis.kind != "no"


def _readable(case: Case) -> list[tuple[float, float]]:
    """The creatinine results that show the kidneys' function. On dialysis there are none."""
    hides = case.dialysis.hides_creatinine
    return [] if hides(case.now) else [each for each in results_of(case, "creatinine") if not hides(each[0])]


def results_of(case: Case, name: str) -> list[tuple[float, float]]:
    """Times and values up to `now`, in order."""
    series = dict(case.patient.covariates).get(name, ())
    timed = [(time, value) for time, value in series if time is not None and time <= case.now]
    return sorted(timed, key=lambda result: result[0])
