"""A history with many occasions, cut into stages that a particle filter can take one at a time."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from functools import partial
from itertools import compress, pairwise

import numpy as np

from bayespk_xl.dosing.fitting.draws import Draws
from bayespk_xl.dosing.fitting.simulator import Simulator
from bayespk_xl.dosing.fitting.subject import Segments, Subject
from bayespk_xl.inference.particle_filter import Stage
from bayespk_xl.kinetics.episodes import can_resume, episodes
from bayespk_xl.kinetics.inputs import Array


def stage_ends(subject: Subject, segments: Segments) -> list[float]:
    """After each level, the first end of an occasion from which the history can resume. The last level itself
    ends the last stage."""
    case, lag = subject.case, subject.longest_lag(segments.typical)
    history, times = episodes(case.given, case.resets), [level.time for level in case.fitted_levels]
    cuts = compress(segments.changes, np.diff(segments.occasions))
    possible = [cut for cut in cuts if cut < times[-1] and can_resume(history, cut, lag)] + times[-1:]
    return sorted({possible[bisect_left(possible, time)] for time in times})


def stages(subject: Subject, approximate: Subject, segments: Segments) -> list[Stage]:
    """`segments` are those of the doses given, up to the last level."""
    times, lines = [level.time for level in subject.case.fitted_levels], len(subject.occasion_effects)
    found = []
    for since, until in pairwise([-math.inf, *stage_ends(subject, segments)]):
        levels = slice(bisect_right(times, since), bisect_right(times, until))
        course = Simulator(subject, subject.case.given, [*times[levels], until], since, segments)
        first, last = (subject.fitted_occasions.index(course.occasions[end]) for end in (0, -1))
        advance = trial = partial(_advance, subject, course, first, levels.stop - levels.start)
        if approximate is not subject:
            course = Simulator(approximate, subject.case.given, [*times[levels], until], since, segments)
            trial = partial(_advance, approximate, course, first, levels.stop - levels.start)
        found.append(Stage(range(first * lines, (last + 1) * lines), levels, advance, trial))
    return found


def _advance(
    subject: Subject,
    course: Simulator,
    first: int,
    levels: int,
    between: Array,
    within: Array,
    amounts: Array | None,
) -> tuple[Array, Array]:
    points = np.vstack([between[: len(subject.effects)], within])
    draws = Draws(
        subject, points, checkpoints={} if amounts is None else {course.since: amounts}, first_occasion=first
    )
    rows = draws.along(course, course.advance)
    return rows[:levels], rows[levels + 1 :]
