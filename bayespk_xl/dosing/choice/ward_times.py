"""Times that a ward can keep: its drug rounds, or else the hour."""

from __future__ import annotations

import math
from collections.abc import Sequence

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.regimens import DAY
from bayespk_xl.kinetics.inputs import DoseEvent
from bayespk_xl.models.practice import Practice

_SECOND = 1 / 3600


class WardTimes:
    """No time is before now. Where the tables are in hours, there are whole hours and no rounds."""

    def __init__(self, case: Case, practice: Practice) -> None:
        self._clock, self._now, self._practice = case.clock, case.now, practice

    def hour_before(self, time: float) -> float:
        return time if time == math.inf else max(self._floor(time), self._now)

    def hour_after(self, time: float) -> float:
        return self._floor(max(time, self._now) + 1 - 2 * _SECOND)

    def nearest_hour(self, time: float) -> float:
        return self._now if time <= self._now else self.hour_before(time + 0.5 - _SECOND)

    def rounded(self, time: float) -> float:
        """To the hour, even if that is past."""
        return self._floor(time + 0.5 - _SECOND)

    def nearest_round(self, time: float, interval: float) -> float:
        """If a dose is still on time at that."""
        slack, hour = self._practice.slack(interval), self.nearest_hour(time)
        near = [
            each for each in self._rounds(hour, interval) if abs(each - time) <= slack and each >= self._now
        ]
        return near[0] if near and time > self._now else hour

    def after_the_first(self, doses: Sequence[DoseEvent], interval: float) -> tuple[DoseEvent, ...]:
        """A first dose may be given now. Those after it move on to a round, or else to the next hour."""
        if (
            len(doses) < 2
            or doses[1].duration >= interval
            or doses[1].time - self._floor(doses[1].time) < _SECOND
        ):
            return tuple(doses)
        due = doses[1].time
        late = [each for each in self._rounds(self.hour_after(due), interval) if each >= due]
        shift = (
            late[0] - due
            if late and late[0] - due <= self._practice.slack(interval)
            else self.hour_after(due) - due
        )
        return doses[0], *(dose._replace(time=round((dose.time + shift) * 3600) / 3600) for dose in doses[1:])

    def onto_rounds(self, doses: Sequence[DoseEvent], interval: float) -> tuple[DoseEvent, ...]:
        """Those after the first, from the first drug round that is 8 h or half an interval after it."""
        rounds = self._rounds(self.hour_after(doses[1].time), interval) if doses[1:] else []
        if not rounds or interval > DAY:
            return tuple(doses)
        early = interval - min(interval / 2, DAY / 3)
        shift = (rounds[0] - doses[1].time + early) % interval - early
        return doses[0], *(dose._replace(time=round((dose.time + shift) * 3600) / 3600) for dose in doses[1:])

    def first_tablet(self, interval: float) -> float:
        """Now, or the coming drug round if a first dose may wait for it."""
        wait = self._practice.first_dose_wait_hours
        rounds = self._rounds(self.hour_after(self._now), interval)
        return next((each for each in rounds if 0 < each - self._now <= wait), self._now)

    def is_by_day(self, time: float) -> bool:
        """Whether a level can be drawn then without waking the patient."""
        if self._clock.origin is None:
            return True
        moment = self._clock.moment(time)
        return self._practice.morning_hour <= moment.hour + moment.minute / 60 <= self._practice.evening_hour

    def is_morning(self, time: float) -> bool:
        return self._clock.origin is None or self._clock.moment(time).hour < DAY / 2

    def by_day(self, time: float) -> float:
        """That time, or else the first whole hour by day after it."""
        hours = (self._floor(time) + count for count in range(1, 25))
        return time if self.is_by_day(time) else next(filter(self.is_by_day, hours), time)

    def day_before(self, time: float) -> float:
        """That time, or else the last whole hour by day before it that is still to come."""
        hours = (self._floor(time) - count for count in range(24))
        return next((each for each in (time, *hours) if each >= self._now and self.is_by_day(each)), time)

    def morning_before(self, time: float) -> float:
        """The last phlebotomy round up to that time, or its hour if none is left."""
        if self._clock.origin is None:
            return self.hour_before(time)
        morning = self._floor(time) - (self._clock.moment(time).hour - self._practice.morning_hour) % DAY
        return morning if morning >= self._now else self.hour_before(time)

    def _floor(self, time: float) -> float:
        if self._clock.origin is None:
            return float(math.floor(time + _SECOND / 2))
        moment = self._clock.moment(time)
        return round((time - moment.minute / 60 - moment.second / 3600) * 3600) / 3600

    def _rounds(self, hour: float, interval: float) -> list[float]:
        """Those within half an interval of a whole hour."""
        first = self._practice.first_round(interval)
        if self._clock.origin is None or first is None:
            return []
        step = min(interval, DAY)
        since = (self._clock.moment(hour).hour - first + step / 2) % step - step / 2
        return [self._floor(hour) - since]
