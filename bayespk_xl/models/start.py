"""How a protocol begins a drug whose models are too weak to choose its first doses."""

from __future__ import annotations

from typing import NamedTuple

from bayespk_xl.models.facts import Range


class Start(NamedTuple):
    """Amounts are mg, or mg/kg where `per_kg` is set."""

    dose: float
    interval: float
    level_hours: float
    """The first trough is the one before the first dose that is this long after the start."""
    source: str
    load: float = 0.0
    waits: tuple[float, ...] = ()
    """After each loading dose."""
    per_kg: bool = False
    route: str = ""
    """Blank for that of the limits."""
    applies: tuple[Range, ...] = ()
    """As for a `FirstRegimen`."""
    remark: str = ""

    def __str__(self) -> str:
        """
        >>> print(Start(6, 24, 72, "", load=12, waits=(12, 24), per_kg=True, route="iv"))
        12 mg/kg at 0, 12 h, then from 36 h 6 mg/kg every 24 h, iv
        """
        unit, times = (
            "mg/kg" if self.per_kg else "mg",
            [f"{time:g}" for time in self.times(len(self.waits) + 1)],
        )
        load = f"{self.load:g} {unit} at {', '.join(times[:-1])} h, then from {times[-1]} h " * bool(
            self.waits
        )
        return f"{load}{self.dose:g} {unit} every {self.interval:g} h, {self.route}".removesuffix(", ")

    def wait(self, place: int) -> float:
        """After a dose, counted from 0."""
        return self.waits[place] if place < len(self.waits) else self.interval

    def times(self, count: int) -> list[float]:
        return [sum(map(self.wait, range(place))) for place in range(count)]
