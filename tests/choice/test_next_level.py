import numpy as np
import pytest

from tests.choice.ward import BUSULFAN, COURSE, ONE_COMPARTMENT, VANCOMYCIN, adult, case, records, targets
from udfs import PK_NEXT_LEVEL, PK_PLAN_DOSES

AUC = targets(("AUC24", 400, 600))
DOSES = np.arange(500, 2001, 250)
LIMITS = [["doses", *DOSES.tolist()], ["intervals", 12], ["infusion hours", 1]]


@pytest.mark.parametrize("occasion_sd", [0, 0.2])
def test_the_gains_match_a_simulation_of_patients_results_and_choices(occasion_sd):
    """The volume varies too. With occasions, the level's own occasion is not that of the regimen."""
    occasions = [["occasion sd CL", occasion_sd], ["occasion hours", 1000]] if occasion_sd else []
    patient = case([*ONE_COMPARTMENT, ["sd V1", 0.3], *occasions], {"as of": 5}, [(0, 1000, 1)])
    given = [(0, 1000)] + [
        (dose["time"], dose["amount"]) for dose in records(PK_PLAN_DOSES(*patient, AUC, LIMITS))
    ]
    random = np.random.default_rng(5)
    typical, volume = random.lognormal(np.log([4, 50]), 0.3, (20_000, 2)).T
    clearance, later = typical * random.lognormal(0, occasion_sd, (2, len(typical)))
    auc = 2 * DOSES / later[:, None]
    on_target, k = ((auc >= 400) & (auc <= 600)) * 1.0, clearance / volume
    rows = records(PK_NEXT_LEVEL(*patient, AUC, LIMITS))
    for row in rows[0], rows[len(rows) // 2], rows[-1]:
        time = row["time"]
        level = sum(
            mg / clearance * -np.expm1(-k) * np.exp(-k * (time - t - 1)) for t, mg in given if t < time
        )
        results = level * (1 + 0.15 * random.standard_normal(len(level)))
        chances = []
        for result in np.quantile(results, (np.arange(150) + 0.5) / 150):
            likelihood = np.exp(-0.5 * ((result / level - 1) / 0.15) ** 2) / level
            chances.append(np.einsum("d,dr->r", likelihood, on_target).max() / likelihood.sum())
        assert row["gain"] == pytest.approx(np.mean(chances) - on_target.mean(axis=0).max(), abs=0.012)
    assert rows[0]["gain"] > 0.05


def test_a_well_known_patient_is_told_that_another_level_adds_little():
    precise = [["CL", 4], ["V1", 50], ["sd CL", 0.3], ["proportional sd", 0.05]]
    patient = case(precise, {"as of": 50}, [(0, 1000, 1, 12, 5)], [(24, 11.1), (36, 12.2), (48, 12.6)])
    assert "would add little" in records(PK_NEXT_LEVEL(*patient, AUC, LIMITS))[0]["remarks"]


@pytest.mark.parametrize(("morning", "clock"), [(None, "06:00"), ("07:30", "07:30"), (0.1875, "04:30")])
def test_the_morning_round_is_among_the_times(morning, clock):
    patient = case(VANCOMYCIN, adult("2026-03-05 10:00"), [("2026-03-04 09:00", 1250, 1.5, 12, 3)])
    rows = records(PK_NEXT_LEVEL(*patient, *[None] * 6, morning))
    assert {row["when"] for row in rows if "morning" in row["sample"]} == {
        f"{day} Mar {clock}" for day in ("Fri 6", "Sat 7")
    }
    assert min(row["when"] for row in rows) >= "2026-03-05 10:00"


def test_a_round_that_falls_in_an_infusion_is_never_advised():
    patient = case(VANCOMYCIN, adult("2026-03-05 10:00"), [("2026-03-04 06:00", 1000, 1, 12, 3)])
    rows = records(PK_NEXT_LEVEL(*patient, None, None, 1000, 12, None, None, "06:30"))
    assert "morning" not in rows[0]["sample"] and rows[-1]["remarks"].startswith("Not advised")


def test_a_level_in_a_course_comes_in_time_to_change_a_later_dose():
    assert 27 < records(PK_NEXT_LEVEL(*BUSULFAN, COURSE))[0]["time"] < 44


def test_the_list_of_times_can_be_cut_to_its_best():
    assert PK_NEXT_LEVEL(*BUSULFAN, COURSE, *[None] * 6, 2) == PK_NEXT_LEVEL(*BUSULFAN, COURSE)[:3]
