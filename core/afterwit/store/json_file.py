"""A small, versioned, owner-only JSON file of named values."""

from pathlib import Path
from typing import Any

import msgspec

from afterwit.model.errors import Failed
from afterwit.store.home import write_private

_FORMAT = 1


class JsonFile:
    """Read anew on each access, since other processes write it too."""

    def __init__(self, path: Path, *, way_out: str = "Correct it or delete it.") -> None:
        self.path = path
        self._way_out = way_out

    def get(self, name: str, default: Any = None) -> Any:
        return self._read().get(name, default)

    def set(self, name: str, value: object) -> None:
        """None removes the name."""
        values = self._read() | {name: value}
        kept = {key: item for key, item in values.items() if item is not None}
        write_private(self.path, msgspec.json.format(msgspec.json.encode(kept)) + b"\n")

    def _read(self) -> dict[str, Any]:
        try:
            values = msgspec.json.decode(self.path.read_bytes(), type=dict[str, Any])
        except FileNotFoundError:
            return {"format": _FORMAT}
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise Failed(f"Cannot read {self.path}: {error}. {self._way_out}") from error
        if values.setdefault("format", _FORMAT) != _FORMAT:
            raise Failed(f"A newer Afterwit wrote {self.path}. Upgrade Afterwit to read it.")
        return values
