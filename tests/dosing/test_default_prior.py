"""A drug's name as the model, and mixture priors."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import bayespk_xl as pk
import udfs
from bayespk_xl.dosing.checks import Code, Severity, findings
from bayespk_xl.dosing.posterior import posterior
from bayespk_xl.inference.prior import Prior
from bayespk_xl.models import library
from bayespk_xl.models.language import parse_models
from bayespk_xl.models.library.default_priors import default_prior

ADULT = {"age": 55, "sex": "M", "weight": 80, "height": 178, "creatinine": 1.0}
FOUR = ["goti", "thomson", "colin", "buelga"]
DOSES = [pk.Dose(0, 1000, 1, interval=12, repeats=5)]


def authors(drug="vancomycin", **about):
    return [model.facts.name.split("-")[1] for model in pk.Case(drug, pk.Patient.of(**about)).models]


def treated(model, *levels, **about):
    return pk.Case(model, pk.Patient.of(62, **ADULT | about), DOSES, [pk.Level(*each) for each in levels])


@pytest.mark.parametrize(
    ("about", "expected"),
    [
        (ADULT, FOUR),
        (ADULT | {"setting": "ICU"}, FOUR),
        (ADULT | {"weight": 150}, ["hughes", "adane"]),
        (ADULT | {"weight": 150, "height": None}, FOUR),
        (ADULT | {"weight": 150, "setting": "intensive care"}, ["hughes", "adane", "goti"]),
        ({"age": 6, "weight": 21, "creatinine": 0.4}, ["le"]),
        ({"gestational_age": 30, "postnatal_age": 6, "weight": 1.4, "creatinine": 0.6}, ["frymoyer"]),
    ],
)
def test_the_default_suits_the_patient(about, expected):
    assert authors(**about) == expected


def test_other_drugs_take_the_model_for_the_age():
    assert authors("Gentamicin", **ADULT) == ["xuan"]
    assert authors("gentamicin", gestational_age=30, postnatal_age=3, weight=1.4) == ["fuchs"]
    assert authors("vanco", **ADULT) == FOUR


@pytest.mark.parametrize("drug", sorted({name.partition("-")[0] for name in library.model_names()}))
def test_every_drug_s_default_names_its_own_models(drug):
    prior, names = default_prior(drug), set(library.models_of(drug))
    assert {model.facts.name for model in parse_models([("based on", drug)])} == names
    assert {*prior.variants, *(name for group in prior.groups for name in group.models)} <= names


def test_the_variants_drop_the_floor_and_cap_the_clearance():
    def clearances(model, **about):
        fits = posterior(pk.Case(model, pk.Patient.of(**about))).fits
        return [float(fit.subject.typical(0)["cl"]) for fit in fits]

    frail = {"age": 80, "sex": "F", "weight": 55, "creatinine": 0.6}
    crcl = 60 * 55 * 0.85 / (72 * 0.6)
    assert clearances("vancomycin", **frail)[0] == pytest.approx(4.5 * (crcl / 120) ** 0.8)
    assert clearances("vancomycin-goti-2018", **frail) == pytest.approx([1.8296], rel=1e-4)
    young = ADULT | {"age": 20, "creatinine": 0.5}
    assert clearances("vancomycin", **young)[1] == pytest.approx(2.99 * (1 + 0.0154 * (150 - 66)))


def test_a_copy_of_a_case_keeps_its_models():
    case = treated("vancomycin", (59.5, 12))
    assert replace(case, levels=()).models == case.models


def test_lines_can_be_laid_over_the_default():
    models = treated(parse_models([("based on", "vancomycin"), ("wide share", 0)])).models
    assert [model.wide_share for model in models] == [0] * 4


def test_a_setting_of_dialysis_is_renal_replacement():
    case = pk.Case("vancomycin", pk.Patient.of(setting="dialysis", **ADULT))
    assert dict(case.patient.covariates)["renal_replacement"][0].value == 1
    with pytest.raises(pk.PKError, match="renal replacement is no"):
        pk.Case("vancomycin", pk.Patient.of(setting="dialysis", renal_replacement=False, **ADULT))


def test_a_ward_has_a_default_for_each_patient():
    people = [
        ["id", "age", "sex", "weight", "height", "creatinine (mg/dL)", "setting"],
        ["adult", 55, "M", 80, 178, 1.0, "ward"],
        ["child", 6, "F", 21, 115, 0.4, None],
        ["large", 50, "F", 150, 165, 0.9, "ICU"],
    ]
    doses = [["id", "time", "amount", "duration", "interval", "count"]]
    doses += [[name, 0, mg, 1.5, 12, 4] for name, mg in (("adult", 1000), ("child", 400), ("large", 1500))]
    header, *rows = udfs.PK_WARD_LIST(
        "vancomycin", people, doses, [["id", "time", "level"], ["adult", 35, 12]]
    )
    models = {row[0]: row[header.index("model")] for row in rows}
    assert "buelga" in models["adult"]
    assert models["child"] == "vancomycin-le-2013"
    assert "hughes" in models["large"] and "goti" in models["large"]


@pytest.mark.parametrize("df", [np.inf, 7])
def test_the_mixture_s_density(df):
    points = np.random.default_rng(1).normal(0, 3, (3, 50))
    narrow, wide = (
        share * stats.multivariate_t([0, 0], scale**2, df).pdf(points[:2].T)
        for share, scale in ((0.7, 1), (0.3, 2.5))
    )
    prior = Prior(2, df, 0.3, 2.5)
    assert np.exp(prior.log_density(points)) == pytest.approx((narrow + wide) * stats.norm.pdf(points[2]))
    assert prior.chance_of_wide(points) == pytest.approx(wide / (narrow + wide))


@pytest.mark.parametrize("level", [3.0, 8.0, 19.0, 45.0])
def test_a_mixture_prior_is_weighted_by_marginal_likelihood(level):
    """With the level proportional to 1/V and errors on the log scale, each component is conjugate."""
    rows = [("V1", 50), ("CL", "1e-9*V1"), ("sd V1", 0.3), ("log sd", 0.2), ("wide share", 0.25)]
    fitted = posterior(pk.Case(parse_models(rows), pk.Patient(), [pk.Dose(0, 1000, 0)], [pk.Level(1, level)]))
    seen, variances = np.log(20 / level), np.array([0.3, 0.6]) ** 2
    weights = [0.75, 0.25] * stats.norm.pdf(seen, 0, np.sqrt(variances + 0.04))
    weights /= weights.sum()
    pull = variances / (variances + 0.04)
    assert fitted.leading.wide_weight == pytest.approx(weights[1], abs=0.002)
    volume = fitted.distribution(lambda draws: draws.values(0)["v1"])
    for probability in (0.05, 0.5, 0.95):
        below = stats.norm.cdf(np.log(volume.quantile(probability) / 50), pull * seen, np.sqrt(pull * 0.04))
        assert weights @ below == pytest.approx(probability, abs=0.003)


def test_the_default_believes_a_low_trough():
    def trough(model):
        case = treated(model, (35.5, 5), (59.5, 5), age=75, creatinine=1.3)
        return posterior(case).distribution(lambda draws: draws.levels([71.5])[0]).quantile(0.5), case

    (ours, case), (published, _) = trough("vancomycin"), trough("vancomycin-goti-2018")
    assert ours < (5 + published) / 2  # nearer the levels than the published model's forecast
    codes = {finding.code for finding in findings(posterior(case))}
    assert Code.WIDE_PRIOR in codes
    assert not codes & {Code.SURPRISING_LEVEL, Code.IMPLAUSIBLE_LEVEL, Code.IMPLAUSIBLE_LEVELS}


@pytest.mark.parametrize("levels", [[], [(59.5, 13)]])
def test_an_ordinary_patient_raises_no_warning(levels):
    found = findings(posterior(treated("vancomycin", *levels)))
    assert [
        each.code for each in found if each.severity != Severity.NOTE or each.code == Code.WIDE_PRIOR
    ] == []


@pytest.mark.parametrize("creatinine", [0.6, 1.0, 2.5])
def test_a_first_dose_in_intensive_care_comes_with_a_caution_and_an_early_level(creatinine):
    def advice(setting):
        about = ADULT | {"creatinine": creatinine}
        return pk.recommend(pk.Case("vancomycin", pk.Patient.of(0, setting, **about)))

    advised = advice("ICU")
    assert advised.next_level.time <= advised.doses[0].time + 24
    assert "intensive care" in [each.code for each in advised.reasons]
    assert "intensive care" not in [each.code for each in advice("ward").reasons]


def test_a_level_ends_the_caution_on_intensive_care():
    advised = pk.recommend(treated("vancomycin", (59.5, 13), setting="ICU"))
    assert "intensive care" not in [each.code for each in advised.reasons]
