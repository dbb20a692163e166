import pytest

from tests.choice.ward import NEONATE, VANCOMYCIN, adult, case
from udfs import PK_NOTE


@pytest.mark.parametrize(
    ("times", "words"),
    [
        ((0, 12, 24, 36), "1 h every 12 h, 4 doses"),
        ((0, 12.5, 23.8, 36), "1 h about every 12 h, 4 doses"),
        ((-12, 0, 12, 36), "1 h at intervals of 12 to 24 h (the last 24 h), 4 doses"),
    ],
)
def test_the_note_gives_the_interval_of_the_doses(times, words):
    assert words in PK_NOTE(*case(VANCOMYCIN, adult(40), [(time, 1000, 1) for time in times]))


def test_the_note_lists_held_doses():
    doses = [(0, 1000, 1, 12, 3), (36, 1000, 1, None, None, "held"), (48, 1000, 1)]
    assert "Held or stopped: 36 h\n" in PK_NOTE(*case(VANCOMYCIN, adult(50), doses))


def test_the_note_gives_every_covariate_that_the_model_used():
    note = PK_NOTE(*case("gentamicin-fuchs-2014", NEONATE | {"as of": 24}, [(0, 7, 0.5)]))
    assert "gestational age 32 weeks, postnatal age 4 days\nNot entered, so taken as: no dopamine" in note


def test_the_note_says_that_a_level_was_drawn_during_an_infusion():
    doses = [(0, 1500, 1.5), (2, 2400, 24, 24, 2)]
    note = PK_NOTE(*case(VANCOMYCIN, adult(45), doses, [(40, 22)]))
    assert "22 mg/L at 40 h (during an infusion of 100 mg/h, 38 h after it began)" in note


def test_a_row_that_ends_an_infusion_is_no_held_dose():
    doses = [["time", "amount", "duration", "status"], [0, 1000, 1, "New Bag"], [1.1, None, None, "Stopped"]]
    assert "Held or stopped" not in PK_NOTE(*case(VANCOMYCIN, adult(11), doses))
