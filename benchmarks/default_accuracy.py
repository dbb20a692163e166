"""Default priors against the slow integrator: averaged models, mixture priors, dialysis and long courses.

    python -m benchmarks.default_accuracy [PATIENTS] [--families HD month] [--seed 0]

Errors are shares of the limits in benchmarks.accuracy. A number is "unsure" if the integrator's own standard
error is too large to judge it. "year" has too many effects for it, and is summed on grids.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path

import udfs
from benchmarks.accuracy import remembered
from benchmarks.library import SOURCES, is_clear
from tests.oracle import answers, occasion_grids
from tests.oracle.library import default_prior

NAMES = [*default_prior.FAMILIES, "year"]
WEEKS = 52
Compared = tuple[str, dict[tuple[str, str], tuple[float, float]]]
"""A patient's name; and by quantity and statistic, our error and the integrator's."""


def ward_patients(name: str, seed: int) -> Iterator[Compared]:
    family = default_prior.FAMILIES[name]
    for case in default_prior.patients(family, seed):
        solve = partial(default_prior.oracle_answer, family)
        answer = remembered(solve, case, [*SOURCES, Path(default_prior.__file__)])
        yield case["name"], default_prior.errors(family, case, answer)


def years(seed: int) -> Iterator[Compared]:
    for number in count(seed):
        reference, duration = ((occasion_grids.oral, None), (occasion_grids.carried_over, 0))[number % 2]
        (ranges, rows), errors = reference(WEEKS, number), {}
        for quantity, share, expected in rows:
            regimen = (occasion_grids.DOSE, occasion_grids.INTERVAL, duration) * (quantity == "AUC24")
            error = udfs.PK_ESTIMATE(*ranges, quantity, share, *regimen) - expected
            errors[quantity, str(share)] = error / answers.limit(quantity, str(share), expected, WEEKS), 0.0
        yield f"{reference.__name__}:{number}", errors


def report(names: list[str], patients: int, seed: int) -> bool:
    """Prints a row for each family, then each number outside its limit. True if there is none."""
    row, notes = "{:15}{:>9}{:>9}{:>9}{:>9}{:>9}".format, []
    print(row("", "patients", "judged", "outside", "worst", "unsure"))
    for name in names:
        compared = islice(years(seed) if name == "year" else ward_patients(name, seed), patients)
        numbers = [(who, " ".join(key), *pair) for who, errors in compared for key, pair in errors.items()]
        judged = [number for number in numbers if is_clear(*number[2:])]
        outside = [number for number in judged if abs(number[2]) > 1]
        worst = max(abs(error) for *_, error, _ in judged)
        print(
            row(name, patients, len(judged), len(outside), f"{worst:.2f}", len(numbers) - len(judged)),
            flush=True,
        )
        notes += ["{}, {}: {} {:+.2f} (oracle {:.2f})".format(name, *number) for number in outside]
    print("", *notes, sep="\n")
    return not notes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("patients", nargs="?", type=int, default=8, help="of each family")
    parser.add_argument("--families", nargs="+", choices=NAMES, default=NAMES, metavar="NAME")
    parser.add_argument("--seed", type=int, default=0, help="the number of each family's first patient")
    given = parser.parse_args()
    if not report(given.families, given.patients, given.seed):
        raise SystemExit(1)
