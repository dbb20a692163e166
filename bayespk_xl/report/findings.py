"""Findings in words.

A template is a row of parts. A part is said only if the finding has every value that it names: one that is
there, and is neither None nor False. "{name:if}" asks for a value without showing it, and "{name:unless}" for
its absence. The finding's severity counts as a value, as in "{stop:if}".
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.checks import Code, Finding
from bayespk_xl.models.facts import GRADES, PROVENANCE, Range, spoken
from bayespk_xl.report.formats import figure, listed
from bayespk_xl.report.templates import Words

_LISTED_ROWS = 8
_LIFTS = ("{stop:if}{advising:if}to see regimens", "{stop:if}.")
_CAUSES = "The records, the model or an unusual patient may be the cause; a check cannot say which."
_OFTEN = "The model gives such levels {p_value:often}."
_DAYS = 'A spreadsheet passes 24:00 as 1, and 12:00 as 0.5. Enter it with its unit, as in "24 h".'
_ADD = "Add the doses given, or raise the count. For each dose that was held, add a row with the status held."
_MONTH = "Check the year and the month, and that no doses are missing."

_DOUBTED_LEVEL = (
    "{level:reading} is {ratio:size} what",
    "{alone:if}the population model predicts:",
    "{alone:unless}the other levels imply:",
    "{expected[0]} (90% interval {expected[1]} to {expected[2]}).",
    "{including:unless}Without it, {without:estimates}.",
    "Without it, {without:estimates}; with it, {including:estimates}.",
    "{strictest:By the strictest of the models, such|Such} a result is {slip_odds:odds} times as probable if",
    "{slip_odds:if}{censored:if}it is out tenfold.",
    "{slip_odds:if}{censored:unless}its decimal point has slipped.",
    "A level over {times_off} times too {high:high|low} suggests a wrong number, unit or sample.",
    "{slip_odds:unless}{times_off:unless}Chance alone gives such a level {p_value:often}.",
    "These figures leave out {aside:rows}.",
    "Row {rival} could be the wrong one instead.",
    "{confirmed:if}It is confirmed, so it is fitted. Consider another level.",
    "{confirmed:unless}Check its time, unit and decimal point, and whether "
    "{high:it was drawn from the drug's line or just after a dose|a dose was missed}.",
    "{confirmed:unless}{warning:if}" + _CAUSES,
    "{stop:if}Correct, exclude or confirm it",
    *_LIFTS,
)
_FAR_FROM_TYPICAL = (
    "{ratio:unless}The levels are far from what the population model predicts.",
    "All {count} levels are {high:above|below} what the population model predicts, at about {ratio:2} "
    "times it.",
    _OFTEN,
)
_PAUSE = (
    "no dose is recorded for {hours:hours} after the {continuous:infusion ended|one} at {since:time}",
    ", and only {held:rows say} that one was held",
    "{since:if}.",
    "{given:if}The levels fit far better if the regimen went on. " + _ADD,
    "The levels are about {odds} times as probable if the regimen went on.",
    "{on_top:if}A dose now could come on top of one that is not entered. " + _ADD,
    "Doses are taken to have been held for {high_level:reading}.",
    "{not_given:if}The levels agree that none was given.",
    "{undecided:if}Results assume that none was given. " + _ADD,
)

TEMPLATES: dict[Code, str | tuple[str, ...]] = {
    Code.ALL_CLEAR: "No stops or warnings: the checks found nothing wrong.",
    Code.IMPLAUSIBLE_LEVEL: _DOUBTED_LEVEL,
    Code.SURPRISING_LEVEL: _DOUBTED_LEVEL,
    Code.IMPLAUSIBLE_LEVELS: (
        "{level:reading} is the furthest out.",
        *_FAR_FROM_TYPICAL,
        "Such results are {slip_odds:odds} times as probable if all were entered ten times too low.",
        "Check the units of the levels and doses. Correct them, or confirm a level",
        "{advising:if},",
        *_LIFTS,
    ),
    Code.SLOW_CLEARANCE: (
        "{is_injured:if}The drug is leaving far more slowly than usual, which fits the rise in creatinine. "
        "Act on the levels as measured: forecasts may be too low.",
        "{is_injured:unless}The level shows slower clearance than the creatinine suggests, and is taken as "
        "true. Check its time, and repeat the creatinine.",
    ),
    Code.UNUSUAL_PATIENT: (*_FAR_FROM_TYPICAL, _CAUSES),
    Code.POOR_FIT: (
        "The estimate does not follow the levels, and no single one is to blame.",
        _OFTEN,
        "Do not read it as settled. Check the times and doses, whether the patient has changed, and whether "
        "the prior is too narrow.",
    ),
    Code.NO_POSTERIOR: "{error:sentence}",
    Code.SECOND_MODE: (
        "Two kinds of patient fit these levels: the posterior has one mode with {parameter} near "
        "{modes[0][0]} ({modes[0][1]:.0%}) and a second near {modes[1][0]} ({modes[1][1]:.0%}). They "
        "{warning:differ|agree} in elimination. No single number describes both, so go by intervals and "
        "probabilities. A level at another time may settle it."
    ),
    Code.MODELS_DIFFER: (
        "The models differ by {excess:.0%} in clearance: {clearances:clearances}. The results average them. "
        "Check which suit this patient; a level will help to tell them apart."
    ),
    Code.WIDE_PRIOR: (
        "The levels are far from typical, and the estimate follows them: the prior's wide component has "
        "taken over, with {weight:.0%} of the weight against {before:.0%} before any level."
    ),
    Code.WEAK_LEVELS: (
        "The levels remove only {removed:.0%} of the prior's variance in {parameter}: they are weak, or the "
        "prior is narrow. A result near typical does not show that the patient is typical."
    ),
    Code.CLEARANCE_OR_VOLUME: (
        "The levels cannot tell clearance from volume well, so the prior does much of that. A peak and a "
        "trough would help, above all before a change of interval."
    ),
    Code.ONLY_LIMITS: (
        "Every level is {below:below|above} a laboratory limit. That bounds the patient on one side only, "
        "and the prior sets the other. A measurable level would help."
    ),
    Code.DOSE_AMOUNT: (
        "{amount:mg} is {ratio:2} times the drug's usual limit for this patient, {most} mg.",
        "{amount:mg} is far below the drug's smallest usual dose for this patient, {least} mg.",
        "{amount:mg} is {ratio:2} times this patient's usual dose of {usual} mg.",
        "Check the decimal point and the unit.",
    ),
    Code.SALT: (
        "{converted:if}the salt differs from the latest dose's, so the amount is converted.",
        "Every dose shown or advised is in mg of {product}.",
        "{product:unless}Every dose shown or advised is in mg of the product last given.",
        "Its salt factor is {factor:g}.",
    ),
    Code.DOUBLE_ENTRY: (
        "both have {amount:mg} at {time:time}, which may be a double entry. Both are counted. If the dose "
        "was given once, remove one.",
        "both have {level:reading}, which may be a double entry. Both are fitted. If there was one sample, "
        "remove one.",
    ),
    Code.DURATION: (
        '{minutes:if}the duration is in hours, but looks like minutes. If it is, enter it as in "60 min".',
        "{minutes:if}{stop:if}If it is hours, split the row in two.",
        "the infusion is far faster than the usual limit of {fastest} mg/h. Check its duration. " + _DAYS,
    ),
    Code.INTERVAL: "the interval is so short that a day's doses would be far above {daily} mg. " + _DAYS,
    Code.MIDNIGHT: "at midnight, as a date with no time is. Add the time. If it was midnight, enter 00:01.",
    Code.GAP: (
        "{as_of:if}`as of` is {hours:hours} after the last dose.",
        "the dose at {dose_time:time} is {hours:hours} {early:before the next|after the last} one.",
        "{level:reading} is {hours:hours} {early:before the first|after the last} dose.",
        "The patient's measurement of {measured:time} is {hours:hours} after the doses. Check its year and "
        "month. If they are right, bring `as of` up to date.",
        "{measured:unless}" + _MONTH,
        "{stop:if}{level:if}Correct, exclude or confirm it",
        "{stop:if}{level:unless}{measured:unless}Correct it, or leave out the earlier course{advising:,|}",
        *("{measured:unless}" + part for part in _LIFTS),
    ),
    Code.MISSING_DOSE: _PAUSE,
    Code.STEADY_STATE: (
        *_PAUSE,
        "{unreached:if}it is marked as steady state, but the doses before it have not brought that about. "
        "Clear the mark, or if the course began earlier, put it on the first row.",
    ),
    Code.STOPPED: (
        "The record says that the drug was stopped at {time:time}. Any dose advised is for restarting it."
    ),
    Code.OVERDUE_DOSE: (
        "a planned dose is overdue: it was due before {as_of:`as of`|the latest level} ({time:time}). It "
        "counts in forecasts but not in the fit. If it was given, say so and when. If not, move or remove it."
    ),
    Code.FUTURE_DOSE: (
        "{warning:if}the count runs past `as of` ({as_of:time}). The later doses are taken as planned. If "
        "they were given, bring `as of` up to date.",
        "{stop:if}a dose is entered as given, but is later than `as of` ({as_of:time}). Mark it as planned, "
        "or correct its time or `as of`{advising:,|}",
        *_LIFTS,
    ),
    Code.EARLIER_DOSES: (
        '{declared:if}"all doses entered" is no, so earlier doses are missing.',
        "{declared:unless}are these all the doses? The levels fit far better if the course began before "
        "this row.",
        "Add the earlier doses, or mark the first row as steady state with its interval.",
        '{declared:unless}If there were none, answer "all doses entered" with yes, or confirm the first '
        "level.",
    ),
    Code.EARLIER_COURSE: (
        "the dose at {time:time} is {hours:hours} before the next, so it may be a test dose or an earlier "
        "cycle. If so, leave it out, with its levels. If a dose is missing, add it, or a row with the status "
        "held."
    ),
    Code.FUTURE_LEVEL: (
        "a result is later than `as of` ({as_of:time}). Correct its time or `as of`, or exclude it"
        "{advising:,|}",
        *_LIFTS,
    ),
    Code.DURING_INFUSION: (
        "{level:reading} was drawn during an infusion, when a few minutes or drug in the line change the "
        "result greatly. Check both times. If it was meant as a trough, the dose came later. If the "
        "times are right, exclude it and draw a trough, or mark it as confirmed."
    ),
    Code.DURING_DIALYSIS: (
        "{level:reading} was drawn {is_during:during|soon after} the session that ends at {end:time}, so it "
        "may read low: drug returns from the tissues for hours. Check the time, and draw the next "
        "before a session."
    ),
    Code.DISTRIBUTION_PHASE: (
        "drawn soon after a dose, in the distribution phase. A level then depends on the exact times, and "
        "can be higher than the model expects."
    ),
    Code.EARLY_LEVEL: (
        "{level:reading} was drawn {hours:hours} after a dose. A level of {drug} before {least:hours} reads "
        "high, and is no guide to the dose.",
        "{is_aside:if}It is not used. If it was drawn before that dose, correct its time.",
        "{stop:if}Yet it is in the toxic range: examine the patient. Correct its time, or exclude it and "
        "draw another",
        *_LIFTS,
    ),
    Code.RISING_LEVEL: (
        "the level rises from {first:reading} to {second:reading} with no dose between. That is "
        "{real:more than|within} the usual error of two levels. Check for a missing dose or swapped samples."
    ),
    Code.CLOSE_LEVELS: (
        "drawn less than {hours:hours} apart, and their errors are taken as independent. If they share an "
        "error, the posterior is too sure. `error correlation hours` in the model allows for that."
    ),
    Code.NO_LEVELS: (
        "No level is fitted, so every result is the population's prediction for a patient like this one, not "
        "this patient's own."
    ),
    Code.PENDING_LEVEL: "the level at {time:time} is pending, so it is not fitted.",
    Code.EXCLUDED_LEVEL: ("{level:reading} is excluded", "({comment})", ". It is shown, and not fitted."),
    Code.BEFORE_FIRST_DOSE: "{level:reading} has no dose before it, so it changes nothing.",
    Code.NO_AGE: ("There is no age, and {model} is only for some ages. Enter it", *_LIFTS),
    Code.KIDNEY_INJURY: (
        "Creatinine rose from {rise.before:creatinine} to {rise.after:creatinine} between {rise.since:time} "
        "and {rise.when:time}, which meets the definition of acute kidney injury.",
        "The baseline was {baseline:creatinine}.",
        "The latest is {latest:creatinine}.",
        "{is_cleared:if}Clearance may still be falling. Review the dose daily, with a level and creatinine. "
        "Review the need for this drug, and for any nephrotoxin.",
        "{advice}",
    ),
    Code.RENAL_REPLACEMENT: (
        "{model} does not follow this patient's renal replacement, so its forecasts are rough, and no dose "
        "rests on them."
    ),
    Code.DIALYSIS_ASSUMED: (
        "{effluent:if}The effluent flow is not given, and is taken as {effluent:2} L/h.",
        "{blood_flow:if}The blood flow is not given, and is taken as {blood_flow} mL/min.",
        "{is_untimed:if}Some past sessions' times are not on record, so the usual ones are assumed.",
        "The intervals are wider for that.",
    ),
    Code.STALE_CREATININE: (
        "{warning:if}The latest {test:test} is {hours:hours} old, and is taken to hold still. Add a new one.",
        "{note:if}One {test:test} stands for all {hours:hours} of the course. If it has changed, enter each "
        "result with its time.",
    ),
    Code.OUTSIDE_STUDIED_RANGE: (
        "{is_on:if}{model} was not studied in patients on {studied.name:spoken}.",
        "{is_off:if}{model} was studied only in patients on {studied.name:spoken}.",
        "{setting:unless}The patient's {studied.name:spoken} of {value:4}{studied:unit} is outside the range "
        "that {model} was studied in ({studied.span}{studied:unit}).",
        "Trust levels more than predictions.",
    ),
    Code.IGNORED_COVARIATE: (
        "{is_flag:unless}{stop:the|The} {covariate.name:spoken} is {value}{covariate:unit}",
        "{is_flag:if}{stop:the|The} patient is on {covariate.name:spoken}",
        ", which the results do not allow for.",
        "{effect}",
        "{level:reading} is like {corrected:level} with normal binding, by a bedside correction that is "
        "unreliable in intensive care or kidney failure.",
        "{stop:if}{takes_unbound:if}Enter an unbound level of the same time. If the total can stand, "
        "confirm it",
        "{stop:if}{takes_unbound:unless}Go by an unbound level and the patient's state. If the total can "
        "stand, confirm it",
        *_LIFTS,
    ),
    Code.CORRECTED_LEVEL: (
        "The advice goes by the level corrected for an {covariate.name:spoken} of {value}{covariate:unit}, "
        "by Sheiner and Tozer's equation. That is rough, above all in intensive care: ask for an unbound "
        "level next time."
    ),
    Code.MIC: (
        "The MIC is {mic} mg/L. From {review} mg/L, review the choice of {drug}. "
        "{target_follows:A safe dose may not be enough|Do not raise the target to match the MIC}."
    ),
    Code.DEFAULT: 'Nothing is entered for {covariate:spoken}, so it is taken as "{yes:yes|no}".',
    Code.OPTIONS: "Options in force: {options:options}.",
    Code.ADVICE: "{advice}",
    Code.CAUTION: "{model}: {caution}",
    Code.SMALL_STUDY: (
        "{model} comes from only {patients} patients, so its prior is surer than the study warrants. A "
        "`study size` line in the model allows for that."
    ),
    Code.GRADE: "{model} has grade {grade}: {grade:grade}. Population: {population}.",
    Code.DISPUTE: "{model}, in dispute: {disputes:sentences}",
    Code.PROVENANCE: PROVENANCE,
}

_OPTIONS = {
    "prior_widening": "the prior is {wider:widened|narrowed} to {value} times its SDs",
    "wide_share": "a share of {value} of the prior is wide, for unusual patients",
    "study_size": "the prior allows for a study of only {value} people",
    "discount_hours": "old levels are discounted, by half for every {value} h",
    "error_df": "errors are Student-t with {value} degrees of freedom, so a stray level pulls less",
    "correlation_hours": "errors are correlated over {value} h",
}
_PARAMETERS = {"cl": "CL is {value} L/h", "vmax": "VMAX is {value} mg/h", "v1": "V1 is {value} L"}
_KIDNEY_TESTS = {"creatinine": "creatinine", "crcl": "creatinine clearance", "cystatin_c": "cystatin C"}


def finding_text(finding: Finding, case: Case, advising: bool = True) -> str:
    """Whole sentences that name the place. Unless a dose is being advised, they promise no regimens."""
    words, template = _FindingWords(case), TEMPLATES[finding.code]
    values = {"warning": False, finding.severity.value: True, "advising": advising, **finding.values}
    text = ""
    for part in [template] if isinstance(template, str) else template:
        if words.applies(part, values):
            said = words(part, **values)
            text += said if not text or said[0] in ".," else f" {said}"
    return f"{finding.table.capitalize()}, {_rows(finding.rows)}: {text}" if finding.rows else text


class _FindingWords(Words):
    """With the formats that only findings need. "{name:this|that}" is this if there is the value."""

    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self._formats |= {
            "if": lambda _: "",
            "unless": lambda _: "",
            "rows": _rows,
            "rows say": lambda count: "1 row says" if count == 1 else f"{count} rows say",
            "size": _size,
            "odds": lambda odds: "over 1000" if odds > 1000 else f"about {_rounded(odds)}",
            "often": _how_often,
            "spoken": spoken,
            "unit": _unit,
            "test": _KIDNEY_TESTS.__getitem__,
            "grade": GRADES.__getitem__,
            "sentence": lambda text: text[0].upper() + text[1:],
            "sentences": " ".join,
            "estimates": lambda each: listed([self(_PARAMETERS[name], value=each[name]) for name in each]),
            "options": lambda each: listed(
                [self(_OPTIONS[name], value=value, wider=value > 1) for name, value in each.items()]
            ),
            "clearances": lambda each: listed(
                [f"{name} {figure(median)} L/h (weight {weight:.0%})" for median, name, weight in each]
            ),
        }

    def applies(self, part: str, values: Mapping[str, Any]) -> bool:
        known = {"drug": True, "unit": True, **values}
        return all(
            _is_there(known.get(re.split(r"[.\[]", field)[0])) != (spec == "unless")
            for _, field, spec, _ in self.parse(part)
            if field and "|" not in (spec or "")
        )

    def get_value(self, key: Any, args: Any, kwargs: Mapping[str, Any]) -> Any:
        return kwargs.get(key)

    def format_field(self, value: Any, format_spec: str) -> str:
        if "|" in format_spec:
            return format_spec.split("|")[not _is_there(value)]
        return super().format_field(float(value) if type(value) is int else value, format_spec)


def _is_there(value: Any) -> bool:
    return value is not None and value is not False


def _rows(rows: tuple[int, ...]) -> str:
    """
    >>> _rows((5, 3))
    'rows 5 and 3'
    """
    shown = list(map(str, rows[:_LISTED_ROWS]))
    if len(rows) > _LISTED_ROWS:
        shown.append(f"{len(rows) - _LISTED_ROWS} more")
    return f"row{'s' * (len(rows) > 1)} {listed(shown)}"


def _rounded(value: float) -> str:
    """Odds are not known to more than two digits."""
    return figure(float(f"{value:.2g}"))


def _size(ratio: float) -> str:
    return f"{_rounded(ratio)} times" if 2 <= ratio < 1e4 else "well above" if ratio > 1 else "well below"


def _how_often(chance: float) -> str:
    return "less than 1 time in 10000" if chance < 1e-4 else f"about 1 time in {_rounded(1 / chance)}"


def _unit(studied: Range) -> str:
    return studied.with_unit("")
