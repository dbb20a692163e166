"""The published models: a file for each, laid over what `drugs/` holds for all the models of its drug."""

from __future__ import annotations

import math
import tomllib
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from bayespk_xl.errors import PKError
from bayespk_xl.models.covariates import identifier
from bayespk_xl.models.expressions import hint
from bayespk_xl.models.facts import Facts, Range
from bayespk_xl.models.indication import Indication
from bayespk_xl.models.labels import Row
from bayespk_xl.models.practice import FIGURES, USUAL_PRACTICE
from bayespk_xl.models.product import Combination, Product
from bayespk_xl.models.protocol import (
    SAFETY_LIMITS,
    Dosing,
    FirstRegimen,
    Interaction,
    IntervalNomogram,
    Limits,
    Protocol,
    SafetyLimits,
    Target,
)
from bayespk_xl.models.sensitivity import Sensitivity
from bayespk_xl.models.start import Start

FOLDER = Path(__file__).parent


class Drug(NamedTuple):
    name: str
    level_unit: str
    """Of its targets."""
    level_unit_required: bool
    dosing: Dosing
    unbound_fraction: float | None


class Published(NamedTuple):
    rows: tuple[Row, ...]
    facts: Facts
    drug: Drug


@cache
def model_names() -> tuple[str, ...]:
    """Every model's name, which starts with its drug."""
    return tuple(sorted(path.stem for path in FOLDER.glob("*.toml")))


@cache
def drug_names() -> tuple[str, ...]:
    """Every drug that has a model or a file."""
    return tuple(
        sorted({*map(_drug_of, model_names()), *(path.stem for path in FOLDER.glob("drugs/*.toml"))})
    )


@cache
def other_names(drug: str) -> tuple[str, ...]:
    """The brands and abbreviations by which records may know one of those drugs."""
    paths = [FOLDER / "drugs" / f"{drug}.toml"]
    if not paths[0].exists():
        paths = [FOLDER / f"{name}.toml" for name in models_of(drug)]
    return tuple(name for path in paths for name in _toml(path).get("other_names", ()))


@cache
def is_absorbed(drug: str) -> bool:
    """Whether a dose by mouth reaches the blood. It does, unless the drug's file says otherwise."""
    path = FOLDER / "drugs" / f"{drug}.toml"
    return drug not in drug_names() or not path.exists() or _toml(path).get("absorbed_from_gut", True)


@cache
def indications_of(drug: str) -> tuple[str, ...]:
    """The default first, or none if there is one protocol for all. Each, as the indication, selects itself.

    >>> indications_of("vancomycin")
    ('general', 'CNS infection')
    """
    names = models_of(drug)
    return tuple(each.name for each in published(names[0]).drug.dosing.indications) if names else ()


def models_of(drug: str) -> tuple[str, ...]:
    """The names of one drug's models, if it has any."""
    return tuple(name for name in model_names() if _drug_of(name) == identifier(drug))


def drug_named(name: str) -> str | None:
    """The drug with models that a text names, perhaps by a brand or an abbreviation."""
    if identifier(name).replace("_", "-") in model_names():
        return None
    if models_of(name):
        return identifier(name)
    named = (drug for drug in drug_names() if identifier(name) in map(identifier, other_names(drug)))
    return next(filter(models_of, named), None)


def require_models_of(drug: str) -> tuple[str, ...]:
    if not models_of(drug):
        drugs = ", ".join(sorted(set(map(_drug_of, model_names()))))
        raise PKError(f'drug: the library has no model of "{drug[:60]}". Choose from {drugs}.')
    return models_of(drug)


def published(name: str) -> Published:
    """A model by its name, in any case, with spaces or hyphens."""
    stem = identifier(name).replace("_", "-")
    if stem in model_names():
        return read_model(FOLDER / f"{stem}.toml")
    if of_drug := models_of(stem):
        raise PKError(f'"{name}" is a drug. Name one of its models: {", ".join(of_drug)}.', "model")
    near = hint(stem, {*model_names(), *map(_drug_of, model_names())})
    raise PKError(f'"{name[:60]}" is not in the library. PK_MODELS() lists it.{near}', "model")


@cache
def read_model(path: Path) -> Published:
    """A model's file. Its lines and top-level keys replace those of its drug's file, if there is one."""
    shared_path = path.parent / "drugs" / f"{_drug_of(path.stem)}.toml"
    shared = _toml(shared_path) if shared_path.exists() else {}
    own = _toml(path)
    data = shared | own
    data.pop("other_names", None)
    data.pop("absorbed_from_gut", None)
    lines = data.pop("lines") | {k: v for k, v in shared.get("lines", {}).items() if k not in own["lines"]}
    protocols = _protocols(data.pop("protocols", []))
    for key in {"alarms", "delays", "long_infusion_delays"} & data.keys():
        data[key] = [Target("level", **level) for level in data[key]]
    data["indications"] = [Indication(**_take(each, list(each))) for each in data.get("indications", [])]
    data["interactions"] = [Interaction(**each) for each in data.get("interactions", [])]
    lines = _with_interactions(lines, data["interactions"])
    for key in ("induction_hours", "infusion_hours_by_interval"):
        data[key] = list(map(tuple, data.get(key, [])))
    data["covariate_words"] = [(identifier(k), tuple(v)) for k, v in data.get("covariate_words", {}).items()]
    data["products"] = [Product(**_take(each, list(each))) for each in data.get("products", [])]
    if "combination" in data:
        data["combination"] = Combination(**data["combination"])
    data["sensitivities"] = [
        Sensitivity(Range(each.pop("covariate"), *each.pop("usual")), **_take(each, list(each)))
        for each in data.get("sensitivities", [])
    ]
    if data.pop("needs_course", False):
        data["strategy"] = "course"
    if not data.pop("ranks_doses", True):
        data["strategy"] = "monitoring"
    dosing = Dosing(protocols, **_take(data, [each.name for each in fields(Dosing)]))
    unit, unit_required = lines.get("level unit", "mg/L"), data.pop("level_unit_required", False)
    drug = Drug(_drug_of(path.stem), unit, unit_required, dosing, lines.get("unbound fraction"))
    ranges: dict[str, Any] = {key: as_ranges(data.pop(key, {})) for key in ("studied", "eligible")}
    return Published(as_rows(lines), Facts(path.stem, **ranges, **_take(data, list(data))), drug)


def _toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8"))


def _drug_of(model_name: str) -> str:
    return model_name.partition("-")[0]


def _take(data: dict[str, Any], keys: list[str]) -> dict[str, Any]:
    taken = {key: data.pop(key) for key in keys if key in data}
    return {key: tuple(value) if isinstance(value, list) else value for key, value in taken.items()}


def as_rows(lines: dict[str, Any]) -> tuple[Row, ...]:
    return tuple((label, value if isinstance(value, str) else float(value)) for label, value in lines.items())


def as_ranges(table: dict[str, list[float]]) -> tuple[Range, ...]:
    return tuple(Range(name, *ends) for name, ends in table.items())


def _with_interactions(lines: dict[str, Any], interactions: list[Interaction]) -> dict[str, Any]:
    """Each is a flag that is off unless given, so that the model is otherwise as published."""
    lines = dict(lines)
    for label, name in (("CL", "clearance"), ("F", "bioavailability")):
        factors = {each.drug: getattr(each, name) for each in interactions if getattr(each, name) != 1}
        if factors:
            terms = (f"IF(on {drug}, {factor:g}, 1)" for drug, factor in factors.items())
            lines[label] = "*".join([f"({lines.get(label, 1)})", *terms])
    return lines | {f"default on {each.drug}": "no" for each in interactions}


def _protocols(tables: list[dict[str, Any]]) -> tuple[Protocol, ...]:
    """A group that is `like` an earlier one states only what differs.

    So does an indication, for each of its `groups`: from what it has said of it so far, or the default.
    """
    found: dict[tuple[str, str], Protocol] = {}
    for table in tables:
        if indication := table.get("indication"):
            for group in table["groups"]:
                like = found.get((indication, group)) or found["", group]
                found[indication, group] = _protocol(table, like, group, like.applies)
        else:
            base = found["", table["like"]] if "like" in table else None
            found["", table["group"]] = _protocol(
                table, base, table["group"], as_ranges(table.get("applies", {}))
            )
    return tuple(found.values())


def _protocol(
    table: dict[str, Any], like: Protocol | None, group: str, applies: tuple[Range, ...]
) -> Protocol:
    sourced, ours = table.get("limits", {}), table.get("our_limits", {})
    parts: dict[str, Any] = {
        key: tuple(Target(**target) for target in table[key]) if key in table else getattr(like, key, ())
        for key in ("targets", "continuous_targets")
    }
    parts |= {key: table.get(key, getattr(like, key, "")) for key in ("indication", "strategy", "monitoring")}
    limits = (like.settings if like else {}) | sourced | ours
    return Protocol(
        group,
        applies,
        safety=SafetyLimits(**_take(limits, list(SAFETY_LIMITS))),
        practice=replace(USUAL_PRACTICE, **_take(limits, list(FIGURES))),
        limits=Limits(**_take(limits, list(limits))),
        ours=frozenset((like.ours if like else set()) - sourced.keys() | ours.keys()),
        starts=tuple(map(_start, table["starts"])) if "starts" in table else like.starts if like else (),
        first_regimens=_first_regimens(table, like.first_regimens if like else ()),
        peak_hours=tuple(table.get("peak_hours", like.peak_hours if like else ())),
        interval_nomogram=_interval_nomogram(table, like),
        **parts,
    )


def _interval_nomogram(table: dict[str, Any], like: Protocol | None) -> IntervalNomogram | None:
    """It is for one scheme of doses, so an indication does not inherit it."""
    if name := table.get("interval_nomogram"):
        data = _toml(FOLDER / "practice" / "nomograms.toml")[name]
        data["lines"] = list(map(tuple, data["lines"]))
        return IntervalNomogram(name, **_take(data, list(data)))
    return like.interval_nomogram if like and "indication" not in table else None


def _start(row: dict[str, Any]) -> Start:
    return Start(**_take(dict(row), list(row)))._replace(applies=as_ranges(row.get("applies", {})))


def _first_regimens(table: dict[str, Any], inherited: tuple[FirstRegimen, ...]) -> tuple[FirstRegimen, ...]:
    """`first_intervals` pairs the least creatinine clearance with the hours, for `first_per_kg`."""
    if "first_intervals" in table:
        per_kg = tuple(table["first_per_kg"]) if "first_per_kg" in table else None
        rows, top = [], math.inf
        for least, *hours in (*table["first_intervals"], [0]):
            applies = (Range("crcl", least, top),)
            rows.append(FirstRegimen(applies, tuple(hours), per_kg, source=table.get("first_source", "")))
            top = least - 1
        return tuple(rows)
    if "first_regimens" not in table:
        return inherited
    return tuple(
        replace(FirstRegimen(**_take(dict(row), list(row))), applies=as_ranges(row.get("applies", {})))
        for row in table["first_regimens"]
    )
