"""The problems, the worst first, beside the chosen one and what can be done about it."""

from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QStackedWidget

from afterwit import AfterwitError
from afterwit.api.insights import PROBLEM_VIEWS
from afterwit_desktop.pages.beginning import awaiting_records
from afterwit_desktop.problems.choices import Choice, choices_for
from afterwit_desktop.problems.detail import ProblemDetail
from afterwit_desktop.problems.painting import Headings, ProblemList
from afterwit_desktop.problems.reading import Page, Request, Story, read_page, read_story
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button, Segmented, TextField
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import (
    STRETCH,
    Divider,
    Flow,
    boxed,
    clear,
    column,
    row,
    stacked,
)
from afterwit_desktop.widgets.splitter import Splitter
from afterwit_desktop.widgets.surfaces import Banner, EmptyState, PageHeader
from afterwit_desktop.widgets.wording import plural

_PAGE = 200
_CHOICE_KEYS = "WLAIHRMSG"
# Each with what it says when it is empty.
_VIEWS = {
    "open": ("Open", "Every problem has a lesson that has held so far, or is ignored."),
    "returned": ("Came back", "No problem has struck again since its lesson."),
    "recurring": ("Recurring", "No problem without a lesson has struck twice."),
    "needs_lesson": ("No lesson", "Every problem has a lesson, or is ignored."),
    "covered": ("Has a lesson", "Choose an open problem, and press W to write its lesson."),
    "ignored": ("Ignored", "Press I on a problem that is not worth a lesson."),
}


class ProblemsScreen(View):
    shows = ("text", "state", "links", "runs", "decisions", "team")
    shows_local = ("clusters", "name")
    is_costly = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._limit, self._wanted, self._is_grouped = _PAGE, "", False
        self._view_shown = ""
        self._choices: dict[str, Choice] = {}
        self.views = Segmented("List", {name: title for name, (title, _) in _VIEWS.items()})
        self.views.chosen.connect(self._start_over)
        self.filter = TextField("Filter", "Filter by title, component or assignee", icon="filter")
        self.filter.setFixedWidth(290)
        self.filter.textChanged.connect(self._start_over)
        self.header = PageHeader("Problems", "", self.filter)
        self.banner = Banner()

        self.list = ProblemList()
        self.list.selected.connect(self._show_chosen)
        self.list.opened.connect(self._enter_failures)
        self.filter.returnPressed.connect(self.list.setFocus)
        self._headings = Headings(self.list)
        self._shown_count = Label("", "caption")
        more = Button("Show more", self._show_more, kind="link")
        self._footer = boxed(row(self._shown_count, more, STRETCH, margins=(16, 6)))
        left = boxed(column(self._headings, self.list, self._footer, spacing=0, grow=self.list))

        self.detail = ProblemDetail(session)
        self.detail.failures.selected.connect(self._offer)
        self._several = EmptyState("layers", "")
        self._details = stacked(self._several, self.detail)
        self._buttons = Flow()
        bar = column(self._buttons, margins=(20, 10))
        right = boxed(column(bar, Divider(), self._details, spacing=0, grow=self._details))
        left.setMinimumWidth(300)
        right.setMinimumWidth(300)

        hint = (
            "Record or import some failures. Those with one cause are listed here as one problem."
        )
        self._pages = QStackedWidget()
        self._nothing = EmptyState("problem", "Grouping failures…")
        self._no_records = awaiting_records(session, "problem", "No problems yet", hint)
        self._split = Splitter(session.settings, "problems/list", left, right, share=0.55)
        for page in (self._nothing, self._no_records, self._split):
            self._pages.addWidget(page)
        self._tabs = boxed(column(row(self.views, STRETCH, margins=(16, 8)), Divider(), spacing=0))
        self._tabs.hide()
        parts = (self.header, self.banner, self._tabs, self._pages)
        self.setLayout(column(*parts, spacing=0, grow=self._pages))
        self._bind_keys()

    def navigate(self, argument: str) -> None:
        """To one of `PROBLEM_VIEWS`, or to the problem with that id or failure."""
        if argument:
            self.filter.clear()
            if argument in PROBLEM_VIEWS:
                self.views.set_value(argument)
            else:
                self._wanted = argument
                self.invalidate()

    def refresh(self) -> None:
        if self._is_grouped:
            request = Request(self.views.value(), self.filter.text(), self._limit, self._wanted)
            self.session.read(self, partial(read_page, request=request), self._show, self._fail)
            return
        # The first grouping of a large store is long, so it shows its progress and can be stopped.
        self._is_grouped = True
        self.session.run(
            "Grouping failures",
            lambda memory, progress: memory.insights.problems(progress),
            lambda _: self.invalidate(),
            self._fail,
            owner=self,
        )

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.list.setFocus()

    def _bind_keys(self) -> None:
        actions = {key: partial(self._press, key) for key in _CHOICE_KEYS} | {
            "J": partial(self.list.step, 1),
            "K": partial(self.list.step, -1),
            "]": partial(self._turn, 1),
            "[": partial(self._turn, -1),
            "U": partial(self.session.undo),
            "F": partial(self.filter.setFocus),
            "Escape": partial(self.list.setFocus),
        }
        for key, action in actions.items():
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setAutoRepeat(key in "JK")  # a key held down must not clear the list
            shortcut.activated.connect(action)

    def _turn(self, by: int) -> None:
        names = list(_VIEWS)
        self.views.set_value(names[(names.index(self.views.value()) + by) % len(names)])

    def _start_over(self) -> None:
        self._limit, self._wanted = _PAGE, ""
        self.invalidate()

    def _show_more(self) -> None:
        self._limit += _PAGE
        self.invalidate()

    def _fail(self, error: AfterwitError) -> None:
        self.banner.show_error(error)
        self._nothing.say("The problems could not be listed", "Open this screen again to retry.")
        self._is_grouped, self._outdated = False, True

    def _show(self, page: Page) -> None:
        self.views.blockSignals(True)
        self.views.set_value(page.view)
        self.views.blockSignals(False)
        for name, button in self.views.buttons.items():
            button.setText(f"{_VIEWS[name][0]}  {page.counts[name]:,}")
        total = page.counts["all"]
        summary = (
            f"{plural(page.failures, 'failure')} grouped by cause into {plural(total, 'problem')}"
        )
        self.header.subtitle.setText(summary if total else "")
        self.banner.say(page.notice)
        self._tabs.setVisible(bool(total))
        self.filter.setVisible(bool(total))
        self._shown_count.setText(f"The worst {len(page.problems):,} of {page.matching:,}")
        self._footer.setVisible(page.matching > len(page.problems))
        if self.filter.text().strip():
            self._nothing.say("No problem matches", "Try other words, or another list.", "filter")
        else:
            self._nothing.say("Nothing here", _VIEWS[page.view][1], "success")
        shown = self._split if page.problems else self._nothing if total else self._no_records
        self._pages.setCurrentWidget(shown)
        self._fill(page)

    def _fill(self, page: Page) -> None:
        """When the chosen problem has left the list, the one that took its place is chosen."""
        position = max(self.list.currentIndex().row(), 0) if page.view == self._view_shown else 0
        self._view_shown = page.view
        self.list.show_problems(page.problems, page.trends)
        self._headings.update()
        if page.wanted and self._wanted:
            self.list.select([page.wanted])
            self.list.scrollTo(self.list.currentIndex())
        elif page.problems and not self.list.selected_ids():
            self.list.select([page.problems[min(position, len(page.problems) - 1)].id])
        self._wanted = ""
        if not (self.filter.hasFocus() or self.detail.failures.hasFocus()):
            self.list.setFocus()
        self._show_chosen()

    def _show_chosen(self) -> None:
        chosen = self.list.chosen()
        if len(chosen) == 1:
            read = partial(read_story, problem=chosen[0])
            # A record that went meanwhile is followed by another reading.
            self.session.read(self.detail, read, self._show_story, lambda _: None)
        else:
            hint = "Merge those that have one cause, or decide them all at once." * bool(chosen)
            self._several.say(f"{plural(len(chosen), 'problem')} selected", hint)
            self._details.setCurrentWidget(self._several)
        self._offer()

    def _show_story(self, story: Story) -> None:
        if self.list.selected_ids() == [story.problem.id]:
            self.detail.show_story(story)
            self._details.setCurrentWidget(self.detail)
            self._offer()

    def _offer(self) -> None:
        is_shown = self.list.selected_ids() == [self.detail.problem_id]
        failures = self.detail.failures.selected_ids() if is_shown else []
        before = [(key, choice.label) for key, choice in self._choices.items()]
        self._choices = choices_for(self.session, self.list.chosen(), failures)
        if before != (labels := [(key, choice.label) for key, choice in self._choices.items()]):
            clear(self._buttons)
            for number, (key, label) in enumerate(labels):
                press = partial(self._press, key)
                self._buttons.addWidget(
                    Button(label, press, kind="default" if number else "primary", key=key)
                )

    def _press(self, key: str) -> None:
        if choice := self._choices.get(key):
            choice.run()
            if choice.moves_on:  # at once, so that the next key is for the next problem
                self.list.step(1)

    def _enter_failures(self) -> None:
        failures = self.detail.failures
        if len(failures.rows) == 1:
            self.session.open_record(failures.rows[0].id)
        else:
            failures.setFocus()
            failures.step(0 if failures.selected_ids() else 1)
