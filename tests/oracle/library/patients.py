"""Seeded patients for each library model, with the untidy histories of a ward, as cell ranges."""

import math
import zlib

import numpy as np

from tests.library import data
from tests.oracle.library.problem import LibraryProblem

TRUE_STEP = 3.0
"""The simulated truth follows a sloping covariate in steps of these hours, a quarter of the product's."""


_GROWTH = {
    "weeks since conception": (24, 28, 32, 36, 40, 53, 66, 92, 144, 300, 560, 820, 980),
    "kg": (0.65, 1.1, 1.8, 2.7, 3.5, 6, 7.7, 9.8, 12.4, 18.3, 32, 55, 64),
    "cm": (31, 37, 42, 47, 51, 61, 67, 75, 87, 110, 138, 166, 171),
    "creatinine": (0.8, 0.7, 0.6, 0.5, 0.45, 0.28, 0.25, 0.27, 0.3, 0.38, 0.52, 0.7, 0.8),
}
_UNITS = {"creatinine": "mg/dL", "postnatal age": "days", "gestational age": "weeks", "time": "h"}
_UNITS |= {"effluent": "L/h"}
_DRIFTING = {"creatinine": 0.12, "weight": 0.015, "cystatin C": 0.1, "measured CrCL": 0.15, "ALT": 0.2}
_DRIFTING |= {"haematocrit": 0.03}


def simulated(model, number, kind=None):
    """The ranges, a `regimen`, the `truths` of its quantities, the `features` of the history, and a policy.

    Every fifth patient has a wrong level. `kind` makes another than the usual `Ward`.
    """
    ward = (kind or Ward)(model, np.random.default_rng([zlib.crc32(model.encode()), number]))
    case = {"name": f"{model}:{number}", "model": model, "regimen": ward.regimen}
    case |= {"patient": ward.patient_table(), "doses": ward.doses_table()}
    times = ward.sampling_times()
    case["levels"] = [["time (h)", f"level ({ward.practice.unit})"], *([time, 1] for time in times)]
    problem = LibraryProblem(case, TRUE_STEP)
    truth = ward.random.normal(size=(problem.effects, 1))
    levels = problem.noisy(problem.predictions(truth, times)[:, 0], ward.random)
    least = ward.practice.least_level
    if number % 5 == 4:
        row = ward.random.integers(len(levels))
        levels[row] = max(levels[row], least) * ward.pick(10, 10, 0.1)
        ward.features.add("wrong level")
    for row, level in zip(case["levels"][1:], levels, strict=True):
        row[1] = f"<{least}" if level < least else float(f"{level:.3g}")
    ward.features |= {"censored level"} if min(levels) < least else set()
    case["truths"] = problem.quantities(truth)[:, 0].tolist()
    return case | {"features": sorted(ward.features), "targets": ward.targets(), "limits": ward.limits()}


class Ward:
    def __init__(self, model, random):
        self.random, self.features = random, set()
        self.drug = model.partition("-")[0]
        self.practice = practice = data.practice(model)
        self.about = self._about(data.ranges(model))
        self.now = round(24 * self.between(*practice.days), 1)
        if self.now > 168:
            self.features.add("over a week")
        dose = float(f"{min(self.between(*practice.per_kg) * self.about['weight'], practice.cap):.2g}")
        interval, duration = self.pick(*practice.intervals), practice.durations[0]
        if practice.durations[1:]:
            duration = self.pick(*practice.durations)
        if self.about["creatinine"] > 1.8 and interval < 24 and duration:
            interval *= 2
        self.single = dose
        if self.about.get("age", 0) >= 18 and self.chance(practice.infused):
            dose, interval, duration = min(dose * 24 / interval, 4000 + 3 * dose * (dose > 2000)), 24, 24
            self.features.add("continuous infusion")
        route = "iv" if duration else "oral"
        self.regimen = {"dose": dose, "interval": interval, "duration": duration, "route": route}

    def between(self, low, high):
        """Log-uniform, to three digits."""
        return float(f"{low * (high / low) ** self.random.uniform():.3g}")

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def chance(self, probability):
        return self.random.uniform() < probability

    def _about(self, ranges):
        youngest, oldest = ranges["age"]
        if oldest > 60 and youngest < 1 and self.chance(0.4):
            youngest = 18
        age = (
            self.between(youngest, oldest) if youngest < 15 else round(self.random.uniform(youngest, oldest))
        )
        about = {"sex": self.pick("M", "F"), "age": age}
        if age >= 15:
            height = round(self.random.normal(176 if about["sex"] == "M" else 162, 8))
            weight = self.between(*ranges.get("bmi", (17, 42))) * height**2 / 1e4
            creatinine = self.between(0.5, self.pick(1.3, 1.3, 4))
        else:
            birth = self.random.integers(24, 43) if age < 0.2 else 40
            weeks, *curves = _GROWTH.values()
            weight, height, creatinine = (np.interp(birth + 52.18 * age, weeks, curve) for curve in curves)
            size = self.between(0.78, 1.3)
            weight, height, creatinine = (
                weight * size,
                height * size**0.3,
                creatinine * self.between(0.7, 1.8),
            )
            if age < 2:
                about = {
                    "sex": about["sex"],
                    "postnatal age": round(age * 365, 1),
                    "gestational age": int(birth),
                }
                self.features.add("infant")
        measured = {"weight": weight, "height": height, "creatinine": creatinine}
        about |= {name: float(f"{value:.3g}") for name, value in measured.items()}
        for name, ends in ranges.items():
            if name not in ("age", "bmi"):
                about[name] = self.between(*ends) if ends else self.pick("no", "no", "yes")
        return about

    def patient_table(self):
        first = {"time": 0.0, "as of": self.now, **self.about}
        rows, latest = [first], dict(self.about)
        failing, times = self.chance(0.1), self.laboratory_times()
        slowing = 4 / max(len(times), 4)
        for time in times:
            rows.append(dict.fromkeys(first) | {"time": time})
            for name in (name for name in _DRIFTING if name in first):
                drift = self.random.normal(0.3 * (failing and name == "creatinine"), _DRIFTING[name])
                rows[-1][name] = latest[name] = float(f"{latest[name] * math.exp(drift * slowing):.3g}")
            self.features.add("sloping covariates")
        header = [f"{name} ({_UNITS[name]})" if name in _UNITS else name for name in first]
        return [header, *([*row.values()] for row in rows)]

    def laboratory_times(self):
        count = self.pick(0, 1, 2, 3, 4)
        return sorted({round(self.random.uniform(0.15, 1) * self.now, 1) for _ in range(count)})

    def doses_table(self):
        dose, interval, duration, route = self.regimen.values()
        course = self.practice.kind != "regimen"
        times = np.arange(0, self.now - 0.7, interval)
        if duration < interval:
            times[1:] += self.random.normal(0, 0.6, len(times) - 1).clip(-2, 0.6)
        rows = [[round(float(time), 2), dose, duration or None, route, None, None, "Given"] for time in times]
        if not course and self.practice.steady_start and self.chance(0.25):
            rows[0][4:6] = interval, "yes"
            self.features.add("steady-state start")
        elif not course and self.chance(0.5):
            if duration == interval:
                rows = [[0.0, self.single, 1.5, route, None, None, "Given"], *rows]
                for row in rows[1:]:
                    row[0] += 1.5
                rows = [row for row in rows if row[0] < self.now]
            else:
                rows[0][1] = float(f"{dose * 1.5:.2g}")
            self.features.add("loading dose")
        if len(rows) > 3 and not course and self.chance(0.4):
            self.pick(*rows[1:])[6] = "Held"
            self.features.add("held dose")
        if len(rows) > 5 and self.chance(0.3):
            changed = float(f"{dose * self.pick(0.7, 1.25):.2g}")
            for row in rows[len(rows) // 2 :]:
                row[1] = changed
        self.given = [row[0] for row in rows if row[6] == "Given"]
        return [["time (h)", "amount", "duration (h)", "route", "interval", "steady state", "status"], *rows]

    def sampling_times(self):
        """Troughs, often early, levels after the distribution phase, and the morning round."""
        _, interval, duration, _ = self.regimen.values()
        times, kind = set(), self.practice.kind
        for _ in range(self.pick(1, 2, 2, 3, 4, 6) + 2 * (kind == "course")):
            start = self.pick(*self.given)
            after = self.random.uniform(min(duration, 4) + 1, 12 if kind == "course" else interval)
            if kind == "cycle":
                after = self.pick(24, 36, 42, 48) + self.random.normal(0, 0.7)
            elif kind != "course" and duration < interval:
                after = self.pick(after, interval - self.between(0.7, 2.5), duration + self.between(1, 2))
            after = max(after, self.practice.earliest)
            times.add(round(float(min(start + after, self.now - self.between(0.2, 1))), 2))
        return sorted(times)

    def targets(self):
        return self.practice.targets

    def limits(self):
        """One hospital in three has caps of its own, which often bind."""
        if not self.chance(1 / 3) or self.practice.kind == "cycle":
            return None
        most = self.practice.per_kg[1] * self.between(0.9, 1.2)
        daily = most * min(self.about["weight"], 90) * max(24 / min(self.practice.intervals), 1)
        limits = [
            ["max dose (mg/kg)", round(most, 3 if most > 0.05 else 6)],
            ["max daily", float(f"{daily * 0.9:.2g}")],
        ]
        self.features.add("own limits")
        return limits + [["max infusion rate", 600]] * (self.drug == "vancomycin")


class LongStay(Ward):
    """Blood is drawn every so many days, and there are three times the usual levels."""

    def __init__(self, model, random, days, every):
        super().__init__(model, random)
        self.now, self._every = round(24 * days * self.between(0.95, 1.05), 1), 24 * every

    def laboratory_times(self):
        return np.arange(self._every, self.now, self._every).tolist()

    def sampling_times(self):
        return sorted({time for _ in range(3) for time in Ward.sampling_times(self)})


class DialysisUnit(Ward):
    """On the model's own treatment, from the first dose. Each session and each filter has a row."""

    def __init__(self, model, random):
        super().__init__(model, random)
        self._kind, (_, per_kg, interval, _) = data.treatment(model), self.practice.on_dialysis
        self.practice = self.practice._replace(steady_start=False)
        self.regimen = {"dose": round(per_kg * self.about["weight"], -1), "interval": interval}
        self.regimen |= {"duration": self.practice.durations[0], "route": "iv"}
        self.now += 24
        flows = {
            "HD": ("blood flow", 200, 400),
            "CRRT": ("effluent", 1, 3),
            "PD": ("urine output", 100, 1200),
        }
        name, *ends = flows[self._kind]
        self.about[name] = self.between(*ends)

    def patient_table(self):
        header, first, *later = super().patient_table()
        rows = [[*row, None, None] for row in later]
        rows += [[start, *[None] * len(header[1:]), self._kind, hours] for start, hours in self._treatments()]
        return [
            [*header, "renal replacement", "treatment hours"],
            [*first, None, None],
            *sorted(rows, key=_time),
        ]

    def _treatments(self):
        """Their starts and lengths. The last filter, like PD, runs on."""
        if self._kind == "HD":
            starts = self.between(5, 44) + np.cumsum([0, 48, 48, 72, 48, 48])
            return [(start, 4) for start in starts.round(1).tolist() if start < self.now + 48]
        filters, start = [], 0.0
        while self._kind == "CRRT" and start + 80 < self.now:
            filters.append((start, self.between(15, 70)))
            start = round(sum(filters[-1]) + self.between(1, 8), 1)
        return [*filters, (start, None)]


def _time(row):
    return row[0]
