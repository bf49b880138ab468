"""Which records leave the machine when something is shared, and in exactly what form."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from afterwit.model.authority import Standing, may_approve, may_decide
from afterwit.model.changes import SENT_BACK, Create
from afterwit.model.errors import BadInput, Refused
from afterwit.model.kinds import NODE_KINDS, plain
from afterwit.model.nodes import RECALLED_STATES
from afterwit.model.progress import Progress
from afterwit.model.records import Record, kind_of
from afterwit.model.screenshots import screenshot_ids
from afterwit.store.comments import comments_on
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store
from afterwit.store.triage import triage_to_share
from afterwit.text.days import day

_EVENT_RECORDS = 200
_EVENT_BYTES = 1_000_000

# From a record to its evidence. No step leads from evidence on to another lesson.
_FORWARD = (
    "APPLIES_TO",
    "PREVENTS",
    "SUPPORTED_BY",
    "CONTRADICTED_BY",
    "PROPOSED",
    "FAILED_WITH",
    "RESULTED_IN",
    "ABOUT",
)
_BEARS_ON = "('SUPPORTED_BY', 'CONTRADICTED_BY')"
# What `run` and `solve` record by themselves.
_NOT_KEPT = """(
    +kind = 'failure' AND body ->> '$.source' IS 'sandbox run'
    OR +kind = 'lesson' AND body ->> '$.source' IS 'solve' AND state != 'approved')"""
_TAKEN = f"SELECT id FROM records WHERE kind = 'assignment' AND body ->> 'about' IN {EACH}"
# So no teammate has a lesson without its evidence, or a comment without its record.
_ORDER = {"lesson": 1, "comment": 2, "assignment": 2}
_BACKWARD = ("RESULTED_IN", "HAS_ATTEMPT", "MADE", "RETRIED_AS")


@dataclass(frozen=True, slots=True)
class Outgoing:
    """A record as the team will get it. Its earlier revisions stay on this machine."""

    id: str
    record: Record
    revision: str
    is_evidence: bool
    """It was not asked for, and goes along with a record that was."""

    @property
    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = plain(self.record)
        return fields

    def text(self) -> str:
        lines = [f"{self.record.kind} {self.id}"]
        for name, value in self.fields.items():
            if name in ("occurred_at", "written_at"):
                value = day(value)
            elif name == "image":
                value = "a picture, in which secrets are not masked"
            lines.append(f"  {name}: " + _shown(value).replace("\n", "\n    "))
        return "\n".join(lines)


class Sharing:
    def __init__(self, store: Store) -> None:
        self._store = store

    def chosen(self, references: Collection[str]) -> list[Outgoing]:
        ids = []
        for stored in map(self._store.resolve, references):
            if stored.kind not in NODE_KINDS:
                raise BadInput(f"A {stored.kind} cannot be shared. Share its lesson or failure.")
            ids.append(stored.id)
        return self._with_evidence(ids, is_previewed=True)

    def everything(self) -> list[Outgoing]:
        rows = self._store.database.query(
            "SELECT id, state FROM records WHERE scope = 'private' "
            "AND (kind IN ('lesson', 'failure') OR kind = 'outcome' "
            f"AND id IN (SELECT target FROM edges WHERE type IN {_BEARS_ON}))"
        )
        return self._with_evidence(self._worth_sharing(rows), is_previewed=True)

    def of_projects(
        self, projects: Collection[str], among: Collection[str] | None = None
    ) -> list[Outgoing]:
        """A lesson belongs to the project that it is limited to, else to that of its failures.

        A run's output goes only as the evidence of a lesson that a person kept.
        """
        limit = "" if among is None else "id IN (SELECT value FROM json_each(?2)) AND"
        wanted = "(SELECT value FROM json_each(?1))"
        rows = self._store.database.query(
            f"""
            SELECT id, state FROM records r WHERE {limit} scope = 'private'
            AND NOT {_NOT_KEPT} AND (
                +kind IN ('lesson', 'failure') AND project IN {wanted}
                OR +kind = 'lesson' AND project = '' AND EXISTS (
                    SELECT 1 FROM edges JOIN records f ON f.id = target
                    WHERE source = r.id AND type = 'PREVENTS' AND f.project IN {wanted})
                OR +kind = 'outcome' AND EXISTS (
                    SELECT 1 FROM edges JOIN records a ON a.id = source
                    WHERE target = r.id AND type = 'RESULTED_IN' AND a.project IN {wanted}
                    AND ifnull(a.body ->> '$.isolation', '') = '')
                AND EXISTS (SELECT 1 FROM edges WHERE target = r.id AND type IN {_BEARS_ON}))
            """,
            [listed(projects)] if among is None else [listed(projects), listed(among)],
        )
        return self._with_evidence(self._worth_sharing(rows), is_previewed=False)

    def send(self, outgoing: Sequence[Outgoing], progress: Progress) -> None:
        self._check_unchanged(outgoing)
        done = 0
        for batch in _events_of(sorted(outgoing, key=lambda one: _ORDER.get(one.record.kind, 0))):
            progress("Sharing", done, len(outgoing))
            with self._store.transaction():
                self._check_unchanged(batch)
                changes = [Create(one.id, one.record) for one in batch]
                self._store.commit(changes, action="share", scope="team")
            done += len(batch)

    def _check_unchanged(self, outgoing: Sequence[Outgoing]) -> None:
        sql = f"SELECT id, revision FROM records WHERE id IN {EACH}"
        now = set(self._store.database.query(sql, [listed(one.id for one in outgoing)]))
        for one in outgoing:
            if (one.id, one.revision) not in now:
                name = one.record.title or one.id
                raise Refused(f"“{name}” changed since the preview. Look at it again, then share.")

    def _worth_sharing(self, rows: Sequence[tuple[str, ...]]) -> list[str]:
        """A member's retired lesson would reach the team as a new proposal."""
        decides = may_decide(self._store.standing("team"))
        lessons_first = sorted(rows, key=lambda row: not row[1])
        return [i for i, state in lessons_first if decides or state in ("", *RECALLED_STATES)]

    def _with_evidence(self, ids: Sequence[str], *, is_previewed: bool) -> list[Outgoing]:
        forward = listed((*_FORWARD, "GENERALIZES") if is_previewed else _FORWARD)
        found, frontier = dict.fromkeys(ids), list(ids)
        while frontier:
            rows = self._store.database.query(
                f"SELECT target, type FROM edges WHERE source IN {EACH} AND +type IN {EACH} "
                f"UNION SELECT source, type FROM edges WHERE target IN {EACH} AND +type IN {EACH}",
                [listed(frontier), forward, listed(frontier), listed(_BACKWARD)],
            )
            new = {i for i, edge in rows if i not in found and _is_evidence(kind_of(i), edge)}
            # A teammate can write any id into a shared record, and must not draw one out unseen.
            frontier = sorted(new if is_previewed else self._private(new))
            found |= dict.fromkeys(frontier)
        # Masking cannot read a screenshot, so none leaves without a preview.
        failures = [i for i in found if is_previewed and kind_of(i) == "failure"]
        found |= dict.fromkeys(key for failure in failures for key in screenshot_ids(failure))
        if is_previewed:  # a comment was written for nobody else, so it never leaves unseen
            key = self._store.identity.key
            found |= {one.id: None for one in comments_on(self._store, found) if one.author == key}
        found |= dict.fromkeys(
            key for (key,) in self._store.database.query(_TAKEN, [listed(found)])
        )
        found |= dict.fromkeys(triage_to_share(self._store, found))
        records, waiting = self._store.get_many(found), self._awaiting_admission()
        asked_for, standing = set(ids), self._store.standing("team")
        return [
            Outgoing(i, _as_shared(stored.record, standing), stored.revision, i not in asked_for)
            for i in found
            if (stored := records.get(i)) and stored.scope == "private" and i not in waiting
        ]

    def _private(self, ids: Collection[str]) -> set[str]:
        sql = f"SELECT id FROM records WHERE id IN {EACH} AND scope = 'private'"
        return {i for (i,) in self._store.database.query(sql, [listed(ids)])}

    def _awaiting_admission(self) -> set[str]:
        """Shared already, though they stay private here until a lead admits this device."""
        if self._store.standing("team").role:
            return set()
        rows = self._store.database.query(
            "SELECT subject FROM events JOIN parts USING (position) WHERE team = ? AND author = ?",
            (self._store.team_id, self._store.identity.key),
        )
        return {subject for (subject,) in rows}


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return "".join(f"\n{k}: " + _shown(v).replace("\n", "\n  ") for k, v in value.items())
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _is_evidence(kind: str, edge: str) -> bool:
    return kind in NODE_KINDS and (kind == "lesson") == (edge == "GENERALIZES")


def _as_shared(record: Record, standing: Standing) -> Record:
    """Without the private decisions that this person may not make for the team."""
    withheld = record.decided & {SENT_BACK}
    if not may_decide(standing):
        withheld = record.decided
    elif getattr(record, "state", "") == "approved" and not may_approve(standing, standing.person):
        withheld |= {"state"}
    undecided = type(record)()
    return msgspec.structs.replace(record, **{name: getattr(undecided, name) for name in withheld})


def _events_of(outgoing: Sequence[Outgoing]) -> Iterator[list[Outgoing]]:
    batch: list[Outgoing] = []
    size = 0
    for one in outgoing:
        batch.append(one)
        size += len(msgspec.json.encode(one.record))
        if len(batch) == _EVENT_RECORDS or size > _EVENT_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
