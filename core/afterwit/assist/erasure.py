"""Carries a purge into the assistants' own files, which quote records."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from afterwit.assist.gemini.sent import SentLog
from afterwit.assist.mentor.bank import Bank
from afterwit.store.home import Home


def erase_mentions(home: Path, record_ids: Collection[str]) -> None:
    sent, bank = SentLog(Home(home)), Bank(Home(home))
    with closing(sent.database), closing(bank.database):
        # Any request may quote a run's output or a lesson, so none is kept.
        sent.clear()
        if bank.database.path.exists():
            bank.erase_mentions(record_ids)
