"""Hamming search over a copy, in memory, of a large sqlite-vec table.

At 100,000 vectors sqlite-vec's own scan took 17 ms and this takes 3, after 17 for the copy.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterwit.store.database import Database


class BitScan(NamedTuple):
    rows: NDArray[np.int64]
    words: NDArray[np.uint64]
    """A vector a column, so that each step of the scan runs along memory."""

    @classmethod
    def of(cls, database: Database, table: str) -> "BitScan":
        """From the table's chunks, since selecting its rows takes a hundred times as long."""
        chunks = database.query(
            f"SELECT validity, rowids, vectors FROM {table}_chunks "
            f"JOIN {table}_vector_chunks00 AS stored ON stored.rowid = chunk_id"
        )
        validity, rows, vectors = (b"".join(chunk[n] for chunk in chunks) for n in range(3))
        is_used = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little").view(np.bool_)
        words = np.frombuffer(vectors, np.uint64).reshape(len(is_used), -1)
        return cls(np.frombuffer(rows, np.int64)[is_used], words[is_used].T.copy())

    def nearest(self, bits: bytes, limit: int) -> list[int]:
        distances = np.zeros(len(self.rows), np.uint16)
        for stored, asked in zip(self.words, np.frombuffer(bits, np.uint64), strict=True):
            distances += np.bitwise_count(stored ^ asked)
        if limit >= len(distances):
            return list(self.rows.tolist())
        return list(self.rows[np.argpartition(distances, limit)[:limit]].tolist())
