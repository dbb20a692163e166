import pytest

from bayespk_xl.errors import PKError
from bayespk_xl.models.language import library_model, library_table, parse_models
from bayespk_xl.models.suitability import ineligibility, outside_studied, protocol_for, suggest_models
from tests.models.test_library import CHECKS, OBESE, PRETERM, M

CHILD = {"age": 6, "weight": 20, "creatinine": 0.4}


@pytest.mark.parametrize(("name", "patient"), [check[:2] for check in CHECKS])
def test_a_check_patient_suits_the_model_and_has_a_protocol(name, patient):
    model = library_model(name)
    assert (ineligibility(model, patient), outside_studied(model, patient)) == (None, [])
    assert (protocol_for(model, patient) is not None) == (model.dosing.strategy != "monitoring")


@pytest.mark.parametrize(
    ("name", "patient", "reason"),
    [
        ("vancomycin-frymoyer-2014", M, "age of 60 years"),
        ("vancomycin-frymoyer-2014", {"weight": 70, "postmenstrual_age": 40}, "weight of 70 kg"),
        ("gentamicin-fuchs-2014", {"age": 2}, "postnatal age of 730.5 days"),
        ("vancomycin-goti-2018", CHILD, "age of 6 years"),
        ("vancomycin-roberts-2011", {"postnatal_age": 30, "weight": 80}, "age of 0.08"),
        ("vancomycin-le-2013", {"postnatal_age": 42, "gestational_age": 26}, "postmenstrual age of 32 weeks"),
        ("vancomycin-hughes-2024", M, "BMI of 25.2"),
        ("busulfan-shukla-2020", M, "age of 60"),
        ("voriconazole-karlsson-2009", M, "age of 60"),
    ],
)
def test_another_population_is_refused_by_the_model_and_by_its_copies(name, patient, reason):
    for rows in ([("based on", name)], [("based on", name), ("sd V1", 0.5)], library_table(name)):
        assert reason in ineligibility(parse_models(rows)[0], patient)


def test_a_studied_range_uses_the_models_own_clearance_and_not_the_patient_tables():
    (finding,) = outside_studied(library_model("vancomycin-thomson-2009"), M | {"creatinine": 10, "crcl": 80})
    assert finding == (finding[0]._replace(low=12, high=216), pytest.approx(8.8889, abs=1e-4))


def test_the_setting_haemodialysis_with_no_renal_replacement_gets_a_question():
    with pytest.raises(PKError, match="Correct one of them"):
        suggest_models("vancomycin", {"age": 60, "renal_replacement": 0}, "haemodialysis")


def test_dialysis_is_outside_a_study_that_left_it_out():
    (finding,) = outside_studied(library_model("vancomycin-thomson-2009"), M | {"renal_replacement": 1})
    assert finding[0].name == "renal_replacement"


@pytest.mark.parametrize(
    ("drug", "patient", "setting", "authors"),
    [
        ("Vancomycin", M, "", "goti thomson colin"),
        ("vancomycin", {"age": 60}, "", "goti thomson colin"),
        ("vancomycin", M | {"weight": 36}, "", "goti colin thomson"),
        ("vancomycin", OBESE, "", "hughes adane goti thomson colin"),
        ("vancomycin", M, "blood cancer", "buelga goti thomson colin"),
        ("vancomycin", M, "ICU", "goti thomson colin"),
        ("vancomycin", M | {"measured_crcl": 80}, "ICU", "goti roberts thomson colin"),
        ("vancomycin", M | {"renal_replacement": 1}, "", "westra goti garreau hirunsomboon hartinger"),
        ("vancomycin", M | {"renal_replacement": 1, "on_crrt": 1}, "", "garreau hirunsomboon"),
        ("vancomycin", CHILD, "", "le colin"),
        ("vancomycin", PRETERM, "", "frymoyer colin"),
        ("gentamicin", {"postnatal_age": 3, "gestational_age": 30, "weight": 1.5}, "", "fuchs"),
        ("vancomycin", CHILD | {"height": 115}, "", "le colin smit"),
        ("gentamicin", M, "", "xuan staatz"),
        ("gentamicin", CHILD, "", "llanos"),
        ("gentamicin", M | {"age": 15}, "", "xuan llanos staatz"),
        ("busulfan", M | {"age": 22}, "", "shukla mccune"),
        ("busulfan", M, "", "mccune"),
        ("methotrexate", M | {"age": 16}, "", "arshad taylor"),
        ("piperacillin", M, "", "laporte klastrup zurawska"),
        ("piperacillin", M | {"cystatin_c": 1}, "ICU", "kim klastrup"),
        ("voriconazole", M, "", "friberg"),
        ("amikacin", M, "", "delattre"),
        ("amikacin", CHILD, "", "alabdulkarim"),
    ],
)
def test_suggestions_fit_age_size_and_setting(drug, patient, setting, authors):
    assert [model.name.split("-")[1] for model in suggest_models(drug, patient, setting)] == authors.split()


@pytest.mark.parametrize(
    ("drug", "patient", "setting", "message"),
    [
        ("imatinib", CHILD, "", "no library model fits"),
        ("vancomycin", {"weight": 70}, "", "no age"),
        ("vancomycin", M, "space", "setting: "),
        ("aspirin", M, "", "no model of"),
    ],
)
def test_no_suggestion_is_a_guess(drug, patient, setting, message):
    with pytest.raises(PKError, match=message):
        suggest_models(drug, patient, setting)


@pytest.mark.parametrize(
    ("patient", "group", "step", "load"),
    [
        (M, "adults", 250, 30),
        ({"age": 18}, "adults", 250, 30),
        (OBESE, "adults with obesity", 250, 25),
        (CHILD, "children", 1, 0),
        (PRETERM, "neonates", 0.5, 0),
    ],
)
def test_a_model_for_all_ages_takes_its_limits_from_the_patients_group(patient, group, step, load):
    protocol = protocol_for(library_model("vancomycin-colin-2019"), patient)
    assert (protocol.group, protocol.limits.dose_step, protocol.limits.max_load_per_kg) == (group, step, load)
    assert ("dose_step" in protocol.ours) == (step != 250)


def test_a_typed_model_gets_no_adult_limits_without_an_age():
    (model,) = parse_models([("CL", 0.1), ("V", 1), ("log sd", 0.2), ("drug", "vancomycin")])
    with pytest.raises(PKError, match="no age"):
        protocol_for(model, {"weight": 2})
