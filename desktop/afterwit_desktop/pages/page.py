"""A record's page, which any screen can embed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLayout, QMenu, QStackedLayout, QWidget

from afterwit import AfterwitError, Memory, NotFound
from afterwit.api.changes import ChangeSet
from afterwit.api.records import Details
from afterwit.api.review import Turn
from afterwit_desktop.pages import facts
from afterwit_desktop.pages.actions import actions_for, fill_menu
from afterwit_desktop.pages.composer import Composer
from afterwit_desktop.pages.evidence import evidence_section
from afterwit_desktop.pages.sections import (
    cue_section,
    load_renderers,
    rule_card,
    section,
    text_sections,
)
from afterwit_desktop.pages.thread import SHOWN_AT_ONCE, Thread
from afterwit_desktop.session import Session
from afterwit_desktop.theme.icons import icon, kind_icon
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button, IconButton
from afterwit_desktop.widgets.labels import ElidedLabel, IconLabel, Label
from afterwit_desktop.widgets.layout import ScrollPage, boxed, column, refill, row
from afterwit_desktop.widgets.prose import Title
from afterwit_desktop.widgets.surfaces import Banner, EmptyState
from afterwit_desktop.widgets.wording import one_line, plural, sentence_case

MAX_BUTTONS = 4
MOST_RULES = 3


@dataclass(frozen=True)
class Match:
    """Why a search showed this record."""

    explanation: str = ""
    words: tuple[str, ...] = ()
    doubt: str = ""
    """Says that it is no match."""


NO_MATCH = Match()


@dataclass(frozen=True)
class _Reading:
    details: Details
    lessons: list[Details]
    """The first of those that prevent a failure, since their rule is what its reader came for."""
    turns: list[Turn]
    teammates: list[str]

    @property
    def ids(self) -> set[str]:
        """The lessons, failures and tasks whose words or state are on the page."""
        details = self.details
        steps = (step for chain in details.chains for step in (chain.failure, chain.task) if step)
        return {each.id for each in (details.stored, *details.links, *details.failures, *steps)}


def _read(memory: Memory, record_id: str) -> _Reading:
    details = memory.show(record_id)
    turns = memory.review.conversation(details.stored.id)
    load_renderers(details.stored.record, (turn.text for turn in turns[-SHOWN_AT_ONCE:]))
    teammates = [person.name for person in memory.review.people() if not person.is_me]
    lessons = facts.preventing(details)[:MOST_RULES]
    return _Reading(details, [memory.show(link.id) for link in lessons], turns, teammates)


class RecordPage(View):
    shows = ("links", "runs", "decisions", "team")
    shows_local = ("name",)

    def __init__(self, session: Session, lead: QWidget | None = None) -> None:
        """`lead` stays at the top of the page, whichever record it shows."""
        super().__init__(session)
        self.record_id = ""
        self._reading: _Reading | None = None
        self._match = self._shown_match = NO_MATCH
        self._content, self._thread, self._end = (column(spacing=18) for _ in range(3))
        self.composer = Composer(session)
        self._conversation = section("Conversation", self._thread, 4, self.composer)
        self._heads_for_conversation = False
        self._page = ScrollPage(
            *filter(None, [lead]),
            self._content,
            self._conversation,
            self._end,
            spacing=18,
            max_width=800,
            margins=(24, 14, 20, 28),
        )
        bar = self._page.verticalScrollBar()
        bar.rangeChanged.connect(self._keep_to_conversation)
        bar.actionTriggered.connect(self._let_go)
        self._empty = EmptyState("lesson", "")
        self._stack = QStackedLayout(self)
        self._stack.addWidget(QWidget())
        self._stack.addWidget(self._page)
        self._stack.addWidget(self._empty)

    @property
    def details(self) -> Details | None:
        return self._reading.details if self._reading else None

    def show_record(self, record_id: str, match: Match = NO_MATCH) -> None:
        self._heads_for_conversation &= record_id == self.record_id
        self.record_id, self._match = record_id, match
        self.refresh()

    def show_conversation(self, *, to_write: bool = False) -> None:
        """Its end stays in view while the page loads and grows, until the person scrolls."""
        self._heads_for_conversation = True
        self._keep_to_conversation()
        if to_write:
            self.composer.setFocus()

    def _keep_to_conversation(self) -> None:
        def scroll() -> None:
            if self._heads_for_conversation:
                end = self._conversation.geometry().bottom() + 16
                self._page.verticalScrollBar().setValue(end - self._page.viewport().height())

        QTimer.singleShot(0, self, scroll)  # once the layout has placed it

    def _let_go(self) -> None:
        self._heads_for_conversation = False

    def is_affected_by(self, changes: ChangeSet) -> bool:
        # Any record may have added a link, evidence or a report to this one.
        if self._reading is None or super().is_affected_by(changes):
            return True
        # A read that is under way may be of another record, and older than the change.
        return self.session.jobs.is_reading(self) or not changes.ids.isdisjoint(self._reading.ids)

    def refresh(self) -> None:
        wanted = self.record_id
        self.session.read(
            self,
            lambda memory: _read(memory, wanted) if wanted else None,
            self._show,
            self._explain,
        )

    def _explain(self, error: AfterwitError) -> None:
        self._reading = None
        if isinstance(error, NotFound):
            hint = "It may have been removed, or be a teammate's that has not synced yet."
            self._empty.say("This record is not here", f"{error}\n{hint}", "help")
        else:
            self._empty.say("This record cannot be shown", str(error), "error")
        self._stack.setCurrentWidget(self._empty)

    def _show(self, reading: _Reading | None) -> None:
        before, self._reading = self._reading, reading
        if reading is None:
            self._empty.say("Nothing selected", "Choose a record to read it here.", "lesson")
            self._stack.setCurrentWidget(self._empty)
        elif (reading, self._match) != (before, self._shown_match):
            if not before or reading.details.stored.id != before.details.stored.id:
                self._arrive_at(reading.details.stored.id)
            self._shown_match = self._match
            details, stored = reading.details, reading.details.stored
            refill(self._content, *self._parts(details, reading.lessons))
            refill(self._thread, Thread(self.session, details, reading.turns))
            refill(self._end, facts.details_section(details), *self._panels(details, "end"))
            self.composer.show_for(stored.id, reading.teammates, is_shared=stored.scope == "team")
            self._conversation.setVisible(details.takes_comments)
            self._stack.setCurrentWidget(self._page)
            self._keep_to_conversation()

    def _arrive_at(self, record_id: str) -> None:
        self._page.verticalScrollBar().setValue(0)

    def _parts(self, details: Details, lessons: list[Details]) -> Iterator[QWidget]:
        session, record, marks = self.session, details.stored.record, self._match.words
        title = one_line(record.title, 400) or sentence_case(details.stored.kind)
        heading = Title(title)
        if self._match.doubt:
            yield self._doubt(details)
        badges = facts.badges(details)
        if count := len(details.comments):
            badges.addWidget(Button(plural(count, "comment"), self.show_conversation, kind="link"))
        yield boxed(column(self._tool_bar(details), heading, 2, badges, spacing=6))
        yield from self._panels(details, "top")
        yield from rule_card(session, record, marks)
        yield from (facts.preventing_card(session, lesson, marks) for lesson in lessons)
        yield from text_sections(session, record, marks)
        yield from cue_section(record, marks)
        if self._match.explanation:
            yield section(
                "Why it is listed" if self._match.doubt else "Why it matched",
                Label(self._match.explanation, "muted", wrap=True),
            )
        yield from self._panels(details, "body")
        yield from evidence_section(session, details)
        yield from facts.links_section(session, details, lessons)

    def _doubt(self, details: Details) -> Banner:
        buttons = [
            Button(
                action.title, partial(action.run, self.session, [details.stored.id]), kind="link"
            )
            for action in actions_for(self.session, [details])
            if action.name == "this-was-it"
        ]
        return Banner(self._match.doubt, "warning", *buttons)

    def _tool_bar(self, details: Details) -> QLayout:
        session, stored = self.session, details.stored
        ids = [stored.id]
        actions = actions_for(session, [details])
        buttons = [
            Button(action.title, partial(action.run, session, ids), icon=action.icon, kind="ghost")
            for action in actions
            if action.prominent
        ][:MAX_BUTTONS]
        copy = IconButton("copy", "Copy as Markdown", partial(session.invoke, "copy-markdown", ids))
        more = IconButton("more", "More actions")
        more.setMenu(QMenu(more))
        fill_menu(more.menu(), session, actions, ids)
        # To users a problem is a group of failures, and what tasks share is their topic.
        name = "Topic" if stored.kind == "problem" else sentence_case(stored.kind)
        place = (name, getattr(stored.record, "component", ""))
        mark = icon("error", "danger") if details.has_failed else kind_icon(stored.kind)
        kind = ElidedLabel(" · ".join(filter(None, place)), "muted")
        return row(IconLabel(mark), 6, kind, *buttons, copy, more, spacing=0, grow=kind)

    def _panels(self, details: Details, place: str) -> Iterator[QWidget]:
        for feature in self.session.features:
            for panel in feature.record_panels:
                fits = panel.place == place and details.stored.kind in panel.kinds
                if fits and (widget := panel.build(self.session, details)) is not None:
                    yield widget
