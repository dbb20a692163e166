"""What a rescue note leaves to the plan's table."""

from __future__ import annotations

from bayespk_xl.dosing.choice.reasons import Code
from bayespk_xl.dosing.choice.recommendation import Recommendation
from bayespk_xl.report.formats import measure_text


def spent_remarks(advised: Recommendation) -> set[str]:
    """Alarm times other than the next to be sampled, unless one is a risk."""
    alarms = [each.values for each in advised.remarks if each.code == Code.ALARM_CHANCE]
    practice = advised.choice.policy.practice
    if not alarms:
        return set()
    booked = [each.hours for each in advised.next_levels()]
    return {
        measure_text(each["alarm"])
        for each in alarms
        if each["alarm"].hours not in booked[: None if (each["chance"] or 0) > practice.no_chance else 1]
    }
