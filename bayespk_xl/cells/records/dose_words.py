"""The headers, statuses and routes of medication administration records."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal

from bayespk_xl.cells.grid import Cell, as_text, quoted
from bayespk_xl.cells.records.identity import IDENTITY_COLUMNS
from bayespk_xl.cells.records.lab_words import (
    CANCELLED,
    CLOCK_TIME,
    CORRECTED,
    DATE,
    OWN_HEADERS,
    UNIT,
    VERIFIED,
    VOIDED,
)
from bayespk_xl.cells.records.name_words import words_of
from bayespk_xl.cells.records.names import names_of, routes_in, unknown_in_dose, words_in
from bayespk_xl.cells.tables.headers import ANSWER_ONCE, Vocabulary
from bayespk_xl.cells.values.words import YES_NO, meanings, one_of, word
from bayespk_xl.errors import PKError

_COLUMNS = {
    "time": "administration time, administered at, action time, action date time, taken time, actual "
    "time, event time, admin start, admin start time, dose given time, verabreicht am, toegediend op; "
    f"time, times, dose time, timestamp, {CLOCK_TIME}; start time, infusion start, start, started, "
    "Beginn, début, inicio; administered, administreret, administrert, administrerad; hours, hour",
    "date": f"administration date, admin start date, action date; {DATE}, dose date; start date",
    "end": "infusion end, infusion end time, infusion stop, admin end, admin end time; end time, end, "
    "stop, ended, stopped, finish time, Ende, fin",
    "end date": "end date, admin end date",
    "amount": "dose given, actual dose, documented dose, charted dose, gitt dose; amount, amt; dose, "
    "doses, dosage, Dosis, dos, dosering; Menge, quantité, hoeveelheid, cantidad",
    "amount unit": f"; ; ; {UNIT}",
    "amount if blank": "amount if blank",
    "duration": "duration, infusion duration, infusion time, infusion length, infuse over, "
    "infused over, admin duration, dur, tinf, over, Infusionsdauer, Laufzeit, durée de perfusion, "
    "inlooptijd, infusieduur, infusionstid, infusjonstid, tiempo de infusión; Dauer, durée, duur, "
    "varighet, duración, durata",
    "rate": "dose rate; rate, infusion rate, admin rate, Laufrate, débit, snelheid, hastighet, velocidad",
    "salt factor": "salt factor, salt fraction",
    "concentration": "concentration, conc",
    "volume": "volume, bag volume, total volume",
    "route": "route, admin route, rte, Applikationsart, voie, adm sätt, vía",
    "interval": "interval, dose interval, dosing interval, every, tau; II; frequency, freq",
    "count": "count, number of doses, no of doses, n doses, dose count, total doses, doses given",
    "additional": "ADDL, additional doses",
    "steady state": "steady state, at steady state, SS",
    "status": "MAR action, admin action, administration action, action, action taken, Handling; "
    "administration status, admin status, MAR status, dose status; status, statut, état, estado, "
    "stato; event, given, outcome; result status",
    "planned": "planned",
    "left out": "held, not given, omitted, exclude, excluded",
    "drug": "generic name, Wirkstoff, DCI, principio activo, principio attivo, werkzame stof; drug, "
    "drug name, medication, medication name, medicine, med, med name, Medikament, Arzneimittel, "
    "médicament, geneesmiddel, medicijn, läkemedel, legemiddel, lægemiddel, medicamento, fármaco; "
    "order name, orderable, product, Präparat",
    **IDENTITY_COLUMNS,
}
_HINT = (
    'The table needs "time", when the dose was given and not when it was due, and "amount". ' + OWN_HEADERS
)


@lru_cache(maxsize=64)
def vocabulary(drug: str) -> Vocabulary:
    """A column of amounts may be headed by the drug's name and "dose"."""
    amounts = _COLUMNS["amount"] + "".join(f"; {name} dose" for name in names_of(drug))
    return Vocabulary({**_COLUMNS, "amount": amounts}, (("amount", "rate"), ("time", "date")), _HINT)


DOSES = vocabulary("")

_DONE = (
    "done, performed, utført, utförd, udført, erledigt, durchgeführt, fait, faite, réalisé, réalisée, "
    "uitgevoerd, realizado, eseguito"
)
_ACTIONS = meanings(
    {
        "given": "given, administered, admin, adm, taken, bolus, bolus from bag, push, late, verabreicht, "
        "gegeben, appliziert, administré, administrée, donné, toegediend, gegeven, administrerad, "
        "administrerat, givet, gitt, administrert, administreret, administrado, administrada, "
        "somministrato, somministrata, annettu",
        "signed": f"yes, y, true, ja, oui, sí, {VERIFIED}, {_DONE}",
        "corrected": CORRECTED,
        "started": "started, start, begun, infusing, running, gestartet, läuft, débuté, gestart, påbörjad, "
        "startet, iniciado, iniciada",
        "bag": "new bag, new syringe, new bag syringe, begin bag, bag change, hung, given new bag, "
        "new bag given, bag hung",
        "completed": "completed, complete",
        "finished": "infusion completed, infusion complete, completed infusion, bag complete, bag completed, "
        "finished, infused, beendet, terminé, terminée, voltooid, avslutad, avsluttet, finalizado, "
        "finalizada",
        "planned": "planned, plan, proposed",
        "withheld": "held, hold, on hold, withheld, pausiert, suspendu, onderbroken",
        "discontinued": "discontinued, abgesetzt, utsatt, seponert, seponeret, suspendido",
        "missed": f"missed, omitted, skipped, refused, declined, not available, unavailable, {CANCELLED}, "
        "no, n, false, nein, non, nee, nej, nei, ausgelassen, verweigert, abgelehnt, refusé, omis, "
        "geweigerd, overgeslagen, omitido, omitida, rechazado",
        "due": "due, overdue, scheduled, pending, future, acknowledged, return to cabinet, see "
        "alternative, unhold, unheld, geplant, offen, fällig, prévu, gepland, planerad, planlagt, "
        "pendiente, programado",
        "void": VOIDED,
        "stop": "stopped, stop, ended, end, end bag, gestoppt, abgebrochen, arrêté, arrêtée, gestopt, "
        "avbruten",
        "pause": "paused, pause, interrupted, suspended, unterbrochen, gepauzeerd",
        "restart": "restarted, restart, resumed, resume, fortgesetzt, hervat",
        "change": "rate change, rate changed, titrated",
        "verify": "rate verify, rate verified, handoff, continued",
    }
)
STATUS_CHOICES = '"given", "held", "planned", "stopped", "paused", "restarted" or "rate change"'
NEGATIONS = words_of("not nicht non pas niet ikke ej inte no nie ei nao")
_FILLER = words_of(
    """dose med medication infusion iv mar patient pt self by other provider nurse rn family automatically
    auto delayed late early during downtime was as per order ordered override supplied anesthesia in
    location"""
)


def action_of(cell: Cell) -> str | None:
    """What a dose's status means, if it is known. A reason may follow a status that says "not given".

    >>> [action_of(cell) for cell in ("Delayed Administered", "nicht verabreicht", "Held: level high")]
    ['given', 'missed', 'withheld']
    """
    return _action_of(as_text(cell)[:200])


@lru_cache(maxsize=1024)
def _action_of(text: str) -> str | None:
    words = [each for each in word(text).split() if each not in _FILLER]
    if action := _ACTIONS.get(word(text)) or _ACTIONS.get(" ".join(words)):
        return action
    if words and words[0] in NEGATIONS:
        said = [_ACTIONS.get(each) for each in words[1:]]
        is_undone = len(words) == 2 and words[1] in words_of(_DONE)
        if is_undone or (said and said[0] in ("given", "started") and "given" not in said[1:]):
            return None if words[1] in ("late", "bolus", "push") else "missed"
    head, *reason = re.split(r" ?[:;,(] ?| [-–] ", text, maxsplit=1)
    if reason and _action_of(head) in ("withheld", "missed", "discontinued", "void"):
        return (
            None
            if any(_ACTIONS.get(each) == "given" for each in word(reason[0]).split())
            else _action_of(head)
        )
    return None


def read_action(cell: Cell) -> str:
    action = action_of(cell)
    if action is None:
        raise PKError(f"the status {quoted(cell)} is not known. Enter {STATUS_CHOICES}. {ANSWER_ONCE}")
    return action


def route_of(cell: Cell) -> str | None:
    """A key of `ROUTE_WORDS` other than "injection", if the cell names one route.

    >>> [route_of(cell) for cell in ("IV Piggyback", "PO/NG", "Both eyes", "IV or PO")]
    ['iv', 'oral', 'local', None]
    """
    return _route_of(as_text(cell)[:200])


@lru_cache(maxsize=256)
def _route_of(text: str) -> str | None:
    words = [each for each in words_in(text) if each not in _OF_A_ROUTE]
    if words == ["im"]:
        return "absorbed"
    routes = routes_in(words)
    if unknown_in_dose(words) or "im" in words or (routes == {"injection"} and words[0].startswith("inj")):
        return None
    return one_route(routes)


_OF_A_ROUTE = words_of(
    """central peripheral left right both each line feeding route voie vía use anvendelse användning bruk
    gebruik Anwendung uso"""
)


def read_route(cell: Cell) -> Literal["iv", "oral"]:
    """Of a regimen."""
    route = route_of(cell)
    if route not in ("iv", "oral"):
        raise PKError(f'the route {quoted(cell)} is not known. Enter "iv" or "oral".')
    return "iv" if route == "iv" else "oral"


def one_route(routes: frozenset[str]) -> str | None:
    """A lock is put into a vein's line, and a vial for injection may be drunk. Other pairs disagree."""
    if "lock" in routes:
        return "lock"
    stated = routes - {"injection"} or {"iv" for _ in routes}
    return next(iter(stated)) if len(stated) == 1 else None


read_steady_state = one_of({**YES_NO, "ss": True, "steady state": True}, "steady state", "yes or no")
