"""A column that is not read stops the reading if it could change one of the rows that are about to be used.

Words that are not understood could, unless the table says what the row is, what became of it, and its route
or specimen.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from bayespk_xl.cells.grid import as_text, quoted
from bayespk_xl.cells.records.dose_amounts import mass_of, masses_in
from bayespk_xl.cells.records.dose_words import NEGATIONS, action_of, route_of
from bayespk_xl.cells.records.drug_rows import not_understood
from bayespk_xl.cells.records.lab_words import state_of
from bayespk_xl.cells.records.name_words import (
    BLOOD,
    JOINING,
    METHOD,
    OTHER_SPECIMENS,
    PRODUCT,
    PROTOCOL,
    TIMING,
    words_of,
)
from bayespk_xl.cells.records.names import Match, words_in
from bayespk_xl.cells.records.other_columns import (
    NameOf,
    completes_the_dates,
    divides_by_answer,
    holds_a_covariate,
    is_remark,
    is_wide,
    names_a_specimen,
    names_a_unit,
    telling_columns,
)
from bayespk_xl.cells.records.results import at_one_time
from bayespk_xl.cells.tables.table import OtherColumn, Table
from bayespk_xl.cells.values.numbers import is_flag, written
from bayespk_xl.cells.values.stamps import stamp
from bayespk_xl.cells.values.units import TIME, unit_key
from bayespk_xl.cells.values.words import YES_NO, word

_DESCRIPTIVE = re.compile(
    r"\b(site|line|access|lumen|pump|device|diluent|manufacturer|flags?|abn|interpretation|method"
    r"|instrument|analy[sz]er|lab|laboratory|tech\w*|staff|rn|pharmacist|doctor|physician|clinician|author"
    r"|entered|checked|verified|phlebotomist|collector|drawn|lot|encounter|visit|source|record|study|cohort|course"
    r"|sign(ed|ature?)|service|team|unit|floor|hospital|facility|clinic|day|weekday|shift|timing|sample type"
    r"|handzeichen|pflege\w*|arzt|station|einsender|soignant|infirmier\w*|door|afdeling|avdelning|enfermer\w"
    r"|aanvrager|prescripteur|demandeur|laboratoire|labor|bestallare|signatur|servicio|cama|reparto"
    r"|(patient|pt) class|discipline|section|specialty|agency|requested|requester|operat(or|eur|ore)"
    r"|visum|ide|zugang|plan|recommendation|advice|assessment)\b"
)
"""Headers under which words need not be understood."""
_OF_AN_ITEM = re.compile(
    r"\b(order|brand|form|panel|battery|profile|description|class|category|group|name)\b"
)
"""Headers under which words may say what was given or measured, but not what became of it."""
_OF_A_PRODUCT = re.compile(
    r"\b(order\w*|prescri\w+|verordn\w+|plan\w*|soll\w*|strength|starke|styrka|sterkte|product|total|daily"
    r"|cumulative|max\w*|next|new|previous|recommend\w+|regimen)\b"
)
"""Headers of a mass that is not the one given."""
_OF_A_QUANTITY = re.compile(r"\b(qty|quantity|vials|tablets|bags|anzahl|nombre|aantal|antal)\b")
_SERIAL = re.compile(r"\b(?![\w:/#.,-]*[a-z]{5})[a-z:/#.,-]*\d[a-z\d:/#.,-]*", re.I | re.A)
_OF_AN_OMISSION = re.compile(
    r"\b(not (given|admin\w*|done)|omi(ssion|tted)|withh[eo]ld|hold(?! (if|for|when|param))|held|refus\w+)\b"
)
"""In a header or a remark."""
_OF_A_PART = re.compile(
    r"\b(wast\w+|half(?! (an )?hour)|partial\w*|incomplete\w*|extravas\w+|infiltrat\w+|tissued|vomit\w*)\b"
)
_OF_A_SPOILED_SAMPLE = re.compile(r"(?<!not )\b(contaminat\w+|mislabel\w+|disregard|spurious|erroneous)\b")
_OF_A_STATUS = re.compile(r"\b(adm|admin\w*|given|done|valid|status|void\w*|cancel\w*|delet\w+|error)\b")
"""Headers under which numbers may be codes for a status."""
_OF_ANOTHER_TIME = re.compile(
    r"order|enter|stor|record|chart|document|updat|modif|verif|result|report|receiv|print|"
    r"sign|admit|admission|birth|dob|discharg|expir|creat|fil|plan|next|last"
)
_HARMLESS = JOINING | TIMING | PROTOCOL | PRODUCT | BLOOD | METHOD
_NO_CHANGE = frozenset((None, "given", "signed", "started", "bag", "completed", "verify"))
_UNREMARKABLE = words_of("applicable required needed specified known formulary icu")


def refuse_named_elsewhere(table: Table, drug: str, name_of: NameOf) -> None:
    """Stop at a row whose own name is not known, such as a diluent's, if another column names the drug."""
    for column, texts in telling_columns(table):
        for index, (own, text) in enumerate(zip(table.cells("name"), texts, strict=True)):
            if own.match is Match.UNKNOWN and name_of(text).match is Match.SAME and not is_remark(column):
                raise not_understood(table, index, "drug", drug, own)


def refuse_telling(table: Table, value: str, name_of: NameOf | None) -> None:
    """Stop at a column that is not read, and that could change what one of the remaining rows is."""
    for column, texts in telling_columns(table, name_of):
        doubts = _doubts(table, column, texts, value, name_of)
        if doubt := next(((index, role) for index, role in doubts if texts[index]), None):
            index, role = doubt
            where = f"the column {quoted(column.header)}" if column.header else "a column with no header"
            raise table.problem(
                index,
                f"{where} is not read, but its {quoted(texts[index])} may be the row's "
                f'{role}. If so, head it "{role}", or correct the row. If not, head it "ignore". To answer '
                "once for all, add the header to the local terms.",
            )


def _doubts(
    table: Table, column: OtherColumn, texts: Sequence[str], value: str, name_of: NameOf | None
) -> Iterator[tuple[int, str]]:
    """The rows that the column could change, each with the header under which it would."""
    of_doses, remark = table.name == "doses", is_remark(column)
    if name_of:
        yield from ((i, "drug" if of_doses else "test") for i in _other_names(table, texts, name_of, remark))
    for index, text in enumerate(texts):
        if not text:
            continue
        if role := (_of_a_dose if of_doses else _of_a_result)(table, index, text, remark):
            yield index, role
        if names_a_unit(text) and _unit_differs(table, index, value, text):
            yield index, "unit"
        if not remark and _denies(text) and (of_doses or not ("status" in table.columns or is_wide(table))):
            yield index, "status"
    if divides_by_answer(table, column, texts):
        yield next(i for i, text in enumerate(texts) if text), "status" if of_doses else "exclude"
    yield from ((index, "status") for index in _by_header(table, column, texts))
    if of_doses and not remark:
        yield from ((index, "amount") for index in _other_amounts(table, column, texts))
    if not of_doses and any("corrected" in map(state_of, word(text).split()) for text in texts):
        yield from ((index, "status") for group in at_one_time(table) if group[1:] for index in group)
    if completes_the_dates(table, texts) or _may_be_the_time(table, column, texts):
        yield from ((index, "time") for index in range(len(texts)))
    if _may_be_the_date(table, texts):
        yield from ((index, "date") for index in range(len(texts)))
    yield from _unknown_words(table, column, texts, name_of)


def _by_header(table: Table, column: OtherColumn, texts: Sequence[str]) -> Iterator[int]:
    """The rows that have a reason for an omission, an amount wasted, or a code for their status."""
    header, codes = word(column.header), {word(text) for text in texts}
    if table.name == "doses" and (_OF_AN_OMISSION.search(header) or _OF_A_PART.search(header)):
        yield from (i for i, text in enumerate(texts) if YES_NO.get(word(text), True))
    elif table.name == "doses" and "status" not in table.columns and header == "reason" and "" in codes:
        yield from range(len(texts))
    elif "status" not in table.columns and _OF_A_STATUS.search(header) and len(codes - {""}) > 1:
        are_codes = codes <= {"0", "1", ""} or "status" in header or "percent" in header
        yield from range(len(texts) * (are_codes and not is_wide(table)))


def _other_amounts(table: Table, column: OtherColumn, texts: Sequence[str]) -> Iterator[int]:
    """The rows that have another mass than their amount, or a number of vials that may each hold that."""
    header = word(column.header)
    if column.key or _OF_A_PRODUCT.search(header) or holds_a_covariate(column):
        return
    counts, repeats = _OF_A_QUANTITY.search(header), re.fullmatch(r"(dose|dosis|amount) ?\d( mg)?", header)
    for index, number in enumerate(map(written, texts)):
        if not number:
            continue
        if unit_key(number.unit) in ("mg", "g") and not repeats:
            differs = mass_of(table.one_row(index)) not in (None, *masses_in(texts[index]))
        elif counts and number.value != 1 and number.is_bare:
            name = as_text(table.cells("drug")[index])
            differs = not name or mass_of(table.one_row(index)) in masses_in(name)
        else:
            differs = bool(repeats)
        if differs:
            yield index


def _unknown_words(
    table: Table, column: OtherColumn, texts: Sequence[str], name_of: NameOf | None
) -> Iterator[tuple[int, str]]:
    """The rows where the column has words that are not understood, each with a role that it lacks."""
    header = word(column.header)
    if (
        column.key
        or is_wide(table)
        or is_remark(column)
        or _DESCRIPTIVE.search(header)
        or holds_a_covariate(column)
    ):
        return
    unknown = {text for text in set(texts) if not _is_understood(text, name_of)}
    if table.name != "doses":
        unknown = {text for text in unknown if not is_flag(text)}
    roles = _open_roles(table, column, texts, name_of) if unknown else {}
    if _OF_AN_ITEM.search(header):
        roles = {role: rows for role, rows in roles.items() if role not in ("status", "specimen")}
    for role, rows in roles.items():
        indices = [index for index in rows if texts[index] in unknown]
        yield from ((index, role) for index in sorted(indices, key=lambda index: texts[index] == texts[0]))


def _open_roles(
    table: Table, column: OtherColumn, texts: Sequence[str], name_of: NameOf | None
) -> dict[str, Sequence[int]]:
    """What the table does not say, each with the rows of which it does not."""
    rows = range(len(texts))
    named = not table.columns.keys().isdisjoint(("drug", "test"))
    if table.name == "doses":
        ways = zip(*map(table.cells, ("route taken", "duration", "end", "rate")), strict=True)
        unrouted = [index for index, cells in enumerate(ways) if not any(cells)]
        return {
            "status": rows if "status" not in table.columns else (),
            "drug": () if named else rows,
            "route": unrouted,
        }
    heading = table.headings.get("level")
    named = named or bool(name_of and heading and name_of(heading.text).match is Match.SAME)
    if named and len(column.cells) > len(rows) and len({word(cell) for cell in column.cells.values()}) == 1:
        return {}  # what is said of every test in a listing tells none apart
    differ = len(set(map(word, texts)) - {""}) > 1
    return {
        "status": rows if "status" not in table.columns else (),
        "test": () if named else rows,
        "specimen": rows if differ and "specimen" not in table.columns else (),
    }


def _is_understood(text: str, name_of: NameOf | None) -> bool:
    """Whether the other rules can judge it, or it is a number, a time or a serial number."""
    if action_of(text) or state_of(text) or route_of(text) or word(text) in YES_NO or names_a_unit(text):
        return True
    if name_of and name_of(text).match in (Match.SAME, Match.OTHER):
        return True
    if not text or names_a_specimen(text) or written(text, flagged=True) or stamp(text):
        return True
    words = words_in(_SERIAL.sub(" ", text))
    return _HARMLESS.issuperset(words) and bool(words_in(text) or re.search(r"\d", text))


def _other_names(table: Table, texts: Sequence[str], name_of: NameOf, remark: bool) -> Iterator[int]:
    """A remark counts only where it is a name and no more. A test's own name outranks its panel's."""
    names = [name_of(text) for text in texts]
    named = not table.columns.keys().isdisjoint(("drug", "test"))
    lists_names = all(texts) and any(name.match is Match.SAME and not name.unknown for name in names)
    for index, name in enumerate(names):
        if name.match is Match.SAME:
            route = table.cells("route taken")[index] or "iv"
            differs = bool(name.aside or name.routes - {route, "injection"}) and not (remark and name.unknown)
        elif name.match is Match.OTHER:
            differs = (table.name == "doses" or not named) and not (remark and (name.unknown or named))
        else:
            differs = not named and name.match is not Match.NAMELESS and lists_names
            differs |= not named and name.match is Match.DOUBTFUL and not remark
        if differs:
            yield index


def _of_a_dose(table: Table, index: int, text: str, remark: bool) -> str | None:
    action, own = action_of(text), table.cells("action")[index]
    if action not in _NO_CHANGE and action != own and word(text) not in YES_NO and own in _NO_CHANGE:
        return None if action == "corrected" and len(at_one_time(table)) == len(table.rows) else "status"
    if remark and own in _NO_CHANGE and (_OF_AN_OMISSION.search(word(text)) or _OF_A_PART.search(word(text))):
        return "status"
    if action == "completed" and own is None and len(table.rows) > 1 and not remark:
        return "status"
    if route_of(text) not in (None, table.cells("route taken")[index] or "iv"):
        return "route"
    number = written(text)
    timed = number and unit_key(number.unit) in ("h", "min") and TIME.convert(number.value, number.unit) < 6
    return (
        "duration" if timed and not remark and table.columns.keys().isdisjoint(("duration", "end")) else None
    )


def _of_a_result(table: Table, index: int, text: str, remark: bool) -> str | None:
    if action_of(text) == "void" or (state_of(text) == "void" and not remark and not is_wide(table)):
        return "status"
    if _OF_A_SPOILED_SAMPLE.search(word(text)) and not table.cells("confirmed")[index]:
        return "status"
    if names_a_specimen(text) and not OTHER_SPECIMENS.isdisjoint(words_in(text)):
        return "specimen"
    return "qualifier" if text in ("<", ">", "<=", ">=", "≤", "≥") and "sign" not in table.columns else None


def _unit_differs(table: Table, index: int, value: str, unit: str) -> bool:
    """Whether a unit could be that of the row's value, which was taken to be in another."""
    number = written(table.cells(value)[index], flagged=True)
    if not number or number.unit or as_text(table.cells(f"{value} unit")[index]):
        return False
    key, taken = unit_key(unit), unit_key(table.unit(value))
    if table.name == "doses":
        return key != (taken or "mg") and (key.endswith(("g", "m2")) or (key == "ml" and not taken))
    return table.name == "levels" and "/" in key and key != taken


def _denies(text: str) -> bool:
    """A short phrase that starts with "not", in one of several languages."""
    words = word(text).split()
    return 2 <= len(words) <= 3 and words[0] in NEGATIONS and words[1] not in _UNREMARKABLE


def _may_be_the_time(table: Table, column: OtherColumn, texts: Sequence[str]) -> bool:
    """Where a pasted record's times are headed only "time", other times may be the true ones."""
    if "time" not in table.columns or table.headings["time"].rank < 1 or column.key:
        return False
    if table.columns.keys().isdisjoint(("drug", "test")) or _OF_ANOTHER_TIME.search(word(column.header)):
        return False
    moments = [stamp(text) if ":" in text else None for text in texts]
    return all(moments) and moments != list(map(stamp, table.cells("time")))


def _may_be_the_date(table: Table, texts: Sequence[str]) -> bool:
    """Without their dates, clock times such as 812 and 2031 would pass as hours."""
    if "date" in table.columns or table.unit("time"):
        return False
    times = [number.value if number and number.is_bare else 0 for number in map(written, table.cells("time"))]
    if not all(0 < time <= 2400 and time % 100 in range(60) for time in times) or max(times) < 100:
        return False
    return all(re.fullmatch(r"[45]\d{4}", text) or ((day := stamp(text)) and day.day) for text in texts)
