"""Where the team keeps failing, what helps, and what waits."""

from collections.abc import Sequence
from functools import partial
from itertools import batched
from typing import NamedTuple

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout

from afterwit import Memory
from afterwit.api.insights import Finding, Headline, Overview
from afterwit_desktop.insights.cards import ChartCard
from afterwit_desktop.insights.charts import BarChart, TrendChart
from afterwit_desktop.insights.digest import show_digest
from afterwit_desktop.insights.headlines import Headlines
from afterwit_desktop.insights.records_panel import RecordsPanel
from afterwit_desktop.pages.beginning import awaiting_records
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button, Segmented
from afterwit_desktop.widgets.layout import ScrollPage, column, row, stacked
from afterwit_desktop.widgets.surfaces import Banner, PageHeader
from afterwit_desktop.widgets.wording import plural

_HEIGHT_PER_ROW = 150  # a taller window shows more of each chart
_OF_QUEUES = ("health", "backlog")
_PERIODS = {"": "All time", "365": "Year", "90": "90 days", "30": "30 days", "7": "Week"}


class _Question(NamedTuple):
    title: str
    note: str
    empty: str
    ink: str


# By the field of `Overview` that answers it, but for the backlog.
_QUESTIONS = {
    "worst": _Question(
        "The worst open problems",
        "By cost, which counts repeats, severity, people and lost time",
        "No open problem struck in this period.",
        "failure",
    ),
    "recurring": _Question(
        "Recurring, with no lesson",
        "By how often each struck",
        "None of those struck in this period.",
        "failure",
    ),
    "came_back": _Question(
        "Came back after their lesson",
        "The lesson was there, and did not prevent it",
        "None came back in this period.",
        "failure",
    ),
    "unanswered": _Question(
        "Searches that found nothing",
        "Asked on this machine, by you or your agents",
        "Searches and recalls that find nothing will be listed here.",
        "problem",
    ),
    "helped": _Question(
        "Lessons that helped most",
        "By reports that they helped",
        "Press “It helped” on a lesson, and it shows here. Agents report too.",
        "outcome",
    ),
    "caught": _Question(
        "Caught by guards",
        "Places in code that repeated a mistake, on this machine so far",
        "Give a lesson a guard, and what it stops is counted here.",
        "outcome",
    ),
    "health": _Question(
        "Unverified and stale lessons",
        "All lessons in use or stale, as of now",
        "There are no lessons yet. Record a failure, or promote one.",
        "lesson",
    ),
    "backlog": _Question(
        "Review backlog",
        "Open items and their age, as of now",
        "Nothing waits for review.",
        "accent",
    ),
}


class InsightsScreen(View):
    shows = ("text", "state", "links", "runs", "decisions", "team")
    shows_local = ("clusters", "name")
    is_costly = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._overview: Overview | None = None
        self._findings: dict[str, Sequence[Finding]] = {}
        self.period = Segmented("Period", _PERIODS)
        self._is_period_chosen = False
        self.period.chosen.connect(self._choose_period)
        digest = Button("Weekly summary", lambda: show_digest(session), icon="file")
        self.header = PageHeader("Insights", "", self.period, digest)
        self.banner = Banner()
        self.records = RecordsPanel(session)
        self.headlines = Headlines()
        self.headlines.chosen.connect(self._act)

        self.trends = TrendChart("Trends by component")
        self.trends.chosen.connect(self._follow)
        note = "Failures over time. Those with no component are grouped by meaning"
        self._trends_card = ChartCard(self.trends, note, "No dated failure here.", self._fill)
        self.charts: dict[str, BarChart] = {}
        self._cards: dict[str, ChartCard] = {}
        self._grid = grid = QGridLayout()
        grid.setSpacing(16)
        for field, question in _QUESTIONS.items():
            chart = self.charts[field] = BarChart(question.title, question.ink)
            chart.chosen.connect(self._follow)
            self._cards[field] = ChartCard(chart, question.note, question.empty, self._fill)
        self._rows: list[tuple[ChartCard, ...]] = []
        self._place()

        hint = "Record or import some failures, and this page shows which of them keep coming back."
        self._pages = stacked(
            ScrollPage(self.headlines, grid, max_width=1400),
            awaiting_records(session, "insights", "No insights yet", hint),
        )
        self._pages.hide()
        body = row(self._pages, self.records, spacing=0, grow=self._pages)
        self.setLayout(column(self.header, self.banner, body, spacing=0, grow=body))

    def refresh(self) -> None:
        chosen = self.period.value() if self._is_period_chosen else None
        read, fail = self.session.read, self.banner.show_error
        read(self, partial(_read_overview, chosen=chosen), self._show, fail)
        # Apart, since the queues can take far longer than the rest while proposals are sought.
        read(self._cards["backlog"], _read_queues, self._show_queues, fail)
        self.records.reload()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fill()

    def _choose_period(self) -> None:
        self._is_period_chosen = True
        self.records.hide()
        self.invalidate()

    def _show(self, read: tuple[str, Overview]) -> None:
        period, overview = read
        self.period.blockSignals(True)
        self.period.set_value(period)
        self.period.blockSignals(False)
        self._overview = overview
        self._findings |= {f: getattr(overview, f) for f in _QUESTIONS if f not in _OF_QUEUES}
        self.banner.say("")
        self.headlines.show_headlines(overview.headlines)
        has_any = any((overview.failures, overview.new_lessons, overview.unanswered))
        self._pages.setCurrentIndex(0 if has_any or overview.headlines else 1)
        self._pages.show()
        failures = plural(len(overview.failures), "failure")
        if overview.failures_before is not None:
            failures += f" ({overview.failures_before:,} before)"
        elif overview.undated:
            failures += f" ({overview.undated:,} with no date)"
        summary = f"{failures}, {plural(len(overview.new_lessons), 'lesson')}"
        self.header.subtitle.setText(summary if has_any or overview.headlines else "")
        self._fill()

    def _show_queues(self, findings: dict[str, Sequence[Finding]]) -> None:
        self._findings |= findings
        self._fill()

    def _place(self) -> None:
        """Two to a row, with the trends under the first row. Empty charts go to the end."""
        full = [card for field, card in self._cards.items() if self._findings.get(field)]
        empty = [card for card in self._cards.values() if card not in full]
        rows = [
            *batched(full[:2], 2),
            (self._trends_card,),
            *batched(full[2:], 2),
            *batched(empty, 2),
        ]
        if rows != self._rows:
            self._rows = rows
            for number, cards in enumerate(rows):
                for place, card in enumerate(cards):
                    self._grid.removeWidget(card)
                    self._grid.addWidget(card, number, place, 1, 2 // len(cards))
                    self._grid.setColumnStretch(place, 1)

    def _fill(self) -> None:
        self._place()
        first = max(5, self.height() // _HEIGHT_PER_ROW)
        for field, findings in self._findings.items():
            shown = self._cards[field].room_for(len(findings), first)
            self.charts[field].show_findings(findings[:shown])
        if overview := self._overview:
            shown = self._trends_card.room_for(len(overview.trends), first + 1)
            self.trends.show_trends(overview.trends[:shown], overview.step_times)

    def _act(self, headline: Headline) -> None:
        if headline.writes_lesson:
            self.session.invoke("promote", headline.finding.ids[:1])
        else:
            self._follow(headline.finding)

    def _follow(self, finding: Finding) -> None:
        if finding.query:
            self.session.go("search", finding.query)
        elif finding.queue:
            self.session.go("review", finding.queue)
        elif finding.problem or finding.view:
            self.session.go("problems", finding.problem or finding.view)
        elif len(finding.ids) == 1:
            self.session.open_record(finding.ids[0])
        else:
            self.records.show_finding(finding)


def _read_overview(memory: Memory, chosen: str | None) -> tuple[str, Overview]:
    """Until someone chooses a period, it is one that has data."""
    days = memory.insights.period() if chosen is None else int(chosen or 0) or None
    return str(days or ""), memory.insights.overview(days, with_health=False)


def _read_queues(memory: Memory) -> dict[str, Sequence[Finding]]:
    insights = memory.insights
    return {"backlog": insights.backlog(memory.review.items()), "health": insights.health()}
