"""People's text as HTML that runs nothing, loads nothing and links nowhere."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from afterwit.text.cleaning import for_terminal, for_xml

# Past it, a text is a log and no prose, and parsing it would take seconds.
_LONGEST_PROSE = 100_000
_MARKUP = re.compile(r"[`*\n]")
_HEADINGS = {"h1": "h3", "h2": "h3", "h3": "h4", "h4": "h5", "h6": "h5"}

# What is off would swallow characters that matter in a rule: \\host, &amp;, <T>, a[i](x), ----.
_markdown = MarkdownIt("zero", {"breaks": True, "maxNesting": 20}).enable(
    ["backticks", "blockquote", "code", "emphasis", "fence", "heading", "list", "newline", "table"]
)


def _as_typed(_: object, tokens: Sequence[Token], at: int, *__: Any) -> str:
    return tokens[at].markup


def _strong(_: object, tokens: Sequence[Token], at: int, __: object, env: dict[str, Any]) -> str:
    """Only stars around words are emphasis. Others are __init__, src/**/a or count(*)."""
    token, opened = tokens[at], env.setdefault("bold", [])
    if token.nesting < 0:
        return "</strong>" if opened.pop() else token.markup
    first = next((t for t in tokens[at + 1 : at + 3] if t.content), token)
    opened.append(token.markup == "**" and (first.tag == "code" or first.content[:1].isalnum()))
    return "<strong>" if opened[-1] else token.markup


def _bare(_: object, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """Headings go below the page's own, and cells lose the style that its policy forbids."""
    token = tokens[at]
    tag = _HEADINGS.get(token.tag, token.tag)
    return f"</{tag}>\n" if token.nesting < 0 else f"<{tag}>"


_RULES = {"em": _as_typed, "strong": _strong, "heading": _bare, "th": _bare, "td": _bare}
for _name, _rule in _RULES.items():
    for _end in ("open", "close"):
        _markdown.add_render_rule(f"{_name}_{_end}", _rule)


def line(text: str) -> str:
    """For a title: code and emphasis, on one line."""
    text = " ".join(for_terminal(text).split())
    is_marked = len(text) <= _LONGEST_PROSE and _MARKUP.search(text)
    return str(_markdown.renderInline(text)) if is_marked else for_xml(text)


def prose(text: str) -> str:
    if len(text) > _LONGEST_PROSE:
        return verbatim(text)
    return str(_markdown.render(for_terminal(text)))


def verbatim(text: str) -> str:
    return f"<pre><code>{for_xml(text)}</code></pre>"
