"""Vancomycin and the aminoglycosides, as wards dose them. Hours count from midnight on a Monday."""

import random

import pytest

from tests.choice.test_fit_to_sign import booked, dated
from tests.choice.ward import INJURED, case, items, records
from udfs import PK_DOSE_OPTIONS, PK_HEADLINE, PK_NOTE, PK_PLAN, PK_PLAN_DOSES

HARTFORD = {6: (7.6, 11.0, 13.0), 10: (4.7, 6.8, 8.65), 14: (1.8, 2.6, 4.3)}
"""The upper limits for every 24, 36 and 48 h, at hours after 7 mg/kg."""


@pytest.mark.parametrize("drug", ["gentamicin", "tobramycin"])
@pytest.mark.parametrize("seed", range(8))
def test_a_first_level_gets_hartfords_interval_at_the_same_dose(drug, seed):
    rng = random.Random(seed)
    hours, band, dose = rng.choice(list(HARTFORD)), rng.randrange(3), rng.choice([400, 480, 560])
    limits = (HARTFORD[hours][0] / 2, *HARTFORD[hours])
    level = rng.uniform(limits[band], limits[band + 1]) * dose / 560
    arguments = dated(drug, 24, [(9, dose, 0.5)], [(9 + hours, level)], age=rng.randrange(30, 70))
    first = records(PK_DOSE_OPTIONS(*arguments))[0]
    assert (first["dose"], first["interval"]) == (dose, (24, 36, 48)[band])


def test_a_level_above_hartfords_top_line_holds_and_never_raises_the_dose():
    arguments = dated("gentamicin", 22, [(9, 400, 0.5)], [(19, 8)], age=70, creatinine=1.3)
    assert "too high for any interval" in PK_NOTE(*arguments) and PK_HEADLINE(*arguments).startswith("Hold")
    assert records(PK_DOSE_OPTIONS(*arguments))[0]["dose"] <= 400


def test_two_levels_that_are_on_target_by_hand_keep_tobramycin():
    """They halve every 2.6 h, so the level at 1 h was 22."""
    young = {"age": 22, "weight": 52, "height": 163, "sex": "F", "indication": "cystic fibrosis"}
    arguments = dated(
        "tobramycin", 44, [(9, 520, 0.5, 24, 2)], [(35, 17), (41, 3.4)], creatinine=0.6, **young
    )
    assert "Continue 520 mg" in PK_HEADLINE(*arguments)


def test_a_longer_interval_names_the_dose_to_leave_out_and_waits_for_a_trough():
    doses, levels = [(9, 80, 0.5, 12, 5)], [(56.7, 1.4), (58, 4.2)]
    arguments = dated("gentamicin", 59, doses, levels, age=68, indication="endocarditis")
    note = PK_NOTE(*arguments)
    assert "Change to 80 mg IV over 30 min every 24 h. Leave out any dose ordered for Wed 3 Mar 21:00" in note
    assert "If it is 1 mg/L or less" in note and 77 <= booked(note, "Next level") <= 79


@pytest.mark.parametrize("trough", [11, 12.5, 14])
def test_vancomycin_with_an_ordinary_trough_continues_and_is_not_measured_the_next_day(trough):
    arguments = dated("vancomycin", 58, [(9, 2000, 2), (21, 1000, 1, 12, 4)], [(56.6, trough)])
    note = PK_NOTE(*arguments)
    assert "Continue 1000 mg" in note and "Dose times: 09:00 and 21:00" in note
    assert booked(note, "Next level") >= 56.6 + 34


def test_a_dose_that_is_an_hour_late_does_not_move_the_rest():
    arguments = dated("vancomycin", 58, [(9, 1000, 1, 12, 4)], [(56.6, 12)])
    assert [round(row["time"] * 24) % 24 for row in records(PK_PLAN_DOSES(*arguments))[:3]] == [10, 21, 9]


def test_a_first_dose_far_short_of_the_load_is_made_up_now_within_the_load():
    arguments = dated("vancomycin", 14, [(10, 1000, 1)], weight=90, height=190)
    plan = items(PK_PLAN(*arguments))
    assert plan["start"]["text"].endswith("14:00") and 1000 + plan["catch-up dose"]["value"] <= 3000


def test_a_raised_dose_is_measured_only_after_it_has_been_given_twice():
    note = PK_NOTE(*dated("vancomycin", 58, [(9, 1000, 1, 12, 5)], [(56.6, 7)]))
    assert "at Wed 3 Mar 21:00" in note and booked(note, "Next level") == 93


def test_a_note_in_kidney_injury_forecasts_no_steady_state():
    note = PK_NOTE(*INJURED)
    assert "Chance" not in note and "steady state" not in note and "nephrotoxin" in note


def test_creatinine_is_daily_in_intensive_care():
    arguments = dated("vancomycin", 58, [(9, 1000, 1, 12, 5)], [(56.6, 12)], setting="intensive care")
    assert booked(PK_NOTE(*arguments), "Next creatinine") <= 58 + 24


def test_the_latest_level_drawn_during_an_infusion_changes_no_dose_until_it_is_confirmed():
    doses = [(9, 1250, 1.5, 12, 5)]
    asked, confirmed = (dated("vancomycin", 59, doses, [(57.75, 36, said)]) for said in (None, "yes"))
    assert PK_HEADLINE(*asked).startswith("Stop") and "during an infusion" in PK_HEADLINE(*asked)
    assert not PK_HEADLINE(*confirmed).startswith("Stop")


@pytest.mark.parametrize("trough", [5, 7, 19, 21, 23])
def test_a_changed_vancomycin_dose_aims_well_inside_the_target(trough):
    arguments = dated("vancomycin", 81, [(9, 1000, 1, 12, 6)], [(80, trough)], age=65)
    assert 410 < records(PK_DOSE_OPTIONS(*arguments))[0]["AUC24"] < 590


def test_after_a_load_with_poor_kidneys_the_next_dose_comes_before_the_level_runs_low():
    arguments = dated("vancomycin", 40, [(15, 2000, 2)], [(38, 15.8)], age=77, weight=92, creatinine=2.8)
    assert "catch-up" not in PK_HEADLINE(*arguments) and "Tue 2 Mar" in PK_HEADLINE(*arguments)


def test_a_nomograms_dose_keeps_its_time_but_waits_for_a_level_if_the_fit_is_in_doubt():
    note = PK_NOTE(*dated("gentamicin", 22, [(11, 560, 1)], [(20, 7.2)], age=70, creatinine=1.2))
    assert "If it is 1 mg/L or less, give that dose at Tue 2 Mar 23:00. If not, hold." in note
    assert booked(note, "Next level") == 45


def test_a_peak_that_the_protocol_asks_for_has_its_time():
    note = PK_NOTE(*dated("amikacin", 10))
    assert "draw again after that dose starts: Tue 2 Mar 11:00 (1 h)" in note


def test_doses_two_days_apart_are_checked_by_a_trough():
    baby = {
        "age": None,
        "gestational age (weeks)": 28,
        "postnatal age (days)": 2,
        "weight": 1.1,
        "height": 37,
    }
    note = PK_NOTE(*dated("gentamicin", 56, [(9, 5.5, 0.5)], [(10, 8.8), (55, 0.9)], creatinine=0.85, **baby))
    assert "every 48 h" in note and booked(note, "Next level") == 9 + 3 * 48 - 2


def test_in_kidney_injury_a_trough_over_the_resume_level_holds():
    model, patient, doses, _ = INJURED
    levels = [["time", "level (mg/L)"], [45.5, 22]]
    assert "Give no further dose" in PK_HEADLINE(model, patient, doses, levels)


def test_with_steady_kidneys_a_trough_under_the_hold_level_brings_a_cut_and_no_hold():
    arguments = dated("vancomycin", 59, [(9, 1500, 1.5, 12, 5)], [(56.5, 21)])
    assert PK_HEADLINE(*arguments).startswith("Change")


def test_a_low_peak_raises_the_dose_at_least_in_proportion():
    arguments = dated("amikacin", 35.5, [(13, 1200, 0.5)], [(14, 30), (35, 1.2)])
    assert records(PK_DOSE_OPTIONS(*arguments))[0]["dose"] >= 1200 * 35 / 30
    assert "levels put the peak under its target" in PK_NOTE(*arguments)


def test_a_creeping_creatinine_is_pointed_out():
    patient = [
        ["time", "age", "sex", "weight", "creatinine (mg/dL)", "as of"],
        [0, 60, "M", 80, 1.0, 70],
        [68, None, None, None, 1.28, None],
    ]
    note = PK_NOTE(*case("vancomycin", patient, [(0, 1000, 1, 12, 6)], [(59.5, 13)]))
    assert "Creatinine is up 28%, from 1.00 mg/dL" in note and "kidney injury" not in note


def test_a_peak_that_is_low_by_hand_is_never_cut():
    """The levels halve every 1.9 h, so the level at 1 h was 18.5."""
    child = {"age": 13, "weight": 38, "height": 149, "sex": "F", "indication": "cystic fibrosis"}
    arguments = dated(
        "tobramycin", 44, [(10, 380, 0.5, 24, 2)], [(36, 12.9), (42, 1.5)], creatinine=0.5, **child
    )
    assert records(PK_DOSE_OPTIONS(*arguments))[0]["dose"] >= 380 * 20 / 18.5


def test_a_newborns_high_trough_lengthens_the_interval_and_keeps_the_dose():
    baby = {
        "age": None,
        "gestational age (weeks)": 31,
        "postnatal age (days)": 1,
        "weight": 1.6,
        "height": 41,
    }
    first = records(
        PK_DOSE_OPTIONS(*dated("gentamicin", 39, [(4, 8, 0.5)], [(38, 2.4)], creatinine=0.9, **baby))
    )[0]
    assert first["interval"] == 48 and first["dose"] >= 4 * 1.6


def test_a_hold_gives_one_time_for_its_level():
    note = PK_NOTE(*dated("vancomycin", 58, [(9, 1500, 1.5, 12, 4)], [(56.5, 40)], creatinine=1.6))
    assert "repeat the level by Thu 4 Mar 06:00" in note and booked(note, "Next level") == 78


def test_the_next_dose_waits_for_a_repeat_of_a_high_level_that_is_excluded():
    arguments = dated("vancomycin", 59, [(9, 1000, 1, 12, 5)], [(56.4, 58, None, "yes")])
    note = PK_NOTE(*arguments)
    assert "is excluded, and must be repeated" in note and "If not, hold" in note
    assert booked(note, "Next level") == 67


def own(**limits):
    return None, [["limit", "value"], *([name.replace("_", " "), value] for name, value in limits.items())]


def test_a_hospitals_first_regimen_follows_the_load_where_the_protocol_has_no_table():
    headline = PK_HEADLINE(*dated("vancomycin", 9), *own(first_dose_per_kg=12.5, first_interval=24))
    assert "loading dose" in headline and "then 1000 mg IV over 1 h every 24 h" in headline


def test_a_hospitals_first_regimen_follows_a_protocols_loads():
    headline = PK_HEADLINE(*dated("teicoplanin", 9), *own(first_dose_per_kg=10))
    assert "Load with" in headline and "Then give 800 mg" in headline


def test_a_cap_on_the_load_with_no_unit_is_not_taken_for_a_few_milligrams():
    assert "For mg/kg, say so" in PK_HEADLINE(*dated("vancomycin", 9), *own(max_load=30))


def test_above_hartfords_top_line_the_interval_is_its_longest():
    arguments = dated("gentamicin", 22, [(9, 560, 0.5)], [(18, 10)], age=60)
    assert records(PK_DOSE_OPTIONS(*arguments))[0]["interval"] == 48
