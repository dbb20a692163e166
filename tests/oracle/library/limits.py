"""Whether advice keeps to the dose limits, by plain arithmetic on the data file and the hospital table."""

import math
import tomllib
from collections import defaultdict
from importlib.resources import files

from tests.oracle.library.equations import adjusted_weight, bmi
from tests.oracle.library.problem import Covariates, doses_given

_SLACK = 1 + 1e-6
_OWN = {"max dose (mg/kg)": "max_dose_per_kg", "max daily": "max_daily"}
_OWN |= {"max infusion rate": "max_infusion_rate"}


class Limits:
    """Each method yields a phrase for every limit that is broken."""

    def __init__(self, case):
        covariates = Covariates(case["patient"])
        self.now = covariates.at(0)["as of"]
        patient = covariates.at(self.now)
        self._given = doses_given(case["doses"])
        self._set = _defaults(case["model"].partition("-")[0], patient)
        self._set |= {_OWN[name]: value for name, value in case["limits"] or ()}
        self._most = most = defaultdict(lambda: math.inf, self._set)
        self._kg = adjusted_weight(patient) if most["dosing_weight"] == "adjusted" else patient["weight"]
        self._dose = min(most["max_dose"], most["max_dose_per_kg"] * self._kg)
        self._daily = min(most["max_daily"], most["max_daily_per_kg"] * self._kg)

    def of_regimen(self, row):
        """A row of PK_DOSE_OPTIONS."""
        dose, interval, duration = row["dose"], row["interval"], row["duration"]
        yield from self._of_any_dose(dose, duration, row["route"])
        if duration == interval:
            if not self._set.get("continuous"):
                yield "a continuous infusion"
        else:
            yield from _above("a dose", dose, self._dose)
            if interval not in self._set["intervals"]:
                yield f"an interval of {interval} h"
        least = max(self._set.get("min_dose", 0), self._set.get("min_dose_per_kg", 0) * self._kg)
        yield from _above("the least dose", least, dose)
        yield from _above("a day", dose * math.ceil(24 / interval), self._daily)

    def of_plan(self, rows, loaded, is_hastened=False):
        """The rows of PK_PLAN_DOSES. In any 24 h a loading dose counts as the dose after it, at most.

        One that is only faster than the others is held to their limits. A standing order keeps its times,
        though an earlier dose was up to an hour late.

        A patient under target gets the next dose on time, whatever the doses already given add up to.
        """
        doses = [[dose.time, dose.amount, dose.duration] for dose in self._given]
        if doses and doses[-1][2] == 24:  # the plan replaces the bag that is running
            hours = min(self.now - doses[-1][0], 24)
            doses[-1][1:] = doses[-1][1] * hours / 24, hours
        for index, row in enumerate(rows):
            time, amount, duration = row["time"], row["amount"], row["duration"]
            yield from self._of_any_dose(amount, duration, row["route"])
            if time < max([self.now, *(start + hours for start, _, hours in doses)]) - 1e-6:
                yield f"a dose at {time} h, before `as of` or during another"
            doses.append([time, amount, duration])
            if (
                loaded
                and not index
                and not (rows[1:] and amount == rows[1]["amount"] and duration < rows[1]["duration"] <= 6)
            ):
                per_kg = "max_continuous_load_per_kg" if rows[-1]["duration"] > 6 else "max_load_per_kg"
                most = min(self._most["max_load"], self._set.get(per_kg, 0) * self._kg)
                yield from _above("a load", amount, most)
            elif duration > 6:
                yield from _above("a day", amount * 24 / duration, self._daily)
            else:
                yield from _above("a dose", amount, self._dose)
                first = [doses[0][0], min(doses[0][1], rows[-1]["amount"]), doses[0][2]]
                goes_on = self._given and self._given[-1].amount == amount == rows[-1]["amount"]
                total = sum(
                    _since(time - (23 if goes_on else 24) + 1e-6, *dose) for dose in (first, *doses[1:])
                )
                if not (is_hastened and time - 24 < self._given[-1].time):
                    yield from _above(f"the 24 h to {time} h", total, self._daily)

    def _of_any_dose(self, amount, duration, route):
        """The dose that the patient is on may go on, in whatever steps it was ordered."""
        is_present = bool(self._given) and amount == self._given[-1].amount
        if not is_present and abs(math.remainder(amount / self._set["dose_step"], 1)) > 1e-6:
            yield f"{amount} mg, which is not in steps of {self._set['dose_step']}"
        if route == "iv":
            yield from _above("the rate", amount / duration, self._most["max_infusion_rate"])
            yield from _above("the usual infusion time", self._set["infusion_hours"], duration)


def _since(time, start, amount, duration):
    """A bag counts for the part that ran in the window, and any other dose where it starts."""
    if duration > 6:
        return amount * min(max((start + duration - time) / duration, 0), 1)
    return amount * (start > time)


def _above(what, value, most):
    return [f"{what}: {value:g} against {most:g}"] * (value > most * _SLACK)


def _defaults(drug, patient):
    """Those of the last group in the file that the patient belongs to."""
    text = (files("bayespk_xl") / "models" / "library" / "drugs" / f"{drug}.toml").read_text("utf-8")
    known, groups, found = patient | {"bmi": bmi(patient)}, {}, {}
    for group in tomllib.loads(text).get("protocols", ()):
        if "indication" in group:  # these patients have none
            continue
        limits = groups.get(group.get("like"), {}) | group.get("limits", {}) | group.get("our_limits", {})
        groups[group["group"]] = limits
        ranges = group.get("applies", {}).items()
        if all(low <= known[name.replace("_", " ")] <= high for name, (low, high) in ranges):
            found = limits
    return dict(found)
