"""Where a sentence ends."""

import re
from collections.abc import Iterator

_READ_CHARACTERS = 2_000
_WORD = re.compile(r"\S")
# A small letter may well start a sentence, as in "npm ignores it", but not after a shortened word.
_SKIPPED_OR_END = re.compile(
    r"`[^`]{0,300}`|\b(?i:e\.g|i\.e|vs|cf)\."
    r"|(?:\b(?:etc|approx|incl|excl|esp|resp|[a-z]\.[a-z])|\.\.)\.(?=\s+[a-z\d(])"
    r"|(?P<end>[.!?](?=\s)|[。！？])"
)


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """From each one's first character to its final mark. A mark inside `code` ends nothing."""
    ends = (found.end() for found in _SKIPPED_OR_END.finditer(text) if found["end"])
    end = 0
    while first := _WORD.search(text, end):
        end = next(ends, 0) or len(text.rstrip())
        yield first.start(), end


def first_sentence(text: str) -> str:
    """On one line, with its final mark."""
    line = " ".join(text.strip()[:_READ_CHARACTERS].split())
    return line[: next(sentence_spans(line), (0, 0))[1]]
