"""One sync. Every step can be interrupted and repeated."""

from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import batched

from afterwit.model.events import text_hash
from afterwit.model.progress import Progress
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store
from afterwit.team.connection import Connection
from afterwit.team.errors import ServerOffline
from afterwit.team.intake import Intake
from afterwit.team.ledger import Ledger
from afterwit.team.server_graph import ServerGraph
from afterwit.team.server_log import BATCH_ROWS, Head, LogReplaced, Mark, ServerLog

_MOST_ROUNDS = 8
_PURGED = "SELECT id FROM gone WHERE why = 'purged' AND scope = 'team'"
# Damage is reported once, and text that a second voided purge erased is new damage.
_TIMES_PURGED = """
    SELECT count(*) FROM parts AS other CROSS JOIN events AS purge USING (position)
    WHERE other.subject = parts.subject AND purge.type = 'purge'
"""
_SINCE = "position > ?1 AND position <= ?2 AND +team = ?3"


class Sync:
    def __init__(self, store: Store, connection: Connection, progress: Progress) -> None:
        self._store = store
        self._connection = connection
        self._progress = progress
        self._ledger = Ledger(store)
        self._intake = Intake(store, self._ledger)
        self._log = ServerLog(connection, store.team_id)
        self._graph = ServerGraph(connection, store, self._log)
        self.pushed = 0
        self.found_it_replaced = False

    @property
    def pulled(self) -> int:
        return self._intake.added

    def run(self, before_push: Callable[[], None], *, full: bool = False) -> None:
        if full and self._log.head():
            self._log.establish()
        for _ in range(_MOST_ROUNDS):
            with suppress(LogReplaced):
                if self._round(before_push):
                    return
        raise ServerOffline("The server's data kept changing during the sync. Try again shortly.")

    def _round(self, before_push: Callable[[], None]) -> bool:
        """False if it has to be done again."""
        # Pulling first tells what the server has, and which text was purged and must not be sent.
        head = self._pull()
        before_push()
        if self._push(head):
            head = self._pull()
            self._confirm_the_rest()
        if self.pushed or self.pulled:
            self._retry_unreadable()
        self._ledger.settle()

        checked, newest = self._ledger.state.checked, self._store.log.count()
        self._ledger.note_damage(self._missing_since(checked, newest))
        if damage := self._ledger.new_damage():
            self._log.ask_for_repair(damage[:BATCH_ROWS])
            with self._store.transaction():
                self._ledger.note_damage_reported()
                self._ledger.rewind("")
            return False
        self._graph.update(Head(head.epoch, self._ledger.state.position), self._progress)
        if self._erase(self._purged_since(checked, newest)):
            return False  # this copy may have put back text that someone else purged just now
        if self._ledger.state.has_traces and self._connection.drop_traces(
            self._log.name, self._graph.name
        ):
            self._ledger.update(has_traces=False)
        self._ledger.update(checked=newest)
        return True

    def _pull(self) -> Head:
        head, state = self._log.head(), self._ledger.state
        if head is None:
            self.found_it_replaced |= bool(state.epoch)
            self._log.establish()
            raise LogReplaced
        if head.epoch != state.epoch:
            self._ledger.rewind(head.epoch)
            state = self._ledger.state
        mark = Mark(state.position, state.batch)
        try:
            for rows in self._log.rows_after(mark, head.last):
                self._intake.advance(mark, rows)
                mark = rows[-1].mark
                done, total = mark.position - state.position, head.last - state.position
                self._progress("Receiving", done, total)
        except LogReplaced:
            self.found_it_replaced = True
            self._ledger.rewind(head.epoch)
            raise
        if head.last < mark.position:  # the counter was set back, so new rows would go unread
            self._log.establish()
            raise LogReplaced
        return head

    def _push(self, head: Head) -> bool:
        total, done = len(self._ledger.unsent_ids()), 0
        for size in self._log.append(head, self._ledger.unsent()):
            done += size
            self.pushed += size
            self._progress("Sending", done, max(done, total))
        return done > 0

    def _confirm_the_rest(self) -> None:
        """The server skips an event that it has, so a pull does not bring that one back."""
        for ids in batched(self._ledger.unsent_ids(), BATCH_ROWS):
            self._intake.take(self._log.rows_of(ids, self._ledger.state.position))

    def _retry_unreadable(self) -> None:
        """A row's clock may have been too far ahead, or its format too new, when it was read."""
        before = -1
        while self.pulled > before and (unreadable := self._ledger.unreadable()):
            before = self.pulled
            for batch in batched(unreadable, BATCH_ROWS):
                self._intake.take(self._log.rows_at([position for position, _ in batch]))
        self._store.finish_purges()

    def _missing_since(self, checked: int, newest: int) -> list[str]:
        """Members' events that lack a predecessor, or a part that no purge accounts for."""
        query, team = self._store.database.query, self._store.team_id
        if query(
            f"SELECT 1 FROM events WHERE {_SINCE} AND +type GLOB 'team.*'", (checked, newest, team)
        ):
            checked = 0  # a purge that was carried out may have lost its authority
        matters = f"{_SINCE} AND (person != '' OR type GLOB 'team.*')"
        rows = query(
            f"SELECT id || ({_TIMES_PURGED}) FROM events JOIN parts USING (position) "
            f"WHERE {matters} AND body IS NULL AND subject NOT IN ({_PURGED}) "
            f"UNION SELECT previous FROM events later WHERE {matters} AND previous != '' "
            "AND NOT EXISTS (SELECT 1 FROM events WHERE id = later.previous)",
            (checked, newest, team),
        )
        return [f"event {text_hash(event)}" for (event,) in rows]

    def _purged_since(self, checked: int, newest: int) -> list[str]:
        rows = self._store.database.query(
            "SELECT DISTINCT subject FROM events CROSS JOIN parts USING (position) "
            f"WHERE {_SINCE} AND subject IN ({_PURGED})",
            (checked, newest, self._store.team_id),
        )
        return [subject for (subject,) in rows]

    def _erase(self, purged: Collection[str]) -> bool:
        if not purged:
            return False
        had_traces = self._ledger.state.has_traces
        self._ledger.update(has_traces=True)  # first, in case this is interrupted
        erased = self._store.log.select(
            f"+team = ? AND position IN (SELECT position FROM parts WHERE subject IN {EACH})",
            (self._store.team_id, listed(purged)),
        )
        changed = self._log.overwrite(erased) + self._graph.delete(purged)
        self._ledger.update(has_traces=had_traces or changed > 0)
        return changed > 0
