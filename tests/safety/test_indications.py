"""The protocol that an indication selects. Expected doses are the hospital protocols' own figures."""

from datetime import datetime, timedelta

import pytest

from bayespk_xl.cells.case import read_case
from bayespk_xl.cells.grid import filled_rows
from bayespk_xl.cells.policy.policy_file import LIMIT_HEADER, TARGET_HEADER, policy_tables, read_policy
from bayespk_xl.errors import PKError
from bayespk_xl.models.language import library_model
from bayespk_xl.models.library import drug_names, indications_of, models_of
from tests.choice.ward import CHILD, COURSE, adult, case, items, message, records, targets
from tests.safety import ward_cases as w
from udfs import (
    PK_DOSE_OPTIONS,
    PK_ESTIMATE,
    PK_HEADLINE,
    PK_LIMITS,
    PK_NEXT_LEVEL,
    PK_NOTE,
    PK_PLAN,
    PK_PLAN_DOSES,
    PK_TARGETS,
)

AMIKACIN, TOBRAMYCIN = "amikacin-delattre-2010", "tobramycin-hennig-2013"
FIRST = case(w.XUAN, adult(0))


def given_for(text, patient):
    model, (header, first, *later), *tables = patient
    return model, [[*header, "indication"], [*first, text], *([*row, None] for row in later)], *tables


def best(patient, *policy):
    row = records(PK_DOSE_OPTIONS(*patient, *policy))[0]
    return row["dose"], row["interval"]


def said(item, patient, *policy):
    return items(PK_PLAN(*patient, *policy))[item]["text"]


def aims(patient, table=None):
    rows = records(PK_TARGETS(*patient, table))
    return {row["measure"]: (row["low"], row["high"]) for row in rows if row["infusion"] == "intermittent"}


def named(text, drug="gentamicin"):
    model = library_model(models_of(drug)[-1])
    found = read_case(model.name, [["age", "indication"], [50, text]], None, None).indication
    return [each.name for each in found.named], [each.name for each in found.doubted]


@pytest.mark.parametrize("drug", [drug for drug in drug_names() if indications_of(drug)])
def test_each_name_selects_itself(drug):
    assert [named(name, drug)[0] for name in indications_of(drug)] == [
        [name] for name in indications_of(drug)
    ]


@pytest.mark.parametrize(
    "text",
    [
        *("Enterococcal endocarditis", "culture-negative ENDOCARDITIS", "synergy with ampicillin"),
        *(
            "no abscess, endocarditis",
            "endocarditis, ?discitis",
            "endocarditis ?discitis",
            "non-native valve endocarditis",
        ),
        *("endocarditis (conventional dosing)", "IE (endocarditis), not responding"),
    ],
)
def test_text_that_plainly_names_a_protocol_selects_it(text):
    assert named(text) == (["synergy"], [])


@pytest.mark.parametrize(
    "text",
    [
        *("?endocarditis", "endocarditis?", "endocarditis ?", "sepsis, ? endocarditis", "endocarditis (?)"),
        *(
            "r/o endocarditis",
            "suspected endocarditis",
            "endocarditis not excluded",
            "history of endocarditis",
        ),
        *(
            "sepsis?endocarditis",
            "endocarditis not ruled out",
            "endocarditis prophylaxis",
            "endocarditis (suspected)",
        ),
    ],
)
def test_text_that_doubts_one_does_not(text):
    assert named(text) == ([], ["synergy"])


@pytest.mark.parametrize(
    "text",
    [
        *(
            "urosepsis",
            "sepsis, no endocarditis",
            "endocarditis ruled out",
            "not for synergy",
            "",
            "once weekly",
        ),
        *(
            "TOE negative for endocarditis",
            "no evidence of abscess or endocarditis",
            "endocarditis: excluded",
        ),
    ],
)
def test_nor_does_text_that_denies_one(text):
    assert named(text) == ([], [])


@pytest.mark.parametrize(
    ("drug", "text", "expected"),
    [
        ("tobramycin", "non-CF bronchiectasis", []),
        ("tobramycin", "CF, once daily", ["cystic fibrosis"]),
        ("amikacin", "non-tuberculous mycobacteria", ["mycobacteria"]),
        ("amikacin", "CF with M. abscessus", ["mycobacteria"]),
        ("amikacin", "NTM, Mon/Wed/Fri", ["mycobacteria, three times a week"]),
        ("amikacin", "sepsis since Monday", []),
        ("vancomycin", "CNS bacteraemia", []),
        ("tacrolimus", "switched from Prograf to Advagraf", ["prolonged release"]),
        ("tacrolimus", "Envarsus once daily", ["Envarsus"]),
    ],
)
def test_the_narrower_protocol_counts(drug, text, expected):
    assert named(text, drug)[0] == expected


def test_the_default_is_named_with_any_protocol_in_doubt():
    assert said("protocol", FIRST).startswith("Extended interval (the default)")
    assert '"synergy" in doubt' in said("protocol", given_for("?endocarditis", FIRST))


def test_a_question_names_the_protocols_that_fit_the_doses():
    assert 'Enter "synergy" as the indication' in PK_HEADLINE(*w.SYNERGY)
    assert '"prolonged release" or "Envarsus"' in PK_HEADLINE(*w.ONCE_DAILY)
    assert "names both" in PK_HEADLINE(*given_for("Prograf, Advagraf", w.ONCE_DAILY))


@pytest.mark.parametrize(
    ("text", "patient", "order"),
    [
        ("endocarditis", w.SYNERGY, "80 mg IV over 30 min every 8 h"),
        ("endocarditis", case(w.XUAN, adult(48), [(0, 240, 0.5, 24, 2)], [(47.5, 0.6)]), "240 mg"),
        ("early-onset sepsis", w.NEWBORN_TROUGH, "17 mg (5 mg/kg) IV over 30 min every 36 h"),
        ("CF exacerbation", w.CYSTIC_FIBROSIS, "520 mg IV over 30 min every 24 h"),
        ("M. abscessus", w.THRICE_WEEKLY, "800 mg IV over 30 min three times a week"),
        ("Advagraf", w.ONCE_DAILY, "6 mg by mouth every 24 h"),
    ],
)
def test_a_course_that_is_on_its_protocols_targets_continues(text, patient, order):
    assert PK_HEADLINE(*given_for(text, patient)).startswith(f"Continue: Continue {order}")


@pytest.mark.parametrize(
    "levels", [[(23.5, 1.4), (25, 3.6)], [(23.5, 0.4), (25, 2.1)], [(23.5, 0.9), (25, 6.5)]]
)
def test_a_measured_level_off_target_changes_it(levels):
    patient = case(w.XUAN, w.person(60, "M", 80, 0.9, 26), [(0, 80, 0.5, 8, 4)], levels)
    assert best(given_for("synergy", patient)) != (80, 8)


def test_doses_that_contradict_the_named_protocol_are_checked_and_not_converted():
    extended = case(w.XUAN, adult(30), [(0, 480, 0.5, 24, 2)])
    assert "Check before the next dose" in PK_HEADLINE(*given_for("synergy", extended))
    assert best(given_for("change to synergy", extended))[0] <= 120
    twice_daily = case(w.TACROLIMUS, w.recipient(120), [(0, 4, None, 12, 10)], [(119.5, 8)], "µg/L")
    assert "What is the product" in PK_HEADLINE(*given_for("switch to Envarsus", twice_daily))


def baby(weeks, days, weight):
    ages = {"postnatal age (days)": days, "gestational age (weeks)": weeks}
    return ages | {"weight": weight, "creatinine (mg/dL)": 0.5, "as of": 0}


def child(age, weight, height, creatinine):
    return {
        "age": age,
        "sex": "M",
        "weight": weight,
        "height": height,
        "creatinine (mg/dL)": creatinine,
        "as of": 0,
    }


@pytest.mark.parametrize(
    ("model", "text", "patient", "per_kg", "intervals"),
    [
        ("gentamicin", "conventional", adult(0), (1.5, 2), {8}),
        ("gentamicin", "synergy", adult(0), (1, 1), {8, 12}),
        ("gentamicin", "synergy, once daily", adult(0), (3, 3), {24}),
        ("gentamicin", "", baby(26, 2, 0.9), (5, 5), {48}),
        ("gentamicin", "", baby(26, 14, 1.0), (4, 5), {36}),
        ("gentamicin", "", baby(32, 3, 1.7), (4.5, 5), {36}),
        ("gentamicin", "", baby(32, 12, 1.9), (4, 5), {24}),
        ("amikacin", "", baby(27, 2, 1.0), (14, 14), {48}),
        ("amikacin", "", baby(38, 2, 3.0), (12, 12), {24}),
        ("amikacin", "TB", adult(0), (10, 15), {24}),
        ("tobramycin", "", child(6, 21, 115, 0.35), (7, 7), {24}),
        ("tobramycin", "conventional", child(6, 21, 115, 0.35), (2.5, 2.5), {8}),
        ("tobramycin", "CF", child(9, 27, 130, 0.4), (10, 10), {24}),
        ("vancomycin", "", baby(27, 5, 1.0), (10, 15), {18}),
        ("vancomycin", "", baby(32, 5, 1.8), (10, 15), {12}),
        ("vancomycin", "", baby(39, 10, 3.5), (10, 15), {8}),
        ("vancomycin", "", child(5, 18, 110, 0.35), (15, 17.5), {6}),
        ("vancomycin", "meningitis", child(13, 45, 155, 0.55), (15, 15), {6}),
        ("meropenem", "meningitis", adult(0), (25, 25), {8}),
    ],
)
def test_a_first_dose_follows_the_protocol_to_within_rounding(model, text, patient, per_kg, intervals):
    dose, interval = best(given_for(text, case(model, patient)))
    assert 0.95 * per_kg[0] <= dose / patient["weight"] <= 1.05 * per_kg[1] and interval in intervals


def test_a_childs_first_dose_is_capped_and_is_not_the_usual_one_with_poor_kidneys():
    assert best(case("tobramycin", child(16, 70, 178, 0.7))) == (400, 24)
    assert best(case("vancomycin", child(5, 18, 110, 1.2)))[1] > 6


@pytest.mark.parametrize(
    ("text", "window"), [("", (6, 14)), ("conventional", (22, 24)), ("synergy, once daily", (46, 48))]
)
def test_the_protocol_sets_the_first_level(text, window):
    patient = given_for(text, case(w.XUAN, adult(0, 0.7, age=30)))
    assert window[0] <= records(PK_NEXT_LEVEL(*patient))[0]["time"] <= window[1]


def test_a_cns_infection_aims_at_a_trough():
    patient = given_for(
        "ventriculitis", case("vancomycin-thomson-2009", adult(36), [(0, 1000, 1, 12, 3)], [(35.5, 11)])
    )
    dose, interval = best(patient)
    assert aims(patient)["trough"] == (15, 20) and dose * 24 / interval > 2000


@pytest.mark.parametrize("first", range(7))
@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_three_doses_a_week_keep_their_days_from_any_day(first, count):
    start = datetime(2026, 3, 2, 9) + timedelta(days=first)
    days = [start + timedelta(days=7 * week + day) for week in range(3) for day in (0, 2, 4)]
    doses = [(day, 1000, 0.5) for day in days[:count]]
    patient = case(AMIKACIN, w.person(55, "F", 55, 0.7, days[count] - timedelta(hours=3)), doses)
    planned = records(PK_PLAN_DOSES(*given_for("NTM", patient)))
    times = [datetime(1899, 12, 30) + timedelta(hours=round(row["time"] * 24)) for row in planned]
    if count > 2 or first < 2:  # two doses leave the third day open, and the usual days are taken
        assert times[:3] == days[count : count + 3]
    assert len({time.weekday() for time in (*times, *days[:count])}) == 3


def test_a_missed_set_day_is_asked_about():
    patient = case(AMIKACIN, w.person(55, "F", 55, 0.7, 190), [(time, 1000, 0.5) for time in (0, 48, 96)])
    headline = PK_HEADLINE(*given_for("NTM", patient))
    assert "Was the dose due at 168 h given?" in headline


def test_an_empirical_mic_is_said_and_gives_way():
    unknown, known = (case("meropenem-li-2006", adult(0, **mic)) for mic in ({}, {"MIC": 2}))
    assert records(PK_DOSE_OPTIONS(*unknown)) == records(PK_DOSE_OPTIONS(*known))
    assert "2 mg/L is assumed" in PK_NOTE(*unknown) and "assumed MIC" not in items(PK_PLAN(*known))
    assert "4 mg/L is assumed" in said("assumed MIC", unknown, None, [["empirical MIC", "4 mg/L"]])


@pytest.mark.parametrize(("limits", "hours"), [(None, 8), ([["bag hours", 6]], 6)])
def test_no_bag_runs_longer_than_it_keeps(limits, hours):
    patient = case("meropenem-li-2006", adult(30, MIC=2), [(0, 1000, 8, 8, 4)], [(24, 6)])
    bags = records(PK_PLAN_DOSES(*patient, None, limits))[-3:]
    assert [bag["duration"] for bag in bags] == [hours] * 3 and bags[1]["time"] - bags[0]["time"] == hours
    assert bags[0]["amount"] % 500 == 0 and bags[0]["amount"] * 24 / hours == best(patient, None, limits)[0]


def on(drug, as_of, dose, level, *changes):
    rows = ({"time": time, f"on {drug}": answer} for time, answer in changes)
    about = w.person(50, "M", 75, 1.3, as_of, *rows, haematocrit=0.33, prednisolone=10)
    doses = [(as_of - 12 * 12, dose, None, 12, 12)]
    return case(w.TACROLIMUS, about, doses, [(as_of - 12.5, level)], "µg/L")


@pytest.mark.parametrize("level", [3.5, 8])
def test_tacrolimus_is_cut_when_voriconazole_starts_and_not_if_it_was_there_all_along(level):
    assert 1 <= best(on("voriconazole", 144, 4, level, (140, "yes")))[0] <= 3
    assert best(on("voriconazole", 144, 1, level / 1.5, (0, "yes")))[0] >= 1


def test_an_inducer_calls_for_more_and_outlasts_its_last_dose():
    assert best(on("rifampicin", 144, 3, 7, (140, "yes")))[0] == 4.5
    stopped = on("rifampicin", 144, 8, 7, (0, "yes"), (140, "no"))
    assert best(stopped)[0] == 8 and "expect to need less" in said("interaction", stopped)


def test_a_high_trough_asks_about_an_interacting_drug():
    assert '"on voriconazole"' in said("interacting drugs", w.AZOLE)


def methotrexate(hours, levels, doses=()):
    about = w.person(55, "M", 80, 0.8, levels[-1][0] + 1)
    return case(w.METHOTREXATE, about, doses or [(0, 7000, hours)], levels, "µmol/L")


def test_delayed_clearance_comes_with_the_time_to_the_end_of_rescue():
    headline = PK_HEADLINE(*w.DELAYED)
    assert "Continue rescue, and review its dose now. Tell the consultant." in headline
    assert "The level is not expected under 0.05" in headline


@pytest.mark.parametrize("level", [0.05, 0.3, 0.6, 2])
def test_clearance_is_delayed_by_the_infusions_length_and_is_never_called_normal(level):
    for hours, limit in ((4, 1), (24, 0.4)):
        patient = methotrexate(hours, [(48, level)])
        assert ("IS DELAYED" in PK_HEADLINE(*patient)) == (level > limit)
        assert "normal" not in str(PK_PLAN(*patient)).lower()


def test_a_hospital_sets_its_own_delay_and_end_of_rescue():
    own = targets(("delay at 48 h", None, 0.25)), [["rescue until", 0.05]]
    assert "not expected under 0.05" in PK_HEADLINE(*methotrexate(4, [(48, 0.3)]), *own)


def test_an_earlier_cycles_delay_is_not_this_ones():
    patient = methotrexate(4, [(48, 1.5), (360, 4)], [(0, 7000, 4), (336, 7000, 4)])
    assert "DELAYED" not in PK_HEADLINE(*patient)
    assert records(PK_NEXT_LEVEL(*patient))[0]["time"] == 336 + 48


@pytest.mark.parametrize(
    ("model", "about", "dose", "early", "hours"),
    [
        (w.METHOTREXATE, w.person(55, "M", 80, 0.8, 1000), (7000, 4), (7000, 4), 24),
        ("busulfan-shukla-2020", CHILD | {"as of": 1000}, (70, 3), (14, 2), 6),
    ],
)
def test_with_no_level_a_later_course_is_forecast_as_a_first_one(model, about, dose, early, hours):
    unit = "µmol/L" if model == w.METHOTREXATE else "mg/L"
    alone, second = (case(model, about, [*before, (990, *dose)], (), unit) for before in ([], [(0, *early)]))
    one, other = (PK_ESTIMATE(*each, "level", *[None] * 4, 990 + hours) for each in (alone, second))
    assert other == pytest.approx(one, rel=0.02)


def test_a_test_dose_is_fitted_and_is_not_of_the_course():
    def planned(*levels):
        patient = case("busulfan-shukla-2020", CHILD | {"as of": 119}, [(0, 14, 2)], levels)
        return records(PK_PLAN_DOSES(*patient, COURSE))

    fast, slow = planned((2.5, 0.65), (6, 0.15)), planned((2.5, 0.9), (6, 0.4))
    assert len(fast) == len(slow) == 4 and fast[0]["amount"] > 1.3 * slow[0]["amount"]


def test_a_full_dose_before_a_pause_is_no_test_dose():
    patient = case("busulfan-shukla-2020", CHILD | {"as of": 60}, [(0, 70, 3), (48, 70, 3)])
    assert "test dose" in message(PK_PLAN(*patient, COURSE))


HEADER = ["drug", "indication", "measure", "low", "high"]
EXTENDED = [["gentamicin", None, "level at 1 h", 16, 24], ["gentamicin", None, "trough", None, 0.5]]
SYNERGY = given_for("endocarditis", w.SYNERGY)


@pytest.mark.parametrize("drug", ["gentamicin", None])
def test_a_policy_for_the_default_is_not_put_on_a_synergy_course_and_that_is_said(drug):
    table = [HEADER, [drug, None, "level at 1 h", 16, 24]]
    limits = [["drug", "limit", "value"], [drug, "intervals", "24; 48"], [drug, "dose step", 20]]
    assert aims(FIRST, table)["level at 1 h"] == (16, 24) and aims(SYNERGY, table)["level at 1 h"] == (3, 5)
    assert best(SYNERGY, table, limits) == (80, 8)
    assert "your level and intervals" in said("protocol", SYNERGY, table, limits)
    assert {row["limit"]: row["value"] for row in records(PK_LIMITS(*SYNERGY, table, limits))}[
        "dose step"
    ] == 20


def test_a_row_for_the_indication_or_for_this_patient_holds():
    table = [HEADER, *EXTENDED, ["gentamicin", "Endocarditis", "level at 1 h", 3, 4]]
    assert aims(SYNERGY, table) == {"level at 1 h": (3, 4), "trough": ("", 0.5)}
    assert aims(FIRST, table)["level at 1 h"] == (16, 24)
    assert aims(given_for("conventional", FIRST), table) == {"level at 1 h": (5, 10), "trough": ("", 2)}
    assert aims(SYNERGY, targets(("level at 1 h", 4, 7)))["level at 1 h"] == (4, 7)


def test_a_policy_can_add_an_indication_and_a_first_dose():
    policy = read_policy(
        b'name = "Ours"\nversion = "1"\n'
        b'[[limits]]\ndrug = "gentamicin"\nindication = "cystitis"\nfirst_dose_per_kg = 3\n'
        b'[[targets]]\ndrug = "amikacin"\nindication = "synergy"\nmeasure = "peak"\nlow = 20\nhigh = 30'
    )
    tables = [TARGET_HEADER, *policy.targets], [LIMIT_HEADER, *policy.limits]
    assert best(given_for("acute cystitis", FIRST), *tables)[0] == 240 and best(FIRST, *tables)[0] >= 400
    assert records(PK_PLAN_DOSES(*given_for("acute cystitis", FIRST), *tables))[0]["amount"] == 240
    amikacin = given_for("synergy", case(AMIKACIN, adult(0)))
    assert "protocol of its own" in PK_HEADLINE(*amikacin) and PK_HEADLINE(*amikacin, *tables).startswith(
        "Start"
    )


def test_a_hospitals_default_aim_does_not_answer_for_a_protocol_that_is_lacking():
    table = [HEADER, ["gentamicin", None, "AUC24", 70, 100]]
    assert "protocol of its own" in PK_HEADLINE(*given_for("cystic fibrosis", FIRST), table)


def test_a_misspelt_indication_does_not_drop_a_limit():
    with pytest.raises(PKError, match="spell it that way"):
        read_policy(b'name = "a"\nversion = "1"\n[[limits]]\nindication = "sinergy"\nmax_dose = 80')


def test_a_policy_sheet_with_no_column_for_the_indication_opens():
    header = [*TARGET_HEADER[:-1], None, *LIMIT_HEADER[:-1]]
    row = ["vancomycin", None, "AUC24", 400, 550, *[None] * 5, "vancomycin", None, "max dose", 1500]
    own, limits = policy_tables(filled_rows([header, row], "policy"))
    assert list(own.rows[1][2:5]) == ["AUC24", 400, 550] and list(limits.rows[1][2:]) == ["max dose", 1500]


def test_kidneys_too_poor_for_the_table_get_one_dose_and_a_level():
    patient = given_for("CF", case(TOBRAMYCIN, adult(0, 2.2)))
    assert len(records(PK_PLAN_DOSES(*patient))) == 1 and "until a level" in PK_HEADLINE(*patient)


def test_a_newborns_high_trough_before_the_second_dose_is_held():
    patient = case("gentamicin-fuchs-2014", w.newborn(23.5), [(0, 14, 0.5)], [(23, 2.6)])
    assert PK_HEADLINE(*patient).startswith("Hold: Give no further dose")
