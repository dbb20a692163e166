"""Body size and kidney function, for numbers or arrays.

Arguments are named after the covariates and have their units: years, kg, cm, creatinine in mg/dL and
cystatin C in mg/L. `male` is 1 or 0.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

Values = Any
"""A number or an array."""

FIVE_FEET = 152.4
OBESE_BMI = 30


def _by_sex(male: Values, for_men: Values, for_women: Values) -> Values:
    return male * for_men + (1 - male) * for_women


def cockcroft_gault(age: Values, male: Values, weight: Values, creatinine: Values) -> Values:
    """Creatinine clearance in mL/min, on the weight given, with no floor and no cap.

    >>> round(cockcroft_gault(60, 1, 80, 1.2), 3)
    74.074
    """
    return (140 - age) * weight / (72 * creatinine) * _by_sex(male, 1, 0.85)


def ideal_weight(male: Values, height: Values) -> Values:
    """Devine's ideal weight of an adult, in kg: 50 or 45.5, and 2.3 for each inch over five feet.

    Devine's line reaches zero at about a metre. Below five feet, the weight at five feet is scaled by
    height squared instead, which keeps its body mass index.
    """
    at_least_five_feet = _by_sex(male, 50, 45.5) + 2.3 * np.maximum(height - FIVE_FEET, 0) / 2.54
    return at_least_five_feet * np.minimum(height / FIVE_FEET, 1) ** 2


def adjusted_weight(male: Values, weight: Values, height: Values) -> Values:
    """Ideal weight and 40% of the excess over it, in kg. With no excess it is the actual weight."""
    return weight - 0.6 * np.maximum(weight - ideal_weight(male, height), 0)


def bmi(weight: Values, height: Values) -> Values:
    """Body mass index, in kg/m²."""
    return weight / (height / 100) ** 2


def ffm_janmahasatian(male: Values, weight: Values, height: Values) -> Values:
    """Fat-free mass, in kg."""
    index = bmi(weight, height)
    return 9270 * weight / _by_sex(male, 6680 + 216 * index, 8780 + 244 * index)


def ffm_al_sallami(age: Values, male: Values, weight: Values, height: Values) -> Values:
    """A child's fat-free mass, in kg: Janmahasatian's, times a factor that tends to 1 with age."""
    boys = 1 - 0.12 / (1 + (age / 13.4) ** 12.7)
    girls = 1 + 0.11 / (1 + (age / 7.1) ** 1.1)
    return _by_sex(male, boys, girls) * ffm_janmahasatian(male, weight, height)


def bsa_mosteller(weight: Values, height: Values) -> Values:
    """Body surface area, in m²."""
    return (height * weight / 3600) ** 0.5


def bsa_du_bois(weight: Values, height: Values) -> Values:
    """Body surface area, in m²."""
    return 0.007184 * weight**0.425 * height**0.725


def egfr_ckd_epi(age: Values, male: Values, creatinine: Values) -> Values:
    """An adult's filtration rate by the CKD-EPI 2021 creatinine equation, in mL/min/1.73 m²."""
    ratio = creatinine / _by_sex(male, 0.9, 0.7)
    kidneys = np.minimum(ratio, 1) ** _by_sex(male, -0.302, -0.241) * np.maximum(ratio, 1) ** -1.2
    return 142 * kidneys * 0.9938**age * _by_sex(male, 1, 1.012)


def egfr_cystatin(age: Values, male: Values, cystatin_c: Values) -> Values:
    """An adult's filtration rate by the CKD-EPI 2012 cystatin C equation, in mL/min/1.73 m²."""
    ratio = cystatin_c / 0.8
    kidneys = np.minimum(ratio, 1) ** -0.499 * np.maximum(ratio, 1) ** -1.328
    return 133 * kidneys * 0.996**age * _by_sex(male, 1, 0.932)


def egfr_schwartz(height: Values, creatinine: Values) -> Values:
    """A child's filtration rate by the bedside Schwartz equation, in mL/min/1.73 m²."""
    return 0.413 * height / creatinine


FORMULAS: dict[str, Callable[..., Values]] = {
    "cockcroft_gault": cockcroft_gault,
    "ideal_weight": ideal_weight,
    "adjusted_weight": adjusted_weight,
    "bmi": bmi,
    "ffm_janmahasatian": ffm_janmahasatian,
    "ffm_al_sallami": ffm_al_sallami,
    "bsa_mosteller": bsa_mosteller,
    "bsa_du_bois": bsa_du_bois,
    "egfr_ckd_epi": egfr_ckd_epi,
    "egfr_cystatin": egfr_cystatin,
    "egfr_schwartz": egfr_schwartz,
}
"""By the name that a model's expressions call them."""


def covariates_of(formula: Callable[..., Values]) -> tuple[str, ...]:
    """The covariates that a formula takes, in order."""
    return formula.__code__.co_varnames[: formula.__code__.co_argcount]
