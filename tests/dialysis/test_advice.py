"""What to give on renal replacement. The expected doses are the protocols', for a man of 80 kg."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import udfs
from tests.choice.ward import items, message, records
from tests.dialysis.patients import MWF, at, patient, treatment

LOAD = [(12, 2000)]
CRRT = {"renal replacement": "CRRT"}
_MONDAY = 46083


def doses(ranges, *more):
    rows = records(udfs.PK_PLAN_DOSES(*ranges, *more))
    return [(round((row["time"] - _MONDAY) * 24, 2), row["amount"]) for row in rows]


def next_level(ranges):
    return round((records(udfs.PK_NEXT_LEVEL(*ranges))[0]["time"] - _MONDAY) * 24, 2)


def test_a_load_now_then_a_dose_after_each_session_with_more_before_the_weekend():
    ranges = patient("vancomycin", 14, MWF)
    assert doses(ranges) == [(14, 2000), (60, 750), (108, 1000), (180, 750)]
    assert next_level(ranges) == 56
    assert "No standing regimen" in message(udfs.PK_DOSE_OPTIONS(*ranges))


def test_each_chance_is_that_of_the_pre_dialysis_level_under_the_plan():
    ranges = patient("vancomycin", 57, MWF, LOAD, [(55.5, 18)])
    plan, followed = (
        items(udfs.PK_PLAN(*ranges)),
        patient("vancomycin", 200, MWF, LOAD + doses(ranges), [(55.5, 18)]),
    )
    for number, time in ((1, 104), (2, 176)):
        chance = udfs.PK_PROBABILITY(*followed, "level", 15, 20, time=at(time))
        assert plan[f"chance {number}"]["value"] == pytest.approx(chance, abs=0.01)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.floats(6, 30), st.floats(1.05, 1.5), st.sampled_from([50, 80, 130]))
def test_a_higher_level_never_gives_more_and_one_above_25_gives_none(level, factor, weight):
    def first(value):
        ranges = patient(
            "vancomycin", 105, MWF | {"weight": weight}, [(12, 2000), (60, 750)], [(103.5, round(value, 1))]
        )
        return dict(doses(ranges)).get(108, 0)

    assert first(level * factor) <= first(level) <= 20 * weight
    assert level * factor < 25.1 or first(level * factor) == 0
    assert level > 14.9 or first(level) >= 750


def test_a_loaded_patient_gets_no_second_load_and_a_short_one_is_completed():
    assert doses(patient("vancomycin", 16, MWF, LOAD))[0] == (60, 750)
    assert doses(patient("vancomycin", 16, MWF, [(13, 1000)]))[0] == (16, 1000)


def test_a_dose_given_during_a_session_is_that_sessions():
    assert doses(patient("vancomycin", 59.5, MWF, [*LOAD, (59, 1000)]))[0][0] == 108


def test_a_dose_that_the_record_lacks_is_asked_about():
    assert "Was the dose due at Wed 4 Mar 12:00 given?" in udfs.PK_HEADLINE(
        *patient("vancomycin", 66, MWF, LOAD)
    )


def test_gentamicin_follows_the_label_and_waits_for_its_pre_dialysis_level():
    waiting, seen, high = (
        patient("gentamicin", 57, MWF, [(13, 200)], levels) for levels in ([], [(55.5, 2)], [(55.5, 4)])
    )
    assert (
        udfs.PK_HEADLINE(*patient("gentamicin", 50, MWF, [(13, 200)])).count("If it is 3 mg/L or less") == 1
    )
    assert "Check a level" in udfs.PK_HEADLINE(*waiting).partition("give")[0]
    assert all(80 <= amount <= 140 for _, amount in doses(seen)) and doses(seen)[0][0] == 60
    assert doses(high) == [] and udfs.PK_HEADLINE(*high).startswith("Hold: Give no further dose")


def test_an_unknown_time_of_day_still_gives_a_dose_for_each_session():
    headline = udfs.PK_HEADLINE(*patient("vancomycin", 30, MWF | {"dialysis time": None}, LOAD))
    assert "after the session on Wed 4 Mar" in headline and "after the session on Fri 6 Mar" in headline


def test_crrt_gets_a_load_a_regimen_and_a_level_within_a_day():
    ranges = patient("vancomycin", 10, CRRT)
    (_, load), (start, dose), (later, _), *_ = doses(ranges)
    assert 1600 <= load <= 2000 and 1200 <= dose * 24 / (later - start) <= 1600 and next_level(ranges) <= 34


def test_on_crrt_a_level_that_has_run_low_gets_a_full_dose_now():
    assert doses(patient("vancomycin", 100, CRRT, [(10, 1000), (22, 1000)], [(99, 5)])) == [(100, 1250)]


@pytest.mark.parametrize(
    ("model", "about", "rows"),
    [
        ("vancomycin", {}, [treatment(0, "CRRT", 40)]),
        ("vancomycin", {}, [treatment(0, "HD", 4), treatment(40, "no")]),
        ("vancomycin", {"renal replacement": "yes"}, []),
        ("vancomycin", {}, [treatment(20, "SLED", 8)]),
        ("vancomycin-goti-2018", MWF, []),
        ("vancomycin-thomson-2009", CRRT, []),
    ],
)
@pytest.mark.parametrize(("level", "count"), [(None, 0), (12, 1), (17, 1), (22, 0), (31, 0)])
def test_with_no_model_or_after_a_stop_a_level_decides_one_dose(model, about, rows, level, count):
    ranges = patient(model, 46, about, LOAD, [(45, level)] * bool(level), rows)
    planned = doses(ranges)
    assert len(planned) == count and all(amount <= 1250 for _, amount in planned)
    assert next_level(ranges) <= 46 + 24 and "PROPOSED PLAN" in udfs.PK_NOTE(*ranges)


def test_peritoneal_dialysis_is_dosed_again_under_15():
    planned = [
        doses(patient("vancomycin", 100, {"renal replacement": "PD"}, LOAD, [(98, x)])) for x in (13, 16)
    ]
    assert planned == [[(100, 1250)], []]


def test_an_infusion_is_stopped_when_the_circuit_stops():
    ranges = patient(
        "vancomycin", 50, {}, [(10, 2000), (12, 1500, 24), (36, 1500, 24)], [], [treatment(5, "CRRT", 43)]
    )
    assert udfs.PK_HEADLINE(*ranges).startswith("Hold: Stop the infusion") and doses(ranges) == []


@pytest.mark.parametrize(
    ("given", "level", "dose"),
    [(1000, 15, 1000), (1000, 45, 500), (2000, 68, 500), (500, 27, 500), (500, 15, 500), (500, 8, 1000)],
)
@pytest.mark.parametrize("last", [84, 90])
def test_cefepime_never_waits_but_is_scaled_to_keep_the_level_before_a_session_under_20(
    given, level, dose, last
):
    ranges = patient("cefepime", 105, MWF, [(last - 24 * n, given) for n in (3, 2, 1, 0)], [(103.5, level)])
    assert doses(ranges) == [(108, dose), (132, dose), (156, dose)]
    headline = udfs.PK_HEADLINE(*ranges)
    assert "Do not wait for a level" in headline and ("Look for confusion" in headline) == (level > 20)
    assert level <= 20 or next_level(ranges) <= 156


def test_a_peak_cuts_no_beta_lactam():
    assert doses(patient("cefepime", 88, MWF, [(60, 1000), (84, 1000)], [(86, 60)]))[0] == (108, 1000)


@pytest.mark.parametrize("about", [MWF, {"renal replacement": "PD"}])
def test_meropenem_for_working_kidneys_is_cut_to_500_mg_a_day(about):
    ranges = patient("meropenem", 55, about, [(14 + 8 * n, 1000) for n in range(6)])
    (first, amount), (second, _), *_ = doses(ranges)
    assert (amount, second - first) == (500, 24)


def test_a_beta_lactam_given_just_before_a_session_is_given_again_after_it():
    assert doses(patient("meropenem", 55, MWF, [(30, 500), (54, 500)]))[:2] == [(60, 500), (84, 500)]


def test_a_toxic_trough_is_said_where_the_dose_is_left_to_the_unit():
    rows = [treatment(0, "CRRT"), treatment(30, "no")]
    ranges = patient("cefepime", 60, {}, [(12 * n, 2000) for n in range(1, 5)], [(59.5, 70)], rows)
    assert all(each in udfs.PK_HEADLINE(*ranges) for each in ("seizures", "Review the present dose today"))


@pytest.mark.parametrize("model", ["cefepime", "cefepime-an-2023"])
def test_a_small_patient_on_crrt_gets_the_full_first_dose_and_needs_no_creatinine(model):
    about = CRRT | {"sex": "F", "weight": 48, "height": 155, "creatinine (mg/dL)": None}
    assert doses(patient(model, 8, about))[0] == (8, 2000)


@pytest.mark.parametrize("creatinine", [1.5, 8, None])
@pytest.mark.parametrize("about", [MWF, {"renal replacement": "PD"}])
@pytest.mark.parametrize(("drug", "dose", "level"), [("tobramycin", 180, 4.2), ("amikacin", 600, 14)])
def test_an_aminoglycoside_that_lingers_is_held_with_a_note_whatever_the_creatinine(
    drug, dose, level, about, creatinine
):
    ranges = patient(drug, 57, about | {"creatinine (mg/dL)": creatinine}, [(12.5, dose)], [(55.5, level)])
    assert udfs.PK_HEADLINE(*ranges).startswith("Hold") and "ASSESSMENT" in udfs.PK_NOTE(*ranges)


@pytest.mark.parametrize(
    ("drug", "dose", "interval"), [("meropenem", 1000, 8), ("piperacillin", 4000, 8), ("cefepime", 2000, 12)]
)
def test_a_beta_lactam_on_crrt_starts_now_on_the_usual_regimen(drug, dose, interval):
    assert doses(patient(drug, 8, CRRT))[:2] == [(8, dose), (8 + interval, dose)]


def test_with_no_dose_in_the_library_the_units_own_is_timed():
    ranges = patient("meropenem", 50, MWF | {"renal replacement": "SLED"}, [(14, 1000), (38, 500)])
    assert "your unit's protocol" in udfs.PK_NOTE(*ranges)
    own = [["SLED dose", 500], ["SLED interval", 24]]
    assert doses(ranges, None, own)[:2] == doses(ranges, None, None, 500, 24)[:2] == [(64, 500), (88, 500)]


def test_a_hospital_sets_its_own_range_and_load():
    own = [["HD level low", 10], ["HD level high", 15], ["HD load (mg/kg)", 20]]
    planned = doses(patient("vancomycin", 14, MWF), None, own)
    assert planned[0] == (14, 1500) and planned[1][1] == 500


def test_a_typed_dose_follows_the_sessions_and_a_regimen_for_working_kidneys_is_flagged():
    ranges = patient("vancomycin", 57, MWF, LOAD, [(55.5, 18)])
    assert doses(ranges, None, None, 500, 48) == [(60, 500), (108, 500), (180, 500)]
    assert "CAUTION" in udfs.PK_HEADLINE(*ranges, None, None, 1000, 12)


def test_a_child_on_dialysis_gets_no_adults_dose():
    ranges = patient("vancomycin", 14, MWF | {"age": 8, "weight": 26, "height": 128})
    assert doses(ranges) == [] and "your unit's protocol" in udfs.PK_HEADLINE(*ranges)


def test_a_drug_that_dialysis_does_not_clear_keeps_its_advice():
    on, off = (patient("imatinib", 8, about | {"creatinine (mg/dL)": 1})[:2] for about in (MWF, {}))
    assert doses((*on, None, None)) == doses((*off, None, None)) != []


def test_a_first_session_that_is_booked_rules_out_the_regimen_of_working_kidneys():
    rows = [treatment(1, "no"), treatment(62, "HD", 4)]
    ranges = patient("vancomycin", 50, {}, [(2, 2000), (26, 1000)], [], rows)
    assert [time for time, _ in doses(ranges)] in ([], [66])


def test_after_sessions_with_no_dose_or_level_a_level_comes_first():
    assert udfs.PK_HEADLINE(*patient("vancomycin", 400, MWF, LOAD)).startswith(
        "Hold: Give no dose until a level"
    )


def test_what_needs_a_ranked_regimen_points_to_the_plan():
    assert "The plan has the doses" in message(udfs.PK_TARGET_CHART(*patient("vancomycin", 14, MWF)))


def test_a_level_on_the_morning_round_serves_an_afternoon_session():
    assert (
        next_level(patient("vancomycin", 57, MWF | {"dialysis time": "14:00"}, [(19, 2000)], [(54, 19)]))
        == 110
    )
