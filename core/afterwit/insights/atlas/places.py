"""Where each record lies, kept between launches so that the graph holds still."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from afterwit.insights.atlas.placing import draw_anew, with_newcomers
from afterwit.insights.graph import Floats, Mask, Rows
from afterwit.model.errors import Failed
from afterwit.search.vectors import Vectors
from afterwit.store.home import write_private

_FORMAT = 2
_NOWHERE = (np.nan, np.nan, np.nan)
_FEW, _BULK = 8, 50
_FARTHEST = 1e5


class Basis(msgspec.Struct, frozen=True):
    """What the areas follow from."""

    by_model: bool = False
    founders: int = 0


class _Saved(msgspec.Struct):
    format: int
    basis: Basis = Basis()
    drawn: int = 0
    """How many records there were when the whole map was last drawn, for `basis`."""
    places: dict[str, tuple[float, float, float]] = {}
    provisional: list[str] = []
    """Placed by their titles, until their vectors are built."""


def keep_places(
    path: Path, ids: Sequence[str], meanings: Vectors, areas: Rows, waiting: Mask, basis: Basis
) -> Floats:
    """Only newcomers are placed, unless the store has grown enough to have other areas."""
    saved = _load(path)
    points = np.array([saved.places.get(id_, _NOWHERE) for id_ in ids])
    points[~(np.abs(points) < _FARTHEST).all(axis=1)] = np.nan
    provisional = set(saved.provisional)
    arrived = np.array([id_ in provisional for id_ in ids]) & ~waiting
    points[arrived | (saved.basis.by_model != basis.by_model)] = np.nan
    is_new = np.isnan(points[:, 0])
    if not is_new.any():
        return points
    is_outgrown = basis != saved.basis and len(ids) > 1.2 * saved.drawn + _FEW
    if is_new.all() or is_outgrown or arrived.sum() > max(_BULK, len(ids) / 4):
        points, saved = draw_anew(meanings, areas, points), _Saved(_FORMAT, basis, len(ids))
    else:
        points = with_newcomers(meanings, areas, points)
    points = points.round(2)
    saved.places.update(zip(ids, points.tolist(), strict=True))
    saved.provisional = [ids[row] for row in np.flatnonzero(waiting).tolist()]
    # A full disk costs a stable layout, and must not cost the picture.
    with contextlib.suppress(Failed):
        write_private(path, msgspec.json.encode(saved))
    return points


def _load(path: Path) -> _Saved:
    """The file is a cache: one that is damaged or of another format is made anew."""
    try:
        saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
    except (OSError, ValueError, msgspec.DecodeError):
        return _Saved(_FORMAT)
    return saved if saved.format == _FORMAT else _Saved(_FORMAT)
