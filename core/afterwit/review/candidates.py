"""The sentences of a document that a reviewer may want to pick as its rule."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from afterwit.text.sentences import sentence_spans

MOST_CANDIDATES = 9

_LONGEST_READ = 100_000
_FEWEST_WORDS = 4
_LONGEST = 600
_PASSAGE = re.compile(
    r"^ *(?P<fence>```|~~~)(?s:.*?)(?:^ *(?P=fence)|\Z)|^#+ (?P<heading>.*)|^ *\|(?P<row>.*)"
    r"|^ *(?P<mark>(?:[-*+]|\d+[.)]) +(?:\[[ xX]\] +)?)?"
    r"(?P<text>\S.*(?:\n(?! *(?:[-*+] |\d+[.)] |#|\||```|$)).*)*)",
    re.MULTILINE,
)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)|https?://\S+")
_LOOKS_AHEAD = re.compile(r"(?i)action|follow|lesson|prevent|improve|next|recommend|to.?do|future")
_LOOKS_BACK = re.compile(r"(?i)timeline|went well|lucky")
_EXPLAINS = re.compile(r"(?i)wrong|cause|resol|mitigat|remedi|fix|diagnos")
_ADVISES = re.compile(r"(?i)\b(?:should|must|needs? to|ensure|make sure|always|from now on)\b")
_FINDS_OUT = re.compile(r"(?i)\W*(?:investigate|look into|figure out|find out|understand)\b")


class Candidate(NamedTuple):
    """A whole sentence or list item, and where it stands in the document."""

    text: str
    start: int
    end: int


def candidates_in(document: str) -> tuple[Candidate, ...]:
    """The likeliest, in the document's order. They are suggestions, and none is a rule yet."""
    ranked = sorted(_scored(document[:_LONGEST_READ]), key=lambda pair: -pair[0])
    likely = [found for score, found in ranked if score > 0] or [found for _, found in ranked[:3]]
    return tuple(sorted(likely[:MOST_CANDIDATES], key=lambda candidate: candidate.start))


def _scored(document: str) -> Iterator[tuple[int, Candidate]]:
    headings: dict[int, str] = {}
    for passage in _PASSAGE.finditer(document):
        if passage["heading"]:
            level = passage[0].index(" ")
            headings = {n: text for n, text in headings.items() if n < level} | {level: passage[0]}
        under = " ".join(headings.values())
        place = 3 if _LOOKS_AHEAD.search(under) else int(bool(_EXPLAINS.search(under)))
        own = headings[max(headings)] if headings else ""
        place = 1 if "wrong" in own.lower() else -2 if _LOOKS_BACK.search(under) else place
        for start, end in _spans(passage):
            text = " ".join(document[start:end].split())
            words = re.findall(r"[^\W\d]{2,}|[\u3040-\u9fff]", _LINK.sub("", text))
            is_ended = text.endswith((".", "!", "。")) or place > 1
            is_part = text.endswith((":", "?"))
            if len(words) >= _FEWEST_WORDS and len(text) <= _LONGEST and is_ended and not is_part:
                score = place + 2 * bool(_ADVISES.search(text)) - 3 * bool(_FINDS_OUT.match(text))
                yield score, Candidate(text, start, end)


def _spans(passage: re.Match[str]) -> Iterator[tuple[int, int]]:
    if passage["row"]:
        cell = max(re.finditer(r"[^|\s][^|]*|$", passage["row"]), key=lambda cell: len(cell[0]))
        yield passage.start("row") + cell.start(), passage.start("row") + cell.end()
    elif passage["mark"] and passage["text"]:
        yield passage.span("text")
    elif passage["text"]:
        at = passage.start("text")
        yield from ((at + start, at + end) for start, end in sentence_spans(passage["text"]))
