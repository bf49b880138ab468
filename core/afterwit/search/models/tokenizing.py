"""A model's tokenizer, with a short cut for a process that only asks one question."""

import re
import threading
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import tokenizers

_WHOLE = "tokenizer.json"
_MERGES = "merges.msgpack"
# So many texts get a tokenizer of their own, which takes an eighth of the time of the whole one.
_FIRST_TEXTS = 2
_PLAIN = re.compile(r"[ -~\n]*")


class _Merges(msgspec.Struct):
    """A byte-pair tokenizer in a form that is quick to read. The lists go by rank."""

    settings: dict[str, Any]
    """With no merges, and only the tokens that no merge makes."""
    tokens: list[str]
    cuts: list[int]
    ids: list[int]


def write_merges(folder: Path) -> None:
    """For a byte-level model, at its installation."""
    settings = msgspec.json.decode((folder / _WHOLE).read_bytes())
    vocabulary, pairs = settings["model"]["vocab"], settings["model"]["merges"]
    unmerged = {token: n for token, n in vocabulary.items() if len(token) == 1}
    unmerged |= {added["content"]: added["id"] for added in settings["added_tokens"]}
    settings["model"] |= {"vocab": unmerged, "merges": []}
    tokens = [left + right for left, right in pairs]
    cuts, ids = [len(left) for left, _ in pairs], [vocabulary[token] for token in tokens]
    (folder / _MERGES).write_bytes(msgspec.msgpack.encode(_Merges(settings, tokens, cuts, ids)))


class Tokenizer:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._texts = count()
        self._whole: Any = None

    def ids(self, text: str) -> list[int]:
        is_early = self._whole is None and next(self._texts) < _FIRST_TEXTS
        if is_early and _PLAIN.fullmatch(text) and (self._folder / _MERGES).exists():
            return self._ids_by_own_tokenizer(text)
        return list(self.load().encode(text).ids)

    def load(self) -> Any:
        with self._lock:
            if self._whole is None:
                self._whole = _compiled(tokenizers.Tokenizer.from_file(str(self._folder / _WHOLE)))
            return self._whole

    def _ids_by_own_tokenizer(self, text: str) -> list[int]:
        """Byte-pair merges only ever make parts of the text, so all other tokens can go."""
        spelled = text.replace(" ", "Ġ").replace("\n", "Ċ")
        merges = msgspec.msgpack.decode((self._folder / _MERGES).read_bytes(), type=_Merges)
        model = merges.settings["model"]
        for token, cut, number in zip(merges.tokens, merges.cuts, merges.ids, strict=True):
            if token in spelled:
                model["vocab"][token] = number
                model["merges"].append((token[:cut], token[cut:]))
        small = tokenizers.Tokenizer.from_str(msgspec.json.encode(merges.settings).decode())
        return list(_compiled(small).encode(text).ids)


def _compiled(tokenizer: Any) -> Any:
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer.compile()
