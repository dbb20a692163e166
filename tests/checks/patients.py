"""Seeded patients whose levels come from their own models."""

import math
import zlib
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, stdtrit

from bayespk_xl.cells.case import models_from, read_case
from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.fitting.draws import Draws
from bayespk_xl.dosing.fitting.fit import Fit
from bayespk_xl.dosing.records import Dose, Level, Patient
from tests.oracle.cases import random_case

TABLES = ("model", "patient", "doses", "levels")
ABOUT_A_LEVEL = {"implausible level", "surprising level"}
ABOUT_THE_FIT = ABOUT_A_LEVEL | {"implausible levels", "poor fit", "unusual patient", "rising level"}
ABOUT_THE_FIT |= {"second mode", "no posterior"}

_NEONATE = {"postnatal_age": 5, "gestational_age": 34, "weight": 2.2, "creatinine": 0.7}
_GOTI = ["based on", "vancomycin-goti-2018"]
# Dose, interval, duration, the lowest reportable level, and the patient or the model where they are special.
_COURSES = {
    "vancomycin-goti-2018": (1000, 12, 1, 2, {}),
    "vancomycin-thomson-2009": (1000, 12, 1, 2, {}),
    "vancomycin-colin-2019": (1000, 12, 1, 2, {}),
    "vancomycin-frymoyer-2014": (30, 12, 1, 2, {"patient": _NEONATE}),
    "gentamicin-xuan-2004": (400, 24, 0.5, 0.3, {}),
    "gentamicin-fuchs-2014": (10, 36, 0.5, 0.3, {"patient": _NEONATE}),
    "tacrolimus-storset-2014": (3, 12, 0, 1, {}),
    "three averaged": (
        *(1000, 12, 1, 2),
        {"model": [["vancomycin-goti-2018"], ["vancomycin-thomson-2009"], ["vancomycin-buelga-2005"]]},
    ),
    "Student-t errors": (1000, 12, 1, 2, {"model": [_GOTI, ["error df", 4]]}),
    "correlated errors": (1000, 12, 1, 0.01, {"model": [_GOTI, ["error correlation hours", 12]]}),
}
LIBRARY = tuple(_COURSES)


def oracle_patient(family, seed):
    case = random_case(family, seed)
    return read_case(*(case[name] for name in TABLES))


def library_patient(name, seed, count):
    """Troughs, peaks and levels between them, over a course that lengthens with their number."""
    random = np.random.default_rng([zlib.crc32(name.encode()), seed, count])
    amount, interval, duration, lowest, special = _COURSES[name]
    adult = {"age": random.uniform(25, 80), "weight": random.uniform(55, 100), "height": 172}
    adult |= {"creatinine": random.uniform(0.7, 1.5), "haematocrit": 0.35, "prednisolone": 10}
    adult = {key: value for key, value in adult.items() if key != "prednisolone" or "tacrolimus" in name}
    patient = Patient.of(male=seed % 2, **special.get("patient", adult))
    doses = count + 2
    offsets = (duration + 1.5, interval / 2, interval - 0.5)
    slots = [dose * interval + offset for dose in range(1, doses) for offset in offsets]
    times = np.sort(random.choice(slots, count, replace=False)).tolist()
    models = models_from(special.get("model", name))
    case = Case(
        models,
        patient,
        (Dose(0, amount, duration, "iv" if duration else "oral", interval, doses - 1, row=2),),
        tuple(Level(time, 1.0) for time in times),
    )
    values = _results(Fit(case, models[random.integers(len(models))]), random)
    levels = [
        Level(time, max(value, lowest), "<" if value < lowest and lowest > 0.01 else "", row=row)
        for row, (time, value) in enumerate(zip(times, values, strict=True), 2)
    ]
    return replace(case, levels=tuple(levels))


def _results(fit, random):
    truth = Draws(fit.subject, random.normal(size=(fit.subject.dimensions, 1)))
    scores, hours = random.normal(size=(len(fit.levels), 1)), fit.model.error.correlation_hours
    for index in range(1, len(scores) if hours else 0):
        link = math.exp((fit.levels[index - 1].time - fit.levels[index].time) / hours)
        scores[index] = link * scores[index - 1] + math.sqrt(1 - link**2) * scores[index]
    error_model = fit.likelihood.error_model
    errors = scores if error_model.df == math.inf else stdtrit(error_model.df, ndtr(scores))
    return error_model.measurement(fit.predictions(truth), errors)[:, 0].tolist()


def slipped(case, seed, factor=10):
    """The case with one level wrong by a factor, and that level's row."""
    measured = [level for level in case.levels if not level.censored] or case.levels
    wrong = measured[seed % len(measured)]
    levels = [
        each._replace(value=factor * each.value, censored="") if each is wrong else each
        for each in case.levels
    ]
    return replace(case, levels=tuple(levels)), wrong.row


def scaled(case, factor):
    """The case with every measured level wrong by a factor."""
    levels = (each if each.censored else each._replace(value=factor * each.value) for each in case.levels)
    return replace(case, levels=tuple(levels))


def blamed(found):
    return {check.row for check in found if check.code in ABOUT_A_LEVEL}
