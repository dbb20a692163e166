"""Every library model on simulated ward patients, through the worksheet functions.

    python -m benchmarks.library [PATIENTS] [--compared 3] [--advised 30] [--models vancomycin] [--seed 0]
    python -m benchmarks.library --show vancomycin-goti-2018:7

  worst     the largest error against the slow integrator, as a share of the limits in benchmarks.accuracy
  oracle    the integrator's own largest standard error on that scale
  cover     how often 90% intervals hold the truth, for patients with no wrong level
  broken    regimens and planned doses that break a limit
  stops     patients stopped: of those with no wrong level, and of those with one
  refused   messages that the manual does not promise; "crashed" counts "failed on these inputs" among them
  waits     calls that took over a second of processor time

A saturable model gets a quarter of the patients. The integrator's answers are kept in the temporary folder.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.accuracy import ORACLE, remembered
from tests.library.data import OFF_DIALYSIS, stand_ins
from tests.oracle.library import equations, problem, visit
from tests.oracle.library.patients import simulated
from tests.oracle.library.problem import QUANTITIES
from tests.oracle.library.visit import Visit, confirmed
from udfs import PK_MODEL

SOURCES = [*ORACLE, Path(equations.__file__), Path(problem.__file__)]
HEADERS = ("patients", "compared", "worst", "oracle", "cover", "regimens", "broken", "stops", "refused")
HEADERS += ("crashed", "waits", "longest s")


def oracle_answer(case: dict) -> dict:
    asked = {part: case[part] for part in ("model", "patient", "doses", "levels", "regimen")}
    return remembered(visit.oracle_answer, asked | {"table": PK_MODEL(case["model"])}, SOURCES)


def is_clear(error: float, oracle_error: float) -> bool:
    """Whether the integrator is sure enough to judge a number. Both are shares of its limit."""
    return oracle_error < 1 / 3 or abs(error) > 1 + 2 * oracle_error


class Tally:
    def __init__(self) -> None:
        self.visits: list[Visit] = []
        self.errors: list[dict] = []
        self.ranks: list[list[float]] = []
        self.notes: list[str] = []

    def add(self, case: dict, compared: bool, advised: bool) -> None:
        self.visits.append(seen := Visit(case))
        if advised:
            seen.advise()
        is_followed = not stand_ins(case["model"])  # else the integrator solves a simpler model
        if is_followed and "wrong level" not in case["features"]:
            self.ranks.append([*seen.ranks().values()])
        found = []
        if compared and is_followed:  # it fits every level, even one that is drawn too early to be used
            whole = Visit(case | {"levels": confirmed(case["levels"])})
            self.errors.append(errors := whole.errors(oracle_answer(case)))
            seen.refusals += whole.refusals
            outside = {key: pair for key, pair in errors.items() if abs(pair[0]) > 1 and is_clear(*pair)}
            found = [f"{' '.join(key)} {e:+.2f} (oracle {own:.2f})" for key, (e, own) in outside.items()]
        found += [*seen.broken[:1], *seen.refusals[:1]]
        self.notes += [f"{case['name']}: {'; '.join(found)}"] * bool(found)

    @property
    def judged(self) -> list[tuple[float, float]]:
        return [pair for errors in self.errors for pair in errors.values() if is_clear(*pair)]

    def row(self, name: str) -> str:
        visits = self.visits
        sizes = np.abs(self.judged or [(0, 0)]).max(axis=0)
        seconds = [taken for seen in visits for _, taken in seen.seconds]
        stops = Counter("wrong level" in seen.case["features"] for seen in visits if seen.stopped)
        cells = [len(visits), len(self.errors), *(f"{size:.2f}" for size in sizes)]
        cover = f"{coverage(np.ravel(self.ranks))[1]:.0%}" if self.ranks else ""
        cells += [cover, sum(seen.regimens for seen in visits)]
        cells += [sum(len(seen.broken) for seen in visits), f"{stops[False]}, {stops[True]}"]
        refusals = [text for seen in visits for text in seen.refusals]
        cells += [len(refusals), sum("failed on these inputs" in text for text in refusals)]
        cells += [sum(taken > 1 for taken in seconds), f"{max(seconds, default=0):.2f}"]
        return f"{name:27}" + "".join(f"{cell:>10}" for cell in cells)


def coverage(ranks: np.ndarray) -> tuple[float, float, float]:
    ranks = ranks[~np.isnan(ranks)]
    below, above = np.mean(ranks < 0.05), np.mean(ranks > 0.95)
    return below, 1 - below - above, above


def report(models: list[str], patients: int, compared: int, advised: int, seed: int) -> bool:
    """True if no patient fell short."""
    print(f"{'':27}" + "".join(f"{header:>10}" for header in HEADERS))
    total = Tally()
    for model in models:
        tally, share = Tally(), 4 if "VMAX" in dict(PK_MODEL(model)) else 1
        for index in range(-(-patients // share)):
            # Every other one, so that the third to be compared has a wrong level.
            to_oracle = index % 2 == 0 and index // 2 < -(-compared // share)
            tally.add(simulated(model, seed + index), to_oracle, index < -(-advised // share))
        print(tally.row(model), flush=True)
        for part, values in vars(tally).items():
            getattr(total, part).extend(values)
    visits = total.visits
    print(total.row("all"))
    margin = 196 * (0.09 / len(total.ranks)) ** 0.5
    print(
        f"\n{len(total.ranks)} patients with no wrong level. Chance moves 90% by up to {margin:.1f} points."
    )
    for name, ranks in zip(QUANTITIES, np.transpose(total.ranks), strict=True):
        print("{:8}below {:5.1%}   within {:5.1%}   above {:5.1%}".format(name, *coverage(ranks)))
    outside = sum(abs(error) > 1 for error, _ in total.judged)
    unsure = sum(map(len, total.errors)) - len(total.judged)
    print(f"\n{len(total.judged)} numbers compared, {outside} outside the limits.", end=" ")
    print(f"For {unsure} more the integrator was too unsure to judge.")
    long_texts = Counter(text.partition(":")[0] for seen in visits for text in seen.long_texts)
    print("Cells too long for Excel:", dict(long_texts) or "none")
    counts = [sum(getattr(seen, name) for seen in visits) for name in ("doses", "first_doses")]
    print("{} planned doses checked, {} of them loading or catch-up doses.".format(*counts))
    calls = [call for seen in visits for call in seen.seconds]
    print(f"{len(calls)} calls. Waits:", dict(Counter(name for name, taken in calls if taken > 1)))
    print("Histories:", dict(Counter(each for seen in visits for each in seen.case["features"])))
    print("", *total.notes, sep="\n")
    return not (total.notes or long_texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("patients", nargs="?", type=int, default=30, help="for each model")
    parser.add_argument("--compared", type=int, default=3, help="how many of them go to the integrator")
    parser.add_argument("--advised", type=int, default=30, help="how many of them get dosing advice")
    parser.add_argument("--models", nargs="+", default=[""], metavar="NAME", help="parts of their names")
    parser.add_argument("--seed", type=int, default=0, help="the number of each model's first patient")
    parser.add_argument("--show", metavar="MODEL:NUMBER", help="print one patient's ranges as JSON")
    given = parser.parse_args()
    if given.show:
        model, number = given.show.split(":")
        print(json.dumps(simulated(model, int(number)), ensure_ascii=False))
        return
    models = [model for model in OFF_DIALYSIS if any(part in model for part in given.models)]
    if not report(models, given.patients, given.compared, given.advised, given.seed):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
