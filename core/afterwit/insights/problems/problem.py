"""A problem, as the lists, the graph and the digest show it, and how it follows from failures."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from afterwit.insights.problems.severity import COST_OF_MINUTE
from afterwit.insights.report import DAY

type Status = Literal["returned", "needs_lesson", "covered", "ignored"]
type Strike = tuple[float, int]
"""When something happened, and how often."""

TREND_DAYS = 28

# Design choices, in units of one occurrence.
_COST_OF_PERSON = 2
# How far beyond chance a rise has to be: three after none, or ten after four.
_DEVIATIONS = 1.5
_PLACES = {"returned": 0, "needs_lesson": 0, "covered": 1, "ignored": 2}


class Problem(Struct, frozen=True, kw_only=True, gc=False):
    """The failures that have one cause. Each failure is in exactly one problem."""

    id: str
    """The same for everyone who has the same records."""
    title: str
    failures: tuple[str, ...]
    """The latest first."""
    source_ids: tuple[str, ...] = ()
    """One for each failure."""
    count: int
    """How often it struck. One failure may stand for many repeats in a log."""
    cost: float
    severity: str = ""
    """What its gravest report says, such as "Blocker" or "9 h outage". Often empty."""
    first_seen: float
    last_seen: float
    """Both are 0 if none of its failures has a date."""
    strikes: tuple[Strike, ...] = ()
    """When and how often, the earliest first, without those that have no date."""
    status: Status = "needs_lesson"
    lessons: tuple[str, ...] = ()
    """Those in force, the latest first."""
    has_guard: bool = False
    covered_since: float = 0
    """The time of its latest lesson, or when someone last marked it as handled."""
    returns: tuple[str, ...] = ()
    """The failures that struck after that."""
    is_growing: bool = False
    people: tuple[str, ...] = ()
    """The names of those who recorded it."""
    seconds_lost: float = 0
    component: str = ""
    assignee: str = ""
    assigned_by_way_of: tuple[str, ...] = ()
    """The failures to give `Review.assign`, to assign the whole problem."""

    @property
    def is_open(self) -> bool:
        return self.status in ("returned", "needs_lesson")


PROBLEM_VIEWS: dict[str, Callable[[Problem], bool]] = {
    "open": lambda problem: problem.is_open,
    "recurring": lambda problem: problem.status == "needs_lesson" and problem.count > 1,
    "needs_lesson": lambda problem: problem.status == "needs_lesson",
    "returned": lambda problem: problem.status == "returned",
    "covered": lambda problem: problem.status == "covered",
    "ignored": lambda problem: problem.status == "ignored",
    "all": lambda _: True,
}
"""The lists that triage offers."""


class Cover(Struct, frozen=True, array_like=True, gc=False):
    """A lesson in force."""

    since: float
    lesson: str
    has_guard: bool
    recorded_at: float


class Member(Struct, frozen=True, array_like=True, gc=False):
    """What a problem needs of one failure."""

    id: str
    source_id: str
    key: str
    title: str
    component: str
    is_shared: bool
    extra_cost: float
    """By what kind of report it is. It is negative for what may be a mere chore."""
    severity: str
    may_return: bool
    """Not if only a check brought it about, on purpose, or a document with no date tells of it."""
    strikes: tuple[Strike, ...]
    """One that has no date stands at the time of its import."""
    dated: tuple[Strike, ...]
    authors: tuple[str, ...]
    seconds_lost: float
    covers: tuple[Cover, ...]

    @property
    def last_seen(self) -> float:
        return self.dated[-1][0] if self.dated else 0


class Decided(NamedTuple):
    """What people have said of a problem."""

    title: str = ""
    is_ignored: bool = False
    resolved_at: float = 0


class Setting(NamedTuple):
    now: float
    name_of: Callable[[str], str]
    assignees: Mapping[str, str]
    """By failure."""


def problem_of(
    problem_id: str, members: Sequence[Member], decided: Decided, setting: Setting
) -> Problem:
    members = sorted(members, key=lambda m: (m.last_seen, m.strikes[-1][0], m.id), reverse=True)
    strikes = sorted(strike for one in members for strike in one.strikes)
    dated = sorted(strike for one in members for strike in one.dated)
    covers = {cover for one in members for cover in one.covers}
    lessons = sorted(covers, key=lambda cover: (cover.since, cover.lesson), reverse=True)
    real = [one for one in members if one.may_return] if lessons else []
    # The first strike is what the lesson was learned from, whichever was written down first.
    since = max(lessons[0].since, decided.resolved_at, strikes[0][0]) if lessons else 0
    # One with no date may be the very failure that an old lesson tells of, imported beside it.
    known = max([since, *(cover.recorded_at for cover in lessons)])
    returns = tuple(m.id for m in real if m.strikes[-1][0] > (since if m.dated else known))
    people = sorted({setting.name_of(author) for one in members for author in one.authors})
    count, seconds = sum(n for _, n in strikes), sum(one.seconds_lost for one in members)
    cost = count + _COST_OF_PERSON * (len(people) - 1) + COST_OF_MINUTE * seconds / 60
    status: Status = "returned" if returns else "covered" if lessons else "needs_lesson"
    assigned = tuple(one.id for one in members if one.id in setting.assignees)
    return Problem(
        id=problem_id,
        title=decided.title or _commonest([one.title for one in members]) or "Untitled",
        failures=tuple(one.id for one in members),
        source_ids=tuple(one.source_id for one in members),
        count=count,
        cost=round(cost + sum(one.extra_cost for one in members), 2),
        severity=max(members, key=lambda one: one.extra_cost).severity,
        first_seen=dated[0][0] if dated else 0,
        last_seen=members[0].last_seen,
        strikes=tuple(dated),
        status="ignored" if decided.is_ignored else status,
        lessons=tuple(cover.lesson for cover in lessons),
        has_guard=any(cover.has_guard for cover in lessons),
        covered_since=since,
        returns=returns,
        is_growing=_is_growing(dated, setting.now),
        people=tuple(people),
        seconds_lost=seconds,
        component=_commonest([one.component for one in members]),
        assignee=setting.assignees[assigned[0]] if assigned else "",
        assigned_by_way_of=assigned or (max(members, key=lambda one: one.is_shared).id,),
    )


def rank(problem: Problem) -> tuple[int, float, float, str]:
    """Open problems first, by cost. Growing doubles it, and so does coming back."""
    weight = problem.cost * (1 + problem.is_growing) * (1 + (problem.status == "returned"))
    return _PLACES[problem.status], -weight, -problem.last_seen, problem.id


def _is_growing(strikes: Sequence[Strike], now: float) -> bool:
    """One busy day is no trend."""
    if len(strikes) < 2:
        return False
    start = (now // DAY + 1 - TREND_DAYS) * DAY
    recent = [strike for strike in strikes if strike[0] >= start]
    before = sum(count for at, count in strikes if start - TREND_DAYS * DAY <= at < start)
    is_spread = bool(recent) and recent[-1][0] - recent[0][0] >= DAY
    lately = sum(count for _, count in recent)
    return is_spread and lately - before >= _DEVIATIONS * math.sqrt(lately + before)


def _commonest(latest_first: Sequence[str]) -> str:
    """Of equals, the earliest."""
    if len(latest_first) == 1:
        return latest_first[0]
    counts = Counter(filter(None, reversed(latest_first)))
    return max(counts, key=counts.__getitem__, default="")
