import pytest

from bayespk_xl.models.library import model_names
from tests.choice.ward import INJURED, ON_TARGET, adult, case, items, records, targets
from udfs import (
    PK_CHECKS,
    PK_DOSE_OPTIONS,
    PK_HEADLINE,
    PK_MODEL_INFO,
    PK_MODELS,
    PK_NOTE,
    PK_PLAN,
    PK_PLAN_DOSES,
)

ALARM = "MEASURED ABOVE THE ALARM LEVEL"


def methotrexate(*latest):
    levels = [(23, 2), (24, 1.6), (36, 0.3), latest]
    return case("methotrexate-arshad-2021", adult(50), [(0, 6000, 4)], levels, "µmol/L")


@pytest.mark.parametrize("level", [90, 9000, ">100"])
def test_a_stop_never_hides_a_measured_alarm(level):
    patient = methotrexate(48, level)
    assert PK_CHECKS(*patient)[1][0] == "stop"
    plan = items(PK_PLAN(*patient))
    assert plan["summary"]["text"].startswith(ALARM) and plan["level at 48 h"]["text"].startswith(ALARM)
    assert PK_HEADLINE(*patient).startswith(f"Stop: {ALARM}")
    assert PK_DOSE_OPTIONS(*patient).startswith(f"#PK: {ALARM}") and f"PLAN: {ALARM}" in PK_NOTE(*patient)


def test_an_excluded_level_still_raises_its_alarm():
    headline = PK_HEADLINE(*methotrexate(48, 90, None, "yes"))
    assert ALARM in headline and "excluded" in headline
    assert ALARM not in PK_HEADLINE(*methotrexate(48, 0.1))


PHENYTOIN = [
    *(["VMAX", 15.2], ["KM", 2.41], ["V", 42], ["KA", 1.5]),
    *(["variance VMAX", 0.0372], ["variance KM", 0.398], ["proportional sd", 0.15]),
]
TEN_TO_TWENTY = targets(("trough", 10, 20))


def phenytoin(level):
    doses = [["time", "amount", "interval", "count", "route"], [0, 300, 24, 31, "oral"]]
    return PHENYTOIN, [["as of"], [724]], doses, [["time", "level"], [719.5, level]], TEN_TO_TWENTY


def test_a_typed_saturable_model_is_dosed_in_small_steps():
    assert PK_HEADLINE(*phenytoin(7)).startswith("Change: Change to 325 mg")


def test_a_saturable_regimen_that_will_probably_give_too_much_is_not_ranked_first():
    first, second, *_ = records(PK_DOSE_OPTIONS(*phenytoin(7), [["dose step", 50]]))
    assert (first["dose"], second["dose"]) == (300, 350) and second["within"] > first["within"]
    assert "without a likely excess" in first["remarks"] and "A step of less than 50 mg" in first["remarks"]


def test_the_headline_warns_of_a_level_that_may_keep_rising():
    assert "CAUTION: this regimen may saturate elimination" in PK_HEADLINE(*phenytoin(5))


def test_the_headline_warns_of_a_likely_excess_even_with_a_fair_chance_of_the_target():
    regimen = (), (), 1200, 12
    assert items(PK_PLAN(*ON_TARGET, *regimen))["chance"]["value"] > 0.2
    assert "CAUTION: this regimen will probably give too much" in PK_HEADLINE(*ON_TARGET, *regimen)


NARROW = targets(("level at 1 h", 6, 10), ("trough", None, 1.5))


def test_a_wait_that_ends_when_the_dose_is_due_anyway_is_no_hold_but_needs_a_level():
    baby = {"postnatal age (days)": 10 / 24, "gestational age (weeks)": 30.3, "weight": 1.35, "as of": 41}
    doses, levels = [(0, 6.5, 0.5), (36.5, 6.5, 0.5)], [(35.5, 1.6), (37.6, 9.8)]
    headline = PK_HEADLINE(
        *case("gentamicin-fuchs-2014", baby, doses, levels), NARROW, [["min dose (mg/kg)", 2.5]]
    )
    assert headline.startswith("Change:")
    assert "Check a level before the next dose. If it is 1.5 mg/L or less" in headline


def test_advice_for_a_drug_that_was_stopped_says_so_first():
    doses = [(0, 1000, 1, 12, 14), (168, None, None, None, None, "stopped")]
    plan = items(PK_PLAN(*case(ON_TARGET[0], adult(240), doses, [(47.5, 13)])))
    assert plan["summary"]["text"].startswith("The record says that the drug was stopped at 168 h.")


def test_the_restart_after_a_hold_keeps_to_the_daily_limit():
    patient = adult(63, 0.7, sex="F", age=61, weight=184, height=165)
    history = [(0, 2000, 1.5, 8, 4), (32, 2500, 2.5, 8, 4)], [(6, 13.2), (14.3, 19.9), (20, 21)]
    ranges = case("vancomycin-adane-2015", patient, *history)
    assert items(PK_PLAN(*ranges, None, None, 1250, 8))["action"]["text"] == "hold"
    first = records(PK_PLAN_DOSES(*ranges, None, None, 1250, 8))[0]
    assert first["amount"] + sum(2500 for time in (40, 48, 56) if first["time"] - time < 24) <= 4500


def test_no_text_in_a_table_is_longer_than_excel_shows():
    tables = [
        PK_MODELS(),
        *map(PK_MODEL_INFO, model_names()),
        PK_PLAN(*INJURED),
        PK_PLAN(*methotrexate(48, 90)),
    ]
    tables += [PK_NOTE(*INJURED, *[None] * 8, 1000), PK_PLAN(*ON_TARGET, None, None, 2600, 6, 0.5)]
    assert max(len(str(cell)) for table in tables for row in table for cell in row) <= 255


def test_a_long_text_loses_no_word():
    rows = PK_MODEL_INFO("vancomycin-goti-2018")
    pieces = [text for label, text in rows if label.startswith("disputes")]
    assert len(pieces) > 1 and " ".join(pieces) == PK_MODEL_INFO("vancomycin-goti-2018", "disputes")
