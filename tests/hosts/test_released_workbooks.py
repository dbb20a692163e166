"""Files as each version shipped them, with its results stored in them. Never build these files again.

What has changed on purpose since is written out here. Everything else must come out as it was stored.
"""

import re
from functools import cache
from pathlib import Path

import openpyxl
import pytest

from bayespk_xl import __version__
from bayespk_xl.cli import main
from bayespk_xl.hosts.embedded.workbook import LiveWorkbook

FOLDER = Path(__file__).with_name("released")
VERSIONS = ["0.1.0", "0.2.0"]
BOOKS = sorted(f"{path.parent.name}/{path.stem}" for path in FOLDER.glob("*/*.xlsx"))
DOSING = [name for name in BOOKS if "/dosing" in name]
NEONATE, BUSULFAN = "0.2.0/dosing-gentamicin-neonate", "0.2.0/dosing-busulfan"
# Each of two results may be out by the limit of accuracy: 1% for a percentile, 0.005 for a probability.
CLOSE = {"rel": 0.02, "abs": 0.01}
NUMBER = re.compile(r"\d+(?:\.\d+)?")
TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d")
WARD_TIME = re.compile(r"[A-Z][a-z]{2} (\d+) Mar (\d\d:\d\d)")
PER_KG = re.compile(r" \([\d.]+ mg/kg\)")
REGIMEN = re.compile(r"[\d.]+ mg IV over [\d.]+ (?:h|min) every \d+ h")


class Released:
    def __init__(self, path):
        self.stored, self.live = openpyxl.load_workbook(path, data_only=True), LiveWorkbook(path.read_bytes())

    def then(self, name):
        """A named range as it was saved, in the form that the live workbook gives it."""
        ((sheet, area),) = self.stored.defined_names[name].destinations
        cells = self.stored[sheet][area]
        return [list(map(self._value, row)) for row in cells] if ":" in area else self._value(cells)

    def differences(self, sheet):
        """The results on a sheet that are not as they were saved."""
        formulas = self.live.document.sheet(sheet).formulas
        cells = [cell for row in self.stored[sheet] for cell in row if (cell.row, cell.column) in formulas]
        assert len(cells) > 20
        results = [(c.coordinate, self._value(c), self.live[f"'{sheet}'!{c.coordinate}"]) for c in cells]
        return [(cell, then, now) for cell, then, now in results if not is_same(then, now)]

    def _value(self, cell):
        if cell.value is None:
            return ""
        return self.live.document.serial(cell.value) if cell.is_date else cell.value


@cache
def opened(name):
    return Released(FOLDER / f"{name}.xlsx")


def is_same(then, now):
    """The same words, regimens and times. Any other number may be out by the limit of accuracy."""
    now = "" if now is None else now
    if isinstance(then, list):
        return len(then) == len(now) and all(map(is_same, then, now))
    if not isinstance(then, str) or not isinstance(now, str):
        return now == pytest.approx(then, **CLOSE)
    now = as_then_written(now)
    if NUMBER.split(then) != NUMBER.split(now) or orders(then) != orders(now):
        return False
    return all(
        abs(float(old) - float(new)) <= CLOSE["rel"] * float(old) + last_digit(old)
        for old, new in zip(NUMBER.findall(then), NUMBER.findall(now), strict=True)
    )


def last_digit(number):
    return 10.0 ** -len(number.partition(".")[2])


def orders(text):
    """The regimens and the times that a sentence names."""
    text = as_then_written(text)
    return REGIMEN.findall(text), TIME.findall(text)


def as_then_written(text):
    """Times now name the weekday, a child's dose is also in mg/kg, and hours are always figures."""
    text = WARD_TIME.sub(lambda found: f"2026-03-{int(found[1]):02} {found[2]}", PER_KG.sub("", text))
    return text.replace("less than 1 h", "less than an hour")


def by_first_cell(rows):
    return {row[0]: row[1:] for row in rows if row[0]}


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ("Continue 1000 mg", "Hold. Give no dose"),
        ("1000 mg IV over 1 h every 12 h", "1010 mg IV over 1 h every 12 h"),
        ("at 2026-03-04 22:00", "at 2026-03-05 22:00"),
        ("AUC24 474", "AUC24 490"),
        (0.54, ""),
        ("", "#VALUE!"),
    ],
)
def test_other_advice_is_not_taken_for_the_same(then, now):
    assert is_same(then, then) and not is_same(then, now)


@pytest.mark.parametrize("name", BOOKS)
def test_a_workbook_shows_no_error_or_message(name):
    assert opened(name).live.problems() == []


CHANGED_ADVICE = {
    # Doses are given on the hour.
    **{
        f"{version}/dosing-vancomycin": ("CHANGE", ["750 mg IV over 1 h every 12 h"], ["2026-03-04 10:00"])
        for version in VERSIONS
    },
    # One score ranks the regimens, and no longer gives a near tie to the lower dose.
    BUSULFAN: ("CHANGE", ["105 mg IV over 3 h every 24 h"], ["2026-03-03 09:00"]),
    # The dose is kept where a longer interval will do, and the plan names the dose to leave out.
    NEONATE: ("CHANGE", ["6 mg IV over 30 min every 36 h"], ["2026-03-04 11:00", "2026-03-04 23:00"]),
}


@pytest.mark.parametrize("name", DOSING)
def test_the_action_dose_interval_and_start_are_exactly_as_saved(name):
    book = opened(name)
    saved = book.then("action"), *orders(book.then("summary"))
    assert all(saved)
    assert (book.live["action"], *orders(book.live["summary"])) == CHANGED_ADVICE.get(name, saved)


@pytest.mark.parametrize("name", [name for name in DOSING if name != NEONATE])
def test_each_regimen_has_the_chances_and_exposures_that_it_was_saved_with(name):
    """By name, since the order below first place has changed."""
    book = opened(name)
    then, now = by_first_cell(book.then("all_regimens")), by_first_cell(book.live["all_regimens"])
    shared = then.keys() & now.keys()
    if name == BUSULFAN:  # its doses are now whole milligrams, and fives from 100
        then = {regimen: row for regimen, row in then.items() if re.match(r"\d\d mg|1\d[05] mg", regimen)}
    assert len(shared) >= min(5, len(then)) > 2 and shared >= set(list(then)[:3])
    assert [regimen for regimen in shared if not is_same(then[regimen], now[regimen])] == []


@pytest.mark.parametrize("name", DOSING)
def test_the_fit_is_as_saved(name):
    assert opened(name).differences("Parameters") == []


REWORDED_CHECKS = {
    BUSULFAN: {
        "transplant protocol.": "transplant protocol, with its prophylaxis against seizures.",
        "in the history, so leave out a test dose given days before.": "of the course. A test dose given "
        "days before has its own first day and occasion.",
    },
    NEONATE: {
        "gentamicin-fuchs-2014: 98%": "Keep the course as short as will do. Beyond a few days, "
        "check hearing and balance. note gentamicin-fuchs-2014: 98%"
    },
}


@pytest.mark.parametrize("name", [name for name in DOSING if name not in REWORDED_CHECKS])
def test_the_checks_are_as_saved(name):
    assert opened(name).differences("Checks") == []


@pytest.mark.parametrize("name", REWORDED_CHECKS)
def test_reworded_checks_are_otherwise_as_saved(name):
    """Read as running text, since a longer finding moves the rows below it."""
    book = opened(name)
    cells = [cell for row in book.stored["Checks"] for cell in row]
    then = " ".join(str(cell.value) for cell in cells if cell.value)
    for old, new in REWORDED_CHECKS[name].items():
        then = then.replace(old, new)
    now = " ".join(str(value) for cell in cells if (value := book.live[f"Checks!{cell.coordinate}"]))
    assert len(then) > 200 and is_same(then, now)


@pytest.mark.parametrize("name", DOSING)
def test_the_targets_are_as_saved_but_for_a_newborns(name):
    book = opened(name)
    saved = book.then("regimens_heading")
    changed = "4  Regimens, for level at 1 h 5 to 15 mg/L; trough at most 2 mg/L"
    assert "Regimens, for" in saved
    assert book.live["regimens_heading"] == (changed if name == NEONATE else saved)


def test_the_lessons_give_the_results_that_they_were_saved_with():
    book = opened("0.2.0/lessons")
    sheets = book.stored.sheetnames[1:]
    assert len(sheets) == 11 and [found for sheet in sheets for found in book.differences(sheet)] == []


def test_the_ward_list_is_as_saved_but_that_a_hold_is_an_urgency_and_comes_first():
    book = opened("0.2.0/ward-list")
    saved = book.stored["Ward"].iter_rows(min_row=10, max_row=16, max_col=11, values_only=True)
    then = by_first_cell([["" if cell is None else cell for cell in row] for row in saved])
    now = by_first_cell(book.live["Ward!A10:K16"])
    assert len(then) == 6 and then["MADE-UP-B"][0] == "above target"
    then = {"MADE-UP-B": ["hold", *then.pop("MADE-UP-B")[1:]]} | then
    then["MADE-UP-F"] = ["dialysis", *then["MADE-UP-F"][1:]]  # it was "not judged"
    assert list(now) == list(then)
    assert [patient for patient in then if not is_same(then[patient], now[patient])] == []


def test_the_example_policy_still_sets_the_targets_and_the_limits(tmp_path):
    policy, output = FOLDER / "0.2.0" / "policy.toml", tmp_path / "book.xlsx"
    assert main(["new", "dosing-vancomycin", "--policy", str(policy), "-o", str(output)]) == 0
    book = Released(output)
    assert book.live.problems() == [] and "AUC24 400 to 550" in book.live["regimens_heading"]
    regimens = [NUMBER.findall(text) for _, text, *_ in book.live["all_regimens"] if text]
    assert regimens and {interval for *_, interval in regimens} <= {"12", "24"}
    assert max(float(dose) for dose, *_ in regimens) <= 1500


@pytest.mark.parametrize("version", VERSIONS)
def test_every_released_function_takes_its_arguments_and_gives_its_answer(version):
    rows = opened(f"{version}/self-test").live["'Self-test'!A8:D108"]
    single = [row for row in rows if row[1] == "Its result" and isinstance(row[2], float)]
    assert len(single) > 25
    for function, _, then, now in single:
        assert now == pytest.approx(then, rel=0.01, abs=0.01 * ("PROBABILITY" in function)), function


def test_an_old_self_test_tells_an_upgrade_from_a_broken_installation():
    """Its digits differ, so it reports a failure unless the version differs too."""
    verdict = opened("0.2.0/self-test").live["verdict"]
    assert verdict.startswith("OUT OF DATE") and __version__ in verdict
