"""Lines that change with `time`. Expected values are from SciPy's ODE solver on the equations themselves."""

from itertools import pairwise

import numpy as np
import pytest
from numpy import exp
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

import udfs
from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.fitting.draws import Draws
from bayespk_xl.dosing.fitting.simulator import Simulator
from bayespk_xl.dosing.fitting.subject import Subject
from bayespk_xl.dosing.records import Dose, Patient
from bayespk_xl.models.language import library_model, parse_models
from tests.dosing.patients import case, typical_level

BASE = {"CL": 4, "V1": 50, "KA": 1.2, "Q": 6, "V2": 30, "F": 1}
DOSES = (Dose(0, 1000, 0, "iv"), Dose(7, 500, 0, "oral"), Dose(19, 800, 2, "iv"), Dose(31, 500, 0, "oral"))
TIMES = [0.3, 3, 7.4, 12, 20, 26.5, 31.2, 45]


def subject_of(lines, doses=DOSES, **covariates):
    rows = [*(BASE | lines).items(), ("proportional sd", 0.1), ("route", "iv, oral")]
    patient = Case(parse_models(rows), Patient.of(**covariates), doses)
    return Subject(patient, patient.models[0])


def by_ode(at):
    """The levels at TIMES, and the area up to the last."""

    def slopes(time, amounts):
        p = BASE | {"VMAX": 0, "KM": 1} | at(time)
        c, absorbed = amounts[0] / p["V1"], p["KA"] * amounts[2]
        moved = p["Q"] * (c - amounts[1] / p["V2"])
        cleared = p["CL"] * c + p["VMAX"] * c / (p["KM"] + c)
        return [400 * (19 < time < 21) + absorbed - cleared - moved, moved, -absorbed, c]

    amounts, levels = np.array([1000.0, 0, 0, 0]), []
    for start, end in pairwise(sorted({0, 7, 19, 21, 31, *TIMES})):
        amounts[2] += 500 * (BASE | at(start))["F"] * (start in (7, 31))
        amounts = solve_ivp(slopes, (start, end), amounts, rtol=1e-8, atol=1e-9, max_step=0.2).y[:, -1]
        levels += [amounts[0] / (BASE | at(end))["V1"]] * (end in TIMES)
    return levels, amounts[3]


def test_a_clearance_that_falls_within_hours():
    ranges = case(CL="8*(1-0.8*time/(time+2))", V1=50)
    assert typical_level(ranges, 3) == pytest.approx(20 * exp(-0.16 * (0.6 + 1.6 * np.log(2.5))), rel=2e-4)


@pytest.mark.parametrize(
    ("lines", "at"),
    [
        ({"CL": "8*(1-0.8*time/(time+2))"}, lambda t: {"CL": 8 * (1 - 0.8 * t / (t + 2))}),
        ({"CL": "2+60*EXP(-5*time)"}, lambda t: {"CL": 2 + 60 * exp(-5 * t)}),
        ({"CL": "9*time/(time+1)+0.01"}, lambda t: {"CL": 9 * t / (t + 1) + 0.01}),
        ({"CL": "4+30*EXP(-(((time-15)/0.4)^2))"}, lambda t: {"CL": 4 + 30 * exp(-(((t - 15) / 0.4) ** 2))}),
        ({"CL": "IF(time^2>200, 12, 3)"}, lambda t: {"CL": 12 if t * t > 200 else 3}),
        ({"V1": "20+40*(1-EXP(-time/3))"}, lambda t: {"V1": 20 + 40 * (1 - exp(-t / 3))}),
        ({"KA": "0.1+time/10", "V2": "10+time"}, lambda t: {"KA": 0.1 + t / 10, "V2": 10 + t}),
        ({"F": "1-0.8*time/(time+9)"}, lambda t: {"F": 1 - 0.8 * t / (t + 9)}),
        ({"VMAX": "20+90*EXP(-time/4)", "KM": 5}, lambda t: {"VMAX": 20 + 90 * exp(-t / 4), "KM": 5}),
        ({"VMAX": "IF(time^2>200, 90, 9)", "KM": 5}, lambda t: {"VMAX": 90 if t * t > 200 else 9, "KM": 5}),
        ({"VMAX": "0.01+20*time^0.5", "KM": 1}, lambda t: {"VMAX": 0.01 + 20 * t**0.5, "KM": 1}),
        (
            {"VMAX": "20+90/(MAX(time-1, 0)+1)", "KM": "2+time/9"},
            lambda t: {"VMAX": 20 + 90 / (max(t - 1, 0) + 1), "KM": 2 + t / 9},
        ),
    ],
)
def test_levels_and_exposure_follow_the_equations(lines, at):
    draws = Draws(subject_of(lines), np.zeros((1, 1)))
    levels, area = by_ode(at)
    assert_allclose(draws.levels(TIMES)[:, 0], levels, rtol=5e-4)
    assert draws.exposures([0, TIMES[-1]]).item() == pytest.approx(area, rel=5e-4)
    assert draws.levels(TIMES[:2])[1] == pytest.approx(draws.levels(TIMES)[1], rel=1e-9)


@pytest.mark.parametrize("effect", [-2.0, 0.7, 2.5])
def test_a_change_whose_timing_varies_between_patients(effect):
    subject = subject_of({"CL": "2+8*time^8/(time^8+T50^8)", "T50": 14, "sd T50": 0.3})
    half = 14 * exp(0.3 * effect)
    expected, _ = by_ode(lambda t: {"CL": 2 + 8 * t**8 / (t**8 + half**8)})
    assert_allclose(Draws(subject, np.array([[effect]])).levels(TIMES)[:, 0], expected, rtol=5e-4)


@pytest.mark.parametrize("effect", [-2.0, 2.5])
@pytest.mark.parametrize("line", ["T50", "VMAX"])
def test_a_vmax_that_falls_differently_in_each_patient(line, effect):
    subject = subject_of({"VMAX": "20+90*T50/(time+T50)", "KM": 3, "T50": 4, f"sd {line}": 0.3})
    half, size = (4 * exp(0.3 * effect), 1) if line == "T50" else (4, exp(0.3 * effect))
    expected, _ = by_ode(lambda t: {"VMAX": size * (20 + 90 * half / (t + half)), "KM": 3})
    assert_allclose(Draws(subject, np.array([[effect]])).levels(TIMES)[:, 0], expected, rtol=5e-4)


def test_a_vmax_that_falls_alike_in_all_patients_takes_few_steps():
    subject = subject_of({"VMAX": "20+90*EXP(-time/4)", "KM": 3, "sd VMAX": 0.3})
    assert len(Simulator(subject, subject.case.given, [48]).breaks) < 20


def test_a_change_that_a_flag_switches_on():
    subject = subject_of({"CL": "4+induced*time/2"}, induced=[(0, 0), (22, 1)])
    expected, _ = by_ode(lambda t: {"CL": 4 + (t > 22) * t / 2})
    assert_allclose(Draws(subject, np.zeros((1, 1))).levels(TIMES)[:, 0], expected, rtol=5e-4)


def test_the_observed_level_and_its_error_are_those_of_the_very_time():
    subject = subject_of({"observed": "C*(1+time)", "additive sd": "1+time"})
    expected = np.multiply(by_ode(lambda t: {})[0], np.add(TIMES, 1))
    assert_allclose(Draws(subject, np.zeros((1, 1))).levels(TIMES)[:, 0], expected, rtol=1e-5)
    assert_allclose(
        Simulator(subject, subject.case.given, TIMES).error_model().additive.ravel(), np.add(TIMES, 1), 1e-5
    )


def test_f_follows_a_covariate_at_the_moment_of_the_dose():
    subject = subject_of({"F": "x"}, x=[(0, 1), (7, 0.2), (31, 0.9), (40, 0.1)])
    expected, _ = by_ode(lambda t: {"F": 0.2 if t < 31 else 0.9})
    assert_allclose(Draws(subject, np.zeros((1, 1))).levels(TIMES)[:, 0], expected, rtol=1e-6)


def test_steps_are_short_only_where_something_moves():
    subject = subject_of({"CL": "4+4*EXP(-time)"})
    breaks = np.array(Simulator(subject, subject.case.given, [480]).breaks)
    assert list(breaks[breaks > 24]) == list(range(36, 480, 12))
    assert not library_model("busulfan-shukla-2020").continuous_in_time


def test_a_log_with_no_base_asks_which_is_meant():
    message = udfs.PK_ESTIMATE(*case(CL="EXP(LOG(4.5)+0.75*LOG(weight/70))"), "CL")
    assert message.startswith("#PK: ") and "LN" in message and "LOG10" in message
