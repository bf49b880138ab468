"""The page that takes the map's place: a story, a path, or the proposed rules one by one."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QScrollArea, QWidget

from afterwit import AfterwitError, Memory
from afterwit.api.review import Item
from afterwit.window import Preview
from afterwit_desktop.graph.marks import Marks
from afterwit_desktop.graph.standing import times
from afterwit_desktop.graph.story.board import Board
from afterwit_desktop.graph.story.proposals import tell_proposal
from afterwit_desktop.graph.story.recurrences import Recurrences
from afterwit_desktop.graph.story.story import MISSING_LESSON, PROPOSED_RULE, Step, Story
from afterwit_desktop.graph.story.telling import tell, tell_path
from afterwit_desktop.pages.saving import save
from afterwit_desktop.session import Session
from afterwit_desktop.theme.look import theme
from afterwit_desktop.widgets.controls import Button, IconButton
from afterwit_desktop.widgets.labels import ElidedLabel, Label
from afterwit_desktop.widgets.layout import Divider, Flow, boxed, clear, column, row
from afterwit_desktop.widgets.surfaces import Banner, EmptyState
from afterwit_desktop.widgets.wording import ago

_MOST_PROPOSALS = 100


class StoryPage(QWidget):
    left = Signal()

    def __init__(self, session: Session, save_picture: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self._marks: Marks | None = None
        self._read: Callable[[], None] = lambda: None
        self._proposals: list[Item] = []
        self._item, self._number = "", 0
        self._dropped: set[str] = set()
        self.board: Board | None = None
        self.question, self.title = ElidedLabel("", "caption"), ElidedLabel("", "heading")
        self.banner = Banner()
        self._tools = row()
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._scroll.setAccessibleName("Story")
        self._struck = ElidedLabel("", "section")
        self._recurrences = Recurrences()
        self._recurrences.opened.connect(session.open_record)
        caption = column(self._struck, margins=(24, 10))
        self._foot = boxed(column(Divider(), caption, self._recurrences, spacing=0))
        back = Button("Map", self.left.emit, icon="chevron-left", kind="ghost")
        picture = IconButton("image", "Save a picture… (S)", save_picture)
        words = column(self.question, self.title, spacing=0)
        top = row(back, words, self._tools, picture, spacing=12, margins=(10, 8, 14, 8), grow=words)
        notices = column(self.banner, margins=(12, 0))
        parts = (top, Divider(), notices, self._scroll, self._foot)
        self.setLayout(column(*parts, spacing=0, grow=self._scroll))
        self.setFocusProxy(self._scroll)
        self._foot.hide()
        theme.changed.connect(self._read_again)

    def follow(self, marks: Marks) -> None:
        """The store has changed."""
        self._marks = marks
        self._read_again()

    def tell(self, record: str) -> None:
        self._start(partial(self._read_story, record))

    def tell_path(self, ids: Sequence[str]) -> None:
        self._start(partial(self._read_path, ids))

    def review(self, item: str = "") -> None:
        self._item, self._number, self._dropped = item, 0, set()
        self._start(self._read_proposals)

    def _start(self, read: Callable[[], None]) -> None:
        self._read = read
        self._show(Story("", "Reading…"))
        read()

    def _read_again(self) -> None:
        if self.isVisible():
            self._read()

    def _ask[T](self, work: Callable[[Memory], T], done: Callable[[T], object]) -> None:
        self._session.read(self, work, done, self._fail)

    def _fail(self, error: AfterwitError) -> None:
        self._show(Story("", ""))
        self.banner.show_error(error)

    def _read_story(self, record: str) -> None:
        if marks := self._marks:
            self._ask(lambda memory: tell(memory, marks, record), self._show_story)

    def _read_path(self, ids: Sequence[str]) -> None:
        if marks := self._marks:
            self._ask(lambda _: tell_path(marks, ids), self._show)

    def _show_story(self, story: Story) -> None:
        session, extras, tools = self._session, {}, []
        if story.failure and not story.lesson and session.offers("promote"):
            write = partial(session.invoke, "promote", [story.failure])
            extras[MISSING_LESSON] = Button("Write its lesson", write, kind="primary")
        if story.failure and session.offers("show_problem"):
            tools.append(Button("Triage", partial(session.invoke, "show_problem", [story.failure])))
        if record := story.lesson or story.failure:
            tools.append(Button("Open", partial(session.open_record, record)))
        self._show(story, extras, tools)

    def _show(
        self, story: Story, extras: Mapping[str, QWidget] = {}, tools: Sequence[QWidget] = ()
    ) -> None:
        self.banner.say("")
        left_out = f" · not drawn: {', '.join(story.left_out)}" if story.left_out else ""
        self.question.setText(story.question + left_out)
        self.title.setText(story.title)
        clear(self._tools)
        for tool in tools:
            self._tools.addWidget(tool)
        self.board = Board(story, extras)
        self.board.chosen.connect(self._choose)
        self._replace(self.board)
        self._foot.setVisible(bool(story.moments))
        if story.moments:
            self._struck.setText(_summary(story))
            self._recurrences.setVisible(sum(bool(moment.at) for moment in story.moments) > 1)
            self._recurrences.show_story(story)

    def _replace(self, widget: QWidget) -> None:
        if self._scroll.isAncestorOf(self.focusWidget()):
            self._scroll.setFocus()
        if earlier := self._scroll.takeWidget():
            earlier.deleteLater()  # Its own button may have asked for this.
        self._scroll.setWidget(widget)
        widget.setAutoFillBackground(False)

    def _choose(self, step: Step) -> None:
        if step.leads_on:
            self._session.go("graph", step.record)
        else:
            self._session.open_record(step.record)

    def _read_proposals(self) -> None:
        self._ask(
            lambda memory: memory.review.items("generalization", _MOST_PROPOSALS),
            self._take_proposals,
        )

    def _take_proposals(self, items: list[Item]) -> None:
        self._proposals, ids = items, [item.id for item in items]
        if items:
            self._turn_to(ids.index(self._item) if self._item in ids else self._number)
        else:
            self._show(Story("Proposed rules", "None is waiting"))
            hint = "When lessons share a cause, a rule for all of them is proposed here."
            self.board = None
            self._replace(EmptyState("merge", "No rule is proposed", hint))

    def _turn_to(self, number: int, preview: Preview | None = None) -> None:
        self._number = number % len(self._proposals)
        item = self._proposals[self._number]
        if item.id != self._item:
            self._item, self._dropped = item.id, set()
        kept = [lesson.id for lesson in item.lessons if lesson.id not in self._dropped]
        self._session.highlight.set(kept)
        extras: dict[str, QWidget] = {PROPOSED_RULE: self._decisions(item, kept)}
        for lesson in item.lessons:
            box = extras[lesson.id] = QCheckBox("Include")
            box.setChecked(lesson.id in kept)
            box.toggled.connect(lambda _, key=lesson.id: self._toggle(key))
        tools = [
            IconButton(
                "chevron-left", "Previous proposal", lambda: self._turn_to(self._number - 1)
            ),
            IconButton("chevron-right", "Next proposal", lambda: self._turn_to(self._number + 1)),
        ]
        place = f"{self._number + 1} of {len(self._proposals)}"
        self._show(tell_proposal(item, self._dropped, place, preview), extras, tools)

    def _toggle(self, lesson: str) -> None:
        self._dropped ^= {lesson}
        self._turn_to(self._number)

    def _preview(self, item: str, kept: list[str]) -> None:
        board = self.board

        def show(preview: Preview) -> None:
            if self.board is board:  # else it is of other lessons than those now shown
                self._turn_to(self._number, preview)

        self._session.read(
            self,
            lambda memory: memory.review.preview(item, members=kept),
            show,
            self.banner.show_error,
            key="preview",
        )

    def _decisions(self, item: Item, kept: list[str]) -> QWidget:
        if not item.may_decide:
            return Label("A reviewer or lead decides on this.", "muted", wrap=True)

        def decide(choice: str, members: list[str] | None = None) -> None:
            save(self._session, lambda m: m.review.decide(item.id, choice, members=members))

        approve = Button("Approve", partial(decide, "approve", kept), kind="primary")
        approve.setEnabled(len(kept) > 1)
        edit = Button("Edit…", partial(self._session.go, "review", item.id), kind="ghost")
        preview = Button("Preview", partial(self._preview, item.id, kept), kind="ghost")
        preview.setEnabled(len(kept) > 1)
        reject = Button("Reject", partial(decide, "reject"))
        return boxed(column(4, Flow(approve, reject, preview, edit)))


def _summary(story: Story) -> str:
    dated = [ago(moment.at) for moment in story.moments if moment.at] or ["on no stated day"]
    first, last = dated[0], dated[-1]
    when = f", {last}" if first == last else f", first {first} and last {last}"
    returns = sum(moment.is_return for moment in story.moments)
    after = f". It came back {times(returns).lower()} after its lesson" if returns else ""
    return f"Struck {times(story.count).lower()}{when}{after}"
