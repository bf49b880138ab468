"""Puts a graph's records into named areas and gives them their places."""

import zlib
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from afterwit.insights.atlas import areas, meanings
from afterwit.insights.atlas.naming import Member, name_areas
from afterwit.insights.atlas.places import Basis, keep_places
from afterwit.insights.graph import Graph, Mask, Rows
from afterwit.model.areas import AreaName
from afterwit.model.changes import Change, Create, removal
from afterwit.model.errors import BadInput, Refused
from afterwit.model.records import Scope, Stored, new_id
from afterwit.search.service import Search
from afterwit.search.vectors import Vectors
from afterwit.store.store import Store

AGENTS = "People and agents"
LONGEST_NAME = 80
_SAMPLES = 40


class Atlas:
    def __init__(self, store: Store, search: Search) -> None:
        self._store, self._search = store, search
        self._file = store.home.cache / "clusters.json"
        self._awaited: list[str] = []
        self._names: dict[int, list[Stored[AreaName]]] = {}

    def is_outdated(self) -> bool:
        """The vectors that it had to do without have been built since."""
        return bool(self._awaited) and len(self._search.vectors(self._awaited)) == len(
            self._awaited
        )

    def forget_places(self) -> None:
        with suppress(OSError):
            self._file.unlink()

    def forget_names(self) -> None:
        self._names = {}

    def mapped(self, graph: Graph) -> Graph:
        """`graph` with its `cluster`, `cluster_names` and `place`."""
        is_agent = graph.kind.among("agent")
        rows = _by_lot(graph, np.flatnonzero(graph.is_anchor() & ~is_agent))
        cluster, place = np.zeros(len(graph), np.intp), np.zeros((len(graph), 3))
        names: list[str] = []
        self._awaited, self._names = [], {}
        if len(rows):
            ids = [graph.ids[row] for row in rows.tolist()]
            vectors, waiting, by_model = self._meanings(graph, rows, ids)
            founders, later = _generations(graph, rows)
            area, names = self._divide(graph, rows, vectors, founders, later)
            cluster[rows] = area
            place[rows] = keep_places(
                self._file, ids, vectors, area, waiting, Basis(by_model, len(founders))
            )
        cluster[is_agent] = len(names)
        return replace(
            graph,
            cluster=cluster[graph.anchor],
            cluster_names=(*names, *[AGENTS] * bool(is_agent.any())),
            place=place[graph.anchor],
            is_provisional=bool(self._awaited),
        )

    def rename(self, graph: Graph, record: str, name: str) -> str:
        """Names the area that `record` is in, for the team if it has the team's records."""
        store, name = self._store, " ".join(name.split())
        if len(name) > LONGEST_NAME:
            raise BadInput(f"An area's name has at most {LONGEST_NAME} characters. Shorten it.")
        if record not in graph.row_of or graph.kind[graph.row_of[record]] == "agent":
            raise BadInput("That area is no longer there. Choose it again.")
        area = int(graph.cluster[graph.row_of[record]])
        rows = _by_lot(graph, np.flatnonzero(graph.is_anchor() & (graph.cluster == area)))
        members = store.get_many([graph.ids[row] for row in rows]).values()
        # A private record's id must not reach the team.
        shared = [each for each in members if each.scope == "team" and store.team_id]
        if not store.may_decide(*shared):
            raise Refused("Only a reviewer or lead may rename an area of the team's. Ask one to.")
        scope: Scope = "team" if shared else "private"
        wanted = {each.id for each in shared or members}
        samples = [graph.ids[row] for row in rows if graph.ids[row] in wanted][:_SAMPLES]
        changes: list[Change] = [removal(earlier) for earlier in self._names.get(area, [])]
        if name:
            changes.append(Create(new_id(AreaName), AreaName(title=name, samples=tuple(samples))))
        return store.commit(changes, action="rename an area", decision=True, scope=scope).event

    def _meanings(self, graph: Graph, rows: Rows, ids: list[str]) -> tuple[Vectors, Mask, bool]:
        titles = [graph.titles[row] for row in rows.tolist()]
        is_indexed = graph.kind.among("lesson", "failure")[rows]
        built = self._search.vectors([ids[spot] for spot in np.flatnonzero(is_indexed).tolist()])
        by_model = 2 * len(built) > is_indexed.sum()
        if by_model:
            vectors, borrows = meanings.of_model(ids, titles, built)
        else:
            vectors, borrows = meanings.of_words(titles), np.zeros(len(ids), bool)
        meanings.add_components(vectors, [graph.component[row] for row in rows.tolist()])
        missing = [ids[spot] for spot in np.flatnonzero(is_indexed) if ids[spot] not in built]
        self._awaited = missing[: 5 * _SAMPLES]
        return vectors, borrows & is_indexed, bool(by_model)

    def _divide(
        self, graph: Graph, rows: Rows, vectors: Vectors, founders: Rows, later: Rows
    ) -> tuple[Rows, list[str]]:
        spot_of = {graph.ids[row]: spot for spot, row in enumerate(rows.tolist())}
        given = sorted(self._store.all(AreaName), key=lambda each: (-each.created_at, each.id))
        samples = [
            [spot_of[id_] for id_ in each.record.samples if id_ in spot_of] for each in given
        ]
        area, typicality = areas.divide(vectors, founders, later, samples)
        names = name_areas(
            [
                _members(graph, rows, np.flatnonzero(area == number), founders, typicality)
                for number in range(area.max() + 1)
            ]
        )
        for stored, spots in zip(given, samples, strict=True):
            if spots:
                self._names.setdefault(areas.home_of(area[spots]), []).append(stored)
        for number, (latest, *_) in self._names.items():
            names[number] = latest.record.title[:LONGEST_NAME] or names[number]
        return area, names


def _generations(graph: Graph, rows: Rows) -> tuple[Rows, Rows]:
    """Which of `rows` found the areas, and which may found further ones.

    A stray task or attempt does neither, so that a graph without evidence has the same areas.
    """
    is_main = graph.kind.among("lesson", "failure")[rows]
    main, times = np.flatnonzero(is_main | ~is_main.any()), graph.created[rows]
    founders = main[areas.founders(times[main])]
    later = np.setdiff1d(main, founders)
    return founders, later[areas.founders(times[later])]


def _members(
    graph: Graph, rows: Rows, spots: Rows, founders: Rows, typicality: Vectors
) -> Sequence[Member]:
    """Those that an area is named after: its founders, so that an arrival changes no name."""
    found = np.intersect1d(spots, founders)
    spots = found if 2 * len(found) > len(spots) else spots
    chosen = rows[spots[np.argsort(-typicality[spots], kind="stable")]].tolist()
    return [Member(graph.titles[row], graph.component[row]) for row in chosen]


def _by_lot(graph: Graph, rows: Rows) -> Rows:
    """An order that is the same on every machine, and of which any start is a fair sample."""
    ids = graph.ids
    order = sorted(rows.tolist(), key=lambda row: (zlib.crc32(ids[row].encode()), ids[row]))
    return np.array(order, np.intp)
