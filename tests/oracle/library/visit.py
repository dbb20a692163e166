"""One simulated patient through the worksheet functions, with all that is measured on the way."""

import math
import time

import numpy as np

import udfs
from tests.library.data import rules
from tests.oracle import answers, integrate
from tests.oracle.library.limits import Limits
from tests.oracle.library.problem import QUANTITIES, LibraryProblem, records

LONGEST_TEXT = 255
"""Excel cuts a longer text in a table that a function returns."""
_LARGEST = 1e12
"""Stands for the truth where a saturable drug has no steady state."""
_ADVICE = ("PK_DOSE_OPTIONS", "PK_PLAN", "PK_PLAN_DOSES", "PK_NEXT_LEVEL", "PK_NOTE")
_BY_DESIGN = ("Continue rescue", "Begin rescue", "rescue can end", "whole course's target")
_BY_DESIGN += ("doses of the course have been given", "there is no steady state", "shows no present regimen")
_BY_DESIGN += ("No level so far can guide", "No doses are ranked")


def oracle_answer(case, points=2**14):
    problem = LibraryProblem(case)
    replicates = integrate.importance(problem.log_density, problem.effects, points, np.random.default_rng(1))
    most = 16 if problem.saturable else 64
    answer = answers.summarise(problem, replicates, QUANTITIES, None, most, good_enough=0.15)[0]
    return answer | {"effects": problem.effects}


def confirmed(levels):
    return [[*levels[0], "confirmed"], *([*row, "yes"] for row in levels[1:])]


class Visit:
    def __init__(self, case):
        self.case = case
        self.seconds = []
        """(function, processor time) of each call."""
        self.refusals, self.long_texts, self.broken = [], [], []
        self.stopped = False
        self.regimens = self.doses = self.first_doses = 0

    def call(self, name, *more, **replaced):
        """None for a message. One that the manual does not promise is kept among the refusals."""
        ranges = [(self.case | replaced)[part] for part in ("model", "patient", "doses", "levels")]
        start = time.process_time()
        result = getattr(udfs, name)(*ranges, *more)
        self.seconds.append((name, time.process_time() - start))
        if isinstance(result, list):
            texts = (cell for row in result for cell in row if isinstance(cell, str))
            self.long_texts += [f"{name}: {text}" for text in texts if len(text) > LONGEST_TEXT]
        elif isinstance(result, str) and result.startswith("#PK: "):
            if not any(phrase in result for phrase in _BY_DESIGN):
                self.refusals.append(f"{name}: {result}")
            return None
        return result

    def ask(self, quantity, statistic):
        """`statistic` may also be a range, for the probability of lying in it."""
        dose, interval, duration, route = self.case["regimen"].values()
        regimen = (dose, interval, duration, None, route) if quantity in QUANTITIES[:3] else ()
        if isinstance(statistic, list):
            return self.call("PK_PROBABILITY", quantity, *statistic, *regimen)
        return self.call("PK_ESTIMATE", quantity, statistic, *regimen)

    def errors(self, answer):
        """Against the oracle: as a share of the limit, and the oracle's standard error on the same scale."""
        effects, errors = answer["effects"], {}
        for quantity, statistic, expected, error in answer["rows"]:
            asked = {"mean": "mean", "probability": answer["target"]}.get(statistic) or float(statistic)
            if (ours := self.ask(quantity, asked)) is not None:
                limit = answers.limit(quantity, statistic, expected, effects)
                errors[quantity, statistic] = (ours - expected) / limit, error / limit
        return errors

    def ranks(self):
        """The posterior chance below each true value. NaN where the model leaves nothing unknown."""
        ranks = {}
        for name, truth in zip(QUANTITIES, self.case["truths"], strict=True):
            rank = self.ask(name, [0, min(truth, _LARGEST)])
            known = name == "V1" and self.ask(name, "sd") == 0
            ranks[name] = math.nan if rank is None or known or truth == math.inf else rank
        return ranks

    def advise(self):
        """Before the first dose, and on the whole history. After a stop, the user confirms every level."""
        header, first = self.case["patient"][:2]
        new = {"patient": [header, [0.0, 0.0, *first[2:]]], "doses": self.case["doses"][:1], "levels": None}
        if rules(self.case["model"]).first_dose:
            self._advise(new)
        levels = self.case["levels"]
        checks = self.call("PK_CHECKS") or ()
        if any(row[0] == "stop" for row in checks):
            self.stopped = True
            levels = confirmed(levels)
        self._advise({"levels": levels})

    def _advise(self, replaced):
        policy, limits = (self.case["targets"], self.case["limits"]), Limits(self.case | replaced)
        options, plan, doses, *_ = (self.call(name, *policy, **replaced) for name in _ADVICE)
        self.call("PK_REGIMEN", *policy, **replaced)
        for row in records(options) if options else ():
            self.regimens += 1
            self.broken += [f"{row['regimen']}: {phrase}" for phrase in limits.of_regimen(row)]
        if plan and doses:
            items = {row[0] for row in plan}
            is_hastened = any(row[0] == "safety rule" and "no later" in row[1] for row in plan)
            self.doses += len(doses) - 1
            self.first_doses += bool(items & {"loading dose", "catch-up dose"})
            self.broken += [
                f"plan: {each}"
                for each in limits.of_plan(records(doses), "loading dose" in items, is_hastened)
            ]
