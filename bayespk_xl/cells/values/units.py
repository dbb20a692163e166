"""The units in which doses, times and covariates are written, and what each is worth."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from bayespk_xl.cells.grid import quoted
from bayespk_xl.cells.values.numbers import tidied
from bayespk_xl.errors import PKError
from bayespk_xl.models.covariates import COVARIATES
from bayespk_xl.models.units import level_factor

_SPELLINGS = {
    spelling: unit
    for unit, spellings in {
        "s": "sec secs second seconds",
        "min": "mins minute minutes minuten minuter minutter minutos mn",
        "h": "hr hrs hour hours hourly std stunde stunden heure heures uur timme timmar timer hora horas",
        "days": "d day tag tage jour jours dag dagen dagar dage dager día días dias",
        "weeks": "w wk wks week weekly",
        "months": "mo mos mth mths month",
        "years": "y yr yrs year yo jahre ans jaar år años",
        "ug": "mcg microgram micrograms microg",
        "mg": "mgs milligram milligrams",
        "g": "gm gram grams",
        "kg": "kgs kilo kilos kilogram kilograms",
        "lb": "lbs pound pounds",
        "stone": "st stones",
        "m": "metre metres meter meters",
        "cm": "cms centimetres centimeters",
        "in": 'inch inches "',
        "umol": "micromol mcmol",
        "l": "litre liter",
        "iu": "u unit units",
        "%": "percent pct",
    }.items()
    for spelling in spellings.split()
}


@lru_cache(maxsize=1024)
def unit_key(unit: str) -> str:
    """One spelling for each unit.

    >>> unit_key("Micrograms per hr"), unit_key("µmol / L")
    ('ug/h', 'umol/l')
    """
    text = tidied(unit).casefold().replace("μ", "u").replace(" per ", "/").replace(" ", "").rstrip(".")
    return "/".join(_SPELLINGS.get(part, part) for part in text.replace("(s)", "").split("/"))


@dataclass(frozen=True, eq=False)
class Measure:
    """Something that is measured, with the unit in which it is kept."""

    name: str
    unit: str
    factors: Mapping[str, float]
    """What one of each unit is worth, the likeliest first. With none, it is a concentration."""
    unit_required: bool = False
    molar_mass: float | None = None

    def factor(self, unit: str) -> float:
        return _factor(self, unit)

    def convert(self, value: float, unit: str) -> float:
        """Rounded so that 1.1 g is the very number that 1100 mg is."""
        factor = _factor(self, unit)
        return value if factor == 1 else float(f"{value * factor:.14g}")

    @property
    def cure(self) -> str:
        return f"Enter it in {self.unit}." if self.unit else "Enter a number."


@lru_cache(maxsize=1024)
def _factor(measure: Measure, unit: str) -> float:
    if not unit:
        if measure.unit_required:
            examples = [f'"{measure.name} ({name})"' for name in list(measure.factors or [measure.unit])[:2]]
            raise PKError(
                f"the {measure.name} has no unit. Put it in the header, as in {' or '.join(examples)}."
            )
        return 1.0
    if not measure.factors:
        return level_factor(unit, measure.unit, measure.molar_mass)
    key = unit_key(unit)
    for name, factor in measure.factors.items():
        if unit_key(name) == key:
            return factor
    if measure in (AMOUNT, RATE) and re.search(r"/(kg|m\^?2)\b", key):
        raise PKError(
            f"the {measure.name} is in {unit}, and the size that it was worked out from is not on record. "
            f"Enter what was given, in {measure.unit}."
        )
    raise PKError(f"the {measure.name} cannot be read in {quoted(unit)}. {measure.cure}")


_HOURS = {"h": 1.0, "min": 1 / 60, "days": 24.0, "weeks": 168.0, "s": 1 / 3600}
_MILLIGRAMS = {"mg": 1.0, "g": 1e3, "µg": 1e-3, "ng": 1e-6}

TIME = Measure("time", "hours", _HOURS)
AMOUNT = Measure("amount", "mg", _MILLIGRAMS)
RATE = Measure("rate", "mg/h", {f"{m}/{t}": a / b for m, a in _MILLIGRAMS.items() for t, b in _HOURS.items()})
FLOW = Measure("rate", "mL/h", {"mL/h": 1.0, "mL/min": 60.0})
VOLUME = Measure("volume", "mL", {"mL": 1.0, "L": 1e3})
STRENGTH = Measure("concentration", "mg/mL", {}, unit_required=True)
COUNT = Measure("count", "", {"doses": 1.0, "dose": 1.0, "x": 1.0, "times": 1.0})

_NEED_A_UNIT = ("postnatal_age", "postmenstrual_age", "gestational_age", "creatinine")
COVARIATE_MEASURES = {
    name: Measure(known.label, next(iter(known.factors), known.unit), known.factors, name in _NEED_A_UNIT)
    for name, known in COVARIATES.items()
    if not known.flag
}

_UNIT_KEYS = {
    unit_key(unit)
    for measure in (TIME, AMOUNT, RATE, FLOW, VOLUME, *COVARIATE_MEASURES.values())
    for unit in measure.factors
}


def is_unit(text: str) -> bool:
    """Whether a word is some unit, be it one that can be converted or not."""
    key = unit_key(text) if len(text) < 30 else ""
    return key in _UNIT_KEYS or bool(
        re.fullmatch(r"([munp]?(g|mol)|ml)(/[a-z\d.^]+)+|[munp]mol|nm|m\^?2", key)
    )
