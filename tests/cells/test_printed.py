"""Whole pages in the manner of hospitals' systems, with made-up contents, are read with no local terms."""

from contextlib import suppress
from datetime import datetime
from itertools import product
from pathlib import Path

import pytest

from bayespk_xl.errors import PKError
from tests.cells.tables import DOSES, MARCH_4, VANCOMYCIN, covariates, drawn, given, read, refusal

V = {"model": [["based on", VANCOMYCIN], ["infusion hours", 1]]}
FIRST = [DOSES[0], ["2026-03-14 08:00", 1000, 1]]


def table(text):
    return [[cell.strip() or None for cell in line.split("|")] for line in text.strip().splitlines()]


def pages(name):
    text = (Path(__file__).parent / "printed" / name).read_text("utf-8")
    parts = (part.split("\n", 1) for part in text.split("== ")[1:])
    return [pytest.param(table(body), id=title) for title, body in parts]


@pytest.mark.parametrize("chart", pages("doses.txt"))
def test_a_medication_record_is_read(chart):
    first, second = given(chart, **V)
    assert (first[:2], second[:2]) == ((0, 1750), (pytest.approx(12 + 19 / 60), 1250))
    assert (first[2], second[2]) in ((2, 1.5), (1, 1))


@pytest.mark.parametrize("listing", pages("labs.txt"))
def test_a_laboratory_report_is_read(listing):
    case = read(patient=listing, doses=FIRST, levels=listing, **V)
    assert ([level[:3] for level in case.levels], case.pending) == ([(23.5, 21.4, "")], ())
    creatinine = [(time, round(value, 1)) for time, value in dict(case.patient.covariates)["creatinine"]]
    assert (creatinine, case.rows.used) == ([(-2, 0.9), (22, 1.4)], 4)


@pytest.mark.parametrize("header", ["Resulted", "Result time", "Last dose time", "Sample", "Collected by"])
def test_a_header_with_a_word_too_many_or_too_few_is_no_time(header):
    assert 'headed "time"' in refusal(levels=[[header, "level"], [11, 14]])


def test_a_number_sign_makes_a_header_a_serial_number_or_a_count():
    doses = [["Dose #", "time", "Dose", "duration", "interval", "# doses"], [1, 0, 750, 1, 12, 4]]
    assert [(dose.amount, dose.repeats) for dose in read(doses=doses).doses] == [(750, 3)]


def test_a_further_page_of_a_cumulative_report_has_its_own_dates():
    report = table(
        """Test|Units|14/03/2026|15/03/2026
        ||20:00|07:30
        Vancomycin|mg/L|9|21.4
        Test|Units|16/03/2026|17/03/2026
        ||06:00|06:00
        Vancomycin|mg/L||18"""
    )
    assert drawn(report, doses=FIRST, **V) == [(12, 9, ""), (23.5, 21.4, ""), (70, 18, "")]
    report[3] = ["Drug monitoring", None, "16/03/2026", "Units"]
    assert "row 4: the dates beside" in refusal(levels=report, doses=FIRST, **V)


@pytest.mark.parametrize(
    "times", [(MARCH_4 + 10.75, MARCH_4 + 11.25), (datetime(2026, 3, 14, 18), "15.3.26 6:00")]
)
def test_a_cumulative_report_may_have_the_spreadsheets_own_dates(times):
    report = [[None, *times], ["Platelets", 45_000, 150_000], ["Vancomycin", 14, "<4"]]
    assert drawn(report, doses=FIRST, **V) == [(10, 14, ""), (22, 4, "<")]


def test_a_title_with_dates_does_not_make_a_table_a_cumulative_report():
    levels = [["Period", "2026-03-14", "2026-03-16"], ["time", "level"], ["2026-03-14 18:00", 14]]
    assert drawn(levels, doses=FIRST) == [(10, 14, "")]
    assert covariates([[None, "2026-03-14"], ["weight", 80, "kg"]]) == {"weight": 80}
    assert covariates([["Admitted", "2026-03-14"], ["weight", 176, "lb"]])["weight"] == pytest.approx(
        79.83, 1e-4
    )


def test_a_unit_that_stands_only_in_the_reference_range_counts():
    levels = [["time", "test", "result", "Ref Range"], [11, "Vancomycin", 10, "6.9 - 13.8 umol/L"]]
    assert drawn(levels, **V) == [(11, pytest.approx(14.493), "")]


@pytest.mark.parametrize(
    "headers", [("Vanco Trough", "Vancomycin random (mg/L)"), ("level", "Peak"), ("Level 1", "Level 2")]
)
def test_no_column_of_levels_is_lost(headers):
    assert drawn([["time", *headers], [11, 14, None], [14, None, 31]], **V) == [(11, 14, ""), (14, 31, "")]
    assert "a row of its own" in refusal(levels=[["time", *headers], [11, 14, 31]], **V)


@pytest.mark.parametrize("header", ["Vancomycin dose", "Vancomycin (mg)", "Trough goal", "Vancomycin hours"])
def test_a_column_that_only_mentions_the_drug_holds_no_levels(header):
    assert drawn([["time", "level", header], [11, 14, 20]], **V) == [(11, 14, "")]


def test_a_kidney_injury_in_a_column_beside_the_levels_is_not_overlooked():
    levels = [["time", "level", "SCr (mg/dL)"], [11, 14, 2.7]]
    assert "3.0 times" in refusal(patient=[["creatinine (mg/dL)"], [0.9]], levels=levels, **V)


@pytest.mark.parametrize(
    ("name", "hours"),
    [
        ("vancomycin 1,500 mg in NS 250 mL IVPB", 2),
        ("vancomycin in 250 mL", 2),
        ("vancomycin 1 g/200 mL", 1),
        ("vancomycin 1.5 g/30 mL", 1),
    ],
)
def test_a_rate_and_the_bag_in_the_name_give_the_duration(name, hours):
    assert given([["drug", "time", "dose", "rate"], [name, 0, 1500, "125 mL/hr"]], **V) == [(0, 1500, hours)]


def test_a_restart_long_after_the_usual_infusion_time_is_queried():
    doses = [["time", "dose", "action"], [0, 1000, "Given"], [12, 1000, "Restarted"]]
    assert "row 3: no infusion is running" in refusal(doses=doses, **V)


def test_a_list_of_orders_is_not_taken_for_single_doses():
    assert "no count" in refusal(doses=[["Start", "Dose", "Frequency"], [0, 1000, "q12h"]], **V)
    assert len(given([["Admin time", "Dose", "Frequency"], [0, 1000, "q12h"]], **V)) == 1


@pytest.mark.parametrize(
    ("header", "cell", "is_queried"),
    [
        ("Delivered", "400 mg", True),
        ("Qty", 3, True),
        ("Dose 2", 500, True),
        ("Delivered", "0.5 g", False),
        ("Qty", 1, False),
        ("Strength", "1 g", False),
        ("Daily dose", "1000 mg", False),
    ],
)
def test_a_column_that_may_hold_the_true_amount_is_queried(header, cell, is_queried):
    doses = [["drug", *DOSES[0], header], ["Vancomycin 500 mg vial", 0, 500, 1, cell]]
    if is_queried:
        assert "may be the row's amount" in refusal(doses=doses, **V)
    else:
        assert given(doses, **V) == [(0, 500, 1)]


def test_a_mark_in_a_cumulative_report_is_for_one_result():
    report = table(
        """Test|Units|14/03/2026 20:00|15/03/2026 07:30|confirmed
        Creatinine|mg/dL|0.9|1.4|
        Vancomycin|mg/L|9||
        Vancomycin|mg/L||61|yes"""
    )
    case = read(patient=report, doses=FIRST, levels=report, **V)
    assert [(level.value, level.confirmed) for level in case.levels] == [(9, False), (61, True)]
    assert dict(case.patient.covariates)["creatinine"] == ((12, 0.9), (23.5, 1.4))
    report[3][2] = 14
    assert "row 4: the mark could be for any" in refusal(doses=FIRST, levels=report, **V)


def numbers(doses, listing):
    case = read(patient=listing, doses=doses, levels=listing, **V)
    creatinine = dict(case.patient.covariates).get("creatinine")
    return [dose[:2] for dose in case.doses], [level[:3] for level in case.levels], creatinine


@pytest.mark.parametrize("page", [*pages("doses.txt"), *pages("labs.txt")])
def test_a_page_with_a_header_that_is_not_known_gives_the_same_numbers_or_a_message(page):
    is_chart = any(page == each.values[0] for each in pages("doses.txt"))
    doses, levels, creatinine = numbers(page, None) if is_chart else numbers(FIRST, page)
    top = next(index for index, row in enumerate(page) if len(list(filter(None, row))) > 2)
    for column, header in product(range(len(page[top])), (None, "Spalte 7", "Item", "Details")):
        changed = [list(row) for row in page]
        changed[top][column] = header
        with suppress(PKError):
            found = numbers(changed, None) if is_chart else numbers(FIRST, changed)
            # With no creatinine at all, it is the model that asks for one.
            assert (*found[:2], found[2] or creatinine) == (doses, levels, creatinine), changed[top]


@pytest.mark.parametrize("day", ["14/03/2026", MARCH_4])
def test_clock_times_beside_dates_that_are_not_read_are_not_taken_for_hours(day):
    assert 'head it "date"' in refusal(doses=[["Tag", *DOSES[0]], [day, 812, 1000, 1], [day, 2031, 1000, 1]])
    assert len(given([["Tag", *DOSES[0]], [day, 0, 1000, 1], [day, 120, 1000, 1]])) == 2
