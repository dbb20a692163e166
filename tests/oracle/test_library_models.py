"""A few ward patients under library models. `python -m benchmarks.library` runs hundreds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.library.data import OFF_DIALYSIS, rules, stand_ins
from tests.oracle import kinetics
from tests.oracle.library import default_prior
from tests.oracle.library.limits import Limits
from tests.oracle.library.patients import simulated
from tests.oracle.library.problem import QUANTITIES, LibraryProblem
from tests.oracle.library.visit import Visit, oracle_answer
from tests.oracle.test_oracle import LINEAR, as_arrays


@pytest.mark.parametrize("dose", [kinetics.Dose(0, 200, 2, False), kinetics.Dose(0, 200, 0, True)])
def test_the_oracle_starts_at_steady_state_as_after_many_doses(dose):
    earlier, times, stretches = (
        [dose._replace(time=-12 * n) for n in range(80, -1, -1)],
        [0, 1, 9],
        [as_arrays(LINEAR)],
    )
    expected = kinetics.concentrations(earlier, [], times, stretches)
    assert_allclose(kinetics.concentrations([dose], [], times, stretches, 12), expected, rtol=1e-8)


@pytest.mark.parametrize("model", [model for model in OFF_DIALYSIS if not stand_ins(model)])
def test_the_typical_patient_is_the_same_by_the_oracles_own_arithmetic(model):
    case = simulated(model, 1)
    problem, visit = LibraryProblem(case), Visit(case | {"levels": None})
    expected = problem.quantities(np.zeros((problem.effects, 1)))[:, 0]
    assert_allclose([visit.ask(name, "mode") for name in QUANTITIES], expected, rtol=1e-3)


@pytest.mark.parametrize("model", ["gentamicin-fuchs-2014", "imatinib-widmer-2006", "vancomycin-colin-2019"])
def test_the_posterior_is_within_the_limits_of_the_oracle(model):
    visit = Visit(simulated(model, 0))
    errors = visit.errors(oracle_answer(visit.case, 2**13))
    assert len(errors) > 15 and max(abs(error) for error, _ in errors.values()) < 1


@pytest.mark.parametrize("model", OFF_DIALYSIS)
def test_advice_keeps_to_the_limits_and_is_not_refused(model):
    visit = Visit(simulated(model, 2))
    visit.advise()
    assert visit.regimens or not rules(model).first_dose
    assert not visit.broken and not visit.refusals


def test_the_check_of_limits_finds_what_breaks_them():
    case = simulated("vancomycin-goti-2018", 2) | {"limits": None}
    limits, dose = Limits(case), {"amount": 3250, "duration": 1, "route": "iv"}
    assert (
        len([*limits.of_regimen(dose | {"dose": 2600, "interval": 6})]) == 5
    )  # step, rate, dose, interval, day
    assert any("a load" in phrase for phrase in limits.of_plan([dose | {"time": 1000}], loaded=True))


@pytest.mark.parametrize("name", ["adult", "HD", "CRRT", "PD"])
def test_the_default_prior_is_within_the_limits_of_the_oracle(name):
    family = default_prior.FAMILIES[name]
    case = next(default_prior.patients(family, 0))
    errors = default_prior.errors(family, case, default_prior.oracle_answer(family, case, 2**12))
    assert len(errors) > 15 and max(abs(error) for error, _ in errors.values()) < 1
