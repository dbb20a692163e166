"""Levels that are ten times too low, with no right one beside them."""

import pytest

import udfs
from tests.checks.adult import GOTI, LEVELS, brief, found, ranges
from tests.safety import ward_cases

DEFAULT = "vancomycin"


def stopped(**changes):
    return [row for row in found(**changes) if row["severity"] == "stop"]


@pytest.mark.parametrize("model", [DEFAULT, GOTI])
@pytest.mark.parametrize("level", [1.1, 1.6, 2.1])
def test_a_lone_level_with_a_slipped_decimal_is_a_stop_under_the_default_as_under_one_model(model, level):
    assert brief(stopped(model=model, levels=[[59.5, level]])) == [("stop", 2)]
    assert not stopped(model=model, levels=[[59.5, 10 * level]])
    assert not stopped(model=model, levels=[[59.5, level, None, "yes"]])


def test_the_odds_of_an_average_are_said_to_be_its_strictest_models():
    (row,) = stopped(model=DEFAULT, levels=[[59.5, 2.1]])
    assert "By the strictest of the models, such a result is" in row["finding"]


@pytest.mark.parametrize("model", [DEFAULT, GOTI])
def test_levels_in_a_wrong_unit_are_a_stop_though_they_agree(model):
    levels = [[time, level / 10] for time, level in LEVELS]
    (row,) = stopped(model=model, levels=levels)
    assert row["check"] == "implausible levels" and "Check the units" in row["finding"]
    assert udfs.PK_PLAN(*ranges(model=model, levels=levels)).startswith("#PK: ")
    assert not stopped(model=model, levels=[[*levels[0], None, "yes"], *levels[1:]])


def test_a_patient_who_clears_the_drug_fast_is_believed():
    assert not stopped(model=DEFAULT, levels=[[35.5, 5.5], [59.5, 6]])
    for _, *tables in (ward_cases.frail(5), ward_cases.FAST_CLEARER):
        assert udfs.PK_HEADLINE(DEFAULT, *tables).startswith("Change")
