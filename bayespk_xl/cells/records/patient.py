"""The patient table's covariates, settings and details."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from zoneinfo import available_timezones

from bayespk_xl.cells.grid import Cell, Value, as_text, quoted
from bayespk_xl.cells.records.covariates import covariate_columns
from bayespk_xl.cells.records.treatments import KEY, NO_ROWS, read_days, read_treatments
from bayespk_xl.cells.tables.columns import Column, written_column
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.cells.values.times import hour_of_day, read_date, stamp_seconds
from bayespk_xl.cells.values.units import COVARIATE_MEASURES
from bayespk_xl.cells.values.words import meanings, one_of, read_yes_no, word
from bayespk_xl.dosing.clock import SERIAL_ZERO, Clock
from bayespk_xl.dosing.records import Measurement, Patient, with_synonyms
from bayespk_xl.errors import PKError
from bayespk_xl.models.covariates import COVARIATES, HOURS_PER_YEAR, is_height_in_inches
from bayespk_xl.models.suitability import named_settings

DETAILS = ("patient", "identifier", "indication", "author", "checker", "comment")
"""The labels whose text goes into the note."""
MOMENTS = ("as of", "decided at")
"""The settings that are times."""
_read_day_first = one_of(
    meanings(
        {
            True: "day first, dmy, d/m/y, dd/mm/yyyy, dd/mm/yy, dd/mm, day/month/year, day/month",
            False: "month first, mdy, m/d/y, mm/dd/yyyy, mm/dd/yy, mm/dd, month/day/year, month/day",
        }
    ),
    "date order",
    '"day first" or "month first"',
)


def setting(table: Table, key: str, read: Callable[[Cell], Value]) -> Value | None:
    """The one value of a column that does not change with time."""
    return _only(table, key, table.read(key, read)) if key in table.columns else None


def _only(table: Table, key: str, values: Sequence[Value | None]) -> Value | None:
    given = [(index, value) for index, value in enumerate(values) if value is not None]
    for index, value in given:
        if value != given[0][1]:
            problem = f'"{key}" has two different values. Keep one, and give one patient\'s rows only.'
            raise table.problem(index, problem, key)
    return given[0][1] if given else None


def clock_settings(table: Table) -> tuple[str | None, bool | None]:
    """The time zone, and whether dates have the day first."""
    return setting(table, "time zone", read_zone), setting(table, "date order", _read_day_first)


def read_zone(cell: Cell) -> str:
    zone = _zones().get(word(cell))
    if zone is None:
        raise PKError(
            f"the time zone {quoted(cell)} is not known. Enter one such as Europe/London or America/Chicago."
        )
    return zone


@lru_cache(maxsize=1)
def _zones() -> dict[str, str]:
    """Zones named after a place. EST and the like are left out, since they know no daylight saving."""
    return {
        word(zone): zone for zone in available_timezones() if zone == "UTC" or re.match(r"(?!Etc)\w+/", zone)
    }


def read_patient(table: Table, hours: Mapping[str, Column], clock: Clock, used: frozenset[str]) -> Patient:
    """`hours` has the rows' times under "patient", and those of `MOMENTS` under their own keys."""
    times = hours["patient"]
    series: dict[str, tuple[Measurement, ...]] = {}
    dialysis = (
        read_treatments(table, hours)
        if KEY in table.columns or "treatment hours" in table.columns
        else NO_ROWS
    )
    if dialysis.answers:
        series[KEY] = dialysis.answers
    for key, name, values in covariate_columns(table, used):
        if key == KEY:
            continue
        if name in ("male", "female", "sex"):
            _only(table, key, values)
        if found := _series(table, key, times, values):
            if name in series and found[0].value != series[name][0].value:
                raise table.problem(0, '"sex" and "male" disagree. Remove one.', key)
            series[name] = found
    if "date of birth" in table.columns and clock.origin and "age" not in series:
        series |= _age_from_birth(table, clock)
    if "height" in series and "weight" in series:
        _refuse_inches(table, series)
    if "age" in series and "age" in table.columns:
        _refuse_neonatal_years(table, series)
        if series["age"][0].value == 0 and _is_in_days(table):  # 0 years could be any day of the first year
            series.setdefault("postnatal_age", series["age"][:1])
    series = with_synonyms(series, used)
    as_of = _only(table, "as of", hours["as of"]) if "as of" in hours else None
    decided_at = _only(table, "decided at", hours["decided at"]) if "decided at" in hours else None
    all_doses = setting(table, "all doses entered", read_yes_no)
    settings = setting(table, "setting", lambda cell: named_settings(as_text(cell))) or ()
    return Patient(
        tuple(sorted(series.items())),
        as_of,
        _details(table),
        decided_at,
        all_doses,
        settings,
        treatments=dialysis.treatments,
        dialysis_days=setting(table, "dialysis days", read_days) or (),
        dialysis_time=setting(table, "dialysis time", hour_of_day),
        session_hours=dialysis.session_hours,
    )


def _details(table: Table) -> tuple[tuple[str, str], ...]:
    if table.columns.keys().isdisjoint(DETAILS):
        return ()
    texts = {key: [*filter(None, table.read(key, as_text))] for key in DETAILS}
    texts["identifier"] = texts.pop("patient")[:1] + texts["identifier"][:1]
    return tuple((key, ", ".join(dict.fromkeys(given))) for key, given in texts.items() if given)


def _series(table: Table, key: str, times: Column, values: Column) -> tuple[Measurement, ...]:
    """In order of time. Two values at one time keep their order, and make a step."""
    if len(values) == 1:
        return () if values[0] is None else (Measurement(times[0], values[0]),)
    name = key.replace("_", " ")
    given = [(Measurement(times[i], value), i) for i, value in enumerate(values) if value is not None]
    for (time, value), index in given:
        if time is None:
            if any(other.value != value for other, _ in given):
                problem = f"the {name} has several values, and this one has no time."
                raise table.problem(index, f"{problem} Enter when it was measured.", key)
            return (Measurement(None, value),)
    series: list[Measurement] = []
    for measurement, index in sorted(given, key=lambda pair: pair[0].time or 0):
        if series and measurement == series[-1]:
            continue
        if len(series) > 1 and measurement.time == series[-2].time:
            raise table.problem(index, f"the {name} has three values at one time. Remove one.", key)
        series.append(measurement)
    return tuple(series)


def _age_from_birth(table: Table, clock: Clock) -> dict[str, tuple[Measurement, ...]]:
    def age(cell: Cell) -> float:
        assert clock.origin
        born = stamp_seconds(read_date(cell), None, clock.day_first)
        years = ((clock.origin - SERIAL_ZERO).total_seconds() - born) / 3600 / HOURS_PER_YEAR
        if not COVARIATES["age"].allows(years):
            raise PKError(f"the date of birth {quoted(cell)} cannot be. Enter it as in 1966-03-04.")
        return years

    years = setting(table, "date of birth", age)
    return {} if years is None else {"age": (Measurement(0.0, years),)}


def _refuse_inches(table: Table, series: dict[str, tuple[Measurement, ...]]) -> None:
    height, weight = (max(m.value for m in series[name]) for name in ("height", "weight"))
    if is_height_in_inches(height, weight):
        problem = f"a height of {height:g} cm does not go with a weight of {weight:g} kg."
        raise table.problem(0, f'{problem} If it is in inches, head it "height (in)".', "height")


def _is_in_days(table: Table) -> bool:
    ages = written_column(table, "age", COVARIATE_MEASURES["age"])
    return all(age.unit.casefold().startswith("d") for age in ages if age)


def _refuse_neonatal_years(table: Table, series: dict[str, tuple[Measurement, ...]]) -> None:
    """A bare age is in years, but beside a baby's weight it is likelier to be in days or weeks."""
    limits = {"weight": 5, "postmenstrual_age": 92}
    if series["age"][0].value < 1 or not any(series[n][0].value < limits[n] for n in limits if n in series):
        return
    for index, number in enumerate(written_column(table, "age", COVARIATE_MEASURES["age"])):
        if number and not number.unit:
            problem = 'the age of a baby has no unit. Put it in the header, as in "age (days)".'
            raise table.problem(index, problem, "age")
