"""Each row is used, set aside for a listed reason, or stops the reading."""

from contextlib import suppress
from datetime import datetime

import pytest

from bayespk_xl.cells.case import models_from, read_records
from bayespk_xl.cells.tables.reasons import Reason
from bayespk_xl.errors import PKError
from tests.cells.tables import DOSES, VANCOMYCIN, covariates, drawn, given, read, refusal

V = {"model": VANCOMYCIN}
FIRST = (0, 1000, 1)


def chart(header, first, second):
    """Two doses, with one more column."""
    return [[*DOSES[0], header], [*FIRST, first], [12, 500, 1, second]]


def lab(*rows, header=("time", "test", "result", "unit", "status")):
    return [list(header), *map(list, rows)]


def creatinine(*rows, **header):
    return covariates(lab((0, "Creatinine", 0.9, "mg/dL"), *rows, **header), **V)["creatinine"]


def reasons(table, patient=None, doses=DOSES, levels=None):
    records = read_records(models_from(VANCOMYCIN), patient, doses, levels)
    found = next(each for each in records.tables if each.name == table)
    return {row: aside.reason for row, aside in found.skipped.items()}


@pytest.mark.parametrize("header", ["Order description", "Medikament", "Lek", None])
@pytest.mark.parametrize("other", ["Cefepime 2 g", "Meropenem", "PIPERACILLINE/TAZOBACTAM"])
def test_a_column_of_drugs_is_known_by_what_it_holds(header, other):
    assert given(chart(header, "Vancomycin 1 g", other), **V) == [FIRST]
    assert "no row is for vancomycin" in refusal(doses=chart(header, other, other), **V)


def test_under_an_unknown_header_a_name_that_is_not_known_is_queried():
    assert 'row 3: "Xydalba" may or may not' in refusal(doses=chart("Lek", "Vancomycin", "Xydalba"), **V)


@pytest.mark.parametrize("header", ["Action taken", "event_txt", "Doku"])
@pytest.mark.parametrize("status", ["Held", "Not Given", "Hold Dose", "nicht gegeben", "Refused - nausea"])
def test_a_column_of_statuses_is_known_by_what_it_holds(header, status):
    case = read(doses=chart(header, "Delayed Administered", status), **V)
    assert ([dose[:3] for dose in case.doses], case.withheld) == ([FIRST], (12,))


@pytest.mark.parametrize(
    ("header", "first", "second", "role"),
    [
        ("Comment", None, "held", "status"),
        ("Wykonanie", "podano", "nie podano", "status"),
        ("Signed off", "yes", "no", "status"),
        ("Struck out", None, "x", "status"),
        ("Phase", "Active", "Discontinued", "status"),
        ("How", "as usual", "PO", "route"),
        ("Notes", "Vancomycin", "Cefepime", "drug"),
        ("Measure", "mg", "g", "unit"),
    ],
)
def test_a_column_that_is_not_read_and_could_change_a_row_stops_the_reading(header, first, second, role):
    message = refusal(doses=chart(header, first, second), **V)
    assert f'the column "{header}" is not read' in message and f'head it "{role}"' in message
    assert len(given(chart("ignore", first, second), **V)) == 2


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Nurse", "AB", "PO"),
        ("Comment", "vancomycin load in ED", "given after cefepime"),
        ("Comment", "no reaction", "tolerated well"),
        ("Order status", "Completed", "Discontinued"),
        ("Allergies", "penicillin", "penicillin"),
        ("Site", "Left arm", "PICC"),
        ("Comment", "half an hour late", "hold if trough is high"),
        ("Checked", "AB", "CD"),
        ("Scanned", "Yes", "No"),
        ("Diluent", "Sodium chloride 0.9%", "Dextrose 5%"),
    ],
)
def test_other_columns_do_not_matter(header, first, second):
    assert len(given(chart(header, first, second), **V)) == 2


def test_a_column_of_tests_is_known_by_what_it_holds():
    rows = [(11, "Vancomycin", 14), (11, "Calcium", 9.1), (11, "Urea", 30)]
    assert drawn(lab(*rows, header=("time", "Procedure", "result")), **V) == [(11, 14, "")]
    assert drawn(lab(*rows[1:], header=("time", "Procedure", "result")), **V) == []
    assert creatinine((24, "CREA", 2.4, "mg/dL"), header=("time", "Procedure", "result", "unit"))[1] == (
        24,
        2.4,
    )


def test_results_in_different_units_need_their_tests_named():
    rows = [(11, 51009, 14, "ug/mL"), (11, 50912, 1.1, "mg/dL")]
    assert "which test" in refusal(levels=lab(*rows, header=("time", "itemid", "result", "unit")), **V)


@pytest.mark.parametrize(
    "name",
    [
        "Vancomycin trough (AUC dosing)",
        "Vancomycin AUC peak",
        "VANCOMYCIN LEVEL, RANDOM (immunoassay)",
        "Vancomycin [Mass/volume] in Serum or Plasma --trough",
        "Vancomycin pre 4th dose",
        "Vancomycinspiegel",
        "P-Vankomysiini",
        "Vancomycin (mg/L)",
    ],
)
def test_a_level_is_used_whatever_its_method_timing_or_protocol(name):
    assert drawn(lab((11, name, 31)), **V) == [(11, 31, "")]


def test_a_unit_in_a_tests_name_counts():
    assert drawn(lab((11, "Vancomycin (ng/mL)", 14000)), **V) == [(11, 14, "")]


@pytest.mark.parametrize(
    "name",
    [
        "vancomycin 2 g load (latex free)",
        "vancomycin in 0.9% NaCl (preservative-free) premix, AUC-guided dosing",
        "Vancomycin 1 g powder for concentrate for solution for infusion",
        "vancomycin IVPB for surgical site infection",
        "Vancomycin IV (Acme)",
    ],
)
def test_a_dose_is_used_whatever_its_diluent_container_or_protocol(name):
    assert len(given(chart("drug", "vancomycin", name), **V)) == 2


@pytest.mark.parametrize(
    "name",
    [
        "vancomycin powder",
        "vancomycin (qzx)",
        "Benadryl before vancomycin",
        "vancomycin IV or placebo",
        "VNC 1 g",
    ],
)
def test_a_dose_that_may_be_something_else_is_queried(name):
    assert f'row 3: "{name}" may or may not be' in refusal(doses=chart("drug", "vancomycin", name), **V)


@pytest.mark.parametrize(
    "name",
    [
        "Creatinine, POC",
        "Creatinine, Plasma",
        "CREA",
        "Kreatinin",
        "Serumkreatinin",
        "Creatinine (enzymatic)",
    ],
)
def test_a_creatinine_is_used_under_any_of_its_names(name):
    assert creatinine((24, name, 2.4, "mg/dL")) == [(0, 0.9), (24, 2.4)]
    wide = [["time", "creatinine (mg/dL)", f"{name} (mg/dL)"], [0, 0.9, None], [24, None, 2.4]]
    assert covariates(wide)["creatinine"] == [(0, 0.9), (24, 2.4)]
    assert covariates([["age", 60], [name, 2.4, "mg/dL"]])["creatinine"] == 2.4


@pytest.mark.parametrize("name", ["Creatinine (qzx)", "CRT", "Creatinine 24 h", "Creatine", None])
def test_a_result_that_may_be_a_creatinine_is_queried(name):
    assert "row 3: " in refusal(patient=lab((0, "Creatinine", 0.9, "mg/dL"), (24, name, 2.4, "mg/dL")))


def test_a_header_that_may_be_a_creatinine_is_queried():
    wide = [["time", "creatinine (mg/dL)", "creatinine qzx"], [0, 0.9, None], [24, None, 2.4]]
    assert "may or may not be the creatinine" in refusal(patient=wide)


@pytest.mark.parametrize("code", ["VNC", "LAB4471", 51009, "Glycopeptide assay"])
def test_an_unknown_test_that_may_be_the_drug_is_queried(code):
    assert "may or may not be vancomycin" in refusal(levels=lab((11, code, 14)), **V)
    both = lab((11, "Vancomycin", 14, "mg/L"), (23, code, 30, "ug/mL"))
    assert refusal(levels=both, **V).startswith("levels, row 3: ")


def test_a_listing_with_no_level_yet_is_read():
    assert drawn(lab((11, "Sodium", 140), (11, "MCHC", 33, "g/dL"), (11, "CRP", 80, "mg/L")), **V) == []


@pytest.mark.parametrize(
    "name",
    [
        "Creatinine (urine)",
        "Creatinine (fluid)",
        "U-Kreatinin",
        "Creatinine clearance",
        "Creatine kinase",
        "eGFRcr",
    ],
)
def test_another_specimen_or_test_is_no_creatinine(name):
    assert creatinine((24, name, 12, "mg/dL")) == [(0, 0.9)]


def test_another_specimen_or_test_is_no_level():
    names = [
        "Vancomycin Etest",
        "Vancomycin, CSF",
        "Vancomycin AUC",
        "Vancomycin last dose",
        "Free vancomycin",
    ]
    found = reasons("levels", levels=lab(*((11, name, 2) for name in names)))
    assert list(found.values()) == [Reason.OTHER_TEST, Reason.OTHER_SPECIMEN, *[Reason.OTHER_TEST] * 3]


@pytest.mark.parametrize("header", ["Specimen type", "fluid", "Quelle"])
def test_a_column_of_specimens_counts(header):
    rows = lab((0, "Creatinine", 0.9, "mg/dL", "Blood"), (9, "Creatinine", 12, "mg/dL", "Urine"))
    rows[0][-1] = header
    assert covariates(rows)["creatinine"] == [(0, 0.9)]


@pytest.mark.parametrize(
    ("name", "route"),
    [
        ("vancomycin powder (surgical site)", None),
        ("Vancomycin Oral Liquid", None),
        ("vancomycin 125 mg capsule PO", None),
        ("vancomycin enema", None),
        ("vancomycin-heparin lock", "IV"),
        ("Vancomycin Oral Liquid", "PO/NG"),
        ("vancomycin injection", "by mouth"),
        ("vancomycin", "Intrathecal"),
    ],
)
def test_a_dose_that_does_not_reach_the_blood_is_set_aside(name, route):
    doses = [["drug", "route", *DOSES[0]], ["vancomycin", "IV", *FIRST], [name, route, 6, 125, None]]
    assert reasons("doses", doses=doses) == {3: Reason.OTHER_ROUTE}


def test_a_route_may_follow_the_amount():
    assert given([DOSES[0], FIRST, [6, "125 mg capsule PO", None]], **V) == [FIRST]


def test_a_dose_that_reaches_the_blood_another_way_is_never_set_aside():
    assert "not modelled" in refusal(doses=chart("route", "IV", "intraperitoneal"), **V)
    doses = [["drug", "route", *DOSES[0]], ["Vancomycin capsule", "IV", *FIRST]]
    assert "does not go with" in refusal(doses=doses, **V)
    oral = [["drug", *DOSES[0]], ["methotrexate", *FIRST], ["methotrexate tablet", 9, 10, None]]
    assert "the dose is oral" in refusal(doses=oral, model="methotrexate-arshad-2021")


def test_a_row_with_no_name_under_another_drug_is_queried():
    doses = [["drug", *DOSES[0]], ["vancomycin", *FIRST], ["cefepime", 2, 2000, 1], [None, 10, 2000, 1]]
    assert "row 4: the row names no drug" in refusal(doses=doses, **V)


@pytest.mark.parametrize("status", ["In Error", "Entered in error", "Canceled Entry", "storniert"])
def test_a_voided_entry_counts_for_nothing(status):
    assert creatinine((24, "Creatinine", 2.4, "mg/dL", status)) == [(0, 0.9)]
    wide = [["time", "creatinine (mg/dL)", "status"], [0, 0.9, "Final"], [24, 2.4, status]]
    assert covariates(wide)["creatinine"] == [(0, 0.9)]
    twice = [
        [*DOSES[0], "action", "result status"],
        [*FIRST, "Given", "Verified"],
        [12, 9, 1, "Given", status],
    ]
    for doses in (chart("status", "Given", status), twice):
        case = read(doses=doses)
        assert (len(case.doses), case.withheld) == (1, ())


@pytest.mark.parametrize(
    ("old", "new"), [("Final", "Corrected"), (None, "Amended"), ("Preliminary", "Final"), ("F", "Modified")]
)
def test_a_later_report_replaces_the_result(old, new):
    rows = [(11, "Vancomycin", 9.2, None, old), (11, "Vancomycin", 19.2, None, new)]
    assert drawn(lab(*rows), **V) == drawn(lab(*rows[::-1]), **V) == [(11, 19.2, "")]
    both = (24, "Creatinine", 2.4, "mg/dL", new), (24, "Creatinine", 1.4, "mg/dL", old)
    assert creatinine(*both) == [(0, 0.9), (24, 2.4)]


def test_a_correction_that_is_unclear_is_queried():
    assert 'row 3: its flag "C"' in refusal(levels=[["time", "level"], [11, 9.2], [11, "19.2 (C)"]])
    assert "both corrections" in refusal(levels=[["time", "level", "status"], *[[11, 9, "Corrected"]] * 2])
    assert "row 3" in refusal(levels=[["time", "level", "comment"], [11, 9.2, None], [11, 19.2, "corrected"]])


def test_a_corrected_dose_replaces_the_entry():
    assert given([[*DOSES[0], "status"], [0, 100, 1, "Auth (Verified)"], [*FIRST, "Modified"]]) == [FIRST]


@pytest.mark.parametrize("start", ["New Bag", "Started", "Given"])
@pytest.mark.parametrize("end", ["Completed", "Infusion Completed"])
@pytest.mark.parametrize(("duration", "amount"), [(None, 1000), (1, 1000), (2, None)])
def test_a_completed_row_ends_the_dose_before_it(start, end, duration, amount):
    doses = [[*DOSES[0], "status"], [0, 1000, duration, start], ["62 min", amount, duration, end]]
    case = read(doses=doses)
    assert ([dose[:3] for dose in case.doses], case.withheld) == ([(0, 1000, 62 / 60)], ())


def test_where_no_start_is_charted_each_completed_row_is_a_dose():
    assert len(given(chart("status", "Completed", "Completed"))) == 2
    assert "none started shortly before" in refusal(doses=chart("status", "New Bag", "Completed"))
    assert "another amount" in refusal(doses=[*chart("status", "New Bag", "Held"), [1, 400, 1, "Completed"]])


def test_a_stop_that_is_charted_late_gives_no_duration():
    assert "no duration" in refusal(
        doses=[["time", "dose", "action"], [0, 1000, "Given"], [11, None, "Stopped"]]
    )


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Duration", "7 days"),
        ("Duration", "1 week"),
        ("Duration (days)", 7),
        ("Dauer", "7 Tage"),
        ("Duration", 90),
    ],
)
def test_the_length_of_an_order_is_not_that_of_an_infusion(header, cell):
    doses = [["drug", "time", "dose", header], ["vancomycin", 0, 1000, cell], ["vancomycin", 12, 1000, cell]]
    assert "may be the order's" in refusal(doses=doses)


def test_the_end_of_an_order_is_not_that_of_an_infusion():
    assert "may be the order's" in refusal(doses=[["start", "dose", "stop"], [0, 1000, 168]])
    assert given([DOSES[0], [0, 6000, 72]]) == [(0, 6000, 72)]


@pytest.mark.parametrize(("one", "other"), [("01-002", "02-001"), ("A-12-3", "A-3-12"), ("AB123", "AB132")])
def test_identifiers_with_the_same_parts_are_two_patients(one, other):
    levels = [["patient id", "time", "level"], [other, 11, 14]]
    assert "one patient" in refusal(patient=[["identifier", one], ["weight", 80]], levels=levels)
    assert read(patient=[["identifier", other], ["weight", 80]], levels=levels).levels


@pytest.mark.parametrize(
    ("dose", "level"),
    [
        ("03/14/26-0800", "03/14/26-1930"),
        ("3/14/2026 8:00 EDT", "3/14/2026 19:30"),
        ("3/7/2026 20:00 EST", "2026-03-08 8:30 AM EDT"),
        ("14.03.2026 8:00 Uhr", "14. März 2026, 19.30 Uhr"),
        ("14 mars 2026 à 08h00", "14 de marzo de 2026 19:30"),
        ("2205-03-14 08:00", "2205-03-14 19:30"),
    ],
)
def test_times_are_read_as_hospitals_print_them(dose, level):
    patient = [["date order", "month first"]] if "EST" in dose else None
    assert (
        drawn([["time", "level"], [level, 9]], doses=[DOSES[0], [dose, 1, 1]], patient=patient)[0][0] == 11.5
    )


def test_an_abbreviation_must_go_with_the_time_zone():
    doses = [DOSES[0], ["2026-03-14 8:00 EDT", 1, 1]]
    assert "which Europe/London was not" in refusal(doses=doses, patient=[["time zone", "Europe/London"]])


def test_a_masked_result_is_a_blank_unless_its_number_stands_beside_it():
    assert read(levels=[["time", "level"], [11, "___"]]).pending == ((11, 2),)
    assert drawn([["time", "value", "valuenum"], [11, "___", 14], [23, "<4", None]]) == [
        (11, 14, ""),
        (23, 4, "<"),
    ]
    assert creatinine((24, "Creatinine", "___", "mg/dL")) == [(0, 0.9)]


def test_an_impossible_creatinine_stops_until_its_row_is_excluded():
    rows = [["time", "creatinine (mg/dL)", "exclude"], [0, 0.9, None], [12, 0, None], [24, 1.1, None]]
    assert "row 3" in refusal(patient=rows) and '"exclude"' in refusal(patient=rows)
    rows[2][2] = "yes"
    assert covariates(rows)["creatinine"] == [(0, 0.9), (24, 1.1)]
    assert reasons("patient", patient=rows) == {3: Reason.EXCLUDED}


def test_only_rows_that_say_what_became_of_a_dose_account_for_one():
    statuses = ["Given", "Held", "Due", "In Error", "Refused", "Discontinued"]
    doses = [[*DOSES[0], "status", "route"], *([12 * n, 1000, 1, s, "IV"] for n, s in enumerate(statuses))]
    case = read(doses=[*doses, [5, 125, None, "Held", "PO"]], **V)
    assert (case.withheld, case.stopped, case.rows) == ((12, 48, 60), (60,), (1, 6))


def test_the_users_answers_reach_the_patient():
    patient = read(patient=[["as of", 20], ["decided at", 18], ["all doses entered", "yes"]]).patient
    assert (patient.as_of, patient.decided_at, patient.all_doses) == (20, 18, True)


def test_dates_that_the_spreadsheet_swapped_are_queried():
    def doses(*times):
        return [DOSES[0], *([time, 1000, 1] for time in times)]

    november, december = datetime(2026, 11, 3, 8), datetime(2026, 12, 3, 8)
    assert "swapped it from 11 March" in refusal(doses=doses(november, december, "13/03/2026 08:00"))
    assert "swapped it from 11 March" in refusal(doses=doses(november, december))
    assert given(doses("2026-11-03 08:00", december))[1][0] == 720
    assert len(given(doses(november, datetime(2026, 12, 14, 8)))) == 2


@pytest.mark.parametrize(
    "name", ["Vancomycin level (time not stated)", "Vancomycin trough, baseline", "Vancomycin AUC", "VANR"]
)
def test_a_remark_in_its_name_never_loses_a_level(name):
    rows = (5, "Vancomycin", 20, "mg/L"), (11, name, 31, "mg/L")
    assert "row 3: " in refusal(levels=lab(*rows), **V)


def test_a_result_in_creatinines_unit_is_not_taken_for_a_clearance():
    assert creatinine((24, "Creatinine (eGFR)", 24, "mL/min"), (24, "BUN/Creatinine", 14)) == [(0, 0.9)]
    assert "may or may not be" in refusal(patient=lab((24, "Creatinine (eGFR)", 2.4, "mg/dL")))


@pytest.mark.parametrize(
    "name", ["vancomycin IM", "vancomycin 50 mg/mL solution", "vancomycin liquid, premix"]
)
def test_a_name_that_leaves_the_route_open_is_queried(name):
    assert refusal(doses=chart("drug", "vancomycin", name), **V).startswith("doses, row 3: ")


def test_plain_evidence_outweighs_a_header_that_seems_beside_the_point():
    assert given(chart("Nurse action", "Given", "Held"), **V) == [FIRST]
    assert given(chart("Scheduled item", "Vancomycin", "Cefepime"), **V) == [FIRST]


def test_a_dose_long_after_a_stop_is_not_its_completion():
    doses = [[*DOSES[0], "status"], [*FIRST, "Given"], [1, None, None, "Stopped"], [12, 1000, 1, "Completed"]]
    assert given(doses) == [FIRST, (12, 1000, 1)]


def test_a_kidney_injury_among_the_levels_is_not_overlooked():
    patient, level = [["creatinine (mg/dL)"], [0.9]], (11, "Vancomycin", 14, "mg/L")
    assert read(patient=patient, levels=lab(level, (11, "Creatinine", 88, "µmol/L")), **V).levels
    message = refusal(patient=patient, levels=lab(level, (11, "Creatinine", 212, "µmol/L")), **V)
    assert message.startswith("levels, row 3: this creatinine is 2.7 times")


def test_a_point_in_a_dose_may_group_thousands():
    assert "could be 2000 or 2" in refusal(doses=[DOSES[0], [0, "2.000 mg", 1], [12, "1.250 mg", 1]])
    assert given([DOSES[0], [0, "1.250 mg", 1], [12, "750 mg", 1], [24, "1.250 g", 1]]) == [
        (0, 1250, 1),
        (12, 750, 1),
        (24, 1250, 1),
    ]


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Stan", "podano", "wstrzymano"),
        ("実施", "実施", "中止"),
        ("药品", "万古霉素", "头孢吡肟"),
        ("Code", "G", "H"),
        ("Gabe", "✓", "✗"),
        ("adm_flag", 1, 0),
        ("Percent given", 100, 50),
        ("Reason not given", None, "NPO"),
        ("Omission code", None, 4),
        ("Wasted", 0, 250),
        ("Order route", "IV", "PO"),
        ("Comment", None, "Level high so held by pharmacy"),
        ("Comment", None, "only half infused"),
    ],
)
def test_a_column_that_tells_doses_apart_never_leaves_both_counted(header, first, second):
    with suppress(PKError):
        assert given(chart(header, first, second), **V) == [FIRST]
    assert len(given(chart("ignore", first, second), **V)) == 2


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Stan", "zatwierdzony", "anulowany"),
        ("检验", "万古霉素", "尿素"),
        ("Materiał", "surowica", "mocz"),
        ("Valid", 1, 0),
        ("Comment", None, "drawn from the line, contaminated"),
    ],
)
def test_a_column_that_tells_results_apart_is_queried(header, first, second):
    levels = [["time", "level", header], [5, 20, first], [11, 31, second]]
    assert f'"{header}" is not read' in refusal(levels=levels, **V)


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [("Interpretation", "Therapeutic", "Toxic"), ("Tech", "AB", "CD"), ("Kind", "peak", "trough")],
)
def test_a_column_that_describes_results_does_not_matter(header, first, second):
    assert len(drawn([["time", "level", header], [5, 20, first], [11, 31, second]], **V)) == 2


@pytest.mark.parametrize("name", ["Zorbix", "Ванкомицин", "Non-formulary medication"])
def test_an_unknown_medication_that_stands_in_for_the_drug_is_queried(name):
    def doses(*rows):
        own = ([time, 1000, 1, "vancomycin", "IV"] for time in (0, 24))
        return [[*DOSES[0], "drug", "route"], *own, *([t, mg, 1, name, route] for t, mg, route in rows)]

    for row in ((12, "1.25 g", "IV"), (1, 500, "IV"), (24, 250, None)):
        assert f'row 4: "{name}" may or may not be' in refusal(doses=doses(row), **V)
    for row in ((12, 40, "IV"), (12, 1000, "PO"), (12, "1000 mL", "IV")):
        assert len(given(doses(row), **V)) == 2


@pytest.mark.parametrize("name", ["Keppra", "Tranexamsäure", "ACICLOVIR", "Perfalgan", "Kloxacillin"])
def test_a_usual_medication_that_is_dosed_like_the_drug_needs_no_answer(name):
    assert given(chart("drug", "vancomycin", name), **V) == [FIRST]


@pytest.mark.parametrize(
    ("header", "cell"), [("Stan", "wstrzymano"), ("药品", "头孢吡肟"), ("Item", "Zorbix"), (None, "qzx")]
)
def test_a_column_with_one_unknown_word_in_every_row_is_queried(header, cell):
    assert f'its "{cell}" may be' in refusal(doses=chart(header, cell, cell), **V)
    assert f'its "{cell}" may be' in refusal(levels=[["time", "level", header], [11, 31, cell]], **V)


def test_an_unknown_word_does_not_matter_where_the_row_says_all():
    doses = [["drug", "status", *DOSES[0], "Kostenstelle"], ["vancomycin", "given", *FIRST, "Chirurgie"]]
    assert given(doses, **V) == [FIRST]


@pytest.mark.parametrize("name", ["Креатинин", "2160-0", "Renal function"])
def test_an_unknown_test_that_stands_in_for_creatinine_is_queried(name):
    patient = lab((0, "Creatinine", 0.9, "mg/dL"), (24, name, 2.4, "mg/dL"))
    assert "may or may not be creatinine" in refusal(patient=patient)
    assert "row 4: " in refusal(patient=[*patient[:2], [0, name, 0.95, "mg/dL"], patient[2]])
    assert creatinine((0, name, 2.1, "mg/dL"), (24, name, 2.4, "mg/dL")) == [(0, 0.9)]
    assert creatinine((24, name, 2.4, "mmol/L")) == creatinine((24, name, 90, "mg/dL")) == [(0, 0.9)]


def test_an_unknown_test_with_no_unit_is_queried_if_it_has_a_levels_size():
    assert "row 3: " in refusal(levels=lab((5, "Vancomycin", 20), (11, "TDM1", 31)), **V)
    assert len(drawn(lab((5, "Vancomycin", 20), (11, "XQ7", 310)), **V)) == 1


def test_a_creatinine_that_the_patient_has_too_is_not_counted_as_set_aside():
    levels = lab((11, "Vancomycin", 14, "mg/L"), (11, "Creatinine", 0.9, "mg/dL"))
    for typed, set_aside in ((0.9, 0), (1.0, 1)):
        assert read(patient=[["creatinine (mg/dL)"], [typed]], levels=levels, **V).rows.set_aside == set_aside
