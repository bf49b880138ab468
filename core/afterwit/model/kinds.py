"""Every kind of record, and its form as plain JSON values."""

from functools import cache
from typing import Any

import msgspec

from afterwit.model import areas, captures, curation
from afterwit.model.nodes import NODE_TYPES
from afterwit.model.records import Record
from afterwit.model.screenshots import Screenshot
from afterwit.model.triage import Triage

type Fields = dict[str, Any]

_TYPES: tuple[type[Record], ...] = (
    *NODE_TYPES,
    *captures.RECORD_TYPES,
    Screenshot,
    *curation.RECORD_TYPES,
    areas.AreaName,
    Triage,
)
RECORD_TYPES = {record_type.kind: record_type for record_type in _TYPES}
NODE_KINDS = tuple(node_type.kind for node_type in NODE_TYPES)
EDGE_WORDS = {
    "ABOUT": ("About", "Task"),
    "HAS_ATTEMPT": ("Attempt", "For the task"),
    "MADE": ("Made", "Made by"),
    "PROPOSED": ("Tried", "Tried in"),
    "FAILED_WITH": ("Failed with", "Happened in"),
    "RESULTED_IN": ("Resulted in", "Result of"),
    "RETRIED_AS": ("Retried as", "Retry of"),
    "INFORMED_BY": ("Informed by", "Informed"),
    "APPLIES_TO": ("Applies to", "Lesson"),
    "SUPPORTED_BY": ("Supported by", "Supports"),
    "CONTRADICTED_BY": ("Contradicted by", "Contradicts"),
    "PREVENTS": ("Prevents", "Prevented by"),
    "GENERALIZES": ("Generalizes", "Generalized by"),
    "SUPERSEDES": ("Supersedes", "Superseded by"),
    "RELATED": ("Related", "Related"),
}
"""How an edge reads from its source, and from its target."""

REMOVED = "removed"
"""A field of every record. A removed record keeps its history and is hidden from all queries."""


def plain(value: object) -> Any:
    """The value as it comes back from JSON, so that equal values compare equal."""
    return msgspec.json.decode(msgspec.json.encode(value))


@cache
def defaults(record_type: type[Record]) -> Fields:
    return {**plain(msgspec.structs.asdict(record_type())), REMOVED: False}
