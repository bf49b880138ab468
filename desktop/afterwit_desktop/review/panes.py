"""The detail pane of an item about one lesson, or about a choice between lessons."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from PySide6.QtWidgets import QWidget

from afterwit.api.records import Details
from afterwit.api.review import Item
from afterwit.window import ChoiceName
from afterwit_desktop.pages.diff_view import diff_sections
from afterwit_desktop.pages.listing import RecordList
from afterwit_desktop.pages.page import RecordPage
from afterwit_desktop.pages.sections import section, written_text
from afterwit_desktop.review.members import Members
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.code import CodeView
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import STRETCH, ScrollPage, boxed, column, row
from afterwit_desktop.widgets.rows import Row
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import ago, one_line, plural, sentence_case

PAGE_WIDTH = 1100


@dataclass(frozen=True)
class Additions:
    """What the reviewer entered in the pane, for `Review.decide`."""

    fields: dict[str, object] = field(default_factory=dict)
    members: list[str] | None = None
    drafted_by: str = ""


class Pane(QWidget):
    def __init__(self, session: Session, item: Item) -> None:
        super().__init__()
        self.session, self.item = session, item

    @property
    def is_edited(self) -> bool:
        return False

    def additions(self, choice: ChoiceName) -> Additions:
        return Additions()

    def press(self, key: str) -> bool:
        """Acts on a key of its own, and says whether it did."""
        return False

    def lesson_ids(self) -> list[str]:
        return [lesson.id for lesson in self.item.lessons]


class LessonPane(Pane):
    """The question and the evidence side by side, above the lesson's own page."""

    def __init__(self, session: Session, item: Item) -> None:
        super().__init__(session, item)
        self._evidence = Label("", wrap=True)
        self._explanation = Label("", "caption", wrap=True)
        parts: list[QWidget] = [Card(*_question(session, item), STRETCH, tone="warning")]
        if item.lessons:
            parts.append(
                Card(Label("Evidence", "section"), self._evidence, self._explanation, STRETCH)
            )
        cards = row(*parts)
        for position, share in enumerate((3, 2)[: len(parts)]):
            cards.setStretch(position, share)
        is_plain = item.queue == "new"
        self._page = RecordPage(session, _why_new(session, item) if is_plain else boxed(cards))
        self.setLayout(column(self._page))
        record_id = item.records[0].id
        self._page.show_record(record_id)
        if item.lessons and not is_plain:
            session.read(self, lambda memory: memory.show(record_id), self._show_evidence)

    def _show_evidence(self, details: Details) -> None:
        weighed = details.assessment
        assert weighed is not None
        self._evidence.setText(
            f"{weighed.tier.capitalize()}, confidence {weighed.confidence:.0%}\n"
            f"{plural(details.occurrences, 'failure')} · "
            f"{weighed.supporting} for · {weighed.contradicting} against"
        )
        self._explanation.setText(weighed.explanation)


class SeveralPane(Pane):
    """Duplicates or a cycle, of which one is kept; or opposite decisions on a group."""

    def __init__(self, session: Session, item: Item) -> None:
        super().__init__(session, item)
        self._members = Members(session, item.lessons, keep_one=True)
        title = Label(one_line(item.title), "title", wrap=True)
        page = ScrollPage(
            title, *_question(session, item), self._members, max_width=PAGE_WIDTH, margins=(24, 14)
        )
        self._members.setEnabled(item.choices[0].name in ("merge", "restore"))
        self.setLayout(column(page))

    def additions(self, choice: ChoiceName) -> Additions:
        keeps_one = choice in ("merge", "restore")
        return Additions(members=[self._members.chosen[0].id] if keeps_one else None)

    def press(self, key: str) -> bool:
        if key.isdigit():
            self._members.toggle(int(key) - 1)
        return key.isdigit()


def _why_new(session: Session, item: Item) -> QWidget | None:
    """A lesson that is sent back says so on its own page."""
    if item.pushback is None:
        return Label(item.why, "muted", wrap=True)
    if item.lessons[0].record.sent_back:
        return None
    reason = item.pushback.reason
    asked = [section(f"{item.pushback.by} said", written_text(session, reason, "Reason"))]
    changes = list(diff_sections(item.changes)) or [Label("It reads as it did then.", "muted")]
    return Card(Label(item.why, "strong", wrap=True), *(asked if reason else ()), *changes)


def _question(session: Session, item: Item) -> Iterator[QWidget]:
    yield Label(
        item.why, "strong" if len(item.lessons) < 2 else "muted", wrap=True, selectable=True
    )
    if item.report and item.report.record.query:
        yield section("Query", CodeView(item.report.record.query, name="Query", max_lines=5))
    if item.report and item.report.record.snippet:
        yield section("The code", CodeView(item.report.record.snippet, max_lines=12))
    note = item.report.record.note if item.report else item.edit.reason if item.edit else ""
    if note:
        yield section("Note", Label(note, wrap=True, selectable=True))
    yield from diff_sections(item.changes)
    rows = [
        Row(
            s.id,
            s.record.title or sentence_case(s.kind),
            icon="thumbs-down" if s.kind == "outcome" else s.kind,
            trailing=ago(s.created_at),
        )
        for s in item.evidence
        if s.kind != "ruling"
    ]
    if rows:
        yield RecordList(session, "What raised it", rows, lines=1)
