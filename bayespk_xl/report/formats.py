"""Numbers, amounts, regimens, targets and chances as a pharmacist writes them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

from bayespk_xl.dosing.choice.targets import unit_of
from bayespk_xl.dosing.regimens import DAY, THRICE_WEEKLY, WEEK, daily, is_continuous
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen
from bayespk_xl.models.model import Model
from bayespk_xl.models.product import Combination
from bayespk_xl.models.protocol import Target
from bayespk_xl.models.units import CREATININE_UMOL_PER_MG_DL

NO_STEADY_STATE = "no steady state"


def figure(value: float, digits: int = 3) -> str:
    """So many digits, or all of those before the point. No exponent, and no mark for thousands.

    >>> figure(1095.4), figure(14.23), figure(0.04567, 2), figure(0.00004)
    ('1095', '14.2', '0.046', '0')
    """
    if value == math.inf:
        return NO_STEADY_STATE
    return f"{value:.0f}" if abs(value) >= 10 ** (digits - 1) else f"{round(value, 3):.{digits}g}"


TREATMENTS = {
    "HD": "haemodialysis",
    "SLED": "SLED",
    "CRRT": "CRRT",
    "PD": "peritoneal dialysis",
    "yes": "renal replacement",
}


def mg(amount: float) -> str:
    """Small doses are written in micrograms, since a decimal point is easily missed.

    >>> mg(0.0625), mg(0.5)
    ('62.5 micrograms', '0.5 mg')
    """
    if 0 < amount < 0.5:
        return f"{round(amount * 1000, 2):g} micrograms"
    return f"{round(amount, 4 if amount < 1 else 2):.10g} mg"


def hours_text(hours: float) -> str:
    """
    >>> hours_text(0.5), hours_text(47.63), hours_text(120)
    ('30 min', '47.6 h', '5 days')
    """
    if 0 < hours < 1:
        return f"{hours * 60:.0f} min"
    if hours > WEEK and not hours % WEEK:
        return interval_text(hours)
    return f"{figure(hours)} h" if hours <= 96 else f"{hours / 24:.0f} days"


def interval_text(hours: float) -> str:
    """What follows "every".

    >>> interval_text(36), interval_text(168), interval_text(1344)
    ('36 h', '7 days', '8 weeks')
    """
    if hours < WEEK or hours % DAY:
        return f"{hours:g} h"
    return f"{hours / DAY:g} days" if hours % WEEK or hours == WEEK else f"{hours / WEEK:g} weeks"


def percent(chance: float, under: str = "under ", over: str = "over ") -> str:
    """Nothing is called impossible or certain.

    >>> percent(0.333), percent(0.001), percent(1)
    ('33%', 'under 1%', 'over 99%')
    """
    return f"{under}1%" if chance < 0.005 else f"{over}99%" if chance > 0.995 else f"{chance:.0%}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def capitalised(text: str) -> str:
    """
    >>> capitalised("level at 1 h"), capitalised("fT>MIC")
    ('Level at 1 h', 'fT>MIC')
    """
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def creatinine_text(value: float) -> str:
    return f"{value:.2f} mg/dL ({value * CREATININE_UMOL_PER_MG_DL:.0f} µmol/L)"


def _how_given(duration: float, oral: bool) -> str:
    return "by mouth" if oral else f"IV over {hours_text(duration)}" if duration else "IV bolus"


def _amount(amount: float, weight: float | None, product: Combination | None) -> str:
    """
    >>> _amount(2000, 20, Combination("piperacillin/tazobactam", 1.125))
    '2000 mg (100 mg/kg; piperacillin/tazobactam 2.25 g)'
    """
    beside = [f"{figure(amount / weight, 2)} mg/kg"] if weight else []
    beside += [f"{product.name} {amount * product.factor / 1000:g} g"] if product else []
    return mg(amount) + f" ({'; '.join(beside)})" * bool(beside)


def dose_text(dose: DoseEvent, weight: float | None = None, product: Combination | None = None) -> str:
    return f"{_amount(dose.amount, weight, product)} {_how_given(dose.duration, dose.oral)}"


@lru_cache(maxsize=2048)
def regimen_text(regimen: Regimen, weight: float | None = None, product: Combination | None = None) -> str:
    """
    >>> regimen_text(Regimen(1250, 12, 1.5, False))
    '1250 mg IV over 1.5 h every 12 h'
    """
    if is_continuous(regimen):
        rate = figure(regimen.dose / regimen.interval)
        return f"{_amount(daily(regimen), weight, product)} a day by continuous infusion ({rate} mg/h)"
    how = _how_given(regimen.duration, regimen.oral)
    often = (
        "three times a week"
        if regimen.interval == THRICE_WEEKLY
        else f"every {interval_text(regimen.interval)}"
    )
    return f"{_amount(regimen.dose, weight, product)} {how} {often}"


def measure_text(target: Target) -> str:
    return f"level at {target.hours:g} h" if target.hours else target.measure


def scale_and_unit(measure: str, model: Model) -> tuple[float, str]:
    """What a measure is multiplied by to be shown, and what follows the number."""
    return (100, "% of the time") if measure == "fT>MIC" else (1, f" {unit_of(measure, model)}".rstrip())


def target_text(target: Target, model: Model) -> str:
    scale, unit = scale_and_unit(target.measure, model)
    low, high = (figure(end * scale, 5) for end in (target.low, target.high))
    if target.high == math.inf:
        is_all = target.measure == "fT>MIC" and target.low == 1
        return f"{measure_text(target)} {'at least ' * (not is_all)}{low}{unit}"
    return f"{measure_text(target)} {f'{low} to' if target.low else 'at most'} {high}{unit}"


_UNBOUNDED = 4
"""Near saturation, an upper end of so many times the median is no figure to quote."""


def spread_text(spread: Sequence[float], measure: str, model: Model) -> str:
    """A median with its 5% and 95% points."""
    scale, unit = scale_and_unit(measure, model)
    median, low, high = (value * scale for value in spread)
    if median == math.inf:
        return NO_STEADY_STATE
    if measure == "fT>MIC":
        ends = f" (90% interval {low:.0f} to {high:.0f})" * (round(low) < round(high))
        return f"{median:.0f}{unit}{ends}"
    is_bounded = high < (_UNBOUNDED * median if "vmax" in model.equations else math.inf)
    beyond = (
        "upwards: it may never level off" if high == math.inf else f"to over {figure(_UNBOUNDED * median, 2)}"
    )
    ends = f"to {figure(high, 2)}" if is_bounded else beyond
    return f"{figure(median, 2 if median < 10 else 3)}{unit} (90% interval {figure(low, 2)} {ends})"
