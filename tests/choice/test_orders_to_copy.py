"""An order can be copied to the chart as it is written, and its note agrees with itself."""

import re

import pytest

from tests.choice.test_fit_to_sign import GRAFT, booked, dated
from tests.choice.test_titration_steps import on_tablets
from tests.choice.test_what_to_check import line
from udfs import PK_HEADLINE, PK_NOTE


def test_piperacillin_is_ordered_by_its_vial():
    assert "4000 mg (piperacillin/tazobactam 4.5 g) IV" in PK_HEADLINE(*dated("piperacillin", 10))


@pytest.mark.parametrize(
    ("indication", "said"),
    [
        ("kidney, Advagraf", "as Advagraf (prolonged release)."),
        ("Envarsus", "as Envarsus."),
        ("Dailiport, not Advagraf", "as Dailiport (prolonged release)."),
        ("once daily", "order it by brand."),
    ],
)
def test_a_brand_is_named_only_if_the_record_names_it(indication, said):
    assert said in PK_HEADLINE(*dated("tacrolimus", 8, unit="µg/L", indication=indication, **GRAFT))


@pytest.mark.parametrize(
    ("indication", "is_conditional"),
    [("epilepsy", True), ("breakthrough seizures", False), ("no breakthrough seizures", True)],
)
def test_a_rise_is_unconditional_once_the_indication_says_that_seizures_go_on(indication, is_conditional):
    headline = PK_HEADLINE(*on_tablets("phenytoin", 250, 24, 14, 6, "mg/L", indication=indication))
    assert "hange to 300 mg" in headline and ("If seizures" in headline) == is_conditional


@pytest.mark.parametrize("now", [1, 7.5, 10, 14, 16, 20.2, 23])
def test_a_first_tacrolimus_dose_leaves_no_long_gap_before_the_second(now):
    headline = PK_HEADLINE(*dated("tacrolimus", now, unit="µg/L", **GRAFT))
    day, hour = map(int, re.search(r"at \w+ (\d) Mar (\d+):00", headline).groups())
    wait = 24 * (day - 1) + hour - now
    assert hour in (9, 21) and (6 <= wait <= 12 if "now" in headline else wait <= 6)


@pytest.mark.parametrize(("weight", "dose"), [(29, 200), (33, 230), (17.7, 125), (57.1, 400), (70, 400)])
def test_a_childs_dose_by_weight_is_a_round_amount_within_the_cap(weight, dose):
    child = {"age": 10, "weight": weight, "height": 140, "creatinine": 0.45}
    assert f"Start {dose} mg" in PK_HEADLINE(*dated("gentamicin", 10, **child))


def test_a_child_is_not_woken_for_a_first_trough():
    note = PK_NOTE(*dated("gentamicin", 1.3, age=9, weight=29, height=133, creatinine=0.45))
    assert booked(note, "Next level") - 1.3 >= 18 and booked(note, "Next level") <= 22


def test_a_peak_that_is_on_target_by_hand_is_not_also_said_to_need_measuring():
    young = {"age": 23, "weight": 52, "height": 161, "sex": "F", "creatinine": 0.64}
    note = PK_NOTE(
        *dated("tobramycin", 57, [(14, 520, 0.5, 24, 2)], [(40, 17.9), (46, 2.9)], indication="CF", **young)
    )
    by_hand = 17.9 * (17.9 / 2.9) ** (1 / 6)
    assert f"about {by_hand:.0f} mg/L" in line(note, "Predicted") and "must be measured" not in note


def test_a_forecast_after_a_corrected_level_says_what_the_laboratory_will_report():
    note = PK_NOTE(*on_tablets("phenytoin", 300, 24, 21, 15, "mg/L", **{"albumin (g/L)": 25}))
    assert "about 60% of that" in line(note, "Predicted")  # 0.02 × 25 + 0.1


def test_a_models_own_clearance_names_the_weight_that_it_uses():
    note = PK_NOTE(*dated("vancomycin", 10, weight=146, height=166, sex="F"))
    assert "(on fat-free mass)" in line(note, "Values used")


@pytest.mark.parametrize(("age", "weight"), [(30, 110), (70, 94), (80, 45)])
def test_imatinib_starts_at_the_labels_dose(age, weight):
    assert "Start 400 mg" in PK_HEADLINE(*dated("imatinib", 8, unit="µg/L", age=age, weight=weight))


@pytest.mark.parametrize(("drug", "cap"), [("vancomycin", "3600 mg a day"), ("gentamicin", "400 mg a dose")])
def test_a_heavy_childs_note_names_the_cap_that_keeps_the_dose_under_the_protocols(drug, cap):
    note = PK_NOTE(*dated(drug, 10, age=14, weight=88, creatinine=0.5))
    assert f"capped at {cap}" in line(note, "Protocol") and "<1%, too low" not in note


def test_a_daily_tablet_begun_in_the_afternoon_names_its_second_dose():
    assert "now, with the next at Tue 2 Mar 09:00" in PK_HEADLINE(*dated("digoxin", 16.75, unit="µg/L"))


def test_a_lone_level_that_leaves_the_trough_in_doubt_keeps_the_dose_and_asks_for_one():
    arguments = dated("amikacin", 41.5, [(23, 1400, 0.5)], [(33, 11.5)], age=69, weight=94, creatinine=1.3)
    assert "Check a level before the next dose. If it is 4 mg/L or less, continue 1400" in PK_HEADLINE(
        *arguments
    )


def test_a_standing_order_keeps_its_times_after_a_dose_that_was_a_little_late():
    doses = [(6, 1250, 1.5, 8, 3), (30.2, 1250, 1.5), (38, 1250, 1.5), (46, 1250, 1.5)]
    headline = PK_HEADLINE(*dated("vancomycin", 48, doses, [(45.6, 13)], age=40, creatinine=0.6))
    assert headline.startswith("Continue") and "due at Wed 3 Mar 06:00" in headline


def test_a_daily_tablet_begun_at_night_is_followed_the_next_morning():
    assert "with the next at Tue 2 Mar 09:00" in PK_HEADLINE(*dated("digoxin", 21.2, unit="µg/L"))


def test_a_digoxin_load_in_two_parts_is_no_standing_order():
    arguments = dated("digoxin", 35, [(15, 0.25), (21, 0.25)], [(31.5, 0.6)], "µg/L", indication="AF")
    assert "Go on with 125 micrograms by mouth every 24 h" in PK_NOTE(*arguments)


def test_a_fresh_trough_is_not_repeated_before_the_same_dose():
    note = PK_NOTE(
        *dated("gentamicin", 47, [(23.5, 360, 0.5)], [(44.75, 0.8)], age=86, weight=72, creatinine=0.88)
    )
    assert booked(note, "Next level") >= 44.75 + 12


@pytest.mark.parametrize(("hours", "level", "is_said"), [(24, 25, True), (24, 3, False), (5, 900, False)])
def test_methotrexate_that_is_forecast_to_clear_late_is_not_called_clear_of_delay(hours, level, is_said):
    note = PK_NOTE(*dated("methotrexate", 12 + hours, [(10, 7000, 4)], [(10 + hours, level)], "µmol/L"))
    assert "DOSING NOTE" in note and ("MAY BE DELAYED" in note) == is_said
