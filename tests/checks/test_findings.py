"""What PK_CHECKS and PK_LEVEL_FIT say about records with known faults."""

import gc
import json
import weakref
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import udfs
from bayespk_xl.cells.case import read_case
from bayespk_xl.dosing.checks import findings, stops
from bayespk_xl.dosing.fitting import fit
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.errors import PKError
from bayespk_xl.report.findings import finding_text
from tests.checks.adult import DOSES, GOTI, LEVELS, brief, changed, found, ranges, records
from tests.checks.patients import (
    ABOUT_A_LEVEL,
    ABOUT_THE_FIT,
    LIBRARY,
    TABLES,
    blamed,
    library_patient,
    slipped,
)

REFERENCE = json.loads((Path(__file__).parents[1] / "posterior-cases.json").read_text())


def test_clean_records_say_that_there_is_nothing_to_report():
    rows = found()
    assert rows[0]["check"] == "all clear"
    assert {row["severity"] for row in rows} == {"note"}


@pytest.mark.parametrize("index", range(3))
def test_a_tenfold_level_is_a_stop_that_gives_the_estimate_without_it(index):
    wrong = 10 * LEVELS[index][1]
    rows = found(levels=changed(LEVELS, index, wrong))
    without = udfs.PK_ESTIMATE(*ranges(levels=changed(LEVELS, index, wrong, "yes")), "CL")
    assert (
        brief(row for row in rows if row["check"] in ABOUT_A_LEVEL)
        == brief(rows[:1])
        == [("stop", index + 2)]
    )
    assert f"row {index + 2}:" in rows[0]["finding"]
    assert f"Without it, CL is {without:.3g} L/h" in rows[0]["finding"]


@pytest.mark.parametrize("marks", [("yes",), (None, "yes")])
def test_excluding_or_confirming_lifts_the_stop_and_blames_no_other_level(marks):
    rows = found(levels=changed(LEVELS, 0, 142, *marks))
    assert "stop" not in {row["severity"] for row in rows}
    assert {row["row"] for row in rows if row["check"] in ABOUT_THE_FIT} <= {2}


@pytest.mark.parametrize("index", range(3))
def test_a_level_ten_times_too_low_is_named_first(index):
    first = found(levels=changed(LEVELS, index, LEVELS[index][1] / 10))[0]
    assert first["check"] in ABOUT_A_LEVEL and brief([first]) == [("stop", index + 2)]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_level_a_thousand_times_too_low_is_a_stop(count):
    levels = changed(LEVELS[:count], 0, LEVELS[0][1] / 1000)
    assert brief(found(levels=levels)[:1]) == [("stop", 2)]


def test_a_level_below_the_limit_is_a_stop_where_the_others_put_it_far_above():
    assert brief(found(model="vancomycin-thomson-2009", levels=changed(LEVELS, 2, "<4"))[:1]) == [("stop", 4)]


def test_a_level_below_the_limit_passes_where_a_low_one_is_expected():
    assert found(doses=[[0, 500, 1]], levels=[[2.5, 8], [23, "<4"]])[0]["check"] == "all clear"


def test_a_long_finding_goes_on_in_further_rows_and_loses_no_word():
    cells = ranges(levels=changed(LEVELS, 1, 279))
    rows = records(udfs.PK_CHECKS(*cells))
    assert max(len(row["finding"]) for row in rows) <= 255
    assert [(row["severity"], row["check"]) for row in rows[:2]] == [
        ("stop", "implausible level"),
        ("stop", "continued"),
    ]
    assert "Without it" in rows[0]["finding"]
    whole = findings(Posterior(read_case(*cells)))
    assert " ".join(row["finding"] for row in rows) == " ".join(
        finding_text(check, read_case(*cells)) for check in whole
    )
    assert [row[0] for row in udfs.PK_CHECK_LINES(*cells)].count("stop") == 1


def test_two_levels_that_are_both_far_out_are_named_furthest_first():
    assert brief(found(levels=[[35.5, 45], [59.5, 150]])[:1]) == [("stop", 3)]


def test_a_steady_state_row_is_not_taken_to_go_on():
    doses = [[0, 1000, 1, None, 12, None, "yes"]]
    assert brief(found("steady state", doses=doses, levels=[[23.5, 12]])) == [("warning", 2)]
    assert not found("steady state", doses=doses, levels=[[12.5, 12]])


def test_two_wrong_levels_in_a_long_course_are_both_named():
    levels = [[11.5, 8], [14.5, 200], [23.5, 12], [35.5, 14], [47.5, 150], [50.5, 28], [59.5, 17]]
    assert sorted(brief(found("implausible level", levels=levels))) == [("stop", 3), ("stop", 6)]


def test_a_lone_wild_level_is_a_stop():
    first = found(levels=[[35.5, 142]])[0]
    assert brief([first]) == [("stop", 2)] and "population" in first["finding"]


def test_levels_all_in_the_wrong_unit_are_one_stop_until_one_is_confirmed():
    levels = [[time, 10 * value] for time, value in LEVELS]
    assert [row["check"] for row in found(levels=levels) if row["severity"] == "stop"] == [
        "implausible levels"
    ]
    assert not any(row["severity"] == "stop" for row in found(levels=changed(levels, 0, 142, None, "yes")))


def test_levels_that_all_miss_to_one_side_are_a_warning_about_the_patient():
    (row,) = found("unusual patient", levels=[[35.5, 48], [50.5, 78], [59.5, 66]])
    assert row["severity"] == "warning" and "All 3 levels are above" in row["finding"]


def test_a_posterior_held_at_a_narrow_prior_is_a_warning():
    model = [["CL", 3], ["V1", 60], ["sd CL", 0.02], ["proportional sd", 0.15]]
    levels = [[hour - 0.5, level] for hour, level in ((24, 11), (36, 13), (48, 14), (60, 14.5), (72, 15))]
    assert {"poor fit", "weak levels"} <= {row["check"] for row in found(model=model, levels=levels)}


def test_the_likely_row_is_named_when_the_posterior_cannot_be_computed(monkeypatch):
    sample = fit.Fit.sample.func

    def refusing(self):
        if any(level.value == 281 for level in self.levels):
            raise PKError("the posterior could not be computed accurately.")
        return self.__dict__.setdefault("sample", self.__dict__.get("sample") or sample(self))

    monkeypatch.setattr(fit.Fit, "sample", property(refusing))
    rows = found(levels=changed(LEVELS, 1, 281), doses=[*DOSES, DOSES[0]])
    assert [(row["check"], row["row"]) for row in rows[:2]] == [
        ("implausible level", 3),
        ("no posterior", ""),
    ]
    assert "double entry" in {row["check"] for row in rows}


@pytest.mark.parametrize(
    ("kind", "changes", "expected"),
    [
        ("double entry", {"doses": [*DOSES, DOSES[2]]}, [("warning", 8)]),
        ("double entry", {"doses": [[0, 1000, 1, None, 12, 6], [24, 1000, 1]]}, [("warning", 3)]),
        ("double entry", {"levels": [*LEVELS, LEVELS[0]]}, [("warning", 5)]),
        ("close levels", {"levels": [*LEVELS, [35.6, 15]]}, [("note", 2)]),
        ("no levels", {"levels": []}, [("note", "")]),
        ("pending level", {"levels": [*LEVELS, [71.5]]}, [("note", 5)]),
        ("excluded level", {"levels": changed(LEVELS, 1, 27.9, "yes")}, [("note", 3)]),
        ("before first dose", {"levels": [[-1, "<4"], *LEVELS]}, [("note", 2)]),
        ("only limits", {"levels": [[11.5, "<8"]]}, [("note", "")]),
        ("clearance or volume", {"levels": LEVELS[2:]}, [("note", "")]),
        ("rising level", {"levels": [[50.5, 20], [59.5, 22]]}, [("note", 3)]),
        ("rising level", {"levels": [[50.5, 8], [59.5, 45]]}, [("warning", 3)]),
        ("rising level", {"levels": [[47.5, 8], [50.5, 30]]}, []),
        ("rising level", {"levels": [[48.2, 15], [48.9, 30]]}, []),
        ("during infusion", {"levels": [[48.5, 25]]}, [("stop", 2)]),
        ("during infusion", {"levels": [[48, 15], [49, 30]]}, []),
        ("during infusion", {"doses": [[0, 2000, 24]], "levels": [[20, 15]]}, []),
        (
            "during infusion",
            {"doses": [[24, 1000, 1, None, 12, None, "yes"]], "levels": [[12.5, 25], [24, 17]]},
            [("warning", 2)],
        ),
        ("distribution phase", {"levels": [[49.25, 30], [50, 28]]}, [("note", 2)]),
        ("overdue dose", {"doses": [*DOSES, [72, 1000, 1, "planned"]], "patient": {"as of": 75}},
         [("warning", 8)]),
        ("overdue dose", {"doses": [*DOSES, [72, 1000, 1, "planned"]], "patient": {"as of": 72}}, []),
        ("future dose", {"patient": {"as of": 59.75}}, [("stop", 7)]),
        ("future dose", {"patient": {"as of": 60}}, []),
        ("future dose", {"patient": {"as of": 59.75}, "doses": changed(DOSES, 5, 1000, 1, "planned")}, []),
        ("future dose", {"patient": {"as of": 59.75}, "doses": [[0, 1000, 1, None, 12, 9]]},
         [("warning", 2)]),
        ("gap", {"patient": {"as of": 66 + 8760}}, [("stop", "")]),
        ("gap", {"patient": {"as of": 2000}}, [("warning", "")]),
        ("future level", {"patient": {"as of": 55}}, [("stop", 4)]),
        ("future level", {"patient": {"as of": 55}, "levels": changed(LEVELS, 2, 16.8, "yes")}, []),
        ("gap", {"doses": [*DOSES[:5], [60 + 8760, 1000, 1]]}, [("stop", 7)]),
        ("gap", {"doses": [[-2000, 1000, 1], *DOSES]}, [("warning", 2)]),
        ("gap", {"levels": [*LEVELS, [8800, 3]]}, [("stop", 5)]),
        ("gap", {"levels": [[800, 5]]}, [("stop", 2)]),
        ("gap", {"creatinines": [(0, 1.1), (24 + 8760, 3.0)]}, [("stop", "")]),
        ("gap", {"creatinines": [(24 - 8760, 1.0), (24, 1.1)]}, []),
        ("duration", {"doses": [[hour, 1000, 60] for hour in (0, 12, 24)]}, [("stop", 2)]),
        ("duration", {"doses": [[0, 3000, 1]], "levels": []}, [("warning", 2)]),
        ("interval", {"doses": [[0, 1000, 1, None, 1, 3]], "levels": []}, [("stop", 2)]),
        ("interval", {"doses": [[0, 100, 1, None, 1, 48]], "levels": []}, []),
        ("midnight", {"doses": [[46085.25, 1000, 1]], "levels": [[46086, 6]]}, [("stop", 2)]),
        ("midnight", {"doses": [[46085, 1000, 1], [46085.5, 1000, 1]], "levels": [[46085.75, 15]]}, []),
        ("duration", {"doses": [[0, 1000, 90]], "levels": []}, [("stop", 2)]),
        ("duration", {"doses": [[0, 1500, 2], [2, 6000, 60]], "levels": []}, []),
        ("overdue dose", {"doses": [*DOSES[:4], [48, 1000, 1, "planned"]]}, [("warning", 6)]),
        ("gap", {"doses": [[-8760, 1000, 1], *DOSES[1:]]}, [("stop", 2)]),
        ("gap", {"levels": [*LEVELS, [8800, "<4"]]}, [("warning", 5)]),
        ("dose amount", {"doses": changed(DOSES, 2, 10_000, 1)}, [("stop", 4)]),
        ("dose amount", {"doses": changed(DOSES, 2, 1, 1)}, [("stop", 4)]),
        ("dose amount", {"doses": changed(DOSES, 2, 100, 1)}, [("warning", 4)]),
        ("dose amount", {"doses": [[hour, 1, 1] for hour in (0, 12)], "levels": []}, [("stop", 2)]),
        ("dose amount", {"doses": [[0, 2, 24]], "levels": []}, [("stop", 2)]),
        ("dose amount", {"doses": changed(DOSES, 0, 3000, 3)}, []),
        ("dose amount", {"doses": [[0, 1500, 2], [2, 20, 0.25], [2.25, 6000, 60]], "levels": []}, []),
        ("dose amount", {"model": [*REFERENCE[0]["model"][2:], ["CL", 3], ["V1", 60]],
                         "doses": changed(DOSES, 5, 10_000, 1)}, [("warning", 7)]),
        ("stale creatinine", {"creatinines": [(-100, 1.1)]}, [("warning", "")]),
        ("stale creatinine", {"creatinines": [(-100, 1.1), (40, 1.1)]}, []),
        ("kidney injury", {"creatinines": [(10, 1.0), (50, 1.4)]}, [("warning", "")]),
        ("renal replacement", {"patient": {"renal replacement": "yes"}}, [("warning", "")]),
        ("default", {}, [("note", "")]),
        ("default", {"patient": {"renal replacement": "no"}}, []),
        ("MIC", {"patient": {"MIC": 2}}, [("warning", "")]),
        ("MIC", {"patient": {"MIC": 1}}, []),
        ("outside studied range", {"patient": {"age": 15}}, [("warning", "")]),
    ],
)  # fmt: skip
def test_each_fault_is_found_at_its_row_and_nowhere_else(kind, changes, expected):
    assert brief(found(kind, **changes)) == expected


def test_options_in_force_and_the_models_standing_are_shown():
    rows = found(model=[["based on", GOTI], ["widen prior", 1.5], ["discount hours", 48]])
    text = {row["check"]: row["finding"] for row in rows}
    assert "1.5 times" in text["options"] and "48 h" in text["options"]
    assert "grade C" in text["grade"] and "public implementations" in text["provenance"]
    assert {"dispute", "caution"} <= text.keys()


def test_a_model_for_some_ages_only_is_a_stop_until_there_is_an_age():
    def first(*age):
        patient = [["weight", 80], ["measured CrCL", 90], *age]
        return udfs.PK_CHECKS("vancomycin-roberts-2011", patient, None, None)[1]

    assert first()[0:3:2] == ["stop", "no age"]
    assert first(["age", 60])[0] != "stop"


def test_the_drugs_advice_is_shown():
    rows = found("advice", model="piperacillin-kim-2022", patient={"cystatin c": 1}, levels=[])
    assert "piperacillin only" in rows[0]["finding"]


def test_models_that_differ_in_clearance_are_each_shown():
    names = [GOTI, "vancomycin-buelga-2005"]
    (row,) = found("models differ", model=[[name] for name in names], levels=[])
    for name in names:
        assert f"{name} {udfs.PK_ESTIMATE(*ranges(name, levels=[]), 'CL'):.3g} L/h" in row["finding"]


def test_only_the_reference_case_whose_rates_can_swap_has_a_second_mode():
    for case in REFERENCE:
        kinds = {row["check"] for row in records(udfs.PK_CHECKS(*(case[name] for name in TABLES)))}
        assert ("second mode" in kinds) == ("swap" in case["name"])


@pytest.mark.parametrize(
    ("creatinines", "as_of", "expected"),
    [
        ([(0, 1.1), (48, 1.4)], 60, (1.1, 1.4, 48, 0.3 / 48)),
        ([(0, 1.1), (49, 1.4)], 60, None),
        ([(0, 1.0), (60, 1.2), (120, 1.5)], 120, (1.0, 1.5, 120, 0.5 / 120)),
        ([(0, 1.0), (24, 1.4), (48, 1.4), (60, 1.4)], 60, (1.0, 1.4, 48, 0.4 / 48)),
        ([(0, 1.0), (24, 1.6), (48, 1.1)], 60, None),
        ([(0, 1.0), (24, 1.4), (100, 1.4)], 100, None),
        ([(0, 1.0), (24, 2.0)], 12, None),
        ([(0, 1.0), (24, 2.0)], 200, None),
    ],
)
def test_kidney_injury_is_a_rise_that_is_still_current(creatinines, as_of, expected):
    rise = kidney_injury(read_case(*ranges(patient={"as of": as_of}, creatinines=creatinines)))
    assert (rise and rise[:4]) == (expected and pytest.approx(expected))


@given(st.permutations(range(3)), st.integers(0, 2), st.sampled_from([0.1, 1, 2, 10]))
def test_the_stops_are_the_first_checks_whatever_the_order_of_rows(order, index, factor):
    levels = changed(LEVELS, index, factor * LEVELS[index][1])
    fitted = Posterior(read_case(*ranges(levels=[levels[i] for i in order])))
    assert stops(fitted) == tuple(check for check in findings(fitted) if check.severity == "stop")
    assert [check.code for check in findings(fitted)] == [
        row["check"] for row in found(levels=levels) if row["check"] != "all clear"
    ]


def test_memoised_checks_do_not_keep_a_posterior_alive():
    fitted = Posterior(read_case(*ranges(levels=changed(LEVELS, 1, 279))))
    assert findings(fitted) is findings(fitted)
    reference = weakref.ref(fitted)
    del fitted
    gc.collect()
    assert reference() is None


def test_the_level_table_shows_every_level_at_the_users_own_time():
    day = 46_000
    doses = [[day + hour / 24, *rest] for hour, *rest in DOSES]
    levels = [[-1, "<4"], *changed(LEVELS, 1, 279, "yes"), [71.5]]
    levels = [[day + hour / 24, *rest] for hour, *rest in levels]
    rows = records(udfs.PK_LEVEL_FIT(*ranges(doses=doses, levels=levels)))
    assert [row["time"] for row in rows] == pytest.approx([level[0] for level in levels], abs=1e-6)
    assert [row["status"] for row in rows] == ["before first dose", "used", "excluded", "used", "pending"]
    assert rows[2]["probability"] < 1e-4 and rows[4]["probability"] == ""
    assert rows[4]["expected low"] < rows[4]["individual"] < rows[4]["expected high"]
    level = udfs.PK_ESTIMATE(
        *ranges(doses=doses, levels=levels), "level", None, None, None, None, levels[1][0]
    )
    assert rows[1]["individual"] == pytest.approx(level, rel=1e-6)


def test_the_level_table_with_no_levels_is_its_header():
    assert len(udfs.PK_LEVEL_FIT(*ranges(levels=[]))) == 1


def test_few_simulated_patients_get_a_warning_about_the_fit():
    cases = [library_patient(name, seed, n) for name in LIBRARY for seed in range(3) for n in (1, 3, 8)]
    worst = [{c.severity for c in findings(Posterior(case)) if c.code in ABOUT_THE_FIT} for case in cases]
    assert sum(bool(each - {"note"}) for each in worst) <= 0.1 * len(cases)
    assert sum("stop" in each for each in worst) <= 1


@pytest.mark.parametrize(("factor", "share"), [(10, 0.9), (0.1, 0.8)])
def test_a_tenfold_level_among_three_is_named_first_and_alone(factor, share):
    right = []
    for name in LIBRARY:
        for seed in range(3):
            case, row = slipped(library_patient(name, seed, 3), seed, factor)
            listed = findings(Posterior(case))
            right.append(listed[0].row == row and blamed(listed) == {row})
    assert sum(right) >= share * len(right)


@pytest.mark.parametrize(
    ("model", "usual", "high"),
    [("meropenem-li-2006", 2, 16), ("gentamicin-xuan-2004", 1, 4), ("vancomycin-goti-2018", 1, 2)],
)
def test_a_high_mic_calls_for_a_review_of_the_drug(model, usual, high):
    assert not found("MIC", model=model, patient={"MIC": usual}, doses=[], levels=[])
    (row,) = found("MIC", model=model, patient={"MIC": high}, doses=[], levels=[])
    assert row["severity"] == "warning"
    assert ("Do not raise the target" in row["finding"]) != model.startswith("meropenem")


def test_kidney_injury_gives_the_latest_creatinine_where_it_is_past_the_peak():
    results = [(0, 1.0), (20, 1.1), (44, 1.45), (70, 1.4)]
    (row,) = found("kidney injury", creatinines=results)
    assert "to 1.45 mg/dL" in row["finding"] and "The latest is 1.40 mg/dL" in row["finding"]
    assert "The latest" not in found("kidney injury", creatinines=results[:3])[0]["finding"]


@pytest.mark.parametrize(
    ("level", "reason"), [(1.5, "if its decimal point has slipped"), (0.01, "over 100 times too low")]
)
def test_a_level_whose_chance_is_unremarkable_is_stopped_with_the_real_reason(level, reason):
    (row,) = found("implausible level", levels=[[47.5, level]])
    assert reason in row["finding"] and "Chance alone" not in row["finding"]
