"""Steps and prompts for drugs that a ward titrates. The expected orders are a ward's, not the model's."""

import re

import pytest

from tests.choice.test_fit_to_sign import GRAFT, booked, dated
from tests.choice.ward import adult, case
from udfs import PK_HEADLINE, PK_NOTE


def on_tablets(drug, dose, interval, days, level, unit="µg/L", **patient):
    """The trough is drawn before the morning's dose, which is given."""
    hours = 8 + 24 * days
    ranges = dated(
        drug, hours + 2, [(8, dose, None, interval, 24 * days // interval + 1)], unit=unit, **patient
    )
    doses = [[*ranges[2][0], "route"], [*ranges[2][1], "oral"]]
    return *ranges[:2], doses, dated(drug, hours, levels=[(hours - 0.5, level)], unit=unit)[3]


@pytest.mark.parametrize(
    ("dose", "level", "order"), [(4, 14.5, 3), (3, 16, 2), (5, 18.5, 3), (3, 3.2, 4.5), (2, 14, 1.5)]
)
def test_tacrolimus_moves_by_a_third_unless_the_level_calls_for_more(dose, level, order):
    assert f"Change to {order} mg" in PK_HEADLINE(*on_tablets("tacrolimus", dose, 12, 5, level, **GRAFT))


@pytest.mark.parametrize(("drug", "order"), [("fluconazole", 2), ("voriconazole", 1)])
def test_an_azole_that_starts_is_offset_by_its_own_factor(drug, order):
    model, (header, row), doses, levels = on_tablets("tacrolimus", 3, 12, 7, 9, **GRAFT)
    patient = [[*header, "time", f"on {drug}"], [*row, "2027-03-01 08:00", "no"]]
    patient.append([*[None] * len(row), "2027-03-08 09:00", "yes"])
    assert f"Change to {order} mg" in PK_HEADLINE(model, patient, doses, levels)


def test_tablets_restart_at_their_old_time_of_day_after_a_hold():
    ranges = dated("tacrolimus", 155, [(8, 5, None, 12, 12)], [(151.5, 24)], "µg/L", **GRAFT)
    assert re.search(r"probably at \w+ \d+ Mar (08|20):00", PK_HEADLINE(*ranges))


def test_a_toxic_digoxin_level_prompts_for_potassium_an_ecg_and_symptoms():
    headline = PK_HEADLINE(*on_tablets("digoxin", 0.25, 24, 10, 2.8, age=82, creatinine=1.4))
    assert all(words in headline for words in ("Hold", "potassium", "ECG", "nausea", "antibody fragments"))
    assert "62.5 micrograms by mouth every 24 h" in headline


@pytest.mark.parametrize(("level", "is_prompted"), [(0.7, False), (1.5, True)])
def test_a_lesser_one_gets_no_talk_of_the_antidote(level, is_prompted):
    note = PK_NOTE(*on_tablets("digoxin", 0.25, 24, 10, level))
    assert ("ECG" in note) == is_prompted and "antibody" not in note


def test_the_prompts_are_given_under_a_stop_too():
    headline = PK_HEADLINE(*on_tablets("digoxin", 0.125, 24, 10, 9))
    assert headline.startswith("Stop: Give no further dose") and "ECG" in headline


def test_a_toxic_clozapine_level_is_repeated_on_a_morning_within_four_days():
    note = PK_NOTE(*on_tablets("clozapine", 200, 12, 14, 1150))
    assert booked(note, "Next level") in (17 * 24 + 8, 18 * 24 + 8)


@pytest.mark.parametrize(
    ("days", "dose", "level", "order"), [(10, 300, 14, "Continue"), (30, 350, 24, "to 300 mg")]
)
def test_phenytoin_is_read_as_a_ward_reads_it(days, dose, level, order):
    assert order in PK_HEADLINE(*on_tablets("phenytoin", dose, 24, days, level, "mg/L"))


def test_a_voriconazole_trough_just_over_the_range_is_no_data_error():
    assert not PK_HEADLINE(*on_tablets("voriconazole", 200, 12, 5, 5.8, "mg/L")).startswith("Stop")


def test_what_was_assumed_is_said_in_plain_words():
    note = PK_NOTE(*on_tablets("tacrolimus", 3, 12, 5, 8, **GRAFT))
    assert "Not entered" not in note  # a level has replaced the assumption
    assert "taken as: not a CYP3A5 expresser" in PK_NOTE(*case("tacrolimus", adult(0, **GRAFT), unit="µg/L"))
    assert "prednisolone 20 mg a day" in note and "Cockcroft" not in note
    assert "a normal albumin" in PK_NOTE(*on_tablets("phenytoin", 300, 24, 10, 12, "mg/L"))


def test_a_hold_on_a_corrected_level_gives_its_limit_as_the_laboratory_will_report_it():
    """At 24 g/L, Sheiner and Tozer's divisor is 0.58."""
    arguments = on_tablets("phenytoin", 300, 24, 20, 18.5, "mg/L", **{"albumin (g/L)": 24})
    assert "under 20 mg/L corrected for albumin (11.6 as measured)" in PK_HEADLINE(*arguments)
