"""How far and how soon a trough out of range moves a dose. The expected orders are a ward's."""

import re

import pytest

from tests.choice.test_fit_to_sign import GRAFT, booked, dated
from tests.choice.test_titration_steps import on_tablets
from tests.choice.test_what_to_check import line
from tests.choice.ward import records
from udfs import PK_HEADLINE, PK_NOTE, PK_PLAN_DOSES


def ordered(arguments):
    return float(re.search(r"(?:Change to|Continue) ([\d.]+) mg", PK_HEADLINE(*arguments))[1])


@pytest.mark.parametrize("days", [2, 3, 5])
@pytest.mark.parametrize("level", [2.5, 3.6, 3.9])
def test_a_low_tacrolimus_trough_brings_a_rise_though_the_model_expects_accumulation(days, level):
    arguments = on_tablets("tacrolimus", 4, 12, days, level, **GRAFT)
    assert 5 <= ordered(arguments) <= 6
    assert "probably on target" not in line(PK_NOTE(*arguments), "ASSESSMENT")


def test_a_tacrolimus_trough_after_one_day_is_no_reason_for_a_rise():
    assert ordered(on_tablets("tacrolimus", 4, 12, 1, 3.6, **GRAFT)) == 4


@pytest.mark.parametrize(("level", "dose"), [(700, 175), (950, 175), (1300, 150)])
def test_clozapine_falls_by_one_step_or_by_up_to_a_third_if_its_level_is_toxic(level, dose):
    arguments = on_tablets("clozapine", 200, 12, 14, level)
    assert ordered(arguments) == dose
    assert "psychiatrist" in PK_NOTE(*arguments) and "CAUTION" not in PK_HEADLINE(*arguments)


@pytest.mark.parametrize(
    ("drug", "dose", "interval", "level", "unit"),
    [
        ("linezolid", 600, 12, 13.4, "mg/L"),
        ("posaconazole", 300, 24, 3.4, "mg/L"),
        ("imatinib", 600, 24, 3500, "µg/L"),
    ],
)
def test_a_drug_with_no_hold_level_is_cut_without_waiting_for_an_assay(drug, dose, interval, level, unit):
    arguments = on_tablets(drug, dose, interval, 10, level, unit, age=76, creatinine=1.7)
    assert ordered(arguments) < dose and "old" not in PK_HEADLINE(*arguments)


@pytest.mark.parametrize("level", [5.4, 6])
def test_a_vancomycin_trough_far_too_low_does_not_wait_for_the_next_round(level):
    arguments = dated("vancomycin", 59, [(9, 1000, 1, 12, 5)], [(56.6, level)], age=26, creatinine=0.6)
    doses = records(PK_PLAN_DOSES(*arguments))
    assert doses[0]["time"] % 1 * 24 <= 18
    assert "Leave out any dose ordered for Wed 3 Mar 21:00" in PK_HEADLINE(*arguments)
    assert 1000 + sum(each["amount"] for each in doses[:2]) <= 4500


def test_no_dose_is_brought_forward_that_would_pass_the_daily_limit():
    arguments = dated("vancomycin", 59, [(9, 1000, 1, 12, 5)], [(56.6, 4)], age=26, creatinine=0.6)
    assert "2000 mg IV over 2 h every 12 h, beginning at Wed 3 Mar 21:00" in PK_HEADLINE(*arguments)


@pytest.mark.parametrize(("creatinine", "is_early"), [(1.4, True), (0.6, False)])
def test_poor_kidneys_get_a_vancomycin_level_before_the_second_dose(creatinine, is_early):
    note = PK_NOTE(*dated("vancomycin", 10, age=90, sex="F", weight=50, height=155, creatinine=creatinine))
    assert ("Wait for the result" in note) == is_early
    assert booked(note, "Next level") <= 34 or not is_early


def test_a_hold_in_kidney_injury_is_reviewed_on_the_next_morning_round():
    model, _, doses, levels = dated("tobramycin", 81, [(10, 480, 0.5, 24, 3)], [(79.5, 2.7)])
    patient = [
        ["time", "age", "sex", "weight", "height", "creatinine (mg/dL)", "as of"],
        ["2027-03-01 07:00", 68, "M", 80, 175, 1.0, "2027-03-04 09:00"],
        ["2027-03-04 07:30", None, None, None, None, 1.7, None],
    ]
    assert booked(PK_NOTE(model, patient, doses, levels), "Next level") == 4 * 24 + 6


def test_a_forecast_that_is_kinder_than_simple_proportion_says_so():
    arguments = on_tablets("digoxin", 0.125, 24, 28, 2.6, age=88, creatinine=1.6, indication="AF")
    note = PK_NOTE(*arguments)
    assert "62.5 micrograms" in note and "it would be 1.3 µg/L" in line(note, "Predicted")
    assert "after restarting" in line(note, "Next level")


def test_a_larger_dose_never_follows_hard_on_the_last():
    arguments = dated("vancomycin", 58, [(9, 750, 1, 24, 3)], [(56.5, 6)], age=68, sex="F")
    first, second, *_ = (each["time"] * 24 for each in records(PK_PLAN_DOSES(*arguments)))
    assert first % 24 - 9 >= (second - first) / 2


def test_daptomycin_falls_by_a_step_and_its_first_trough_brings_a_check_of_the_muscles():
    arguments = dated("daptomycin", 46, [(18, 800, 0.5, 24, 2)], [(41.5, 26.5)], weight=68)
    assert 8 * 68 <= ordered(arguments) < 800 and "creatine kinase today" in PK_NOTE(*arguments)


def test_a_seizure_free_patient_keeps_a_dose_with_a_low_level():
    arguments = on_tablets("phenytoin", 200, 24, 21, 6, "mg/L", indication="epilepsy, seizure-free")
    assert PK_HEADLINE(*arguments).startswith("Continue") and "too low" not in PK_HEADLINE(*arguments)


@pytest.mark.parametrize("is_topped_up", [False, True])
def test_a_low_level_after_a_phenytoin_load_brings_one_top_up(is_topped_up):
    doses = [(8, 1000, 0.5), (22, 100, 0.1, 8, 5), *[(56, 400, 0.5)] * is_topped_up]
    model, patient, (header, *rows), levels = dated("phenytoin", 58, doses, [(53.7, 7)])
    note = PK_NOTE(model, patient, [[*header, "route"], *([*row, "iv"] for row in rows)], levels)
    assert ("top-up of 425 mg" in note) != is_topped_up  # under 0.7 × 80 × (15 − 7)
    assert "DOSING NOTE" in note and "no dose is recorded" not in note


def test_infliximab_changes_in_dose_or_in_interval_and_not_in_both():
    healthy = {"albumin (g/L)": 42}
    model, patient, _, levels = dated("infliximab", 50, levels=[(9.5, 19.5)], **healthy)
    doses = [
        ["time", "amount", "duration", "interval", "steady state"],
        ["2027-01-18 10:00", 800, 2, 1008, "yes"],
        ["2027-03-01 10:00", 800, 2, None, None],
    ]
    headline = PK_HEADLINE(model, patient, doses, levels)
    assert headline.startswith("Change") and ("to 800 mg" in headline) != ("every 6 weeks" in headline)


@pytest.mark.parametrize("times", [1.1, 1.35])
@pytest.mark.parametrize(
    ("drug", "dose", "interval", "ceiling", "unit"),
    [
        ("phenobarbital", 210, 24, 40, "mg/L"),
        ("phenytoin", 350, 24, 20, "mg/L"),
        ("valproate", 1000, 12, 100, "mg/L"),
        ("digoxin", 0.25, 24, 0.9, "µg/L"),
        ("clozapine", 250, 12, 600, "µg/L"),
        ("imatinib", 600, 24, 1500, "µg/L"),
        ("posaconazole", 400, 24, 3, "mg/L"),
        ("voriconazole", 300, 12, 5, "mg/L"),
        ("tacrolimus", 5, 12, 12, "µg/L"),
    ],
)
def test_no_model_talks_a_steady_high_trough_into_going_on(drug, dose, interval, ceiling, unit, times):
    arguments = on_tablets(drug, dose, interval, 28, times * ceiling, unit, weight=62, **GRAFT)
    assert PK_HEADLINE(*arguments).startswith(("Change", "Hold"))


def test_a_hold_names_the_high_trough_and_not_the_peak_after_it():
    levels = [(79.75, 1.7), (81, 4.6)]
    arguments = dated(
        "gentamicin", 83, [(8, 80, 0.5, 8, 10)], levels, age=71, creatinine=1.1, indication="synergy"
    )
    assert "The level of 1.7 mg/L at Thu 4 Mar 07:45 is above 1." in PK_HEADLINE(*arguments)
