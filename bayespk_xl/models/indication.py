"""What a drug is given for, or as which product, and which of those some free text names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from bayespk_xl.models.covariates import identifier

USUAL_PROTOCOL = "usual protocol"
"""In the text, it says that the patient is to be brought onto the protocol in force."""

_SHORTEST_STEM = 4
"""A shorter one is an abbreviation, and must be the whole word."""
_CLAUSE_END = re.compile(r"[,;:\n()]|\.(?:\s|$)|\s[-–—]\s|\b(?:but|with|due to)\b")
_DENIED_BEFORE = re.compile(
    r"\b(?:no|not|without|nil|never|negative for|(?:switch|chang|convert)[a-z]* from(?!.* to ))\b|\bnon $"
)
_DENIED_AFTER = re.compile(r"^(?: [a-z]+){0,2}? (?:ruled out|excluded|unlikely|resolved)\b|^ negative$")
_DOUBTED_BEFORE = re.compile(
    r"\b(?:query|possib[a-z]+|suspected|suspicion|rul(?:e|ing) out|r o|exclude|risk|(?:history|hx) of|h o"
    r"|previous|past|prior|prophylaxis|vs|versus)\b"
)
_DOUBTED_AFTER = re.compile(
    r"^(?: [a-z]+){0,2}? (?:query|possible|suspected|prophylaxis|vs|versus)\b"
    r"|^(?: [a-z]+)? (?:not|cannot be|to be)(?: yet| been)* (?:ruled out|excluded|confirmed)\b"
)
_LONE_QUALIFIER = re.compile(
    r"\s*[,;:(–—-]\s*((?:not |now )?(?:ruled out|excluded|confirmed)|unlikely|resolved|negative"
    r"|suspected|possible)\s*(?:[,;.)]|$)"
)
"""It belongs to the clause before it."""
_CONVERSION = re.compile(rf"\b{USUAL_PROTOCOL}\b|\b(?:switch|chang|convert)[a-z]*(?: from .*)? to\b")


@dataclass(frozen=True)
class Indication:
    name: str
    words: tuple[str, ...] = ()
    """Stems that name it, besides its name."""
    variant_of: str = ""
    """It is named by its own words beside that one's, or chosen where only it fits the doses."""
    outranks: tuple[str, ...] = ()
    """Those that give way where both are named."""
    is_product: bool = False
    """A regimen of another product is never converted to it."""
    brands: tuple[str, ...] = ()
    """These name it too. It is ordered by brand."""
    advice: tuple[str, ...] = ()
    """Sentences to show beside a plan."""
    rise_only_if: str = ""
    """In place of the drug's."""


class Mention(NamedTuple):
    word: str
    is_doubted: bool


class Reading(NamedTuple):
    """What a text says of a drug's indications."""

    named: tuple[Indication, ...] = ()
    """Plainly. Several are in conflict."""
    doubted: tuple[Indication, ...] = ()
    unknown: str = ""
    """A word for an indication that needs a protocol which the library does not have."""
    converts: bool = False
    """Whether a regimen of another protocol is to be changed to this one."""


@lru_cache(maxsize=64)
def reading(text: str, indications: tuple[Indication, ...], others: tuple[str, ...] = ()) -> Reading:
    """
    >>> known = Indication("usual"), Indication("synergy", ("endocardit",))
    >>> [len(reading(text, known).named) for text in ("Endocarditis", "?endocarditis", "no endocarditis")]
    [1, 0, 0]
    """
    found = {each: list(_mentions(text, (each.name, *each.words, *each.brands))) for each in indications}
    plain = [each for each, mentions in found.items() if any(not m.is_doubted for m in mentions)]
    names = {each.name for each in plain}
    plain = [each for each in plain if not each.variant_of or each.variant_of in names]
    outranked = {name for each in plain for name in (each.variant_of, *each.outranks)}
    doubted = (each for each in indications[1:] if found[each] and not each.variant_of)
    return Reading(
        tuple(each for each in plain if each.name not in outranked),
        tuple(each for each in doubted if each.name not in names | outranked),
        next((each.word for each in _mentions(text, others) if not each.is_doubted), ""),
        bool(_CONVERSION.search(spelled(text))),
    )


def stated(text: str, stems: Iterable[str]) -> list[str]:
    """Those of the stems that a text neither denies nor doubts."""
    return [stem for stem in stems if any(not each.is_doubted for each in _mentions(text, [stem]))]


def with_variants(named: Indication, indications: Sequence[Indication]) -> list[Indication]:
    return [named, *(each for each in indications if each.variant_of == named.name)]


def spelled(text: str) -> str:
    """In lower case, with single spaces for all punctuation."""
    return identifier(text).replace("_", " ")


def _mentions(text: str, stems: Iterable[str]) -> Iterator[Mention]:
    """Those that are not denied, within their clause, as in Chapman's NegEx."""
    text = re.sub(r"\(\s*\?\s*\)", "?", text.casefold())
    text = re.sub(r"(?<=\w)\?+(?=\w)", "? ?", _LONE_QUALIFIER.sub(r" \1,", text))
    text = re.sub(r"(?<=\w)\?+", " query,", text).replace("?", ", query ")
    text = re.sub(r", query \W*$", " query", text)
    for clause in map(spelled, _CLAUSE_END.split(text)):
        for stem in map(spelled, stems):
            ending = "[a-z]*" if len(stem) >= _SHORTEST_STEM else r"\b"
            for found in re.finditer(rf"\b{stem}{ending}", clause):
                before, after = clause[: found.start()], clause[found.end() :]
                if _DOUBTED_AFTER.search(after) and not _DENIED_BEFORE.search(before):
                    yield Mention(found[0], True)
                elif not (_DENIED_BEFORE.search(before) or _DENIED_AFTER.search(after)):
                    yield Mention(found[0], bool(_DOUBTED_BEFORE.search(before)))
