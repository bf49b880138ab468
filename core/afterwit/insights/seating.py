"""Which cluster each record sits in, kept between launches so that the graph holds still."""

import contextlib
from pathlib import Path

import msgspec

from afterwit.insights.clusters import Seating
from afterwit.model.errors import Failed
from afterwit.store.home import write_private

_FORMAT = 1


class _Saved(msgspec.Struct):
    format: int
    clusters: list[list[str]]


def load_seating(path: Path) -> Seating:
    """The file is a cache of ids: one that is damaged or of another format is made anew."""
    try:
        saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
    except (OSError, ValueError, msgspec.DecodeError):
        return []
    return saved.clusters if saved.format == _FORMAT else []


def save_seating(path: Path, seating: Seating) -> None:
    # A full disk costs a stable layout, and must not cost the picture.
    with contextlib.suppress(Failed):
        write_private(path, msgspec.json.encode(_Saved(_FORMAT, seating)))
