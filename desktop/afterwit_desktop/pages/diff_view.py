"""A change to a field, word by word."""

import html
from collections.abc import Iterable, Iterator

from PySide6.QtWidgets import QWidget

from afterwit.api.review import FieldChange
from afterwit_desktop.pages.sections import MAX_PROSE, section
from afterwit_desktop.theme.look import theme
from afterwit_desktop.widgets.prose import RichText
from afterwit_desktop.widgets.wording import sentence_case


class WordDiff(RichText):
    def __init__(self, change: FieldChange) -> None:
        super().__init__(f"Change to {change.field}")
        shown = FieldChange(change.field, change.before[:MAX_PROSE], change.after[:MAX_PROSE])
        self._spans = shown.spans()
        self.redraw()

    def html(self) -> str:
        colors = theme.colors
        # Struck through and underlined as well, so that colour is not the only sign.
        looks = {
            "same": "",
            "removed": f"color: {colors.danger}; background: {colors.danger_soft};"
            " text-decoration: line-through",
            "added": f"color: {colors.success}; background: {colors.success_soft};"
            " text-decoration: underline",
        }
        pieces, last = [], "same"
        for kind, text in self._spans:
            gap = " " if (last, kind) == ("removed", "added") else ""
            pieces.append(f'{gap}<span style="{looks[kind]}">{html.escape(text)}</span>')
            last = kind
        return f'<div class="prose">{"".join(pieces)}</div>'


def diff_sections(changes: Iterable[FieldChange]) -> Iterator[QWidget]:
    for change in changes:
        yield section(sentence_case(change.field), WordDiff(change))
