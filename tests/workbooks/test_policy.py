from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayespk_xl.cells.policy.policy_file import LIMIT_HEADER, TARGET_HEADER, read_policy
from bayespk_xl.cli import main
from bayespk_xl.errors import PKError
from bayespk_xl.workbooks.dosing.policy import LIMIT_COLUMNS, TARGET_COLUMNS

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "policy.toml"
TITLE = 'name = "Ours"\nversion = "1"\n'


def named(book, name):
    ((sheet, cells),) = book.defined_names[name].destinations
    return book[sheet][cells]


def test_the_policy_reaches_the_ranking_and_the_note_and_its_text_stays_text(tmp_path):
    policy, output = tmp_path / "policy.toml", tmp_path / "book.xlsx"
    text = EXAMPLE.read_text().replace("Example hospital", "=1+1").replace("2026.1", "2.0")
    policy.write_text(text, "utf-8-sig", newline="\r\n")
    assert main(["new", "dosing-vancomycin", "--policy", str(policy), "-o", str(output)]) == 0
    assert named(openpyxl.load_workbook(output), "policy_name").data_type == "s"
    book = openpyxl.load_workbook(output, data_only=True)
    note = " ".join(" ".join(cell.value or "" for (cell,) in named(book, "note")).split())
    assert "=1+1 antimicrobial policy (version 2.0)" in note and "AUC24 400 to 550" in note
    regimens = [row[1].value for row in named(book, "all_regimens") if row[1].value]
    assert regimens and all(text.endswith(("every 12 h", "every 24 h")) for text in regimens)
    assert max(float(text.split()[0]) for text in regimens) <= 1500


def test_the_ward_list_takes_the_same_policy(tmp_path):
    assert main(["new", "ward-list", "--policy", str(EXAMPLE), "-o", str(tmp_path / "ward.xlsx")]) == 0
    book = openpyxl.load_workbook(tmp_path / "ward.xlsx", data_only=True)
    assert "(version 2026.1)" in book["Ward"]["A2"].value
    assert max(float(row[11].value.split()[0]) for row in named(book, "ward_shown") if row[11].value) <= 1500


@pytest.mark.parametrize(
    ("template", "file"), [("lessons", EXAMPLE), ("dosing", "missing.toml"), ("dosing", __file__)]
)
def test_a_policy_that_cannot_be_used_leaves_no_workbook(template, file, tmp_path, capsys):
    assert main(["new", template, "--policy", str(file), "-o", str(tmp_path / "book.xlsx")]) == 2
    assert capsys.readouterr().err.count("\n") == 1 and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('name = "Ours"', "needs a version"),
        ('name = "Ours"\nversion = 2.10', "quotation marks"),
        (f'name = "{"a" * 121}"\nversion = "1"', "1 to 120 characters"),
        ("name = Ours", "line 1"),
        (TITLE + "[[target]]", '"target" is not known'),
        (TITLE + "[targets]\nlow = 1", "double brackets"),
        (TITLE + '[[targets]]\nmeasure = "AUC24"\nhihg = 5', 'number 1: "hihg" is not known'),
        (TITLE + '[[targets]]\nmeasure = "AUC"\nhigh = 5', "number 1: the measure"),
        (TITLE + '[[targets]]\ndrug = "vancomycin"\nmeasure = "AUC24"\nlow = 700', "not below the high"),
        (TITLE + '[[targets]]\ndrug = "vancomicin"\nmeasure = "AUC24"\nlow = 450', "spell it"),
        (TITLE + '[[limits]]\ndrug = "Prograf"\nmax_dose = 5', "spell it"),
        (TITLE + '[[limits]]\ndrug = "aminoglycosides"\nmax_dose = 500', "Name each drug"),
        (TITLE + '[[targets]]\nmeasure = "trough"\nhigh = nan', "must be a number"),
        (TITLE + "[[limits]]\nmax_dose = 1\n[[limits]]\nmax_dosis = 1", "number 2: the limit"),
        (TITLE + '[[limits]]\nmax_dose = "2 vials"', "vials"),
        (TITLE + '[[limits]]\ngroup = "elderly"\nmax_dose = 1', "elderly"),
        (TITLE + "[[limits]]\nmax_dose = 900\n[[limits]]\nmax_dose = 800", "numbers 1 and 2"),
        (TITLE + "[[limits]]\nmax_dose = 500\nmin_dose = 800", "above the maximum"),
        (TITLE + "[[limits]]\nmax_dose = 500\n" * 81, "room for 80"),
    ],
)
def test_a_slip_in_the_policy_is_named(text, said):
    with pytest.raises(PKError) as raised:
        read_policy(text.encode())
    assert said in str(raised.value)


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\t", "\x0b", "\u200b "])
def test_a_policy_pasted_with_odd_spaces_reads_as_the_clean_one(space):
    clean = EXAMPLE.read_text()
    assert read_policy(clean.replace(" ", space).encode()) == read_policy(clean.encode())


def test_an_escaped_control_character_in_a_name_becomes_a_space():
    assert read_policy(b'name = "Our\\u0007policy"\nversion = "1"').name == "Our policy"


@given(
    st.sampled_from(["targets", "limits"]),
    st.dictionaries(
        st.sampled_from([*TARGET_HEADER, "intervals", "max_dose", "route", "continuous", "min_load"]),
        st.sampled_from(
            ["0", "-1", "12", "inf", "true", '""', '"AUC24"', '"none"', "[]", "[8, 12]", "{}", "2026-01-01"]
        ),
        max_size=4,
    ),
)
def test_any_entry_gives_rows_or_a_message(table, entry):
    text = f"{TITLE}[[{table}]]\n" + "\n".join(f"{key} = {value}" for key, value in entry.items())
    try:
        assert getattr(read_policy(text.encode()), table)
    except PKError as error:
        assert table in str(error)


def test_the_sheet_has_the_files_columns():
    assert tuple(column.header for column in TARGET_COLUMNS) == TARGET_HEADER
    assert tuple(column.header for column in LIMIT_COLUMNS) == LIMIT_HEADER
