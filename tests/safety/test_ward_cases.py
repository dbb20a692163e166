import pytest

from bayespk_xl.cells.case import read_case
from bayespk_xl.cohort.ward import review
from tests.choice.ward import COURSE, case, items, message, records, targets
from tests.safety import ward_cases as w
from udfs import (
    PK_CHECKS,
    PK_DOSE_OPTIONS,
    PK_HEADLINE,
    PK_LIMITS,
    PK_NEXT_LEVEL,
    PK_NOTE,
    PK_PLAN,
    PK_PLAN_DOSES,
)

HOLD = "Give no further dose, and repeat the level"


def first_dose(patient, *arguments):
    return records(PK_PLAN_DOSES(*patient, *arguments))[0]


def next_level(patient):
    return records(PK_NEXT_LEVEL(*patient))[0]["time"]


def with_details(patient, **details):
    model, (header, *rows), *tables = patient
    return model, [[*header, *details], [*rows[0], *details.values()], *rows[1:]], *tables


def test_a_trough_of_28_is_held_and_repeated_in_every_interface():
    assert PK_HEADLINE(*w.HIGH_TROUGH).startswith(f"Hold: {HOLD}") and HOLD in PK_NOTE(*w.HIGH_TROUGH)
    assert 84 <= next_level(w.HIGH_TROUGH) < first_dose(w.HIGH_TROUGH)["time"]
    listed = review(read_case(*w.HIGH_TROUGH)).values
    assert listed["urgency"] == "hold" and listed["advice"].startswith(HOLD)


def test_a_hold_comes_before_a_stop():
    assert PK_HEADLINE(*w.IMPLAUSIBLE_TROUGH).startswith(f"Stop: {HOLD} now.")
    for function in (PK_PLAN, PK_NOTE, PK_DOSE_OPTIONS):
        assert message(function(*w.IMPLAUSIBLE_TROUGH)).startswith(f"#PK: {HOLD} now.")


def test_a_hold_goes_on_until_the_level_is_under_the_resume_level():
    def after(level):
        patient = w.person(69, "F", 77, 1.9, 85)
        return PK_HEADLINE(*case(w.GOTI, patient, [(0, 1000, 1, 24, 3)], [(72, 28), (84, level)]))

    assert HOLD in after(23) and HOLD not in after(17)


def test_a_high_peak_is_not_held():
    patient = case(w.GOTI, w.person(45, "M", 80, 0.9, 39), [(0, 1250, 1.5, 12, 4)], [(38.5, 30)])
    assert not PK_HEADLINE(*patient).startswith("Hold")


def test_a_hospital_sets_its_own_hold_level_in_any_unit():
    limits = [["hold above", "15 µmol/L"], ["resume below", 15]]
    assert HOLD not in PK_HEADLINE(*w.frail(23))
    assert "is above 21.7" in PK_HEADLINE(*w.frail(23), None, limits)
    shown = {row["limit"]: row for row in records(PK_LIMITS(*w.frail(23), None, limits))}
    assert (shown["resume below"]["value"], shown["resume below"]["unit"]) == (15, "mg/L")


def test_kidney_injury_gets_a_level_first_and_no_larger_dose():
    dose = first_dose(w.INJURED)
    assert dose["amount"] <= 1000 and next_level(w.INJURED) < 48 <= dose["time"]
    assert "Check a level before the next dose" in PK_HEADLINE(*w.INJURED)


def test_one_held_row_does_not_account_for_three_days():
    assert "only 1 row says that one was held" in message(PK_PLAN(*w.ONE_HELD_ROW))


def test_the_trough_outranks_a_model_that_does_not_believe_it():
    assert records(PK_DOSE_OPTIONS(*w.frail(5)))[0]["daily dose"] > 1500
    assert PK_HEADLINE(*w.frail(12)).startswith("Continue: Continue 750 mg")
    assert "measured trough" in items(PK_PLAN(*w.frail(12)))["safety rule"]["text"]


def test_a_fast_clearer_is_raised_within_the_limits_with_a_level_in_a_day():
    assert 3750 < records(PK_DOSE_OPTIONS(*w.FAST_CLEARER))[0]["daily dose"] <= 4500
    assert next_level(w.FAST_CLEARER) <= 33 + 24


def test_dialysis_that_has_stopped_gets_no_standing_regimen_for_a_week():
    assert records(PK_PLAN_DOSES(*w.OFF_DIALYSIS)) == []
    assert PK_HEADLINE(*w.OFF_DIALYSIS).startswith("Hold: Give no dose until a level has been seen")
    rows = w.dialysis(0, "yes"), w.dialysis(24, "no")
    later = case(w.GOTI, w.person(60, "M", 80, 1.2, 200, *rows), [(0, 500, 1, 24, 9)])
    assert records(PK_PLAN_DOSES(*later))


def test_a_first_dose_on_dialysis_is_not_delayed():
    patient = case(w.GOTI, w.person(60, "M", 80, 6, 0, **{"renal replacement": "yes"}))
    assert "Give a loading dose of 2000 mg IV over 2 h now" in PK_HEADLINE(*patient)


def test_a_patient_under_target_waits_no_longer_than_the_old_order():
    assert first_dose(w.MEROPENEM)["time"] <= 32
    assert first_dose(w.MEROPENEM, None, None, 1500, 6)["time"] <= 32


def test_a_beta_lactam_with_a_high_trough_in_kidney_injury_is_cut_and_never_held():
    patient = w.person(70, "M", 80, 1, 47, w.creatinine(46, 3), MIC=2)
    ranges = case("meropenem-li-2006", patient, [(0, 2000, 0.5, 8, 6)], [(39.5, 50, "yes")])
    doses = records(PK_PLAN_DOSES(*ranges))
    assert PK_HEADLINE(*ranges).startswith("Change") and "Look for confusion" in PK_HEADLINE(*ranges)
    assert len(doses) >= 3 and doses[0]["amount"] < 2000 and 48 <= doses[0]["time"] <= 64


@pytest.mark.parametrize("patient", [w.SYNERGY, w.THRICE_WEEKLY, w.ONCE_DAILY, w.CYSTIC_FIBROSIS])
def test_another_protocols_regimen_is_asked_about_and_not_converted(patient):
    assert "as the indication" in message(PK_DOSE_OPTIONS(*patient)) and "indication" in PK_NOTE(*patient)
    assert records(PK_PLAN_DOSES(*patient)) == []


def test_a_regimen_far_above_the_protocol_is_checked_first():
    assert PK_HEADLINE(*w.CYSTIC_FIBROSIS).startswith("No regimen: Check before the next dose")


def test_the_question_on_the_protocol_has_three_answers():
    own = targets(("level at 1 h", 3, 5)), [["intervals", 8, 12], ["min dose (mg/kg)", 0.5]]
    assert 60 <= first_dose(w.SYNERGY, *own)["amount"] <= 100
    assert first_dose(w.SYNERGY, None, None, 80, 8)["amount"] == 80
    converted = with_details(w.SYNERGY, indication="sepsis, usual protocol")
    assert records(PK_DOSE_OPTIONS(*converted))[0]["interval"] >= 24


@pytest.mark.parametrize(("text", "asks"), [("M. tuberculosis", True), ("CF", True), ("cfu 10^5", False)])
def test_an_indication_with_a_protocol_of_its_own_gets_no_usual_first_dose(text, asks):
    assert ("protocol of its own" in PK_HEADLINE(*with_details(w.ELDERLY, indication=text))) == asks


def test_a_term_newborn_gets_4_to_5_mg_per_kg():
    for patient in (w.NEWBORN, w.NEWBORN_TROUGH):
        assert 4 <= first_dose(patient)["amount"] / 3.4 + 1e-9 <= 5.01


def test_a_level_before_the_second_dose_is_booked_before_it():
    assert next_level(w.ELDERLY) < records(PK_PLAN_DOSES(*w.ELDERLY))[1]["time"]


def test_a_held_drug_is_measured_daily():
    assert "Measure daily" in PK_HEADLINE(*w.AZOLE) and next_level(w.AZOLE) <= 240 + 24


def test_delayed_clearance_of_methotrexate_is_said_first():
    assert "CLEARANCE IS DELAYED: 3.1 µmol/L at 48 h" in PK_HEADLINE(*w.DELAYED)[:60]
    assert items(PK_PLAN(*w.DELAYED))["level at 48 h"]["text"].startswith("Measured: 3.1")


def test_an_earlier_cycle_or_a_test_dose_is_not_counted_with_this_course():
    assert "12 µmol/L at 42 h" in PK_HEADLINE(*w.TWO_CYCLES)
    assert items(PK_PLAN(*w.TWO_CYCLES))["level at 48 h"]["value"] > 0.2
    assert "the remaining 3 of 4" in PK_HEADLINE(*w.TEST_DOSE, COURSE)


def test_a_long_gap_calls_for_titration_where_the_protocol_says_so():
    patient = case(w.GOTI, w.person(60, "M", 80, 1, 100), [*w.FOUR_DOSES, (48, *[None] * 4, "stopped")])
    assert "titrate again" in PK_HEADLINE(*patient, None, [["max gap", "48 h"]])
    assert "titrate again" not in PK_HEADLINE(*patient)


def test_a_typed_regimen_is_kept_told_its_faults_and_lapses_with_a_later_result():
    typed = None, None, 1750, 12
    plan = items(PK_PLAN(*w.INJURED, *typed))
    assert plan["regimen"]["value"] == 1750 and "in kidney injury" in plan["summary"]["text"]
    assert "check that it still stands" in plan["typed regimen"]["text"]
    assert first_dose(with_details(w.INJURED, **{"decided at": 46.5}), *typed)["amount"] == 1750
    assert first_dose(with_details(w.INJURED, **{"decided at": 30}), *typed)["amount"] <= 1000


def test_a_typed_regimen_is_documented_where_there_is_no_advice():
    assert "500 mg IV over 1 h every 48 h" in PK_NOTE(*w.OFF_DIALYSIS, None, None, 500, 48)


def test_a_record_that_starts_in_mid_course_is_asked_about():
    def stops(**answer):
        patient = w.person(60, "M", 80, 1.6, 14, **answer)
        ranges = case("vancomycin-thomson-2009", patient, [(0, 750, 1, 12, 2)], [(11.5, 13)])
        return [row["check"] for row in records(PK_CHECKS(*ranges)) if row["severity"] == "stop"][:1]

    assert stops() == stops(**{"all doses entered": "no"}) == ["earlier doses"]
    assert stops(**{"all doses entered": "yes"}) == []


def test_steady_state_ticked_on_the_third_dose_of_a_course_is_a_stop():
    doses = [["time", "amount", "duration", "interval", "steady state"], [0, 750, 1], [12, 750, 1]]
    model, patient, _, levels = case(w.GOTI, w.person(60, "M", 80, 1.6, 36), (), [(35.5, 13)])
    assert "steady state" in message(PK_PLAN(model, patient, [*doses, [24, 750, 1, 12, "yes"]], levels))


def test_a_dose_that_is_late_is_asked_about_before_another_is_advised():
    patient = case(w.GOTI, w.person(60, "M", 80, 1, 52), w.FOUR_DOSES)
    assert "Was the dose due at 48 h given?" in PK_HEADLINE(*patient)
