"""The start of a Markdown text as plain words, for a card that has room for a few lines."""

from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

_READ_CHARACTERS = 4_000


def excerpt(text: str) -> str:
    """The paragraphs of its first section that has any, without code blocks and link targets."""
    tokens = MarkdownIt("commonmark").enable("table").parse(text[:_READ_CHARACTERS])
    paragraphs: list[str] = []
    for token, following in pairwise(tokens):
        if token.type == "heading_open" and paragraphs and not paragraphs[-1].endswith(":"):
            break
        if token.type == "paragraph_open":
            bullet = "• " if token.level else ""
            paragraphs.append(bullet + "".join(map(_words, following.children or ())))
        if token.type in ("fence", "code_block") and paragraphs:
            paragraphs[-1] += " […]"
    return "\n".join(paragraphs) or text


def _words(token: Token) -> str:
    if token.type.endswith("break"):
        return " "
    # Underscores are more often part of a name than emphasis.
    return token.markup if token.markup.startswith("_") else token.content
