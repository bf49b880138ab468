"""The three findings that lead the screen, each with its action."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from afterwit.api.insights import Headline
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import Badge, Label
from afterwit_desktop.widgets.layout import Divider, boxed, refill, row
from afterwit_desktop.widgets.surfaces import Card


class Headlines(Card):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__(margins=(16, 12))
        self.setAccessibleName("Findings")
        self._shown: Sequence[Headline] = ()
        self.hide()

    def show_headlines(self, headlines: Sequence[Headline]) -> None:
        if headlines != self._shown:
            self._shown = headlines
            lines = [self._line(number, one) for number, one in enumerate(headlines, 1)]
            refill(self.body, *[part for line in lines for part in (Divider(), line)][1:])
        self.setVisible(bool(headlines))

    def _line(self, number: int, headline: Headline) -> QWidget:
        text = Label(headline.text, "lead", wrap=True, selectable=True)
        choose = partial(self.chosen.emit, headline)
        button = Button(headline.action, choose, kind="primary" if number == 1 else "default")
        return boxed(row(Badge(str(number), "accent"), text, button, spacing=12, grow=text))
