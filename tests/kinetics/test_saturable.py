"""Michaelis-Menten kinetics, against SciPy's ODE solver and the closed forms that exist."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import wrightomega

from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen
from bayespk_xl.kinetics.saturable import SaturableSimulator, SaturableSteadyState, step_size
from tests.kinetics.ode import solved

VORICONAZOLE = {"vmax": 33.943, "km": 3.03, "v1": 16.14, "q": 12.18, "v2": 43.4, "ka": 0.849, "f": 0.446}
PHENYTOIN = {"vmax": 15.2, "km": 2.41, "v1": 42.0, "ka": 1.5}
THREE = {"vmax": 30.0, "km": 2.0, "cl": 2.0, "v1": 15.0, "q": 20.0, "v2": 20.0, "q3": 3.0, "v3": 25.0}
THREE |= {"ka": 2.0, "f": 0.8, "lag": 0.6}
MODELS = {
    "voriconazole": VORICONAZOLE,
    "phenytoin": PHENYTOIN,
    "three compartments": THREE,
    "Km far above": VORICONAZOLE | {"vmax": 1e7, "km": 1e6},
    "Km far below": {"vmax": 25.0, "km": 0.002, "v1": 20.0, "ka": 1.0},
    "Km far below, two compartments": VORICONAZOLE | {"vmax": 25.0, "km": 0.005},
    "sudden absorption": VORICONAZOLE | {"v1": 80.0, "ka": 100.0},
    "fast exchange and absorption": VORICONAZOLE | {"q": 3000.0, "ka": 60.0},
}
MIXED = [
    DoseEvent(0, 300),
    DoseEvent(6, 200, 2),
    DoseEvent(7, 150, 20),
    DoseEvent(12, 200, oral=True),
    DoseEvent(12.25, 100, oral=True),
    DoseEvent(24, 100),
    DoseEvent(36, 300, oral=True),
]
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def assert_close(actual, expected, tolerance=3e-4, down_to=0.01):
    """Relative, down to a share of the highest concentration."""
    assert_allclose(actual, expected, rtol=tolerance, atol=tolerance * np.max(expected) * down_to)


def lowest(state):
    return state.concentrations(np.atleast_2d(state.time_of_minimum))[0]


def repeated(dose, count):
    return [dose._replace(time=dose.time - n * dose.every, every=0) for n in range(count)]


def scattered(model, draws, spread, seed=0):
    random = np.random.default_rng(seed)
    return {name: value * np.exp(spread * random.uniform(-1, 1, draws)) for name, value in model.items()}


def test_a_bolus_follows_the_lambert_w_solution():
    times = np.linspace(0.5, 70, 40)
    start = 800 / 42 / 2.41
    expected = 2.41 * wrightomega(np.log(start) + start - 15.2 * times / 42 / 2.41)
    assert_close(SaturableSimulator([DoseEvent(0, 800)], [], times).concentrations(PHENYTOIN)[:, 0], expected)


@each_model
def test_mixed_routes_match_the_ode_solver(model):
    times = [60, -3, 0, 6, 8, 8, 24, *np.arange(0.1, 50, 0.7)]
    actual = SaturableSimulator(MIXED, [], times).concentrations(model)[:, 0]
    assert_close(actual, solved(MIXED, [], times, [model]))


SUDDEN = {"cl": 6.0, "vmax": 21.0, "km": 1.15, "v1": 79.0, "q": 15.5, "v2": 103.0, "ka": 100.0, "lag": 0.95}


@settings(max_examples=12)
@given(st.floats(0.01, 20), st.floats(5, 120), st.floats(30, 300), st.booleans())
def test_a_sudden_absorption_matches_the_ode_solver_during_and_after_it(km, vmax, ka, is_watched):
    model = SUDDEN | {"km": km, "vmax": vmax, "ka": ka}
    doses = [DoseEvent(12 * n, 400, oral=True) for n in range(4)] + [DoseEvent(36.5, 100, 2)]
    times = [1.5, 6, 12, 13.5, 24, 37.5, 48, *[0.96, 24.97, 25.02] * is_watched]
    actual = SaturableSimulator(doses, [], times).concentrations(model)[:, 0]
    assert_close(actual, solved(doses, [], times, [model]), down_to=0.1)


@pytest.mark.parametrize("fast", [{"cl": 200.0}, {"q": 200.0}, {"v2": 3.0}], ids=str)
def test_a_sudden_absorption_is_right_beside_a_fast_linear_rate(fast):
    model, times = SUDDEN | {"vmax": 1.0} | fast, [1.3, 2, 13.3, 14]
    doses = [DoseEvent(12 * n, 400, oral=True) for n in range(2)]
    actual = SaturableSimulator(doses, [], times).concentrations(model)[:, 0]
    assert_allclose(actual, solved(doses, [], times, [model]), rtol=1e-4)


def test_an_approximate_solution_of_a_long_run_is_near_the_ode_solvers():
    doses, times = [DoseEvent(12 * n, 300, oral=True) for n in range(40)], [11, 100, 300, 480]
    actual = SaturableSimulator(doses, [], times, tolerance_factor=30).concentrations(SUDDEN)[:, 0]
    assert_allclose(actual, solved(doses, [], times, [SUDDEN]), rtol=3e-3)


def test_the_area_over_sudden_absorptions_is_the_integral_of_the_curve():
    doses = [DoseEvent(12 * n, 200, oral=True) for n in range(3)]
    times = np.union1d(np.linspace(12, 30, 2001), np.add.outer([12.95, 24.95], np.linspace(0, 0.2, 400)))
    area = SaturableSimulator(doses, [], [12, 30]).areas(SUDDEN)[1, 0]
    assert area == pytest.approx(np.trapezoid(solved(doses, [], times.tolist(), [SUDDEN]), times), rel=5e-5)


@pytest.mark.parametrize("vmax", [14.0, 18.0, 25.8, 33.0])
def test_a_fall_that_gathers_speed_does_not_overshoot_zero(vmax):
    model, doses = {"vmax": vmax, "km": 0.0016, "v1": 8.5, "ka": 0.956}, [DoseEvent(0, 130, oral=True)]
    times = np.linspace(0.01, 12, 1200).tolist()
    actual = SaturableSimulator(doses, [], times).concentrations(model)[:, 0]
    assert_close(actual, solved(doses, [], times, [model]), down_to=0.3)


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([VORICONAZOLE, THREE, PHENYTOIN | {"lag": 5.0}]))
def test_parameters_may_differ_by_segment_and_by_draw(seed, model):
    changes, times = [-2.0, 6.5, 12.25, 30.0], [3, 6.5, 12.25, 13, 14, 20, 30, 37, 41, 48]
    parameters = scattered(model, (5, 3), 0.8, seed)
    actual = SaturableSimulator(MIXED, changes, times).concentrations(parameters)
    for draw in range(3):
        segments = [{name: value[n, draw] for name, value in parameters.items()} for n in range(5)]
        assert_close(actual[:, draw], solved(MIXED, changes, times, segments), 5e-4)


@pytest.mark.parametrize(
    "starts",
    [
        [DoseEvent(10, 150, every=12)],
        [DoseEvent(10, 300, 30, every=12)],
        [DoseEvent(10, 150, oral=True, every=8)],
        [DoseEvent(10, 100, oral=True, every=8), DoseEvent(14, 120, 1, every=12)],
    ],
)
def test_a_steady_state_start_is_a_long_run_of_doses(starts):
    segments = [THREE | {"lag": 9.5}, THREE | {"lag": 9.5, "vmax": 20.0, "v1": 18.0}]
    parameters = {name: np.array([[segment[name]] for segment in segments]) for name in THREE}
    later, times = [DoseEvent(22, 250, 1)], [-31, -14, -2, 1, 9, 10, 11, 15, 22, 24, 45]
    with_earlier_repeats = [dose for start in starts for dose in repeated(start, int(300 / start.every))]
    actual = SaturableSimulator(starts + later, [3.0], times).concentrations(parameters)[:, 0]
    assert_close(actual, solved(with_earlier_repeats + later, [3.0], times, segments))


def test_steady_state_rows_that_never_come_round_together_are_refused():
    with pytest.raises(PKError, match="intervals"):
        SaturableSimulator([DoseEvent(0, 100, every=12), DoseEvent(1, 100, every=12.01)], [], [5])


@pytest.mark.parametrize("every", [0, 12])
def test_areas_are_the_integral_of_the_curve(every):
    doses, times = (
        [DoseEvent(0, 200, 2, every=every), DoseEvent(12, 200, oral=True)],
        np.linspace(-30, 30, 6001),
    )
    parameters = THREE | {"cl": np.array([[2.0], [4.0]])}
    curve = SaturableSimulator(doses, [5.0], times).concentrations(parameters)[:, 0]
    expected = [np.trapezoid(curve[: end + 1], times[: end + 1]) for end in (6000, 0, 2000, 3700)]
    actual = SaturableSimulator(doses, [5.0], times[[6000, 0, 2000, 3700]]).areas(parameters)[:, 0]
    assert_close(actual, expected)


@each_model
@pytest.mark.parametrize("regimen", [(130, 12), (130, 12, 2), (100, 12, 30), (100, 8, 0, True)], ids=str)
def test_steady_state_is_the_last_of_many_intervals(model, regimen):
    dose, interval, duration, oral = regimen = Regimen(*regimen)
    if model is PHENYTOIN:
        model = model | {"v1": 3.0}  # so that it settles within the doses below
    state = SaturableSteadyState(model, regimen)
    offsets = np.union1d(np.linspace(0, interval, 1201), np.geomspace(1e-7, 0.5, 300))
    doses = repeated(DoseEvent(0, dose, duration, oral, interval), 25)
    expected = solved(doses, [], offsets.tolist(), [model])
    down_to = 0.3 if model["km"] < 0.01 else 0.01  # a straight fall to nothing has no relative error
    assert_close(state.concentrations(offsets[:, None])[:, 0], expected, 5e-4, down_to)
    summary = [np.trapezoid(expected, offsets) / interval, expected.max(), expected.min()]
    assert_close(np.ravel([state.average, state.maximum, lowest(state)]), summary, 5e-4)
    when = [max(np.ravel(state.time_of_maximum)[0], 1e-7), state.time_of_minimum]
    extremes = np.interp(when, offsets, expected)
    assert_close(extremes, summary[1:], 3e-3)


@pytest.mark.parametrize("share", [0.5, 0.9, 0.99, 0.9999])
def test_close_to_vmax_an_interval_still_clears_one_dose(share):
    state = SaturableSteadyState(PHENYTOIN, Regimen(share * 15.2 * 12, 12, oral=True))
    curve = state.concentrations(np.linspace(0, 12, 2001)[:-1, None])
    assert np.mean(2.41 / (2.41 + curve)) == pytest.approx(1 - share, rel=3e-4)


def test_a_continuous_infusion_settles_where_elimination_equals_its_rate():
    state = SaturableSteadyState(PHENYTOIN | {"vmax": 364.10 / 24}, Regimen(300, 24, 24))
    assert_allclose([lowest(state), state.average, state.maximum], 2.41 * 300 / 64.10, rtol=3e-5)


def test_a_dose_rate_at_or_above_vmax_has_no_steady_state():
    parameters = PHENYTOIN | {"vmax": np.array([9.0, 10.0, 11.0])}
    state = SaturableSteadyState(parameters, Regimen(120, 12, oral=True))
    course = SaturableSimulator([DoseEvent(0, 120, oral=True, every=12)], [], [-5, 5])
    for result in (state.average, state.maximum, lowest(state), *course.concentrations(parameters)):
        assert (result[:2] == np.inf).all() and np.isfinite(result[2])
    assert np.isfinite(SaturableSteadyState(parameters | {"cl": 0.1}, Regimen(120, 12)).maximum).all()


def test_no_doses_give_no_drug():
    assert not SaturableSimulator([], [], [1, 2]).concentrations(PHENYTOIN).any()
    assert not SaturableSimulator([DoseEvent(5, 100)], [], [1, 5]).concentrations(PHENYTOIN).any()
    assert not SaturableSteadyState(PHENYTOIN, Regimen(0, 12)).maximum.any()


def test_asking_for_more_times_changes_nothing():
    parameters = scattered(THREE, 30, 1.0)
    few = SaturableSimulator(MIXED, [], [5, 40]).concentrations(parameters)
    many = SaturableSimulator(MIXED, [], [5, 40, *np.linspace(0, 200, 50)]).concentrations(parameters)
    assert_allclose(few, many[:2], rtol=1e-11)


@pytest.mark.parametrize("model", [VORICONAZOLE, PHENYTOIN, THREE])
def test_absurd_draws_stay_finite_and_leave_the_others_alone(model):
    parameters = scattered(model, 200, 7.0)
    for name, value in model.items():
        parameters[name][0] = value
    course = SaturableSimulator(MIXED, [], [1, 13, 30, 60])
    result = course.concentrations(parameters)
    assert np.isfinite(result).all() and (result >= 0).all()
    assert_close(result[:, 0], solved(MIXED, [], [1, 13, 30, 60], [model]))
    state = SaturableSteadyState(parameters, Regimen(100, 12, oral=True))
    assert (np.array([lowest(state), state.average, state.maximum]) >= 0).all()


@pytest.mark.parametrize("model", [VORICONAZOLE, PHENYTOIN])
@pytest.mark.parametrize(("varied", "every"), [("vmax", 0), ("ka", 0), ("lag", 0), ("km", 12)])
def test_second_differences_across_parameters_are_smooth(model, varied, every):
    doses = [DoseEvent(12 * n, 200, oral=True) for n in range(14)]
    doses[0] = doses[0]._replace(amount=100, every=every)
    centres = scattered(model | {"lag": 0.5}, 6, 0.25)
    parameters = {name: np.repeat(value, 5) for name, value in centres.items()}
    parameters[varied] *= np.tile(np.exp(1e-3 * np.arange(5)), 6)
    logs = np.log(SaturableSimulator(doses, [], [3, 158, 167.5]).concentrations(parameters))
    curvature = np.diff(logs.reshape(3, 6, 5), 2) / 1e-6
    assert_allclose(curvature[..., 0], curvature[..., 2], rtol=0.05, atol=0.02)


def test_a_year_between_doses_leaves_nothing_behind():
    course = SaturableSimulator(
        [DoseEvent(0, 200, oral=True), DoseEvent(8760, 200, oral=True)], [], [3, 8763, 8000]
    )
    first, second, between = course.concentrations(scattered(VORICONAZOLE, 50, 1.0))
    assert_allclose(second, first, rtol=1e-6)
    assert between.max() < 1e-7


@pytest.mark.parametrize("name", THREE)
def test_an_impossible_draw_has_no_curve_and_spoils_no_other(name):
    course = SaturableSimulator(MIXED, [], [14, 40])
    result = course.concentrations(THREE | {name: np.array([[np.nan, THREE[name]]])})
    assert np.isnan(result[:, 0]).all()
    assert_allclose(result[:, 1:], course.concentrations(THREE), rtol=1e-9)


def sample(model, sds, draws=20_000):
    """As a fit gives it: most parameters are the same in all draws."""
    random = np.random.default_rng(draws)
    return model | {name: model[name] * np.exp(sd * random.standard_t(8, draws)) for name, sd in sds.items()}


def one_draw(parameters, draw, segment=0):
    tables = {name: np.atleast_2d(value) for name, value in parameters.items()}
    return {name: table[segment % len(table), draw % table.shape[1]] for name, table in tables.items()}


WIDE = {"vmax": 0.7, "km": 0.9, "f": 0.5}
SAMPLES = {
    "voriconazole": sample(VORICONAZOLE, WIDE),
    "phenytoin": sample(PHENYTOIN | {"lag": 0.5}, {"vmax": 0.2, "km": 0.5, "v1": 0.25}),
    "with a linear clearance": sample(THREE, WIDE),
    "only Vmax varies": sample(VORICONAZOLE, {"vmax": 0.5}),
    "all vary": sample(THREE, dict.fromkeys(THREE, 0.3), 5000),
}
each_sample = pytest.mark.parametrize("parameters", SAMPLES.values(), ids=SAMPLES)


@each_sample
@pytest.mark.parametrize("infused", [0, 3, 8])
def test_a_large_sample_follows_the_ode_solver_across_routes_and_occasions(parameters, infused):
    doses = [DoseEvent(12 * n, 180, 2 * (n < infused), n >= infused) for n in range(8)]
    changes, times = [20.0, 61.0], [-1, 0.25, 11.5, 20, 36, 38, 61, 70, 95]
    occasion = np.random.default_rng(1).lognormal(0, 0.3, len(parameters["vmax"]))
    parameters = parameters | {
        "vmax": parameters["vmax"] * np.array([occasion**0, 1.2 * occasion**0, occasion])
    }
    actual = SaturableSimulator(doses, changes, times).concentrations(parameters)
    for draw in range(0, actual.shape[1], actual.shape[1] // 4):
        segments = [one_draw(parameters, draw, segment) for segment in range(3)]
        assert_close(actual[:, draw], solved(doses, changes, times, segments))


def assert_alike(large, small):
    """Few draws are solved one way and many another. None may be far out, and most must be very close."""
    assert (np.isinf(large) == np.isinf(small)).all()
    large, small = large[np.isfinite(small)], small[np.isfinite(small)]
    errors = np.abs(large - small) / (small + 0.01 * np.median(small))
    assert errors.mean() < 3e-5 and errors.max() < 3e-3


def first_draws(parameters, monkeypatch):
    """Too few for a grid. From now on the steps are short, so that their results are the standard."""
    monkeypatch.setattr(step_size, "_TOLERANCE", 3e-6)
    return {name: value[:250] if np.ndim(value) else value for name, value in parameters.items()}


@each_sample
@pytest.mark.parametrize("every", [0, 12])
def test_a_large_sample_has_the_levels_and_areas_of_a_small_one(parameters, every, monkeypatch):
    doses = [
        DoseEvent(0, 150, oral=True, every=every),
        *(DoseEvent(12 * n, 200, oral=True) for n in range(1, 6)),
    ]
    levels, areas = SaturableSimulator(doses, [], [-5, 14, 71]), SaturableSimulator(doses, [], [50, 74])
    large = levels.concentrations(parameters), areas.areas(parameters)[1]
    few = first_draws(parameters, monkeypatch)
    assert_alike(large[0][:, :250], levels.concentrations(few))
    assert_alike(large[1][:250], areas.areas(few)[1])


@each_sample
@pytest.mark.parametrize("regimen", [Regimen(160, 12, 2), Regimen(170, 12, oral=True)], ids=["iv", "oral"])
def test_a_large_sample_has_the_steady_state_of_a_small_one(parameters, regimen, monkeypatch):
    def measures(state):
        at_peak = state.concentrations(np.atleast_2d(state.time_of_maximum))
        return np.vstack(
            [state.average, state.maximum, at_peak, state.concentrations(np.array([[0.0], [5.0]]))]
        )

    large = measures(SaturableSteadyState(parameters, regimen))
    small = measures(SaturableSteadyState(first_draws(parameters, monkeypatch), regimen))
    assert_alike(large[:, :250], small)
    assert_alike(small[2], small[1])


def test_no_drug_shows_before_a_lag_has_ended():
    parameters = sample(VORICONAZOLE | {"lag": 1.0}, {"vmax": 0.5, "lag": 0.3}, 300)
    levels = SaturableSimulator([DoseEvent(0, 200, oral=True)], [], [1.0]).concentrations(parameters)[0]
    assert ((levels > 0) == (parameters["lag"] < 1)).all()


def test_a_vast_km_gives_linear_kinetics():
    course = SaturableSimulator([DoseEvent(0, 100)], [], [1, 10])
    levels = course.concentrations({"vmax": 2e15, "km": 1e15, "v1": 10.0})
    assert_close(levels[:, 0], 10 * np.exp([-0.2, -2]))
