"""What a focus shows. It knows nothing of Qt."""

from dataclasses import dataclass, field
from typing import NamedTuple

from afterwit_desktop.theme.colors import Tone

type Badge = tuple[str, Tone]


@dataclass(frozen=True)
class Step:
    """A card. Columns run from cause to effect."""

    key: str
    """The id of its record, if it has one."""
    icon: str
    heading: str
    text: str
    column: int
    row: int
    rows: int = 1
    notes: tuple[tuple[str, str], ...] = ()
    """Further passages, each with its label or with none."""
    quote: str = ""
    """An error or a command."""
    badges: tuple[Badge, ...] = ()
    tone: Tone = "neutral"
    record: str = ""
    """What a click opens."""
    leads_on: bool = False
    """Its record has a story of its own, which a click tells."""


class Link(NamedTuple):
    source: str
    label: str
    target: str
    tone: Tone = "neutral"


class Moment(NamedTuple):
    at: float
    record: str
    title: str
    is_return: bool = False


@dataclass
class Story:
    question: str
    title: str
    steps: list[Step] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    moments: list[Moment] = field(default_factory=list)
    """When the failure struck."""
    count: int = 0
    """How often it struck. A moment may stand for many repeats."""
    lesson_at: float = 0
    lesson: str = ""
    failure: str = ""
    """The latest one."""
    left_out: list[str] = field(default_factory=list)


MISSING_LESSON = "missing lesson"
PROPOSED_RULE = "proposed rule"
