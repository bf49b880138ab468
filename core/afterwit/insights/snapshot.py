"""Reads a store's nodes and edges into a `Graph`."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from afterwit.insights.clusters import AGENTS, Member, Seating, name_clusters
from afterwit.insights.graph import Category, Floats, Graph, Mask, Rows
from afterwit.model.kinds import NODE_KINDS
from afterwit.store.store import Store

_DATED = "kind IN ('lesson', 'failure', 'attempt', 'outcome')"
_NODE_COLUMNS = {
    "id": "id",
    "kind": "kind",
    "title": "substr(title, 1, 300)",
    "state": "state",
    "component": "trim(component)",
    "project": "project",
    "author": "author",
    "recorded_at": "created_at",
    "occurred_at": f"iif({_DATED}, coalesce(body ->> 'occurred_at', 0), 0)",
    "occurrences": "iif(kind = 'failure', coalesce(body ->> 'occurrences', 1), 1)",
    "is_check": "kind = 'attempt' AND coalesce(body ->> 'step', '') != ''",
}
# Edges that join one lesson's or task's evidence to another's, and so say nothing of ownership.
_CROSS_LINKS = ("MADE", "INFORMED_BY", "GENERALIZES", "SUPERSEDES")
_ANCHOR_KINDS = ("lesson", "failure", "task", "attempt")
_MOST_OCCURRENCES = 10**9


class Snapshot:
    """The nodes and edges at one moment, before they are given seats in clusters."""

    def __init__(self, store: Store) -> None:
        kinds = ", ".join(f"'{kind}'" for kind in NODE_KINDS)
        # The plus sign keeps SQLite off the index by kind, and so in the order of arrival.
        nodes = _columns(store, _NODE_COLUMNS, f"records WHERE +kind IN ({kinds})")
        links = _columns(store, {name: name for name in ("source", "type", "target")}, "edges")
        self._nodes, self._now = nodes, store.now()
        self._ids: list[str] = nodes["id"]
        self._row_of = {id_: row for row, id_ in enumerate(self._ids)}
        self._kind = Category.of(nodes["kind"])
        self._edges, self._relation = self._between_known_nodes(links)
        self._anchor = self._anchors()
        authors = Category.of(nodes["author"])
        people = Category.of([store.name_of(author) for author in authors.names])
        self._person = people.take(authors.codes)
        self._component = self._inherited(Category.of(nodes["component"]))

    def members(self) -> dict[str, Member]:
        """The anchors, by id."""
        rows = np.flatnonzero(self._anchor == np.arange(len(self._ids))).tolist()
        titles, kinds, components = (self._nodes[name] for name in ("title", "kind", "component"))
        return {
            self._ids[row]: Member(
                titles[row], AGENTS if kinds[row] == "agent" else components[row]
            )
            for row in rows
        }

    def seated(self, seating: Seating, members: Mapping[str, Member]) -> Graph:
        """The graph, with its lessons not rated yet."""
        count, anchor = len(self._ids), self._anchor
        cluster, seat = np.zeros(count, dtype=np.intp), np.zeros(count, dtype=np.intp)
        for number, ids in enumerate(seating):
            seats = [place for place, id_ in enumerate(ids) if id_ in members]
            rows = [self._row_of[ids[place]] for place in seats]
            cluster[rows], seat[rows] = number, seats
        created, (attempts, failures) = self._times(), self._failed_attempts()
        last_seen = created.copy()
        np.maximum.at(last_seen, failures, created[attempts])
        return Graph(
            ids=self._ids,
            titles=self._nodes["title"],
            row_of=self._row_of,
            kind=self._kind,
            state=Category.of(self._nodes["state"]).take(anchor),
            tier=Category(("",), np.zeros(count, dtype=np.intp)),
            component=self._component,
            project=self._inherited(Category.of(self._nodes["project"])),
            person=self._person,
            created=created,
            last_seen=last_seen,
            confidence=np.full(count, np.nan),
            supported_at=created,
            recurrence=self._recurrence(failures),
            edges=self._edges,
            relation=self._relation,
            anchor=anchor,
            cluster=cluster[anchor],
            seat=seat[anchor],
            cluster_names=name_clusters(seating, members),
        )

    def _between_known_nodes(self, links: Mapping[str, list[str]]) -> tuple[Rows, Category]:
        # Loops in Python, as one long call into C would keep the lock from a window's thread.
        source, target = (
            np.array([self._row_of.get(id_, -1) for id_ in links[end]], np.intp)
            for end in ("source", "target")
        )
        relation = Category.of(links["type"])
        # Both ends may declare one edge; the table's order puts the two copies side by side.
        triples = np.column_stack([source, target, relation.codes])
        is_new = np.diff(triples, axis=0, prepend=-1).any(axis=1)
        kept = np.flatnonzero(is_new & (source >= 0) & (target >= 0) & (source != target))
        return triples[kept, :2], relation.take(kept)

    def _anchors(self) -> Rows:
        """Each node goes to the nearest lesson; what no lesson reaches, to the nearest failure."""
        owning = self._edges[~self._relation.among(*_CROSS_LINKS)]
        here, there = np.concatenate([owning, owning[:, ::-1]]).T
        count = len(self._ids)
        anchor = np.full(count, count, dtype=np.intp)
        # A shared problem or task may belong to a lesson, but hands on no other task or failure.
        passable = ~self._kind.among("problem")
        claimable = ~self._kind.among("failure")[there] | self._kind.among("lesson")[here]
        here, there = here[claimable & passable[here]], there[claimable & passable[here]]
        for kind in _ANCHOR_KINDS:
            founders = np.flatnonzero(self._kind.among(kind) & (anchor == count))
            anchor[founders] = founders
            while len(steps := np.flatnonzero((anchor[here] < count) & (anchor[there] == count))):
                np.minimum.at(anchor, there[steps], anchor[here[steps]])
        return np.where(anchor < count, anchor, np.arange(count))

    def _inherited(self, own: Category) -> Category:
        """A node without a value takes that of its anchor, or else of the anchor's evidence."""
        blank = own.among("")
        of_anchor = own.codes.copy()
        givers = np.flatnonzero(~blank & blank[self._anchor])[::-1]
        of_anchor[self._anchor[givers]] = own.codes[givers]
        return Category(own.names, np.where(blank, of_anchor[self._anchor], own.codes))

    def _times(self) -> Floats:
        """When each thing happened. One that carries no date is as old as its oldest neighbour."""
        occurred = np.array(self._nodes["occurred_at"], dtype=float)
        recorded = np.minimum(np.array(self._nodes["recorded_at"], dtype=float), self._now)
        dated = (occurred > 0) & (occurred <= self._now)
        times = np.where(dated, occurred, recorded)
        borrows: Mask = ~dated & ~self._kind.among("lesson", "failure")
        own = times.copy()
        for here, there in (self._edges.T, self._edges.T[::-1]):
            np.minimum.at(times, here[borrows[here]], own[there[borrows[here]]])
        return times

    def _failed_attempts(self) -> Rows:
        """Attempts and their failures. A check fails on purpose, so its runs are left out."""
        is_check = np.array(self._nodes["is_check"], dtype=bool)
        failed: Mask = self._relation.among("FAILED_WITH") & ~is_check[self._edges[:, 0]]
        return self._edges[failed].T

    def _recurrence(self, failed_with: Rows) -> Rows:
        """A failure's count, or its failed attempts if more. A lesson sums its failures."""
        count = len(self._ids)
        source, target = self._edges.T
        stated = np.clip(np.array(self._nodes["occurrences"], dtype=float), 1, _MOST_OCCURRENCES)
        seen = np.maximum(stated, np.bincount(failed_with, minlength=count))
        prevents = self._relation.among("PREVENTS")
        own = np.bincount(source[prevents], seen[target[prevents]], count)
        family = self._relation.among("GENERALIZES")
        inherited = np.bincount(source[family], own[target[family]], count)
        return np.asarray(np.maximum(seen, own + inherited).astype(np.intp))


def _columns(store: Store, columns: Mapping[str, str], source: str) -> dict[str, list[Any]]:
    """Whole columns as JSON, so that the scan runs inside SQLite and leaves other threads be."""
    arrays = ", ".join(f"json_group_array({column})" for column in columns.values())
    (texts,) = store.database.query(f"SELECT {arrays} FROM {source}")
    return {name: msgspec.json.decode(text) for name, text in zip(columns, texts, strict=True)}
