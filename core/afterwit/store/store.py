"""The one way in to the log: commit, undo, purge and receive."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.model.authority import Standing, may_decide
from afterwit.model.changes import Change, Create, Rejection, Revision, Update
from afterwit.model.errors import Failed, NotFound, Refused
from afterwit.model.events import CHANGE, DECISION, PURGE, Event, Header
from afterwit.model.kinds import Fields
from afterwit.model.progress import Progress, no_progress
from afterwit.model.records import Scope, Stored
from afterwit.model.roster import NOT_ADMITTED, Roster
from afterwit.store import deltas
from afterwit.store.admission import admit, without_purged_text
from afterwit.store.backups.recovery import refuse_emptied_store
from afterwit.store.credentials import Credentials
from afterwit.store.database import Database
from afterwit.store.deltas import UnsignedPart
from afterwit.store.drafts import Drafts
from afterwit.store.home import Home
from afterwit.store.identity import Identity, default_name
from afterwit.store.journal import Journal
from afterwit.store.json_file import JsonFile
from afterwit.store.log import EACH, MIGRATIONS, Log, listed
from afterwit.store.projection import Index, Projection
from afterwit.store.purges import PURGES_IN_FORCE, note_purges
from afterwit.store.queries import Queries
from afterwit.store.scrubbing import scrub
from afterwit.store.standing import Standings
from afterwit.store.writer import Commit, Writer
from afterwit.text.masking import MASK, mask, mask_value

__all__ = ["Commit", "Receipt", "Store"]

_RECEIVE_BATCH = 2000
_MOST_KINDS_NAMED = 8


class Receipt(NamedTuple):
    added: int
    known: int
    invalid: list[Rejection]
    """Not stored. Those stored that lack authority are in `Store.rejections`."""


class Store(Queries):
    """Safe to share between threads, and between processes on one home folder."""

    def __init__(
        self,
        home: Home,
        *,
        index: Index | None = None,
        on_purge: Callable[[Collection[str]], None] | None = None,
        goes_with: Callable[["Store", str], Collection[str]] | None = None,
        now: Callable[[], float] = time.time,
    ) -> None:
        """`goes_with` names the private records to erase when the team purges one of its own."""
        home.prepare()
        refuse_emptied_store(home)
        self.home = home
        self.now = now
        self.identity = Identity(home)
        self.settings = JsonFile(home.settings)
        self.credentials = Credentials(home)
        self.journal = Journal(home.journal, now)
        self.drafts = Drafts(home.path / "drafts.sqlite3", now)
        self._on_purge = on_purge
        self._goes_with = goes_with
        self._masked: Counter[str] = Counter()
        self._attach(Database(home.store, MIGRATIONS), index)
        if self.database.is_read_only and home.store.exists():
            if not self._projection.is_current():
                self._read_an_updated_copy(index)
        elif not (self._projection.is_current() and self.identity.exists()):
            with self.transaction():
                self._projection.make_current()
                if not self.identity.exists():
                    self.identity.generate()

    def _attach(self, database: Database, index: Index | None) -> None:
        super().__init__(database, Log(database))
        self.standings = Standings(database, self.log)
        self._projection = Projection(database, self.log, index, self._forget_words)
        self._writer = Writer(
            database, self.standings, self._projection, self.identity, lambda: self.now()
        )

    def _read_an_updated_copy(self, index: Index | None) -> None:
        """For a read-only store whose tables an earlier release made."""
        import tempfile

        original = self.database
        self._copy_folder = tempfile.TemporaryDirectory(prefix="afterwit-")
        self._attach(Database(Home(Path(self._copy_folder.name)).store, MIGRATIONS), index)
        with (
            original.explaining(),
            self.database.connection.backup("main", original.connection, "main") as copy,
        ):
            copy.step()
        original.close()
        self._projection.make_current()
        self.database.close()
        self.database.is_read_only = True

    def close(self) -> None:
        self.database.close()
        self.journal.database.close()
        self.drafts.database.close()

    def transaction(self) -> AbstractContextManager[Any]:
        """For reading and then committing with no other writer in between."""
        return self.database.transaction()

    @property
    def team_id(self) -> str:
        """Empty for someone who works alone."""
        return self.log.meta("team") or ""

    def set_team(self, team_id: str) -> None:
        """Makes that team's events the shared ones. Those of any other team count as private."""
        with self.transaction():
            affected = listed({self.team_id, team_id} - {""})
            self.log.set_meta("team", team_id)
            rows = self.database.query(
                "SELECT DISTINCT subject FROM events JOIN parts USING (position) "
                f"WHERE team IN {EACH}",
                [affected],
            )
            self._projection.refold([subject for (subject,) in rows])

    def roster(self) -> Roster:
        return self.standings.roster(self.team_id)

    def standing(self, scope: Scope) -> Standing:
        """What this person may do now in that scope."""
        return self._writer.standing(scope)

    def may_decide(self, *records: Stored[Any]) -> bool:
        return all(may_decide(self.standing(scope)) for scope in {r.scope for r in records})

    @property
    def own_name(self) -> str:
        return str(self.settings.get("name") or self._default_name)

    def name_of(self, author: str) -> str:
        if device := self.roster().devices.get(author):
            return device.name
        if author == self.identity.key:
            return self.own_name
        # The key stays beside the name, so that an outsider cannot pass for a teammate.
        name, key = self.standings.name_in_any_team(author), f"key {author[:8]}"
        return f"{name} ({key})" if name else key

    def commit(
        self,
        changes: Sequence[Change],
        *,
        action: str,
        reason: str = "",
        decision: bool = False,
        scope: Scope = "private",
    ) -> Commit:
        """Writes all the changes or none; at most one for each record.

        `scope` is that of the records created: an update has its record's. Creating an existing
        private record in team scope shares it. A purged id is never created again.
        """
        secrets: list[str] = []
        masked = [deltas.masked_fields(change, secrets) for change in changes]
        ids = [c.id if isinstance(c, Create) else c.base.id for c in changes]
        with self.transaction():
            existing = self._projection.folded(ids)
            gone = self.gone(ids)
            drafts: dict[str, UnsignedPart | None] = {}
            for record_id, change, fields in zip(ids, changes, masked, strict=True):
                current = existing.get(record_id)
                if isinstance(change, Update):
                    if record_id in drafts:
                        raise ValueError(f"{record_id} is changed twice in one commit")
                    drafts[record_id] = deltas.draft_update(change, fields, current)
                elif gone.get(record_id) != "purged" and record_id not in drafts:
                    drafts[record_id] = deltas.draft_creation(change, fields, scope, current)
            wanted = [draft for draft in drafts.values() if draft]
            wanted += [d for d in self._vouchings(wanted) if d.subject not in drafts]
            commit = self._writer.write(wanted, DECISION if decision else CHANGE, action, reason)
        if not (commit.event and secrets):
            return commit
        self._masked.update(secrets)
        return commit._replace(masked=tuple(dict.fromkeys(secrets)))

    def take_masking_notice(self) -> str:
        """For people: what was masked in the commits since the last call. Empty if nothing."""
        masked, self._masked = self._masked, Counter()
        kinds = ", ".join(kind for kind, _ in masked.most_common(_MOST_KINDS_NAMED))
        more = ", and more" if len(masked) > _MOST_KINDS_NAMED else ""
        return kinds and f"Saved with {MASK} in place of what looked like a secret: {kinds}{more}."

    def offer(self, offers: Mapping[str, Fields], *, action: str, reason: str) -> Commit:
        """Puts values for these records into the conflict queue, for this person's eyes alone."""
        with self.transaction():
            drafts = (
                deltas.draft_offer(folded, mask_value(offers[folded.id]), "private")
                for folded in self._projection.folded(offers).values()
                if folded.record and not folded.is_removed
            )
            return self._writer.write([draft for draft in drafts if draft], CHANGE, action, reason)

    def undo(self, event_id: str, *, reason: str = "") -> Commit:
        """Reverses a commit with a new event. Undoing that event redoes it."""
        with self.transaction():
            event = self.log.get(mask(event_id))
            if event is None:
                raise NotFound(f"No change has the id {mask(event_id[:80])!r}.")
            if event.header.type not in (CHANGE, DECISION):
                raise Refused("A purge or a change of membership cannot be undone.")
            both = list(self._with_twin(event.header))
            subjects = self._projection.folded({p.subject for one in both for p in one.parts})
            drafts = list(deltas.draft_undo([one.id for one in both], subjects))
            if not drafts:
                raise Refused("Nothing is left of that change to undo.")
            return self._writer.write(drafts, event.header.type, "undo", reason)

    def purge(self, record_ids: Collection[str], *, reason: str = "") -> Commit:
        """Erases the records' text from the log, the projection, the WAL and free pages."""
        with self.transaction():
            if self._awaits_admission(record_ids):
                raise Refused(
                    "It is shared already, and reaches the team when you are admitted. "
                    "A reviewer or lead can purge it then."
                )
            existing = self._projection.folded(record_ids).values()
            drafts = [
                UnsignedPart(folded.id, folded.creation.scope, deltas.new_delta())
                for folded in existing
                if folded.creation
            ]
            commit = self._writer.write(drafts, PURGE, "purge", reason)
        self.finish_purges(wait=True)
        return commit

    def finish_purges(self, *, wait: bool = False) -> str:
        """Scrubs the files of erased text, also after a crash. It cannot run in a transaction.

        Returns what kept it from finishing, if anything. The store stays usable, and each open
        tries again. Without `wait`, it leaves the work to a process that is at it already.
        """
        steps: list[Callable[[list[str]], object]] = [
            lambda _: note_purges(self.home, self.log.select(PURGES_IN_FORCE)),
            lambda _: self._projection.scrub_index(),
            lambda _: self.database.scrub(),
            self.journal.forget,
            self.drafts.forget,
            lambda erased: self._on_purge and self._on_purge(erased),
        ]
        return scrub(self.home, self.database, steps, wait=wait)

    def adopt_purges(self, purges: Sequence[Event]) -> None:
        """For a copy of an earlier state, whose roster may not know the purger's authority yet."""
        self.receive(purges)
        shared = {part.subject for event in purges if event.header.team for part in event.parts}
        with self.transaction():
            rows = self.database.query(
                f"SELECT row FROM parts JOIN events USING (position) WHERE subject IN {EACH} "
                "AND body IS NOT NULL AND type != ?",
                (listed(shared), PURGE),
            )
            self._projection.erase([row for (row,) in rows])
            self._projection.refold(shared)
        if obstacle := self.finish_purges():
            raise Failed(obstacle)

    def history(self, record_id: str) -> list[Revision]:
        """Oldest first. A removed record has one too; a purged one has none."""
        folded = self._projection.folded([record_id]).get(record_id)
        return folded.history if folded else []

    def append(self, event_type: str, team: str, bodies: Mapping[str, str]) -> Event:
        """Signs an event of any type with these JSON bodies, by subject, unmasked and unjudged."""
        with self.transaction():
            return self._writer.append(event_type, team, bodies)

    def receive(self, incoming: Iterable[Event]) -> Receipt:
        """Takes in signed events from elsewhere, in any order, forks and repeats included."""
        added = known = 0
        invalid: list[Rejection] = []
        for batch in batched(incoming, _RECEIVE_BATCH):
            seen = self.log.known([event.id for event in batch])
            whole = seen - self.log.incomplete(seen)
            unchecked = [event for event in batch if event.id not in whole]
            valid, refused = admit(unchecked, self.log.clock())
            invalid += refused
            with self.database.transaction(joins=True):
                new = self._take_in(valid)
            added += new
            known += len(valid) - new + sum(event.id in whole for event in batch)
        self.finish_purges()
        return Receipt(added, known, invalid)

    def rebuild(self, progress: Progress = no_progress) -> None:
        """Drops every projection, and judges and folds the whole log again."""
        with self.transaction():
            self.log.set_standings(self.standings.judge_all())
            self._projection.rebuild(progress)
        self.finish_purges()

    def rebuild_index(self, progress: Progress = no_progress) -> None:
        self._projection.rebuild_index(progress)

    @cached_property
    def _default_name(self) -> str:
        return default_name()

    def _awaits_admission(self, record_ids: Collection[str]) -> bool:
        """Such a record still looks private, but a private purge would miss its shared copy."""
        return bool(
            self.database.query(
                f"SELECT 1 FROM parts JOIN events USING (position) WHERE subject IN {EACH} "
                "AND team = ? AND author = ? AND rejection = ?",
                (listed(record_ids), self.team_id, self.identity.key, NOT_ADMITTED),
            )
        )

    def _vouchings(self, drafts: Sequence[UnsignedPart]) -> list[UnsignedPart]:
        """Approving a shared lesson vouches for the text of its failures, which recall shows."""
        approved = [
            draft.subject
            for draft in drafts
            if draft.scope == "team" and draft.delta.set.get("state") == "approved"
        ]
        behind = (failure for lesson in approved for failure in self.targets(lesson, "PREVENTS"))
        ids = {failure.id for failure in behind if failure.scope == "team"}
        failures = self._projection.folded(ids).values() if ids else ()
        return [draft for failure in failures if (draft := deltas.draft_vouching(failure))]

    def _with_twin(self, header: Header) -> Iterable[Event]:
        return self.log.select(
            "role IS NOT NULL AND clock = ? AND author = ? AND time = ?",
            (header.clock, header.author, header.time),
        )

    def _take_in(self, batch: Sequence[Event]) -> int:
        batch = without_purged_text(self.database, batch, self.team_id)
        seen = self.log.known([event.id for event in batch])
        new: dict[str, Event] = {}
        for event in batch:
            if event.id not in seen:
                new.setdefault(event.id, event)
        dependents = self._dependents(new.values())
        self._writer.add(list(new.values()))
        purged = [root for root, why in self.gone(dependents).items() if why == "purged"]
        if going := {record_id for root in purged for record_id in dependents[root]}:
            self.purge(going)
        repeats = [event for event in batch if new.get(event.id) is not event]
        filled = [event for event in repeats if self.log.fill_in(event)]
        self._writer.judge_and_fold(filled)
        return len(new)

    def _dependents(self, arriving: Iterable[Event]) -> dict[str, Collection[str]]:
        """Worked out beforehand, since it takes the text that a purge erases."""
        purges = (e for e in arriving if e.header.type == PURGE and e.header.team == self.team_id)
        named = {part.subject for event in purges if event.header.team for part in event.parts}
        if not (named and self._goes_with):
            return {}
        return {root: self._goes_with(self, root) for root in self.get_many(named)}

    def _forget_words(self, erased_bodies: list[str]) -> None:
        """A look-up that missed a record, or a draft, may quote it all the same."""
        sql = "SELECT 1 FROM parts WHERE instr(lower(body), ?) LIMIT 1"
        for forget in (self.journal.forget_words, self.drafts.forget_quotes):
            with suppress(Failed):  # `finish_purges` reports a file that cannot be written
                forget(erased_bodies, lambda word: not self.database.value(sql, (word,)))
