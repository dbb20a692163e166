"""What a nurse reads for the titrated drugs. The tables have dates, as a ward's do."""

import pytest

import udfs
from tests.choice.ward import items, records

ADULT = [
    ["age", "sex", "weight", "height", "creatinine (mg/dL)", "as of"],
    [70, "M", 80, 175, 1, "2026-03-24 10:00"],
]
DOSES = ["time", "amount", "route", "interval", "count", "status"]


def test_the_smallest_digoxin_tablet_keeps_its_half_microgram():
    doses = [DOSES, ["2026-03-01 08:00", "125 mcg", "oral", 24, 24, "given"]]
    plan = items(udfs.PK_PLAN("digoxin", ADULT, doses, None, None, None, 0.0625, 24))
    assert plan["tablets"]["text"] == "Each dose is 1 × 62.5 micrograms."


def test_a_stop_for_missing_doses_still_says_that_clozapine_is_titrated_again():
    doses = [
        DOSES,
        ["2026-03-01 21:00", 400, "oral", 24, 19, "given"],
        ["2026-03-20 21:00", 400, "oral", None, None, "refused"],
    ]
    headline = udfs.PK_HEADLINE("clozapine", ADULT, doses, None)
    assert headline.startswith("Stop") and "titrate again" in headline


def daily_dose(drug, dose, level):
    doses = [DOSES, ["2026-02-01 21:00", dose, "oral", 24, 51, "given"]]
    levels = [["time", "level (mg/L)", "confirmed"], ["2026-03-24 09:00", level, "yes"]]
    best = records(udfs.PK_DOSE_OPTIONS(drug, ADULT, doses, levels))[0]
    return best["dose"] * 24 / best["interval"]


@pytest.mark.parametrize(
    ("drug", "dose", "level", "low", "high"),
    [("phenytoin", 350, 23, 300, 325), ("phenobarbital", 180, 48, 90, 150), ("clozapine", 400, 3, 25, 150)],
)
def test_a_cut_is_deep_only_where_the_level_calls_for_it(drug, dose, level, low, high):
    assert low <= daily_dose(drug, dose, level) <= high


def test_a_high_trough_is_said_although_the_target_is_left_to_the_user():
    doses = [DOSES, ["2026-03-16 09:00", 200, "oral", 12, 17, "given"]]
    ranges = "ciclosporin", ADULT, doses, [["time", "level"], ["2026-03-24 08:45", "520 ng/mL"]]
    assert "is above 400. Check creatinine" in udfs.PK_HEADLINE(*ranges)
    assert "needed only if" not in udfs.PK_NOTE(*ranges)
