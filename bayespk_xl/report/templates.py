"""Sentences from templates, whose fields name their format, as in "{due:time}"."""

from __future__ import annotations

from collections.abc import Callable
from string import Formatter
from typing import Any

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.records import Level
from bayespk_xl.report import formats

_NEAR_HOURS = 24 * 90


class Words(Formatter):
    """For one case, whose clock and unit it knows.

    A field with no format is a figure if it is a number, and a digit is the figure's precision.
    """

    def __init__(self, case: Case, weight: float | None = None) -> None:
        """With a weight, as for a child, doses are also given in mg/kg."""
        self.case, self.model, self.unit = case, case.models[0], case.models[0].level_unit
        self._formats: dict[str, Callable[[Any], str]] = {
            "mg": formats.mg,
            "hours": formats.hours_text,
            "percent": formats.percent,
            "creatinine": formats.creatinine_text,
            "dose": lambda dose: formats.dose_text(dose, weight, case.dosing.combination),
            "regimen": lambda regimen: formats.regimen_text(regimen, weight, case.dosing.combination),
            "list": formats.listed,
            "time": self.time,
            "when": self.when,
            "level": self.level,
            "limit": self.limit,
            "result": self.result,
            "reading": self.reading,
            "spread": lambda spread: formats.spread_text(spread, "level", self.model),
            "area": lambda spread: formats.spread_text(spread, "AUC24", self.model),
        }

    def __call__(self, template: str, /, **values: Any) -> str:
        return self.vformat(template, (), {"drug": self.model.drug, "unit": self.unit} | values)

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec in self._formats:
            return self._formats[format_spec](value)
        if isinstance(value, float) and (not format_spec or format_spec.isdigit()):
            return formats.figure(value, int(format_spec or 3))
        return format(value, format_spec)

    def time(self, hours: float) -> str:
        """With its year if it is far from now, since the year may be what is wrong."""
        return self.case.clock.ward_text(hours, with_year=abs(hours - self.case.now) > _NEAR_HOURS)

    def when(self, time: float) -> str:
        return "now" if time <= self.case.now else f"at {self.time(time)}"

    def level(self, value: float) -> str:
        return f"{formats.figure(value)} {self.unit}"

    def limit(self, value: float) -> str:
        """For a result to come. If the latest was corrected, also as the laboratory will give it."""
        latest = self.case.fitted_levels[-1] if self.case.fitted_levels else None
        if latest is None or latest.uncorrected is None:
            return self.level(value)
        measured = formats.figure(value * latest.uncorrected / latest.value)
        return f"{self.level(value)} corrected for albumin ({measured} as measured)"

    def result(self, level: Level) -> str:
        """As the laboratory gave it."""
        if level.uncorrected is not None:
            measured = f"{level.censored}{formats.figure(level.uncorrected, 4)} {self.unit}"
            return f"{measured} ({level.censored}{formats.figure(level.value)} corrected for albumin)"
        if level.unbound is None:
            return f"{level.censored}{formats.figure(level.value, 4)} {self.unit}"
        unbound = f"{level.censored}{formats.figure(level.unbound, 4)} {self.unit}"
        return f"{unbound} unbound ({level.censored}{formats.figure(level.value)} as total)"

    def reading(self, level: Level) -> str:
        return f"{self.result(level)} at {self.time(level.time)}"
