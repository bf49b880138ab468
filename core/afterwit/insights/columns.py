"""A store's nodes and edges in memory. After a change, only the changed records are read."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from afterwit.insights.graph import Category, Rows
from afterwit.model.areas import AreaName
from afterwit.model.kinds import NODE_KINDS
from afterwit.store.change_sets import changes_of
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

_DATED = "kind IN ('lesson', 'failure', 'attempt', 'outcome')"
_IMPORTED = "body ->> 'source_digest' != '' OR body ->> 'origin' = 'imported'"
_TEXTS = {"id": "id", "title": "substr(title, 1, 300)"}
_CATEGORIES = {
    "kind": "kind",
    "state": "state",
    "component": "trim(component)",
    "project": "project",
    "author": "author",
}
_NUMBERS = {
    "arrival": "row",
    "recorded_at": "created_at",
    "occurred_at": f"iif({_DATED}, coalesce(body ->> 'occurred_at', 0), 0)",
    "occurrences": "iif(kind = 'failure', coalesce(body ->> 'occurrences', 1), 1)",
    "is_imported": f"iif(kind IN ('lesson', 'failure'), coalesce({_IMPORTED}, 0), 0)",
    "is_check": "kind = 'attempt' AND coalesce(body ->> 'step', '') != ''",
}
_EDGES = {name: name for name in ("source", "type", "target")}


class Columns:
    """One row a node, in the order of arrival. A change replaces arrays, and never edits one."""

    def __init__(self, store: Store, *, with_evidence: bool = True) -> None:
        """Without evidence there are only lessons and failures, which are far sooner read."""
        self._store, self._with_evidence = store, with_evidence
        self._cursor = self._version = ""
        self._clear()

    def catch_up(self) -> str:
        """Returns a version, which differs whenever a node, an edge or a name may."""
        with self._store.database.snapshot():
            changes = changes_of(self._store, self._cursor)
            self._cursor = ""  # after a failure, start afresh
            if changes.is_reset:
                self._clear()
                self._read(None)
            elif ids := [id_ for kind in NODE_KINDS for id_ in changes.of(kind)]:
                self._read(ids)
        self._cursor = changes.cursor
        if changes.touches("team") or changes.changed.keys() & {*NODE_KINDS, AreaName.kind}:
            self._version = changes.cursor
        return self._version

    def _clear(self) -> None:
        self.texts = {name: np.empty(0, object) for name in _TEXTS}
        self.categories = {name: Category.of([]) for name in _CATEGORIES}
        self.numbers = {name: np.empty(0) for name in _NUMBERS}
        self.row_of: dict[str, int] = {}
        self.edges: Rows = np.empty((0, 2), np.intp)
        self.relation = Category.of([])

    def _read(self, ids: Sequence[str] | None) -> None:
        """These records and every edge at them, in place of what was known. None is all."""
        # The plus sign keeps SQLite off the index by kind.
        nodes, edges = f"records WHERE +kind IN {NODE_KINDS}", "edges"
        if not self._with_evidence:
            nodes = "records WHERE kind IN ('lesson', 'failure')"
            edges += " WHERE type IN ('PREVENTS', 'GENERALIZES')"
        elif ids is not None:
            each = EACH.replace("?", "?1")
            nodes += f" AND id IN {each}"
            edges += f" WHERE source IN {each} OR target IN {each}"
        new_row = self._replace_nodes(
            ids or (), self._select(_TEXTS | _CATEGORIES | _NUMBERS, nodes, ids)
        )
        self._add_edges(new_row[self.edges], self._select(_EDGES, edges, ids))

    def _replace_nodes(self, ids: Sequence[str], read: Mapping[str, list[Any]]) -> Rows:
        """Returns the new row of each earlier one, or -1 for those that were replaced."""
        count = len(self.row_of)
        stays = np.ones(count + len(read["id"]), dtype=bool)
        stays[[self.row_of[id_] for id_ in ids if id_ in self.row_of]] = False
        order = np.argsort(np.append(self.numbers["arrival"], read["arrival"]), kind="stable")
        order = order[stays[order]]

        def merged(name: str, old: NDArray[Any]) -> NDArray[Any]:
            return np.append(old, np.array(read[name], old.dtype))[order]

        self.texts = {name: merged(name, old) for name, old in self.texts.items()}
        self.numbers = {name: merged(name, old) for name, old in self.numbers.items()}
        self.categories = {
            name: _merged(old, read[name], order) for name, old in self.categories.items()
        }
        self.row_of = {id_: row for row, id_ in enumerate(self.texts["id"])}
        new_row = np.full(len(stays), -1, dtype=np.intp)
        new_row[order] = np.arange(len(order))
        return new_row

    def _add_edges(self, earlier: Rows, read: Mapping[str, list[str]]) -> None:
        # Loops in Python, as one long call into C would keep the lock from a window's thread.
        ends = [[self.row_of.get(id_, -1) for id_ in read[end]] for end in ("source", "target")]
        edges = np.concatenate([earlier, np.array(ends, np.intp).T])
        source, target = edges.T
        known = np.flatnonzero((source >= 0) & (target >= 0) & (source != target))
        relation = _merged(self.relation, read["type"], known)
        # Both ends may declare one edge.
        pairs = source[known] * len(self.row_of) + target[known]
        _, first = np.unique(pairs * len(relation.names) + relation.codes, return_index=True)
        self.edges, self.relation = edges[known[first]], relation.take(first)

    def _select(
        self, columns: Mapping[str, str], source: str, ids: Sequence[str] | None
    ) -> dict[str, list[Any]]:
        """Whole columns as JSON, so that the scan runs inside SQLite and leaves threads be."""
        arrays = ", ".join(f"json_group_array({column})" for column in columns.values())
        values = [] if ids is None else [listed(ids)]
        (texts,) = self._store.database.query(f"SELECT {arrays} FROM {source}", values)
        return {name: msgspec.json.decode(text) for name, text in zip(columns, texts, strict=True)}


def _merged(old: Category, values: Sequence[str], rows: Rows) -> Category:
    """These rows of `old` followed by `values`, without the names that none of them has."""
    new = Category.of(values)
    both = old.names + new.names
    codes = np.append(old.codes, new.codes + len(old.names))[rows]
    used = np.flatnonzero(np.bincount(codes))
    kept = Category.of([both[code] for code in used.tolist()])
    renumbered = np.zeros(len(both), dtype=np.intp)
    renumbered[used] = kept.codes
    return Category(kept.names, renumbered[codes])
