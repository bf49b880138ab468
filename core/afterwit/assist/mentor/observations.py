"""What the bank holds. Counts and trends are computed here, and never by a model."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from afterwit.assist.mentor.citations import Answer
from afterwit.assist.mentor.kinds import is_one_mistake, study_topic
from afterwit.assist.mentor.languages import UNKNOWN

type Trend = Literal["new", "rising", "steady", "falling", "quiet"]
type AdviceResult = Literal["open", "accepted", "revised", "failed"]

RECURRING = 3
"""The meeting from which an error counts as a habit."""
WEEK = 7 * 24 * 3600
_WEEKS_CHARTED = 8


class Encounter(Struct, frozen=True, kw_only=True):
    """One time that the person met an error."""

    id: int
    observation_id: str
    session: str
    at: float
    text: str
    headline: str
    language: str
    kind: str
    lesson_id: str = ""
    """The lesson that recall put first for it."""


class Advice(Answer, frozen=True, kw_only=True):
    """One question, the mentor's answer, and whether that worked."""

    id: int
    session: str
    at: float
    question: str
    observation_id: str = ""
    notice: str = ""
    """What the store has to say first, such as that this is the third time."""
    result: AdviceResult = "open"
    note: str = ""
    """What the person did instead, or why the advice counts as failed."""
    ending: Literal["answered", "offline", "stopped", "error"] = "answered"
    error: str = ""
    """Why Gemini did not answer, or did not finish."""
    caveat: str = ""
    """What to know about an answer that did arrive."""


class Observation(Struct, frozen=True, kw_only=True):
    """The encounters that are one mistake."""

    id: str
    title: str
    kind: str
    languages: tuple[str, ...]
    count: int
    sessions: int
    trend: Trend
    weekly: tuple[int, ...]
    """Encounters in each of the last weeks, oldest first."""
    study: str
    evidence: tuple[Encounter, ...]
    """Newest first."""
    advice: tuple[Advice, ...] = ()
    """Newest first."""
    lesson_id: str = ""
    """The team lesson that was proposed from it."""

    @property
    def tally(self) -> str:
        times = "once" if self.count == 1 else f"{self.count} times"
        across = "in 1 session" if self.sessions == 1 else f"across {self.sessions} sessions"
        return times if self.count == 1 else f"{times} {across}"

    @property
    def recurring(self) -> bool:
        return self.count >= RECURRING


def observe(
    encounters: Sequence[Encounter], advice: Sequence[Advice], lesson_id: str, now: float
) -> Observation:
    """Sum up the encounters of one observation, which come newest first."""
    kind = Counter(each.kind for each in encounters).most_common(1)[0][0]
    languages = Counter(each.language for each in encounters if each.language != UNKNOWN)
    weeks_ago = Counter(max(0, int((now - each.at) // WEEK)) for each in encounters)
    return Observation(
        id=encounters[0].observation_id,
        title=kind.capitalize() if is_one_mistake(kind) else encounters[-1].headline,
        kind=kind,
        languages=tuple(language for language, _ in languages.most_common()),
        count=len(encounters),
        sessions=len({each.session for each in encounters}),
        trend=_trend(weeks_ago),
        weekly=tuple(weeks_ago[week] for week in reversed(range(_WEEKS_CHARTED))),
        study=study_topic(kind),
        evidence=tuple(encounters),
        advice=tuple(advice),
        lesson_id=lesson_id,
    )


def _trend(weeks_ago: Counter[int]) -> Trend:
    """The last two weeks against the two before."""
    recent, earlier = weeks_ago[0] + weeks_ago[1], weeks_ago[2] + weeks_ago[3]
    if not recent:
        return "quiet"
    if recent == weeks_ago.total():
        return "new"
    if recent == earlier:
        return "steady"
    return "rising" if recent > earlier else "falling"
