"""What a note says of the protocol, the target and the forecast."""

from __future__ import annotations

from collections.abc import Iterator

from bayespk_xl.dosing.choice.confirmed import is_read_by_hand, measured_peak
from bayespk_xl.dosing.choice.reasons import Code
from bayespk_xl.dosing.choice.recommendation import Recommendation
from bayespk_xl.dosing.choice.transition import Action
from bayespk_xl.models.protocol import Target
from bayespk_xl.report.formats import capitalised, figure, measure_text, scale_and_unit, spread_text
from bayespk_xl.report.plan import Line

OF_THE_PROTOCOL = (Code.PROTOCOL, Code.FIRST_REGIMEN, Code.FIRST_INTERVAL, Code.MONITORING)


def expected_lines(advised: Recommendation, lines: list[Line]) -> Iterator[str]:
    said = {line.item: line for line in lines}
    is_by_area = advised.withheld or advised.choice.policy.targets[0].measure == "AUC24"
    if advised.action == Action.HOLD or not is_by_area:
        said.pop("next 24 h", None)
    if advised.is_one_at_a_time:
        for item in ("predicted", "chance", Code.MONITORING):  # these are of a standing order
            said.pop(item, None)
    elif "predicted" in said and not advised.withheld and _is_outranked(advised):
        said.pop("chance", None)
        targets = advised.choice.policy.targets_of(advised.option.regimen)
        text = " ".join(_beside_the_levels(advised, each) for each in targets)
        said["predicted"] = said["predicted"]._replace(text=text)
    if protocol := [said[item].text for item in OF_THE_PROTOCOL if item in said]:
        yield f"Protocol: {' '.join(protocol)}"
    for item in ("target", "predicted", "chance", "next 24 h", "hand calculation", "advice"):
        if item in said:
            yield f"{said[item].labelled} {_chance_meaning(advised) * (item == 'chance')}".rstrip()


def _is_outranked(advised: Recommendation) -> bool:
    """Whether the model's chances would contradict what the plan rests on."""
    option, is_by_rule = advised.option, advised.case.fitted_levels or advised.choice.policy.aims_at_peak
    is_off = option.within < 0.5 or option.above > advised.choice.policy.practice.much_excess
    return advised.outranks_chances and (is_off if is_by_rule else option.above > 0.5)


def _beside_the_levels(advised: Recommendation, target: Target) -> str:
    """A forecast that misses its target is a risk to be measured. The plan's table has its figures."""
    policy, regimen, model = advised.choice.policy, advised.option.regimen, advised.case.models[0]
    name, (scale, unit) = measure_text(target), scale_and_unit(target.measure, model)
    if target == policy.targets[0] and policy.present and (peak := measured_peak(policy)):
        level = figure(peak * regimen.dose / policy.present.dose, 2)
        basis = "from the levels" if regimen.dose == policy.present.dose else "in proportion to the last peak"
        return f"{capitalised(name)} about {level}{unit}, {basis}."
    spread = advised.choice.assessor.spread(target.measure, regimen, target.hours)
    if target.low <= spread.median <= target.high:
        return f"{capitalised(name)} {spread_text(spread, target.measure, model)}."
    if target == policy.targets[0] and is_read_by_hand(policy):
        cure = "the patient does not respond" if spread.median < target.low else "the course goes on"
        forecast = spread_text(spread, target.measure, model)
        if policy.protocol and policy.protocol.peak_hours:
            return f"{capitalised(name)} {forecast}, by the model alone, until it is measured."
        return f"{capitalised(name)} {forecast}, by the model alone: measure it if {cure}."
    side, limit = ("under", target.low) if spread.median < target.low else ("over", target.high)
    return f"The {name} may settle {side} {figure(limit * scale)}{unit}, so it must be measured."


def _chance_meaning(advised: Recommendation) -> str:
    """What the chance on target means, and what would sharpen it."""
    practice = advised.choice.policy.practice
    if advised.withheld or advised.option.within >= practice.sure_chance:
        return ""
    option, count = advised.option, len(advised.case.fitted_levels)
    meaning = (
        f"Of 10 patients with this record, about {max(round(10 * option.within), 1)} would be on target."
    )
    if option.within < practice.no_chance:
        meaning = "Hardly any patient with this record would be on target."
    if max(option.below, option.above) > 0.5:
        return f"{meaning} The next level will show whether a change is needed."
    cure = ("A first level", "A second level", "Another level")[min(count, 2)]
    return f"{meaning} {cure} will narrow that."
