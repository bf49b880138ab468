"""Which checks the user has agreed to run on this machine."""

from afterwit.model.checks import Check, check_hash
from afterwit.store.json_file import JsonFile
from afterwit.store.store import Store


class Consent:
    """Kept by the hash of the content, outside the log.

    An import is signed by the importer, so who signed a check does not tell who wrote it.
    """

    def __init__(self, store: Store) -> None:
        self._file = JsonFile(store.home.path / "consent.json")
        self._now = store.now

    def covers(self, check: Check) -> bool:
        return self._file.get(check_hash(check)) is not None

    def give(self, check: Check) -> None:
        self._file.set(check_hash(check), int(self._now()))
