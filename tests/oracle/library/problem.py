"""The posterior density of a patient under a library model, whose table alone comes from the product."""

import math
import re
from bisect import bisect_left
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np

from tests.library.data import stand_ins
from tests.oracle import kinetics
from tests.oracle.library.equations import evaluator, names_in
from tests.oracle.problem import Problem
from udfs import PK_MODEL

QUANTITIES = ("AUC24", "trough", "peak", "V1", "level")
"""The first three are at steady state on a new occasion. The last two are those of `as of`."""

_STRUCTURE = ("cl", "v1", "q", "v2", "q3", "v3", "ka", "f", "lag", "vmax", "km")
_ERRORS = ("additive sd", "proportional sd", "log sd", "error df")
_NOT_LINES = ("copied from", "route", "level unit", "molar mass", "unbound fraction", "observed", *_ERRORS)
_NOT_LINES += ("variance ", "covariance ", "occasion ", "default ", "errors add as")
_OF_DIALYSIS = ("session running", "crrt running", "pd running", "creatinine dialysed", "flow assumed")
_OF_DIALYSIS += ("sessions assumed", "blood flow", "effluent", "residual clearance", "urine output")
"""They are 0 unless the patient's table says otherwise."""
_RUNNING = {"HD": "session running", "CRRT": "crrt running", "PD": "pd running"}
_SESSIONS_A_WEEK = 3
_PER_MG_L = {"mg/L": 1.0, "µg/L": 1000.0}
_WORDS = {"yes": 1.0, "no": 0.0, "M": 1.0, "F": 0.0}


def records(cells):
    """Rows by their headers, which lose their units and their capitals."""
    names = [name.partition(" (")[0].lower() for name in cells[0]]
    return [dict(zip(names, row, strict=True)) for row in cells[1:]]


def doses_given(cells):
    return [
        kinetics.Dose(row["time"], row["amount"], row["duration"] or 0.0, row["route"] == "oral")
        for row in records(cells)
        if row["status"] == "Given"
    ]


class Covariates:
    """The first row holds every covariate, at time 0. Later rows hold a new measurement or a treatment.

    A patient with treatments is on dialysis throughout, and none is missing from the record.
    """

    def __init__(self, cells):
        rows = records(cells)
        self.treatments = [
            (row["time"], row["time"] + (row["treatment hours"] or math.inf), row["renal replacement"])
            for row in rows
            if "treatment hours" in row and row["renal replacement"]
        ]
        self.series = {
            name: [(row["time"], _WORDS.get(row[name], row[name])) for row in rows if row[name] is not None]
            for name, first in rows[0].items()
            if first is not None
        }

    def at(self, time, step=None):
        """With `step`, the value in the middle of the one that holds the time."""
        v = {}
        for name, series in self.series.items():
            edges = self.edges(name, step) if step else []
            when = next(((a + b) / 2 for a, b in pairwise(edges) if a <= time < b), time)
            v[name] = float(np.interp(when, *zip(*series, strict=True)))
        when = (time // step + 0.5) * step if step else time
        days = v.get("postnatal age", v.get("age", 0) * 365.25) + when / 24
        v |= {"postnatal age": days, "age": days / 365.25, "male": v["sex"], "time": time}
        v |= {"creatinine dialysed": 1.0} if self.treatments else {}
        v |= {_RUNNING[kind]: 1.0 for start, end, kind in self.treatments if start <= time < end}
        return v | {"postmenstrual age": v.get("gestational age", 40) + days / 7}

    def lasting(self, time):
        """For a steady state, in which sessions count at their share of the week."""
        hours = max((end - start for start, end, kind in self.treatments if kind == "HD"), default=0)
        return self.at(time) | {"at steady state": 1.0, "session running": _SESSIONS_A_WEEK * hours / 168}

    def edges(self, name, step):
        """Each slope is cut into equal steps."""
        return [
            float(edge)
            for (a, before), (b, after) in pairwise(self.series[name])
            if before != after and name != "time"
            for edge in np.linspace(a, b, math.ceil((b - a) / step) + 1)
        ]


class LibraryProblem(Problem):
    """The effects are those between patients, then each occasion's, the last of which is a new one."""

    def __init__(self, case, step=12.0, changes=(), widening=1.0):
        """`changes` replace some of the table's rows, and `widening` multiplies the SDs between patients."""
        table = {label.lower(): value for label, value in (*PK_MODEL(case["model"]), *changes)}
        table = {label: value for label, value in (table | stand_ins(case["model"])).items() if value != 0}
        self.covariates, self._step, self._regimen = Covariates(case["patient"]), step, case["regimen"]
        self.doses, self._every = doses_given(case["doses"]), records(case["doses"])[0]["interval"] or 0.0
        self.levels = [(row["time"], row["level"]) for row in records(case["levels"])]
        first = self.covariates.at(0.0)
        self.now = first["as of"]
        self._fixed = {k[8:]: _WORDS[word] for k, word in table.items() if k.startswith("default ")}
        self._fixed |= {f"baseline {name}": value for name, value in first.items()}
        self._fixed |= dict.fromkeys(_OF_DIALYSIS, 0.0)
        self._fixed["at steady state"] = float(bool(self._every))
        self._sds_add = table.get("errors add as") == "sds"
        lines = {label: text for label, text in table.items() if not label.startswith(_NOT_LINES)}
        known = {*first, *self._fixed, *lines, "c"}
        self._lines = {label: evaluator(text, known) for label, text in _in_order(lines, known)}
        self.saturable, self.has_means = "vmax" in lines, False

        unit = table.get("level unit", "mg/L")
        self._scale = _PER_MG_L.get(unit) or 1000 / table["molar mass"]
        self._observed = "observed" in table and evaluator(table["observed"], known)

        def number(label):
            return float(evaluator(table.get(label, 0), known)(self._fixed | first))

        self._error = {name: number(name) for name in _ERRORS}
        self._between = [name for name in lines if f"variance {name}" in table]
        self._root = widening * np.linalg.cholesky(
            [
                [
                    number(f"variance {a}")
                    if a == b
                    else number(f"covariance {a} {b}") + number(f"covariance {b} {a}")
                    for a in self._between
                ]
                for b in self._between
            ]
        )
        self._within = {n: number(f"occasion variance {n}") ** 0.5 for n in lines}
        self._within = {name: sd for name, sd in self._within.items() if sd}
        self._hours = (
            math.inf if table.get("occasion hours", "course") == "course" else table["occasion hours"]
        )
        self._last_occasion = int(min(self.now // self._hours, table.get("occasion count", math.inf) - 1))
        self.effects = len(self._between) + len(self._within) * (self._last_occasion + 2)

        cuts = {edge for name in self.covariates.series for edge in self.covariates.edges(name, step)}
        cuts |= {n * self._hours for n in range(1, self._last_occasion + 1)} | {24.0}
        cuts |= set(map(float, re.findall(r"\btime[<>]=?([\d.]+)", " ".join(map(str, lines.values())))))
        cuts |= {edge for treatment in self.covariates.treatments for edge in treatment[:2]}
        cuts |= set(np.arange(0, self.now, step if first["age"] < 3 else 72).tolist())
        self.changes = sorted(cut for cut in cuts if 0 < cut < self.now)
        self._middles = [(a + b) / 2 for a, b in pairwise([0, *self.changes, self.now])]
        self._held = [self.covariates.at(middle, step) for middle in self._middles]

    def predictions(self, z, times):
        count = bisect_left(self.changes, max(times)) + 1
        values = [self._values(z, held) for held in self._held[:count]]
        central = kinetics.concentrations(
            self.doses, self.changes, times, list(map(_structure, values)), self._every
        )
        if not self._observed:
            return central * self._scale
        stretches = (values[bisect_left(self.changes, time)] for time in times)
        return np.array([self._observed(v | {"c": c}) for v, c in zip(stretches, central, strict=True)])

    def _error_sd(self, predicted):
        if self._sds_add:
            return self._error["additive sd"] + self._error["proportional sd"] * predicted
        return super()._error_sd(predicted)

    def _values(self, z, covariates, occasion=None):
        if occasion is None:
            occasion = min(int(covariates["time"] // self._hours), self._last_occasion)
        size, v = len(self._between), self._fixed | covariates
        logs = dict(zip(self._between, self._root @ z[:size], strict=True))
        for n, (name, sd) in enumerate(self._within.items()):
            logs[name] = logs.get(name, 0) + sd * z[size + occasion * len(self._within) + n]
        for name, line in self._lines.items():
            v[name] = line(v) * (np.exp(logs[name]) if name in logs else np.ones(z.shape[1]))
        return v

    def _quantities(self, z):
        now, regimen = self.covariates.at(self.now), self._regimen
        ahead = self._values(z, self.covariates.lasting(self.now), self._last_occasion + 1)
        dose = kinetics.Dose(0, regimen["dose"], regimen["duration"], regimen["route"] == "oral")
        observed = self._observed and (lambda c: self._observed(ahead | {"c": c}))
        steady = kinetics.steady_state(_structure(ahead), dose, regimen["interval"], observed)
        level = self.predictions(z, [self.now])
        return np.vstack([steady * (1 if observed else self._scale), self._values(z, now)["v1"], level])


def _in_order(lines, known):
    """Each after those that it uses."""
    uses = {label: names_in(text, known) & lines.keys() for label, text in lines.items()}
    return [(label, lines[label]) for label in TopologicalSorter(uses).static_order()]


def _structure(values):
    return {name: values[name] for name in _STRUCTURE if name in values}
