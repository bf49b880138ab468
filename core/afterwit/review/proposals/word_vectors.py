"""Embeds single words, and keeps the latest set on disk, since most of them come again."""

import contextlib
import hashlib
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from afterwit.model.errors import Failed
from afterwit.search.service import Search
from afterwit.search.vectors import Vectors
from afterwit.store.home import write_private

_FORMAT = 2

type _Known = dict[int, tuple[int, bytes]]


class _Saved(Struct):
    format: int
    model: str
    vectors: _Known
    """By a term's hash, the hash of its word and a half-precision vector. It holds no text."""


def embed_words(
    search: Search, path: Path, words: Mapping[str, str], *, is_part: bool, adds: bool = True
) -> dict[str, Vectors]:
    """A vector for each term, made from its word.

    A part of the store keeps what was saved for the whole. Without `adds`, it makes do with that.
    """
    known = _load(path, search.model_name)
    keys = {term: _hash(term) for term in words}
    if is_part and known:
        missing = [term for term in words if adds and keys[term] not in known]
    else:
        missing = [term for term in words if known.get(keys[term], (0,))[0] != _hash(words[term])]
    if missing:
        if (vectors := search.embed([words[term] for term in missing])) is None:
            raise Failed("The embedding model went missing. Run `afterwit adapters install`.")
        for term, vector in zip(missing, vectors.astype(np.float16), strict=True):
            known[keys[term]] = _hash(words[term]), vector.tobytes()
    kept = known if is_part else {key: known[key] for key in keys.values()}
    if missing or len(kept) < len(known):
        with contextlib.suppress(Failed):
            write_private(path, msgspec.msgpack.encode(_Saved(_FORMAT, search.model_name, kept)))
    return {
        term: np.frombuffer(kept[key][1], np.float16).astype(np.float32)
        for term, key in keys.items()
        if key in kept
    }


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])


def _load(path: Path, model: str) -> _Known:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        saved = msgspec.msgpack.decode(path.read_bytes(), type=_Saved)
        if (saved.format, saved.model) == (_FORMAT, model):
            return saved.vectors
    return {}
