"""The rows of the doses table that stand for several doses: with a count, or at steady state."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence

from bayespk_xl.cells.records.dose_words import read_steady_state
from bayespk_xl.cells.tables.columns import Column, lengths_of_time, measured
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.cells.values.units import COUNT
from bayespk_xl.cells.values.words import word
from bayespk_xl.errors import PKError

REPEAT_COLUMNS = frozenset(("interval", "count", "additional", "steady state"))


def read_repeats(
    table: Table, times: Sequence[float], last_time: Callable[[], float]
) -> tuple[list[float], list[int], list[bool]]:
    """Each row's interval, its repeats, and whether it starts at steady state."""
    steady = [bool(flag) for flag in table.read("steady state", read_steady_state)]
    if "count" in table.columns:
        worded = [word(cell) in ("ss", "steady state") for cell in table.columns["count"]]
        table.columns["count"] = [
            None if w else cell for w, cell in zip(worded, table.columns["count"], strict=True)
        ]
        steady = [flag or w for flag, w in zip(steady, worded, strict=True)]
    pairs = zip(measured(table, "count", COUNT), measured(table, "additional", COUNT), strict=True)
    counts = [more + 1 if count is None and more is not None else count for count, more in pairs]
    for index, count in enumerate(counts):
        if count is not None and not (count >= 1 and count.is_integer()):
            raise table.problem(
                index, f"the count {count:g} cannot be. Enter the number of doses, the first included."
            )
    repeats = [int(count or 1) - 1 for count in counts]
    needed = [bool(more or flag) for more, flag in zip(repeats, steady, strict=True)]
    if "interval" in table.columns:
        typed = table.headings["interval"].rank == 0  # a pasted "frequency" is the order's, not the row's
        of_orders = _lists_orders(table)
        cells = zip(table.columns["interval"], needed, counts, strict=True)
        table.columns["interval"] = [
            cell
            if need or (typed and count is None) or ((typed or of_orders) and _is_interval(table, index))
            else None
            for index, (cell, need, count) in enumerate(cells)
        ]
    intervals = lengths_of_time(table, "interval")
    rows = zip(intervals, counts, steady, strict=True)
    uncounted = [None if count or flag else hours for hours, count, flag in rows]
    if any(uncounted):
        _refuse_missing_counts(table, times, uncounted, last_time())
    return [max(hours or 0.0, 0.0) for hours in intervals], repeats, steady


def _lists_orders(table: Table) -> bool:
    """Whether the rows say when a regimen starts, and not that a dose was given."""
    times = [word(table.headings[key].text) for key in ("time", "date") if key in table.columns]
    return "status" not in table.columns and all(re.match("start|begin|debut|inicio", text) for text in times)


def _is_interval(table: Table, index: int) -> bool:
    """A row with a count of 1 needs none, so its cell may say "once" or the like."""
    try:
        return any(lengths_of_time(table.one_row(index), "interval"))
    except PKError:
        return False


def _refuse_missing_counts(table: Table, times: Sequence[float], intervals: Column, last_time: float) -> None:
    """An interval with no count is harmless only where the doses that it implies have rows of their own."""
    order = sorted(range(len(times)), key=times.__getitem__)
    if len(order) == 1:
        last_time = math.inf
    elif intervals[order[-2]]:  # each dose has its row, so the drug may well have been held
        last_time = -math.inf
    for index, until in zip(order, [*(times[i] for i in order[1:]), last_time], strict=True):
        if (interval := intervals[index]) and until - times[index] >= 1.9 * interval:
            problem = 'the dose has an interval and no count. Enter the number of doses, or "steady state".'
            raise table.problem(index, problem)
