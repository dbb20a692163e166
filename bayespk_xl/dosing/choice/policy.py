"""A hospital's targets and limits as they were written, for any drugs and groups of patients."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeVar

from bayespk_xl.errors import PKError
from bayespk_xl.models.covariates import identifier
from bayespk_xl.models.dialysis_schemes import LIMITS as DIALYSIS_LIMITS
from bayespk_xl.models.formulas import OBESE_BMI
from bayespk_xl.models.library import drug_named, models_of
from bayespk_xl.models.practice import FIGURES
from bayespk_xl.models.protocol import SAFETY_LIMITS, Limits
from bayespk_xl.models.suitability import dosing_bmi

OBESE = "adults with obesity"
GROUPS = ("neonates", "children", "adults", OBESE)


class TargetRow(NamedTuple):
    """An end that is None keeps the default. A low of 0 or a high of infinity removes it."""

    measure: str
    low: float | None = None
    high: float | None = None
    hours: float | None = None
    unit: str = ""
    """Blank for the model's own."""
    continuous: bool = False
    """Whether it is for continuous infusions."""
    doses: int | None = None
    """How many a course has."""
    interval: float | None = None
    """Between the doses of a course."""
    drug: str = ""
    group: str = ""
    row: int = 0
    indication: str = ""


@dataclass(frozen=True)
class LevelLimit:
    """A safety level as it was written."""

    value: float
    unit: str = ""
    """Blank for the model's own."""


class LimitRow(NamedTuple):
    name: str
    """A field of `Limits` or `SafetyLimits`, or "doses" for a list of the amounts that may be given."""
    value: Any
    drug: str = ""
    group: str = ""
    row: int = 0
    indication: str = ""


class Policy(NamedTuple):
    """It overrides the library's defaults."""

    targets: tuple[TargetRow, ...] = ()
    limits: tuple[LimitRow, ...] = ()

    @classmethod
    def of(cls, *targets: TargetRow, **limits: Any) -> Policy:
        """A policy for every patient.

        >>> Policy.of(TargetRow("AUC24", 400, 550), intervals=[12, 24]).limits[0].value
        (12, 24)
        """
        known = sorted(
            {*(each.name for each in fields(Limits)), *SAFETY_LIMITS, *FIGURES, *DIALYSIS_LIMITS, "doses"}
        )
        for name in limits:
            if name not in known:
                likely = " or ".join(get_close_matches(name, known, cutoff=0))
                raise PKError(f'the limit "{name}" is not known. Use a name such as {likely}.', "limits")
        values = {name: tuple(value) if isinstance(value, list) else value for name, value in limits.items()}
        return cls(targets, tuple(LimitRow(*pair) for pair in values.items()))


Row = TypeVar("Row", TargetRow, LimitRow)


def applying(rows: Iterable[Row], drug: str, group: str | None, table: str) -> list[Row]:
    """The rows for a drug and a group, the most general first. `group` is None where the age is not known."""
    found = []
    for row in rows:
        if row.drug and not _same_drug(row, drug, table):
            continue
        if row.group and group is None:
            raise PKError(
                f"there is no age, and {table}, row {row.row} is for {row.group}. Enter it.", "patient"
            )
        if row.group in ("", group) or (row.group, group) == ("adults", OBESE):
            found.append(row)
    return sorted(found, key=specificity)


def specificity(row: TargetRow | LimitRow) -> tuple[bool, bool, int]:
    return bool(row.indication), bool(row.drug), len(row.group)


def group_of(values: Mapping[str, float]) -> str | None:
    """For a drug whose library file has no groups."""
    age = values.get("age")
    if values.get("postmenstrual_age", 45) <= 44 or (age is not None and age < 28 / 365):
        return "neonates"
    if age is None:
        return "children" if "postmenstrual_age" in values else None
    if age < 18:
        return "children"
    return OBESE if dosing_bmi(values) >= OBESE_BMI else "adults"


def _same_drug(row: TargetRow | LimitRow, drug: str, table: str) -> bool:
    """A slip in the name must not silently drop a hospital's limit."""
    words = identifier(row.drug).split("_")
    if not drug:
        return False
    if identifier(drug) in (*words, identifier(row.drug)):
        return True
    like = drug.startswith(words[0][:4]) or get_close_matches(words[0], [drug], cutoff=0.8)
    if (like and not models_of(words[0])) or drug in map(drug_named, words):
        raise PKError(f'is "{row.drug[:60]}" {drug}? If so, spell it that way.', table, row.row)
    return False
