"""What a pharmacist asks of a note before signing it. Hours count from midnight on a Monday."""

import re
from datetime import datetime, timedelta

import pytest

from tests.choice.ward import CHILD, COURSE, INJURED, adult, case, items, records
from udfs import PK_HEADLINE, PK_NOTE, PK_PLAN, PK_PLAN_DOSES

MONDAY = datetime(2027, 3, 1)
GRAFT = {"haematocrit": 0.33, "prednisolone": 20}


def dated(drug, now, doses=(), levels=(), unit="mg/L", **patient):
    def at(hours):
        return f"{MONDAY + timedelta(hours=hours):%Y-%m-%d %H:%M}"

    doses, levels = ([(at(time), *rest) for time, *rest in rows] for rows in (doses, levels))
    return case(drug, adult(at(now), **patient), doses, levels, unit)


def booked(note, label):
    day, hour, minute = re.search(rf"^{label}: (?:by )?\w+ (\d+) Mar (\d+):(\d+)", note, re.M).groups()
    return (int(day) - 1) * 24 + int(hour) + int(minute) / 60


@pytest.mark.parametrize("drug", ["vancomycin", "gentamicin", "meropenem"])
@pytest.mark.parametrize("now", [1.3, 10.1, 14.6, 23.4])
def test_no_routine_level_creatinine_or_review_is_at_night(drug, now):
    note = PK_NOTE(*dated(drug, now))
    assert all(6 <= booked(note, label) % 24 <= 22 for label in ("Next level", "Next creatinine", "Review"))
    assert booked(note, "Next creatinine") >= now + 12


@pytest.mark.parametrize("start", [8, 10, 20, 22])
def test_a_hold_ends_on_a_level_drawn_by_day(start):
    arguments = dated(
        "vancomycin", start + 48, [(start, 1250, 2, 12, 4)], [(start + 47.5, 29)], creatinine=1.4
    )
    restart = round(records(PK_PLAN_DOSES(*arguments))[0]["time"] % 1 * 24)
    assert PK_HEADLINE(*arguments).startswith("Hold") and 6 <= (restart - 2) % 24 <= 22


def test_a_beta_lactams_first_level_is_a_trough_on_the_second_day():
    note = PK_NOTE(*dated("meropenem", 4.2))
    assert 24 <= booked(note, "Next level") - 4.2 <= 48 and "(trough" in note
    assert "Next 24 h" not in note and "review the drug" not in note


def test_tablets_go_on_the_rounds_and_are_measured_by_a_morning_trough():
    arguments = dated("tacrolimus", 16.5, unit="µg/L", **GRAFT)
    assert "beginning at Mon 1 Mar 21:00" in PK_HEADLINE(*arguments)
    assert booked(PK_NOTE(*arguments), "Next level") == 3 * 24 + 9


@pytest.mark.parametrize(("level", "least", "most"), [(13.5, 48, 72), (18.5, 24, 48)])
def test_a_trough_under_the_hold_level_is_cut_and_measured_sooner_the_higher_it_is(level, least, most):
    arguments = dated("tacrolimus", 110, [(8, 5, None, 12, 9)], [(103.8, level)], "µg/L", **GRAFT)
    assert PK_HEADLINE(*arguments).startswith("Change")
    assert least <= booked(PK_NOTE(*arguments), "Next level") - 116 <= most


@pytest.mark.parametrize(
    ("hours", "level", "age", "stays"), [(6, 4.5, 35, True), (10, 2, 35, True), (10, 6, 75, False)]
)
def test_a_level_after_the_first_dose_is_read_as_the_hartford_nomogram_would(hours, level, age, stays):
    """Its line for every 24 h passes 7.6 mg/L at 6 h, and 4.7 at 10 h."""
    arguments = dated("gentamicin", 22, [(9, 560, 0.5)], [(9 + hours, level)], age=age, creatinine=0.8)
    assert items(PK_PLAN(*arguments))["regimen"]["text"].endswith("every 24 h") == stays


def test_the_protocols_dose_for_cystic_fibrosis_is_a_standing_order():
    young = {"age": 22, "weight": 52, "height": 163, "sex": "F", "creatinine": 0.6}
    headline = PK_HEADLINE(*dated("tobramycin", 15, indication="cystic fibrosis", **young))
    assert "520 mg IV over 30 min every 24 h" in headline and "CAUTION" not in headline


def test_a_beta_lactam_under_the_mic_is_infused_for_longer_unless_the_hospital_sets_the_time():
    arguments = dated("meropenem", 39, [(6, 1000, 0.5, 8, 5)], [(37.8, 0.5)], creatinine=0.6)
    assert "over 3 h" in PK_HEADLINE(*arguments)
    assert "over 30 min" in PK_HEADLINE(*arguments, None, [["limit", "value"], ["infusion hours", 0.5]])


def test_a_low_trough_is_rechecked_by_a_trough():
    note = PK_NOTE(*dated("vancomycin", 64, [(3, 1000, 1, 12, 6)], [(62.7, 7.5)]))
    assert re.search("^Next level: .*trough", note, re.M)


def test_kidney_injury_is_described_once():
    assert len(re.findall("Creatinine (rose|has risen) from", PK_NOTE(*INJURED))) == 1


def test_the_day_of_therapy_goes_by_the_calendar():
    assert "Day 2 of therapy" in PK_NOTE(*dated("vancomycin", 30, [(22, 2000, 2)]))


@pytest.mark.parametrize(("trough", "order"), [(10, "Continue"), (28, "Change to 500 mg")])
def test_a_beta_lactam_far_above_the_mic_is_cut(trough, order):
    arguments = dated("meropenem", 44, [(6, 1000, 0.5, 8, 5)], [(37.8, trough)], age=80, creatinine=2.8)
    assert order in PK_HEADLINE(*arguments)


@pytest.mark.parametrize(("rate", "level"), [(1500, 26), (3000, 27), (4000, 29)])
def test_a_high_level_on_an_infusion_cuts_the_rate_in_proportion(rate, level):
    arguments = dated("vancomycin", 57, [(8, 2000, 2), (10, rate, 24, 24, 2)], [(54, level)], creatinine=0.7)
    assert (
        int(re.search(r"running infusion now, to (\d+) mg a day", PK_HEADLINE(*arguments))[1])
        <= rate * 25 / level
    )


@pytest.mark.parametrize(
    ("level", "verdict"),
    [(3.1, "Clearance is delayed"), (0.3, "No level so far shows a delay"), (0.08, "That is under 0.1")],
)
def test_methotrexate_has_a_verdict_that_is_never_normal(level, verdict):
    note = PK_NOTE(*dated("methotrexate", 60, [(10, 7000, 4)], [(58, level)], "µmol/L"))
    assert verdict in re.search("^ASSESSMENT.*", note, re.M)[0] and "normal" not in note


def test_delayed_methotrexate_with_kidney_injury_is_no_data_error():
    patient = [
        ["time", "age", "sex", "weight", "height", "creatinine (mg/dL)", "as of"],
        [0, 55, "M", 80, 178, 0.8, 50],
        [46, None, None, None, None, 1.5, None],
    ]
    note = PK_NOTE(*case("methotrexate", patient, [(0, 7000, 4)], [(24, 8), (48, 9)], "µmol/L"))
    assert "fits the rise in creatinine" in note and not re.search("V1|decimal point|put right", note)


def test_busulfan_on_target_after_one_dose_is_said_to_be_and_continues():
    arguments = dated("busulfan", 20, [(9, 250, 3)], [(12.1, 3.2), (14, 2.2), (17, 1.2)])
    note = PK_NOTE(*arguments, COURSE)
    assert "exposure is probably on target: course AUC" in note and "Continue with 250 mg" in note


def test_a_level_in_hartfords_middle_band_keeps_the_dose_every_36_hours():
    """That band is 4.7 to 6.8 mg/L at 10 h. Ten times the level is no reading of it."""
    arguments, slipped = (
        dated("gentamicin", 22, [(9, 560, 0.5)], [(19, level)], age=35, creatinine=0.8) for level in (6, 60)
    )
    assert "Change to 560 mg IV over 30 min every 36 h" in PK_HEADLINE(*arguments)
    assert "decimal point" in PK_HEADLINE(*slipped)


def test_a_childs_usual_voriconazole_has_no_caution_but_a_typed_rise_has():
    arguments = dated("voriconazole", 70, [(9, 160, 3, 12, 6)], alt=25, creatinine=0.4, **CHILD)
    assert "Continue 160 mg" in PK_HEADLINE(*arguments) and "CAUTION" not in PK_HEADLINE(*arguments)
    assert "saturate" in PK_HEADLINE(*arguments, dose=300, interval=12, duration=3)


def test_a_routine_creatinine_that_falls_due_at_night_waits_for_the_morning():
    arguments = dated("vancomycin", 47, [(9, 1000, 1, 12, 4)], [(44.7, 6.4)], time="2027-03-01 00:00")
    assert booked(PK_NOTE(*arguments), "Next creatinine") == 54


def test_creatinine_is_drawn_with_the_level_during_a_hold():
    note = PK_NOTE(*dated("vancomycin", 57, [(10, 2250, 24, 24, 2)], [(54, 34)], time="2027-03-03 06:00"))
    assert "Stop the infusion" in note and booked(note, "Next creatinine") == booked(note, "Next level")
