"""What readers make of files, before any of it meets the store."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from afterwit.model.guards import Guard

type DateOrder = Literal["dmy", "mdy"]
type ColumnRole = Literal[
    "id",
    "key",
    "title",
    "description",
    "error",
    "cause",
    "rule",
    "prevention",
    "verification",
    "cues",
    "guards",
    "component",
    "project",
    "tags",
    "status",
    "resolution",
    "priority",
    "created",
    "url",
]


class ReadOptions(Struct, frozen=True, kw_only=True):
    """A person's corrections to what readers would guess."""

    # A role's column, by its header. An empty header leaves the role without a column.
    columns: Mapping[ColumnRole, str] = field(default_factory=dict)
    date_order: DateOrder | None = None


class FoundFailure(Struct, frozen=True, kw_only=True):
    """One failure as a file tells it, with its lesson when the file states one."""

    format: str
    title: str
    source_id: str = ""
    key: str = ""
    """A tracker's second name for it, such as OPS-7 beside the id 10007."""
    line: int = 0
    url: str = ""
    occurred: datetime | None = None
    error: str = ""
    text: str = ""
    component: str = ""
    project: str = ""
    tags: tuple[str, ...] = ()
    status: str = ""
    resolution: str = ""
    priority: str = ""
    cause: str = ""
    rule: str = ""
    prevention: str = ""
    verification: str = ""
    applicability: str = ""
    counterexamples: str = ""
    cues: tuple[str, ...] = ()
    guards: tuple[Guard, ...] = ()
    cause_layer: str = ""
    failure_mode: str = ""
    # Set when the error itself is the identity, whichever file or test it turns up in.
    fingerprint: str = ""
    occurrences: int = 1

    @property
    def is_lesson(self) -> bool:
        return bool(self.cause or self.rule or self.prevention)


class Omission(Struct, frozen=True):
    """A file, or from `line` on a part of it, that is left out."""

    reason: str
    line: int = 0


UNFILLED = Omission("its title is a template's placeholder. To import it, give it a title")


class Remark(Struct, frozen=True):
    """Something to know about a file whose records are imported all the same."""

    text: str


class TableLayout(Struct, frozen=True):
    """The headers of a table, and the one that was chosen for each role."""

    headers: tuple[str, ...]
    columns: Mapping[ColumnRole, str]


type Finding = FoundFailure | Omission | Remark | TableLayout
type Findings = Iterator[Finding]
