"""The whole graph as columns, one row a node, so that 100,000 nodes fit in a few megabytes."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

type Rows = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Floats = NDArray[np.float64]


class Category(Struct, frozen=True, eq=False):
    """A column with few distinct values. A row's is `names[codes[row]]`, "" if it has none."""

    names: tuple[str, ...]
    codes: Rows

    @classmethod
    def of(cls, values: Sequence[str]) -> "Category":
        names = sorted(set(values))
        code_of = {name: code for code, name in enumerate(names)}
        codes = np.fromiter(map(code_of.__getitem__, values), np.intp, len(values))
        return cls(tuple(names), codes)

    def __getitem__(self, row: int) -> str:
        return self.names[int(self.codes[row])]

    def among(self, *names: str) -> Mask:
        """Which rows have one of these values."""
        return np.array([name in names for name in self.names], dtype=bool)[self.codes]

    def take(self, rows: Rows) -> "Category":
        return Category(self.names, self.codes[rows])


class Graph(Struct, frozen=True, eq=False):
    """Every node and edge of a store at one moment, in the order of arrival.

    A node's *anchor* is the lesson that it is evidence for or, without one, the failure or task
    that it belongs to. Lessons, agents and failures with no lesson are their own anchors. Evidence
    has its anchor's state, tier, confidence, cluster and place.
    """

    ids: list[str]
    titles: list[str]
    row_of: dict[str, int]
    kind: Category
    state: Category
    tier: Category
    component: Category
    project: Category
    person: Category
    created: Floats
    """When it happened, else when it was recorded, in seconds since the epoch."""
    happened: Floats
    """The same, but 0 for what was imported with no date: the import's day is not its day."""
    last_seen: Floats
    """When an attempt last failed with it, else `created`."""
    confidence: Floats
    """From 0 to 1, or NaN where there is no lesson."""
    supported_at: Floats
    """When evidence last spoke for the lesson."""
    recurrence: Rows
    """How often the node's failure was seen; at least 1."""
    edges: Rows
    """One (source row, target row) pair an edge."""
    relation: Category
    """Each edge's type, such as `PREVENTS`."""
    anchor: Rows
    cluster: Rows
    """The node's area. Everyone who has the same records and model has the same areas."""
    cluster_names: tuple[str, ...]
    place: Floats
    """A point in space, near those that are near in meaning. It stays as other records arrive."""
    is_provisional: bool = False
    """Some records were placed by their titles alone, because they have no vectors."""

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, ids: Iterable[str]) -> Rows:
        """The rows of those ids that are in the graph."""
        return np.array([self.row_of[id_] for id_ in ids if id_ in self.row_of], dtype=np.intp)

    def is_anchor(self) -> Mask:
        return np.equal(self.anchor, np.arange(len(self)))
