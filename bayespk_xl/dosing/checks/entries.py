"""What the doses and levels tables show with no model: doubled, overdue and unused rows."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from bayespk_xl.dosing.checks.finding import NOTE, WARNING, Code, Finding
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.thresholds import RECORD


def double_entries(posterior: Posterior) -> Iterator[Finding]:
    """Repeats are written out, so a row that doubles one dose of a series is found too."""
    case = posterior.case
    each = sorted(
        (dose.amount, dose.time + repeat * dose.interval, dose.row, index)
        for index, dose in enumerate(case.doses)
        for repeat in range(dose.repeats + 1)
        if dose.amount
    )
    seen = set()
    for (amount, time, row, index), (next_amount, next_time, next_row, next_index) in pairwise(each):
        if amount != next_amount or next_time - time > RECORD.double_entry_hours or index == next_index:
            continue
        if (pair := frozenset((index, next_index))) not in seen:
            seen.add(pair)
            yield Finding.of(Code.DOUBLE_ENTRY, WARNING, "doses", (next_row, row), amount=amount, time=time)
    for first, second in pairwise(case.fitted_levels):
        if first[:3] == second[:3]:
            yield Finding.of(Code.DOUBLE_ENTRY, WARNING, "levels", (second.row, first.row), level=first)


def overdue_doses(posterior: Posterior) -> Iterator[Finding]:
    case, as_of = posterior.case, posterior.case.patient.as_of
    if as_of is None and not case.fitted_levels:
        return
    now = case.fitted_levels[-1].time if as_of is None else as_of
    if rows := [dose.row for dose in case.doses if dose.planned and dose.time < now]:
        yield Finding.of(Code.OVERDUE_DOSE, WARNING, "doses", rows, time=now, as_of=as_of)


def unused_levels(posterior: Posterior) -> Iterator[Finding]:
    case = posterior.case
    if not case.fitted_levels:
        yield Finding.of(Code.NO_LEVELS, NOTE, "levels")
    for pending in case.pending:
        yield Finding.of(Code.PENDING_LEVEL, NOTE, "levels", [pending.row], time=pending.time)
    fitted = set(case.fitted_levels)
    for level in case.levels:
        if level.excluded:
            yield Finding.of(
                Code.EXCLUDED_LEVEL, NOTE, "levels", [level.row], level=level, comment=level.comment or None
            )
        elif level not in fitted and not case.is_early(level):
            yield Finding.of(Code.BEFORE_FIRST_DOSE, NOTE, "levels", [level.row], level=level)
