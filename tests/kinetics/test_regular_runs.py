"""Long runs of equal doses, which the solvers do not take one by one, against SciPy's ODE solver."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from bayespk_xl.kinetics.inputs import DoseEvent
from bayespk_xl.kinetics.linear import LinearSimulator
from bayespk_xl.kinetics.saturable import SaturableSimulator


def solved(given, doses, times):
    """The concentrations and the areas, for one draw."""

    def slopes(_, amounts, infusion):
        central, side, gut, _ = amounts
        level = central / given["v1"]
        outward = given.get("q", 0) * (level - side / given.get("v2", 1))
        cleared = level * (given.get("cl", 0) + given.get("vmax", 0) / (given.get("km", 1) + level))
        return [infusion + given["ka"] * gut - outward - cleared, outward, -given["ka"] * gut, level]

    arrivals = {dose.time + given["lag"]: dose.amount * given["f"] for dose in doses if dose.oral}
    infused = [dose for dose in doses if not dose.oral]
    edges = {0, *times, *arrivals, *(dose.time + end for dose in infused for end in (0, dose.duration))}
    amounts, found = np.zeros(4), {}
    for start, end in pairwise(sorted(edges)):
        amounts[2] += arrivals.get(start, 0)
        rate = sum(d.amount / d.duration for d in infused if d.time <= start < d.time + d.duration)
        solution = solve_ivp(slopes, (start, end), amounts, "LSODA", args=(rate,), rtol=1e-8, atol=1e-8)
        amounts = solution.y[:, -1]
        found[end] = amounts[0] / given["v1"], amounts[3]
    return np.array([found[time] for time in times]).T


def random_course(random, saturable):
    """Three regimens, and draws that range from a quick washout to no steady state."""
    interval, oral = random.choice([12.0, 24.0]).item(), random.random() < 0.7
    amounts = np.repeat(200 * random.uniform(0.5, 1.5, 3), random.integers(12, 35, 3)).tolist()
    doses = [DoseEvent(n * interval, amount, 0.0 if oral else 1.0, oral) for n, amount in enumerate(amounts)]
    typical = {"v1": 70, "f": 0.8} | ({"vmax": 300 / interval, "km": 4} if saturable else {"cl": 2})
    shared = {"ka": random.choice([0.1, 0.5, 100]).item(), "lag": random.choice([0, 0.9, 30]).item()}
    typical |= {"q": random.choice([1, 15]).item(), "v2": 100} if random.random() < 0.6 else {}
    typical |= {"lag": 1} if random.random() < 0.2 else {}
    parameters = shared | {name: value * random.lognormal(0, 0.6, 30) for name, value in typical.items()}
    return doses, parameters, np.sort(random.uniform(60, len(doses) * interval, 4)).tolist()


def draw(parameters, place):
    return {name: value[place] if np.ndim(value) else value for name, value in parameters.items()}


@pytest.mark.parametrize("seed", range(10))
def test_saturable_levels_in_long_runs_are_those_of_an_ode_solver(seed):
    doses, parameters, times = random_course(np.random.default_rng(seed), saturable=True)
    levels = SaturableSimulator(doses, [], times).concentrations(parameters)
    for place in (0, np.argmin(parameters["vmax"])):
        expected, _ = solved(draw(parameters, place), doses, times)
        assert levels[:, place] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_linear_levels_and_areas_in_long_runs_are_those_of_an_ode_solver(seed):
    doses, parameters, times = random_course(np.random.default_rng(seed), saturable=False)
    simulator, (levels, areas) = LinearSimulator(doses, [], times), solved(draw(parameters, 0), doses, times)
    assert simulator.concentrations(parameters)[:, 0] == pytest.approx(levels, rel=1e-6)
    assert simulator.areas(parameters)[:, 0] == pytest.approx(areas - areas[0], rel=1e-6)


@pytest.mark.parametrize("is_saturable", [False, True])
@pytest.mark.parametrize("lag", [0.1, 0.3, 0.41, 1 / 3])
def test_a_dose_counts_once_if_its_lag_ends_just_at_a_time_that_is_asked_for(lag, is_saturable):
    """In floating point, a time less the dose's may be a little over or under the lag."""
    given = {"v1": 50.0, "ka": 1.0, "f": 1.0, "lag": lag} | (
        {"vmax": 90.0, "km": 20.0} if is_saturable else {"cl": 4.0}
    )
    doses = [DoseEvent(time, 100.0, 0.0, True) for time in (0.7, 11.59, 23.9, 35.7, 48.0, 60.1, 71.59)]
    times = [*(dose.time + lag for dose in doses), 80.0]
    simulator = (SaturableSimulator if is_saturable else LinearSimulator)(doses, [], times)
    found = simulator.concentrations(
        {name: np.array([value]) if name == "v1" else value for name, value in given.items()}
    )
    assert found[:, 0] == pytest.approx(solved(given, doses, times)[0], rel=1e-3, abs=1e-6)
