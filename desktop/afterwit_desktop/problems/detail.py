"""One problem: what it cost, when it struck, its lesson and its failures."""

import re
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QWidget

from afterwit.api.insights import Problem
from afterwit.api.records import Details
from afterwit_desktop.pages.actions import show_record_menu
from afterwit_desktop.problems.painting import TrendView, badges_of
from afterwit_desktop.problems.reading import Story
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.code import CodeView
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.excerpts import excerpt
from afterwit_desktop.widgets.labels import Badge, Label
from afterwit_desktop.widgets.layout import Flow, ScrollPage, boxed, column, refill, row
from afterwit_desktop.widgets.markdown import MarkdownView
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import day, one_line, plural, shortened

_ERROR_CHARACTERS = 4_000
_REPORT_CHARACTERS = 600
_WHY_LESS = ". A ticket that names no fault counts for less."
_LAST_HEADINGS = re.compile(r"(?:\n+#+ .*)+$")
_MOST_PEOPLE = 4
_FAILURE_ROWS = 10


class ProblemDetail(ScrollPage):
    def __init__(self, session: Session) -> None:
        self._session = session
        self.problem_id = ""
        self._top, self._end = column(), column()
        self._caption = Label("", "section")
        self.failures = RowList("Its failures", lines=1, several=True)
        self.failures.opened.connect(session.open_record)
        self.failures.menu_requested.connect(partial(show_record_menu, session))
        self._hint = Label("To split the problem, select those with another cause.", "caption")
        super().__init__(self._top, column(self._caption, self.failures, self._hint), self._end)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft)

    def show_story(self, story: Story) -> None:
        problem = story.problem
        if problem.id != self.problem_id:
            self.verticalScrollBar().setValue(0)
            self.failures.clearSelection()
        self.problem_id = problem.id
        badges = Flow(*(Badge(*badge) for badge in reversed(badges_of(problem))))
        heading = boxed(column(Label(problem.title, "heading", wrap=True, selectable=True), badges))
        lessons = [self._lesson(lesson) for lesson in story.lessons]
        trend = [TrendView(problem, story.trend)] * (problem.count > 1 and bool(problem.strikes))
        self._top.setSpacing(16)
        refill(self._top, heading, *lessons, *trend, _facts(problem))
        refill(self._end, *_latest_text(story.latest))
        shown, returns = len(story.failures), set(problem.returns)
        count = plural(len(problem.failures), "failure")
        self._caption.setText(
            count if shown == len(problem.failures) else f"Latest {shown} of {count}"
        )
        self.failures.set_rows(
            [
                Row(
                    one.id,
                    one.title or "Untitled",
                    icon="failure",
                    badges=(("After the lesson", "danger"),) * (one.id in returns),
                    trailing=f"×{one.times:,} · " * (one.times > 1) + day(one.last_seen),
                    tooltip=f"{one.title}\n{one.source_id}".strip(),
                )
                for one in story.failures
            ]
        )
        self.failures.fit_rows(_FAILURE_ROWS)
        self._hint.setVisible(shown > 1)

    def _lesson(self, lesson: Details) -> QWidget:
        record = lesson.stored.record
        title = Label(one_line(record.title), "strong", wrap=True)
        opener = Button("Open", partial(self._session.open_record, lesson.stored.id), kind="link")
        opening = shortened(excerpt(record.rule), 400)
        rule = [Label(opening, wrap=True, selectable=True)] * bool(opening)
        kind = "Its lesson" if record.state == "approved" else "Its lesson, not approved yet"
        caption = Label(kind, "caption")
        return Card(row(caption, opener, grow=caption), title, *rule)


def _facts(problem: Problem) -> QWidget:
    minutes, more = problem.seconds_lost / 60, len(problem.people) - _MOST_PEOPLE
    seen = dict.fromkeys(map(day, (problem.first_seen, problem.last_seen)))
    facts = {
        "Struck": f"{'Once' if problem.count == 1 else plural(problem.count, 'time')}, "
        + " to ".join(seen),
        "Cost": f"{problem.cost:,g}" + _WHY_LESS * (problem.cost < problem.count),
        "Severity": problem.severity,
        "Time lost": f"{minutes:,.0f} min of failed runs" * (minutes >= 1),
        "Recorded by": ", ".join(problem.people[:_MOST_PEOPLE]) + f" and {more} more" * (more > 0),
        "Component": problem.component,
        "Assigned to": problem.assignee,
    }
    form = QFormLayout()
    form.setContentsMargins(0, 0, 0, 0)
    form.setHorizontalSpacing(16)
    for name, value in facts.items():
        if value:
            form.addRow(Label(name, "muted"), Label(one_line(value), wrap=True))
    return boxed(form)


def _latest_text(latest: Details) -> list[QWidget]:
    failure = latest.stored.record
    if failure.error:
        error = CodeView(failure.error[-_ERROR_CHARACTERS:], name="Latest error", max_lines=10)
        return [Label("Latest error", "section"), error]
    opening = failure.description[:_REPORT_CHARACTERS].strip()
    if len(failure.description) > _REPORT_CHARACTERS:
        whole = _LAST_HEADINGS.sub("", opening.rpartition("\n\n")[0])
        opening = whole or f"{opening}…"
    # Only a document is known to be Markdown.
    told = (
        MarkdownView(opening, name="Latest report")
        if failure.read_as
        else Label(one_line(opening, _REPORT_CHARACTERS), wrap=True, selectable=True)
    )
    return [Label("Latest report", "section"), told] if opening else []
