"""Whether a vector file holds what embedding the records again would give."""

import random
from itertools import batched

import numpy as np

from afterwit.search.passages import passages_of
from afterwit.search.requests import Kind
from afterwit.search.vector_index import SLOTS, VectorIndex, digest_of
from afterwit.store.log import EACH, listed

# Embedding all records again would take as long as the build.
_EMBEDDED_AGAIN = 8
# The bits are taken before a vector is rounded to half precision.
_MOST_FLIPPED_BITS = 4
_PAGE = 500


def vector_fault(index: VectorIndex) -> str:
    """Empty if there is none. Records that wait for their vector are no fault."""
    store, database = index.store, index.database
    with store.database.snapshot(), database.snapshot():
        if index.cursor() != store.change_cursor():
            return ""  # someone is writing, so the two cannot be compared now
        if database.value("PRAGMA integrity_check(1)") != "ok":
            return "its pages are damaged"
        sql = f"SELECT row FROM records WHERE kind IN {EACH}"
        wanted = {row for (row,) in store.database.query(sql, [listed(index.kinds)])}
        waiting = {row for (row,) in database.query("SELECT row FROM pending")}
        done = {row for (row,) in database.query("SELECT row FROM vectors")}
        scanned = [
            database.query(f"SELECT rowid / {SLOTS[kind]} FROM {kind}_bits") for kind in index.kinds
        ]
        if done | waiting != wanted or done != {row for rows in scanned for (row,) in rows}:
            return "it lacks some records, or holds others"
        current = sorted(done - waiting)
        sample = set(random.sample(current, min(len(current), _EMBEDDED_AGAIN)))
        if not all(_are_right(index, rows, sample) for rows in batched(current, _PAGE)):
            return "a vector is not that of its record"
    return ""


def _are_right(index: VectorIndex, rows: tuple[int, ...], sample: set[int]) -> bool:
    database, vectors = index.database, index.views(rows)
    for row, stored in index.store.at_rows(rows).items():
        kind: Kind = "lesson" if stored.kind == "lesson" else "failure"
        passages, kept = passages_of(stored.record), vectors[row]
        digest = database.value("SELECT digest FROM vectors WHERE row = ?", (row,))
        counts = sum(map(len, passages)), len(passages.cues)
        if digest != digest_of(passages) or (len(kept.matrix), kept.cue_count) != counts:
            return False
        for slot, wanted in index.slots(row, kind, kept).items():
            bits = database.value(f"SELECT bits FROM {kind}_bits WHERE rowid = ?", (slot,))
            flipped = int.from_bytes(bits or b"") ^ int.from_bytes(wanted)
            if flipped.bit_count() > _MOST_FLIPPED_BITS:
                return False
        if row in sample:
            again = index.encode(passages, kind)
            if not np.allclose(again.matrix, kept.matrix, atol=0.05):
                return False
    return True
