"""Paragraphs that wrap, can be selected, and take the theme's colours."""

import re
from abc import abstractmethod

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtWidgets import QTextBrowser

from afterwit_desktop.links import open_in_browser, record_in
from afterwit_desktop.theme.look import font, mono_family, theme
from afterwit_desktop.widgets.inline import inline_html, marked
from afterwit_desktop.widgets.labels import plain_tooltip

_TRACKER_FENCE = re.compile(r"\{(?:code|noformat)(?::[^}\n]*)?\}")  # Jira's code blocks
_FRAME_START = re.compile(r"^[ \t]+at ", re.MULTILINE)
_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*\n){2,}")


def code_block(markup: str) -> str:
    # Qt's rich text pads only table cells.
    return (
        f'<table width="100%" cellpadding="10" cellspacing="0" bgcolor="{theme.colors.sunken}">'
        f'<tr><td class="code"><pre>{markup}</pre></td></tr></table>'
    )


class RichText(QTextBrowser):
    """Shows the HTML that a subclass makes. With `fit` it is as tall as its text."""

    record_clicked = Signal(str)  # the id in an afterwit:// link

    def __init__(self, name: str, *, fit: bool = True) -> None:
        super().__init__()
        self.setObjectName("markdown")
        self.setAccessibleName(name)
        self.setOpenLinks(False)
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(30)  # a list's numbers are drawn in this, or cut off
        self.anchorClicked.connect(self._follow)
        self.highlighted.connect(lambda url: self.setToolTip(plain_tooltip(url.toString())))
        theme.changed.connect(self.redraw)
        if fit:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.document().documentLayout().documentSizeChanged.connect(self._fit)

    @abstractmethod
    def html(self) -> str: ...

    def redraw(self) -> None:
        self.document().setDefaultStyleSheet(_style())
        self.setHtml(self.html())

    def _fit(self) -> None:
        self.setFixedHeight(int(self.document().size().height()) + 2)

    def _follow(self, url: QUrl) -> None:
        if record := record_in(url.toString()):
            self.record_clicked.emit(record)
        else:
            open_in_browser(url.toString())


class Prose(RichText):
    """Plain text, with its code set apart and matched words marked."""

    def __init__(
        self, text: str, *, name: str, marks: tuple[str, ...] = (), lead: bool = False
    ) -> None:
        super().__init__(name)
        self._text, self._marks = text, marks
        if lead:
            self.setFont(font(15, 500))
        self.redraw()

    def html(self) -> str:
        parts = enumerate(part.strip("\r\n") for part in _TRACKER_FENCE.split(self._text))
        return "".join(
            code_block(marked(_compact(part), self._marks)) if at % 2 else self._paragraphs(part)
            for at, part in parts
            if part.strip()
        )

    def _paragraphs(self, text: str) -> str:
        text = _BLANK_LINES.sub("\n\n", text.rstrip()).expandtabs(4)
        return f'<div class="prose">{inline_html(text, self._marks)}</div>'


class Title(RichText):
    def __init__(self, text: str) -> None:
        super().__init__("Title")
        self._text = text
        self.setFont(font(19, 600))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.redraw()

    def html(self) -> str:
        return inline_html(self._text).replace("<code>", '<code style="font-size: 17px">')


def _compact(code: str) -> str:
    """A stack frame is one long word, which would leave its "at" alone on a line."""
    return _FRAME_START.sub("\u00a0\u00a0at\u00a0", code).expandtabs(2)


def _style() -> str:
    colors = theme.colors
    return f"""
        p, li {{ line-height: 130%; }}
        p, ul, ol, table {{ margin-top: 0; margin-bottom: 8px; }}
        h1, h2, h3, h4 {{ font-weight: 600; margin-top: 12px; margin-bottom: 6px; }}
        th, strong {{ font-weight: 600; }}
        h1 {{ font-size: x-large; }}
        h2 {{ font-size: large; }}
        h3, h4 {{ font-size: medium; }}
        a {{ color: {colors.accent_text}; text-decoration: none; }}
        code, pre {{ font-family: "{mono_family()}"; font-size: 12px; }}
        code {{ background-color: {colors.neutral_soft}; }}
        pre {{ white-space: pre-wrap; margin: 0; }}
        blockquote {{ color: {colors.muted}; margin-left: 14px; }}
        th, td {{ padding: 4px 14px 4px 0; text-align: left; }}
        div.prose {{ line-height: 130%; white-space: pre-wrap; }}
        span.mark {{ background-color: {colors.mark}; }}
        td.code {{ padding: 10px; }}
    """
