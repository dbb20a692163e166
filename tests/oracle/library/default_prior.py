"""A drug's default prior, as a sum of normal priors that are each integrated alone."""

import math
import tomllib
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

import udfs
from bayespk_xl.models import library
from tests.oracle import answers, integrate
from tests.oracle.library.patients import DialysisUnit, LongStay, Ward, simulated
from tests.oracle.library.problem import QUANTITIES, LibraryProblem
from tests.oracle.library.visit import Visit


class Family(NamedTuple):
    """Patients who get the same models. They are simulated from the first two by turns."""

    drug: str
    authors: tuple[str, ...]
    ward: Callable[..., Ward] = Ward

    @property
    def models(self):
        return [f"{self.drug}-{author}" for author in self.authors]


_ADULT = ("goti-2018", "thomson-2009", "colin-2019", "buelga-2005")
FAMILIES = {
    "adult": Family("vancomycin", _ADULT),
    "month": Family("vancomycin", _ADULT, partial(LongStay, days=30, every=1)),
    "neonate": Family("gentamicin", ("fuchs-2014",)),
    "HD": Family("vancomycin", ("westra-2019",), DialysisUnit),
    "HD-gentamicin": Family("gentamicin", ("veinstein-2013",), DialysisUnit),
    "CRRT": Family("vancomycin", ("garreau-2021", "hirunsomboon-2026"), DialysisUnit),
    "PD": Family("vancomycin", ("hartinger-2023",), DialysisUnit),
    "tacrolimus": Family("tacrolimus", ("storset-2014",), partial(LongStay, days=32, every=7)),
}


def _normal_priors(case, model):
    """Each with its share: the model as the default prior's data change it, and its wide component."""
    path = Path(library.__file__).with_name("priors") / f"{model.partition('-')[0]}.toml"
    stated = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
    changes = stated.get("lines", {}) | stated.get("variants", {}).get(model, {})
    changes.pop("name", None)
    wide = changes.pop("wide share", 0)
    return [
        (LibraryProblem(case | {"model": model}, changes=changes.items(), widening=factor), share)
        for factor, share in ((1, 1 - wide), (2, wide))
        if share
    ]


class AveragedProblem:
    """The first row of a point says which prior it is of. The integrator's weights sum to its evidence."""

    has_means = False

    def __init__(self, case, models):
        self._parts = [part for model in models for part in _normal_priors(case, model)]
        self.effects = max(problem.effects for problem, _ in self._parts)

    def replicates(self, points, random):
        integrators = [integrate.importance(p.log_density, p.effects, points, random) for p, _ in self._parts]
        for parts in zip(*integrators, strict=True):
            padded = [
                np.vstack([np.full(z.shape[1], place), z, np.zeros((self.effects - len(z), z.shape[1]))])
                for place, (z, _) in enumerate(parts)
            ]
            logs = [each + math.log(share) for (_, each), (_, share) in zip(parts, self._parts, strict=True)]
            yield np.hstack(padded), np.concatenate(logs)

    def quantities(self, z):
        own = ((problem, z[1 : 1 + problem.effects, z[0] == n]) for n, (problem, _) in enumerate(self._parts))
        return np.hstack([problem.quantities(points) for problem, points in own if points.size])


def patients(family, seed):
    """Those from this number on who get the family's models, and have no wrong level."""
    for number in count(seed):
        sources = family.models[:2]
        case = simulated(sources[number % len(sources)], number, family.ward)
        weights = udfs.PK_MODEL_WEIGHTS(family.drug, case["patient"], case["doses"], None)
        assert not isinstance(weights, str), weights
        models = [row[0].partition(" ")[0] for row in weights[1:]]
        if sorted(models) == sorted(family.models) and "wrong level" not in case["features"]:
            yield case


def oracle_answer(family, case, points=2**13):
    problem = AveragedProblem(case, family.models)
    replicates = problem.replicates(points, np.random.default_rng(1))
    answer = answers.summarise(problem, replicates, QUANTITIES, most_replicates=32, good_enough=0.2)[0]
    return answer | {"effects": problem.effects}


def errors(family, case, answer):
    """By quantity and statistic: our error and the integrator's standard error, as shares of the limit."""
    visit = Visit(case | {"model": family.drug})
    found = visit.errors(answer)
    assert not visit.refusals, visit.refusals
    curve = dict(
        zip(("0.5", "0.05", "0.95"), visit.call("PK_CURVE", LibraryProblem(case).now)[1][1:], strict=False)
    )
    for quantity, statistic, expected, error in answer["rows"]:
        if quantity == "level":
            limit = answers.limit(quantity, statistic, expected, answer["effects"])
            found["curve", statistic] = (curve[statistic] - expected) / limit, error / limit
    return found
