"""Which rows of a pasted record are about the drug, by the names in its "drug" column."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from bayespk_xl.cells.grid import as_text, is_blank, quoted
from bayespk_xl.cells.records.local_terms import LocalTerms
from bayespk_xl.cells.records.names import Match, Name, first_name, names_of
from bayespk_xl.cells.tables.headers import IGNORE
from bayespk_xl.cells.tables.reasons import Reason
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.cells.values.numbers import written
from bayespk_xl.cells.values.words import word
from bayespk_xl.errors import PKError

NameReader = Callable[[str, tuple[str, ...]], Name]


def not_understood(table: Table, index: int, key: str, sought: str, name: Name) -> PKError:
    """The question about a name that may or may not be the one sought."""
    why = f", as {quoted(' '.join(name.unknown))} is not understood" if name.unknown else ""
    return table.problem(
        index,
        f"{quoted(table.cells(key)[index])} may or may not be {sought}{why}. If it is, write "
        f'"{sought}"; if not, remove the row. To answer once for all, add the name to the local terms.',
        key,
    )


def local_names(table: Table, key: str, terms: LocalTerms) -> list[str]:
    """Each row's name, or what the hospital says that it means."""
    texts = [text or _sodium(table, index, key) for index, text in enumerate(table.read(key, as_text))]
    known = terms.of_kind("name")
    return [known.get(word(text), text) for text in texts] if known else texts


def _sodium(table: Table, index: int, key: str) -> str:
    """A test named NA is no blank if its result is a sodium's."""
    result = written(table.cells("result" if key == "test" else "level")[index], flagged=True)
    return "sodium" if result and 100 <= result.value < 200 and word(table.cells(key)[index]) == "na" else ""


def name_reader(read: NameReader, drug: str, terms: LocalTerms) -> Callable[[str], Name]:
    """A reader of names that knows the hospital's own."""
    known, names = terms.of_kind("name"), names_of(drug)

    def name_of(text: str) -> Name:
        meant = known.get(word(text), text)
        return Name(Match.OTHER) if meant == IGNORE else read(meant, names)

    return name_of


def sole_drug(table: Table, terms: LocalTerms, read: NameReader) -> str:
    """The one drug that a table names, where neither the model nor the patient table says which is meant."""
    texts = local_names(table, "drug", terms)
    first = next((text for text in texts if text != IGNORE and first_name(text)), "")
    names = names_of(first_name(first))
    for index, text in enumerate(texts):
        if names and text != IGNORE and read(text, names).match in (Match.OTHER, Match.UNKNOWN):
            raise table.problem(
                index,
                f"{quoted(text)} is listed with {quoted(first)}, and the model names no drug. Add "
                '"drug" to the patient table, with the name of the one to use.',
            )
    return first_name(first)


def named_rows(table: Table, drug: str, terms: LocalTerms, read: NameReader) -> list[Name]:
    """What each row's name says. The rows that the hospital ignores are set aside first."""
    if terms:
        ignored = [text == IGNORE for text in local_names(table, "drug", terms)]
        table.skip([Reason.LOCALLY_IGNORED if flag else None for flag in ignored], "drug")
    return [read(text, names_of(drug)) for text in local_names(table, "drug", terms)]


def keep_named(table: Table, drug: str, other: Reason) -> None:
    """Set aside the rows about something else. The column "name" holds what `named_rows` gave."""
    names: Sequence[Name] = table.cells("name")
    foreign = [name.match in (Match.OTHER, Match.UNKNOWN) for name in names]
    unsure_above = any(foreign)
    for index, name in enumerate(names):
        if name.match is not Match.NAMELESS:
            unsure_above = foreign[index]
        elif unsure_above and not all(is_blank(table.cells(k)[index]) for k in ("amount", "rate", "level")):
            raise table.problem(index, f"the row names no drug, unlike others. If it is {drug}, enter that.")
        if name.match is Match.UNKNOWN and "drug" in table.inferred and table.name == "levels":
            raise not_understood(table, index, "drug", drug, name)
    table.skip([other if flag else name.aside for name, flag in zip(names, foreign, strict=True)], "drug")


def refuse_doubtful(table: Table, drug: str) -> None:
    """Called last, since a row that is set aside for another reason needs no answer."""
    for index, name in enumerate(table.columns.get("name", ())):
        if name.match is Match.DOUBTFUL:
            raise not_understood(table, index, "drug", drug, name)
