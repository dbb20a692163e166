"""What must be checked before a patient's posterior is believed."""

from __future__ import annotations

from bayespk_xl.dosing.checks.amounts import amounts
from bayespk_xl.dosing.checks.course_start import earlier_course, earlier_doses, early_steady_state
from bayespk_xl.dosing.checks.dates import dates
from bayespk_xl.dosing.checks.durations import durations
from bayespk_xl.dosing.checks.entries import double_entries, overdue_doses, unused_levels
from bayespk_xl.dosing.checks.finding import Code, Finding, Severity, per_posterior
from bayespk_xl.dosing.checks.information import information
from bayespk_xl.dosing.checks.interpretation import interpretation
from bayespk_xl.dosing.checks.kidneys import kidneys
from bayespk_xl.dosing.checks.level_agreement import level_agreement
from bayespk_xl.dosing.checks.missing_doses import missing_doses
from bayespk_xl.dosing.checks.population import eligibility, population
from bayespk_xl.dosing.checks.sampling_times import during_infusion, sampling_times
from bayespk_xl.dosing.posterior import Posterior

__all__ = ["Code", "Finding", "Severity", "findings", "stops"]

_CAN_STOP = (
    *(eligibility, durations, amounts, dates, earlier_course, early_steady_state, missing_doses),
    interpretation,
    during_infusion,
    level_agreement,
)
"""Doses and dates come first, since a wrong one makes right levels look wrong."""
_CANNOT_STOP = (double_entries, overdue_doses, unused_levels, sampling_times, kidneys, population)


@per_posterior
def findings(posterior: Posterior) -> tuple[Finding, ...]:
    """Every finding, worst first. Within a severity, this patient's records come before the model's."""
    found = list(_that_can_stop(posterior))
    if all(finding.code != Code.NO_POSTERIOR for finding in found):
        found += information(posterior)
    found += (finding for check in _CANNOT_STOP for finding in check(posterior))
    return tuple(finding for severity in Severity for finding in found if finding.severity == severity)


def stops(posterior: Posterior) -> tuple[Finding, ...]:
    """The findings that withhold regimens and the chart note."""
    return tuple(finding for finding in _that_can_stop(posterior) if finding.severity == Severity.STOP)


@per_posterior
def _that_can_stop(posterior: Posterior) -> tuple[Finding, ...]:
    """Whether the course began earlier is asked last: any other stop may be why the levels seem high."""
    found = tuple(finding for check in _CAN_STOP for finding in check(posterior))
    is_stopped = any(finding.severity == Severity.STOP for finding in found)
    return found if is_stopped else (*found, *earlier_doses(posterior))
