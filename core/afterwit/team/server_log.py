"""The team's events as the server holds them: rows in one numbered sequence.

Anyone with the password can write anything here, so every value that is read is checked.
"""

import secrets
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from afterwit.model.events import Event, to_wire
from afterwit.team.address import graph_name
from afterwit.team.connection import Connection
from afterwit.team.errors import ServerRefused

SERVER_FORMAT = 1
BATCH_ROWS = 1000
BATCH_CHARACTERS = 4_000_000
_LAST_POSITION = 2**52

_HEAD = "MATCH (l:Log) RETURN l.format, l.epoch, l.last ORDER BY id(l) LIMIT 1"
# A row is skipped only if its whole text is there, so junk under an event's id blocks nothing.
_APPEND = """
    UNWIND $rows AS row
    OPTIONAL MATCH (e:Event {id: row[1]})
    WITH row, collect(e.text) AS copies WHERE NOT row[2] IN copies
    WITH row ORDER BY row[0]
    WITH collect(row) AS rows
    MATCH (l:Log {epoch: $epoch})
    WITH rows, l, l.last AS before LIMIT 1
    SET l.last = before + size(rows)
    WITH rows, before
    UNWIND range(1, size(rows)) AS n
    CREATE (:Event {position: before + n, batch: $batch, id: rows[n - 1][1], text: rows[n - 1][2]})
"""
_IN_RANGE = "MATCH (e:Event) WHERE e.position >= $first AND e.position <= $last"


class Head(NamedTuple):
    epoch: str
    """Changes when the log is made anew, or a member asks everyone to check it."""
    last: int


class Mark(NamedTuple):
    """A place in the log. The random batch tells it from the same place on a restored server."""

    position: int = 0
    batch: str = ""


class Row(NamedTuple):
    mark: Mark
    event: str
    text: str


class LogReplaced(Exception):
    """What was read before is no longer what the server holds."""


class ServerLog:
    def __init__(self, connection: Connection, team: str) -> None:
        self._connection = connection
        self.name = f"{graph_name(team)}:log"

    def head(self) -> Head | None:
        match self._connection.read(self.name, _HEAD):
            case [[int(found), _, _]] if found > SERVER_FORMAT:
                raise ServerRefused(
                    f"The server holds this team in a newer format ({found}) than this release "
                    f"reads ({SERVER_FORMAT}). Update Afterwit; your work here is safe."
                )
            case [[int(), str(epoch), int(last)]] if epoch.isalnum() and 0 <= last < _LAST_POSITION:
                return Head(epoch, last)
        return None

    def establish(self) -> None:
        """Makes the log, or mends its head, keeping the rows that are there."""
        self._connection.ensure_index(self.name, "Event", "position")
        self._connection.ensure_index(self.name, "Event", "id")
        self._connection.write(
            self.name,
            f"OPTIONAL MATCH (e:Event) WHERE e.position > 0 AND e.position < {_LAST_POSITION // 2} "
            "WITH toInteger(coalesce(max(e.position), 0)) AS last "
            "MERGE (l:Log) SET l.format = $format, l.epoch = $epoch, l.last = last",
            format=SERVER_FORMAT,
            epoch=secrets.token_hex(8),
        )

    def append(self, head: Head, events: Iterable[Event]) -> Iterator[int]:
        """Yields the size of each atomic batch. It counts as stored once a pull reads it back."""
        for rows in _batches(events):
            self._connection.write(
                self.name, _APPEND, rows=rows, epoch=head.epoch, batch=secrets.token_hex(8)
            )
            yield len(rows)

    def rows_after(self, mark: Mark, last: int) -> Iterator[list[Row]]:
        """Every read includes a row seen before, so a restore in between cannot hide rows."""
        first = mark.position + 1
        while True:
            end = self._batch_end(first, last)
            rows = self._rows(_IN_RANGE, first=first, last=end) if first <= last else []
            if mark.position and not self.holds(mark):
                raise LogReplaced
            if rows:
                yield rows
                mark = rows[-1].mark
            if end >= last:
                return
            first = end + 1 if rows else self._next_position(end, last)

    def holds(self, mark: Mark) -> bool:
        found = self._connection.read(
            self.name,
            "MATCH (e:Event {position: $position}) RETURN toStringOrNull(e.batch)",
            position=mark.position,
        )
        return any((batch or "") == mark.batch for (batch,) in found)

    def rows_of(self, event_ids: Collection[str], last: int) -> list[Row]:
        found = "UNWIND $ids AS id MATCH (e:Event {id: id}) WITH e WHERE e.position <= $last"
        return self._rows(found, ids=list(event_ids), last=last)

    def rows_at(self, positions: Collection[int]) -> list[Row]:
        found = "UNWIND $positions AS position MATCH (e:Event {position: position})"
        return self._rows(found, positions=list(positions))

    def ask_for_repair(self, damage: Collection[str]) -> None:
        """A new epoch makes every member compare their copy. The same damage asks only once."""
        self._connection.write(
            self.name,
            "UNWIND $damage AS key MERGE (d:Damage {key: key}) ON CREATE SET d.epoch = $epoch "
            "WITH d WHERE d.epoch = $epoch MATCH (l:Log) SET l.epoch = $epoch",
            damage=list(damage),
            epoch=secrets.token_hex(8),
        )

    def events_after(self, position: int, last: int) -> tuple[set[str], int]:
        """The ids in the next batch of rows, and the position up to which they reach."""
        end = min(last, position + BATCH_ROWS)
        query = f"{_IN_RANGE} RETURN collect(toStringOrNull(e.id))"
        found = self._connection.read(self.name, query, first=position + 1, last=end)
        ids = set(found[0][0]) if found else set()
        return ids, end if ids else self._next_position(end, last) - 1

    def overwrite(self, events: Iterable[Event]) -> int:
        """Replaces the rows of events that a purge has erased parts of. Returns how many."""
        query = (
            "UNWIND $rows AS row MATCH (e:Event {id: row[1]}) WITH e, row WHERE e.text <> row[2] "
            "SET e.text = row[2] RETURN count(e)"
        )
        return sum(
            self._connection.write(self.name, query, rows=rows)[0][0] for rows in _batches(events)
        )

    def _batch_end(self, first: int, last: int) -> int:
        end = min(last, first + BATCH_ROWS - 1)
        if end <= first:
            return end
        query = f"{_IN_RANGE} RETURN e.position, size(toStringOrNull(e.text)) ORDER BY e.position"
        characters = 0
        for position, size in self._connection.read(self.name, query, first=first, last=end):
            characters += size or 0
            if characters > BATCH_CHARACTERS:
                return int(position)
        return end

    def _rows(self, matching: str, **parameters: object) -> list[Row]:
        # One collected row is not cut short by a server's limit on result rows.
        found = self._connection.read(
            self.name,
            f"{matching} RETURN collect([e.position, toStringOrNull(e.batch), "
            "toStringOrNull(e.id), toStringOrNull(e.text)])",
            **parameters,
        )
        return sorted(
            Row(Mark(position, batch or ""), event or "", text or "")
            for position, batch, event, text in (found[0][0] if found else [])
            if isinstance(position, int)
        )

    def _next_position(self, after: int, last: int) -> int:
        query = f"{_IN_RANGE} RETURN min(e.position)"
        found = self._connection.read(self.name, query, first=after + 1, last=last)
        return int(found[0][0]) if found and found[0][0] else last + 1


def _batches(events: Iterable[Event]) -> Iterator[list[tuple[int, str, str]]]:
    rows: list[tuple[int, str, str]] = []
    characters = 0
    for event in events:
        text = to_wire(event)
        rows.append((len(rows), event.id, text))
        characters += len(text)
        if len(rows) == BATCH_ROWS or characters > BATCH_CHARACTERS:
            yield rows
            rows, characters = [], 0
    if rows:
        yield rows
