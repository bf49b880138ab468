"""Takes the server's rows into the store, and notes those that are junk or altered."""

from collections.abc import Collection, Sequence

import msgspec

from afterwit.model.changes import Rejection
from afterwit.model.events import Event, InvalidEvent, NewerEvent, from_wire, text_hash, verify
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store
from afterwit.team.ledger import Ledger
from afterwit.team.server_log import LogReplaced, Mark, Row


class _Signed(msgspec.Struct):
    header: str


class Intake:
    def __init__(self, store: Store, ledger: Ledger) -> None:
        self._store = store
        self._ledger = ledger
        self._rejected_before: set[str] = set()
        self.just_sent: set[str] = set()
        """Their signatures are not checked as they come back unchanged, which halves a push."""
        self.added = 0
        self.rejected: set[str] = set()
        """What was new to this store among the rows that it could not take."""
        self.junk: set[int] = set()
        """Positions of rows that nobody will ever be able to take."""

    def rewind(self, epoch: str) -> None:
        self._rejected_before |= {why.event for why in self._ledger.unreadable()}
        self.junk.clear()
        self.just_sent.clear()
        self._ledger.rewind(epoch)

    def advance(self, after: Mark, rows: Sequence[Row]) -> None:
        """The rows and the cursor are saved together, so an interruption loses neither."""
        with self._store.transaction():
            state = self._ledger.state
            if (state.position, state.batch) != after:
                raise LogReplaced  # here, a backup was restored meanwhile
            digest = state.digest
            for row, event in zip(rows, self.take(rows), strict=True):
                digest = text_hash(f"{digest} {row.event} {event}")
            last = rows[-1].mark
            self._ledger.update(position=last.position, batch=last.batch, digest=digest)
        self._store.finish_purges()

    def take(self, rows: Sequence[Row]) -> list[str]:
        """The id of the event in each row, or "" for junk. Every member finds the same."""
        with self._store.database.transaction(joins=True):
            positions = [row.mark.position for row in rows]
            self._rejected_before |= self._ledger.take_unreadable(positions)
            ids: dict[Row, str] = {}
            parsed: list[tuple[Row, Event]] = []
            for row in rows:
                try:
                    parsed.append((row, self._parse(row)))
                except InvalidEvent as error:
                    self._reject(row, Rejection(text_hash(row.text), "", str(error)[:200]))
                    if isinstance(error, NewerEvent):
                        ids[row] = text_hash(msgspec.json.decode(row.text, type=_Signed).header)
            ids |= self._receive(parsed)
            self.junk |= {row.mark.position for row in rows if row not in ids}
        return [ids.get(row, "") for row in rows]

    def _parse(self, row: Row) -> Event:
        event = from_wire(row.text)
        if event.header.team != self._store.team_id:
            raise InvalidEvent("it belongs to no team or to another")
        return event

    def _receive(self, parsed: Sequence[tuple[Row, Event]]) -> dict[Row, str]:
        known = self._store.log.known([event.id for _, event in parsed])
        receipt = self._store.receive(event for _, event in parsed)
        self.added += receipt.added
        reasons = {why.event: why.reason for why in receipt.invalid}
        # The store does not look twice at an id that it has, so such copies are checked here.
        doubtful = known | reasons.keys()
        own = {e.id: e for e in self._store.log.select(f"id IN {EACH}", (listed(doubtful),))}
        genuine, whole, early = {}, [], []
        for row, event in parsed:
            is_echo = event.id in self.just_sent and event == own.get(event.id)
            if event.id in doubtful and not is_echo and (fault := _fault(event)):
                self._reject(row, Rejection(event.id, event.header.author, fault))
                continue
            genuine[row] = event.id
            copy = own.get(event.id, None if event.id in reasons else event)
            if copy is None:
                self._reject(row, Rejection(event.id, event.header.author, reasons[event.id]))
                early.append(row.mark.position)
            elif row.event == event.id and not _lacks_parts(event, copy):
                whole.append(event.id)
        self._ledger.note_stored(whole)
        self._note_early(early, [row.mark.position for row, _ in parsed])
        if self._store.log.incomplete(known):  # what was sent to fill a gap did not fill it
            self._ledger.update(checked=0)
        return genuine

    def _note_early(self, early: Collection[int], among: Collection[int]) -> None:
        before = self._ledger.state.early
        if before or early:
            self._ledger.update(early=before.difference(among).union(early))

    def _reject(self, row: Row, why: Rejection) -> None:
        self._ledger.note_unreadable(row.mark.position, why)
        if why.event not in self._rejected_before:
            self.rejected.add(why.event)


def _fault(event: Event) -> str:
    try:
        verify(event)
    except InvalidEvent as error:
        return str(error)
    return ""


def _lacks_parts(theirs: Event, own: Event) -> bool:
    return any(a.body is None and b.body for a, b in zip(theirs.parts, own.parts, strict=True))
