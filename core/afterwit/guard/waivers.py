"""A comment that names a lesson and gives a reason waives its finding."""

import re
from collections.abc import Sequence

_COMMENT = re.compile(
    r"(?:^|[\s;,)\]}])(?:#|//|--(?:\s|(?=afterwit))|/\*|<!--|\{#|;\s|%\s|::|(?i:rem)\s)"
)
_FORMULA = re.compile(r"(?i)\b(?:afterwit|guards?|lesson|waive[dr]?|ignore|allow|noqa|reason)\b")
# A shorter source id, such as 12, is in many comments that mean something else.
_TELLING_ID = 8


def is_waived(lines: Sequence[str], first: int, last: int, lesson_id: str, source_id: str) -> bool:
    """On any line of the finding, or in a comment alone on the line above."""
    above = [line for line in lines[max(0, first - 2) : first - 1] if _COMMENT.match(line.lstrip())]
    short = lesson_id[: len("lesson_") + _TELLING_ID]
    for line in (*above, *lines[first - 1 : last]):
        if not (start := _COMMENT.search(line)):
            continue
        comment = line[start.end() :]
        names = [word for word in re.findall(rf"{short}\w*", comment) if lesson_id.startswith(word)]
        if len(source_id) >= _TELLING_ID or (source_id and "afterwit" in comment.lower()):
            names += re.findall(rf"(?<![\w-]){re.escape(source_id)}(?!-?\w)", comment)
        for name in names:
            if re.search(r"[^\W_]", _FORMULA.sub("", comment.partition(name)[2])):
                return True
    return False
