"""Patients on renal replacement, and what a plan for one must keep to, by plain arithmetic."""

import math
import zlib

import numpy as np

import udfs
from tests.choice.ward import records

KINDS = ("HD", "HD", "HD", "SLED", "CRRT", "CRRT", "PD", "stopped", "yes")
_KEY, _REBOUND = "renal replacement", 4


def treatment_rows(kind, now, random):
    """Sessions go on for a week after `now`."""
    start = round(random.uniform(0, min(now, 40)), 1)
    if kind in ("HD", "SLED"):
        gaps = np.resize(np.roll([48, 48, 72], random.integers(3)) if kind == "HD" else [24, 48], 40)
        times = [time for time in (start + np.cumsum([0, *gaps])).tolist() if time < now + 168]
        return [{"time (h)": time, _KEY: kind, "treatment hours": 4 if kind == "HD" else 8} for time in times]
    if kind == "stopped":
        return [
            {"time (h)": start / 2, _KEY: "CRRT"},
            {"time (h)": max(now - random.uniform(0, 30), start), _KEY: "no"},
        ]
    return [{"time (h)": start, _KEY: kind}]


def dialysed(visit, drug, practice, index):
    """A made-up course with a load, then a dose every day or two, and a level that may be anything."""
    random = np.random.default_rng([zlib.crc32(drug.encode()), index])
    now, weight = round(random.uniform(1, 200), 1), round(random.uniform(45, 130))
    about = {"time (h)": 0.0, "age": int(random.integers(20, 90)), "sex": random.choice(["M", "F"]).item()}
    about |= {"weight": weight, "height": int(random.integers(155, 190)), "creatinine (mg/dL)": 5}
    kind = KINDS[index % len(KINDS)]
    rows = treatment_rows(kind, now, random)
    load, dose, interval, (low, high) = practice
    ends = [row["time (h)"] + row["treatment hours"] for row in rows if kind == "HD" and interval >= 24]
    times = [t for t in [0, *(ends or np.arange(interval, now, interval).tolist())] if t < now - 3]
    doses = [
        {
            "time (h)": t,
            "amount": float(f"{weight * (dose if t else load):.2g}"),
            "duration (h)": 1,
            "status": "Given",
        }
        for t in times * (random.uniform() > 0.12)
    ]
    drawn = now - random.uniform(0.5, 8)
    has_level = doses and drawn > times[-1] + 3 and random.uniform() < 0.8
    levels = [(round(drawn, 1), float(f"{low * (high / low) ** random.uniform():.3g}"))] * bool(has_level)
    return visit(f"{drug}:{index} {kind}", drug, now, [about, *rows], doses, levels)


def is_dialysed(visit):
    """Now or in the past week. A treatment counts until its end, and an answer until the next."""
    rows = sorted((row for row in visit.about if row.get(_KEY)), key=_start)
    starts = [_start(row) for row in rows[1:]] + [math.inf]
    return any(
        row[_KEY] != "no" and min(_end(row), following) > visit.as_of - 168
        for row, following in zip(rows, starts, strict=False)
    )


def _start(row):
    return -math.inf if row["time (h)"] is None else row["time (h)"]


def _end(row):
    hours = row.get("treatment hours")
    return row["time (h)"] + hours if hours else row.get("end") or math.inf


def checks(audit, with_twins):
    """Each rule's number, and whether it holds."""
    visit, consult, rules = audit.visit, audit.consult, audit.protocol
    now, weight = visit.as_of, max(row.get("weight") or row.get("weight (kg)") or 0 for row in visit.about)
    if consult.headline.startswith(("Stop", "#PK")):
        return
    rows = [row for row in visit.about if row.get(_KEY) and _start(row) <= now]
    latest = max(reversed(rows), key=_start)
    is_running = latest[_KEY] == "CRRT" and _end(latest) > now
    timed = (row for row in visit.about if row.get(_KEY) in ("HD", "SLED"))
    sessions = [(row["time (h)"], row["time (h)"] + row.get("treatment hours", 4)) for row in timed]
    doses = _doses(consult)
    yield 9, is_running or not consult.has_advice
    if visit.given or rules.first_dose:  # rescue has no note until there is a dose
        yield "note", "ASSESSMENT" in udfs.PK_NOTE(*consult.arguments)
    if not visit.given:
        yield (
            "first dose",
            abs(doses[0]["time"] - now) < 1 / 3600
            if doses
            else "not delay" in consult.headline or not rules.first_dose,
        )
    elif now - visit.given[0]["time (h)"] > 12:
        yield 7, "load" not in consult.headline and "catch-up" not in consult.headline
        yield 9, all(_in_12_hours(dose) <= rules.dialysis_per_kg * weight * 1.1 for dose in doses)
    if not rules.waits:
        yield "beta-lactam", not consult.is_hold and "until a level" not in consult.headline
        yield (
            "sessions",
            not any(a <= dose["time"] < b for dose in doses[1:] for a, b in sessions if b - a <= 4),
        )
        return
    if consult.headline.startswith(("No regimen", "No advice")):
        return
    yield 9, consult.has_advice or len(doses) <= 1 or bool(sessions)
    yield (
        "sessions",
        not any(a <= dose["time"] < b for dose in doses if dose["time"] > now for a, b in sessions),
    )
    level_at = consult.next_level
    is_now = abs(level_at - now) < 1 / 3600  # a cell holds whole seconds
    yield 8, is_now or (level_at > now and not any(a < level_at < b + _REBOUND for a, b in sessions))
    if is_running or (consult.is_hold and not sessions and latest[_KEY] != "PD"):
        yield 8, level_at <= now + 24
    if visit.levels and visit.given and "<" not in str(visit.levels[-1][1]):
        drawn, value = visit.levels[-1]
        if (
            value > (rules.dialysis_hold or rules.hold)
            and drawn >= visit.given[-1]["time (h)"] + 24
            and drawn >= now - 6
        ):
            waits = consult.is_hold or "Check a level" in consult.headline.partition("give")[0]
            yield 1, waits or doses[0]["time"] > drawn + 6
        if with_twins and not consult.has_advice:
            twin = type(consult)(visit.with_last_level(1.3))
            if not twin.headline.startswith("Stop"):
                until = doses[0]["time"] if doses else now + 6
                more, less = (
                    sum(d["amount"] for d in each if d["time"] <= until) for each in (_doses(twin), doses)
                )
                yield 3, more <= less


def _in_12_hours(dose):
    """A day's bag is no single dose. It counts by what it gives in the usual interval on CRRT."""
    return dose["amount"] * 12 / max(dose["duration"] or 0, 12)


def _doses(consult):
    table = udfs.PK_PLAN_DOSES(*consult.arguments)
    return [] if isinstance(table, str) else records(table)
