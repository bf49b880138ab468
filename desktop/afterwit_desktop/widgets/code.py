"""Read-only views of code, command output and differences."""

import difflib
import re

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QColor,
    QResizeEvent,
    QSyntaxHighlighter,
    QTextCharFormat,
    QTextCursor,
    QTextOption,
)
from PySide6.QtWidgets import QPlainTextEdit

from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.theme.look import theme

# Laying out more than this, or a longer line, would stall the window.
MAX_CHARACTERS = 60_000
MAX_LINE = 2_000
MAX_LINES = 5_000
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00\r]")


class CodeView(QPlainTextEdit):
    """Monospaced text. With `max_lines` it is as tall as its text, up to that many lines."""

    def __init__(self, text: str = "", *, name: str = "Code", max_lines: int = 0) -> None:
        super().__init__()
        self._max_lines = max_lines
        self.setObjectName("code")
        self.setAccessibleName(name)
        self.setReadOnly(True)
        self.setTabChangesFocus(True)
        self.setMaximumBlockCount(MAX_LINES)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.set_text(text)

    def set_text(self, text: str) -> None:
        self.setPlainText(_displayable(text.rstrip()))
        self._fit()

    def append_text(self, text: str) -> None:
        """Add streamed output, and follow it unless the reader has scrolled up."""
        bar = self.verticalScrollBar()
        following = bar.value() == bar.maximum()
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.insertText(_displayable(text))
        self._fit()
        if following:
            bar.setValue(bar.maximum())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        if not self._max_lines:
            return
        self.ensurePolished()
        height, most = 0.0, self._max_lines * self.fontMetrics().lineSpacing()
        block = self.document().firstBlock()
        while block.isValid() and height < most:
            height += self.blockBoundingRect(block).height()
            block = block.next()
        self.setFixedHeight(int(min(height, most)) + 17)


class DiffView(CodeView):
    """A unified diff, given as text or made from two versions."""

    def __init__(self, text: str = "", *, name: str = "Changes", max_lines: int = 0) -> None:
        super().__init__(text, name=name, max_lines=max_lines)
        self._highlighter = _DiffColors(self.document())
        theme.changed.connect(self._highlighter.rehighlight)

    def compare(self, before: str, after: str) -> None:
        lines = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="")
        self.set_text("\n".join(list(lines)[2:]) or "No difference.")


class _DiffColors(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        tones: dict[str, Tone] = {"+": "success", "-": "danger"}
        style = QTextCharFormat()
        if text.startswith(("+++ ", "--- ", "@@", "diff ")):
            style.setForeground(QColor(theme.colors.muted))
        elif tone := tones.get(text[:1]):
            style.setForeground(QColor(theme.colors.ink(tone)))
            style.setBackground(QColor(theme.colors.soft(tone)))
        self.setFormat(0, self.currentBlock().length(), style)


def _displayable(text: str) -> str:
    if (extra := len(text) - MAX_CHARACTERS) > 0:
        half = MAX_CHARACTERS // 2
        text = f"{text[:half]}\n… {extra:,} characters not shown …\n{text[-half:]}"
    lines = _TERMINAL_CODES.sub("", text).split("\n")
    return "\n".join(line if len(line) <= MAX_LINE else line[:MAX_LINE] + " …" for line in lines)
