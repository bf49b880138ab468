"""Where a sentence ends."""

import re

_READ_CHARACTERS = 2_000
_CODE_OR_END = re.compile(r"`[^`]*`|(?P<end>(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?](?= )|[。！？])")


def first_sentence(text: str) -> str:
    """On one line, with its final mark. A mark inside `code` ends nothing."""
    line = " ".join(text.strip()[:_READ_CHARACTERS].split())
    ends = (found.end() for found in _CODE_OR_END.finditer(line) if found["end"])
    return line[: next(ends, None)]
