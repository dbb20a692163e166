"""The labels of the patient table."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from bayespk_xl.cells.grid import Cell, as_text
from bayespk_xl.cells.records.identity import IDENTITY_COLUMNS
from bayespk_xl.cells.records.lab_words import LISTING_COLUMNS, NUMERIC, RESULT, TEST, UNIT, VALUE
from bayespk_xl.cells.records.name_words import COVARIATE_NAMES
from bayespk_xl.cells.records.names import Match, Name, analyte, without_unit
from bayespk_xl.cells.tables.headers import LOOSE_RANK, Heading, Vocabulary
from bayespk_xl.cells.values.units import is_unit
from bayespk_xl.cells.values.words import word
from bayespk_xl.models.covariates import COVARIATES, SOURCES
from bayespk_xl.models.model import Model

_ALWAYS = {
    "age": "patient age, Alter, leeftijd, ålder, edad",
    "postnatal_age": "PNA",
    "postmenstrual_age": "PMA",
    "gestational_age": "GA, gestation, gestational age at birth",
    "sex": "sex at birth; gender, Geschlecht, sexe, geslacht, kön, kjønn, sexo",
    "weight": "actual weight, weight actual, actual body weight, total body weight, current weight, "
    "body weight, WT, TBW",
    "height": "HT; length",
    "creatinine": "serum creatinine, creatinine serum, plasma creatinine, SCr, creat, Cr, SeCr",
    "renal_replacement": "renal replacement therapy, RRT; dialysis, on dialysis, haemodialysis, "
    "hemodialysis, CRRT",
    "blood_flow": "blood flow rate, Qb",
    "effluent": "effluent flow, effluent rate, effluent dose, CRRT dose, Qeff",
    "residual_clearance": "residual renal function, residual kidney function, RRF",
    "mic": "minimum inhibitory concentration",
}
"""What checks and dosing need whatever the model, with other names for it."""
_IF_USED = {
    "crcl": "creatinine clearance, CLcr",
    "urine_output": "urine volume, diuresis",
    "cystatin_c": "cystatin, CysC",
    "haematocrit": "hematocrit, HCT",
    "serum_albumin": "albumin, ALB, plasma albumin",
    "c_reactive_protein": "CRP",
    "weight_at_birth": "birth weight, birthweight",
}
SETTINGS = {
    **LISTING_COLUMNS,
    "as of": "as of, as at, as of time, as of date time",
    "decided at": "decided at, decision time",
    "all doses entered": "all doses entered, all doses",
    "treatment hours": "treatment hours, session hours, dialysis hours, treatment length, session length",
    "end": "treatment end, session end, dialysis end; end, end time",
    "dialysis days": "dialysis days",
    "dialysis time": "dialysis time",
    "date of birth": "date of birth, DOB, birth date, Geburtsdatum, date de naissance, geboortedatum",
    "time zone": "time zone",
    "date order": "date order, date format",
    "drug": "drug",
    "indication": "indication; diagnosis",
    "setting": "setting, care setting, clinical setting",
    "author": "author; pharmacist",
    "checker": "checker, second checker, second check",
    "comment": "pharmacist comment, pharmacists comment, note comment",
    "unit": UNIT,
    "test": f"{TEST}, measurement; Parameter",
    "result": f"{RESULT}, {VALUE}; result value; {NUMERIC}",
    **IDENTITY_COLUMNS,
    "patient": "patient name, pt name; name; patient",
}
"""The labels that are not covariates."""
_WORD = re.compile(r"[^\W\d_]{2}")


def is_covariate(key: str) -> bool:
    return key not in SETTINGS and not key.endswith(" unit")


class Labels(Vocabulary):
    """Besides its listed labels, a measurement is known by its name with words that do not change it."""

    def __init__(self, columns: Mapping[str, str], covariates: Collection[str]) -> None:
        super().__init__(columns)
        own = {key: key for key in sorted(covariates) if key not in COVARIATES and key.isalpha() and key[2:]}
        listed = {key: names for key, names in COVARIATE_NAMES.items() if key in covariates}
        self.measured = {key: tuple(word(names).split()) for key, names in (listed | own).items()}

    def name(self, text: str) -> tuple[str, Name]:
        """The covariate that a name is closest to, and what the name says of it."""
        found = [(key, analyte(text, names, True)) for key, names in self.measured.items()]
        for key, name in found:
            if name.match is Match.SAME or (name.unknown and name.match is Match.DOUBTFUL):
                return key, name
        key, name = next(pair for pair in found if pair[0] == "creatinine")
        return key if name.match is Match.DOUBTFUL else "", name

    def heading(self, cell: Cell) -> Heading | None:
        found = super().heading(cell)
        if not isinstance(cell, str) or not _WORD.search(cell[:300]) or self.ignores(cell):
            return found
        if found and (found.key not in self.measured or not found.unit or is_unit(found.unit)):
            return found
        text = as_text(cell)
        key, name = self.name(text)
        if name.match is not Match.SAME:
            return found
        return None if name.aside else Heading(key, without_unit(text)[1], text, LOOSE_RANK)


@lru_cache(maxsize=128)
def covariates_used(models: tuple[Model, ...]) -> frozenset[str]:
    """With those that matter for the drug, so that a check can say that the models ignore them."""
    watched = (each.usual.name for model in models if model.dosing for each in model.dosing.sensitivities)
    own = frozenset().union(*(model.covariates for model in models))
    return own.union(watched)


@lru_cache(maxsize=128)
def vocabulary(used: frozenset[str]) -> Labels:
    """A model's own name for a covariate comes last, so that it overrides another meaning of that word."""
    wanted = {*_ALWAYS, "male", "female", *used, *(s for name in used for s in SOURCES.get(name, ()))}
    other_names = {**_ALWAYS, **_IF_USED}
    known = {name: f"{name}; {names}" for name, names in other_names.items() if name in wanted}
    return Labels({**SETTINGS, **known, **{name: name for name in sorted(wanted - known.keys())}}, wanted)
