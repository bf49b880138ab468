"""Takes the server's rows into the store, and notes those that are junk, altered or missing."""

from collections.abc import Sequence
from itertools import pairwise

from afterwit.model.changes import Rejection
from afterwit.model.events import Event, InvalidEvent, from_wire, text_hash
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store
from afterwit.team.ledger import Ledger
from afterwit.team.server_log import LogReplaced, Mark, Row


class Intake:
    def __init__(self, store: Store, ledger: Ledger) -> None:
        self._store = store
        self._ledger = ledger
        self.added = 0

    def advance(self, after: Mark, rows: Sequence[Row]) -> None:
        """The rows and the cursor are saved together, so an interruption loses neither."""
        with self._store.transaction():
            state = self._ledger.state
            if (state.position, state.batch) != after:
                raise LogReplaced  # here, a backup was restored meanwhile
            self.take(rows)
            positions = [after.position, *(row.mark.position for row in rows)]
            # A row that is missing, or slipped in where earlier readers did not see it.
            odd = [f"row {a + 1} is {b}" for a, b in pairwise(positions) if b != a + 1]
            self._ledger.note_damage(odd)
            self._ledger.update(position=rows[-1].mark.position, batch=rows[-1].mark.batch)
        self._store.finish_purges()

    def take(self, rows: Sequence[Row]) -> None:
        with self._store.transaction():
            self._ledger.take_unreadable([row.mark.position for row in rows])
            parsed = self._parsed(rows)
            known = self._store.log.known([event.id for _, event in parsed])
            receipt = self._store.receive(event for _, event in parsed)
            self.added += receipt.added
            reasons = {why.event: why.reason for why in receipt.invalid}
            # The store does not look twice at an id that it has, so such copies are compared.
            doubtful = listed(known | reasons.keys())
            own = {e.id: e for e in self._store.log.select(f"id IN {EACH}", (doubtful,))}
            whole = []
            for row, event in parsed:
                copy = own.get(event.id, None if event.id in reasons else event)
                if copy is None or _differ(event, copy):
                    reason = reasons.get(event.id, "it is an altered copy of a signed event")
                    self._reject(row, Rejection(event.id, event.header.author, reason))
                elif row.event == event.id and not _lacks_parts(event, copy):
                    whole.append(event.id)
            self._ledger.note_stored(whole)

    def _parsed(self, rows: Sequence[Row]) -> list[tuple[Row, Event]]:
        team, parsed = self._store.team_id, []
        for row in rows:
            try:
                event = from_wire(row.text)
                if event.header.team != team:
                    raise InvalidEvent("it belongs to no team or to another")
                parsed.append((row, event))
            except InvalidEvent as error:
                self._reject(row, Rejection(text_hash(row.text), "", str(error)[:200]))
        return parsed

    def _reject(self, row: Row, why: Rejection) -> None:
        self._ledger.note_unreadable(row.mark.position, why)
        self._ledger.note_damage([f"row {row.mark.position}"])  # it may have been a real one


def _differ(theirs: Event, own: Event) -> bool:
    return (
        theirs.signature != own.signature
        or len(theirs.parts) != len(own.parts)
        or any(
            (a.subject, a.hash) != (b.subject, b.hash) or len({a.body, b.body} - {None}) > 1
            for a, b in zip(theirs.parts, own.parts, strict=True)
        )
    )


def _lacks_parts(theirs: Event, own: Event) -> bool:
    return any(a.body is None and b.body for a, b in zip(theirs.parts, own.parts, strict=True))
