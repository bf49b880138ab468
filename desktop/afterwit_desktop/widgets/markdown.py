"""Markdown with highlighted code. Raw HTML stays text, and nothing is ever fetched."""

import html
from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtWidgets import QTextBrowser

from afterwit_desktop.links import open_in_browser, record_in
from afterwit_desktop.theme.look import mono_family, theme

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


class MarkdownView(QTextBrowser):
    """With `fit` it is as tall as its text; without, it scrolls."""

    record_clicked = Signal(str)  # the id in an afterwit:// link

    def __init__(self, text: str = "", *, name: str = "Text", fit: bool = True) -> None:
        super().__init__()
        self.markdown = ""
        self.setObjectName("markdown")
        self.setAccessibleName(name)
        self.setOpenLinks(False)
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(20)
        self.anchorClicked.connect(self._follow)
        theme.changed.connect(self._render)
        if fit:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.set_markdown(text)

    def set_markdown(self, text: str) -> None:
        self.markdown = text
        self._render()

    def _render(self) -> None:
        self.document().setDefaultStyleSheet(_style())
        self.setHtml(_parser().render(self.markdown) if self.markdown else "")

    def _fit(self) -> None:
        self.setFixedHeight(int(self.document().size().height()) + 2)

    def _follow(self, url: QUrl) -> None:
        if record := record_in(url.toString()):
            self.record_clicked.emit(record)
        else:
            open_in_browser(url.toString())


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False})
    parser.enable(["table", "strikethrough"]).disable("image")
    for rule in ("fence", "code_block"):
        parser.add_render_rule(
            rule, lambda _, tokens, at, *rest: _code_block(tokens[at].content, tokens[at].info)
        )
    return parser


def _code_block(code: str, language: str) -> str:
    # Qt's rich text pads only table cells.
    return (
        f'<table width="100%" cellpadding="10" cellspacing="0" bgcolor="{theme.colors.sunken}">'
        f'<tr><td class="code"><pre>{_highlighted(code.rstrip(), language)}</pre></td></tr></table>'
    )


def _highlighted(code: str, language: str) -> str:
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, Generic, Keyword, Name, Number, String
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(language.strip().partition(" ")[0], ensurenl=False)
    except ClassNotFound:
        return html.escape(code)
    inks = {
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


def _style() -> str:
    colors = theme.colors
    return f"""
        p, li {{ line-height: 130%; }}
        p, ul, ol, table {{ margin-top: 0; margin-bottom: 8px; }}
        h1, h2, h3, h4 {{ font-weight: 600; margin-top: 12px; margin-bottom: 6px; }}
        h1 {{ font-size: x-large; }}
        h2 {{ font-size: large; }}
        h3, h4 {{ font-size: medium; }}
        a {{ color: {colors.accent_text}; text-decoration: none; }}
        code, pre {{ font-family: "{mono_family()}"; font-size: 12px; }}
        code {{ background-color: {colors.neutral_soft}; }}
        pre {{ white-space: pre-wrap; margin: 0; }}
        blockquote {{ color: {colors.muted}; margin-left: 14px; }}
        th, td {{ padding: 4px 14px 4px 0; text-align: left; }}
        td.code {{ padding: 10px; }}
    """
