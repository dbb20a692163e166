"""Each rule as a property of seeded random patients. `benchmarks.safety` runs many more."""

from functools import cache

import pytest

from bayespk_xl.dosing.fitting.simulator import is_linear
from bayespk_xl.models.dialysis_schemes import schemes
from bayespk_xl.models.language import library_model
from bayespk_xl.models.library import drug_names, indications_of, model_names, models_of
from tests.library.data import practice
from tests.safety import icu
from tests.safety.audit import Audit, Consult
from tests.safety.dialysis import KINDS, dialysed
from tests.safety.patients import COURSES, Visit, visit, visit_for

PATIENTS = 12


@cache
def audits(model):
    count = PATIENTS if is_linear(library_model(model)) else PATIENTS // 3
    return [Audit(visit(model, 2 * index + 1), with_twins=index % 4 == 0) for index in range(count)]


@pytest.mark.parametrize("model", model_names())
def test_no_plan_breaks_a_rule(model):
    assert [breach for audit in audits(model) for breach in audit.breaches] == []


@pytest.mark.parametrize(
    ("model", "index"),
    [
        pytest.param("imatinib-widmer-2006", 8017, id="a low trough on a dose over the limits"),
        pytest.param("phenobarbital-stoschus-2025", 7005, id="the same, where divided doses do better"),
        pytest.param(
            "amikacin-alabdulkarim-2026", 10048, id="one dose, and kidneys at the edge of its table"
        ),
        pytest.param("vancomycin-buelga-2005", 10042, id="under target, in an injury that began earlier"),
    ],
)
def test_no_plan_breaks_a_rule_where_rules_and_limits_meet(model, index):
    assert Audit(visit(model, index), with_twins=True).breaches == []


@pytest.mark.parametrize("rule", [*range(1, 11), "first dose", "protocol's dose", "beta-lactam"])
def test_the_patients_put_each_rule_to_the_test(rule):
    assert sum(rule in audit.tested for model in model_names() for audit in audits(model)) >= 3


@pytest.mark.parametrize("name", COURSES)
def test_no_plan_breaks_a_rule_under_an_indication_and_ordinary_patients_get_advice(name):
    count = 6 if name.startswith("tacrolimus") else 14
    found = [Audit(visit_for(name, index), with_twins=index % 6 == 0) for index in range(count)]
    assert [breach for audit in found for breach in audit.breaches] == []
    ordinary = [audit.consult for audit in found if audit.visit.is_ordinary]
    unanswered = [each.headline for each in ordinary if not (each.has_advice or each.is_hold)]
    assert len(unanswered) <= len(ordinary) / 3 and all(
        each.startswith("Stop: Levels") for each in unanswered
    )


@pytest.mark.parametrize(
    ("drug", "name"),
    [(d, name) for d in drug_names() for name in indications_of(d)[1:] if f"{d}, {name}" not in COURSES],
)
def test_no_plan_breaks_a_rule_under_an_indication_that_changes_only_the_target(drug, name):
    visits = [visit(models_of(drug)[0], index) for index in range(6)]
    named = (each._replace(about=[each.about[0] | {"indication": name}, *each.about[1:]]) for each in visits)
    found = list(map(Audit, named))
    assert [breach for audit in found for breach in audit.breaches] == []
    assert any(audit.consult.has_advice for audit in found)


@pytest.mark.parametrize("model", ["goti-2018", "thomson-2009", "hughes-2024", "colin-2019", "frymoyer-2014"])
def test_no_plan_under_the_default_prior_breaks_a_rule(model):
    """The model only makes up the patients."""
    visits = (visit(f"vancomycin-{model}", 2 * index + 1) for index in range(PATIENTS))
    found = [Audit(each._replace(model="vancomycin"), with_twins=n % 4 == 0) for n, each in enumerate(visits)]
    assert [breach for audit in found for breach in audit.breaches] == []
    assert sum(audit.consult.has_advice or audit.consult.is_hold for audit in found) >= PATIENTS / 2


@pytest.mark.parametrize("drug", [drug for drug in drug_names() if schemes(drug)])
def test_no_plan_on_dialysis_breaks_a_rule(drug):
    visits = (dialysed(Visit, drug, practice(drug).on_dialysis, index) for index in range(2 * len(KINDS)))
    found = [Audit(each, with_twins=True) for each in visits]
    assert [breach for audit in found for breach in audit.breaches] == []
    assert sum(9 in audit.tested for audit in found) >= 0.75 * len(found)  # a level that cannot be is stopped


def test_three_in_four_real_levels_on_dialysis_get_advice(reference):
    headlines = [
        Consult(each).headline for each in icu.levels_on_dialysis(reference / "icu_vancomycin", "vancomycin")
    ]
    assert (
        sum(each.startswith(("Start", "Continue", "Change", "Hold")) for each in headlines)
        >= 0.75 * len(headlines)
        > 20
    )


@pytest.mark.parametrize("model", [icu.MODELS[0], "vancomycin"])
def test_no_plan_for_a_real_patient_breaks_a_rule_and_nearly_all_get_advice(reference, model):
    visits = [each for each in icu.visits(reference / "icu_vancomycin", model) if "level" in each.name]
    found = list(map(Audit, visits))
    assert len(found) == 91 and [breach for audit in found for breach in audit.breaches] == []
    ordinary = [audit.consult for audit in found if audit.visit.is_ordinary]
    assert sum(consult.has_advice or consult.is_hold for consult in ordinary) >= 0.95 * len(ordinary)
