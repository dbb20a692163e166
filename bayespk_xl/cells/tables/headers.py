"""What a table's headers name, and in which units."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Self, cast

from bayespk_xl.cells.grid import Cell
from bayespk_xl.cells.tables.header_words import header_meaning
from bayespk_xl.cells.values.numbers import tidied
from bayespk_xl.cells.values.units import is_unit
from bayespk_xl.cells.values.words import unaccented
from bayespk_xl.models.covariates import identifier

_LONGEST = 120
ANSWER_ONCE = "To answer once for all, add it to the local terms."
LOOSE_RANK = 9
"""The rank of a header that is not listed, and is known by the test that it names."""
IGNORE = "ignore"
"""What a hospital's term means if its column or row is of no use."""


class Heading(NamedTuple):
    key: str
    unit: str
    text: str
    rank: int
    """Of two columns for one key, the lower is used."""


class Vocabulary:
    """The columns that a kind of table may have.

    `columns` gives each key's names with commas between them. Names after a semicolon count only where
    those before it are absent. A header row has one key from each group in `required`. Any column may
    have another, named "... unit", that holds each row's unit. A name's `header_meaning` counts as the name.
    """

    def __init__(
        self, columns: Mapping[str, str], required: Sequence[Sequence[str]] = (), hint: str = ""
    ) -> None:
        self.required = required
        self.hint = hint
        """What the required columns hold, for a message."""
        self._names: dict[str, tuple[str, int]] = {}
        self._units: dict[str, str] = {}
        self._ignored: frozenset[str] = frozenset()
        self._meanings: dict[frozenset[str] | None, tuple[str, int]] = {}
        for key, listed in columns.items():
            for rank, names in enumerate(listed.split(";")):
                for name in names.split(","):
                    self._names[_name(name)] = key, rank
                    if meaning := header_meaning(name):
                        self._meanings.setdefault(meaning, (key, rank))

    def heading(self, cell: Cell) -> Heading | None:
        """What a header names, if it is known.

        >>> vocabulary = Vocabulary({"creatinine": "creatinine, SCr"})
        >>> vocabulary.heading("SCr [µmol/L]").key, vocabulary.heading("creatinine_mg_dl").unit
        ('creatinine', 'mg/dl')
        """
        return _heading(self, cell) if isinstance(cell, str) and len(cell) <= _LONGEST else None

    def renamed(self, headers: tuple[tuple[str, str], ...]) -> Self:
        """With a hospital's own headers, each paired with the one that it means. They outrank all others."""
        return cast(Self, _renamed(self, headers))

    def ignores(self, header: str) -> bool:
        """Whether the hospital has said that this column is of no use."""
        return _name(header) in self._ignored

    def _find(self, label: str) -> tuple[str, int] | None:
        if found := self._named(label):
            return found
        owner = re.fullmatch(r"(.+?)[\W_]*(units?|uom)\W*", label, re.IGNORECASE)
        found = self._named(owner[1]) if owner else None
        return found and (f"{found[0]} unit", found[1])

    def _named(self, label: str) -> tuple[str, int] | None:
        """One word alone, such as "Sample", says too little unless it is listed."""
        return self._names.get(_name(label)) or self._meanings.get(header_meaning(label, least_words=2))


@lru_cache(maxsize=64)
def _renamed(vocabulary: Vocabulary, headers: tuple[tuple[str, str], ...]) -> Vocabulary:
    local, meant = copy.copy(vocabulary), {_name(own): means for own, means in headers}
    found = {name: heading for name, means in meant.items() if (heading := vocabulary.heading(means))}
    local._names = vocabulary._names | {name: (heading.key, -1) for name, heading in found.items()}
    local._units = {name: heading.unit for name, heading in found.items()}
    local._ignored = frozenset(name for name, means in meant.items() if means == IGNORE)
    return local


def _name(label: str) -> str:
    """Spaces and punctuation do not count, so DoseTime is "dose time". "Dose #" is no dose, though."""
    label = re.sub(r"^# ?(of )?(?=doses)", "number of ", re.sub(r"(?<=.)#$", " number", label), flags=re.I)
    return unaccented(identifier(label)).replace("_", "")


@lru_cache(maxsize=4096)
def _heading(vocabulary: Vocabulary, cell: str) -> Heading | None:
    if vocabulary.ignores(cell):
        return None
    text = tidied(cell)
    bare = text.rstrip(":*? ")
    readings = [(bare, "%" if bare.endswith("%") else "")]
    if bracket := re.fullmatch(r"(.+?) ?[(\[]([^(\[]*)[)\]]", bare):
        readings = [(bare, ""), (bracket[1], bracket[2].strip())]
    for gap in re.finditer(r",? in |[,/] ?|[ _.]", bare):
        unit = bare[gap.end() :].strip().replace("_per_", "/").replace("_", "/")
        if is_unit(unit):
            readings.append((bare[: gap.start()], unit))
    for label, unit in readings:
        if found := vocabulary._find(label):
            return Heading(found[0], unit or vocabulary._units.get(_name(label), ""), text, found[1])
    return None


class Layout(NamedTuple):
    """A header row, understood."""

    keys: tuple[str | None, ...]
    """For each column, None if it is not used."""
    headings: Mapping[str, Heading]
    twins: tuple[tuple[int, Heading], ...]
    """Further columns for a key that has one."""
    lacks: Sequence[str]
    """The first required group that is absent."""
    unused: tuple[str, ...]
    ignored: frozenset[int]
    """The columns that the hospital has said are of no use."""


def layout(vocabulary: Vocabulary, row: Sequence[Cell]) -> Layout:
    try:
        return _layout(vocabulary, *row)
    except TypeError:
        return _layout(vocabulary, *(cell if isinstance(cell, str) else None for cell in row))


@lru_cache(maxsize=256)
def _layout(vocabulary: Vocabulary, *row: Cell) -> Layout:
    found = [(heading, index) for index, cell in enumerate(row) if (heading := vocabulary.heading(cell))]
    keys: list[str | None] = [None] * len(row)
    headings: dict[str, Heading] = {}
    twins = []
    for heading, index in sorted(found, key=lambda pair: pair[0].rank):
        if heading.key not in headings:
            keys[index], headings[heading.key] = heading.key, heading
        else:
            twins.append((index, heading))
    lacks = next((group for group in vocabulary.required if headings.keys().isdisjoint(group)), ())
    unused = (
        cell
        for cell, key in zip(row, keys, strict=True)
        if not key and isinstance(cell, str) and cell.strip()
    )
    ignored = frozenset(i for i, cell in enumerate(row) if isinstance(cell, str) and vocabulary.ignores(cell))
    return Layout(tuple(keys), headings, tuple(twins), lacks, tuple(unused), ignored)
