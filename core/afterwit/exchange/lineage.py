"""What imports wrote to a record, as its history tells."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import msgspec

from afterwit.model.changes import Revision
from afterwit.model.kinds import REMOVED, Fields, defaults
from afterwit.model.records import Record, Stored

IMPORT = "import"
UNDO_IMPORT = "undo import"


def fields_after(record_type: type[Record], steps: Iterable[Revision]) -> Fields:
    fields = dict(defaults(record_type))
    for step in steps:
        fields.update(step.after)
    return fields


def as_last_imported[R: Record](stored: Stored[R], history: Sequence[Revision]) -> Stored[R]:
    """The record without people's edits. An update from this base cannot overwrite them."""
    steps = [step for step in history if step.is_creation or step.action in (IMPORT, UNDO_IMPORT)]
    record_type = type(stored.record)
    record = msgspec.convert(fields_after(record_type, steps), record_type)
    return replace(stored, record=record, revision=steps[-1].event)


def imported_digests(history: Sequence[Revision]) -> list[str]:
    """Every version of a failure that was imported and not undone."""
    digests: list[str] = []
    for step in history:
        digest = step.after.get("source_digest")
        if step.after.get(REMOVED) is False:
            digests = [digest] if digest else digests[-1:]
        elif step.action == UNDO_IMPORT and digest in digests:
            del digests[digests.index(digest) + 1 :]
        elif digest:
            digests.append(digest)
    return digests
