"""Doses that the record seems to lack, and pauses that it explains."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import udfs
from bayespk_xl.cells.case import read_case
from bayespk_xl.dosing.dose_history import dose_history
from tests.checks.adult import DOSES, LEVELS, brief, found, ranges, records

OWN_MODEL = [["CL", 4], ["V1", 50], ["sd CL", 0.25], ["proportional sd", 0.15]]
BAGS = [[0, 2000, 24], [24, 2000, 24]]


def at(*hours, amount=1000):
    return [[hour, amount, 1] for hour in hours]


def held(*hours):
    return [[hour, None, None, "held"] for hour in hours]


def missing(as_of=None, **changes):
    patient = changes.pop("patient", {}) | ({"as of": as_of} if as_of else {})
    return found("missing dose", patient=patient, **changes)


@pytest.mark.parametrize("doses", [DOSES, [[0, 1000, 1, None, 12, 6]]])
def test_a_record_that_stops_two_intervals_before_as_of_is_a_warning(doses):
    (row,) = missing(84, doses=doses)
    assert brief([row]) == [("warning", len(doses) + 1)]
    assert "no dose is recorded for 24 h after the one at 60 h" in row["finding"]
    assert not missing(78, doses=doses)


def test_a_level_that_shows_the_regimen_went_on_withholds_the_regimens():
    changes = {"model": "vancomycin-thomson-2009", "levels": [*LEVELS, [119.5, 17]]}
    assert brief(missing(**changes)) == [("stop", 7)]
    assert "no dose is recorded" in udfs.PK_DOSE_OPTIONS(*ranges(**changes))
    assert not missing(**changes, doses=at(*range(0, 120, 12)))
    changes["levels"][-1] += [None, "yes"]
    assert brief(missing(**changes)) == [("warning", 7)]


def test_planned_doses_that_a_level_shows_were_given_are_a_stop():
    doses, levels = [*DOSES, [72, 1000, 1, "planned", 12, 4]], [*LEVELS, [119.5, 17]]
    assert brief(missing(model="vancomycin-thomson-2009", doses=doses, levels=levels)) == [("stop", 7)]


def test_a_level_that_shows_the_drug_was_withheld_leaves_a_note():
    changes = {"model": OWN_MODEL, "levels": [[59.5, 13], [107.5, 0.8]]}
    assert brief(missing(108, **changes)) == [("note", 7)]
    assert brief(missing(150, **changes)) == [("warning", 7)]


def test_a_peak_after_a_dose_that_is_not_entered_yet_is_found():
    assert brief(missing(model=OWN_MODEL, levels=[[59.5, 13], [74.5, 29]])) == [("stop", 7)]
    assert not missing(model=OWN_MODEL, levels=[[59.5, 13], [74.5, 11]])


def test_a_hole_before_a_level_is_found_and_one_long_past_is_not():
    assert brief(missing(doses=at(0, 12, 24, 48, 60), levels=[[59.5, 14]])) == [("warning", 4)]
    doses = at(0, 12, 24, *range(48, 240, 12))
    assert not missing(model=OWN_MODEL, doses=doses, levels=[[239.5, 13]])


@pytest.mark.parametrize(
    "row", [[72, None, None, "Held"], [72, 1000, 1, "Refused"], [72, 0, 1], [63, None, None, "Discontinued"]]
)
def test_a_row_in_the_pause_explains_a_dose(row):
    assert not missing(90, doses=[*DOSES, row])


def test_a_held_row_accounts_for_one_dose_and_a_stopped_row_for_all():
    assert brief(missing(100, doses=[*DOSES, *held(72)])) == [("stop", 7)]
    assert brief(missing(100, doses=[*DOSES, *held(72, 84)])) == []
    assert brief(missing(100, doses=[*DOSES, [72, None, None, "discontinued"]])) == []
    assert brief(missing(110, doses=[*DOSES, *held(72), *at(96, 108)])) == [("warning", 7)]


def test_a_hole_after_the_first_dose_is_found():
    assert brief(missing(38, doses=at(0, 24, 36), levels=[[35.5, 9]])) == [("warning", 2)]


def test_a_long_wait_after_a_load_is_queried_once_a_level_depends_on_it():
    doses = [*at(0, amount=2000), *at(24, 36, 48)]
    assert brief(missing(50, doses=doses, levels=[[35.5, 12]])) == [("warning", 2)]
    assert not missing(50, doses=[*doses, *held(12)], levels=[[35.5, 12]])
    assert not missing(50, doses=doses, levels=[[11, 14]])


def test_a_first_bag_that_is_left_out_after_a_load_is_queried():
    doses = [[0, 1500, 1.5], [25.5, 2000, 24], [49.5, 2000, 24]]
    assert [row["row"] for row in missing(60, doses=doses, levels=[[30, 18]])] == [2]
    assert not missing(60, doses=[*doses, [1.5, 2000, 24]], levels=[[30, 18]])


@pytest.mark.parametrize(
    "doses",
    [at(0, 7, 16, 25, 40), [*at(0, 9), *held(24), *at(32, 40)], [*at(0, 8, 24), *held(32), *at(40)]],
    ids=["doses not on the minute", "beside a held dose", "before a held dose"],
)
def test_an_untidy_record_does_not_hide_a_hole(doses):
    assert missing(48, doses=doses, levels=[[47.5, 17]])


@pytest.mark.parametrize("row", [[72, 1000, 1, "Due"], [6, None, None, "Held"], [None, None, None, "Held"]])
def test_a_row_that_does_not_say_what_became_of_the_dose_does_not(row):
    assert brief(missing(100, doses=[*DOSES, row])) == [("stop", 7)]


def test_one_overdue_planned_dose_has_a_check_of_its_own_and_several_are_a_stop():
    doses = [*DOSES, [72, 1000, 1, "planned", 12, 4]]
    assert not missing(84, doses=doses)
    assert brief(missing(100, doses=doses)) == [("stop", 7)]


def test_a_held_row_counts_when_times_are_dates():
    doses = [[46_000.25 + hour / 24, *rest] for hour, *rest in [*DOSES, [72, None, None, "Held"]]]
    assert not missing(46_003.9, doses=doses, levels=[])
    assert missing(46_003.9, doses=doses[:-1], levels=[])


@pytest.mark.parametrize("levels", [[[59.5, 29]], [[71.5, 31], [95, 24]], [[71.5, ">40"]]])
def test_doses_held_for_a_high_level_raise_no_warning(levels):
    (row,) = missing(100, levels=levels)
    assert row["severity"] == "note" and "held for" in row["finding"]


def test_an_ordinary_peak_is_no_reason_to_hold():
    assert brief(missing(100, levels=[[59.5, 11], [62.5, 26]])) == [("stop", 7)]


@pytest.mark.parametrize(
    ("doses", "as_of"),
    [
        (at(0, 12, 24, 48, 72, 96), 115),
        (at(0, 24, 48, 60, 72, 84), 95),
        (at(8, 14, 20, 32, 38, 44, 56, 62, 68), 79.9),
        (at(0.4, 11.2, 25, 35.5, 49.5, 59), 72),
        ([*at(0, amount=2000), *at(24, 36, 48)], 55),
        ([*at(0, amount=2000), *at(6)], 17),
        ([*at(0, 12, 24), *at(48, amount=1500)], 60),
        ([*at(0, 12, 24), *at(1, 13, 25, amount=250)], 35),
        (at(0), 100),
        ([*at(0, amount=2000), *at(24, 48, 60, 72)], 80),
        (at(8, 16, 32, 40, 56, 64), 79),
        ([[0, 1000, 1, None, 12, 3], [48, 1000, 1, None, 24, 2], *at(84, 96)], 100),
        ([*BAGS, [30, 500, 1], [49, 2000, 24]], 75),
    ],
    ids=[
        *("longer interval", "shorter interval", "no dose at night", "late and early", "wait after a load"),
        *("second dose soon", "new regimen", "split doses", "one dose"),
        *("shorter after a load", "twice by day", "typed there and back", "bag changed late"),
    ],
)
def test_what_a_ward_really_does_is_no_missing_dose(doses, as_of):
    assert not missing(as_of, doses=doses, levels=[])


@given(st.sampled_from([6, 8, 12, 24, 48]), st.lists(st.floats(-0.04, 0.04), min_size=5), st.integers(0, 99))
def test_a_regimen_given_about_on_time_pauses_only_where_a_dose_is_left_out(interval, delays, pick):
    hours = [round(interval * (number + delay), 2) for number, delay in enumerate(delays)]

    def starts(hours):
        return [gap.last.time for gap in dose_history(read_case(*ranges(doses=at(*hours), levels=[]))).gaps]

    assert not starts(hours)
    gone = 2 + pick % (len(hours) - 3)
    assert starts(hours[:gone] + hours[gone + 1 :]) == [pytest.approx(hours[gone - 1])]


def test_a_continuous_infusion_must_reach_as_of():
    (row,) = missing(54, doses=BAGS, levels=[])
    assert "6 h after the infusion ended at 48 h" in row["finding"]
    assert brief(missing(70, doses=[*BAGS, [60, 2000, 24]], levels=[])) == [("warning", 3)]
    assert not missing(54, doses=[*BAGS, [44, None, None, "Stopped"]], levels=[])


def test_dialysis_and_a_finished_course_have_no_regimen_to_miss():
    assert not missing(120, patient={"renal replacement": "yes"})
    child = [["age", "sex", "weight", "height", "as of"], [7, "M", 23, 122, 160]]
    doses = [["time", "amount", "duration"], *([hour, 90, 3] for hour in (0, 24, 48, 72))]

    def kinds(rows):
        return {row["check"] for row in records(udfs.PK_CHECKS("busulfan-shukla-2020", child, rows, None))}

    assert "missing dose" not in kinds(doses)
    assert "missing dose" in kinds([*doses[:2], *doses[3:], [96, 90, 3]])


def plan(as_of, **changes):
    rows = records(udfs.PK_PLAN(*ranges(patient={"as of": as_of}, **changes)))
    return {row["item"]: row["text"] for row in rows}


THREE = [[0, 1000, 1, None, 12, 3]]


@pytest.mark.parametrize("levels", [[], [[23.5, 11]], [[23.5, 11], [71.5, 12]]])
def test_a_count_that_was_not_raised_withholds_the_plan_until_a_row_explains_it(levels):
    assert "raise the count" in udfs.PK_PLAN(*ranges(patient={"as of": 74}, doses=THREE, levels=levels))
    assert "catch-up dose" in plan(74, doses=[*THREE, *held(36, 48, 60, 72)], levels=levels)


def test_levels_that_lean_towards_the_missing_doses_are_quoted():
    (row,) = missing(74, doses=THREE, levels=[[23.5, 11], [71.5, 12]])
    assert "times as probable if the regimen went on" in row["finding"]


@pytest.mark.parametrize(
    ("as_of", "doses", "levels"),
    [
        (44, THREE, [[23.5, 11]]),
        (48, THREE, [[23.5, 11]]),
        (90, THREE, [[35.5, 25]]),
        (74, [[0, 1000, 1, None, 12, 1]], []),
        (800, THREE, [[23.5, 11]]),
        (66, BAGS, [[40, 14]]),
    ],
    ids=["one dose overdue", "two due", "after a high level", "count of 1", "a month on", "infusion"],
)
def test_no_larger_first_dose_follows_a_pause_that_no_row_explains(as_of, doses, levels):
    larger = {"catch-up dose", "loading dose"}
    assert not larger & plan(as_of, doses=doses, levels=levels).keys()
    assert larger & plan(as_of, doses=[*doses, [as_of, None, None, "stopped"]], levels=levels).keys()


@pytest.mark.parametrize(
    ("doses", "rows"),
    [
        ([[0, 2000, 2], *at(12, 36, 48, amount=1250)], [3]),
        ([*at(0, 12, 24, 48), [60, 1000, 1, "held"], *at(72, 84)], [4]),
        (at(0, 12, 24, 48, 72, 84), [4, 5]),
        (at(0, 12, 24, 48, 60, 84), [4, 6]),
    ],
    ids=["after a load", "near a held dose", "two in a row", "two apart"],
)
def test_one_irregular_gap_does_not_hide_another(doses, rows):
    end = doses[-1][0]
    assert [row["row"] for row in missing(end + 2, doses=doses, levels=[[47.5, 14], [end - 0.5, 14]])] == rows


@pytest.mark.parametrize("status", ["stopped", "Discontinued"])
def test_advice_after_a_stopped_course_is_said_to_be_for_restarting(status):
    doses = [*DOSES, [72, None, None, status]]
    (row,) = found("stopped", patient={"as of": 140}, doses=doses)
    assert "stopped at 72 h" in row["finding"] and "restarting" in row["finding"]
    assert not found("stopped", patient={"as of": 140}, doses=[*doses, *at(132)])


def test_a_row_that_only_ends_an_infusion_stops_no_course():
    doses = [*DOSES, [61.1, None, None, "Stopped"]]
    assert not found("stopped", patient={"as of": 100}, doses=doses)
    assert brief(missing(100, doses=doses)) == [("stop", 7)]


@pytest.mark.parametrize("count", [1, None])
def test_a_new_interval_typed_beside_one_dose_is_the_present_regimen(count):
    changes = {"doses": [[0, 1000, 1, None, 12, 4], [60, 1000, 1, None, 24, count]], "levels": [[35.5, 19]]}
    assert not missing(83, **changes)
    assert records(udfs.PK_REGIMEN(*ranges(**changes)))[0]["interval"] == 24


def test_a_single_dose_needs_no_interval_that_can_be_read():
    doses = [[0, 2000, 2, None, "once", 1], [12, 1000, 1, None, 12, 5]]
    assert not missing(62, doses=doses)


def test_a_load_with_an_interval_beside_it_is_not_the_regimen():
    doses = [[0, 2000, 2, None, 12, 1], [12, 1000, 1, "planned", 12, 3]]
    assert records(udfs.PK_REGIMEN(*ranges(doses=doses, levels=[])))[0]["dose"] == 1000


def test_planned_doses_at_a_longer_interval_explain_the_wait_for_the_first():
    given, levels = [0, 1000, 1, None, 12, 4], [[35.5, 15]]
    assert not missing(58, doses=[given, [60, 1000, 1, "planned", 24, 3]], levels=levels)
    assert not missing(58, doses=[given, *([hour, 1000, 1, "planned"] for hour in (60, 84))], levels=levels)
    assert brief(missing(82, doses=[given, [84, 1000, 1, "planned", 24, 3]], levels=levels)) == [("stop", 2)]


def test_the_present_regimen_is_that_of_the_last_episode():
    case = read_case(*ranges(doses=at(0, 12, 24, 200, 224), levels=[]))
    assert dose_history(replace(case, resets=(199.0,))).present.interval == 24


def test_no_dose_is_missing_after_a_reset():
    case = read_case(*ranges(patient={"as of": 100}, doses=at(0, 12, 24), levels=[]))
    assert dose_history(case).gaps
    assert not dose_history(replace(case, resets=(30.0,))).gaps
