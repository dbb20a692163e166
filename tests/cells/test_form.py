"""The dosing form and its view, with no workbook."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import udfs
from bayespk_xl.cells.form import choices
from bayespk_xl.cells.form.consult import consult
from bayespk_xl.cells.form.fields import COLUMNS, FIELDS, Form
from bayespk_xl.cells.form.lab_rows import lab_rows
from bayespk_xl.cells.form.reading import read_form
from bayespk_xl.cells.values.words import word
from bayespk_xl.errors import PKError
from bayespk_xl.models.covariates import identifier
from bayespk_xl.models.facts import spoken
from bayespk_xl.models.library import model_names
from bayespk_xl.report import consult as report
from bayespk_xl.workbooks.dosing.examples import EXAMPLES
from bayespk_xl.workbooks.dosing.form_file import NotADosingWorkbook, read_workbook
from tests.library import data

DAY = 46083.0  # 2 March 2026
GOTI = "vancomycin-goti-2018"
FORM = replace(EXAMPLES["vancomycin"], model_choice=GOTI)
ADVICE = ("start", "continue", "change", "hold")
RELEASED = Path(__file__).parents[1] / "hosts" / "released"


def edited(form=FORM, cells=(), **fields):
    """Each of `cells` is a table, a row from 1, a column and a value."""
    form = replace(form, **fields)
    for table, row, column, value in cells:
        rows = [[*each, *[None] * (len(COLUMNS[table]) - len(each))] for each in getattr(form, table)]
        rows[row - 1][COLUMNS[table].index(column)] = value
        form = replace(form, **{table: rows})
    return form


def with_results(*rows, form=FORM):
    return replace(form, typed_labs=[*form.typed_labs, *rows])


def assert_no_dose(view):
    assert not (view.has_plan or view.ranked or view.typed or (view.chart and view.chart.planned))


@pytest.mark.parametrize("test", ["Vancomycin", "vanc", "vancomycin trough", "serum vancomycin level"])
def test_a_typed_result_that_names_the_drug_is_its_level(test):
    view, usual = consult(edited(cells=[("typed_labs", 3, "test", test)])), consult(FORM)
    assert view.ranked and view.ranked == usual.ranked


def test_a_listed_test_keeps_its_meaning_unless_it_is_the_drug():
    assert "phenytoin" in choices.tests()
    for drug in choices.drugs():
        form = Form(drug=drug, typed_labs=[[DAY, test, 1] for test in choices.tests()])
        meant = ["level" if test == drug else test for test in choices.tests()]
        assert [cells["test"] for _, cells in lab_rows(form)] == meant


def test_a_blank_form_points_at_each_missing_field():
    view = consult(Form())
    fields = {"drug", "patient_age", "patient_sex", "weight", "as_of", "renal_replacement"}
    assert {problem.field for problem in view.problems} == fields and view.state == "not ready"


@pytest.mark.parametrize(
    ("form", "field", "row", "said"),
    [
        (edited(renal_replacement=None), "renal_replacement", None, "dialysis"),
        (edited(cells=[("typed_labs", 3, "unit", None)]), "typed_labs", 3, "no unit"),
        (edited(cells=[("typed_labs", 3, "test", None)]), "typed_labs", 3, "no test"),
        (edited(cells=[("typed_labs", 3, "test", "gentamicin")]), "typed_labs", 3, "not known"),
        (edited(cells=[("typed_labs", 3, "test", "free vancomycin")]), "typed_labs", 3, "not known"),
        (edited(cells=[("typed_labs", 3, "test", "vancomycin CSF")]), "typed_labs", 3, "not known"),
        (edited(cells=[("typed_labs", 3, "test", "vancomycin MIC")]), "typed_labs", 3, "not known"),
        (edited(cells=[("typed_labs", 3, "test", "vancomycin dose")]), "typed_labs", 3, "not known"),
        (edited(cells=[("typed_labs", 3, "time", None)]), "typed_labs", 3, "Results, row 3"),
        (edited(cells=[("typed_labs", 3, "time", "2026-03-03")]), "typed_labs", 3, "no time of day"),
        (edited(cells=[("typed_labs", 3, "result", "#REF!")]), "typed_labs", 3, "#REF!"),
        (edited(cells=[("typed_labs", 2, "result", 0)]), "typed_labs", 2, "creatinine"),
        (edited(cells=[("typed_doses", 2, "amount", None)]), "typed_doses", 2, "Doses, row 2"),
        (edited(cells=[("typed_doses", 2, "duration", None)]), "typed_doses", 2, "duration"),
        (edited(cells=[("decisions", 2, "decided at", "this morning")]), "decisions", 2, "this morning"),
        (edited(cells=[("decisions", 1, "decided at", DAY + 2.9)]), "decisions", 2, "latest last"),
        (edited(cells=[("decisions", 1, "dose", "lots")]), "decisions", 1, "lots"),
        (edited(typed_labs=[]), "typed_labs", None, "creatinine"),
        (edited(weight=82000), "weight", None, "choose the unit beside it"),
        (edited(as_of="2026-03-04"), "as_of", None, "no time of day"),
        (edited(height=None), "height", None, "obesity"),
        (edited(height=None, patient_age=None, date_of_birth=22000), "height", None, "obesity"),
        (edited(own_targets=[[None, 15]]), "own_targets", 1, "measure"),
        (edited(policy_limits=[[], [None, None, "max dosis", 1]]), "policy_limits", 2, "max dosis"),
        (edited(policy_terms=[["status", "Z1", "gvien"]]), "policy_terms", 1, "gvien"),
        (edited(date_of_birth=22000), "date_of_birth", None, "not both"),
        (edited(model_choice="gentamicin-xuan-2004"), "model_choice", None, "another drug"),
        (edited(model_choice="vancomycin-frymoyer-2014"), "model_choice", None, "outside the population"),
        (edited(model_choice="my own model"), "own_lines", None, "Own model"),
        (edited(dose_record=[["time"]]), "dose_record", None, "one place"),
        (edited(lab_listing=[["time"]]), "lab_listing", None, "one place"),
        (edited(setting="haemodialysis"), "setting", None, "renal replacement is no"),
        (edited(weight=0, first_rows={"typed_labs": 54}), "weight", None, "Weight:"),
        (
            edited(cells=[("typed_labs", 3, "time", None)], first_rows={"typed_labs": 54}),
            "typed_labs",
            56,
            "56",
        ),
    ],
)
def test_a_slip_clears_every_result_and_points_at_its_place(form, field, row, said):
    view = consult(form)
    assert (view.state, view.problems[0].field, view.problems[0].row) == ("not ready", field, row)
    assert said in view.headline and not (view.note or view.plan or view.chart)
    assert_no_dose(view)


CELLS = st.sampled_from([None, "", " ", 0, -1, 1, 12, 1e9, DAY, DAY + 2.3, "x", "yes", "#N/A", True, "=1"])


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.sampled_from([*FIELDS, *COLUMNS]), st.lists(CELLS, min_size=1, max_size=9))
def test_any_entry_gives_a_view_and_never_raises(name, cells):
    view = consult(replace(FORM, **{name: [*getattr(FORM, name), cells] if name in COLUMNS else cells[0]}))
    assert view.headline and bool(view.problems) == (view.state == "not ready")
    assert not (view.has_plan and any(check.severity == "stop" for check in view.checks))


def test_the_view_has_the_numbers_of_the_functions():
    patient = [
        ["time", "creatinine (µmol/L)", "age", "sex", "weight", "height", "as of"],
        [None, None, 64, "male", 82, 176, DAY + 2 + 570 / 1440],
        *(
            [DAY + day + minutes / 1440, value]
            for day, minutes, value in ((0, 460, 96), (1, 375, 99), (2, 380, 97))
        ),
    ]
    doses = [["time", "amount", "duration"], *FORM.typed_doses]
    levels = [["time", "level"], [DAY + 1 + 810 / 1440, 31.4], [DAY + 2 + 380 / 1440, 23.1]]
    case = GOTI, patient, doses, levels
    area = udfs.PK_ESTIMATE(*case, "AUC24", "median", 750, 12, 1)
    chance = udfs.PK_PROBABILITY(*case, "AUC24", 400, 600, 750, 12, 1)
    view = consult(FORM)
    assert view.typed.within == f"{chance:.0%}" and view.typed.auc24.startswith(f"{area:.0f} (")
    assert f"AUC24 {area:.0f} mg·h/L" in " ".join(view.note)
    chart = view.chart
    assert chart.median[20] == pytest.approx(udfs.PK_CURVE(*case, chart.times[20])[1][1], rel=5e-3)
    assert [mark[:2] for mark in chart.levels] == [pytest.approx(tuple(row)) for row in levels[1:]]
    assert [mark.value for mark in chart.creatinine] == pytest.approx([96, 99, 97])
    assert [mark.value for mark in chart.given] == [2000, 1250, 1250, 1250]
    assert chart.target[:2] == pytest.approx((400 / 24, 600 / 24))


def test_a_stop_withholds_doses_until_the_level_is_excluded_but_a_decision_is_documented():
    wrong = edited(cells=[("typed_labs", 5, "result", 231)])
    view = consult(replace(wrong, decisions=()))
    assert (view.state, view.tone, view.checks[0].severity, view.note) == ("hold", "alarm", "stop", ())
    assert_no_dose(view)
    assert_no_dose(consult(wrong))
    assert "750 mg" in " ".join(consult(wrong).note)
    view = consult(edited(wrong, [("typed_labs", 5, "exclude", "drawn from the line")]))
    assert view.has_plan and [mark.value for mark in view.chart.excluded] == [231]


def test_checks_that_cannot_be_run_give_no_dose(monkeypatch):
    def fail(_):
        raise PKError("they cannot be checked.", "levels")

    monkeypatch.setattr(report, "findings", fail)
    view = consult(FORM)
    assert view.state == "not ready" and not (view.checks or view.chart or view.note)
    assert_no_dose(view)


def test_the_last_decision_is_the_plan_until_a_later_result():
    view = consult(FORM)
    assert "750 mg" in view.headline and not view.is_proposed
    tried = consult(replace(FORM, decisions=[*FORM.decisions, [None, 2500, 24]]))
    assert "2500 mg" in tried.headline and tried.tone == "caution"
    lapsed = consult(replace(FORM, decisions=FORM.decisions[:1]))
    assert lapsed.is_proposed and lapsed.typed.label == "Last decided" and "1250 mg" in lapsed.typed.text


def test_half_a_decision_keeps_the_ranking_and_does_not_hide_a_hold():
    half = replace(FORM, decisions=[[None, 750]])
    view = consult(half)
    assert view.state == "no advice" and view.ranked and not (view.note or view.chart.planned)
    view = consult(edited(half, [("typed_labs", 5, "result", 36)]))
    assert (view.state, view.tone) == ("hold", "alarm") and view.headline.startswith("Give no further dose")


@pytest.mark.parametrize(
    ("form", "field"),
    [
        (edited(as_of=DAY + 3), "as_of"),
        (with_results([DAY + 1, "level", 33, "mg/L"]), "typed_labs"),
        (edited(cells=[("typed_doses", 2, "time", DAY + 1)]), "typed_doses"),
        (edited(decisions=[[DAY + 2, 750, 12]]), "decisions"),
    ],
)
def test_a_date_alone_is_asked_about(form, field):
    view = consult(form)
    assert_no_dose(view)
    assert [each.field for each in view.problems] == [field] and "Add the time" in view.headline


@pytest.mark.parametrize("midnight", ["2026-03-04 00:00", DAY + 2 + 1 / 1440])
def test_a_real_midnight_can_be_typed(midnight):
    view = consult(replace(FORM, typed_labs=[FORM.typed_labs[0], [midnight, "level", 33, "mg/L"]]))
    assert view.has_plan and view.chart.levels[0].time == pytest.approx(DAY + 2, abs=1e-3)


def test_midnight_needs_no_answer_in_a_regular_round_or_an_excluded_level():
    doses = [[DAY + n / 3, 750, 1] for n in range(1, 7)]
    assert not consult(replace(FORM, typed_doses=doses)).problems
    excluded = edited(with_results([DAY + 1, "level", 33, "mg/L"]), [("typed_labs", 0, "exclude", "yes")])
    assert not consult(excluded).problems


def test_the_comment_and_the_checker_reach_the_note():
    note = consult(replace(FORM, comment="=Discussed with the team.", checker="AB")).note
    assert "Comment: =Discussed with the team." in note and "AB" in note[-1]


def test_a_model_of_ones_own_and_the_options_reach_the_case():
    lines = [["CL", "0.04*weight*my factor"], ["V1", 60], ["sd CL", 0.3], ["additive sd", 2]]
    assert any("not in use" in check.text for check in consult(replace(FORM, own_lines=lines)).checks)
    own = replace(FORM, model_choice="my own model", own_lines=lines)
    assert "my factor" in consult(own).headline
    view = consult(with_results([None, "my factor", 1.1], form=own))
    assert view.parameters[0].population == f"{0.04 * 82 * 1.1:.3g}" and "400 to 600" in view.targets_heading
    bare = replace(FORM, typed_doses=[row[:2] for row in FORM.typed_doses], infusion_hours=1.25)
    assert {dose.duration for dose in read_form(bare).case.doses} == {1.25}


@pytest.mark.parametrize("test", ["exampline", "trough", "result"])
def test_a_result_that_ones_own_model_cannot_place_withholds_advice(test):
    lines = [["CL", 3], ["V1", 60], ["sd CL", 0.3], ["additive sd", 2]]
    view = consult(edited(cells=[("typed_labs", 3, "test", test)], drug="other", own_lines=lines))
    assert [(problem.field, problem.row) for problem in view.problems] == [("typed_labs", 3)]
    assert_no_dose(view)


def test_pasted_records_give_the_answer_of_typed_ones():
    record = [
        ["Medication administration record"],
        ["Medication", "Admin time", "Action", "Dose", "Infuse over"],
        ["Vancomycin", "2026-03-02 10:10", "Given", "2 g", "120 min"],
        ["Paracetamol", "2026-03-02 11:00", "Given", "1 g", None],
        *(
            ["Vancomycin", f"2026-03-{t}", "Given", "1,250 mg", "90 min"]
            for t in ("02 22:05", "03 10:20", "03 21:55")
        ),
    ]
    listing = [
        ["MRN", "Collection date", "Collection time", "Test", "Result", "Units"],
        ["123", "2026-03-02", "07:40", "Creatinine", "96", "umol/L"],
        ["123", "2026-03-02", "07:40", "Sodium", "139", "mmol/L"],
        ["123", "2026-03-03", "06:15", "Creatinine", "99", "umol/L"],
        ["123", "2026-03-03", "13:30", "Vancomycin level", "31.4 (H)", "mg/L"],
        ["123", "2026-03-04", "06:20", "Creatinine", "97", "umol/L"],
        ["123", "2026-03-04", "06:20", "Vancomycin level", "23.1", "mg/L"],
    ]
    form = replace(
        FORM, identifier="123", typed_doses=(), typed_labs=(), dose_record=record, lab_listing=listing
    )
    view = consult(form)
    assert view.ranked == consult(FORM).ranked
    assert ("pasted doses", 4, "skipped") in [row[:3] for row in view.read]
    assert consult(replace(form, identifier="456")).problems[0].field == "lab_listing"
    listing[3][4] = "9900"
    assert consult(form).problems[0][1:3] == ("lab_listing", 4)


def test_each_indication_on_offer_selects_a_protocol_of_its_own():
    offered = choices.indications("vancomycin")
    settings = {
        (view.targets, view.limits) for view in (consult(edited(indication=each)) for each in offered)
    }
    assert len(settings) == len(offered) > 1


def test_the_default_is_the_drugs_name():
    case = read_form(EXAMPLES["vancomycin"]).case
    assert len(case.models) > 1 and case.models == read_form(edited(model_choice="vancomycin")).case.models


def test_treatments_reach_the_case_and_the_chart_and_a_slip_points_at_their_row():
    sessions = [[DAY + 1.5, "HD", 4, None, 300], [DAY + 2.3, "CRRT", None, None, None, "25 mL/kg/h"]]
    form = replace(EXAMPLES["vancomycin"], renal_replacement=None, treatments=sessions)
    case = read_form(form).case
    assert [(each.kind, each.row) for each in case.treatments] == [("HD", 1), ("CRRT", 2)]
    assert dict(case.patient.covariates)["effluent"][0].value == pytest.approx(0.025 * 82)
    first, second = (chart := consult(form).chart).treatments
    assert first[:2] == pytest.approx((DAY + 1.5, DAY + 1.5 + 4 / 24)) and second.high == chart.times[-1]
    assert consult(edited(form, [("treatments", 1, "treatment hours", 40)])).problems[0][1:3] == (
        "treatments",
        1,
    )
    days = read_form(
        replace(form, treatments=(), renal_replacement="HD", dialysis_days="Mon Wed Fri", dialysis_time=1 / 3)
    )
    assert (days.case.patient.dialysis_days, days.case.patient.dialysis_time) == ((0, 2, 4), 8)


def test_an_excluded_creatinine_is_counted_as_set_aside():
    view = consult(with_results([DAY + 1.6, "creatinine", 0, "µmol/L", "diluted"]))
    assert view.ranked == consult(FORM).ranked and view.rows_set_aside == 1
    assert ("results", 6, "skipped") in [row[:3] for row in view.read]


def test_a_target_for_the_patient_replaces_the_hospitals_aim_and_keeps_its_ceiling():
    usual = [["vancomycin", None, "AUC24", 400, 550], ["vancomycin", None, "peak", None, 45]]
    assert "AUC24 400 to 550" in consult(replace(FORM, policy_targets=usual)).targets_heading
    view = consult(replace(FORM, policy_targets=usual, own_targets=[["trough", 10, 15]]))
    assert view.targets_heading == "trough 10 to 15 mg/L and peak at most 45 mg/L"


def test_a_regimen_of_another_kind_is_said_to_have_its_own_targets():
    view = consult(replace(FORM, decisions=[[None, 1500, 24, 24]]))
    assert view.other_targets == "Continuous infusions are scored on average 20 to 25 mg/L."


def test_busulfan_waits_for_the_protocols_target():
    view = consult(replace(EXAMPLES["busulfan"], own_targets=()))
    assert_no_dose(view)
    assert "course AUC" in view.headline and view.chart.levels


@pytest.mark.parametrize("drug", choices.drugs()[:-1])
def test_every_drug_asks_only_for_what_the_form_offers(drug):
    person = {"patient_age": 55, "patient_sex": "female", "weight": 80, "height": 175, "patient_mic": 1}
    form = Form(drug, as_of=DAY + 0.4, renal_replacement="no", **person)
    for model in choices.models(drug)[:-1]:
        for problem in consult(replace(form, model_choice=model)).problems:
            assert problem.field in (*FIELDS, "typed_labs") or "no library model fits" in problem.text
            assert problem.field != "typed_labs" or any(test in problem.text for test in choices.tests())


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_a_released_workbook_is_read_as_the_same_patient(version):
    form = read_workbook((RELEASED / version / "dosing-vancomycin.xlsx").read_bytes())
    then, now = read_form(form), read_form(FORM)
    assert then.typed[:2] == (750, 12) and then.case.patient.covariates == now.case.patient.covariates
    assert [(*dose[:3], dose.row - 18) for dose in then.case.doses] == [
        (*d[:3], d.row) for d in now.case.doses
    ]
    assert [level[:2] for level in then.case.levels] == [level[:2] for level in now.case.levels]


def test_a_released_workbook_keeps_the_patients_own_target():
    form = read_workbook((RELEASED / "0.2.0" / "dosing-busulfan.xlsx").read_bytes())
    assert read_form(form).policy.targets[0][:3] == ("course AUC", 78, 101)


@pytest.mark.parametrize(
    "data", [b"", b"time,level", (RELEASED / "0.2.0" / "self-test.xlsx").read_bytes()], ids=range(3)
)
def test_another_file_is_not_taken_for_a_dosing_workbook(data):
    with pytest.raises(NotADosingWorkbook):
        read_workbook(data)


ADULT = {"patient_age": 55, "weight": 80, "height": 175}
CHILD = {"patient_age": 7, "weight": 24, "height": 122}
BABY = {"patient_age": 5, "patient_age_unit": "days", "gestation": 34, "weight": 2.2, "height": 45}
OF_A_KIND = {
    "course": {"own_targets": EXAMPLES["busulfan"].own_targets},
    "cycle": {"typed_doses": [[DAY - 0.6, 5000, 4]]},
}
RESULTS = {
    "creatinine": (70, "µmol/L"),
    "cystatin c": (1, "mg/L"),
    "haematocrit": (35, "%"),
    "prednisolone": (10, None),
    "measured crcl": (90, None),
    "alt": (25, "IU/L"),
}


@pytest.mark.parametrize("model", model_names())
def test_every_library_model_gives_a_first_dose_with_what_it_says_it_needs(model):
    drug, ranges = model.partition("-")[0], data.ranges(model)
    body = BABY if ranges["age"][1] < 1 else CHILD if ranges["age"][1] <= 21 else ADULT
    body = body | {"weight": 140} if ranges.get("bmi", [0])[0] >= 40 else body
    person = {
        "patient_sex": "female",
        "patient_mic": 1,
        **body,
        **OF_A_KIND.get(data.practice(model).kind, {}),
    }
    results = {
        spoken(identifier(name)).lower(): (sum(ends) / 2, None) for name, ends in ranges.items() if ends
    } | RESULTS
    kind = data.treatment(model)
    person |= {"treatments": [[DAY, kind, *[4] * (kind == "HD")]]} if kind else {"renal_replacement": "no"}
    form = Form(drug, model_choice=model, as_of=DAY + 0.4, **person)
    assert model in choices.models(drug)
    asked = consult(form)
    needs = [name for name in results.keys() - {"age"} if name in asked.needs.lower()]
    assert (asked.state == "not ready") == bool(needs), asked.headline
    view = consult(replace(form, typed_labs=[[None, name, *results[name]] for name in needs]))
    assert view.state in (["start"] if data.rules(model).first_dose else ["no regimen", "by protocol"]), (
        view.headline
    )
    assert word(model.partition("-")[2]) in word(" ".join(view.note))  # the author and the year


def test_an_unbound_level_and_albumin_are_typed_among_the_results():
    doses = [[DAY - days + 0.01, 300, None, None, None, "oral"] for days in range(9, -1, -1)]
    person = {"patient_sex": "male", "as_of": DAY + 0.9, "renal_replacement": "no", **ADULT}
    total = [[DAY + 0.85, "level", 8, "mg/L"], [DAY, "albumin", 2.5, "g/dL"]]
    form = Form("phenytoin", typed_doses=doses, typed_labs=total, **person)
    assert "8 mg/L (13.3 corrected for albumin)" in " ".join(consult(form).note)
    both = replace(form, typed_labs=[*total, [DAY + 0.85, "unbound level", 1.4, "mg/L"]])
    assert consult(both).state == "continue"
