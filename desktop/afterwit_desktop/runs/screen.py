"""The Runs screen: the checks, the history, and the tabs that other features add."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QStackedLayout, QTabWidget, QWidget

from afterwit import Memory
from afterwit.api.records import Lesson, Stored
from afterwit.window import Assessment, Isolation, PastRun
from afterwit_desktop.contributions import Slot
from afterwit_desktop.pages.actions import show_record_menu
from afterwit_desktop.pages.page import RecordPage
from afterwit_desktop.runs.details import comparison_parts, result_of, run_parts
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import ElidedLabel, Label, tone_of
from afterwit_desktop.widgets.layout import Divider, ScrollPage, boxed, column, row
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.splitter import Splitter
from afterwit_desktop.widgets.surfaces import Banner, Card, EmptyState, PageHeader
from afterwit_desktop.widgets.wording import ago, one_line

PAGE_SIZE = 200
_STEPS = {"current": "Today's code"}
_ICONS = {"success": "success", "danger": "error", "warning": "warning"}


class RunsScreen(View):
    shows = ("runs",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        run_all = Button("Run all checks", partial(session.invoke, "run-all"), icon="play")
        learn = Button("Learn from a repository…", partial(session.invoke, "harvest"), icon="code")
        self._header = PageHeader("Runs", "", learn, run_all)
        self._warning = Banner()
        self._tabs = QTabWidget()
        self._tabs.setAccessibleName("Runs")
        self._tab_was_chosen = False
        pages: dict[str, Callable[[Session], QWidget]] = {"History": History, "Checks": Checks}
        for title, build in (
            pages | {p.title: p.build for p in session.panes(Slot.RUNS_TAB)}
        ).items():
            self._tabs.addTab(build(session), title)
        self._tabs.tabBarClicked.connect(lambda: setattr(self, "_tab_was_chosen", True))
        self.setLayout(column(self._header, self._warning, self._tabs, spacing=0, grow=self._tabs))

    def navigate(self, argument: str) -> None:
        for place in range(self._tabs.count()):
            if self._tabs.tabText(place).casefold() == argument.casefold():
                self._tabs.setCurrentIndex(place)
                self._tab_was_chosen = True

    def refresh(self) -> None:
        def look(memory: Memory) -> tuple[Isolation, bool]:
            return memory.runs.isolation(), bool(memory.runs.history(1))

        self.session.read(self, look, lambda found: self._show(*found))

    def _show(self, isolation: Isolation, has_runs: bool) -> None:
        self._header.subtitle.setText(f"Isolated by {isolation.name}" if isolation.name else "")
        self._warning.say(isolation.fix, "warning")
        if not self._tab_was_chosen:
            self.navigate("History" if has_runs else "Checks")


class _ListAndPage(View):
    """A list with a note under it, and a page beside it; or an empty state."""

    def __init__(
        self, session: Session, rows: RowList, note: QWidget, page: QWidget, empty: EmptyState
    ) -> None:
        super().__init__(session)
        self.rows = rows
        side = boxed(column(rows, Divider(), column(note, margins=(16, 8)), spacing=0, grow=rows))
        side.setMinimumWidth(280)
        side.setMaximumWidth(620)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(Splitter(session.settings, "runs/list", side, page, share=0.38))
        self._stack.addWidget(empty)

    def show_rows(self, rows: list[Row]) -> None:
        self.rows.set_rows(rows)
        self._stack.setCurrentIndex(0 if rows else 1)
        if rows and not self.rows.selected_ids():
            self.rows.select([rows[0].id])


class History(_ListAndPage):
    shows = ("text", "runs")

    def __init__(self, session: Session) -> None:
        self._page = ScrollPage()
        self._more = Button("Show older", self._show_older, kind="link")
        hint = Label("Select two runs with Ctrl to compare them.", "caption", wrap=True)
        empty = EmptyState(
            "runs",
            "No runs yet",
            "Run a lesson's check, or any command in a terminal:\nafterwit run -- COMMAND",
            Button("See the checks", partial(session.go, "runs", "Checks"), kind="primary"),
        )
        rows = RowList("Run history", several=True)
        super().__init__(session, rows, boxed(row(hint, self._more, grow=hint)), self._page, empty)
        self._limit = PAGE_SIZE
        self._runs: dict[str, PastRun] = {}
        rows.selected.connect(self._show_selection)
        rows.opened.connect(session.open_record)

    def refresh(self) -> None:
        limit = self._limit
        self.session.read(self, lambda memory: memory.runs.history(limit), self._show)

    def _show_older(self) -> None:
        self._limit *= 2
        self.refresh()

    def _show(self, runs: list[PastRun]) -> None:
        self._runs = {run.id: run for run in runs}
        self._more.setVisible(len(runs) >= self._limit)
        self.show_rows([_run_row(run) for run in runs])
        self._show_selection(self.rows.selected_ids())

    def _show_selection(self, ids: list[str]) -> None:
        session, page = self.session, self._page
        if len(ids) > 1:
            session.read(
                self,
                lambda memory: memory.runs.compare(ids[0], ids[-1]),
                lambda comparison: page.replace(*comparison_parts(comparison)),
                key="page",
            )
        elif ids:
            run = self._runs[ids[0]]
            session.read(
                self,
                lambda memory: memory.runs.waiting_draft(run.id),
                lambda draft: page.replace(*run_parts(session, run, draft)),
                key="page",
            )


class Checks(_ListAndPage):
    shows = ("text", "state", "links", "runs")

    def __init__(self, session: Session) -> None:
        self._expected = ElidedLabel("", "muted")
        self._lessons: dict[str, Lesson] = {}
        run = Button("Run the check", self._run, icon="play", kind="primary")
        lead = Card(row(self._expected, run, spacing=12, grow=self._expected), margins=(14, 10))
        self._page = RecordPage(session, lead)
        empty = EmptyState(
            "runs",
            "No lesson has a check yet",
            "A check shows a failure and its fix in a sandbox. Add one on a lesson's page.",
            Button(
                "Add the starter lessons", partial(session.invoke, "load-starter"), kind="primary"
            ),
        )
        rows = RowList("Checks")
        note = Label("Those most in doubt come first.", "caption")
        super().__init__(session, rows, note, self._page, empty)
        rows.selected.connect(self._show_selection)
        rows.opened.connect(self._run)
        rows.menu_requested.connect(partial(show_record_menu, session))

    def refresh(self) -> None:
        self.session.read(self, lambda memory: memory.runs.checked_lessons(), self._show)

    def _run(self) -> None:
        self.session.invoke("run", self.rows.selected_ids())

    def _show(self, lessons: list[tuple[Stored[Lesson], Assessment]]) -> None:
        self._lessons = {lesson.id: lesson.record for lesson, _ in lessons}
        self.show_rows([_check_row(*each) for each in lessons])
        self._show_selection(self.rows.selected_ids())

    def _show_selection(self, ids: list[str]) -> None:
        if check := self._lessons[ids[0]].check if ids else None:
            error = f" with “{check.expected_error}”" if check.expected_error else ""
            self._expected.setText(f"Must fail{error}, then pass.")
        self._page.show_record(ids[0] if ids else "")


def _run_row(run: PastRun) -> Row:
    result, tone = result_of(run)
    return Row(
        run.id,
        one_line(run.title),
        " · ".join(
            filter(
                None, [_STEPS.get(run.step, run.step.capitalize()), result, f"{run.seconds:.1f} s"]
            )
        ),
        icon=_ICONS.get(tone, "failure"),
        icon_color=tone,
        trailing=ago(run.at),
        tooltip=run.title,
    )


def _check_row(lesson: Stored[Lesson], weighed: Assessment) -> Row:
    latest = max(weighed.environments, key=lambda found: found.last_run_at, default=None)
    tone = tone_of(latest.verdict) if latest else "neutral"
    state = f"{latest.verdict.capitalize()} {ago(latest.last_run_at)}" if latest else "Not run yet"
    return Row(
        lesson.id,
        one_line(lesson.record.title),
        f"{state} · confidence {weighed.confidence:.0%}",
        icon=(_ICONS | {"success": "verified"}).get(tone, "lesson"),
        icon_color=tone if latest else "",
        tooltip=lesson.record.title,
    )
