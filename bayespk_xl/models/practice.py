"""The figures by which doses are chosen and timed. `library/practice/dosing.toml` says what each means."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bayespk_xl.errors import PKError

FIGURES: dict[str, dict[str, Any]] = tomllib.loads(
    (Path(__file__).parent / "library" / "practice" / "dosing.toml").read_text("utf-8")
)
"""Each with its `value`, `unit` and `meaning`, and its `source` unless it is our own."""


@dataclass(frozen=True)
class Practice:
    max_rise: float
    max_daily_rise: float
    usual_daily_cut: float
    max_daily_cut: float
    max_cut: float
    max_cut_after_hold: float
    usual_rise: float
    surplus_over_mic: float
    recheck_hours: float
    intensive_care_level_hours: float
    guiding_hours: float
    steady_hours: float
    turnaround_hours: float
    repeat_level_hours: float
    shortest_hold_hours: float
    longest_hold_hours: float
    trough_window: float
    settling_hours: float
    morning_hour: float
    evening_hour: float
    on_time_hours: float
    restart_intervals: float
    least_change: float
    load_below: float
    far_above: float
    far_below: float
    far_interval: float
    least_trough_share: float
    cleared_chance: float
    keep_infusion_from_hours: float
    extended_infusion_hours: float
    fair_chance: float
    sure_chance: float
    no_chance: float
    clear_gain: float
    clear_risk: float
    tolerated_miss: float
    edge_chance: float
    much_excess: float
    little_gain: float
    alarming_chance: float
    aversion_to_excess: float
    aversion_to_drug: float
    cost_of_each_dose: float
    cost_of_frequent_doses: float
    cost_of_shifting_times: float
    cost_of_new_interval: float
    cost_of_large_dose: float
    dose_precision: float
    round_daily: float
    round_12_hourly: float
    round_8_hourly: float
    round_6_hourly: float
    creatinine_hours: float
    creatinine_creep: float
    daily_clearance: float
    poor_clearance: float
    newborn_creatinine: float
    first_level_by_dose: float
    first_level_from_hours: float
    first_level_by_hours: float
    level_after_change_hours: float
    routine_level_hours: float
    first_dose_per_kg: float
    first_interval: float
    first_dose_wait_hours: float
    dose_tolerance: float
    first_regimen_excess: float
    empirical_mic: float
    bag_hours: float
    interaction_hours: float

    def __post_init__(self) -> None:
        """A factor stays on its side of 1, and a share under it."""
        for name, value in vars(self).items():
            usual, unit = FIGURES[name]["value"], FIGURES[name]["unit"]
            if (
                value < 0
                or (
                    value >= 24 if unit == "o'clock" else unit in ("", "times") and (value > 1) != (usual > 1)
                )
                or (name == "no_chance" and not value)
            ):
                raise PKError(
                    f"limits, {name.replace('_', ' ')}: {value:g} cannot be. The usual is {usual:g}."
                )

    def first_round(self, interval: float) -> float | None:
        """The hour of the day of a drug round, if doses at that interval have them."""
        rounds = {12.0: self.round_12_hourly, 8.0: self.round_8_hourly, 6.0: self.round_6_hourly}
        return rounds.get(interval) if interval % 24 else self.round_daily

    def slack(self, interval: float) -> float:
        """The hours by which a dose may be early or late, and still be on time."""
        return min(self.on_time_hours, interval / 8)


USUAL_PRACTICE = Practice(**{name: float(figure["value"]) for name, figure in FIGURES.items()})
