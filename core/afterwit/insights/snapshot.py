"""Works out a `Graph` from a store's nodes and edges."""

import numpy as np

from afterwit.insights.columns import Columns
from afterwit.insights.graph import Category, Floats, Graph, Mask, Rows
from afterwit.store.store import Store

# Edges that join one lesson's or task's evidence to another's, and so say nothing of ownership.
_CROSS_LINKS = ("MADE", "INFORMED_BY", "GENERALIZES", "SUPERSEDES")
_ANCHOR_KINDS = ("lesson", "failure", "task", "attempt")
_MOST_OCCURRENCES = 10**9


class Snapshot:
    """The nodes and edges at one moment."""

    def __init__(self, store: Store, columns: Columns) -> None:
        self._now, self._numbers, self._categories = (
            store.now(),
            columns.numbers,
            columns.categories,
        )
        self._ids: list[str] = columns.texts["id"].tolist()
        self._titles: list[str] = columns.texts["title"].tolist()
        self._row_of, self._kind = columns.row_of, columns.categories["kind"]
        self._edges, self._relation = columns.edges, columns.relation
        self._anchor = self._anchors()
        authors = self._categories["author"]
        people = Category.of([store.name_of(author) for author in authors.names])
        self._person = people.take(authors.codes)
        self._component = self._inherited(self._categories["component"])

    def graph(self) -> Graph:
        """With its lessons not rated yet, and nothing placed."""
        count, anchor = len(self._ids), self._anchor
        created, (attempts, failures) = self._times(), self._failed_attempts()
        last_seen = created.copy()
        np.maximum.at(last_seen, failures, created[attempts])
        undated = (self._numbers["is_imported"] > 0) & (self._numbers["occurred_at"] <= 0)
        return Graph(
            ids=self._ids,
            titles=self._titles,
            row_of=self._row_of,
            kind=self._kind,
            state=self._categories["state"].take(anchor),
            tier=Category(("",), np.zeros(count, dtype=np.intp)),
            component=self._component,
            project=self._inherited(self._categories["project"]),
            person=self._person,
            created=created,
            happened=np.where(undated, 0, created),
            last_seen=last_seen,
            confidence=np.full(count, np.nan),
            supported_at=created,
            recurrence=self._recurrence(failures),
            edges=self._edges,
            relation=self._relation,
            anchor=anchor,
            cluster=np.zeros(count, dtype=np.intp),
            cluster_names=(),
            place=np.zeros((count, 3)),
        )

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
        occurred = self._numbers["occurred_at"]
        recorded = np.minimum(self._numbers["recorded_at"], self._now)
        dated = (occurred > 0) & (occurred <= self._now)
        times = np.where(dated, occurred, recorded)
        borrows: Mask = ~dated & ~self._kind.among("lesson", "failure")
        own = times.copy()
        for here, there in (self._edges.T, self._edges.T[::-1]):
            np.minimum.at(times, here[borrows[here]], own[there[borrows[here]]])
        return times

    def _failed_attempts(self) -> Rows:
        """Attempts and their failures. A check fails on purpose, so its runs are left out."""
        is_check = self._numbers["is_check"] > 0
        failed: Mask = self._relation.among("FAILED_WITH") & ~is_check[self._edges[:, 0]]
        return self._edges[failed].T

    def _recurrence(self, failed_with: Rows) -> Rows:
        """A failure's count, or its failed attempts if more. A lesson sums its failures."""
        count = len(self._ids)
        source, target = self._edges.T
        stated = np.clip(self._numbers["occurrences"], 1, _MOST_OCCURRENCES)
        seen = np.maximum(stated, np.bincount(failed_with, minlength=count))
        prevents = self._relation.among("PREVENTS")
        own = np.bincount(source[prevents], seen[target[prevents]], count)
        family = self._relation.among("GENERALIZES")
        inherited = np.bincount(source[family], own[target[family]], count)
        return np.asarray(np.maximum(seen, own + inherited).astype(np.intp))
