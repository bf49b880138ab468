"""A pop-up list of values that narrows as one types."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from afterwit_desktop.widgets.controls import TextField
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import Divider, column
from afterwit_desktop.widgets.rows import ARROW_STEPS, Row, RowList

_MOST_LISTED = 200
_MOST_VISIBLE = 9


class Option(NamedTuple):
    value: str
    label: str
    records: int | None = None
    is_on: bool = False


class Picker(QFrame):
    picked = Signal(str)

    def __init__(self, anchor: QWidget, prompt: str, *, takes_new: bool = False) -> None:
        """With `takes_new`, what is typed is offered as a value of its own."""
        super().__init__(anchor, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setObjectName("picker")
        self.setFixedWidth(300)
        self._anchor, self._takes_new = anchor, takes_new
        self._options: Sequence[Option] = ()
        self.field, self.list = TextField(prompt, prompt), RowList("Values", lines=1)
        self.field.setFrame(False)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._note = Label("", "caption")
        self._note.setContentsMargins(10, 6, 10, 6)
        below = column(self.list, self._note, spacing=0, margins=4)
        self.setLayout(column(self.field, Divider(), below, spacing=0, margins=1))
        self.field.textChanged.connect(self._narrow)
        self.field.installEventFilter(self)
        self.list.clicked.connect(lambda index: self.picked.emit(self.list.rows[index.row()].id))

    def offer(self, options: Sequence[Option]) -> None:
        self._options = options
        self._list()
        self.show()
        self.field.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        if event.key() in ARROW_STEPS:
            self.list.step(ARROW_STEPS[event.key()])
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            for value in self.list.selected_ids():
                self.picked.emit(value)
        else:
            return False
        return True

    def _narrow(self) -> None:
        self.list.select([])
        self._list()

    def _list(self) -> None:
        typed = " ".join(self.field.text().split())
        folded = typed.casefold()
        fitting = [each for each in self._options if folded in each.label.casefold()]
        # What is typed in full comes first, so that Enter never picks a longer value for it.
        fitting.sort(key=lambda each: each.label.casefold() != folded)
        rows = list(map(_row, islice(fitting, _MOST_LISTED)))
        if self._takes_new and typed and not (fitting and fitting[0].label.casefold() == folded):
            rows.append(Row(typed, f"Use “{typed}”", icon="plus"))
        self.list.set_rows(rows)
        self.list.fit_rows(_MOST_VISIBLE)
        if not self.list.selected_ids():
            self.list.step(1)
        more = len(fitting) - _MOST_LISTED
        self._note.setText(f"{more:,} more. Type to narrow." if rows else "Nothing to choose.")
        self._note.setVisible(more > 0 or not rows)
        self._place()

    def _place(self) -> None:
        if layout := self.layout():
            layout.activate()
        self.setFixedHeight(self.sizeHint().height())
        anchor, window = self._anchor, self._anchor.window()
        corner = anchor.mapTo(window, QPoint(0, 0))
        is_low = corner.y() > window.height() * 0.6
        top = corner.y() + (-self.height() - 4 if is_low else anchor.height() + 4)
        self.move(window.mapToGlobal(QPoint(min(corner.x(), window.width() - self.width()), top)))


def _row(option: Option) -> Row:
    return Row(
        option.value,
        option.label,
        icon="box-ticked" if option.is_on else "box",
        icon_color="accent" if option.is_on else "faint",
        trailing="" if option.records is None else f"{option.records:,}",
        dimmed=option.records == 0 and not option.is_on,
        tooltip=option.label if len(option.label) > 28 else "",
    )
