"""What the newer drugs need: albumin, unbound levels, salts, weeks, and titration by levels."""

from dataclasses import replace

import pytest

import bayespk_xl as pk
import udfs
from tests.choice.ward import items, records

KU, IFX = "phenytoin-ku-2016", "infliximab-fasanmade-2011"
ADULT = {"sex": "M", "age": 60, "weight": 80, "height": 178, "creatinine (mg/dL)": 1.2}
LEVELS = ["time (h)", "level (mg/L)"]
WEEK = 168


def patient(as_of, **more):
    return [[label, value] for label, value in (ADULT | {"as of": as_of} | more).items()]


def steady(amount, interval, **more):
    row = {"time (h)": 0, "amount": amount, "route": "oral", "interval": interval, "steady state": "yes"}
    return [list(row | more), list((row | more).values())]


def by_mouth(amounts, interval):
    return [["time (h)", "amount", "route"], *([n * interval, a, "oral"] for n, a in enumerate(amounts))]


def infusions(*weeks):
    return [["time (h)", "amount", "duration (h)"], *([week * WEEK, 400, 2] for week in weeks)]


def checks(*ranges):
    return [(row[0], " ".join(map(str, row[1:]))) for row in udfs.PK_CHECKS(*ranges)[1:]]


def doubts(*ranges):
    return [text for severity, text in checks(*ranges) if severity in ("stop", "warning")]


def best(*ranges):
    return records(udfs.PK_DOSE_OPTIONS(*ranges))[0]


def level(model, about, doses, time, levels=None):
    return udfs.PK_ESTIMATE(model, about, doses, levels, "level", "mode", *[None] * 3, time)


@pytest.mark.parametrize(
    ("label", "value"), [("albumin", 40), ("Albumin (g/dL)", 4), ("ALB (g/L)", 40), ("albumin", "4.0 g/dL")]
)
def test_albumin_is_read_in_its_units(label, value):
    assert level(IFX, patient(0, **{label: value}), infusions(0), 2 * WEEK) == pytest.approx(21.13, rel=1e-3)


def test_an_albumin_in_the_wrong_unit_is_asked_about():
    assert "albumin (g/dL)" in level(IFX, patient(0, albumin=4), infusions(0), WEEK)


def test_a_typed_model_still_takes_its_own_albumin_as_it_stands():
    model = [["CL", 1], ["V1", "10*albumin"], ["additive sd", 1]]
    assert udfs.PK_ESTIMATE(model, patient(0, **{"albumin (g/dL)": 3.5}), None, None, "V1", "mode") == 35


def test_a_total_phenytoin_level_with_a_low_albumin_counts_as_the_corrected_one():
    """Sheiner and Tozer: 8 / (0.2 × 2.5 g/dL + 0.1)."""
    low, normal = (
        (KU, patient(23, albumin=albumin), steady(300, 24), [LEVELS, [22, value]])
        for albumin, value in ((25, 8), (40, 13.3))
    )
    assert best(*low) == best(*normal) and best(*low)["dose"] == 300
    assert "8 mg/L (13.3 corrected for albumin)" in udfs.PK_NOTE(*low)
    assert "unbound level" in doubts(*low)[0]


def test_a_corrected_level_holds_the_dose_and_is_not_corrected_twice():
    ranges = "phenytoin", patient(23, albumin=20), steady(300, 24), [LEVELS, [22, 16]]
    assert udfs.PK_HEADLINE(*ranges).startswith("Hold") and "(32 corrected" in udfs.PK_HEADLINE(*ranges)
    case = pk.read_case(*ranges)
    assert [each.value for each in replace(case, doses=case.doses).levels] == [32]


def test_the_correction_is_not_trusted_in_kidney_failure():
    about = patient(23, albumin=25, **{"creatinine (mg/dL)": 6})
    assert udfs.PK_HEADLINE(KU, about, steady(300, 24), [LEVELS, [22, 8]]).startswith("Stop")


@pytest.mark.parametrize("kidneys", [{"creatinine (mg/dL)": 6}, {"renal replacement": "HD"}])
def test_a_total_phenytoin_level_in_kidney_failure_raises_no_dose(kidneys):
    headline = udfs.PK_HEADLINE(KU, patient(23, **kidneys), steady(300, 24), [LEVELS, [22, 6]])
    assert headline.startswith("Stop") and "unbound" in headline


def test_an_ignored_covariate_is_said_only_where_it_is_unusual():
    ranges = steady(300, 24), [["time (h)", "free level (mg/L)"], [22, 1.3]]
    assert "albumin is 25" in doubts(KU, patient(23, albumin=25), *ranges)[0]
    assert doubts(KU, patient(23, albumin=42), *ranges) == []


@pytest.mark.parametrize(
    "levels",
    [
        [["time (h)", "Free phenytoin (mg/L)"], [22, 1.5]],
        [["time (h)", "level (mg/L)", "unbound"], [22, 1.5, "yes"]],
        [["time (h)", "total (mg/L)", "unbound (µg/L)"], [22, 7, 1500]],
        [
            ["time (h)", "test", "result", "unit"],
            [22, "Phenytoin, total", 7, "mg/L"],
            [22, "PHENYTOIN, FREE", 1.5, "mg/L"],
            [22, "Phenytoin % free", 21, "%"],
        ],
    ],
)
def test_an_unbound_level_counts_as_its_total_and_replaces_the_measured_one(levels):
    ranges = KU, patient(23), steady(300, 24)
    assert level(*ranges, 22, levels) == level(*ranges, 22, [LEVELS, [22, 15]])


def test_an_unbound_level_is_set_aside_where_the_model_has_no_unbound_fraction():
    ranges = "valproate", patient(12), steady(500, 12)
    listing = [
        ["time (h)", "test", "result (mg/L)"],
        [11, "Valproic acid", 60],
        [11, "Valproic acid, free", 9],
    ]
    assert level(*ranges, 11, listing) == level(*ranges, 11, [LEVELS, [11, 60]])
    assert "unbound" in level(*ranges, 11, [["time (h)", "free level (mg/L)"], [11, 9]])


def test_the_default_prior_uses_the_unbound_fraction_of_the_model_that_it_picks():
    doses = [["time (h)", "amount", "duration (h)"], [0, 4000, 0.5]]
    ranges = "piperacillin", patient(7, setting="blood cancer"), doses
    unbound = [["time (h)", "unbound (mg/L)"], [6, 14]]
    assert level(*ranges, 6, unbound) == level(*ranges, 6, [LEVELS, [6, 14 / 0.7]])


@pytest.mark.parametrize(("quantity", "more"), [("level", (None, None, None, 30)), ("trough", (500, 12))])
def test_a_salt_factor_scales_the_doses_given_and_those_considered(quantity, more):
    model = [["CL", 3], ["V1", 35], ["KA", 2], ["additive sd", 1]]
    plain, salt = (
        udfs.PK_ESTIMATE(model, patient(5), steady(500, 12, **column), None, quantity, "mode", *more)
        for column in ({}, {"salt factor": "80%"})
    )
    assert salt == pytest.approx(0.8 * plain)


def test_doses_of_two_salts_are_put_in_mg_of_the_latest():
    header = ["time (h)", "drug", "amount", "route"]
    named = [header, [0, "Phenytoin oral suspension", 276, "oral"], [24, "Phenytoin capsule", 300, "oral"]]
    assert level(KU, patient(30), named, 30) == level(KU, patient(30), by_mouth([300, 300], 24), 30)
    assert "mg of phenytoin sodium" in doubts(KU, patient(30), named, None)[0]


def test_a_product_that_the_model_does_not_describe_is_refused():
    doses = steady(200, 8, drug="Posaconazole oral suspension")
    assert "does not describe" in udfs.PK_HEADLINE("posaconazole", patient(5), doses, None)


@pytest.mark.parametrize("interval", ["8 weeks", "q8w", "every 8 weeks", "8-weekly", "56 days", 1344])
def test_an_interval_may_be_in_weeks(interval):
    doses = steady(400, interval, route="iv", duration=2)
    plan = items(udfs.PK_PLAN(IFX, patient(1340, albumin=40), doses, [LEVELS, [1339, 6]]))
    assert plan["regimen"]["text"] == "400 mg IV over 2 h every 8 weeks"


@pytest.mark.parametrize("weeks", [(0, 2, 6, 14, 22), (0, 2.1, 6.3, 14, 22.4), (0, 8, 16.3, 24)])
def test_doses_weeks_apart_are_neither_wrong_dates_nor_missing_doses(weeks):
    now = (weeks[-1] + 7.5) * WEEK
    ranges = IFX, patient(now, albumin=40), infusions(*weeks), [LEVELS, [now - 24, 4]]
    assert doubts(*ranges) == []
    assert (best(*ranges)["dose"], best(*ranges)["interval"]) == (400, 8 * WEEK)


def test_a_wrong_year_is_still_found_among_them():
    assert "year" in doubts(IFX, patient(70 * WEEK, albumin=40), infusions(0, 8, 16, 69), None)[0]


def test_a_low_infliximab_trough_brings_more_drug_and_a_later_trough():
    ranges = IFX, patient(21 * WEEK, albumin=38), infusions(0, 2, 6, 14), [LEVELS, [21 * WEEK - 1, 1]]
    (first, second, *_), drawn = records(udfs.PK_PLAN_DOSES(*ranges)), records(udfs.PK_NEXT_LEVEL(*ranges))
    assert best(*ranges)["daily dose"] > 400 / 56
    assert drawn[0]["time"] >= second["time"]
    assert (drawn[0]["time"] - first["time"]) % best(*ranges)["interval"] == 0


def test_induction_follows_the_protocol():
    headline = udfs.PK_HEADLINE(IFX, patient(3 * WEEK, albumin=40), infusions(0, 2), None)
    assert headline.startswith("No regimen") and f"{6 * WEEK} h" in headline


@pytest.mark.parametrize("drug", ["phenytoin", "clozapine", "valproate"])
def test_the_model_chooses_no_first_dose(drug):
    assert "comes from the protocol" in udfs.PK_HEADLINE(drug, patient(0), None, None)


def test_a_typed_first_regimen_is_judged_and_gets_no_load():
    doses = records(udfs.PK_PLAN_DOSES("phenobarbital", patient(0), None, None, None, None, 90, 24))
    assert {dose["amount"] for dose in doses} == {90}


def test_with_no_level_the_present_regimen_is_forecast_and_left_alone():
    plan = items(udfs.PK_PLAN("digoxin", patient(20), steady(0.125, 24), None))
    assert plan["action"]["text"] == "continue"
    assert plan["predicted"]["value"] == pytest.approx(0.6559, rel=0.02)


def test_a_step_of_a_titration_is_not_taken_for_a_standing_order():
    headline = udfs.PK_HEADLINE(
        "clozapine", patient(50, age=35), by_mouth([12.5, 12.5, 25, 25, 25], 12), None
    )
    assert not headline.startswith(("Continue", "Change"))


def test_a_dose_over_the_cap_is_cut_without_waiting_for_a_level_on_it():
    doses = [["time (h)", "amount", "duration (h)"], *([12 * n, 600 + 150 * (n > 3), 0.5] for n in range(7))]
    assert best("linezolid", patient(80), doses, [LEVELS, [35.5, 3]])["dose"] <= 600


def test_one_level_does_not_raise_the_dose_twice():
    doses = [*steady(500, 12), *([12 * n, 600, "oral", None, None] for n in (1, 2, 3))]
    headline = udfs.PK_HEADLINE("valproate", patient(40), doses, [LEVELS, [11.5, 35]])
    assert headline.startswith("Continue: Continue 600 mg") and "48 h on this dose" in headline


@pytest.mark.parametrize("result", [3, 6, 9])
def test_phenytoin_rises_by_no_more_than_50_mg_a_day(result):
    assert 300 < best(KU, patient(23), steady(300, 24), [LEVELS, [22, result]])["daily dose"] <= 350


def test_unequal_doses_count_by_their_daily_total():
    levels = [["time (h)", "level (µg/L)"], [239.5, 240]]
    ranges = "clozapine", patient(239.8, age=35), by_mouth([100, 300] * 10, 12), levels
    assert (best(*ranges)["daily dose"], best(*ranges)["interval"]) == (450, 12)
    assert "differ in turn" in udfs.PK_HEADLINE(*ranges)


def test_clozapine_is_titrated_again_after_48_hours_off():
    doses = [
        ["time (h)", "amount", "status"],
        *([24 * n, 300, "Given" if n < 7 else "Held"] for n in range(9)),
    ]
    assert "titrate again" in udfs.PK_HEADLINE("clozapine", patient(200, age=35), doses, None)


def test_a_digoxin_level_before_six_hours_guides_nothing():
    ranges = "digoxin", patient(8), steady(0.125, 24)
    early, late = ([["time (h)", "level (µg/L)"], [time, 1.1]] for time in (2, 7))
    assert udfs.PK_HEADLINE(*ranges, early) == udfs.PK_HEADLINE(*ranges, None)
    assert "is not used" in doubts(*ranges, early)[0] and doubts(*ranges, late) == []
    assert "too early to use" in udfs.PK_NOTE(*ranges, early)


def test_an_early_level_in_the_toxic_range_is_a_stop():
    levels = [["time (h)", "level (µg/L)"], [2, 2.6]]
    assert udfs.PK_HEADLINE("digoxin", patient(8), steady(0.125, 24), levels).startswith("Stop")


def test_ciclosporin_is_ranked_only_against_a_target_of_ones_own():
    ranges = "ciclosporin", patient(11.8), steady(150, 12), [["time (h)", "level (µg/L)"], [11.5, 90]]
    assert udfs.PK_HEADLINE(*ranges).startswith("No regimen")
    assert best(*ranges, [["measure", "low", "high"], ["trough", 150, 250]])["dose"] > 150


def test_a_childs_phenytoin_is_never_ranked_on_a_linear_model():
    child = patient(11.8, age=5, weight=18, height=110, albumin=40)
    ranges = "phenytoin", child, steady(45, 12), [LEVELS, [11.5, 6]], [["measure", "low"], ["trough", 12]]
    assert udfs.PK_HEADLINE(*ranges).startswith("No regimen")
    assert "CAUTION" in udfs.PK_HEADLINE(*ranges, None, 90, 12)


def test_but_it_continues_on_a_trough_in_range():
    child = patient(11.8, age=5, weight=18, height=110, albumin=40)
    headline = udfs.PK_HEADLINE("phenytoin", child, steady(80, 12), [LEVELS, [11.5, 12]])
    assert headline.startswith("Continue: Continue 80 mg")


def test_a_steady_state_of_voriconazole_is_the_same_on_the_first_day_as_later():
    troughs = [
        udfs.PK_ESTIMATE(
            "voriconazole-friberg-2012", patient(now), by_mouth([200], 12), None, "trough", "mode", 200, 12
        )
        for now in (0, 500)
    ]
    assert troughs[0] == pytest.approx(troughs[1], rel=1e-3)


def test_the_end_of_a_normal_24_hour_methotrexate_infusion_raises_no_alarm():
    child, doses = patient(25, age=5, weight=18, height=110), [["time (h)", "amount", "duration (h)"]]
    usual, high = (
        udfs.PK_HEADLINE(
            "methotrexate", child, [*doses, [0, 3700, 24]], [["time (h)", "level (µmol/L)"], [24, value]]
        )
        for value in (75, 170)
    )
    assert "ALARM" not in usual and "ALARM" in high


def test_a_trough_in_range_keeps_the_dose_though_the_model_fears_accumulation():
    ranges = KU, patient(239), by_mouth([300] * 10, 24), [LEVELS, [238, 11]]
    assert best(*ranges)["dose"] == 300
    assert "still be rising" in udfs.PK_NOTE(*ranges)
