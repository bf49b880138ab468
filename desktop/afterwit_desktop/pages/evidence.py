"""A lesson's evidence: from each outcome, through the attempts, back to the failure."""

from collections.abc import Iterator, Mapping
from typing import Any

from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from afterwit.api.records import Details, Stored
from afterwit.window import Chain
from afterwit_desktop.pages.listing import RecordList
from afterwit_desktop.pages.sections import section
from afterwit_desktop.session import Session
from afterwit_desktop.theme.look import theme
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.layout import column
from afterwit_desktop.widgets.rows import Row
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import ago

SHOWN_AT_FIRST = 2


def describe_environment(environment: Mapping[str, str]) -> str:
    parts = (
        version if name == "os" else f"{name} {version}" for name, version in environment.items()
    )
    return ", ".join(map(str.strip, parts))


def evidence_section(session: Session, details: Details) -> Iterator[QWidget]:
    chained = {chain.failure.id for chain in details.chains if chain.failure}
    trails = [list(_steps(chain)) for chain in details.chains]
    trails += [[_step(each, "Failure")] for each in details.failures if each.id not in chained]
    if trails:
        yield section("Evidence", _Trails(session, trails))


def _steps(chain: Chain) -> Iterator[Row]:
    yield _step(
        chain.outcome,
        "Supporting outcome" if chain.supports else "Contradicting outcome",
        chain.supports,
    )
    if chain.attempt:
        yield _step(
            chain.attempt, f"Attempt by {chain.agent.record.title}" if chain.agent else "Attempt"
        )
    if (
        chain.solution
        and chain.attempt
        and chain.solution.record.title != chain.attempt.record.title
    ):
        yield _step(chain.solution, "Solution")
    if chain.failed_attempt:
        yield _step(chain.failed_attempt, "Failed attempt")
    if chain.failure:
        yield _step(chain.failure, "Failure")


def _step(stored: Stored[Any], role: str, agrees: bool = True) -> Row:
    record = stored.record
    exit_code = getattr(record, "exit_code", None)
    facts = (
        role,
        "" if exit_code is None else f"exit code {exit_code}",
        describe_environment(getattr(record, "environment", {})),
        getattr(record, "source", ""),
    )
    detail = " · ".join(filter(None, facts))
    return Row(
        stored.id,
        record.title or role,
        detail,
        "error" if exit_code else stored.kind,
        "danger" if exit_code or not agrees else "",
        trailing=ago(getattr(record, "occurred_at", 0)),
        tooltip=f"{record.title}\n{detail}",
    )


class _Trail(RecordList):
    """Steps joined by a line that runs between their icons."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            for position in range(len(self.rows) - 1):
                area = self.visualRect(self.model().index(position, 0))
                line = QRect(area.left() + 17, area.top() + 31, 2, area.height() - 24)
                painter.fillRect(line, QColor(theme.colors.border_strong))


class _Trails(QWidget):
    def __init__(self, session: Session, trails: list[list[Row]]) -> None:
        super().__init__()
        self._session = session
        self._rest = trails[SHOWN_AT_FIRST:]
        self._column = column()
        self.setLayout(self._column)
        self._add(trails[:SHOWN_AT_FIRST])
        if self._rest:
            self._more = Button(f"Show {len(self._rest)} more", self._unfold, kind="link")
            self._column.addWidget(self._more)

    def _unfold(self) -> None:
        self._more.hide()
        self._add(self._rest)

    def _add(self, trails: list[list[Row]]) -> None:
        for steps in trails:
            self._column.addWidget(Card(_Trail(self._session, "Evidence", steps), margins=4))
