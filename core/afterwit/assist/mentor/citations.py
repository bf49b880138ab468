"""Labels such as [L1] in an answer, resolved against what Gemini was really given."""

import re
from typing import Literal

from msgspec import Struct

# Code comes first, so that `table[L1]` is passed over. An unclosed fence is one still streaming.
_CODE_OR_CITATION = re.compile(
    r"(?P<fence>```+|~~~+).*?(?:(?P=fence)|\Z)|`[^`\n]*`"
    r"|\[(?P<labels>[LO]\d+(?:\s*[,;]\s*[LO]\d+)*)\](?:\([^)\s]*\))?",
    re.DOTALL,
)


class Source(Struct, frozen=True, kw_only=True):
    """A lesson or an observation that Gemini was given, under a label such as L1."""

    label: str
    id: str
    kind: Literal["lesson", "observation"]
    title: str
    detail: str = ""
    is_background: bool = False
    """A habit that is mentioned whatever the question."""

    @property
    def link(self) -> str:
        return f"afterwit://{self.kind}/{self.id}"


class Answer(Struct, frozen=True, kw_only=True):
    text: str = ""
    """Gemini's Markdown, which cites `sources` by label. Empty when it did not answer."""
    sources: tuple[Source, ...] = ()

    @property
    def markdown(self) -> str:
        """The text with known labels as links. An invented label stays plain text."""
        links = {source.label: source.link for source in self.sources}

        def link(match: re.Match[str]) -> str:
            if not match["labels"]:
                return match[0]
            return "".join(
                rf"[\[{label}\]]({links[label]})" if label in links else f"[{label}]"
                for label in _labels(match)
            )

        return _CODE_OR_CITATION.sub(link, self.text)

    @property
    def cited(self) -> tuple[Source, ...]:
        """The sources that the text cites; with no text, those that match the question."""
        if not self.text:
            return tuple(source for source in self.sources if not source.is_background)
        found = _CODE_OR_CITATION.finditer(self.text)
        labels = {label for match in found for label in _labels(match)}
        return tuple(source for source in self.sources if source.label in labels)


def without_citations(text: str) -> str:
    return _CODE_OR_CITATION.sub(lambda match: "" if match["labels"] else match[0], text)


def _labels(match: re.Match[str]) -> list[str]:
    return re.findall(r"\w+", match["labels"] or "")
