"""What is known about a record: its standing, its neighbours and where it came from."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QDateTime, QLocale, Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from afterwit.api.records import Details
from afterwit.window import Link
from afterwit_desktop.links import is_web_address, open_in_browser
from afterwit_desktop.pages.evidence import describe_environment
from afterwit_desktop.pages.listing import RecordList
from afterwit_desktop.pages.sections import rule_text, section
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import Badge, Label, plain_tooltip, tone_of
from afterwit_desktop.widgets.layout import Flow, column
from afterwit_desktop.widgets.rows import Row
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import one_line, plural, sentence_case

TIERS = {
    "verified": "A sandbox run failed before the fix and passed after it.",
    "reported": "A person or an agent said so. No run has checked it.",
    "imported": "Taken from a document, with its source.",
}
_SHOWN_ELSEWHERE = {"Supported by", "Contradicted by", "Prevents"}
MAX_TAGS = 8


def badges(details: Details) -> Flow:
    record, shown = details.stored.record, []
    if getattr(record, "sent_back", False):
        shown.append(Badge("Changes requested", "warning"))
    elif state := getattr(record, "state", ""):
        shown.append(Badge(sentence_case(state), tone_of(state)))
    if weighed := details.assessment:
        tier = Badge(sentence_case(weighed.tier), tone_of(weighed.tier))
        tier.setToolTip(TIERS[weighed.tier])
        confidence = Badge(f"Confidence {weighed.confidence:.0%}")
        confidence.setToolTip(plain_tooltip(weighed.explanation))
        shown += [tier, confidence]
    if verdict := getattr(record, "verdict", ""):
        shown.append(Badge(sentence_case(verdict), tone_of(verdict)))
    if details.stored.kind == "failure" and not preventing(details):
        shown.append(Badge("No lesson yet", "warning"))
    if details.occurrences > 1:
        shown.append(Badge(f"Seen {details.occurrences:,} times", "warning"))
    shown.append(Badge(sentence_case(details.stored.scope)))
    if details.stored.kind == "lesson" and record.project:
        shown.append(Badge(f"Only in {one_line(record.project.rpartition('/')[2], 30)}"))
        shown[-1].setToolTip(plain_tooltip(f"Recalled only in {record.project}."))
    if details.assignee:
        shown.append(Badge(f"Assigned to {one_line(details.assignee, 30)}"))
    shown += [Badge(f"#{one_line(tag, 30)}") for tag in getattr(record, "tags", ())[:MAX_TAGS]]
    is_teams = details.stored.scope == "team"
    return Flow(*shown, *([Label(_byline(details), "caption")] if is_teams else []))


def _byline(details: Details) -> str:
    if details.approved_by == details.author:
        return f"Added and approved by {details.author}"
    approval = f", approved by {details.approved_by}" if details.approved_by else ""
    return f"Added by {details.author}{approval}"


def preventing(details: Details) -> list[Link]:
    """A failure's lessons."""
    return [link for link in details.links if link.edge == "PREVENTS" and not link.is_outbound]


def preventing_card(session: Session, lesson: Details, marks: tuple[str, ...]) -> Card:
    stored, record = lesson.stored, lesson.stored.record
    state = ((sentence_case(record.state), tone_of(record.state)),)
    link = Row(stored.id, record.title, icon="lesson", badges=state, tooltip=record.title)
    rule = rule_text(session, record.rule, marks)
    words = column(
        Label("Prevented by", "section", tone="accent"), rule, spacing=4, margins=(10, 8, 10, 0)
    )
    card = Card(
        words, RecordList(session, "Prevented by", [link], lines=1), tone="accent", margins=6
    )
    card.body.setSpacing(0)
    return card


def links_section(session: Session, details: Details, lessons: list[Details]) -> Iterator[QWidget]:
    """What the page has not shown above, as evidence or among `lessons`."""
    steps = [step for chain in details.chains for step in (chain.attempt, chain.failed_attempt)]
    shown = {each.id for each in (*steps, *(lesson.stored for lesson in lessons)) if each}
    rows = [
        Row(
            link.id,
            link.title or sentence_case(link.kind),
            icon="error" if link.has_failed else link.kind,
            icon_color="danger" if link.has_failed else "",
            trailing=link.label,
            tooltip=link.title,
        )
        for link in details.links
        if link.label not in _SHOWN_ELSEWHERE and link.id not in shown
    ]
    if rows:
        yield section("Connected", RecordList(session, "Connected", rows, lines=1))


def details_section(details: Details) -> QWidget:
    grid = QGridLayout()
    grid.setHorizontalSpacing(16)
    grid.setColumnStretch(1, 1)
    for line, (name, value) in enumerate(fact for fact in _facts(details) if fact[1]):
        grid.addWidget(Label(one_line(name, 24), "muted"), line, 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(_value(value), line, 1)
    return section("Details", grid)


def _value(text: str) -> QWidget:
    if not is_web_address(text):
        return Label(text[:1_000], wrap=True, selectable=True)
    link = Button(
        one_line(text.partition("://")[2], 48), partial(open_in_browser, text), kind="link"
    )
    link.setToolTip(plain_tooltip(text))
    return link


def _facts(details: Details) -> Iterator[tuple[str, str]]:
    stored, record = details.stored, details.stored.record
    yield "Source", getattr(record, "source", "")
    yield "Source id", getattr(record, "source_id", "")
    yield "Environment", describe_environment(getattr(record, "environment", {}))
    yield "Versions", describe_environment(getattr(record, "versions", {}))
    yield "Project", getattr(record, "project", "")
    yield from getattr(record, "details", {}).items()
    exit_code = getattr(record, "exit_code", None)
    yield "Exit code", "" if exit_code is None else str(exit_code)
    yield "Duration", f"{seconds:.2f} s" if (seconds := getattr(record, "duration", 0)) else ""
    yield "Sandbox", getattr(record, "isolation", "")
    yield "Happened", _moment(getattr(record, "occurred_at", 0))
    agent = getattr(record, "recorded_by", "")
    by = f"{agent}, for {details.author}" if agent else details.author
    yield "Added", f"{_moment(stored.created_at)} by {by}"
    if passes := details.shown_then_passed:
        yield "Shown, then passed", f"{plural(passes, 'time')}, which is no evidence that it helped"
    yield "Approved by", details.approved_by
    yield "Id", stored.id


def _moment(seconds: float) -> str:
    if not 0 < seconds < 1e11:
        return ""
    return QLocale().toString(QDateTime.fromSecsSinceEpoch(int(seconds)), "d MMM yyyy, HH:mm")
