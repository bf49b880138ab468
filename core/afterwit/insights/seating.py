"""Which cluster each record sits in, kept between launches so that the graph holds still."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

import msgspec

from afterwit.insights.clusters import (
    Embeddings,
    Member,
    Seating,
    outgrown,
    sample_vectors,
    seat_newcomers,
)
from afterwit.model.errors import Failed
from afterwit.store.home import write_private

_FORMAT = 1
_BULK = 50


class _Saved(msgspec.Struct):
    format: int = _FORMAT
    clusters: list[list[str]] = []
    provisional: list[str] = []
    """A bulk of arrivals that were seated by their words, before their vectors were built."""


def update_seating(
    path: Path, members: Mapping[str, Member], embed: Embeddings, *, afresh: bool
) -> Seating:
    saved = _Saved() if afresh else _load(path)
    clusters, provisional = saved.clusters, [id_ for id_ in saved.provisional if id_ in members]
    if provisional and sample_vectors(provisional, embed):
        clusters, provisional = _vacated(clusters, set(provisional)), []
    seated = {id_ for seats in clusters for id_ in seats}
    newcomers = [id_ for id_ in members if id_ not in seated]
    if newcomers or afresh:
        vague = [id_ for id_ in newcomers if not members[id_].component]
        if (provisional or len(vague) >= _BULK) and not sample_vectors(vague, embed):
            provisional += vague
        clusters = seat_newcomers(clusters, newcomers, members, embed)
        if leaving := outgrown(clusters, members):
            movers = [id_ for id_ in members if id_ in leaving]
            clusters = seat_newcomers(_vacated(clusters, leaving), movers, members, embed)
        # A full disk costs a stable layout, and must not cost the picture.
        with contextlib.suppress(Failed):
            write_private(path, msgspec.json.encode(_Saved(_FORMAT, clusters, provisional)))
    return clusters


def _vacated(clusters: Seating, leaving: set[str]) -> Seating:
    return [["" if id_ in leaving else id_ for id_ in seats] for seats in clusters]


def _load(path: Path) -> _Saved:
    """The file is a cache of ids: one that is damaged or of another format is made anew."""
    try:
        saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
    except (OSError, ValueError, msgspec.DecodeError):
        return _Saved()
    return saved if saved.format == _FORMAT else _Saved()
