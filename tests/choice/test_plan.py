import pytest

from tests.choice.ward import (
    BUSULFAN,
    COURSE,
    INJURED,
    LOW,
    ON_TARGET,
    RISING,
    TOXIC,
    VANCOMYCIN,
    adult,
    case,
    items,
    message,
    records,
    some_records,
)
from udfs import (
    PK_CURVE,
    PK_DOSE_OPTIONS,
    PK_ESTIMATE,
    PK_EXPOSURE,
    PK_EXPOSURE_PROBABILITY,
    PK_HEADLINE,
    PK_LEVEL_CHART,
    PK_NEXT_LEVEL,
    PK_NOTE,
    PK_PLAN,
    PK_PLAN_CURVE,
    PK_PLAN_DOSES,
    PK_PROBABILITY,
)


def followed(patient, *arguments):
    """The case with the plan's doses pasted under those given."""
    model, about, doses, levels = patient
    coming = [
        [d["time"], d["amount"], d["duration"], None, None, "planned"]
        for d in records(PK_PLAN_DOSES(*patient, *arguments))
    ]
    return model, about, [row for row in doses if row[-1] != "planned"] + coming, levels


def test_a_patient_on_target_continues_with_the_dose_that_is_due():
    plan = items(PK_PLAN(*ON_TARGET))
    assert (plan["action"]["text"], plan["start"]["value"]) == ("continue", 48)


def test_a_start_time_needs_as_of():
    patient = case(VANCOMYCIN, adult(), [(0, 1000, 1, 12, 4)])
    for function in (PK_PLAN, PK_PLAN_DOSES, PK_NEXT_LEVEL, PK_NOTE):
        assert '"as of"' in message(function(*patient))


def test_an_overdue_dose_is_not_scheduled_in_the_past():
    patient = case(VANCOMYCIN, adult(53), [(0, 1000, 1, 12, 4), (48, 1000, 1, None, None, "planned")])
    plan = items(PK_PLAN(*patient))
    assert plan["start"]["value"] == 53 and "taken as not given" in plan["planned doses"]["text"]


@pytest.mark.parametrize(
    ("weight", "least", "most"), [(50, 1000, 1750), (80, 1600, 2800), (110, 2200, 2750), (170, 3000, 3000)]
)
def test_a_new_patient_is_loaded_within_the_protocol(weight, least, most):
    plan = items(PK_PLAN(*case("vancomycin-goti-2018", adult(0, weight=weight))))
    assert plan["action"]["text"] == "start" and least <= plan["loading dose"]["value"] <= most


def test_a_toxic_patient_is_held_until_the_level_is_down():
    plan = items(PK_PLAN(*TOXIC))
    restart = plan["start"]["value"]
    assert plan["action"]["text"] == "hold"
    assert PK_ESTIMATE(*TOXIC, "level", None, None, None, None, 60) > 25
    assert 15 < PK_ESTIMATE(*TOXIC, "level", None, None, None, None, restart) < 21
    assert records(PK_NEXT_LEVEL(*TOXIC))[0]["time"] <= restart


def test_a_running_infusion_stops_for_a_hold():
    patient = case(VANCOMYCIN, adult(40, 1.6), [(0, 1500, 1.5), (1.5, 3500, 24, 24, 2)], [(24, 40), (38, 50)])
    assert items(PK_PLAN(*patient))["summary"]["text"].startswith("Stop the infusion")
    after = [row["median"] for row in records(PK_PLAN_CURVE(*patient)) if 40 <= row["time"] <= 49]
    assert after == sorted(after, reverse=True) and after[-1] < 0.9 * after[0]


def test_a_low_patient_starts_at_once_and_the_planned_doses_are_cancelled():
    plan = items(PK_PLAN(*LOW))
    assert plan["start"]["value"] == 44 and plan["regimen"]["value"] == 1500
    assert plan["planned doses"]["text"].startswith("Cancel the planned dose of 750 mg at 48 h")


def test_a_low_patient_whose_dose_is_due_catches_up():
    plan = items(PK_PLAN(*case(VANCOMYCIN, adult(47.5, 0.7), [(0, 750, 1, 12, 4)], [(35.5, 4.5)])))
    assert plan["regimen"]["value"] < plan["catch-up dose"]["value"] <= 2000


@pytest.mark.parametrize(("patient", "now"), [(LOW, 44), (TOXIC, 50), (INJURED, 46)])
def test_the_coming_exposure_is_that_of_the_plans_doses(patient, now):
    plan = items(PK_PLAN(*patient))
    for item, start in (("next 24 h", now), ("24 to 48 h", now + 24)):
        assert plan[item]["value"] == pytest.approx(PK_EXPOSURE(*followed(patient), start, start + 24))


def test_kidney_injury_gets_one_dose_a_level_within_a_day_and_the_exposure_if_it_goes_on():
    assert len(records(PK_PLAN_DOSES(*INJURED))) == 1
    assert all(row["time"] <= 46 + 24 for row in some_records(PK_NEXT_LEVEL(*INJURED)))
    plan = items(PK_PLAN(*INJURED))
    model, rows, doses, levels = INJURED
    worse = [*rows, [94, None, None, None, 1.7 + 0.7 * 50 / 44, None]]
    regimen = records(PK_DOSE_OPTIONS(*INJURED))[0]
    kept_up = [
        *doses,
        [plan["start"]["value"], regimen["dose"], regimen["duration"], regimen["interval"], 6, "planned"],
    ]
    assert plan["kidney injury"]["value"] == pytest.approx(PK_EXPOSURE(model, worse, kept_up, levels, 70, 94))


def test_dialysis_gets_no_regimen_but_still_a_note():
    patient = case(
        "vancomycin-goti-2018", adult(40, 5, **{"renal replacement": "yes"}), [(0, 1500, 1.5)], [(36, 14)]
    )
    assert "renal replacement" in message(PK_DOSE_OPTIONS(*patient))
    assert "is a standing regimen within a week" in PK_NOTE(*patient, None, None, 1000, 12)
    assert "give one dose of" in PK_NOTE(*patient)


def test_methotrexate_gets_the_chance_of_each_alarm_level_and_no_dose():
    patient = case("methotrexate-arshad-2021", adult(38), [(10, 6000, 4)], [(34, 60, "yes")], "µmol/L")
    message(PK_DOSE_OPTIONS(*patient))
    plan = items(PK_PLAN(*patient))
    for hours, alarm in ((24, 50), (36, 30), (42, 10), (48, 5)):
        expected = PK_PROBABILITY(*patient, "level", alarm, None, None, None, None, 10 + hours)
        assert plan[f"level at {hours} h"]["value"] == pytest.approx(expected)
    assert "MEASURED ABOVE" in plan["level at 24 h"]["text"]
    assert "never a reason to stop rescue" in PK_NOTE(*patient) and "glucarpidase" in PK_NOTE(*patient)
    assert [row["time"] for row in records(PK_NEXT_LEVEL(*patient))] == [46, 52, 58]


def test_busulfan_gets_the_remaining_doses_for_the_whole_course():
    assert "course AUC" in message(PK_DOSE_OPTIONS(*BUSULFAN))
    best = records(PK_DOSE_OPTIONS(*BUSULFAN, COURSE))[0]
    assert [dose["time"] for dose in records(PK_PLAN_DOSES(*BUSULFAN, COURSE))] == [24, 48, 72]
    whole = followed(BUSULFAN, COURSE)
    assert best["aim"] == pytest.approx(PK_EXPOSURE(*whole, 0, 500), rel=1e-6) and 84 < best["aim"] < 94
    assert best["within"] == pytest.approx(PK_EXPOSURE_PROBABILITY(*whole, 0, 500, 78, 101), abs=1e-6)


def test_a_finished_course_gets_no_more_doses():
    over = [COURSE[0], ["course AUC", 78, 101, 1, 24]]
    assert records(PK_PLAN_DOSES(*BUSULFAN, over)) == []
    assert "Give no more" in PK_NOTE(*BUSULFAN, over)


def test_a_high_mic_asks_for_a_review_of_the_drug():
    assert "review the choice of drug" in items(PK_PLAN(*case(VANCOMYCIN, adult(0, MIC=2))))["MIC"]["text"]


def test_the_note_carries_what_the_chart_needs_for_the_chosen_regimen():
    patient = adult("2026-03-06 10:20", identifier="A-17", indication="bacteraemia", author="ward pharmacist")
    doses = [["time", "amount", "duration", "interval", "count"], ["2026-03-04 08:00", 1000, 1, 12, 5]]
    levels = [
        ["time", "level", "exclude", "comment"],
        ["2026-03-05 19:30", 18.2, None, None],
        ["2026-03-05 21:00", 88, "yes", "drawn from the line"],
    ]
    arguments = (
        VANCOMYCIN,
        case(None, patient)[1],
        doses,
        levels,
        None,
        None,
        750,
        12,
        None,
        None,
        "Adults",
        3.0,
    )
    note = PK_NOTE(*arguments)
    for phrase in (
        "A-17",
        "bacteraemia",
        "ward pharmacist",
        "As of: Fri 6 Mar 2026 10:20",
        "AUC24 400 to 600",
        "weight 80 kg",
        "creatinine 1.00 mg/dL",
        "Thomson 2009",
        "Adults, version 3\n",
        "18.2 mg/L at Thu 5 Mar 19:30",
        "drawn from the line",
        "Open check",
        "On 1000 mg",
        "\nPLAN: Change to 750 mg IV over 1 h every 12 h",
        "Fri 6 Mar 20:00",
        "90% interval",
        "Next level: S",
        "Signed:",
    ):
        assert phrase in note
    rows = [row for (row,) in PK_NOTE(*arguments, 80)]
    assert max(map(len, rows)) <= 80 and " ".join(rows).split() == note.split()


def test_the_note_marks_a_proposal_and_a_choice_beyond_the_limits():
    assert "PROPOSED PLAN" in PK_NOTE(*ON_TARGET)
    assert "CAUTION" in PK_NOTE(*ON_TARGET, None, None, 2500, 8)


def test_skipped_arguments_that_arrive_as_zero_change_nothing():
    assert PK_NOTE(*ON_TARGET, *[0.0] * 10) == PK_NOTE(*ON_TARGET)


def test_a_course_whose_target_is_already_passed_gets_no_token_doses():
    passed = [COURSE[0], ["course AUC", 12, 16, 4, 24]]
    assert "already" in message(PK_DOSE_OPTIONS(*BUSULFAN, passed))
    assert records(PK_PLAN_DOSES(*BUSULFAN, passed)) == []


def test_an_infusion_that_has_ended_is_started_again_and_not_continued():
    patient = case(VANCOMYCIN, adult(60), [(0, 2000, 24, 24, 2)])
    plan = items(PK_PLAN(*patient, None, None, 2000, 24, 24))
    assert (plan["action"]["text"], plan["start"]["value"]) == ("start", 60)


def level_at(patient, time):
    return PK_ESTIMATE(*patient, "level", None, None, None, None, time)


LOW_ON_AN_INFUSION = case(VANCOMYCIN, adult(30, 0.7), [(0, 1250, 24, 24, 2)], [(29, 8)])


@pytest.mark.parametrize(("patient", "now"), [(LOW, 44), (LOW_ON_AN_INFUSION, 30)])
def test_an_infusion_is_loaded_where_the_drug_on_board_is_far_under_target(patient, now):
    infusion = None, None, 3500, 24, 24
    load, bag, *_ = records(PK_PLAN_DOSES(*patient, *infusion))
    assert level_at(patient, now) < 10
    assert load["time"] == now and 500 <= load["amount"] <= 20 * 80
    assert (bag["time"], bag["amount"], bag["duration"]) == (now + load["duration"], 3500, 24)
    assert items(PK_PLAN(*patient, *infusion))["loading dose"]["value"] == load["amount"]
    steady = PK_ESTIMATE(*patient, "AUC24", None, 3500, 24, 24)
    assert items(PK_PLAN(*patient, *infusion))["next 24 h"]["value"] == pytest.approx(steady, rel=0.15)


@pytest.mark.parametrize(
    ("patient", "daily"),
    [
        (case(VANCOMYCIN, adult(38), [(0, 1000, 1, 12, 4)], [(35.5, 13)]), 2000),
        (case(VANCOMYCIN, adult(6), [(0, 1250, 1.5), (1.5, 2500, 24)]), 2500),
        (case(VANCOMYCIN, RISING, [(0, 500, 1, 12, 4)], [(35.5, 6)]), 1500),
    ],
    ids=["soon after a dose", "loaded already", "rising creatinine"],
)
def test_an_infusion_gets_no_needless_or_risky_load(patient, daily):
    assert "loading dose" not in items(PK_PLAN(*patient, None, None, daily, 24, 24))


def test_a_beta_lactam_switched_to_an_infusion_at_its_trough_is_loaded():
    patient = case("meropenem-li-2006", adult(24, 0.6, MIC=2), [(0, 1000, 0.5, 8, 3)], [(23.5, 0.6)])
    load = items(PK_PLAN(*patient, None, None, 4000, 24, 24))["loading dose"]["value"]
    assert 500 <= load <= 2000


def charted(rows, column):
    return [row[column] for row in records(rows) if row[column] != ""]


@pytest.mark.parametrize("later", [[(48, 1000, 1, 12, 3, "planned")], [(48, 1000, 1, 12, 3)]])
def test_under_a_stop_the_chart_has_the_doses_given_and_no_others(later):
    given = [(0, 1000, 1, 12, 4)]
    patient = case(VANCOMYCIN, adult(44), given + later, [(26, 26), (35.5, 130)])
    assert PK_HEADLINE(*patient).startswith("Stop: Give no further dose") and "Withheld" in PK_PLAN(*patient)
    chart = PK_LEVEL_CHART(*patient)
    assert charted(chart, "dose hours") == [] and charted(chart, "level") == [26, 130]
    ahead = [row["mg/L"] for row in records(chart) if row["hours"] >= -6]
    assert len(ahead) > 3 and ahead == sorted(ahead, reverse=True)


def test_the_chart_still_shows_the_records_where_the_stop_is_an_as_of_before_them():
    patient = case(VANCOMYCIN, adult(4), [(10, 1000, 1), (22, 1000, 1)], [(33, 11)])
    chart = PK_LEVEL_CHART(*patient)
    assert PK_HEADLINE(*patient).startswith("Stop")
    assert charted(chart, "level") == [11] and charted(chart, "dose hours") == []


@pytest.mark.parametrize(
    ("patient", "aims"),
    [(LOW, None), (BUSULFAN, COURSE), (([[VANCOMYCIN], ["vancomycin-goti-2018"]], *TOXIC[1:]), None)],
)
def test_the_chart_is_the_plans_curve_to_a_lines_width(patient, aims):
    now = dict(zip(*patient[1], strict=True))["as of"]
    chart = records(PK_LEVEL_CHART(*patient, aims))
    curve = records(PK_CURVE(*followed(patient, aims), [[now + row["hours"]] for row in chart]))
    width = 0.007 * max(row["95%"] for row in curve)
    for drawn, exact in zip(chart, curve, strict=True):
        assert list(drawn.values())[1:4] == pytest.approx(list(exact.values())[1:4], abs=width)
