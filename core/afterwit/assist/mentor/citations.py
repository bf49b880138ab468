"""Labels such as [L1] in an answer, resolved against what Gemini was really given."""

import re
from collections.abc import Sequence

from afterwit.assist.mentor.observations import Source

# Code comes first, so that `table[L1]` is passed over. An unclosed fence is one still streaming.
_CODE_OR_CITATION = re.compile(
    r"(?P<fence>```+|~~~+).*?(?:(?P=fence)|\Z)|`[^`\n]*`"
    r"|\[(?P<labels>[LO]\d+(?:\s*[,;]\s*[LO]\d+)*)\](?:\([^)\s]*\))?",
    re.DOTALL,
)


def link_citations(text: str, sources: Sequence[Source]) -> str:
    """Markdown in which known labels are links. An invented label stays plain text."""
    links = {source.label: source.link for source in sources}

    def link(match: re.Match[str]) -> str:
        if not match["labels"]:
            return match[0]
        return "".join(
            rf"[\[{label}\]]({links[label]})" if label in links else f"[{label}]"
            for label in _labels(match)
        )

    return _CODE_OR_CITATION.sub(link, text)


def cited(text: str, sources: Sequence[Source]) -> tuple[Source, ...]:
    labels = {label for match in _CODE_OR_CITATION.finditer(text) for label in _labels(match)}
    return tuple(source for source in sources if source.label in labels)


def worth_listing(text: str, sources: Sequence[Source]) -> tuple[Source, ...]:
    """Those that the answer cites; with no answer, those that match the question."""
    if not text:
        return tuple(source for source in sources if not source.is_background)
    return cited(text, sources)


def without_citations(text: str) -> str:
    return _CODE_OR_CITATION.sub(lambda match: "" if match["labels"] else match[0], text)


def _labels(match: re.Match[str]) -> list[str]:
    return re.findall(r"\w+", match["labels"] or "")
