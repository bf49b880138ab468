"""Lessons side by side, each field on one line across."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QGraphicsOpacityEffect,
    QGridLayout,
    QRadioButton,
    QWidget,
)

from afterwit.api.records import Lesson, Stored
from afterwit.api.review import FieldChange, Item
from afterwit_desktop.review.opening import opening
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import IconButton
from afterwit_desktop.widgets.labels import Badge, ElidedLabel, Label
from afterwit_desktop.widgets.layout import boxed, clear, column, row
from afterwit_desktop.widgets.prose import Prose
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import ago, one_line, sentence_case

_ACROSS = 3
_ALWAYS_SHOWN = ("rule", "cause")
_IN_THE_HEAD = ("title", "component")
_DROPPED_OPACITY = 0.4


class Members(QWidget):
    """Each has a box that keeps it in, or with `keep_one` a button that keeps only it."""

    changed = Signal()

    def __init__(
        self, session: Session, lessons: Sequence[Stored[Lesson]], *, keep_one: bool
    ) -> None:
        super().__init__()
        self._session, self._keep_one = session, keep_one
        self.lessons = list(lessons)
        self._boxes: list[QAbstractButton] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(0)
        self._lay_out({lesson.id for lesson in (lessons[:1] if keep_one else lessons)})

    @property
    def chosen(self) -> list[Stored[Lesson]]:
        pairs = zip(self.lessons, self._boxes, strict=True)
        return [lesson for lesson, box in pairs if box.isChecked()]

    def toggle(self, position: int) -> None:
        if position < len(self._boxes):
            self._boxes[position].click()

    def add(self, lesson: Stored[Lesson]) -> None:
        chosen = {each.id for each in [*self.chosen, lesson]}
        self.lessons.append(lesson)
        self._lay_out(chosen)
        self.changed.emit()

    def _lay_out(self, chosen: set[str]) -> None:
        clear(self._grid)
        self._boxes = []
        marks = () if self._keep_one else Item.shared_words(self.lessons)
        across = 2 if len(self.lessons) == 4 else min(_ACROSS, len(self.lessons))
        self._grid.setHorizontalSpacing(8)
        for at in range(_ACROSS):
            self._grid.setColumnStretch(at, int(at < across))
        for position, lesson in enumerate(self.lessons):
            band, at = divmod(position, across)
            cells = self._cells(position, lesson, lesson.id in chosen, marks)
            top = band * (len(cells) + 1)
            # The card lies behind the cells, so that the same fields line up across the cards.
            self._grid.addWidget(Card(), top, at, len(cells), 1)
            for line, cell in enumerate(cells):
                self._grid.addWidget(cell, top + line, at, Qt.AlignmentFlag.AlignTop)
            self._grid.setRowMinimumHeight(top + len(cells), 8)

    def _cells(
        self, position: int, lesson: Stored[Lesson], is_chosen: bool, marks: tuple[str, ...]
    ) -> list[QWidget]:
        record = lesson.record
        box = QRadioButton() if self._keep_one else QCheckBox()
        box.setAccessibleName(f"Keep {record.title}")
        box.setToolTip(f"Keep it, or not: press {position + 1}")
        box.setChecked(is_chosen)
        box.clicked.connect(partial(self._clicked, box))
        self._boxes.append(box)
        about = [record.component]
        if self._keep_one:
            about += [record.state, "shared" * (lesson.scope == "team"), ago(lesson.created_at)]
        facts = ElidedLabel(" · ".join(filter(None, about)), "caption")
        opener = IconButton(
            "expand", "Open the lesson", partial(self._session.open_record, lesson.id)
        )
        title = Label(one_line(record.title), "strong", wrap=True, selectable=True)
        head = column(
            row(box, facts, Badge(str(position + 1)), opener, spacing=4, grow=facts),
            title,
            spacing=2,
            margins=(12, 6, 8, 6),
        )
        cells = [boxed(head)]
        for name in self._fields():
            value = FieldChange.of(name, "", getattr(record, name)).after
            heading = Label(sentence_case(name), "section")
            text = Prose(opening(value) or "—", name=sentence_case(name), marks=marks)
            text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            cells.append(boxed(column(heading, text, spacing=3, margins=(12, 2, 12, 10))))
        if not self._keep_one:
            for widget in (title, *cells[1:]):
                _fade_unless_checked(widget, box)
        return cells

    def _fields(self) -> list[str]:
        """To keep one of several, a reviewer must see all that would be lost with the others."""
        first, *others = (lesson.record for lesson in self.lessons)
        differing = (
            name
            for name in Lesson.authored
            if self._keep_one and name not in _IN_THE_HEAD
            if any(getattr(other, name) != getattr(first, name) for other in others)
        )
        stated = (n for n in _ALWAYS_SHOWN if any(getattr(one, n) for one in (first, *others)))
        return list(dict.fromkeys([*stated, *differing]))

    def _clicked(self, clicked: QAbstractButton) -> None:
        if self._keep_one:
            for box in self._boxes:
                box.setChecked(box is clicked)
        self.changed.emit()


def _fade_unless_checked(widget: QWidget, box: QAbstractButton) -> None:
    fading = QGraphicsOpacityEffect(widget, opacity=_DROPPED_OPACITY)
    fading.setEnabled(not box.isChecked())
    widget.setGraphicsEffect(fading)
    box.toggled.connect(lambda is_checked: fading.setEnabled(not is_checked))
