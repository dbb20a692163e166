"""Whether a plan keeps the ten safety rules, by plain arithmetic on what the worksheet functions return.

The levels and steps are written out here, apart from the library's files. The present regimen and the
patient's curve are the product's.
"""

import math
import re
from functools import cached_property
from itertools import combinations, pairwise

import udfs
from tests.choice.ward import items, records
from tests.library.data import rules
from tests.safety import dialysis
from tests.safety.patients import number

_CURVE = 1.02
"""The product decides on a thinned sample, whose median curve is this near to the whole one's."""
_TINY = 1e-6


def _shortest_wait(present):
    """Three doses a week are at least two days apart."""
    return 0 if not present else 48 if present["interval"] == 56 else present["interval"]


class Consult:
    def __init__(self, visit, *typed):
        self.visit, self.arguments = visit, (*visit.ranges, visit.targets, visit.limits, *typed)
        self.headline = udfs.PK_HEADLINE(*self.arguments)
        plan = udfs.PK_PLAN(*self.arguments)
        self.plan = {} if isinstance(plan, str) else items(plan)
        self.has_advice = "regimen" in self.plan
        self.doses = records(udfs.PK_PLAN_DOSES(*self.arguments)) if self.has_advice else []
        word, _, summary = self.headline.partition(": ")
        self.is_held_first = summary.startswith(
            ("Give no further dose, and", "Stop the infusion, and repeat")
        )
        self.is_hold = word == "Hold" or self.is_held_first

    @cached_property
    def regimen(self):
        return records(udfs.PK_DOSE_OPTIONS(*self.arguments[:6], 1))[0]

    @cached_property
    def present(self):
        row = udfs.PK_REGIMEN(*self.arguments[:6])
        return None if isinstance(row, str) else records(row)[0]

    @cached_property
    def limits(self):
        return {row["limit"]: row for row in records(udfs.PK_LIMITS(*self.arguments[:6]))}

    @cached_property
    def next_level(self):
        return records(udfs.PK_NEXT_LEVEL(*self.arguments))[0]["time"]

    @cached_property
    def daily_step(self):
        step = max(self.limits["dose step"]["value"], self._in_mg("dose step per kg", 0))
        if not self.visit.limits or "dose step" not in dict(
            self.visit.limits
        ):  # measurable amounts are coarser
            step = max(
                step,
                *(size for size in (0.1, 0.5, 1, 5, 10, 50) if size <= max(self.regimen["dose"] / 10, 0.1)),
            )
        return step * math.ceil(24 / self.regimen["interval"])

    def _in_mg(self, name, default):
        return self.limits[name]["mg for this patient"] if name in self.limits else default


class Audit:
    """`breaches` are the rules broken, and `tested` those whose conditions were met, each by its number."""

    def __init__(self, visit, with_twins=False):
        self.visit, self.consult, self.tested, self.breaches = visit, Consult(visit), set(), []
        self.last = visit.given[-1] if visit.given else None
        self.is_infused = bool(self.last and (self.last["duration (h)"] or 0) >= 12)
        self.protocol = self._protocol()
        self._expect(0, "failed on" not in self.consult.headline + udfs.PK_NOTE(*self.consult.arguments))
        if dialysis.is_dialysed(visit) and (self.protocol.renal or self.protocol.dialysable):
            self._on_dialysis(with_twins)
            return
        self._measured_level()
        if self.last and visit.as_of - self.last["time (h)"] > self.protocol.gap:
            self._expect(7, not self.consult.has_advice)
        if self.consult.has_advice and self.last:
            for rule in (self._trough, self._kidney_injury, self._no_delay, self._step, self._record):
                rule()
            self._level_booked()
            if with_twins:
                self._more_never_gives_more()
                self._typed()
        elif not self.last and not self.protocol.first_dose:
            self._expect(
                "protocol's dose",
                not self.consult.has_advice
                and any(whose in self.consult.headline for whose in ("protocol", "our own default")),
            )
        elif not self.last:
            self._expect(
                "first dose",
                self.consult.doses[:1] and abs(self.consult.doses[0]["time"] - visit.as_of) < 1 / 3600,
            )

    def _expect(self, rule, holds):
        self.tested.add(rule)
        if not holds:
            self.breaches.append(f"rule {rule}, {self.visit.name}: {self.consult.headline}")

    def _protocol(self):
        about = self.visit.about[0]
        days = about.get("postnatal age (days)", 1e4) + self.visit.as_of / 24
        is_newborn = about.get("gestational age (weeks)", 40) + days / 7 <= 44
        kinds = {"infused": self.is_infused, "newborn": is_newborn, "young": about.get("age", 0) < 18}
        kinds = {about.get("indication"): True, **kinds}
        return rules(self.visit.model, [kind for kind, holds in kinds.items() if holds])

    def _carried(self, time):
        drawn, value = self.visit.levels[-1]
        then, now = (udfs.PK_ESTIMATE(*self.visit.ranges, "level", *[None] * 4, t) for t in (time, drawn))
        return number(value) * then / now

    def _measured_level(self):
        consult, protocol = self.consult, self.protocol
        if not (self.visit.levels and self.last) or "<" in str(self.visit.levels[-1][1]):
            return
        drawn, value = self.visit.levels[-1]
        is_first = consult.is_held_first
        if value > protocol.hold and (
            drawn - self.last["time (h)"] >= 48 or self._is_trough(self.last, drawn)
        ):
            self._expect(1, is_first or consult.headline.startswith("#PK"))
        if consult.doses and protocol.hold < math.inf:
            carried = self._carried(self.visit.as_of if self.is_infused else consult.doses[0]["time"])
            if self.is_infused:
                self._expect(1, is_first or carried <= protocol.hold * _CURVE)
            elif "If not, hold" in consult.headline and consult.doses[0]["time"] - consult.next_level <= 6:
                self._expect(1, float(re.search(r"If it is ([\d.]+)", consult.headline)[1]) <= protocol.hold)
            else:
                self._expect(1, carried <= (protocol.resume if is_first else protocol.hold) * _CURVE)
        if not protocol.waits:
            waits = any(words in consult.headline for words in ("If not, hold", "until a level", "one dose"))
            self._expect("beta-lactam", not (consult.is_hold or waits))

    def _is_trough(self, dose, drawn):
        """By the wait before that dose, if it had the same amount."""
        before = [row for row in self.visit.given if row["time (h)"] < dose["time (h)"]][-2:]
        waits = [b["time (h)"] - a["time (h)"] for a, b in pairwise([*before, dose])]
        if len(before) < 2 or {row["amount"] for row in before} != {dose["amount"]}:
            return False
        return all(0.9 < (drawn - dose["time (h)"]) / wait < 1.1 for wait in waits)

    def _trough(self):
        visit, present, advised = self.visit, self.consult.present, self.consult.regimen["daily dose"]
        if not (visit.levels and present) or self.is_infused:
            return
        drawn, value = visit.levels[-1]
        dose = next((row for row in reversed(visit.given) if row["time (h)"] < drawn), None)
        if not (dose and self._is_trough(dose, drawn) and dose["amount"] == present["dose"]):
            return
        if abs((drawn - dose["time (h)"]) / present["interval"] - 1) > 0.2:
            return
        if number(value) > self.protocol.ceiling and "<" not in str(value):
            self._expect(2, advised <= present["daily dose"] + _TINY)
        results = [value for _, value in visit.series("creatinine (mg/dL)")]
        is_steady = not self.protocol.renal or max(results) < min(1.5 * min(results), min(results) + 0.29)
        is_alone = not any(dose["time (h)"] < time < drawn for time, _ in visit.levels)
        if number(value) < self.protocol.floor and is_steady and is_alone:
            most = max(
                row["daily dose"] for row in records(udfs.PK_DOSE_OPTIONS(*self.consult.arguments[:6]))
            )
            self._expect(2, advised >= min(present["daily dose"], most) - _TINY)

    @property
    def _hours_after_dose(self):
        drawn = self.visit.levels[-1][0]
        return min(drawn - row["time (h)"] for row in self.visit.given if row["time (h)"] < drawn)

    def _more_never_gives_more(self):
        """A higher peak shows a smaller volume, and so a shorter half-life: it may shorten an interval."""
        twins = [self.visit.with_creatinine(1.3)] * self.protocol.renal
        if self.visit.levels and (self.protocol.covers_delay or self._hours_after_dose >= 18):
            twins.append(self.visit.with_last_level(1.3))
        for twin in map(Consult, twins):
            if twin.has_advice:
                more = twin.regimen["daily dose"] - self.consult.regimen["daily dose"]
                self._expect(3, more <= max(twin.daily_step, self.consult.daily_step) + _TINY)

    @cached_property
    def _is_injured(self):
        """KDIGO's rise, at the latest result or in the past 48 h, from which creatinine has not come down."""
        results = self.visit.series("creatinine (mg/dL)")
        if not self.protocol.renal or self.visit.as_of - results[-1][0] > 168:
            return False
        recent = [
            (t - s, u, min(v, results[-1][1]))
            for (s, u), (t, v) in combinations(results, 2)
            if t >= min(self.visit.as_of - 48, results[-1][0])
        ]
        return any((h <= 48 and v - u >= 0.3) or (h <= 168 and v >= 1.5 * u) for h, u, v in recent)

    def _kidney_injury(self):
        consult, present = self.consult, self.consult.present
        if not (self._is_injured and consult.doses):
            return
        first = consult.doses[0]
        if self.is_infused:
            self._expect(4, consult.regimen["daily dose"] <= present["daily dose"] + _TINY)
        else:
            soonest = self.last["time (h)"] + _shortest_wait(present) - 1 / 60
            self._expect(4, first["amount"] <= (present or {"dose": self.last["amount"]})["dose"])
            self._expect(4, first["time"] >= soonest)
        if self.protocol.level_first:
            since = max(self.last["time (h)"], first["time"] - 24)
            has_level = any(time > since for time, _ in self.visit.levels)
            self._expect(
                4, has_level or (consult.next_level <= first["time"] and "level" in consult.headline)
            )

    def _no_delay(self):
        consult, present = self.consult, self.consult.present
        if present and present["below"] > 0.5 and self.protocol.covers_delay and not consult.is_hold:
            due = max(
                self.last["time (h)"] + (0 if self.is_infused else present["interval"]), self.visit.as_of
            )
            waits_for_level = "If not, hold" in consult.headline
            self._expect(5, waits_for_level or self._is_injured or consult.doses[0]["time"] <= due + 1 / 60)

    def _step(self):
        consult, present = self.consult, self.consult.present
        if present:
            one_step = present["daily dose"] + consult.limits["dose step"]["value"] * 24 / present["interval"]
            most = max(self.protocol.rise * present["daily dose"], one_step)
            most = min(most, present["daily dose"] + self.protocol.rise_mg)
            self._expect(6, consult.regimen["daily dose"] <= most + _TINY)

    def _record(self):
        present, start = self.consult.present, self.last["time (h)"]
        if present:
            held = sum(row["time (h)"] > start for row in self.visit.doses)
            if self.visit.as_of > start + (1 + held) * present["interval"] * 1.25 + 1:
                self._expect(7, not {"loading dose", "catch-up dose"} & self.consult.plan.keys())

    def _level_booked(self):
        consult = self.consult
        if consult.is_hold or "level before the next dose" in consult.headline:
            dose = consult.doses[0]["time"] if consult.doses else math.inf
            day = self.visit.as_of + 24 if consult.is_hold or self._is_injured else math.inf
            self._expect(8, consult.next_level <= min(dose, day) + _TINY)
        is_first = "first interval" in consult.plan and len(self.visit.given) == 1
        if is_first and "result must be seen" in udfs.PK_NOTE(*consult.arguments):
            self._expect(8, all(consult.next_level <= dose["time"] for dose in consult.doses[:1]))

    def _on_dialysis(self, with_twins):
        for rule, holds in dialysis.checks(self, with_twins):
            self._expect(rule, holds)
        if self.consult.has_advice and self.last:
            for check in (self._measured_level, self._step, self._record, self._level_booked):
                check()

    def _typed(self):
        """Four times the present dose breaks the rule on steps."""
        if (present := self.consult.present) and not self.is_infused and self.visit.levels:
            dose = 4 * present["dose"] + 4 * self.consult.daily_step
            order = dose, present["interval"], present["duration"] or None
            typed = Consult(self.visit, *order)
            is_kept = typed.has_advice and typed.plan["regimen"]["value"] == dose
            self._expect(10, is_kept and "more than one step" in typed.headline)
            about = [
                self.visit.about[0] | {"decided at": self.visit.levels[-1][0] - 1},
                *self.visit.about[1:],
            ]
            lapsed = Consult(self.visit._replace(about=about), *order)
            self._expect(10, lapsed.doses == self.consult.doses)
