"""Infusions that are stopped, paused, restarted or changed, as plain doses at a constant rate."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bayespk_xl.cells.tables.reasons import Aside, Reason
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.cells.values.durations import to_the_second
from bayespk_xl.dosing.records import Dose
from bayespk_xl.errors import PKError

_ORDER = {"stop": 0, "pause": 0, "withheld": 0, "restart": 2, "change": 2, "verify": 3}
"""At one time, what ends an infusion comes before what starts one."""
ALTERING = frozenset(_ORDER)
"""The actions that give no dose of their own."""
LONGEST_UNSTATED = 6.0
"""Hours. A row that comes later than this after a dose with no duration does not show how long it ran."""
_NO_STRENGTH = (
    'the rate is in mL/h, and the strength is not known. Enter mg/h, or add "concentration (mg/mL)".'
)


class ChartedRow(NamedTuple):
    """A row of the record. Where the row has no amount, its dose's is NaN."""

    action: str
    dose: Dose
    rate: float | None
    """In mg/h."""
    flow: float | None
    """In mL/h, where the strength of the solution is not known."""


@dataclass
class _Infusion:
    dose: Dose
    since: float
    rate: float | None
    """None for a dose with no duration, which a stop will give it."""
    left: float
    """In mg. Infinite for an infusion given by its rate alone."""
    flow: float | None
    row: int
    by_rate: bool
    paused: bool = False
    altered: bool = False
    parts: list[Dose] = field(default_factory=list)

    @property
    def end(self) -> float:
        if self.paused or not self.rate:
            return math.inf
        return to_the_second(self.since + self.left / self.rate)

    def run_to(self, time: float) -> None:
        """Record what went in since the last change."""
        end = min(time, self.end)
        if self.rate and not self.paused and end > self.since:
            hours = to_the_second(end - self.since)
            amount = self.left if end == self.end else float(f"{self.rate * hours:.12g}")
            self.parts.append(Dose(self.since, amount, hours, "iv", row=self.row))
            self.left -= amount
        self.since, self.altered = time, True


def plain_doses(
    entries: Sequence[ChartedRow], now: float, usual_hours: Callable[[Dose], float | None], table: Table
) -> list[Dose]:
    """The doses that the entries amount to. The table gains what became of rows that give no dose."""
    record = _Record(usual_hours, table)
    ordered = sorted(
        entries, key=lambda e: (e.dose.time, _ORDER.get(e.action, 1), e.rate or 0, e.dose.amount)
    )
    for before, entry in zip([None, *ordered], ordered, strict=False):
        if before and _contradict(before, entry):
            raise _problem(entry, f"row {before.dose.row} gives another rate at this time. Remove one.")
        record.take(entry)
    for infusion in list(record.open):
        if infusion.left == math.inf and infusion.dose.time >= now and infusion.rate and not infusion.paused:
            cure = 'Enter its duration, or "as of" with the patient\'s details.'
            raise _problem(infusion, f"the infusion has no end. {cure}")
        record.close(infusion, now if infusion.left == math.inf else math.inf)
    return record.doses


def _contradict(one: ChartedRow, other: ChartedRow) -> bool:
    differ = one.dose.time == other.dose.time and (one.rate, one.flow) != (other.rate, other.flow)
    return differ and _is_rate_only(one) and _is_rate_only(other)


def _is_rate_only(entry: ChartedRow) -> bool:
    given = entry.rate is not None or entry.flow is not None
    starts = (
        math.isnan(entry.dose.amount) and entry.dose.duration is None and entry.action in ("given", "bag")
    )
    return given and (starts or entry.action in ("change", "restart"))


def _problem(entry: ChartedRow | _Infusion, text: str) -> PKError:
    return PKError(text, "doses", entry.dose.row)


class _Record:
    """The doses so far, and the infusions that later rows may still alter."""

    def __init__(self, usual_hours: Callable[[Dose], float | None], table: Table) -> None:
        self.usual_hours = usual_hours
        self.notes, self.skipped = table.notes, table.skipped
        self.doses: list[Dose] = []
        self.open: list[_Infusion] = []
        self.stopped: _Infusion | None = None

    def take(self, entry: ChartedRow) -> None:
        for infusion in [i for i in self.open if i.end < entry.dose.time]:
            self.close(infusion, math.inf)
        if entry.action in ("given", "bag", "planned"):
            self._start(entry)
        elif entry.action == "withheld":
            if any(infusion.left == math.inf and not infusion.paused for infusion in self.open):
                raise _problem(
                    entry, 'an infusion is running at this time. Enter "Stopped", or remove the row.'
                )
        else:
            self._alter(entry)

    def close(self, infusion: _Infusion, time: float) -> None:
        """An infusion that ran its course as ordered stays the dose that its row states."""
        self.open = [other for other in self.open if other is not infusion]
        if infusion.rate is None or (
            not infusion.altered and infusion.left < math.inf and time >= infusion.end
        ):
            self.doses.append(infusion.dose)
            infusion.left = 0.0
        else:
            infusion.run_to(time)
            self.doses += infusion.parts

    def _start(self, entry: ChartedRow) -> None:
        dose, rate = entry.dose, entry.rate
        if math.isnan(dose.amount):
            if rate is None:
                self._alter(entry._replace(action="change"))
                return
            dose = dose._replace(amount=math.inf if dose.duration is None else rate * dose.duration)
        elif rate and dose.duration is None:
            dose = dose._replace(duration=to_the_second(dose.amount / rate))
        elif rate and abs(rate * (dose.duration or 0) - dose.amount) > 0.1 * dose.amount:
            raise _problem(
                entry, f"{rate:g} mg/h for {dose.duration:g} h is not {dose.amount:g} mg. Correct one."
            )
        if (
            not dose.amount
            or dose.planned
            or dose.repeats
            or dose.steady_state
            or dose.duration == 0
            or dose.route == "oral"
        ):
            if dose.amount == math.inf:
                raise _problem(entry, "this infusion has a rate and no end. Enter its duration.")
            self.doses.append(dose)
            return
        by_rate = rate is not None or entry.flow is not None
        replaces = dose.amount == math.inf or (entry.action == "bag" and by_rate)
        for other in list(self.open):
            if other.rate is None or (other.paused and other.left < math.inf):
                self.close(other, dose.time)
            elif replaces and other.by_rate and (other.left == math.inf or entry.action == "bag"):
                if other.left < math.inf and other.dose.time == dose.time:
                    continue
                self.close(other, dose.time)
        if dose.duration:
            rate = dose.amount / dose.duration
        self.stopped = None
        self.open.append(_Infusion(dose, dose.time, rate, dose.amount, entry.flow, dose.row, by_rate))
        if len(self.open) > 100:
            raise _problem(entry, "more than 100 infusions run at once. Check the times and durations.")

    def _alter(self, entry: ChartedRow) -> None:
        time, row = entry.dose.time, entry.dose.row
        infusion = self._running(entry)
        if infusion is None:
            self._alter_nothing(entry)
            return
        if entry.action == "verify" and (
            infusion.rate is None or not (entry.rate or (entry.flow and infusion.flow))
        ):
            self.skipped[row] = Aside(Reason.NO_CHANGE)
            return
        if infusion.rate is None:
            hours, elapsed = self.usual_hours(infusion.dose), to_the_second(time - infusion.since)
            if entry.action == "stop" and elapsed < LONGEST_UNSTATED:
                hours = elapsed
            if not hours:
                raise _problem(
                    entry, f"this alters the infusion in row {infusion.row}, which has no duration. Enter it."
                )
            infusion.dose, infusion.rate = infusion.dose._replace(duration=hours), infusion.left / hours
        if infusion.end < time and entry.action in ("restart", "change"):
            self._alter_nothing(entry)
        elif entry.action == "stop":
            self.notes[row] = f"ends the infusion of row {infusion.dose.row}"
            self.close(infusion, time)
            self.stopped = infusion
        elif entry.action == "pause" or (entry.action == "change" and 0 in (entry.rate, entry.flow)):
            self.notes[row] = f"pauses the infusion of row {infusion.dose.row}"
            infusion.run_to(time)
            infusion.paused = True
        else:
            rate = self._new_rate(infusion, entry)
            if not infusion.paused and math.isclose(rate, infusion.rate, rel_tol=1e-9):
                self.skipped[row] = Aside(Reason.NO_CHANGE)
            else:
                self.notes[row] = f"alters the infusion of row {infusion.dose.row}"
                infusion.run_to(time)
                flow = infusion.flow and infusion.rate and infusion.flow * rate / infusion.rate
                infusion.rate, infusion.flow, infusion.row = rate, entry.flow or flow, row
                infusion.paused = False

    def _running(self, entry: ChartedRow) -> _Infusion | None:
        if entry.action == "restart" and self.stopped and not self.open:
            if self.stopped.left > 0:
                self.stopped.parts, self.stopped.paused = [], True
                self.open.append(self.stopped)
            self.stopped = None
        running = [i for i in self.open if i.paused] if entry.action == "restart" else []
        running = running or [i for i in self.open if i.end == entry.dose.time and entry.action == "stop"][:1]
        running = running or [i for i in self.open if i.end > entry.dose.time]
        if len(running) > 1:
            rows = " and ".join(str(infusion.dose.row) for infusion in running[:2])
            raise _problem(
                entry, f"the infusions of rows {rows} are both running. Enter each one's duration instead."
            )
        return running[0] if running else None

    def _alter_nothing(self, entry: ChartedRow) -> None:
        if entry.action in ("stop", "pause") or (entry.action == "verify" and not entry.rate):
            self.skipped[entry.dose.row] = Aside(Reason.NO_CHANGE, "none was running")
        elif entry.rate is not None and math.isnan(entry.dose.amount) and not self.doses:
            self._start(entry._replace(action="given"))
        elif entry.flow is not None and not self.doses:
            raise _problem(entry, _NO_STRENGTH)
        else:
            raise _problem(
                entry, "no infusion is running at this time. Check the row that starts it, and its end."
            )

    def _new_rate(self, infusion: _Infusion, entry: ChartedRow) -> float:
        if entry.rate is not None:
            return entry.rate
        if entry.flow is not None:
            if not infusion.flow:
                raise _problem(entry, _NO_STRENGTH)
            return (infusion.rate or 0.0) * entry.flow / infusion.flow
        if entry.action == "change":
            raise _problem(entry, "the new rate is missing. Enter it in mg/h.")
        return infusion.rate or 0.0
