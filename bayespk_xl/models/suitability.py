"""Whether a model suits a patient, which models do, and which default targets and limits apply.

`values` are one patient's covariates at one time, by identifier, in the units of `covariates`. Pass all
that are known, whether or not the model uses them: an age rules out a model that never asks for it.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from bayespk_xl.errors import PKError
from bayespk_xl.models import library
from bayespk_xl.models.covariates import ON_TREATMENT, identifier, with_derived
from bayespk_xl.models.expressions import BASELINE
from bayespk_xl.models.facts import SETTINGS, Facts, Range, spoken
from bayespk_xl.models.formulas import bmi
from bayespk_xl.models.language import Candidates, library_model
from bayespk_xl.models.library.default_priors import default_prior
from bayespk_xl.models.model import Model
from bayespk_xl.models.protocol import Protocol

SEVERE_OBESITY_BMI = 40.0

_ADULT_AGE = 18.0
_AGES = ("age", "postnatal_age", "postmenstrual_age", "gestational_age")
_SETTING_WORDS = {identifier(setting): setting for setting in SETTINGS} | {
    "ward": "general",
    "general_ward": "general",
    "inpatient": "general",
    "outpatient": "general",
    "obese": "obesity",
    "icu": "intensive care",
    "itu": "intensive care",
    "picu": "intensive care",
    "nicu": "intensive care",
    "intensive_care_unit": "intensive care",
    "critical_care": "intensive care",
    "haematology": "blood cancer",
    "hematology": "blood cancer",
    "dialysis": "haemodialysis",
    "hemodialysis": "haemodialysis",
}


def lacks_age(model: Model, values: Mapping[str, float]) -> bool:
    """Whether the model is only for some ages, and the patient has none to compare."""
    by_age = model.facts is not None and any(limit.name in _AGES for limit in model.facts.eligible)
    return by_age and "age" not in _completed(values)


def ineligibility(model: Model, values: Mapping[str, float]) -> str | None:
    """Why the patient is from another population altogether, as a whole message, or None."""
    if model.facts is None:
        return None
    known = _completed(values)
    for limit in sorted(_outside(model.facts.eligible, known), key=lambda limit: limit.name not in values):
        return (
            f"patient: the {_stated(limit, known)} is outside the population of {model.name}, which needs "
            f"{limit}. Check the value, or choose another model; PK_SUGGEST_MODELS lists those that fit."
        )
    return None


def outside_studied(model: Model, values: Mapping[str, float]) -> list[tuple[Range, float]]:
    """Each studied range that the patient is outside, with the patient's value."""
    if model.facts is None:
        return []
    known = _with_lines(model, _completed(values))
    if known.get("age", 0) >= 18:  # a study gives adults' ages in completed years
        known["age"] = known["age"] // 1
    return [(limit, known[limit.name]) for limit in _outside(model.facts.studied, known)]


def suggest_models(drug: str, values: Mapping[str, float], setting: str = "general") -> list[Model]:
    """The library's models that fit a patient, best first.

    Those made for the patient's setting lead, then those whose studied ranges hold, then our preference.
    Reserves follow, and off dialysis the models of dialysis come last. A model made for another setting, or
    one that needs a covariate not given, is listed only if no other is.
    """
    models = [library_model(name) for name in library.require_models_of(drug)]
    known = _completed(values)
    if "age" not in known:
        raise PKError("there is no age, and the choice of model depends on it. Enter it.", "patient")
    settings = _settings(setting, known)
    eligible = [(model, model.facts) for model in models if model.facts and not ineligibility(model, values)]
    if not eligible:
        populations = "; ".join(
            f"{m.name} needs {', '.join(map(str, m.facts.eligible))}" for m in models if m.facts
        )
        raise PKError(
            f"no library model fits this age and size ({populations}). Check them, or type a model.",
            "patient",
        )

    def rank(candidate: tuple[Model, Facts]) -> tuple[int, ...]:
        model, facts = candidate
        is_outside = bool(outside_studied(model, values))
        needs_dialysis = facts.settings == ("haemodialysis",) and "haemodialysis" not in settings
        return (
            needs_dialysis,
            facts.reserve,
            settings.isdisjoint(facts.settings),
            is_outside,
            facts.preference,
        )

    wanted = {"haemodialysis"} if "haemodialysis" in settings else {"general", *settings}
    fitting = [each for each in eligible if wanted.intersection(each[1].settings)]
    if kinds := {kind for kind, flag in ON_TREATMENT.items() if known.get(flag)}:
        fitting = [each for each in fitting if kinds.intersection(each[1].treatments)] or fitting
    fitting = fitting or [each for each in eligible if "general" in each[1].settings] or eligible
    computable = [(model, f) for model, f in fitting if _has_covariates(model, values)]
    return [model for model, _ in sorted(computable or fitting, key=rank)]


def default_models(
    candidates: Candidates, values: Mapping[str, float], settings: Collection[str] = ()
) -> tuple[Model, ...]:
    """The models that a drug's name stands for in one patient.

    They are those of the last group in the drug's data that applies and has a model that the patient can
    use. With no such group it is the first that `suggest_models` lists.
    """
    drug, known = candidates[0].drug, _completed(values)
    by_name = {model.facts.name: model for model in candidates if model.facts}
    for group in reversed(default_prior(drug).groups):
        if group.setting in ("general", *settings) and _all_hold(group.applies, known):
            models = (candidates.of_groups.get((group.group, name), by_name[name]) for name in group.models)
            if usable := tuple(
                m for m in models if _has_covariates(m, values) and not ineligibility(m, values)
            ):
                return usable
    if len(candidates) == 1:
        return tuple(candidates)
    return (by_name[suggest_models(drug, values, ",".join(settings))[0].name],)


def named_settings(text: str) -> tuple[str, ...]:
    """The special settings that a text lists.

    >>> named_settings("ICU, ward")
    ('intensive care',)
    """
    settings = set()
    for word in filter(identifier, text.split(",")):
        if identifier(word) not in _SETTING_WORDS:
            raise PKError(f'setting: "{word.strip()[:60]}" is not known. Choose from {", ".join(SETTINGS)}.')
        settings.add(_SETTING_WORDS[identifier(word)])
    return tuple(sorted(settings - {"general"}))


def protocol_for(model: Model, values: Mapping[str, float], indication: str = "") -> Protocol | None:
    """The targets and limits for the patient's group and an indication, or None if the library has none."""
    dosing = model.dosing
    usual = _default_protocol(model, values)
    if not (dosing and usual) or indication in ("", *(each.name for each in dosing.indications[:1])):
        return usual
    return next((p for p in dosing.protocols if (p.indication, p.group) == (indication, usual.group)), None)


def _default_protocol(model: Model, values: Mapping[str, float]) -> Protocol | None:
    protocols = [each for each in model.dosing.protocols if not each.indication] if model.dosing else []
    if not protocols:
        return None
    known = _completed(values) | {"bmi": dosing_bmi(values)}
    if model.facts and any(limit.name == "age" and limit.low > 12 for limit in model.facts.eligible):
        known.setdefault("age", _ADULT_AGE)
    for protocol in reversed(protocols):
        if _all_hold(protocol.applies, known):
            return protocol
    if "age" in known:
        return None
    if model.facts:
        eligible = model.facts.eligible
        possible = [p for p in protocols if all(a.overlaps(b) for a in p.applies for b in eligible)]
        if len(possible) == 1:
            return possible[0]
    raise PKError(f"there is no age, and the dose limits of {model.drug} depend on it. Enter it.", "patient")


def dosing_bmi(values: Mapping[str, float]) -> float:
    """For choosing dose limits. With no height a short one is assumed, as limits in obesity are stricter."""
    height = values.get("height") or (168.0 if values.get("male") else 155.0)
    return round(bmi(values.get("weight", 0.0), height), 9)


def _settings(setting: str, known: Mapping[str, float]) -> set[str]:
    """The special settings that were named, and those that the covariates show."""
    settings = set(named_settings(setting))
    if "haemodialysis" in settings and known.get("renal_replacement") == 0:
        raise PKError("setting: it is haemodialysis, but renal replacement is no. Correct one of them.")
    if known.get("bmi", 0) >= SEVERE_OBESITY_BMI:
        settings.add("obesity")
    if known.get("renal_replacement"):
        settings.add("haemodialysis")
    return settings


def _all_hold(limits: tuple[Range, ...], known: Mapping[str, float]) -> bool:
    return all(limit.name in known and limit.holds(known[limit.name]) for limit in limits)


def _has_covariates(model: Model, values: Mapping[str, float]) -> bool:
    return model.needed <= with_derived(values).keys()


def _completed(values: Mapping[str, float]) -> dict[str, float]:
    """With what follows from them, for placing a patient in a population."""
    known = with_derived(values, assume_term=True)
    if known.get("weight") and known.get("height"):
        known["bmi"] = round(bmi(known["weight"], known["height"]), 9)  # 76.8 kg at 160 cm is 30
    return known


def _with_lines(model: Model, known: Mapping[str, float]) -> dict[str, float]:
    """With the typical value of each line that they settle, such as the model's own creatinine clearance."""
    given = {**model.defaults, **known}
    values = {BASELINE + name: value for name, value in given.items()} | given
    numbers = {name: np.float64(value) for name, value in values.items() if name not in model.equations}
    with np.errstate(all="ignore"):
        for name, line in model.equations.items():
            if line.names <= numbers.keys():
                numbers[name] = line.evaluate(numbers)
    return {name: float(value) for name, value in numbers.items()}


def _outside(limits: tuple[Range, ...], known: Mapping[str, float]) -> list[Range]:
    return [limit for limit in limits if limit.name in known and not limit.holds(known[limit.name])]


def _stated(limit: Range, known: Mapping[str, float]) -> str:
    return f"{spoken(limit.name)} of {limit.with_unit(f'{known[limit.name]:.5g}')}"
