"""A library model's lines as Python, with the clinical formulas written out again from their sources."""

import re

import numpy as np


def evaluator(text, known):
    """A function of a dictionary of values. `known` holds every name that the text may use, in lower case."""
    return eval(f"lambda v: {_as_python(text, known)}", _ARITHMETIC | _FORMULAS)


def names_in(text, known):
    return set(re.findall(r"v\['(.+?)'\]", _as_python(text, known)))


def _as_python(text, known):
    text = str(text).lower().replace('sex="male"', "male").replace('sex="female"', "(1-male)")
    text = re.sub(r"baseline\((\w+)\)", r"baseline \1", text).replace("^", "**").replace("if(", "where(")
    names = "|".join(sorted(map(re.escape, known), key=len, reverse=True))
    text = re.sub(rf"\b({names})\b(?!\()", r"v['\1']", text)
    return re.sub(rf"\b({'|'.join(_FORMULAS)})\(", r"\1(v, ", text)


def cockcroft_gault(v, *given):
    age, male, weight, creatinine = given or (v["age"], v["male"], v["weight"], v["creatinine"])
    return (140 - age) * weight / 72 / creatinine * (1 if male else 0.85)


def bmi(v):
    return 1e4 * v["weight"] / v["height"] ** 2


def ffm_janmahasatian(v):
    return 9270 * v["weight"] / (6680 + 216 * bmi(v) if v["male"] else 8780 + 244 * bmi(v))


def ffm_al_sallami(v):
    young, half_way, power = (0.88, 13.4, 12.7) if v["male"] else (1.11, 7.1, 1.1)
    return (young + (1 - young) / (1 + (v["age"] / half_way) ** -power)) * ffm_janmahasatian(v)


def bsa_du_bois(v):
    return 0.007184 * v["weight"] ** 0.425 * v["height"] ** 0.725


def bsa_mosteller(v):
    return np.sqrt(v["weight"] * v["height"]) / 60


def egfr_schwartz(v):
    return 0.413 * v["height"] / v["creatinine"]


def egfr_ckd_epi(v):
    knee, below, factor = (0.9, -0.302, 142) if v["male"] else (0.7, -0.241, 142 * 1.012)
    return (
        factor * (v["creatinine"] / knee) ** (below if v["creatinine"] < knee else -1.2) * 0.9938 ** v["age"]
    )


def egfr_cystatin(v):
    ratio = v["cystatin c"] / 0.8
    return 133 * ratio ** (-0.499 if ratio < 1 else -1.328) * 0.996 ** v["age"] * (1 if v["male"] else 0.932)


def ideal_weight(v):
    devine = (50 if v["male"] else 45.5) + 2.3 * max(v["height"] / 2.54 - 60, 0)
    return devine * min(v["height"] / 152.4, 1) ** 2


def adjusted_weight(v):
    ideal = ideal_weight(v)
    return min(ideal + 0.4 * (v["weight"] - ideal), v["weight"])


_FORMULAS = {
    formula.__name__: formula
    for formula in (
        cockcroft_gault,
        ffm_janmahasatian,
        ffm_al_sallami,
        bsa_du_bois,
        bsa_mosteller,
        bmi,
        egfr_cystatin,
        egfr_ckd_epi,
        egfr_schwartz,
        ideal_weight,
        adjusted_weight,
    )
}
_ARITHMETIC = {"where": np.where, "min": np.minimum, "max": np.maximum, "exp": np.exp, "ln": np.log}
_ARITHMETIC |= {"log10": np.log10, "sqrt": np.sqrt}
