"""What waits between runs: the files at a command's last failure, and drafts not yet saved."""

import shutil
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from afterwit.model.errors import Failed
from afterwit.sandbox.snapshots import Snapshot
from afterwit.store.home import Home, write_private

_KEPT_SECONDS = 14 * 86_400
_MOST_ITEMS = 100


class LastFailure(Struct, frozen=True):
    attempt: str
    snapshot: Snapshot


class Shelf:
    """A cache: an item that cannot be written or read only means that no draft is offered."""

    def __init__(self, home: Home) -> None:
        self._folder = home.cache / "runs-1"

    def get[T](self, key: str, item_type: type[T]) -> T | None:
        try:
            return msgspec.json.decode(self._path(key).read_bytes(), type=item_type)
        except (OSError, msgspec.DecodeError):
            return None

    def put(self, key: str, item: Struct) -> None:
        with suppress(Failed, OSError):
            write_private(self._path(key), msgspec.json.encode(item))
            dated = sorted((path.stat().st_mtime, path) for path in self._folder.iterdir())
            for rank, (written_at, path) in enumerate(reversed(dated)):
                if rank >= _MOST_ITEMS or written_at < dated[-1][0] - _KEPT_SECONDS:
                    path.unlink()

    def drop(self, key: str) -> None:
        with suppress(OSError):
            self._path(key).unlink()

    def clear(self) -> None:
        """For a purge: the erased text may be in any file that was kept."""
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"
