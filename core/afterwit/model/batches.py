"""The records that let an import be listed and undone."""

from afterwit.model.records import Record

RECORD_TYPES: tuple[type[Record], ...] = ()
