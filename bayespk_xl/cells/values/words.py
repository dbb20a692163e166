"""Cells that hold a word from a short list, such as yes or no, or a sex."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TypeVar

from bayespk_xl.cells.grid import Cell, as_text, quoted
from bayespk_xl.cells.values.numbers import tidied
from bayespk_xl.errors import PKError

Meaning = TypeVar("Meaning")


def word(cell: Cell) -> str:
    """Lower-case words with single spaces and no punctuation.

    >>> word("New Bag/Syringe"), word("I.V."), word(1.0)
    ('new bag syringe', 'iv', '1')
    """
    return _word(cell) if isinstance(cell, str) else as_text(cell).lower()


@lru_cache(maxsize=2048)
def _word(text: str) -> str:
    text = unaccented(tidied(text).casefold())
    return " ".join(re.findall(r"-?\d+\.\d+|^-\d+|[^\W_]+", re.sub(r"(?<=[a-z])\.", "", text))) or text


def unaccented(text: str) -> str:
    """Exports often drop the accents of a word."""
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFD", text.replace("ø", "o").replace("æ", "ae"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def meanings(phrases: Mapping[Meaning, str]) -> dict[str, Meaning]:
    """A dictionary of words, from each meaning's phrases with commas between them."""
    return {word(phrase): meaning for meaning, listed in phrases.items() for phrase in listed.split(",")}


def one_of(known: Mapping[str, Meaning], what: str, cure: str) -> Callable[[Cell], Meaning]:
    """A reader of cells that hold one of the known words."""

    def read(cell: Cell) -> Meaning:
        try:
            return known[word(cell)]
        except KeyError:
            raise PKError(f"the {what} {quoted(cell)} is not known. Enter {cure}.") from None

    return read


YES_NO = meanings(
    {
        True: "yes, y, true, 1, 1.0, x, ✓, ✔, ☑, ja, oui, sí",
        False: "no, n, false, 0, 0.0, none, ☐, ✗, ✘, nein, non, nee, nej, nei",
    }
)
SEXES = meanings(
    {
        1.0: "male, m, man, boy, männlich, mann, homme, masculin, hombre, masculino",
        0.0: "female, f, woman, girl, weiblich, femme, féminin, vrouw, kvinna, kvinne, kvinde, mujer, "
        "femenino",
    }
)
"""As the covariate `male`."""

read_yes_no = one_of(YES_NO, "answer", "yes or no")
read_sex = one_of(SEXES, "sex", "male or female")
