"""High levels that are what monitoring is there to find, and no sign of a wrong record.

Late in a steep fall, half the usual clearance gives many times the usual level. Believing such a level leads
to less drug or more rescue.
"""

from __future__ import annotations

from bayespk_xl.dosing.checks.finding import WARNING, Code, Finding
from bayespk_xl.dosing.checks.goodness_of_fit import typical_patient
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.records import Level
from bayespk_xl.dosing.thresholds import OUTLIERS

_OF_ONE_LEVEL = (Code.IMPLAUSIBLE_LEVEL, Code.SURPRISING_LEVEL)


def explained(finding: Finding, posterior: Posterior) -> Finding:
    """The finding, or else a warning of slow clearance in its place."""
    case = posterior.case
    if not finding.values.get("high") or finding.code == Code.POOR_FIT:
        return finding
    if case.dosing.delays and kidney_injury(case):
        return Finding.of(Code.SLOW_CLEARANCE, WARNING, "levels", is_injured=True)
    if finding.code in _OF_ONE_LEVEL and _is_late_in_the_fall(finding.values["level"], posterior):
        return Finding.of(Code.SLOW_CLEARANCE, WARNING, "levels", finding.rows, is_injured=False)
    return finding


def _is_late_in_the_fall(level: Level, posterior: Posterior) -> bool:
    """Whether it is the lone level of a drug dosed for its peak, late enough, and well under that peak."""
    case = posterior.case
    aims = [each.targets[0].measure for each in case.dosing.protocols[:1] if each.targets]
    if case.fitted_levels[1:] or level.censored or not any(aim.startswith(("peak", "level")) for aim in aims):
        return False
    dose = next((each for each in reversed(case.given) if each.time < level.time), None)
    if not dose or dose.oral or level.time - dose.time < OUTLIERS.slow_clearance_hours:
        return False
    peak = typical_patient(posterior.leading).levels([dose.time + dose.duration], case.given)[0, 0]
    return bool(level.value * OUTLIERS.off < peak)
