"""What the insights say. Every figure names the records behind it."""

from typing import Protocol

from msgspec import Struct

from afterwit.text.phrases import counted

DAY = 86_400


class Finding(Struct, frozen=True, kw_only=True):
    """One bar of a chart."""

    title: str
    value: float
    detail: str = ""
    ids: tuple[str, ...] = ()
    query: str = ""
    """The text of a search that found nothing."""
    queue: str = ""
    """The review queue that it counts."""
    problem: str = ""
    """The id of the problem that it is about."""
    view: str = ""
    """The list of problems that it counts: a key of `PROBLEM_VIEWS`."""


class Headline(Struct, frozen=True):
    """A finding as a sentence, and what to do about it."""

    text: str
    action: str
    finding: Finding
    writes_lesson: bool = False


class Trend(Struct, frozen=True, kw_only=True):
    """The failures of one component, or of one cluster of those that name none."""

    title: str
    counts: tuple[int, ...]
    """One for each step between `Overview.step_times`."""
    ids: tuple[tuple[str, ...], ...]


class Overview(Struct, frozen=True, kw_only=True):
    """The insights of one period, ranked. `health` is as of `until`."""

    since: float
    until: float
    failures: tuple[str, ...]
    failures_before: int | None
    """In the period of the same length before this one; None for all time."""
    new_lessons: tuple[Finding, ...]
    recurring: tuple[Finding, ...]
    """Problems with no lesson, by how often each struck."""
    came_back: tuple[Finding, ...]
    unanswered: tuple[Finding, ...]
    helped: tuple[Finding, ...]
    health: tuple[Finding, ...]
    step_times: tuple[float, ...]
    trends: tuple[Trend, ...]
    worst: tuple[Finding, ...] = ()
    """The first five open problems that struck in the period; the value is the cost."""
    caught: tuple[Finding, ...] = ()
    """By guards on this machine, in all time."""
    headlines: tuple[Headline, ...] = ()
    """At most three, the most urgent first."""
    undated: int = 0
    """Imported failures that state no date. They count in all time alone, and in no trend."""


class Waiting(Protocol):
    """An open item of `Memory.review.items()`."""

    @property
    def queue(self) -> str: ...
    @property
    def since(self) -> float: ...


def ranked(findings: list[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: -finding.value))


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def age(seconds: float) -> str:
    days = int(seconds // DAY)
    if days >= 365:
        return counted(days // 365, "year")
    if days >= 30:
        return counted(days // 30, "month")
    return counted(days, "day") if days > 0 else "under a day"


def last_seen(at: float, now: float, count: int) -> str:
    if not at:
        return "no date"
    when = f"{age(now - at)} ago" if now - at >= DAY else "in the past day"
    return f"latest {when}" if count > 1 else when
