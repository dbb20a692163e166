"""The headers and statuses of laboratories' listings."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from bayespk_xl.cells.grid import Cell, as_text, quoted
from bayespk_xl.cells.records.identity import IDENTITY_COLUMNS
from bayespk_xl.cells.records.name_words import METHOD, PROTOCOL, words_of
from bayespk_xl.cells.records.names import Match, Name, analyte, names_of, without_unit, words_in
from bayespk_xl.cells.tables.headers import ANSWER_ONCE, LOOSE_RANK, Heading, Vocabulary
from bayespk_xl.cells.values.units import unit_key
from bayespk_xl.cells.values.words import meanings, word
from bayespk_xl.errors import PKError
from bayespk_xl.models.library import drug_names

CLOCK_TIME = (
    "Uhrzeit, Zeit, Zeitpunkt, heure, tijd, tijdstip, tid, tidpunkt, tidspunkt, klockslag, klokkeslett, "
    "hora, ora, charttime, event date time, event dt tm"
)
DATE = "date, Datum, dato, fecha, data"
UNIT = (
    "unit, units, UOM, unit of measure, reference unit, Einheit, Maßeinheit, unité, unités, eenheid, enhet, "
    "enhed, unidad, unidades, unità, unità di misura, UM"
)
LISTING_COLUMNS = {
    "time": "collection time, collected, drawn, sample time, taken, time taken, sampled, level time, "
    "specimen taken, specimen taken time, Abnahme, Entnahme, afname, prøvetidspunkt, prøvetaget; time, "
    f"times, timestamp, {CLOCK_TIME}; hours, hour",
    "date": f"collection date, collected on, sample date, date taken, prøvedato; {DATE}",
    "status": "result status; lab status, status, statut, état, estado, stato, Befundstatus",
    "specimen": "specimen type, sample type, specimen source, fluid; specimen, Material, Probenmaterial, "
    "materiaal, échantillon, muestra, tipo de muestra, provmaterial, prøvemateriale",
    "exclude": "exclude, excluded, ignore, omit",
}
"""What a listing has, whether it is of levels or of covariates."""
TEST = (
    "component, component name, analyte, Analyt; test, test name, lab test, assay, investigation, Analyse, "
    "Untersuchung, examen, bepaling, analys, undersøgelse, prueba, determinación, esame"
)
RESULT = (
    "result, results, event result, lab result, test result, Ergebnis, résultat, uitslag, resultaat, "
    "resultat, svar, resultado, risultato"
)
VALUE = "value, ord value, Wert, Messwert, valeur, waarde, värde, verdi, værdi, valor, valore"
NUMERIC = "numeric result, numeric value, valuenum, result val, ord num value"
_COLUMNS = {
    **LISTING_COLUMNS,
    "level unit": f"; ; {UNIT}",
    "drug": f"{TEST}, drug; lab, Parameter; test code, LOINC",
    "sign": "qualifier, operator, comparator, result modifier",
    "below limit": "BLQ, BQL, BLOQ, below limit",
    "confirmed": "confirmed, confirm",
    "comment": "reason; comment, comments; note, notes",
    **IDENTITY_COLUMNS,
}
OWN_HEADERS = "A hospital's own headers go in the local terms."
_HINT = 'The table needs "time", when the sample was drawn, and "level". ' + OWN_HEADERS
_LEVEL = "level, levels, concentration, conc, drug level, serum level, measured level, DV"

VOIDED = (
    "in error, entered in error, charted in error, error, erroneous, deleted, void, voided, retracted, "
    "invalid, wrong patient, canceled entry, cancelled entry, uncharted, storniert, Storno, gelöscht, "
    "ungültig, erreur, supprimé, vervallen, verwijderd, foutief, makulerad, makulert, slettet, anulado, "
    "anulada"
)
"""The entry itself is withdrawn, be it of a dose or of a result."""
CANCELLED = "cancelled, canceled, annulé, annulée, geannuleerd, annullert, annulleret, cancelado, cancelada"
CORRECTED = (
    "corrected, correction, amended, modified, edited, revised, changed, korrigiert, Korrektur, geändert, "
    "corrigé, corrigée, modifié, gecorrigeerd, gewijzigd, korrigerad, korrigert, korrigeret, rettet, "
    "corregido, corretto"
)
VERIFIED = "verified, auth verified, authenticated, authorised, authorized, validated"
_STATES = meanings(
    {
        "final": f"final, f, {VERIFIED}, autoverified, resulted, complete, completed, comp, reported, "
        "released, normal, abnormal, high, low, critical, endgültig, Endbefund, validiert, freigegeben, "
        "validé, définitif, definitief, geautoriseerd, slutsvar, endelig, godkjent, godkendt, validado, "
        "definitivo, validato, refertato",
        "corrected": CORRECTED,
        "preliminary": "preliminary, prelim, unverified, unauth, vorläufig, provisoire, voorlopig, "
        "preliminär, foreløpig, foreløbig, preliminar, provisional",
        "pending": "pending, in process, in progress, in lab, received, collected, ordered, awaited, "
        "awaiting, to follow, sent, planned, folgt, ausstehend, en cours, volgt, pågår, pendiente",
        "void": f"{VOIDED}, {CANCELLED}, canc, rejected, not done, not performed, not collected, haemolysed, "
        "hemolyzed, clotted, contaminated, insufficient, qns, tnp, unsuitable, discontinued, superseded, "
        "hämolytisch, hémolysé, hemolytisch, hemolizada",
    }
)
_FILLER = words_of("result report specimen sample test status")
STANDING = {"preliminary": 0, "pending": 0, "final": 1, None: 1, "corrected": 2}
"""Of two results at one time, the one of higher standing replaces the other."""
STATUS_CHOICES = '"final", "corrected", "pending" or "cancelled"'


def state_of(cell: Cell) -> str | None:
    """What a result's status means, if it is known.

    >>> state_of("Edited Result - FINAL"), state_of("Specimen rejected")
    ('corrected', 'void')
    """
    words = [each for each in word(cell).split() if each not in _FILLER]
    if len(words) == 2 and {_STATES.get(each) for each in words} == {"corrected", "final"}:
        return "corrected"
    return _STATES.get(" ".join(words))


def read_state(cell: Cell) -> str:
    state = state_of(cell)
    if state is None:
        raise PKError(f"the status {quoted(cell)} is not known. Enter {STATUS_CHOICES}. {ANSWER_ONCE}")
    return state


class _LevelHeaders(Vocabulary):
    """Besides its listed headers, a column of levels is known by a test's name, such as "Vanco trough"."""

    def __init__(self, columns: Mapping[str, str], names: tuple[str, ...]) -> None:
        super().__init__(columns, (("level", "unbound"), ("time", "date")), _HINT)
        self._drug = names

    def heading(self, cell: Cell) -> Heading | None:
        found = super().heading(cell)
        if found or not isinstance(cell, str) or self.ignores(cell):
            return found
        text = as_text(cell)
        (label, unit), name = without_unit(text), analyte(text, self._drug)
        is_level = name == Name(Match.SAME) or (
            name.match is Match.NAMELESS and not _OF_A_LEVEL.isdisjoint(words_in(label))
        )
        is_a_result = _OF_NO_RESULT.isdisjoint(words_in(label)) and unit_key(unit) not in NO_LEVEL_UNITS
        return Heading("level", unit, text, LOOSE_RANK) if is_level and is_a_result else None


NO_LEVEL_UNITS = frozenset(("mg", "g", "h", "min"))
_OF_A_LEVEL = words_of("trough peak random level Spiegel Talspiegel Spitzenspiegel dalspiegel topspiegel")
_OF_NO_RESULT = (
    PROTOCOL | METHOD | words_of("iv infusion dose draw drawn load loading maintenance daily next")
) - words_of("result value concentration conc total")
"""A test's name may have these words, but a header with them may be of something else."""


@lru_cache(maxsize=64)
def vocabulary(drug: str) -> Vocabulary:
    """A column of levels may be headed by the drug's name."""
    drugs = names_of(drug) or drug_names()
    kinds = ("", "level", "concentration", "conc", "Spiegel")
    own = "".join(f", {name} {kind}" for name in drugs for kind in kinds)
    names = f"{_LEVEL}{own}; {RESULT}, Spiegel; result value; {VALUE}; {NUMERIC}; observed"
    what = ("", "level", "concentration", "conc", *drugs, *(f"{name} level" for name in drugs))
    unbound = ", ".join(f"{state} {each}, {each} {state}" for state in ("unbound", "free") for each in what)
    total = "".join(f", total {each}, {each} total" for each in what[1:])
    columns = {**_COLUMNS, "level": names.replace(";", f"{total};", 1) + ", total", "unbound": unbound}
    return _LevelHeaders(columns, names_of(drug))
