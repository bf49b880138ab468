"""A model's tokenizer, with a short cut for a process that only asks one question."""

import re
import threading
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import tokenizers

# So many texts get a tokenizer of their own, which takes a quarter of the time of the whole one.
_FIRST_TEXTS = 2
_PLAIN = re.compile(r"[ -~\n]*")


class Tokenizer:
    def __init__(self, file: Path, is_byte_level: bool) -> None:
        self._file = file
        self._is_byte_level = is_byte_level
        self._lock = threading.Lock()
        self._texts = count()
        self._whole: Any = None

    def ids(self, text: str) -> list[int]:
        is_early = self._whole is None and next(self._texts) < _FIRST_TEXTS
        if is_early and self._is_byte_level and _PLAIN.fullmatch(text):
            return self._ids_by_own_tokenizer(text)
        return list(self.load().encode(text).ids)

    def load(self) -> Any:
        with self._lock:
            if self._whole is None:
                self._whole = _compiled(tokenizers.Tokenizer.from_file(str(self._file)))
            return self._whole

    def _ids_by_own_tokenizer(self, text: str) -> list[int]:
        """Byte-pair merges only ever make parts of the text, so all other tokens can go."""
        spelled = text.replace(" ", "Ġ").replace("\n", "Ċ")
        settings = msgspec.json.decode(self._file.read_bytes())
        model = settings["model"]
        kept = {
            token: n for token, n in model["vocab"].items() if token in spelled or len(token) == 1
        }
        model["merges"] = [
            pair for pair in model["merges"] if pair[0] in kept and "".join(pair) in kept
        ]
        model["vocab"] = kept | {
            added["content"]: added["id"] for added in settings["added_tokens"]
        }
        small = tokenizers.Tokenizer.from_str(msgspec.json.encode(settings).decode())
        return list(_compiled(small).encode(text).ids)


def _compiled(tokenizer: Any) -> Any:
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer.compile()
