import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayespk_xl.cells.policy.limits import read_limits
from bayespk_xl.cells.policy.targets import read_targets
from bayespk_xl.dosing.choice.policy import applying
from bayespk_xl.errors import PKError
from tests.choice.ward import BUSULFAN, NEONATE, ON_TARGET, VANCOMYCIN, adult, case, message, records, targets
from udfs import PK_DOSE_OPTIONS, PK_LIMITS, PK_TARGETS

GENTAMICIN = case("gentamicin-fuchs-2014", NEONATE)


def in_force(patient, table):
    rows = records(PK_TARGETS(*patient, table))
    return {row["measure"]: (row["low"], row["high"]) for row in rows if row["infusion"] == "intermittent"}


def limits_of(patient, table):
    return {row["limit"]: row["value"] for row in records(PK_LIMITS(*patient, None, table))}


@pytest.mark.parametrize(
    ("patient", "rows", "expected"),
    [
        (ON_TARGET, [("AUC24", None, 550)], {"AUC24": (400, 550)}),
        (ON_TARGET, [("AUC24", "", ""), ("peak", None, None)], {"AUC24": (400, 600)}),
        (ON_TARGET, [("trough", 10, 15)], {"trough": (10, 15)}),
        (ON_TARGET, [("trough", None, "<20")], {"AUC24": (400, 600), "trough": ("", 20)}),
        (GENTAMICIN, [("Cmax", 8, 12)], {"peak": (8, 12), "trough": ("", 2)}),
        (GENTAMICIN, [("trough", None, "none")], {"level at 1 h": (5, 15)}),
        (GENTAMICIN, [("trough (ng/mL)", None, 2000)], {"level at 1 h": (5, 15), "trough": ("", 2)}),
        (ON_TARGET, [("fT>MIC", "40%", None)], {"fT>MIC": (0.4, "")}),
    ],
)
def test_targets_override_the_defaults_that_they_name(patient, rows, expected):
    assert in_force(patient, targets(*rows)) == expected


def test_a_course_target_in_molar_minutes_is_converted():
    table = [["measure", "low", "high", "unit"], ["course AUC", 19_000, 24_360, "µmol·min/L"]]
    assert in_force(BUSULFAN, table)["course AUC"] == pytest.approx((78, 100), rel=1e-3)


def test_only_the_rows_for_this_drug_and_group_count_and_the_closest_wins():
    table = [
        ["Drug", "Group", "Measure", "Low", "High"],
        ["Vancomycin", "Adults", "AUC24", 450, None],
        ["vancomycin", None, "AUC24", 350, 650],
        ["vancomycin", "children", "AUC24", 300, 500],
        ["gentamicin", "children", "trough", None, 0.5],
        ["tobramycin", None, "trough", None, 0.7],
        ["cefepime", None, "trough", None, 20],
    ]
    assert in_force(ON_TARGET, table) == {"AUC24": (450, 650)}
    assert in_force(GENTAMICIN, table) == in_force(GENTAMICIN, None)


def test_a_row_for_adults_does_not_loosen_the_load_in_obesity():
    table = [["group", "max load per kg", "max dose"], ["adults", 30, 1500]]
    found = limits_of(case(VANCOMYCIN, adult(weight=130)), table)
    assert (found["max load per kg"], found["max dose"]) == (25, 1500)


@pytest.mark.parametrize(
    "table",
    [
        [["intervals", "8, 12"], ["max dose", 1500], ["max daily (mg/kg)", 40], ["dose step", None]],
        [
            ["Our limits"],
            [],
            ["Intervals", 8, 12],
            ["Maximum dose", 1.5, "g"],
            ["Max daily", "40 mg/kg/day", None],
        ],
        [
            ["Interval (h)", "Max dose (g)", "Max daily dose per kg", "Comment"],
            [8, 1.5, 40, "ICU"],
            ["q12h", "", "", ""],
        ],
        [
            ["limit", "value", "unit"],
            ["intervals", "8,12", "h"],
            ["max_dose", "1,500", "mg"],
            ["max daily", 40, "mg/kg"],
        ],
    ],
)
def test_every_layout_of_the_limits_means_the_same(table):
    changed = {"intervals": "8; 12", "max dose": 1500, "max daily per kg": 40}
    expected = limits_of(ON_TARGET, None) | changed
    del expected["continuous"]
    assert limits_of(ON_TARGET, table) == expected


@pytest.mark.parametrize(
    "doses", ["500; 750; 1000", "500, 750, 1000", "500,750,1000", "0.5, 0.75, 1 g", "500 750 1000"]
)
def test_doses_can_be_listed_in_one_cell(doses):
    assert read_limits([["doses", doses]])[0].value == (500, 750, 1000)


def test_listed_doses_still_obey_the_caps():
    rows = records(PK_DOSE_OPTIONS(*ON_TARGET, None, [["doses", 600, 1100, 2600], ["intervals", 12, 24]]))
    assert {(row["dose"], row["interval"]) for row in rows} == {(600, 12), (600, 24), (1100, 12), (1100, 24)}


def test_the_tables_in_force_can_be_given_back_unchanged():
    wanted, limits = PK_TARGETS(*ON_TARGET), PK_LIMITS(*ON_TARGET)
    assert PK_DOSE_OPTIONS(*ON_TARGET, wanted, limits) == PK_DOSE_OPTIONS(*ON_TARGET)


@pytest.mark.parametrize(
    ("wanted", "limits", "phrase"),
    [
        (targets(("AUC", 400, 600)), None, "row 2"),
        (targets(("AUC24", 700, None)), None, "not below"),
        (targets(("AUC24", 400, 600), ("AUC24", 450, 600)), None, "rows 2 and 3"),
        (targets(("fT>MIC", 40, None)), None, "0.4"),
        (targets(("AUC24", "#N/A", 600)), None, "#N/A"),
        ([["drug", "measure", "high"], ["vancomycn", "AUC24", 500]], None, "spell"),
        ([["group", "measure", "high"], ["elderly", "AUC24", 500]], None, "elderly"),
        (None, [["max dosse", 1000]], "not known"),
        (None, [["intervals", "max dosse"], [12, 1000]], "max dosse"),
        (None, [["intervals", "dose step", "max dosse"], [12, 250, 1000]], "not known"),
        (None, [["max dose", "1 g/m2"]], "mg/kg"),
        (None, [["doses", "500,750"]], "one dose or two"),
        (None, [["intervals", 8.12]], "whole hours"),
        (None, [["max dose", 100]], "no dose fits"),
        (None, [["route", "oral"]], "route"),
    ],
)
def test_a_doubtful_table_gets_a_message(wanted, limits, phrase):
    assert phrase in message(PK_DOSE_OPTIONS(*ON_TARGET, wanted, limits))


WORDS = ["measure", "low", "high", "limit", "value", "doses", "intervals", "max dose", "route", "group"]
WORDS += ["AUC24", "level", "none", "8, 12", "1 g", ",", ";"]
CELLS = st.none() | st.booleans() | st.floats() | st.text(max_size=6) | st.sampled_from(WORDS)


@given(
    st.sampled_from([[], [["measure", "low", "high"]], [["limit", "value", "unit"]]]),
    st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=4),
)
def test_any_cells_give_rows_or_a_message(header, rows):
    for read in (read_targets, read_limits):
        with contextlib.suppress(PKError):
            assert isinstance(read(header + rows), tuple)


def test_a_heavy_adult_with_no_height_does_not_get_the_limits_of_a_lean_one():
    heavy = adult(as_of=0, weight=140, height=None)
    assert "height" in PK_DOSE_OPTIONS(*case("gentamicin-xuan-2004", heavy))
    limits = {row["limit"]: row["value"] for row in records(PK_LIMITS(*case(VANCOMYCIN, heavy)))}
    assert limits["max load per kg"] == 25
    assert records(PK_DOSE_OPTIONS(*case("gentamicin-xuan-2004", adult(height=None))))


@pytest.mark.parametrize("row", [("trough", 400, 600), ("AUC24", 15, 20)])
def test_an_aim_under_the_wrong_measure_is_refused(row):
    result = PK_DOSE_OPTIONS(*case(VANCOMYCIN, adult()), targets(row))
    assert result.startswith("#PK: targets, row 2")
    assert "measure and its unit" in result


@pytest.mark.parametrize(
    "drug", ["Vancomycin.", "vancomycin, IV", "teicoplanin;vancomycin", "ｖａｎｃｏｍｙｃｉｎ"]
)
def test_punctuation_beside_a_drugs_name_does_not_drop_its_limit(drug):
    limits = read_limits([["drug", "limit", "value"], [drug, "max dose", 1500]])
    assert [row.value for row in applying(limits, "vancomycin", "adults", "limits")] == [1500]
