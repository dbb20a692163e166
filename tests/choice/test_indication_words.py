"""What the indication says of the patient's state, and levels that come before the dose is steady."""

import pytest

from tests.choice.test_fit_to_sign import GRAFT, booked, dated
from tests.choice.test_titration_steps import on_tablets
from tests.choice.test_what_to_check import line
from udfs import PK_HEADLINE, PK_NOTE


def by_vein(arguments):
    model, patient, (header, *rows), levels = arguments
    return model, patient, [[*header, "route"], *([*row, "iv"] for row in rows)], levels


@pytest.mark.parametrize(
    ("indication", "level", "is_said"),
    [
        ("epilepsy, unsteady", 26, True),
        ("epilepsy, not drowsy", 26, False),
        ("epilepsy, unsteady", 14, False),
    ],
)
def test_signs_of_toxicity_beside_a_high_level_bring_a_call(indication, level, is_said):
    note = PK_NOTE(*on_tablets("phenytoin", 300, 24, 21, level, "mg/L", indication=indication))
    assert line(note, "PROPOSED PLAN").startswith("CALL THE PRESCRIBER NOW") == is_said
    assert (booked(note, "Review") <= 21 * 24 + 12) == is_said


def test_signs_of_toxicity_cut_clozapine_by_more_than_its_step():
    arguments = on_tablets("clozapine", 225, 12, 21, 910, indication="drowsy")
    assert "Change to 150 mg" in PK_HEADLINE(*arguments)


def test_a_small_dose_for_synergy_is_raised_and_not_questioned():
    heavy = {"weight": 118, "age": 38, "creatinine": 1.9, "indication": "endocarditis, synergy"}
    arguments = dated("gentamicin", 112, [(22, 60, 0.5, 12, 8)], [(105.7, 0.8), (107, 2.5)], **heavy)
    assert int(PK_HEADLINE(*arguments).split("Change to ")[1].split()[0]) >= 60 * 3 / 2.5


def test_seizures_that_go_on_with_a_low_level_bring_a_top_up_at_once():
    doses = [(8, 500, 0.5), (21, 60, 0.25, 24, 2)]
    arguments = dated("phenobarbital", 56.5, doses, [(54.5, 9.4)], indication="ongoing seizures")
    plan = line(note := PK_NOTE(*by_vein(arguments)), "PROPOSED PLAN")
    assert 72 <= booked(note, "Next level") <= 84
    assert "tell the prescriber" in plan
    assert 0.9 < float(plan.split("top-up of ")[1].split()[0]) / (0.6 * 80 * (25 - 9.4)) <= 1


@pytest.mark.parametrize(
    ("indication", "start"),
    [
        ("CML", "Change: If the response"),
        ("suboptimal response", "Change: Change"),
        ("major molecular response", "Continue"),
    ],
)
def test_imatinib_rises_by_the_response(indication, start):
    assert PK_HEADLINE(*on_tablets("imatinib", 400, 24, 21, 500, indication=indication)).startswith(start)


def test_a_trough_just_before_the_guiding_time_guides():
    doses = [(9, 300, None, 12, 2), (33, 300, None, 24, 4)]
    assert PK_HEADLINE(*dated("posaconazole", 110, doses, [(104.6, 0.5)])).startswith("Change")


def test_a_load_rounded_up_a_little_is_no_decimal_slip():
    note = PK_NOTE(*by_vein(dated("phenytoin", 40, [(8, 1000, 0.5), (22, 100, 0.1, 12, 2)], weight=49)))
    assert "DOSING NOTE" in note and "decimal" not in note


def test_a_child_with_poor_kidneys_gets_a_full_first_dose_of_vancomycin():
    child = {"age": 8, "weight": 26, "height": 128, "creatinine": 2.5}
    assert "Give one dose of 390 mg (15 mg/kg)" in PK_HEADLINE(*dated("vancomycin", 10, **child))


def test_a_high_gentamicin_trough_is_believed_and_does_not_halve_the_dose():
    child = {"age": 13, "weight": 47, "height": 157, "creatinine": 0.6}
    plan = line(PK_NOTE(*dated("gentamicin", 45, [(23, 330, 0.5)], [(44, 1.6)], **child)), "PROPOSED PLAN")
    assert plan.startswith("Give no further dose") and int(plan.split(" mg (")[0].split()[-1]) >= 6.3 * 47


def test_a_high_vancomycin_trough_brings_no_earlier_dose():
    doses = [(8, 2000, 2), (20, 1250, 1.5, 12, 4)]
    arguments = dated(
        "vancomycin", 66.3, doses, [(65.25, 24.1)], age=70, creatinine=1.2, indication="meningitis"
    )
    assert "now" not in PK_HEADLINE(*arguments)


def test_tacrolimus_in_kidney_injury_is_measured_within_a_day():
    model, _, doses, levels = dated("tacrolimus", 84, [(8, 3, None, 12, 7)], [(79.5, 7)], "µg/L")
    patient = [
        ["time", "age", "sex", "weight", "height", *GRAFT, "creatinine (mg/dL)", "as of"],
        ["2027-03-01 07:00", 50, "M", 80, 178, *GRAFT.values(), 1.0, "2027-03-04 12:00"],
        ["2027-03-04 07:30", *[None] * 6, 1.7, None],
    ]
    note = PK_NOTE(model, patient, doses, levels)
    assert booked(note, "Next level") <= 108 and "only if" not in note
