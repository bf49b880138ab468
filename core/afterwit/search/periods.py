"""Phrases such as "last week", as spans of time."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "six": 6, "few": 4}
_UNIT = "|".join(_DAYS)
_COUNT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}"
_PHRASE = re.compile(
    r"(?i)\b(?:(?:from|since|in|during|over) )?(?:the )?(?:"
    r"(?P<day>today|this morning|yesterday|last night)"
    rf"|(?P<which>this|last|past) (?:(?P<count>{_COUNT}) )?(?P<unit>{_UNIT})s?"
    rf"|(?:a )?(?P<ago_count>{_COUNT}) (?P<ago_unit>{_UNIT})s? ago"
    r"|recently)\b"
)
_RECENT_DAYS = 14


class Period(NamedTuple):
    phrase: str
    start: float
    end: float

    def holds(self, moment: float) -> bool:
        return self.start <= moment <= self.end


def period_in(text: str, now: float) -> Period | None:
    """Generous at both ends, as people's memory of when is."""
    found = _PHRASE.search(text)
    if found is None:
        return None
    if found["day"]:
        midnight = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
        is_today = found["day"].lower().startswith("t")
        start = midnight if is_today else midnight - timedelta(days=1)
        is_over = found["day"].lower() == "yesterday" and not found[0].lower().startswith("since")
        return Period(found[0], start.timestamp(), midnight.timestamp() if is_over else now)
    earliest, latest = _days_back(found)
    return Period(found[0], now - earliest * 86_400, now - latest * 86_400)


def _days_back(found: re.Match[str]) -> tuple[float, float]:
    if found["ago_unit"]:
        unit, count = _DAYS[found["ago_unit"].lower()], _number(found["ago_count"])
        return (count + 1) * unit, max(count / 2, 0) * unit
    if not found["unit"]:
        return _RECENT_DAYS, 0
    unit = _DAYS[found["unit"].lower()]
    if found["count"]:
        return _number(found["count"]) * unit, 0
    # "Last week" is the last seven days to some, and the calendar week before this to others.
    return (2 * unit if found["which"].lower() == "last" else unit), 0


def _number(word: str) -> int:
    return _COUNTS.get(word.lower()) or int(word)
