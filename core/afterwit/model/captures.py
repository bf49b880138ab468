"""What `remember` keeps beside the graph."""

from typing import Any, ClassVar

from afterwit.model.records import Record


class Capture(Record, frozen=True, kw_only=True):
    """A qualification attempt, kept whether or not it qualified."""

    kind: ClassVar[str] = "capture"

    status: str = ""
    classification: str = ""
    reason_codes: tuple[str, ...] = ()
    request: dict[str, Any] = {}
    """The whole request of a case that did not qualify, so that nothing typed is lost."""
    recorded_by: str = ""
    correction_of: str = ""
    prior_recall: str = ""
    lesson: str = ""
    failure: str = ""


class Repair(Record, frozen=True, kw_only=True):
    """A recommended change. It is no Solution, since nobody has tried it yet."""

    kind: ClassVar[str] = "repair"

    change: str = ""
    verification: str = ""
    confidence: str = "unknown"
    lesson: str = ""
    failure: str = ""


RECORD_TYPES: tuple[type[Record], ...] = (Capture, Repair)
