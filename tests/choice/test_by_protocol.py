"""First doses, series of levels and rescue that a protocol sets. Hours count from midnight on a Monday."""

import pytest

import bayespk_xl as pk
from bayespk_xl.cells.policy.targets import read_targets
from bayespk_xl.cohort.ward import review
from tests.choice.test_fit_to_sign import booked, dated
from tests.choice.ward import COURSE, adult, case, records
from udfs import PK_HEADLINE, PK_NEXT_LEVEL, PK_NOTE


@pytest.mark.parametrize(
    ("indication", "order", "trough_day"),
    [("cellulitis", "3 doses of 500 mg", 3), ("osteomyelitis", "5 doses of 1000 mg", 4)],
)
def test_teicoplanin_is_loaded_by_weight_and_measured_on_day_four_or_five(indication, order, trough_day):
    note = PK_NOTE(*dated("teicoplanin", 9, indication=indication))
    assert f"Load with {order}" in note and booked(note, "Next level") == 24 * trough_day + 9


def test_poor_kidneys_do_not_cut_the_load():
    headline = PK_HEADLINE(*dated("teicoplanin", 9, creatinine=2.5))
    assert "3 doses of 500 mg" in headline and "from day 5" in headline


def test_a_load_that_is_begun_is_finished_at_its_own_amount():
    headline = PK_HEADLINE(*dated("teicoplanin", 23, [(9, 400, 0.5, 12, 2)]))
    assert "1 more dose of 400 mg" in headline and "every 24 h, from Wed 3 Mar 09:00" in headline


def test_voriconazoles_load_is_not_kept_up():
    headline = PK_HEADLINE(*dated("voriconazole", 25, [(9, 450, 2), (21, 450, 2)]))
    assert "Loading is complete. Go on with 300 mg" in headline and "Tue 2 Mar 09:00" in headline


@pytest.mark.parametrize("doses", [[(9, 200, 2), (21, 200, 2)], [(9, 450, 2)]])
def test_doses_that_left_the_protocol_are_not_led_on_by_it(doses):
    assert "Load" not in PK_HEADLINE(*dated("voriconazole", 26, doses))


@pytest.mark.parametrize(("age", "creatinine", "dose"), [(55, 1, 125), (85, 0.8, 62.5), (55, 2.5, 62.5)])
def test_digoxin_starts_by_age_and_kidneys(age, creatinine, dose):
    assert f"Start {dose} micrograms" in PK_HEADLINE(*dated("digoxin", 9, age=age, creatinine=creatinine))


FIRST_DAY = dated("busulfan", 20, [(9, 250, 3)], [(12.1, 2.9), (13, 2.4), (15, 1.5), (17, 0.95)])


def test_busulfans_note_has_the_first_doses_auc():
    """By hand: 4.8 during the infusion, 8.8 by trapezoids to the last level, and 0.95 / 0.228 after it."""
    area = PK_NOTE(*FIRST_DAY, COURSE).partition("Dose 1 (250 mg) gave an AUC of ")[2].split()[0]
    assert float(area) == pytest.approx(4.8 + 8.8 + 4.2, rel=0.07)


def test_busulfan_gets_a_series_of_levels_and_what_is_left_of_it():
    for now, doses, times in ((9, [], [3.25, 4, 6, 8]), (14, [(9, 250, 3)], [6, 8])):
        ranges = case("busulfan", adult(now), doses)
        assert [row["time"] - 9 for row in records(PK_NEXT_LEVEL(*ranges, COURSE))] == times
    assert "a series" in PK_NOTE(*FIRST_DAY, COURSE)


def test_the_ward_list_judges_busulfan_after_one_dose():
    ranges = dated("busulfan", 20, [(9, 250, 3)], [(12.1, 4.6), (13, 3.9), (15, 2.7), (17, 1.9)])
    row = review(pk.read_case(*ranges), pk.Policy(read_targets(COURSE))).values
    assert row["urgency"] == "above target" and row["present regimen"].startswith("250 mg")


def rescue(*levels):
    return dated(
        "methotrexate", levels[-1][0] + 12, [(10, 7000, 4)], [(10 + h, v) for h, v in levels], "µmol/L"
    )


def test_a_rescue_note_says_what_to_give_and_books_the_48_hour_level():
    note = PK_NOTE(*rescue((24, 4)))
    assert all(words in note for words in ("folinate", "hydration", "urine pH", "under 0.1"))
    assert booked(note, "Next level") == 58 and "glucarpidase" not in note and "at 36 h" not in note


def test_glucarpidase_is_raised_above_an_alarm_level_only():
    assert "glucarpidase" in PK_HEADLINE(*rescue((24, 40), (48, 7)))
    assert "glucarpidase" not in PK_HEADLINE(*rescue((24, 15), (48, 1.6)))


def test_rescue_ends_on_a_measured_level_even_after_a_delay():
    levels = (24, 12), (48, 1.2), (72, 0.4), (96, 0.19), (120, 0.09)
    note = PK_NOTE(*rescue(*levels))
    assert "until a level is under 0.05" in note and "Next level" in note and "DELAYED" not in note
    note = PK_NOTE(*rescue(*levels, (144, 0.04)))
    assert "can stop" in note and "Next level" not in note and "DELAYED" not in note


@pytest.mark.parametrize("levels", [[(24, 0.08)], [(24, 30), (48, 4), (72, 0.08)]])
def test_a_level_that_is_too_early_or_doubted_does_not_end_it(levels):
    assert "can stop" not in PK_HEADLINE(*rescue(*levels))


def test_rescue_is_not_begun_during_the_infusion():
    headline = PK_HEADLINE(*dated("methotrexate", 16, [(10, 7000, 24)], unit="µmol/L"))
    assert "after the infusion, and by Wed 3 Mar 04:00" in headline and "Continue rescue" not in headline


def test_busulfan_every_six_hours_runs_over_two_and_is_measured_again_by_day():
    course = [COURSE[0], ["course AUC", 59, 88, 16, 6]]
    assert "over 2 h every 6 h" in PK_HEADLINE(*dated("busulfan", 9), course)
    ranges = dated("busulfan", 23, [(8, 60, 2, 6, 3)], [(10.1, 0.95), (12, 0.58), (14, 0.36)])
    assert "Tue 2 Mar 10:15" in PK_NOTE(*ranges, course)


def test_tablets_that_are_begun_at_noon_go_on_the_rounds():
    assert "now and at Mon 1 Mar 21:00" in PK_HEADLINE(*dated("posaconazole", 13))


def test_no_rescue_is_timed_without_an_infusion():
    assert "rescue" not in PK_HEADLINE(*dated("methotrexate", 9, unit="µmol/L"))


def test_a_rise_in_creatinine_under_methotrexate_counts_from_the_baseline():
    patient = [
        ["time", "age", "sex", "weight", "height", "creatinine (mg/dL)", "as of"],
        [0, 40, "M", 70, 175, 0.6, 43],
        [24, None, None, None, None, 1.0, None],
        [42, None, None, None, None, 1.5, None],
    ]
    headline = PK_HEADLINE(*case("methotrexate", patient, [(0, 8000, 24)], [(42, 6)], "µmol/L"))
    assert "creatinine up 150%" in headline
