"""Whether the checks are worth reading, and what they cost.

    python -m benchmarks.checks [PART ...] [--patients 200] [--seed 0]

alarms: how often a patient simulated from the model gets a warning or a stop about the fit.
slips:  how often a level ten times too high or low among three is named first, or a good one blamed.
tenfold: how often a lone level, or every level, ten times too low is stopped under the default prior.
missing: what is said of ward patients when doses are left out of their records, or the interval changes.
        A hole is harmful if it gets no stop or warning, and moves the clearance by over 10%.
refits: how far reweighted leave-one-out probabilities lie from those of a new fit.
speed:  the cost once the patient is fitted, as a ratio to the baseline.
"""

import argparse
import json
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import chain, product
from pathlib import Path

import numpy as np

from bayespk_xl.cells.case import models_from, read_case
from bayespk_xl.dosing.checks import findings, stops
from bayespk_xl.dosing.checks.leave_one_out import LeaveOneOut
from bayespk_xl.dosing.checks.level_fit import level_fits
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.quantities import quantity
from bayespk_xl.errors import PKError
from benchmarks.timing import baseline_seconds
from tests.checks.patients import (
    ABOUT_THE_FIT,
    LIBRARY,
    TABLES,
    blamed,
    library_patient,
    oracle_patient,
    scaled,
    slipped,
)
from tests.library.data import OFF_DIALYSIS
from tests.oracle.cases import FAITHFUL
from tests.oracle.library.patients import TRUE_STEP, simulated
from tests.oracle.library.problem import LibraryProblem

COUNTS = (1, 2, 3, 6, 15)


def alarms(seeds: range) -> bool:
    groups = {f"{count} levels": [_library(seed, count) for seed in seeds] for count in COUNTS}
    groups["typed models"] = [oracle_patient(FAITHFUL[seed % len(FAITHFUL)], seed) for seed in seeds]
    print(f"{'false alarms':16}{'warning or stop':>16}{'stop':>8}")
    worst = 0.0
    for name, cases in groups.items():
        found = [_alarms_about_the_fit(case) for case in cases]
        share = np.mean([bool(each) for each in found])
        print(f"{name:16}{share:16.1%}{np.mean(['stop' in each for each in found]):8.1%}")
        worst = max(worst, share)
    return worst <= 0.1


def slips(seeds: range) -> bool:
    return _slips(seeds, "high", 10) >= 0.9 and _slips(seeds, "low", 0.1) >= 0.85


def _slips(seeds: range, side: str, factor: float) -> float:
    print(f"{f'one level ten times too {side}':32}{'named first':>12}{'stop':>8}{'good one blamed':>17}")
    results = []
    for model in LIBRARY:
        rows = []
        for seed in seeds[: len(seeds) // 4]:
            case, row = slipped(library_patient(model, seed, 3), seed, factor)
            found = findings(Posterior(case))
            named = found[0].table == "levels" and found[0].row == row and found[0].severity != "note"
            rows.append((named, named and found[0].severity == "stop", bool(blamed(found) - {row})))
        print("{:32}{:12.1%}{:8.1%}{:17.1%}".format(model[:31], *np.mean(rows, axis=0)))
        results += rows
    print("{:32}{:12.1%}{:8.1%}{:17.1%}".format("all", *np.mean(results, axis=0)))
    return float(np.mean(results, axis=0)[0])


def tenfold(seeds: range) -> bool:
    _lone_levels(seeds[: len(seeds) // 32])
    print(f"{'vancomycin, stopped':32}{'the default':>14}{'Goti alone':>14}")
    rows = {}
    for count, factor in product((1, 3), (1, 0.1)):
        cases = [scaled(library_patient(LIBRARY[seed % 3], seed, count), factor) for seed in seeds[::2]]
        rows[count, factor] = [
            np.mean([bool(stops(Posterior(replace(case, models=models_from(name))))) for case in cases])
            for name in ("vancomycin", LIBRARY[0])
        ]
        print("{:32}{:14.1%}{:14.1%}".format(f"{count} levels, times {factor}", *rows[count, factor]))
    return all(own >= goti if factor < 1 else own <= 0.05 for (_, factor), (own, goti) in rows.items())


def _lone_levels(seeds: range) -> None:
    """Each model's ward patients with their last measurable level alone, under the drug's default prior."""
    found = defaultdict(list)
    for model, seed in product(OFF_DIALYSIS, seeds):
        patient, drug = simulated(model, 5 * seed), model.partition("-")[0]
        header, *rows = patient["levels"]
        for time_drawn, level in [row for row in rows if not isinstance(row[1], str)][-1:]:
            with suppress(PKError):
                tables = ([header, [time_drawn, level * factor]] for factor in (1, 0.1))
                cases = (read_case(drug, patient["patient"], patient["doses"], each) for each in tables)
                alarms = [_alarms_about_the_fit(case) for case in cases]
                found[drug].append([flag for each in alarms for flag in ("stop" in each, bool(each))])
    print(f"{'a lone level':16}patients   right: stop  or warning   a tenth: stop  or warning")
    for drug, flags in (*found.items(), ("all", [*chain(*found.values())])):
        print("{:16}{:8}{:14}{:12}{:16}{:12}".format(drug, len(flags), *np.sum(flags, axis=0)))


def _alarms_about_the_fit(case) -> set[str]:
    return {check.severity for check in findings(Posterior(case)) if check.code in ABOUT_THE_FIT} - {"note"}


def missing(seeds: range) -> bool:
    right = {
        "the whole record": lambda rows: rows,
        "the interval doubles": lambda rows: rows[:3] + rows[4::2],
        "the interval halves": lambda rows: (rows[:4:2] + rows[4:]) * (not rows[0][5]),
        "it doubles twice, and goes back": lambda rows: (rows[:3] + rows[4:7:2] + rows[7:]) * (len(rows) > 7),
    }
    wrong = {
        "a held dose has no row": lambda rows: [r for r in rows if r[-1] == "Given"] * _has_held(rows),
        "the last two are left out": lambda rows: rows[:-2] * (not _has_held(rows)),
        "the second is left out": lambda rows: (rows[:1] + rows[2:]) * (not _has_held(rows)),
        "the third last is left out": lambda rows: (rows[:-3] + rows[-2:]) * (not _has_held(rows)),
        "the third and fifth last are": lambda rows: (
            [r for r in rows if r not in rows[-5:-2:2]] * (len(rows) > 7)
        ),
    }
    models = [model for model in OFF_DIALYSIS if model.startswith(("vancomycin", "gentamicin", "imatinib"))]
    patients = [simulated(models[seed % len(models)], 5 * seed) for seed in seeds]  # none has a wrong level
    print(f"{'missing doses':32}{'patients':>10}{'stop':>8}  warning    note  nothing  harmful")
    alarmed = {}
    for name, edit in (right | wrong).items():
        worst, harmful = [], 0
        for seed, patient in zip(seeds, patients, strict=True):
            header, *rows = patient["doses"]
            is_new = name in right and name != "the whole record"
            if len(rows) > 4 and (kept := edit(rows)) and not (is_new and rows[-1][2] == 24):  # not of bags
                edited = patient | {"doses": [header, *kept]}
                with suppress(PKError):  # a level may now come before every dose
                    case = read_case(*map((_drawn_again(edited, seed) if is_new else edited).get, TABLES))
                    found = (check for check in findings(Posterior(case)) if check.code == "missing dose")
                    worst.append(next((check.severity for check in found), ""))
                    if name in wrong and worst[-1] in ("note", ""):
                        whole = read_case(*map(patient.get, TABLES))
                        harmful += abs(_clearance(case) / _clearance(whole) - 1) > 0.1
        shares = [worst.count(severity) / len(worst) for severity in ("stop", "warning", "note", "")]
        print("{:32}{:10}{:8.1%}{:9.1%}{:8.1%}{:9.1%}{:9}".format(name, len(worst), *shares, harmful))
        alarmed[name] = sum(shares[:2])
    return alarmed["the whole record"] <= 0.01 and alarmed["the last two are left out"] >= 0.8


def _clearance(case) -> float:
    return quantity(Posterior(case), "cl").statistic()


def _drawn_again(patient: dict, seed: int) -> dict:
    """With levels that come from the doses as they now stand."""
    header, *rows = patient["levels"]
    times, random = [row[0] for row in rows], np.random.default_rng(seed)
    problem = LibraryProblem(patient | {"levels": [header, *([time, 1] for time in times)]}, TRUE_STEP)
    truth = problem.predictions(random.normal(size=(problem.effects, 1)), times)[:, 0]
    levels = [float(level) if level > 0.3 else "<0.3" for level in problem.noisy(truth, random)]
    return patient | {"levels": [header, *map(list, zip(times, levels, strict=True))]}


def _has_held(rows: list) -> bool:
    return any(row[-1] == "Held" for row in rows)


def refits(seeds: range) -> bool:
    print(f"{'reweighting against refits':32}{'reweighted':>12}{'largest error':>15}")
    few, worst = seeds[: len(seeds) // 20], 0.0
    groups = {
        name: [oracle_patient(name, seed) for seed in few] for name in (*FAITHFUL, "censored", "outlier")
    }
    groups |= {name: [library_patient(name, seed, 4) for seed in few] for name in LIBRARY}
    for name, cases in groups.items():
        errors = []
        for case in cases:
            left_out = LeaveOneOut(Posterior(case))
            for index, level in enumerate(case.fitted_levels[:6]):
                if (quick := left_out.reweighted(index)) is None:
                    errors.append(np.nan)
                else:
                    slow = left_out.refitted(index)
                    errors.append(
                        abs(quick.predictive.below(level.value) - slow.predictive.below(level.value))
                    )
        largest = np.nanmax([0, *errors])
        print(f"{name[:31]:32}{np.mean(np.isfinite(errors)):12.0%}{largest:15.4f}")
        worst = max(worst, largest)
    return worst < 0.02


def speed(seeds: range) -> bool:
    first = json.loads((Path(__file__).parents[1] / "tests" / "posterior-cases.json").read_text())[0]
    standard = read_case(*(first[name] for name in TABLES))
    groups = {"standard": [standard] * 30, "standard, a slip": [slipped(standard, s)[0] for s in range(30)]}
    groups |= {f"{n} levels": [library_patient(LIBRARY[0], s, n) for s in seeds[:30]] for n in (3, 6, 15)}
    baseline = baseline_seconds()
    print(f"{'median (mean) over the baseline':32}{'stops':>16}{'checks':>16}{'level fits':>16}")
    medians = {}
    for name, cases in groups.items():
        cells = []
        for work in (stops, findings, level_fits):
            ratios = [_seconds(work, case) / baseline for case in cases]
            medians[name, work] = np.median(ratios)
            cells.append(f"{np.median(ratios):.2f} ({np.mean(ratios):.2f})")
        print(f"{name:32}" + "".join(f"{cell:>16}" for cell in cells))
    return medians["standard", stops] <= 0.2 and medians["standard", findings] <= 0.6


def _seconds(work, case) -> float:
    """On a fitted patient whose refits are not memoised."""
    details = (("identifier", str(time.time_ns())),)
    fitted = Posterior(replace(case, patient=case.patient._replace(details=details)))
    fitted.weights  # noqa: B018 (it computes the posterior)
    start = time.perf_counter()
    work(fitted)
    return time.perf_counter() - start


def _library(seed: int, count: int):
    return library_patient(LIBRARY[seed % len(LIBRARY)], seed, count)


def main() -> None:
    parts = {part.__name__: part for part in (alarms, slips, tenfold, missing, refits, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--patients", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="the number of the first patient")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.patients)
    if missed := [name for name in arguments.parts if not parts[name](seeds)]:
        raise SystemExit(f"missed its goal: {', '.join(missed)}")


if __name__ == "__main__":
    main()
