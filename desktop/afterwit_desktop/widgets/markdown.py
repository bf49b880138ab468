"""Markdown with highlighted code. Raw HTML stays text, and nothing is ever fetched."""

import html
import re
from functools import cache
from typing import TYPE_CHECKING, Any

from afterwit_desktop.theme.look import theme
from afterwit_desktop.widgets.inline import marked
from afterwit_desktop.widgets.prose import RichText, code_block

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_IN_A_WORD = re.compile(r"[A-Za-z0-9/.]")


class MarkdownView(RichText):
    """With `fit` it is as tall as its text; without, it scrolls."""

    def __init__(
        self, text: str = "", *, name: str = "Text", fit: bool = True, marks: tuple[str, ...] = ()
    ) -> None:
        super().__init__(name, fit=fit)
        self._marks = marks
        self.set_markdown(text)

    def set_markdown(self, text: str) -> None:
        self.markdown = text
        self.redraw()

    def html(self) -> str:
        return to_html(self.markdown, self._marks)


def to_html(text: str, marks: tuple[str, ...] = ()) -> str:
    return str(_parser().render(text, {"marks": marks})) if text else ""


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False})
    parser.enable(["table", "strikethrough"]).disable("image")
    for rule in ("fence", "code_block"):
        parser.add_render_rule(
            rule, lambda _, tokens, at, *rest: _code_block(tokens[at].content, tokens[at].info)
        )
    parser.add_render_rule(
        "text", lambda _, tokens, at, options, env: marked(tokens[at].content, env["marks"])
    )
    parser.core.ruler.push("literal_marks", _keep_literal_marks)
    return parser


def _keep_literal_marks(state: Any) -> None:
    """Underscores and a star inside a word stay, as in __init__ and src/*/test/*.py."""
    for inline in state.tokens:
        opened, before = [], ""
        for token in inline.children or ():
            if token.tag in ("em", "strong"):
                if token.nesting > 0:
                    opened.append("_" in token.markup or bool(_IN_A_WORD.match(before[-1:])))
                if opened[-1] if token.nesting > 0 else opened.pop():
                    token.type, token.content = "text", token.markup
            before = token.content if token.type == "text" else ""


def _code_block(code: str, language: str) -> str:
    return code_block(_highlighted(code.rstrip(), language))


def _highlighted(code: str, language: str) -> str:
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, Generic, Keyword, Name, Number, String
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(language.strip().partition(" ")[0], ensurenl=False)
    except ClassNotFound:
        return html.escape(code)
    inks: dict[Any, str] = {
        Comment: "muted",
        Keyword: "accent",
        String: "success",
        Number: "warning",
        Name.Function: "lesson",
        Name.Tag: "accent",
        Generic.Inserted: "success",
        Generic.Deleted: "danger",
    }
    spans = []
    for token, text in lexer.get_tokens(code):
        ink = next((ink for family, ink in inks.items() if token in family), "text")
        spans.append(f'<span style="color:{theme.colors.ink(ink)}">{html.escape(text)}</span>')
    return "".join(spans)
