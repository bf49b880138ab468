"""Gemini's text as it streams, with its citations as links."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from afterwit.api.assist import Advice, Reflection, Source
from afterwit_desktop.links import kind_of
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import Label, plain_tooltip
from afterwit_desktop.widgets.layout import Flow, boxed, clear, column
from afterwit_desktop.widgets.markdown import MarkdownView
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import one_line

_FRAME_MS = 80


class Latest[T]:
    """Takes values from a worker, and shows only the newest, since rendering costs more."""

    def __init__(self, owner: QObject, show: Callable[[T], object]) -> None:
        self._values: deque[T] = deque(maxlen=1)
        self._show = show
        self.timer = QTimer(owner, interval=_FRAME_MS)
        self.timer.timeout.connect(self.flush)

    def offer(self, value: T) -> None:
        self._values.append(value)

    def flush(self) -> None:
        if self._values:
            self._show(self._values.pop())

    def stop(self) -> None:
        self.timer.stop()
        self._values.clear()


class AnswerView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._listed: tuple[bool, Sequence[Source]] = (False, ())
        self._text = MarkdownView(name="Answer")
        self._text.record_clicked.connect(self._open)
        self._sources = column()
        self.setLayout(column(self._text, self._sources, spacing=4))

    def show_answer(self, answer: Advice | Reflection) -> None:
        text, listed = answer.text, answer.cited
        self._text.set_markdown(answer.markdown)
        self._text.setVisible(bool(text))
        if (bool(text), listed) == self._listed:
            return
        self._listed = (bool(text), listed)
        clear(self._sources)
        if text and listed:
            self._sources.addLayout(Flow(Label("Sources", "caption"), *map(self._chip, listed)))
            return
        # With no answer, what is on record has to speak for itself, and a rule says most.
        for source in sorted(listed, key=lambda source: source.kind != "lesson"):
            self._sources.addWidget(self._card(source))

    def _card(self, source: Source) -> QWidget:
        is_lesson = source.kind == "lesson"
        title = one_line(source.title, 90)
        link = Button(title, partial(self._open, source.id), icon=_icon(source), kind="link")
        if not is_lesson:
            return boxed(Flow(link, Label(source.detail, "muted")))
        return Card(Label(source.detail, "lead", wrap=True, selectable=True), link, tone="accent")

    def _chip(self, source: Source) -> Button:
        caption = f"{source.label} · {one_line(source.title, 60)}"
        button = Button(caption, partial(self._open, source.id), icon=_icon(source), kind="ghost")
        button.setToolTip(plain_tooltip(f"{source.title}\n{source.detail}"))
        return button

    def _open(self, source_id: str) -> None:
        if kind_of(source_id) == "observation":
            self._session.go("mentor", source_id)
        else:
            self._session.open_record(source_id)


def _icon(source: Source) -> str:
    return "lesson" if source.kind == "lesson" else "history"
