"""A simulated trial of the wide component, drug by drug: the mode, the published prior, and the mixture.

python -m benchmarks.trial_by_drug [PATIENTS] [PART OF A MODEL'S NAME]

Half of the patients follow the model. The others are in hospitals that it suits less: their effects have
1.5 times its SDs, and their elimination is 30% faster or slower. Each starts on the population's regimen.
"""

import math
import sys
from dataclasses import replace

import numpy as np

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.choice.policy import Policy
from bayespk_xl.dosing.choice.ranking import Choice
from bayespk_xl.dosing.fitting.draws import Draws
from bayespk_xl.dosing.fitting.simulator import Simulator
from bayespk_xl.dosing.posterior import forget
from bayespk_xl.dosing.records import Dose, Level, Patient
from bayespk_xl.errors import PKError
from bayespk_xl.models.language import parse_models

BANDS = (0, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0001)


def adult(random):
    return {
        "age": random.uniform(20, 85),
        "male": float(random.integers(2)),
        "weight": float(np.clip(78 * random.lognormal(0, 0.2), 45, 140)),
        "height": 172.0,
        "creatinine": float(np.clip(random.lognormal(0, 0.35), 0.5, 3)),
    }


def obese_adult(random):
    return adult(random) | {"weight": random.uniform(120, 180)}


def graft(random):
    return adult(random) | {"haematocrit": random.uniform(0.26, 0.42), "prednisolone": random.uniform(5, 20)}


def child(random):
    age = random.uniform(1, 12)
    size = {"weight": (2.6 * age + 7) * random.lognormal(0, 0.15), "height": 6.3 * age + 73}
    return adult(random) | size | {"age": age, "creatinine": (0.27 + 0.025 * age) * random.lognormal(0, 0.25)}


def neonate(random):
    weeks = random.uniform(26, 41)
    weight = (0.85 + 0.18 * (weeks - 26)) * random.lognormal(0, 0.12)
    about = {"gestational_age": weeks, "postnatal_age": random.uniform(1, 14), "weight": weight}
    return about | {"creatinine": 0.6 * random.lognormal(0, 0.25)}


ARMS = {
    "vancomycin-hughes-2024": (obese_adult, 4, (-0.5,), 2.0),
    "vancomycin-le-2013": (child, 4, (-0.5,), 2.0),
    "vancomycin-frymoyer-2014": (neonate, 4, (-0.5,), 2.0),
    "gentamicin-xuan-2004": (adult, 1, (1.0, 10.0), 0.2),
    "gentamicin-fuchs-2014": (neonate, 1, (1.0, -0.5), 0.2),
    "tobramycin-hennig-2013": (adult, 1, (1.0, 10.0), 0.2),
    "amikacin-delattre-2010": (adult, 1, (1.0, 10.0), 1.0),
    "imatinib-widmer-2006": (adult, 14, (-0.5,), 50.0),
    "tacrolimus-storset-2014": (graft, 8, (-0.5,), 1.0),
}
"""The patients, their doses, levels in hours after the last or before the next, and the assay's limit."""


def by_the_mode(found):
    """As point-estimate tools do: nearest the middle of the range, among those under any ceiling."""

    def distance(regimen):
        total = 0.0
        for target in found.policy.targets_of(regimen):
            value = found.assessor.forecast.at_mode(target.measure, regimen, target.hours or 0)
            if target.low and target.high < math.inf:
                total += abs(math.log(value / math.sqrt(target.low * target.high)))
            elif not target.low <= value <= target.high:
                total += 10 + abs(math.log(value / (target.low or target.high)))
        return round(total, 9)

    return min((option.regimen for option in found.options), key=distance)


def truly_on_target(found, truth, regimen):
    draws = Draws(found.posterior.fits[0].subject, truth)
    return all(
        target.low
        <= found.assessor.forecast.of(draws, target.measure, regimen, target.hours or 0)[0]
        <= target.high
        for target in found.policy.targets_of(regimen)
    )


def true_effects(subject, random, is_suited):
    """Standardised. The first effect is that on elimination."""
    truth = random.standard_normal((subject.dimensions, 1))
    if not is_suited:
        truth *= 1.5
        truth[0] += random.choice([-1, 1]) * math.log(1.3) / subject.log_effects(np.eye(len(truth)))[0, 0]
    return truth


def one_patient(name, seed):
    """Whether each way is truly on target, and the chances that the two priors gave. None with no regimen."""
    covariates, count, offsets, least = ARMS[name]
    random = np.random.default_rng([list(ARMS).index(name), seed])
    case = Case(name, Patient.of(**covariates(random)))
    first = Choice(case, Policy()).best.regimen
    dose = Dose(0, first.dose, first.duration, "oral" if first.oral else "iv", first.interval, count - 1)
    case = replace(case, doses=(dose,))
    subject = Choice(case, Policy()).posterior.fits[0].subject
    truth = true_effects(subject, random, is_suited=seed % 2)
    times = [(count - 1) * first.interval + offset % first.interval for offset in offsets]
    results = (
        Simulator(subject, case.given, times)
        .error_model()
        .measurement(Draws(subject, truth).levels(times), random.standard_normal((len(times), 1)))
    )
    levels = tuple(
        Level(time, max(value, least), "<" if value < least else "", confirmed=True)
        for time, value in zip(times, results[:, 0].tolist(), strict=True)
    )
    published, mixture = (
        Choice(replace(case, models=models, levels=levels), Policy())
        for models in (case.models, parse_models([("based on", name), ("wide share", 0.25)]))
    )
    try:
        regimens = by_the_mode(published), published.best.regimen, mixture.best.regimen
    except PKError:
        return None
    finally:
        forget()
    outcomes = (truly_on_target(published, truth, regimen) for regimen in regimens)
    return *outcomes, published.best.within, mixture.best.within


def interval(values, sign=""):
    """A mean with its 95% interval, in per cent."""
    mean, margin = 100 * values.mean(), 196 * values.std(ddof=1) / math.sqrt(values.size)
    return f"{mean:{sign}.1f} ({mean - margin:{sign}.1f} to {mean + margin:{sign}.1f})"


def calibration(predicted, realised):
    bands = np.digitize(predicted, BANDS)
    for inside in (bands > 0, *(bands == band for band in np.unique(bands))):
        if inside.sum() >= 30:
            mean = 100 * predicted[inside].mean()
            print(f"  {inside.sum():5} predicted at {mean:.1f}, realised {interval(realised[inside])}")


def main(patients=300, only=""):
    print(
        "| Model | Patients | Mode | Published (predicted) | Mixture (predicted) | Mixture less published |"
    )
    for name in (name for name in ARMS if only in name):
        made = filter(None, (one_patient(name, seed) for seed in range(int(patients))))
        results = np.array(list(made), dtype=float).T
        mode, published, mixture, *predicted = (f"{100 * each.mean():.0f}" for each in results)
        shares = f"{mode} | {published} ({predicted[0]}) | {mixture} ({predicted[1]})"
        print(
            f"| {name} | {results.shape[1]} | {shares} | {interval(results[2] - results[1], '+')} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
