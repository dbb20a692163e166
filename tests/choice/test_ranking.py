import math
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayespk_xl.cells.case import read_case
from bayespk_xl.dosing.choice.policy import Policy, TargetRow
from bayespk_xl.dosing.choice.ranking import choice
from bayespk_xl.dosing.choice.score import best_first
from tests.choice.ward import (
    BUSULFAN,
    CHILD,
    COURSE,
    NEONATE,
    ON_TARGET,
    ONE_COMPARTMENT,
    VANCOMYCIN,
    adult,
    case,
    items,
    message,
    records,
    some_records,
    targets,
)
from udfs import (
    PK_DOSE_OPTIONS,
    PK_ESTIMATE,
    PK_HEADLINE,
    PK_NEXT_LEVEL,
    PK_NOTE,
    PK_PLAN,
    PK_PLAN_DOSES,
    PK_PROBABILITY,
    PK_REGIMEN,
)

AUC = targets(("AUC24", 400, 600))
LISTED = [["doses", 500, 750, 1000, 1250], ["intervals", 8, 12], ["infusion hours", 1]]
HISTORY = [(0, 1000, 1, 12, 4)], [(35.5, 13)]
SATURABLE = [["VMAX", 120], ["KM", 10], ["V1", 50], ["sd VMAX", 0.2], ["proportional sd", 0.15]]
KINDS = {
    "one model": (ON_TARGET, ("AUC24", 400, 600), None),
    "averaged": (case([VANCOMYCIN, "vancomycin-goti-2018"], adult(), *HISTORY), ("AUC24", 400, 600), None),
    "occasions": (
        case([*ONE_COMPARTMENT, ["occasion sd CL", 0.2], ["occasion hours", 24]], None, *HISTORY),
        ("trough", 10, 20),
        LISTED,
    ),
    "saturable": (
        case(SATURABLE, None, *HISTORY),
        ("trough", 10, 20),
        [["doses", 900, 1000], ["intervals", 12]],
    ),
    "observed": (
        case([*ONE_COMPARTMENT, ["observed", "C*(1+2/(C+3))"]], None, *HISTORY),
        ("peak", 25, 40),
        LISTED,
    ),
    "time above MIC": (
        case([*ONE_COMPARTMENT, ["unbound fraction", 1]], {"MIC": 12}, *HISTORY),
        ("fT>MIC", 0.9, None),
        LISTED,
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_regimen_has_the_same_numbers_in_every_function(kind):
    patient, target, limits = KINDS[kind]
    for row in some_records(PK_DOSE_OPTIONS(*patient, targets(target), limits))[:2]:
        regimen = row["dose"], row["interval"], row["duration"]
        assert row["within"] == pytest.approx(PK_PROBABILITY(*patient, *target, *regimen), abs=1e-9)
        assert row["below"] + row["within"] + row["above"] == pytest.approx(1)
        for measure in ("AUC24", "peak", "trough"):
            for suffix, statistic in (("", "median"), (" 5%", 0.05)):
                assert row[measure + suffix] == pytest.approx(
                    PK_ESTIMATE(*patient, measure, statistic, *regimen), rel=1e-8
                )
        typed = records(PK_REGIMEN(*patient, targets(target), limits, *regimen))[0]
        assert typed | {"remarks": ""} == pytest.approx(row | {"remarks": ""})


def test_with_no_levels_the_chances_are_those_of_a_log_normal():
    log_clearance = NormalDist(math.log(4), 0.3)
    for row in some_records(PK_DOSE_OPTIONS(*case(ONE_COMPARTMENT, None), AUC, LISTED)):
        above, not_below = (log_clearance.cdf(math.log(row["daily dose"] / end)) for end in (600, 400))
        assert (row["above"], row["within"]) == pytest.approx((above, not_below - above), abs=0.002)


def test_the_joint_chance_matches_simulation_and_never_exceeds_a_single_target():
    patient = case([*ONE_COMPARTMENT, ["sd V1", 0.4]], None)
    wanted = ("AUC24", 400, 650), ("peak", None, 35), ("trough", 10, 20)
    clearance, volume = np.random.default_rng(1).lognormal(np.log([4, 50]), [0.3, 0.4], (400_000, 2)).T
    k = clearance / volume
    for row in some_records(PK_DOSE_OPTIONS(*patient, targets(*wanted), LISTED)):
        dose, interval = row["dose"], row["interval"]
        peak = dose / clearance * np.expm1(-k) / np.expm1(-k * interval)
        trough, auc = peak * np.exp(-k * (interval - 1)), row["daily dose"] / clearance
        above = (auc > 650) | (peak > 35) | (trough > 20)
        within = ~above & (auc >= 400) & (trough >= 10)
        assert (row["within"], row["above"]) == pytest.approx((within.mean(), above.mean()), abs=0.006)
        for target in wanted:
            assert row["within"] <= PK_PROBABILITY(*patient, *target, dose, interval, 1) + 1e-9


def test_no_regimen_follows_one_of_its_interval_whose_chances_are_both_worse():
    rows = [row for row in some_records(PK_DOSE_OPTIONS(*ON_TARGET)) if row["duration"] < 24]
    assert max(row["within"] for row in rows) <= rows[0]["within"] + 0.05
    for earlier, later in combinations(rows[1:], 2):
        if earlier["interval"] == later["interval"] and later["within"] >= 0.05:
            assert later["within"] <= earlier["within"] + 0.02 or later["above"] > earlier["above"]


def test_a_pump_is_not_put_first_but_its_gain_is_pointed_out():
    patient = case("meropenem-li-2006", adult(26, 0.6, age=40, MIC=4), [(0, 2000, 0.5, 8, 4)], [(23.5, 1.5)])
    rows = records(PK_DOSE_OPTIONS(*patient))
    assert rows[0]["duration"] < 24 and rows[-1]["duration"] == 24
    short = [["infusion hours", 0.5]]
    assert "continuous infusion" in items(PK_PLAN(*patient, None, short))["infusion"]["text"]


@pytest.mark.parametrize(("clearance", "kept"), [(4.2, True), (4.35, True), (4.7, False)])
def test_a_gain_of_a_few_points_does_not_change_the_regimen(clearance, kept):
    model = [["CL", clearance], ["V1", 50], ["sd CL", 0.2], ["proportional sd", 0.15]]
    limits = [["doses", 750, 1000], ["intervals", 8, 12], ["infusion hours", 1]]
    logs = NormalDist(math.log(clearance), 0.2)
    now, other = (logs.cdf(math.log(day / 400)) - logs.cdf(math.log(day / 600)) for day in (2000, 2250))
    assert (other - now < 0.05) == kept
    first = records(PK_DOSE_OPTIONS(*case(model, None, [(0, 1000, 1, 12, 3)]), AUC, limits))[0]
    assert first["daily dose"] == (2000 if kept else 2250)


def test_among_equal_chances_the_present_regimen_comes_first():
    limits = [["doses", 500, 1000, 2000], ["intervals", 6, 12, 24], ["infusion hours", 1]]
    for dose, interval in ((500, 6), (1000, 12), (2000, 24)):
        first = records(
            PK_DOSE_OPTIONS(*case(ONE_COMPARTMENT, None, [(0, dose, 1, interval, 3)]), AUC, limits)
        )[0]
        assert (first["dose"], first["remarks"]) == (dose, "Present regimen.")


def test_when_nothing_can_reach_the_target_the_nearest_is_first_and_says_so():
    first = records(PK_DOSE_OPTIONS(*case(ONE_COMPARTMENT, None), targets(("AUC24", 9000, 9900)), LISTED))[0]
    assert (first["dose"], first["interval"]) == (1250, 8)
    assert "No regimen has a fair chance" in first["remarks"]
    assert "More than 1250 mg a dose would do better" in first["remarks"]


@given(
    weight=st.floats(40, 180),
    creatinine=st.floats(0.4, 4),
    level=st.none() | st.floats(3, 40),
    cap=st.floats(8, 30),
    daily=st.integers(1200, 5000),
    rate=st.sampled_from([500, 600, 1000]),
)
def test_nothing_that_is_recommended_breaks_a_limit(weight, creatinine, level, cap, daily, rate):
    history = ([(0, 500, 1, 12, 4)], [(35.5, level, "yes")]) if level else ()
    patient = case(VANCOMYCIN, adult(40, creatinine, weight=weight), *history)
    limits = [
        ["max dose (mg/kg)", cap],
        ["max daily", daily],
        ["max infusion rate", rate],
        ["max load", 2500],
    ]
    for row in some_records(PK_DOSE_OPTIONS(*patient, None, limits)):
        assert row["dose"] % 250 == 0 and row["daily dose"] <= daily and row["dose"] <= rate * row["duration"]
        assert row["duration"] == 24 or row["dose"] <= min(cap * weight, 2000) + 1e-6
    doses = some_records(PK_PLAN_DOSES(*patient, None, limits))
    assert all(dose["time"] >= 40 and dose["amount"] <= rate * dose["duration"] for dose in doses)
    if "loading dose" in items(PK_PLAN(*patient, None, limits)):
        assert doses.pop(0)["amount"] <= min(2500, 35 * weight)
    for dose in doses:
        assert dose["duration"] == 24 or dose["amount"] <= min(cap * weight, 2000) + 1e-6
        assert sum(d["amount"] for d in doses if 0 <= d["time"] - dose["time"] < 24 - 1e-6) <= daily + 1e-6


@pytest.mark.parametrize(
    ("drug", "per_kg"), [("gentamicin", 7), ("tobramycin", 10), ("amikacin", 30), ("vancomycin", 25)]
)
def test_a_cap_on_the_load_that_lacks_its_per_kg_is_never_given_as_a_dose(drug, per_kg):
    patient = case(drug, adult(0, 4.0, dialysis="CRRT"))
    assert "For mg/kg, say so" in PK_HEADLINE(*patient, None, [["max load", per_kg]])
    for meant in (["max load (mg/kg)", per_kg], ["max load", 80 * per_kg]):
        assert "Give a loading dose" in PK_HEADLINE(*patient, None, [meant])


@pytest.mark.parametrize("dialysis", ["haemodialysis", "CRRT"])
@pytest.mark.parametrize("cap", ["max dose", "max daily"])
def test_a_dose_on_dialysis_keeps_to_a_cap_and_one_below_any_dose_is_refused(dialysis, cap):
    patient = case("vancomycin", adult(30, 4.0, dialysis=dialysis), [(0, 1500, 2)], [(29, 8)])
    assert "no dose fits" in PK_HEADLINE(*patient, None, [[cap, 20]])
    assert records(PK_PLAN_DOSES(*patient))[0]["amount"] > 500
    assert records(PK_PLAN_DOSES(*patient, None, [[cap, 500]]))[0]["amount"] == 500


def test_a_typed_regimen_is_shown_with_each_limit_that_it_breaks():
    remarks = records(PK_REGIMEN(*ON_TARGET, None, None, "2.6 g", "q6h", 1))[0]["remarks"]
    for phrase in ("2000 mg a dose", "4500 mg a day", "1000 mg/h", "multiple of 250 mg", "intervals"):
        assert phrase in remarks


def test_an_aminoglycoside_is_not_spaced_out_for_a_patient_who_has_cleared_it():
    patient = case("gentamicin-xuan-2004", adult(20, 0.6, age=25), [(0, 480, 0.5)], [(1, 18), (10, 1.2)])
    assert records(PK_DOSE_OPTIONS(*patient))[0]["interval"] == 24


@pytest.mark.parametrize(("trough", "kept"), [("<0.5", True), (0.3, True), (0.8, False), (1.4, False)])
def test_a_trough_measured_under_its_ceiling_keeps_the_interval_for_good_kidneys(trough, kept):
    patient = case("gentamicin-xuan-2004", adult(26, 0.9, age=60), [(0, 400, 0.5, 24, 2)], [(23.5, trough)])
    assert (records(PK_DOSE_OPTIONS(*patient))[0]["interval"] == 24) == kept


@pytest.mark.parametrize("model", ["gentamicin-xuan-2004", "tobramycin-hennig-2013"])
@pytest.mark.parametrize(("clearance", "interval"), [(94, 24), (60, 24), (59, 36), (40, 36), (25, 48)])
def test_before_any_level_an_aminoglycoside_follows_the_protocol(model, clearance, interval):
    first = records(PK_DOSE_OPTIONS(*case(model, adult(0, (140 - 55) * 80 / 72 / clearance))))[0]
    assert first["interval"] == interval and 5 * 80 <= first["dose"] <= 7 * 80
    assert f"{clearance} mL/min" in first["remarks"]


def test_failed_kidneys_get_no_extended_interval_load():
    plan = items(PK_PLAN(*case("gentamicin-xuan-2004", adult(0, 8))))
    assert "loading dose" not in plan and "not meant for" in plan["first interval"]["text"]


def test_a_body_mass_index_of_exactly_30_is_dosed_on_adjusted_weight():
    patient = case("gentamicin-xuan-2004", adult(0, 0.6, sex="F", weight=76.8, height=160))
    assert max(row["dose"] for row in some_records(PK_DOSE_OPTIONS(*patient))) <= 7 * (
        52.4 + 0.4 * (76.8 - 52.4)
    )


def test_sifting_saturable_regimens_keeps_the_best_of_them_all():
    patient, trough = case(SATURABLE, None, *HISTORY), targets(("trough", 10, 20))
    doses = range(100, 1400, 100)
    screened = records(
        PK_DOSE_OPTIONS(*patient, trough, [["dose step", 100], ["max dose", 1300], ["intervals", 12]])
    )
    every = records(PK_DOSE_OPTIONS(*patient, trough, [["doses", *doses], ["intervals", 12]]))
    assert len(screened) < len(every) == len(doses) and screened[0] == every[0]


SIFTED = {
    "course": (BUSULFAN, COURSE),
    "hopeless course": (BUSULFAN, [COURSE[0], ["course AUC", 300, 320, 4, 24]]),
    "time above MIC": (case("meropenem-li-2006", adult(20, MIC=4), [(0, 1000, 0.5, 8, 3)], [(15, 2)]), None),
    "on an infusion": (case("meropenem-li-2006", adult(20, MIC=2), [(0, 2000, 24)], [(15, 5)]), None),
}


@pytest.mark.parametrize(("patient", "aims"), SIFTED.values(), ids=SIFTED)
def test_sifting_finds_the_regimen_that_working_out_every_one_would(patient, aims):
    course = [TargetRow(*row[:3], doses=row[3], interval=row[4]) for row in (aims or [])[1:]]
    found = choice(read_case(*patient), Policy.of(*course))
    every = found.assessor.options([option.regimen for option in found.screened])
    assert (
        found.best
        == best_first([o for o in every if not found.broken[o.regimen]], found.policy, found.present)[0]
    )
    worked_out = {option.regimen: option[1:] for option in every}
    for option in found.options:  # weights are summed in an order that depends on the batch
        assert option[1:] == pytest.approx(worked_out[option.regimen], rel=1e-12, abs=1e-12)


@pytest.mark.parametrize(("patient", "aims"), SIFTED.values(), ids=SIFTED)
def test_a_short_list_is_the_top_of_the_long_one(patient, aims):
    assert PK_DOSE_OPTIONS(*patient, aims, None, 6) == PK_DOSE_OPTIONS(*patient, aims)[:7]


@pytest.mark.parametrize("half_life", [2, 12, 100])
def test_a_course_counts_the_whole_washout(half_life):
    """With one compartment, the whole area is the total dose over the clearance."""
    model = [["CL", 4], ["V1", 4 * half_life / math.log(2)], ["sd V1", 0.1], ["proportional sd", 0.1]]
    limits = [["doses", 100], ["intervals", 24], ["infusion hours", 1]]
    (row,) = records(PK_DOSE_OPTIONS(*case(model, {"as of": 5}, [(0, 60, 1)]), COURSE, limits))
    assert row["aim"] == pytest.approx((60 + 3 * 100) / 4, rel=1e-5)


def test_a_neonate_with_a_high_trough_gets_a_longer_interval():
    patient = case("gentamicin-fuchs-2014", NEONATE, [(0, 7.5, 0.5, 24, 2)], [(1, 8.5), (23.5, 2.4)])
    first = records(PK_DOSE_OPTIONS(*patient))[0]
    assert first["interval"] > 24 and first["trough"] < 1.5 and first["dose"] == 7.5


def test_good_kidneys_get_vancomycin_at_least_twice_a_day():
    assert all(
        row["interval"] <= 12 or row["duration"] == 24
        for row in some_records(PK_DOSE_OPTIONS(*case(VANCOMYCIN, adult(age=30))))
    )


def test_a_running_infusion_is_adjusted_and_not_replaced():
    patient = case(VANCOMYCIN, adult(40), [(0, 1500, 1.5), (1.5, 3000, 24, 24, 2)], [(36, 32)])
    first = records(PK_DOSE_OPTIONS(*patient))[0]
    assert first["duration"] == 24 and first["dose"] < 3000 and first["aim measure"] == "average"


@pytest.mark.parametrize(
    ("times", "interval"),
    [((0, 12.7, 23.5, 36.4), 12), ((0, 12, 24, 48), 12), ((0, 24, 48, 56), 8), ((0, 25), 24)],
)
def test_the_present_interval_is_read_through_late_and_missed_doses(times, interval):
    patient = case(VANCOMYCIN, adult(), [(time, 1000, 1) for time in times])
    assert records(PK_REGIMEN(*patient))[0]["interval"] == interval


def test_a_typed_model_needs_targets_and_takes_modest_limits_from_its_history():
    patient = case(ONE_COMPARTMENT, None, [(0, 500, 1, 12, 3)])
    assert "targets:" in message(PK_DOSE_OPTIONS(*patient))
    assert max(row["daily dose"] for row in some_records(PK_DOSE_OPTIONS(*patient, AUC))) == 1500
    assert "limits:" in message(PK_DOSE_OPTIONS(*case(ONE_COMPARTMENT, None), AUC))


def test_limits_by_weight_need_a_weight():
    assert "no weight" in message(
        PK_DOSE_OPTIONS(*case(ONE_COMPARTMENT, None), AUC, [*LISTED, ["max dose", "15 mg/kg"]])
    )


def test_a_child_is_dosed_in_steps_of_weight():
    child = case("vancomycin-le-2013", CHILD | {"creatinine (mg/dL)": 0.35}, [(0, 270, 1)], [(5.5, 7)])
    rows = records(PK_DOSE_OPTIONS(*child))
    assert {row["dose"] for row in rows} == {90} | {round(18 * step, -1) for step in range(6, 26)}


@pytest.mark.parametrize(
    "function", [PK_DOSE_OPTIONS, PK_REGIMEN, PK_PLAN, PK_PLAN_DOSES, PK_NEXT_LEVEL, PK_NOTE]
)
def test_a_stop_withholds_advice_until_the_level_is_excluded(function):
    def patient(*flags):
        return case(VANCOMYCIN, adult(44), [(0, 1000, 1, 12, 4)], [(23.5, 12), (26, 26), (35.5, 130, *flags)])

    assert "row 4" in message(function(*patient()))
    assert function(*patient(None, "yes"))[0] != "#"
