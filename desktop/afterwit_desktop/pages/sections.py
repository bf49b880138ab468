"""A record's own words, in the order in which a reader needs them."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from PySide6.QtWidgets import QWidget

from afterwit.api.records import Lesson, Record
from afterwit.api.runs import PastFix, past_fix
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.code import CodeView, DiffView
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import Item, boxed, column
from afterwit_desktop.widgets.markdown import MarkdownView, to_html
from afterwit_desktop.widgets.prose import Prose
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import one_line

HEADINGS = {
    "cause": "Cause",
    "prevention": "Prevention",
    "verification": "Verification",
    "error": "Error",
    "applicability": "Applies to",
    "counterexamples": "Does not apply to",
    "expectation": "Expected",
    "description": "Description",
    "impact": "Impact",
    "command": "Command",
    "commands": "Commands",
    "diff": "Change",
    "output": "Output",
}
_VERBATIM = {"error", "command", "commands", "output"}
_MARKDOWN_BLOCK = re.compile(r"^(```|~~~|#{2,6} )", re.MULTILINE)
# A tracker's description has lines like these too, and is no Markdown.
_LIST_OR_TABLE = re.compile(r"^(?:[-*+>] |\d{1,3}[.)] |\|? ?:?-{3,}:? ?\|)", re.MULTILINE)
LONGEST_LEAD = 400
# Longer text starts folded. Past the second limit, only a code view lays out fast enough.
FOLD_AT = 1_500
MAX_PROSE = 20_000
LONGEST_CUE_SHOWN = 240


def section(heading: str, *items: Item) -> QWidget:
    return boxed(column(Label(heading, "section"), *items, spacing=6))


def load_renderers(record: Record, comments: Iterable[str] = ()) -> None:
    """Call it off the UI thread: the first Markdown imports a parser, and each language a lexer."""
    texts = [(name, getattr(record, name, "")) for name in ("rule", *HEADINGS)]
    for name, text in [*texts, *(("comment", text) for text in comments)]:
        if _has_blocks(text[:MAX_PROSE], name):
            to_html(text[:MAX_PROSE])


def _has_blocks(text: str, field: str) -> bool:
    """Without any it is shown as prose, which keeps its lines and renders what is within them."""
    is_written = field != "description"
    return bool(_MARKDOWN_BLOCK.search(text) or (is_written and _LIST_OR_TABLE.search(text)))


def rule_text(session: Session, rule: str, marks: tuple[str, ...]) -> QWidget:
    """A short rule is set large. One from a document keeps its code, lists and emphasis."""
    rule = rule[:MAX_PROSE]
    if _has_blocks(rule, "rule"):
        return _markdown(session, rule, "Rule", marks)
    return Prose(rule, name="Rule", marks=marks, lead=len(rule) <= LONGEST_LEAD)


def rule_card(session: Session, record: Record, marks: tuple[str, ...]) -> Iterator[QWidget]:
    if fix := _past_fix(record):
        yield _fix_card(record, fix)
    if rule := getattr(record, "rule", "").strip():
        text = rule_text(session, rule, marks)
        card = Card(Label("Rule", "section", tone="accent"), text, tone="accent")
        card.body.setSpacing(4)
        yield card


def _past_fix(record: Record) -> PastFix | None:
    return past_fix(record) if isinstance(record, Lesson) else None


def _fix_card(record: Record, fix: PastFix) -> QWidget:
    when = datetime.fromtimestamp(getattr(record, "occurred_at", 0), UTC).date()
    told = f"Commit {fix.commit[:10]} of {when}. Its tests failed before it and passed after it."
    if not getattr(record, "rule", ""):
        told += " It has no general rule; edit it to add one."
    card = Card(Label("Past fix", "section", tone="accent"), Label(told, wrap=True), tone="accent")
    card.body.setSpacing(4)
    return card


def text_sections(session: Session, record: Record, marks: tuple[str, ...]) -> Iterator[QWidget]:
    for name, heading in HEADINGS.items():
        text = getattr(record, name, "").strip()
        if not text or (name == "description" and text == record.title):
            continue
        fix = _past_fix(record)
        if fix and name == "prevention" and fix.diff and text.startswith("```"):
            yield section("The fix", DiffView(fix.diff, name="The fix", max_lines=18))
        elif fix and name == "description":
            yield section("Commit message", _Folded(session, text, "Commit message", marks))
        elif name == "diff":
            yield section(heading, DiffView(text, name=heading, max_lines=18))
        elif name in _VERBATIM:
            yield section(heading, CodeView(text, name=heading, max_lines=12))
        else:
            yield section(heading, _Folded(session, text, heading, marks))


def written_text(session: Session, text: str, name: str, marks: tuple[str, ...] = ()) -> QWidget:
    """Such as a comment. A long one starts folded."""
    return _Folded(session, text, name, marks)


def cue_section(record: Record, marks: tuple[str, ...]) -> Iterator[QWidget]:
    if cues := getattr(record, "cues", ()):
        text = "\n".join(f"•  {one_line(cue, LONGEST_CUE_SHOWN)}" for cue in cues)
        yield section("Also found by", Prose(text[:MAX_PROSE], name="Cues", marks=marks))


def _markdown(session: Session, text: str, name: str, marks: tuple[str, ...]) -> QWidget:
    view = MarkdownView(text, name=name, marks=marks)
    view.record_clicked.connect(session.open_record)
    return view


class _Folded(QWidget):
    def __init__(self, session: Session, text: str, name: str, marks: tuple[str, ...]) -> None:
        super().__init__()
        self._session, self._text, self._name, self._marks = session, text, name, marks
        is_long = len(text) > FOLD_AT * 1.2
        self._shown = self._view(text[:FOLD_AT].rstrip() + " …" if is_long else text)
        self._column = column(self._shown, spacing=2)
        self.setLayout(self._column)
        if is_long:
            self._more = Button("Show all", self._unfold, kind="link")
            self._column.addWidget(self._more)

    def _unfold(self) -> None:
        self._column.insertWidget(0, self._view(self._text))
        self._shown.hide()
        self._more.hide()

    def _view(self, text: str) -> QWidget:
        if len(text) > MAX_PROSE:
            return CodeView(text, name=self._name, max_lines=30)
        if _has_blocks(text, self._name.lower()):
            return _markdown(self._session, text, self._name, self._marks)
        return Prose(text, name=self._name, marks=self._marks)
