"""A number as people type it: `<4.0`, `22.1 (H)`, `1,250 mg`, `12,5`."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Literal, NamedTuple

from bayespk_xl.cells.grid import PLAIN, Cell, quoted, read_at
from bayespk_xl.errors import PKError

Censoring = Literal["", "<", ">"]

_SIGNS: dict[str, Censoring] = {
    **dict.fromkeys(("<", "<=", "≤", "less than", "below"), "<"),
    **dict.fromkeys((">", ">=", "≥", "greater than", "more than", "above"), ">"),
}
_PARTS = re.compile(
    rf"(?P<sign>{'|'.join(_SIGNS)})? ?(?P<minus>[-+])?"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[.,]?\d[\d.,]*)(?P<power>e[-+]?\d{1,3})?"
    r" ?(?P<unit>(?:[^\W\d_]|[%(\[*!↑↓/'\"]).*)?",
    re.IGNORECASE,
)
_FLAG = r"(?:HH?|LL?|A|C|HI|LO|(?i:high|low|crit(?:ical)?|panic|abn(?:ormal)?))"
_LABORATORY_FLAGS = re.compile(
    rf"(?: ?(?:\({_FLAG}\)|\[{_FLAG}\]|\(?[*!↑↓]\)?(?:{_FLAG})?)|(?:^| ){_FLAG})+$"
)
_MARK = re.compile(r"^(?:HH?|LL?|C|[*!↑↓]) (?=[\d<>])| \(?(?:#|\+{1,3}|-{1,3})\)?$")
"""A flag before the number, or one that would be part of it but for its space."""
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[.,])\d{3}(?:(?P=mark)\d{3})*(?:(?!(?P=mark))[.,](\d+))?")
_LONGEST = 100
_MOST_KINDS = 200


class Written(NamedTuple):
    """A number with what stood around it."""

    value: float
    unit: str = ""
    censored: Censoring = ""
    mark: str = ""
    """The point or comma that `value` takes as the decimal mark."""
    either: bool = False
    """That mark could also group thousands, as in 1,250."""

    @property
    def is_bare(self) -> bool:
        return not self.unit and not self.censored


def written(cell: Cell, flagged: bool = False) -> Written | None:
    """The number in a cell, or None if it holds none. With `flagged`, marks such as "(H)" are dropped.

    >>> written("< 0,3 mg/L (L)", flagged=True)[:3]
    (0.3, 'mg/L', '<')
    """
    if isinstance(cell, str):
        return _parsed(cell, flagged) if len(cell) <= 2 * _LONGEST else None
    if isinstance(cell, bool) or not isinstance(cell, (float, int, Real, Decimal)):
        return None
    try:
        return Written(float(cell)) if math.isfinite(cell) else None
    except (OverflowError, ValueError):
        return None


def is_flag(text: str) -> bool:
    """Whether it is what a laboratory puts beside a result that is high or low."""
    number = written(f"1 {text}", flagged=True)
    return number is not None and number[:2] == (1, "") and text != "C"  # which may mean corrected


def tidied(text: str) -> str:
    """Text with one kind of space, digit and minus, and no invisible characters."""
    if not text.isascii():
        text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞²³¹⁰-⁹])", " ^", text)  # so that 1½ and 10² gain no digit
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
        text = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
    return " ".join(text.split()).removeprefix("'")


@lru_cache(maxsize=4096)
def _parsed(text: str, flagged: bool) -> Written | None:
    text = _MARK.sub("", tidied(text)) if flagged else tidied(text)
    parts = _PARTS.fullmatch(text) if len(text) <= _LONGEST else None
    if not parts:
        return None
    digits, mark, either = re.sub("[ '’]", "", parts["digits"]), "", False
    marks = re.findall("[.,]", digits)
    grouped = _GROUPED.fullmatch(digits)
    if len(marks) > 1:
        if not grouped:
            return None
        digits, mark = digits.replace(marks[0], ""), "." if marks[0] == "," else ","
    elif marks:
        mark, either = marks[0], bool(grouped) and not parts["power"]
    value = float(f"{parts['minus'] or ''}{digits.replace(',', '.')}{parts['power'] or ''}")
    unit = parts["unit"] or ""
    if flagged and len(unit) < 40:
        unit = _LABORATORY_FLAGS.sub("", re.sub(" ?/ ?", "/", unit))
    sign = _SIGNS.get((parts["sign"] or "").lower(), "")
    return Written(value, unit, sign, mark, either) if math.isfinite(value) else None


def settled(
    number: Written, column: Sequence[Written | None] = (), alike: bool = False, dose: bool = False
) -> Written:
    """A number such as 1,250 read in the light of its column. `alike` says its values are of one size.

    A point is a decimal mark unless the column says otherwise. In a `dose` in mg, the column must say so.

    >>> settled(written("1,250"), [written("12,5")]).value, settled(written("1,250 mg")).value
    (1.25, 1250.0)
    """
    if not number.either:
        return number
    others = [other for other in column if other and not other.either]
    marks = {other.mark for other in others} - {""}
    readings = set()
    if len(marks) == 1:
        readings.add(1 if number.mark in marks else 1000)
    if alike:
        usual = {"": "mg", "mg": ""}.get(number.unit.lower())
        sizes = [
            other.value
            for other in others
            if other.unit.lower() in (number.unit.lower(), usual) and other.value
        ]
        readings |= {f for f in (1, 1000) for size in sizes if 0.1 <= number.value * f / size <= 10}
    if number.mark == "." and dose and not readings and number.unit.lower() in ("", "mg"):
        raise could_be_either(number)
    if number.mark == "." and readings <= {1}:
        return number
    if not readings and number.unit.lower() in ("mg", "mcg", "μg", "ug", "ml"):
        readings = {1000}
    if len(readings) == 1:
        return number._replace(value=round(number.value * readings.pop(), 3))
    raise could_be_either(number)


def could_be_either(number: Written) -> PKError:
    return PKError(
        f'"{f"{number.value:.3f}".replace(".", number.mark)}" could be {number.value * 1000:.0f} or '
        f"{number.value:g}. Enter the one that is meant."
    )


def one_of_each_kind(numbers: Iterable[Written | None]) -> list[Written]:
    """One clear number of each unit, decimal mark and size. They settle a doubt as all of them would."""
    kinds = {n._replace(value=float(f"{n.value:.0e}")) for n in numbers if n and not n.either}
    return sorted(kinds)[:_MOST_KINDS]


def bare_number(cell: Cell) -> float | None:
    """The number in a cell that holds nothing else."""
    if type(cell) in PLAIN and -1e300 < cell < 1e300:
        return float(cell)
    number = written(cell)
    return settled(number).value if number and number.is_bare else None


def read_bare_number(cell: Cell) -> float:
    number = bare_number(cell)
    if number is None:
        raise PKError(f"{quoted(cell)} is not a number. Enter a number.")
    return number


def typed_number(cell: Cell, place: str) -> float:
    """A number with no unit, from a number or from text.

    >>> typed_number("12,5", "dose"), typed_number("1 250.5", "dose")
    (12.5, 1250.5)
    """
    return read_at(place, cell, read_bare_number)
