"""Total levels of a drug whose binding is low, corrected as at the bedside."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from bayespk_xl.dosing.fitting.timeline import Timeline
from bayespk_xl.dosing.records import Level
from bayespk_xl.models.sensitivity import Sensitivity

if TYPE_CHECKING:
    from bayespk_xl.dosing.case import Case


def spoilers(case: Case, covariates: Mapping[str, float]) -> list[Sensitivity]:
    """What keeps a total level that is drawn with these covariates from being held against the target."""
    return [
        each
        for each in case.dosing.sensitivities
        if each.spoils_total and each.usual.name in covariates
        if not each.usual.holds(covariates[each.usual.name])
    ]


def corrected_for_binding(case: Case) -> tuple[Level, ...]:
    """A correction holds only for its one cause, and where the model does not itself follow that."""
    timeline, levels = Timeline(case), []
    for level in case.levels:
        if level.uncorrected is not None:
            level = level._replace(value=level.uncorrected, uncorrected=None)
        covariates = timeline.at(level.time)
        causes = spoilers(case, covariates) if level.unbound is None and not level.excluded else []
        name = causes[0].usual.name if len(causes) == 1 else ""
        is_open = name and not any(name in model.covariates for model in case.models)
        if is_open and (value := causes[0].corrected(level.value, covariates[name])):
            level = level._replace(value=float(f"{value:.3g}"), uncorrected=level.value)
        levels.append(level)
    return tuple(levels)
