"""Courses of many occasions, and forecasts that resume from the amounts at a checkpoint."""

import numpy as np
import pytest

import udfs
from bayespk_xl.cells.case import read_case
from bayespk_xl.dosing.checks.leave_one_out import LeaveOneOut
from bayespk_xl.dosing.fitting.draws import Draws
from bayespk_xl.dosing.fitting.fit import Fit
from bayespk_xl.dosing.fitting.simulator import Simulator
from bayespk_xl.dosing.fitting.stages import stages
from bayespk_xl.dosing.posterior import posterior
from bayespk_xl.inference import filtered_sampling, importance_sampling
from bayespk_xl.inference.newton import local_mode
from tests.oracle import occasion_grids
from tests.oracle.answers import limit
from tests.oracle.long_courses import course

TACROLIMUS = "tacrolimus-storset-2014"


@pytest.mark.parametrize(
    ("reference", "weeks", "duration"),
    [(occasion_grids.oral, 40, None), (occasion_grids.carried_over, 30, 0)],
)
def test_a_long_course_agrees_with_sums_on_dense_grids(reference, weeks, duration):
    ranges, rows = reference(weeks, seed=11)
    for quantity, probability, expected in rows:
        regimen = (100, 12, duration) if quantity == "AUC24" else ()
        allowed = limit(quantity, str(probability), expected, weeks)
        assert udfs.PK_ESTIMATE(*ranges, quantity, probability, *regimen) == pytest.approx(
            expected, abs=allowed
        )


def random_history(random):
    """Both routes, long infusions and lags, steady states, and a weight that changes."""
    lines = {"V1": "0.5*weight", "KA": 0.3, "F": "weight/100", "LAG": 3, "sd V1": 0.3, "route": "iv, oral"}
    is_saturable = random.random() < 0.4
    lines |= {"VMAX": 60, "KM": 5, "sd VMAX": 0.1} if is_saturable else {"CL": 2, "sd CL": 0.3}
    lines |= dict(list({"Q": 3, "V2": 60, "Q3": 0.5, "V3": 90}.items())[: 2 * random.integers(3)])
    lines |= {"sd LAG": 0.3} if random.random() < 0.3 else {}
    lines |= {"occasion sd F": 0.2, "occasion sd V1": 0.1, "occasion hours": 36, "proportional sd": 0.3}
    doses = [["time", "amount", "duration", "route", "interval", "steady state"]]
    for time in range(0, 312, 12):
        is_oral, is_steady = random.random() < 0.5, random.random() < 0.07
        duration = None if is_oral else random.choice([0, 1, 11 if is_steady else 20]).item()
        steady = [12, "yes"] if is_steady else [None, None]
        doses.append(
            [time + random.choice([0, 10]).item(), 100, duration, "oral" if is_oral else "iv", *steady]
        )
    levels = [["time", "level"], *([time, 3] for time in (30, 72, 100, 130, 215, 290))]
    return read_case(list(map(list, lines.items())), [["time", "weight"], [0, 70], [200, 80]], doses, levels)


@pytest.mark.parametrize("seed", range(12))
def test_resuming_gives_the_levels_and_areas_of_the_whole_history(seed):
    random = np.random.default_rng(seed)
    case = random_history(random)
    fit, times = Fit(case, case.models[0]), [311.0, 320.0, 340.0]
    draws = Draws(fit.subject, random.standard_normal((fit.subject.dimensions, 3)))
    whole = Simulator(fit.subject, case.given, times)
    close = {"rel": 2e-3 if "vmax" in fit.subject.structural else 1e-9}
    assert draws.levels(times) == pytest.approx(draws.along(whole, whole.levels), **close)
    assert draws.exposures(times) == pytest.approx(np.diff(draws.along(whole, whole.areas), axis=0), **close)

    state, predicted = None, []
    between, within = np.split(draws.points, [len(fit.subject.effects)])
    for stage in stages(fit.subject, fit.subject, fit.course.segments):
        levels, state = stage.advance(between, within[stage.effects], state)
        predicted.append(levels)
    assert np.vstack(predicted) == pytest.approx(fit.predictions(draws), **close)


def test_stopping_at_checkpoints_moves_no_fitted_level():
    case = read_case(*course("vancomycin-goti-2018", 6, seed=0, changing=True))
    fit = Fit(case, case.models[0])
    assert len(fit.sample.simulation.states) == 2
    assert np.allclose(fit.predicted, fit.predictions(fit.draws), rtol=1e-10, atol=0)


def test_a_change_of_an_old_dose_is_not_skipped():
    case = read_case(*course("imatinib-widmer-2006", 4, seed=0))
    draws, time = Fit(case, case.models[0]).typical, case.given[-1].time + 1
    doubled = [dose._replace(amount=2 * dose.amount) for dose in case.given]
    assert draws.levels([time], doubled) == pytest.approx(2 * draws.levels([time]), rel=1e-12)


def test_the_mode_is_that_of_newtons_method():
    fit = posterior(read_case(*course(TACROLIMUS, 7, seed=1))).fits[0]
    newton = local_mode(fit.log_density, np.zeros(fit.subject.dimensions))
    assert fit.is_filtered
    assert fit.mode.points[:, 0] == pytest.approx(newton.point, abs=5e-4)


def test_a_level_left_out_is_expected_as_after_a_refit():
    left_out = LeaveOneOut(posterior(read_case(*course(TACROLIMUS, 12, seed=2, changing=True))))
    for place in (0, 6, 11):
        ours, refit = (
            each.predictive.quantiles((0.05, 0.5, 0.95))
            for each in (left_out[place], left_out.refitted(place))
        )
        assert ours == pytest.approx(refit, rel=0.03)


def test_a_long_saturable_course_agrees_with_a_sum_on_a_dense_grid():
    ranges = course("phenytoin-ku-2016", 16, seed=5, every=2)
    case = read_case(*ranges)
    fit = Fit(case, case.models[0])
    mode = local_mode(fit.log_density, np.zeros(3))
    nodes = np.stack(np.meshgrid(*[np.linspace(-9, 9, 31)] * 3)).reshape(3, -1)
    points = mode.point[:, None] + (mode.axes / np.sqrt(mode.curvatures)).dot(nodes)
    weights = np.exp(fit.log_density(points) - mode.log_density)
    for line in ("vmax", "km", "v1"):
        expected = np.average(Draws(fit.subject, points).values(0.0)[line], weights=weights)
        allowed = limit(line.upper(), "mean", expected, 3)
        assert udfs.PK_ESTIMATE(*ranges, line, "mean") == pytest.approx(expected, abs=allowed)


def test_a_long_saturable_sample_keeps_its_own_draws_levels_and_amounts():
    case = read_case(*course("phenytoin-ku-2016", 16, seed=5, every=2))
    fit, times = Fit(case, case.models[0]).thinned(300), [case.now + 5]
    afresh = Draws(fit.subject, fit.sample.points)
    assert fit.predicted == pytest.approx(fit.predictions(afresh), rel=2e-3)
    assert fit.draws.levels(times) == pytest.approx(afresh.levels(times), rel=2e-3)


def test_a_long_saturable_fit_that_misses_its_accuracy_says_what_to_enter(monkeypatch):
    monkeypatch.setattr(importance_sampling, "_LAST_RESORT", 1e-9)
    monkeypatch.setattr(importance_sampling, "_TOLERANCE", 1e-9)
    monkeypatch.setattr("bayespk_xl.dosing.fitting.fit._MOST_DOSES_SOLVED", 1e6)
    assert "marked as steady state" in udfs.PK_ESTIMATE(*course("phenytoin", 64, seed=4, every=8), "KM")


def test_comparing_time_with_numbers_adds_a_step_at_each_and_no_others():
    lines = [["CL", "IF(time>30, 2, 3)"], ["V1", 50], ["sd CL", 0.3], ["proportional sd", 0.2]]
    case = read_case(lines, *course("vancomycin-goti-2018", 4, seed=0)[1:])
    assert Fit(case, case.models[0]).course.breaks == [30]


def test_a_year_of_tacrolimus_gets_advice():
    assert udfs.PK_DOSE_OPTIONS(*course(TACROLIMUS, 52, seed=1))[1]


def test_an_old_level_with_a_slipped_decimal_point_is_named():
    ranges = course(TACROLIMUS, 12, seed=3)
    ranges[3][4][1] /= 10
    severity, _, check, _, row = udfs.PK_CHECKS(*ranges)[1]
    assert (severity, check, row) == ("stop", "implausible level", 5)


def test_a_fit_that_misses_its_accuracy_gives_no_number_and_blames_no_level(monkeypatch):
    monkeypatch.setattr(filtered_sampling, "_MOST_NUMBERS", 2**14)
    assert "so long a course could not be computed" in udfs.PK_ESTIMATE(*course(TACROLIMUS, 9, seed=4), "CL")


@pytest.mark.parametrize("lag", [0.1, 0.3, 0.41, 0.7])
@pytest.mark.parametrize("steady", [None, "yes"])
def test_a_dose_whose_lag_ends_just_as_a_stage_does_counts_once(lag, steady):
    def predicted(shift):
        lines = {"CL": 2, "V1": 50, "KA": 1, "LAG": lag + shift, "sd CL": 0.3, "proportional sd": 0.2}
        lines |= {"occasion sd CL": 0.2, "occasion hours": 24, "route": "oral"}
        doses = [["time", "amount", "interval", "steady state"], [0, 100, steady and 24, steady]]
        doses += [[round(24 * day - lag, 2), 100, None, None] for day in range(1, 9)]
        levels = [["time", "level"], [lag, 1], *([24 * day + 6, 2] for day in range(9))]
        case = read_case(list(map(list, lines.items())), None, doses, levels)
        fit, state, parts = Fit(case, case.models[0]), None, []
        for stage in stages(fit.subject, fit.subject, fit.course.segments):
            part, state = stage.advance(np.zeros((1, 1)), np.zeros((len(stage.effects), 1)), state)
            parts.append(part)
        return np.vstack([*parts, fit.predictions(fit.typical)])

    assert predicted(0.0) == pytest.approx(predicted(1e-6), abs=1e-4)
