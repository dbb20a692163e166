"""What a note asks the prescriber to check or agree, beside the order."""

import re

import pytest

from tests.choice.test_by_protocol import rescue
from tests.choice.test_fit_to_sign import GRAFT, booked, dated
from tests.choice.test_titration_steps import on_tablets
from udfs import PK_HEADLINE, PK_NOTE


def line(note, label):
    return re.search(rf"^{label}: (.*)", note, re.M)[1]


@pytest.mark.parametrize(
    ("sex", "age", "is_said"), [("F", 28, True), ("F", 70, False), ("F", 6, False), ("M", 28, False)]
)
def test_valproate_warns_of_pregnancy_only_where_it_is_possible(sex, age, is_said):
    size = {"weight": 22, "height": 118} if age < 18 else {}
    note = PK_NOTE(*on_tablets("valproate", 300, 12, 7, 70, "mg/L", sex=sex, age=age, **size))
    assert "DOSING NOTE" in note and ("unborn child" in note) == is_said


@pytest.mark.parametrize(
    ("drug", "dose", "interval", "level", "unit"),
    [("phenytoin", 250, 24, 6, "mg/L"), ("clozapine", 300, 24, 180, "µg/L")],
)
def test_a_drug_dosed_by_its_effect_rises_only_if_the_patient_needs_it(drug, dose, interval, level, unit):
    plan = line(PK_NOTE(*on_tablets(drug, dose, interval, 21, level, unit)), "PROPOSED PLAN")
    assert re.match(rf"If .* not controlled, change to .* Otherwise continue {dose} mg", plan)


def test_a_dose_above_the_label_is_called_so():
    note = PK_NOTE(*on_tablets("posaconazole", 300, 24, 10, 0.4, "mg/L"))
    assert "400 mg" in line(note, "PROPOSED PLAN") and "above the label's 300 mg a day" in note
    assert "above the label" not in PK_NOTE(*on_tablets("posaconazole", 300, 24, 10, 1.6, "mg/L"))


def test_the_signs_of_toxicity_have_a_line_apart_from_the_order():
    note = PK_NOTE(*on_tablets("tacrolimus", 4, 12, 6, 17, **GRAFT))
    assert "tremor" in line(note, "Also") and "tremor" not in line(note, "PROPOSED PLAN")


def test_an_interacting_drug_is_named_as_the_cause_of_a_high_trough():
    note = PK_NOTE(*on_tablets("tacrolimus", 4, 12, 6, 18, **GRAFT, **{"on voriconazole": "yes"}))
    assert "The likely cause is voriconazole." in line(note, "ASSESSMENT")


@pytest.mark.parametrize("hours", [1.5, 3])
def test_a_level_soon_after_a_tablet_changes_no_dose(hours):
    model, _, doses, _ = on_tablets("tacrolimus", 3, 12, 6, 8, **GRAFT)
    _, patient, _, levels = dated("tacrolimus", 157, levels=[(152 + hours, 17)], unit="µg/L", **GRAFT)
    note = PK_NOTE(model, patient, doses, levels)
    assert "not a trough" in line(note, "ASSESSMENT") and "Continue 3 mg" in line(note, "PROPOSED PLAN")
    assert "trough" in line(note, "Next level") and booked(note, "Next level") <= 157 + 24


@pytest.mark.parametrize(("level", "action"), [(5, "Continue"), (0.6, "Change")])
def test_a_beta_lactam_goes_by_its_measured_trough(level, action):
    ranges = dated("meropenem", 56, [(6, 1000, 0.5, 8, 7)], [(53.75, level)], MIC=2)
    assert PK_HEADLINE(*ranges).startswith(action)


@pytest.mark.parametrize(("creatinine", "order"), [(0.9, "2000 mg .* 8 h"), (2.2, "2000 mg .* 12 h")])
def test_cefepimes_first_regimen_follows_the_kidneys(creatinine, order):
    """The label's doses for febrile neutropenia, at clearances of 105 and 43 mL/min."""
    assert re.search(order, PK_HEADLINE(*dated("cefepime", 10, creatinine=creatinine)))


def test_glucarpidase_has_its_time_limit_and_the_review_does_not_wait():
    note = PK_NOTE(*rescue((24, 40), (48, 7)))
    assert "must be by Wed 3 Mar 22:00 (60 h)" in note and booked(note, "Review") <= 63


def test_two_late_levels_give_a_half_life_and_no_peak_by_hand():
    note = PK_NOTE(*dated("gentamicin", 31, [(9, 480, 0.5)], [(17, 5), (29, 0.9)]))
    assert "half-life 4.9 h" in line(note, "Hand calculation") and "peak" not in line(
        note, "Hand calculation"
    )


def test_obesity_shows_the_clearance_on_adjusted_weight_too():
    """Ideal weight is 73.2 kg at 178 cm, so adjusted weight is 99.9 kg."""
    values = line(PK_NOTE(*dated("vancomycin", 10, weight=140)), "Values used")
    assert "165 mL/min (Cockcroft-Gault, actual weight; 118 on adjusted weight)" in values
    assert "adjusted" not in line(PK_NOTE(*dated("vancomycin", 10, weight=50)), "Values used")
