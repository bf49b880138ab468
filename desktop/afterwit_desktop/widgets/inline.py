"""Markdown within a line: code, emphasis and links.

It is stricter than CommonMark, since titles and rules are full of globs, products and backslashes
that are no markup.
"""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from afterwit_desktop.widgets.wording import marked_spans

_STARTS, _ENDS = r"(?<![^\s(\[“\"])", r"(?=[.,:;!?)\]”\"]*(?:\s|$))"
_SPAN = re.compile(
    r"(?<!`)(?P<ticks>`{1,2})(?P<code>[^`\s](?:[^`\n]{0,500}[^`\s])?)(?P=ticks)(?!`)"
    rf"|{_STARTS}\*\*(?P<strong>[^\s*/](?:[^*\n]{{0,500}}[^\s*/])?)\*\*{_ENDS}"
    rf"|{_STARTS}\*(?P<em>\w(?:[^*\n]{{0,500}}[^\s*/,(])?)\*{_ENDS}"
    r"|(?<![\w!\]])\[(?P<link>[^\[\]\n]{1,300})\]\((?P<url>(?:https?|afterwit)://[^\s()]+)\)"
)


class Span(NamedTuple):
    text: str
    styles: tuple[str, ...] = ()
    """Of "code", "strong", "em" and "link", the outermost first."""
    url: str = ""


def spans(text: str, styles: tuple[str, ...] = (), url: str = "") -> Iterator[Span]:
    at = 0
    for found in _SPAN.finditer(text):
        if found.start() > at:
            yield Span(text[at : found.start()], styles, url)
        style = next(name for name in ("code", "strong", "em", "link") if found[name])
        if style == "code":
            yield Span(found[style], (*styles, style), url)
        else:
            yield from spans(found[style], (*styles, style), found["url"] or url)
        at = found.end()
    if at < len(text):
        yield Span(text[at:], styles, url)


def inline_html(text: str, marks: tuple[str, ...] = ()) -> str:
    pieces = []
    for span in spans(text):
        piece = marked(span.text, marks)
        for style in reversed(span.styles):
            opening = f'a href="{html.escape(span.url)}"' if style == "link" else style
            piece = f"<{opening}>{piece}</{opening.partition(' ')[0]}>"
        pieces.append(piece)
    return "".join(pieces)


def marked(text: str, marks: tuple[str, ...]) -> str:
    """As HTML."""
    pieces, at = [], 0
    for start, end in marked_spans(text, marks):
        word = html.escape(text[start:end])
        pieces += [html.escape(text[at:start]), f'<span class="mark">{word}</span>']
        at = end
    return "".join(pieces) + html.escape(text[at:])
