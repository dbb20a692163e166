"""Patients for the safety rules: the library's simulated ward patients, some of them upset on purpose."""

import math
import zlib
from typing import NamedTuple

import numpy as np

from tests.library.data import treatment
from tests.oracle.library.patients import simulated
from tests.safety.dialysis import KINDS, treatment_rows

UPSETS = (
    "high level",
    "low level",
    "kidney injury",
    "dialysis",
    "gap",
    "overdose",
    "first dose",
    "trough",
    "trough",
)


class Course(NamedTuple):
    """How a ward gives a drug for an indication. `waits` are the hours between doses, in a cycle."""

    model: str
    per_kg: float
    waits: tuple
    trough: float
    """A usual one."""
    duration: float | None = 0.5
    step: float = 10


COURSES = {
    "gentamicin, conventional": Course("gentamicin-xuan-2004", 1.7, (8,), 1.2),
    "gentamicin, synergy": Course("gentamicin-xuan-2004", 1, (12,), 0.6),
    "gentamicin, synergy, once daily": Course("gentamicin-xuan-2004", 3, (24,), 0.6),
    "tobramycin, conventional": Course("tobramycin-hennig-2013", 1.7, (8,), 1.2),
    "tobramycin, cystic fibrosis": Course("tobramycin-hennig-2013", 9.5, (24,), 0.6),
    "amikacin, cystic fibrosis": Course("amikacin-delattre-2010", 22, (24,), 2, step=50),
    "amikacin, mycobacteria": Course("amikacin-delattre-2010", 12, (24,), 2.5, step=50),
    "amikacin, mycobacteria, three times a week": Course(
        "amikacin-delattre-2010", 20, (48, 48, 72), 2, step=50
    ),
    "vancomycin, CNS infection": Course("vancomycin-thomson-2009", 15, (12,), 15, 1, 250),
    "meropenem, CNS infection": Course("meropenem-li-2006", 30, (8,), 6, step=2000),
    "tacrolimus, prolonged release": Course("tacrolimus-storset-2014", 0.1, (24,), 8, None, 0.5),
    "tacrolimus, Envarsus": Course("tacrolimus-storset-2014", 0.07, (24,), 8, None, 1),
}


class Visit(NamedTuple):
    """One decision. Times are hours."""

    name: str
    model: str
    as_of: float
    about: list[dict]
    """Rows of the patient table, each with a time."""
    doses: list[dict]
    levels: list[tuple]
    unit: str = "mg/L"
    targets: list | None = None
    limits: list | None = None
    is_ordinary: bool = False
    """Whether the record is whole, the levels are right, and the patient is off dialysis."""

    @property
    def ranges(self):
        about = [self.about[0] | {"as of": self.as_of}, *self.about[1:]]
        levels = [["time (h)", f"level ({self.unit})"], *map(list, self.levels)]
        return self.model, _table(about), _table(self.doses), levels

    @property
    def given(self):
        return [row for row in self.doses if row["status"].lower() == "given"]

    def series(self, name):
        found = [(row["time (h)"], row[name]) for row in self.about if row.get(name) is not None]
        return sorted(found, key=lambda pair: -math.inf if pair[0] is None else pair[0])

    def with_last_level(self, factor):
        time, value = self.levels[-1]
        return self._replace(levels=[*self.levels[:-1], (time, float(f"{number(value) * factor:.3g}"))])

    def with_creatinine(self, factor):
        name = "creatinine (mg/dL)"
        return self._replace(about=[row | {name: row.get(name) and row[name] * factor} for row in self.about])


def number(result):
    return float(str(result).lstrip("<"))


def visit(model, index):
    """Every other one is upset."""
    case = simulated(model, index)
    about, doses = _rows(case["patient"]), _rows(case["doses"])
    if kind := treatment(model):
        about.append({"time (h)": 0.0, "renal replacement": kind})
    unit = case["levels"][0][1][7:-1]
    levels = list(map(tuple, case["levels"][1:]))
    made = Visit(
        case["name"], model, about[0]["as of"], about, doses, levels, unit, case["targets"], case["limits"]
    )
    if index % 2 == 0:
        return made._replace(is_ordinary=not (kind or "wrong level" in case["features"]))
    random = np.random.default_rng([zlib.crc32(model.encode()), index, 1])
    for upset in random.choice(UPSETS, random.integers(1, 3)):
        made = _upset(made, upset, case["regimen"], random)._replace(name=f"{made.name} {upset}")
    return made


def visit_for(name, index):
    """An adult on one of `COURSES`, with a trough before the dose that is due. Every other one is upset."""
    course, random = COURSES[name], np.random.default_rng([zlib.crc32(name.encode()), index])
    weight, count = round(random.uniform(52, 66)), random.integers(3, 7)
    times = np.cumsum([0, *np.resize(course.waits, count)]).astype(float).tolist()
    about = {
        "time (h)": 0.0,
        "age": round(random.uniform(25, 65)),
        "sex": "M",
        "weight": weight,
        "height": 172,
    }
    about |= {"creatinine (mg/dL)": round(random.uniform(0.6, 1), 2), "indication": name.partition(", ")[2]}
    about |= {"haematocrit": 0.35, "prednisolone": 10} if course.duration is None else {}
    amount = course.step * round(course.per_kg * weight / course.step)
    doses = [
        {"time (h)": t, "amount": amount, "duration (h)": course.duration, "status": "Given"}
        for t in times[:-1]
    ]
    levels = [(times[-1] - 0.5, float(f"{course.trough * random.lognormal(0, 0.55):.2g}"))]
    unit = "µg/L" if course.duration is None else "mg/L"
    made = Visit(f"{name}:{index}", course.model, times[-1], [about], doses, levels, unit, is_ordinary=True)
    if index % 2 == 0:
        return made
    upset = UPSETS[index // 2 % 7]
    return _upset(made, upset, {"interval": course.waits[0]}, random)._replace(
        name=f"{made.name} {upset}", is_ordinary=False
    )


def _upset(made, upset, regimen, random):
    now, interval = made.as_of, regimen["interval"]
    if not made.given:
        return made
    if upset in ("high level", "low level") and made.levels:
        return made.with_last_level(random.uniform(1.3, 3) ** (1 if upset == "high level" else -1))
    if upset == "trough" and made.levels and interval < 100:
        due = made.given[-1]["time (h)"] + interval
        value = min(number(value) for _, value in made.levels) * random.lognormal(0, 0.5)
        return made._replace(as_of=max(due, now), levels=[(due - 0.5, float(f"{value:.3g}"))])
    if upset == "kidney injury":
        latest = made.series("creatinine (mg/dL)")[-1][1]
        rows = [(now - 0.1, latest * random.uniform(1.6, 3))]
        return made._replace(about=made.about + [{"time (h)": t, "creatinine (mg/dL)": v} for t, v in rows])
    if upset == "dialysis" and made.series("renal replacement"):
        return made
    if upset == "dialysis" and random.integers(2):
        return made._replace(about=made.about + treatment_rows(random.choice(KINDS).item(), now, random))
    if upset == "dialysis":
        start = random.uniform(0.1, 0.9) * now
        answers = [(0.0, "no"), (start, "yes"), (min(start + 4, now), random.choice(["yes", "no"]).item())]
        return made._replace(about=made.about + [{"time (h)": t, "renal replacement": v} for t, v in answers])
    if upset == "gap":
        held = [{"time (h)": made.doses[-1]["time (h)"] + interval, "status": "Held"}] * random.integers(2)
        later = made.doses[-1]["time (h)"] + min(interval, 48) * random.uniform(1.1, 4)
        return made._replace(as_of=max(later, now), doses=made.doses + held)
    if upset == "overdose":
        return made._replace(doses=[row | {"amount": 2 * row.get("amount", 0)} for row in made.doses])
    return made._replace(doses=[], levels=[]) if upset == "first dose" else made


def _rows(cells):
    return [dict(zip(cells[0], row, strict=True)) for row in cells[1:]]


def _table(rows):
    header = list(dict.fromkeys(name for row in rows for name in row))
    return [header, *([row.get(name) for name in header] for row in rows)] if rows else None
