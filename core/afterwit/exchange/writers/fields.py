"""A record's fields as plain text, the same in every export."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct, json, structs

from afterwit.model.progress import Progress
from afterwit.model.records import Record, Stored
from afterwit.store.store import Store

_INTERNAL = {"source_digest", "check_hash", "machine", "run"}


def each_record(
    store: Store, record_types: Sequence[type[Record]], progress: Progress
) -> Iterator[Stored[Any]]:
    total = sum(map(store.count, record_types))
    records = (stored for record_type in record_types for stored in store.all(record_type))
    for done, stored in enumerate(records):
        progress("Exporting", done, total)
        yield stored


def field_names(record_type: type[Record]) -> list[str]:
    """Those that hold content. The fields that hold ids are exported as edges."""
    hidden = _INTERNAL | {reference.field for reference in record_type.references}
    return [name for name in record_type.__struct_fields__ if name not in hidden]


def text_fields(record: Record) -> dict[str, str]:
    """The fields that are filled in."""
    texts = {name: _text(name, getattr(record, name)) for name in field_names(type(record))}
    return {name: text for name, text in texts.items() if text}


def _text(name: str, value: object) -> str:
    if name == "guards":  # as a plain lesson file has them, so that `import` reads them
        return json.encode(value).decode() if value else ""
    if isinstance(value, Struct):
        value = structs.asdict(value)
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_text(key, item)}" for key, item in value.items() if item)
    if isinstance(value, tuple | list):
        return ("\n" if name == "cues" else ", ").join(_text(name, item) for item in value)
    if name.endswith("_at") and isinstance(value, int | float):
        return _moment(value)
    return "" if value is None or (name, value) == ("duration", 0) else str(value)


def _moment(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds") if seconds else ""
    except (OverflowError, OSError, ValueError):
        return ""
