"""What the name in a row says: the drug or covariate that is sought, something else, or neither for sure."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from bayespk_xl.cells.grid import Cell, as_text
from bayespk_xl.cells.records import name_words as lists
from bayespk_xl.cells.records import other_drugs
from bayespk_xl.cells.tables.reasons import Reason
from bayespk_xl.cells.values.numbers import written
from bayespk_xl.cells.values.units import is_unit
from bayespk_xl.cells.values.words import word
from bayespk_xl.dosing.thresholds import RECORD
from bayespk_xl.models.library import drug_names, other_names

_CODE = re.compile(r"(.{4,}?)(?:trough|peak|random|level|tr|pk|r[adn]|[tprl])")
"""A test's code: the start of the drug's name, then a mark for trough, peak, random or level."""
_SOUNDS = str.maketrans("ksyw", "cciv")
_OF_ANY = lists.JOINING | lists.TIMING | lists.PROTOCOL
_OF_A_DOSE = _OF_ANY | lists.PRODUCT | frozenset().union(*lists.ROUTE_WORDS.values())
_OF_A_DOSE -= {"im"}
_OF_A_TEST = _OF_ANY | lists.BLOOD | lists.METHOD | {"or", "iv", "continuous", "infusion"}
_OF_A_COVARIATE = lists.JOINING | lists.BLOOD | lists.METHOD | lists.OF_A_MEASUREMENT
_OF_A_COVARIATE |= {
    "or",
    "random",
    "level",
    "lvl",
    "pre",
    "post",
    "daily",
    "stat",
    "routine",
    "dialysis",
    "hd",
}
_NAMES_NOTHING = lists.TIMING | {"dose", "serum", "plasma", "iv", "drug"}
_BY_MOUTH = frozenset(("oral", "orally", "po", "mouth", "enteral"))
_OF_A_DRIP = frozenset(("premix", "bag", "minibag", "dextrose", "nacl", "saline", "ns"))
_OF_A_SAMPLE = frozenset(("trough", "peak", "random"))


class Match(Enum):
    SAME = auto()
    OTHER = auto()
    """A drug or test that is known, and is not the one sought."""
    UNKNOWN = auto()
    """Not known, and nothing like the name sought."""
    DOUBTFUL = auto()
    NAMELESS = auto()
    """A blank, or words such as "trough" alone."""


class Name(NamedTuple):
    match: Match
    aside: Reason | None = None
    """Why a test that has the name sought is not that test."""
    routes: frozenset[str] = frozenset()
    """Keys of `ROUTE_WORDS`."""
    unknown: tuple[str, ...] = ()
    """Words that may or may not change what the row is. Of another drug or test, those before its name."""
    unbound: bool = False

    def in_the_unit_sought(self) -> Name:
        """What it says if the result has the unit of what is sought, as a ratio or a time has not."""
        unsure = self.match is Match.UNKNOWN or (self.aside and self.unknown)
        return Name(Match.DOUBTFUL, unknown=self.unknown) if unsure else self


@lru_cache(maxsize=128)
def names_of(drug: str) -> tuple[str, ...]:
    """The drug's own name, then the others that the library has for it."""
    first = word(drug).partition(" ")[0]
    if first in drug_names():
        return (first, *map(word, other_names(first)))
    return (first,) if first else ()


@lru_cache(maxsize=4096)
def words_in(text: str) -> tuple[str, ...]:
    """The words without numbers, and with one word for each known phrase.

    >>> words_in("Vancomycin 1.25g/250mL (latex free)")
    ('vancomycin', 'g', 'ml')
    """
    spaced = re.sub(r"(?<=[^\W\d_]{2})\.(?=[^\W\d_]{2})|(?i:\((goal|target)[^)]*\))", " ", text[:300])
    letters = " ".join(re.findall(r"[^\W\d_]+", word(spaced)))
    for phrase, meaning in lists.PHRASES:
        letters = phrase.sub(meaning, letters)
    return tuple(letters.split())


def first_name(text: str) -> str:
    """The word that names a drug, where the model does not say which is sought."""
    return next((each for each in words_in(text) if each not in _NAMES_NOTHING), "")


def routes_in(words: Collection[str]) -> frozenset[str]:
    return frozenset(route for route, own in lists.ROUTE_WORDS.items() if not own.isdisjoint(words))


def unknown_in_dose(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(each for each in words if len(each) > 1 and each not in _OF_A_DOSE)


def without_unit(text: str) -> tuple[str, str]:
    """A name, and the unit at its end if it has one.

    >>> without_unit("Creatinine, POC [µmol/L]"), without_unit("P-Kreatinin")
    (('Creatinine, POC', 'µmol/L'), ('P-Kreatinin', ''))
    """
    parts = re.fullmatch(r"(.+?),? ?[(\[]([^(\[]+)[)\]]:?|(.+?),?(?: in)? (\S{2,})", text[:300])
    name, unit = (parts[1] or parts[3], parts[2] or parts[4]) if parts else (text, "")
    return (name, unit) if is_unit(unit) else (text, "")


@lru_cache(maxsize=4096)
def medication(text: str, names: tuple[str, ...]) -> Name:
    """What a medication's name says of the drug that has these `names`."""
    words = words_in(text)
    around = _around(words, names) if names else None
    if around is None:
        return _not_named(text, words, names, _OF_A_DOSE)
    before, after = around
    routes = routes_in([*before, *after])
    if "oral" in routes and _BY_MOUTH.isdisjoint(words) and ("injection" in routes or _OF_A_DRIP & {*words}):
        routes |= {"iv"}  # a liquid in a bag may be either
    unknown = unknown_in_dose([each for each in (*before, *after) if not (routes and each in lists.POWDER)])
    if not routes and re.search(r"mg ?/ ?(5 ?)?ml.* sol", text[:300], re.I):  # as oral solutions are named
        unknown += ("solution",)
    doubtful = any(each in before or each in lists.UNCERTAIN or _is_drug(each) for each in unknown)
    return Name(Match.DOUBTFUL if doubtful else Match.SAME, None, routes, unknown)


@lru_cache(maxsize=4096)
def analyte(text: str, names: tuple[str, ...], covariate: bool = False) -> Name:
    """What a test's name says of the drug or covariate that has these `names`."""
    words, harmless = words_in(without_unit(text)[0]), _OF_A_COVARIATE if covariate else _OF_A_TEST
    around = _around(words, names) if names else None
    if around is None:
        return _not_named(text, words, names, harmless, lists.OTHER_TESTS)
    others = {*around[0], *around[1]}
    remarked = bool(re.search(r"[(\[,]| - ", without_unit(text)[0]))
    if "auc" in others and (not _OF_A_SAMPLE.isdisjoint(others) or (remarked and "level" in others)):
        others -= {"auc", "mic"}
    if others & lists.OTHER_SPECIMENS or others & {"u", "du", "tu"} - set(around[1]) or words[-1] == "u":
        return Name(Match.SAME, Reason.OTHER_SPECIMEN)
    if others & lists.OTHER_MEASURES or (covariate and "dosing" in others):
        return Name(Match.SAME, Reason.OTHER_TEST)
    quantities = others & lists.OTHER_QUANTITIES or (others & lists.OTHER_TESTS if "/" in text else set())
    if quantities and (covariate or not (remarked or {"auc", "level"} <= others)):
        return Name(Match.SAME, Reason.OTHER_TEST, unknown=tuple(sorted(quantities)))
    unknown = [each for each in sorted(others - harmless) if each not in ("s", "p", "b", "c", "t", "r", "h")]
    if covariate and "24" in text:  # a day's collection of urine
        unknown.append("24")
    return Name(Match.DOUBTFUL if unknown else Match.SAME, unknown=tuple(unknown))


def is_like_any(result: Cell, others: Iterable[Cell], ratio: float = RECORD.like_result) -> bool:
    """Whether a result is of the size of one of the others, as written."""
    own, numbers = written(result, flagged=True), (written(each, flagged=True) for each in others)
    return own is not None and any(n and n.value / ratio <= own.value <= n.value * ratio for n in numbers)


def specimen_is_blood(cell: Cell) -> bool | None:
    """None if the cell does not say."""
    words = set(words_in(as_text(cell)))
    if words & lists.OTHER_SPECIMENS:
        return False
    return any(each in lists.BLOOD or each.endswith(("plasma", "serum", "blut")) for each in words) or None


def _around(words: Sequence[str], names: tuple[str, ...]) -> tuple[list[str], list[str]] | None:
    """The other words before the name and after it, or None if the name is not there."""
    sides: tuple[list[str], list[str]] = [], []
    found = False
    for each in words:
        rest = _joined_to_name(each, names)
        found = found or rest is not None
        sides[found].extend([each] if rest is None else rest)
    return sides if found else None


@lru_cache(maxsize=4096)
def _joined_to_name(text: str, names: tuple[str, ...]) -> tuple[str, ...] | None:
    """What else a word holds, as in Vancomycinspiegel. None unless it stands for the name."""
    name, sound = _sound(names[0]), _sound(text)
    if text in names or text in (re.sub(r"\d", "", each) for each in names):
        return ()
    if len(name) < 7:
        return None
    stem = name.removesuffix("e")
    if stem in sound:
        parts = (part for part in sound.split(stem, 1) if part not in ("", "e", "a", "i", "o", "um"))
        return tuple(_by_sound().get(part) or _by_sound().get(part[1:], part) for part in parts)
    code = _CODE.fullmatch(text)
    if len(text) >= 4 and (names[0].startswith(text) or (code and names[0].startswith(code[1]))):
        return ()
    is_another = _is_drug(text, False) and _root(text) != _root(names[0])
    near = text[:3] == names[0][:3] and abs(len(text) - len(names[0])) <= 1 and not is_another
    return () if near and SequenceMatcher(None, text, names[0]).ratio() >= 0.88 else None


def _sound(text: str) -> str:
    """One spelling for vancomycin, vankomysiini and vancomicina."""
    return re.sub(r"(.)\1", r"\1", text.replace("ph", "f").replace("th", "t").translate(_SOUNDS))


@lru_cache(maxsize=1)
def _by_sound() -> dict[str, str]:
    known = _OF_A_DOSE | _OF_A_TEST | lists.OTHER_SPECIMENS | lists.OTHER_MEASURES
    return {_sound(each): each for each in sorted(known) if len(each) > 2}


def _root(text: str) -> str:
    """One spelling for thiamine, Thiamin and tiamina. A short word keeps its own."""
    return re.sub(r"(um|[aeo])$", "", _sound(text)) if len(text) > 5 else text


@lru_cache(maxsize=1)
def _drug_roots() -> frozenset[str]:
    return frozenset(map(_root, other_drugs.NAMES.union(*map(names_of, drug_names()))))


def _is_drug(text: str, by_stem: bool = True) -> bool:
    return _root(text) in _drug_roots() or (by_stem and bool(other_drugs.STEMS.fullmatch(text)))


@lru_cache(maxsize=1)
def _test_roots() -> frozenset[str]:
    return frozenset(map(_root, lists.OTHER_TESTS))


def _is_test(text: str) -> bool:
    return _root(text) in _test_roots()


def _not_named(
    text: str,
    words: Sequence[str],
    names: tuple[str, ...],
    harmless: frozenset[str],
    tests: frozenset[str] = frozenset(),
) -> Name:
    if _NAMES_NOTHING.issuperset(words) and (words or not text) and tests.isdisjoint(words):
        return Name(Match.NAMELESS)
    rest = [each for each in words if len(each) > 1 and (each not in harmless or each in tests)]
    if names and any(names[0] in same and not same.isdisjoint(rest) for same in other_drugs.SYNONYMS):
        return Name(Match.DOUBTFUL)  # a brand of a drug outside the library, which may be a combination
    unknown = tuple(takewhile(lambda each: not (_is_test(each) and tests) and not _is_drug(each), rest))
    if len(unknown) < len(rest):
        return Name(Match.OTHER, unknown=unknown)
    doubtful = names and any(_may_stand_for(names[0], each, len(rest) == 1) for each in rest)
    return Name(Match.DOUBTFUL if doubtful else Match.UNKNOWN)


def _may_stand_for(name: str, text: str, alone: bool) -> bool:
    """A word that starts as the name does, or a lone code whose first letters come from it, as VNC does."""
    name, sound = _sound(name), _sound(text)
    if sound[:5] == name[:5] or SequenceMatcher(None, sound, name).ratio() >= 0.8:
        return True
    return alone and len(text) <= 6 and bool(re.match(".*".join(map(re.escape, sound[:3])), name))
