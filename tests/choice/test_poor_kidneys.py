"""Orders where the kidneys are poor or failing leave the nurse in no doubt about the next dose."""

import re

import pytest

from tests.choice.test_fit_to_sign import booked, dated
from tests.choice.test_what_to_check import line
from tests.choice.ward import case, records
from udfs import PK_HEADLINE, PK_NOTE, PK_REGIMEN


def newborn(drug, creatinine):
    baby = {"gestational age (weeks)": 39, "postnatal age (days)": 2, "weight": 3.5, "sex": "M", "height": 50}
    return case(drug, baby | {"creatinine (mg/dL)": creatinine, "as of": "2027-03-01 15:10"})


def injured(now, doses, levels, drug="vancomycin"):
    model, _, doses, levels = dated(drug, now, doses, levels)
    patient = [
        ["time", "age", "sex", "weight", "height", "creatinine (mg/dL)", "as of"],
        ["2027-03-01 07:00", 70, "F", 65, 165, 0.9, f"2027-03-03 {now - 48:02}:30"],
        ["2027-03-03 06:00", None, None, None, None, 1.5, None],
    ]
    return model, patient, doses, levels


@pytest.mark.parametrize("drug", ["gentamicin", "amikacin", "vancomycin"])
def test_a_newborn_with_a_high_creatinine_gets_one_dose_and_a_level_near_a_day_later(drug):
    note = PK_NOTE(*newborn(drug, 1.7))
    assert line(note, "PROPOSED PLAN").startswith("Give one dose") and "without waiting" not in note
    assert booked(note, "Next level") <= 15 + 24 and PK_HEADLINE(*newborn(drug, 0.6)).startswith(
        "Start: Start"
    )
    assert drug == "vancomycin" or booked(note, "Next level") >= 15 + 18


def test_a_newborns_first_gentamicin_dose_is_full_and_the_note_says_that_the_model_ignores_creatinine():
    note = PK_NOTE(*newborn("gentamicin", 1.7))
    assert 14 <= float(line(note, "PROPOSED PLAN").split()[4]) <= 17.5
    assert "does not use" in line(note, "Values used") and "kidneys" not in line(note, "ASSESSMENT")
    assert "do not allow for" in line(note, "Open check")


def test_a_dose_that_is_put_off_is_named_and_creatinine_comes_before_the_next():
    note = PK_NOTE(*injured(60, [(13, 320, 0.5, 24, 2)], [(59, 0.9)], "gentamicin"))
    assert line(note, "PROPOSED PLAN").startswith("Leave out any dose ordered for Wed 3 Mar 13:00.")
    assert booked(note, "Next creatinine") <= booked(note, "Next level")


def test_a_dose_that_a_fresh_trough_allows_does_not_wait_for_another():
    note = PK_NOTE(*injured(61, [(13, 1000, 1), (25, 500, 1, 12, 3)], [(60.2, 9)]))
    assert "now" in line(note, "PROPOSED PLAN") and booked(note, "Next level") > 68


def test_a_low_peak_is_raised_no_further_than_the_trough_allows():
    frail = {"age": 77, "sex": "F", "weight": 62, "height": 163, "creatinine": 1.9}
    arguments = dated("amikacin", 139, [(20, 500, 0.5, 48, 3)], [(66, 2.6), (114.5, 2.9), (117, 24)], **frail)
    dose = int(PK_HEADLINE(*arguments).split()[3])
    assert 35 / 24 * 500 <= dose <= 750 and "CAUTION" not in PK_HEADLINE(*arguments)


@pytest.mark.parametrize("creatinine", [1.5, 2.2, 4])
def test_tobramycin_is_cleared_no_faster_than_the_kidneys_filter(creatinine):
    arguments = dated("tobramycin", 10, creatinine=creatinine)
    filtered = (140 - 55) * 80 / (72 * creatinine) * 0.06
    area = records(PK_REGIMEN(*arguments, None, None, 400, 24))[0]["AUC24"]
    assert 400 / area == pytest.approx(filtered, rel=0.02)


@pytest.mark.parametrize(("count", "level"), [(2, (65.5, 3.4)), (1, (30, 6.5))])
def test_no_larger_gentamicin_dose_follows_a_hold(count, level):
    frail = {"age": 80, "weight": 75, "creatinine": 2}
    headline = PK_HEADLINE(
        *dated("gentamicin", level[0] + 1.5, [(20, 300, 0.5, 24, count)], [level], **frail)
    )
    assert headline.startswith("Hold") and int(re.search(r"(\d+) mg IV", headline)[1]) <= 300


def test_a_frail_patient_gets_vancomycin_once_a_day_and_not_in_small_doses_round_the_clock():
    frail = {"age": 89, "sex": "F", "weight": 46, "height": 155, "creatinine": 0.7}
    assert "every 24 h" in PK_HEADLINE(*dated("vancomycin", 32, [(8.8, 1250, 1.5)], [(30.5, 11.4)], **frail))


@pytest.mark.parametrize(("creatinine", "hours"), [(1, 24), (3.5, 48)])
def test_daptomycin_is_spaced_by_the_kidneys_from_its_first_dose(creatinine, hours):
    headline = PK_HEADLINE(*dated("daptomycin", 10, creatinine=creatinine))
    assert f"650 mg (8.1 mg/kg) IV over 30 min every {hours} h" in headline


def test_a_newborn_is_not_taken_for_an_adult_with_a_low_clearance():
    model, patient, _, _ = newborn("vancomycin", 0.5)
    assert "without waiting" in PK_NOTE(model, patient, None, None)


@pytest.mark.parametrize(("trough", "is_questioned"), [(2.9, False), (4, True)])
def test_a_preterm_babys_gentamicin_is_questioned_only_at_a_trough_far_over_the_limit(trough, is_questioned):
    """From a peak near 10 mg/L, 2.9 at 34 h is under 2 by 48 h, the longest interval. 4 is not."""
    baby = {"gestational age (weeks)": 30, "postnatal age (days)": 1, "weight": 1.42, "sex": "F"}
    patient = baby | {"dopamine": "no", "as of": 35}
    headline = PK_HEADLINE(*case("gentamicin", patient, [(0, 6.4, 0.5)], [(34, trough)]))
    assert headline.startswith("Hold") and ("another antibiotic" in headline) == is_questioned
