"""The words that headers are made of, so that "Admin Dt Tm" and "Toedieningstijd" are "administration time".

A header is known this way only if every word of it is. "Result time" and "last dose time" stay unknown.
"""

from __future__ import annotations

import re

from bayespk_xl.cells.values.words import meanings, word

_MEANINGS = meanings(
    {
        "time": "time, tm, datetime, dttm, dtm, instant, timestamp, Zeit, Uhrzeit, Zeitpunkt, heure, tijd, "
        "tijdstip, tid, tidpunkt, tidspunkt, hora, ora, orario",
        "date": "date, dt, Datum, dato, fecha, data",
        "given": "given, admin, adm, administered, administration, administrations, verabreicht, "
        "verabreichte, Verabreichung, Verabreichungs, Gabe, Applikations, toedien, toediening, toedienings, "
        "toegediend, toegediende, administrerings, administrasjons, administré, administrée, administración, "
        "administrada, somministrazione, somministrata, performed, utdelad",
        "collected": "collected, collection, collect, coll, drawn, draw, sampled, sampling, Abnahme, "
        "Entnahme, prélèvement, prélevé, afname, provtagnings, prøvetakings, prøvetagnings, extracción, "
        "prelievo",
        "specimen": "specimen, specimn, spec, sample, Proben, muestra, campione",
        "taken": "taken",
        "start": "start, begin, Beginn, début, inicio, inizio",
        "end": "end, stop, Ende, fin, eind, slut, fine",
        "amount": "dose, dosage, amount, amt, Dosis, dos, dosering, Menge",
        "route": "route, rte, Weg, vej, vei, väg, voie, vía",
        "status": "status, statut, état, estado, stato",
        "duration": "duration, dur, Dauer, durée, duur, duración, durata",
        "result": "result, rslt",
        "value": "value, val",
        "numeric": "numeric, num",
    }
)
_JOINING = frozenset(word("of and at on MAR med medication task der und de du d et le van en di e y").split())
_PART = re.compile("|".join(sorted(_MEANINGS, key=len, reverse=True)))


def header_meaning(header: str, least_words: int = 1) -> frozenset[str] | None:
    """What a header says, whatever the order and language of its words.

    >>> header_meaning("Data di prelievo") == header_meaning("COLL_DT"), header_meaning("Last dose time")
    (True, None)
    """
    words = word(re.sub(r"(?<=[a-zé])(?=[A-Z])", " ", header)).split()
    telling = [each for each in words if each not in _JOINING]
    parts = [part for each in telling for part in _PART.findall(each)]
    if not parts or "".join(parts) != "".join(telling) or max(len(words), len(parts)) < least_words:
        return None
    meaning = {_MEANINGS[each] for each in parts}
    if "collected" in meaning:
        meaning -= {"specimen"}
    return frozenset(meaning - {"date"} if "time" in meaning else meaning)
