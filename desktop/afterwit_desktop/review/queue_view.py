"""One queue: its list, the selected item, and the decision on it."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QStackedWidget, QWidget

from afterwit import AfterwitError
from afterwit.api.review import Item, Receipt
from afterwit.window import Choice, Review
from afterwit_desktop.pages.saving import announce
from afterwit_desktop.pages.split import align_left, list_and_detail
from afterwit_desktop.review.batch import BatchPane
from afterwit_desktop.review.decision_bar import (
    APPROVE_KEY,
    ASSIGN_KEY,
    COMMENT_KEY,
    REJECT_KEY,
    RUN_KEY,
    SEND_BACK_KEY,
    DecisionBar,
    choices_by_key,
)
from afterwit_desktop.review.form import EVERYTHING, REACH, LessonDialog, LessonForm
from afterwit_desktop.review.missing_rule import MissingRulePane
from afterwit_desktop.review.panes import LessonPane, Pane, SeveralPane
from afterwit_desktop.review.proposal import ProposalPane
from afterwit_desktop.review.queues import item_row
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.layout import boxed, column
from afterwit_desktop.widgets.rows import RowList
from afterwit_desktop.widgets.surfaces import EmptyState
from afterwit_desktop.widgets.wording import plural

_BULK_CHOICES = {APPROVE_KEY: "approve", REJECT_KEY: "reject", "D": "defer"}


class QueueView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._items: dict[str, Item] = {}
        self._pane: Pane | None = None
        self._drafts: dict[str, Pane] = {}  # edited ones, kept while one looks around
        self._is_deciding = False
        self._answered: set[str] = set()
        self._may_return = False
        session.undo_changed.connect(self._expect_return)
        self.rows = RowList("Open items", several=True)
        self.rows.selected.connect(self._show_selected)
        self.rows.opened.connect(self._open_lesson)
        self._several = EmptyState("layers", "")
        self._detail = QStackedWidget()
        self._detail.addWidget(self._several)
        self.bar = DecisionBar()
        self.bar.pressed.connect(self.press)
        self.bar.reason.returnPressed.connect(self.rows.setFocus)
        right = column(self.bar, self._detail, spacing=0, grow=self._detail)
        self.setLayout(column(list_and_detail(session, self.rows, boxed(right))))
        self.setFocusProxy(self.rows)

    def show_items(self, items: Sequence[Item], wanted: str = "") -> None:
        """Keeps the selection; when its item is gone, the one that took its place is selected."""
        position = max(0, self.rows.currentIndex().row())
        is_same_queue = any(item.id in self._items for item in items)
        chosen = [wanted] if any(item.id == wanted for item in items) else []
        chosen = chosen or (self._returned(items) if is_same_queue else [])
        self._items = {item.id: item for item in items}
        self.rows.set_rows([item_row(item) for item in items])
        if chosen:
            self.rows.select(chosen)
            self.rows.scrollTo(self.rows.currentIndex())
        elif items and not self.rows.selected_ids():
            self.rows.select([items[min(position if is_same_queue else 0, len(items) - 1)].id])
        self._show_selected()

    def press(self, key: str) -> None:
        items = self._selected()
        if not items or self._is_deciding or (self._pane and self._pane.press(key)):
            return
        if key == RUN_KEY:
            if runnable := self._runnable():
                self._session.invoke("run", runnable)
        elif key == ASSIGN_KEY:
            self._session.invoke("assign", [item.id for item in items])
        elif key == COMMENT_KEY:
            self._session.invoke("comment", [items[0].records[0].id])
        elif key == SEND_BACK_KEY:
            self._send_back(items)
        elif len(items) > 1 and key in _BULK_CHOICES:
            ids, reason = [item.id for item in items], self.bar.reason.text()
            self._decide(ids, lambda r: r.decide_all(ids, _BULK_CHOICES[key], reason=reason))
        elif self._pane and (choice := choices_by_key(items[0]).get(key)):
            self._choose(self._pane, choice, is_suggested=key == APPROVE_KEY)

    def highlight(self) -> None:
        """The graph shows the lessons at hand."""
        ids = [lesson.id for item in self._selected() for lesson in item.lessons]
        self._session.highlight.set(self._pane.lesson_ids() if self._pane else ids)

    def _send_back(self, items: list[Item]) -> None:
        ids, reason = [item.id for item in items], self.bar.reason.text().strip()
        if not all(item.may_decide and SEND_BACK_KEY in choices_by_key(item) for item in items):
            return
        if reason:
            self._decide(ids, lambda r: r.decide_all(ids, "request_changes", reason=reason))
        else:
            self._answered.update(ids)
            self._may_return = False
            self._session.invoke("request-changes", [item.lessons[0].id for item in items], ids)

    def _expect_return(self) -> None:
        self._may_return = True

    def _returned(self, items: Sequence[Item]) -> list[str]:
        """What an undo brought back. The next key is meant for that, not for the item after it."""
        was_open = {item.id for item in self._items.values() if not item.is_deferred}
        awaited = self._answered - was_open if self._may_return else set()
        return [item.id for item in items if item.id in awaited and not item.is_deferred]

    def _selected(self) -> list[Item]:
        return [self._items[key] for key in self.rows.selected_ids()]

    def _runnable(self) -> list[str]:
        lessons = {each.id: each for item in self._selected() for each in item.lessons}
        return [key for key, lesson in lessons.items() if lesson.record.check]

    def _open_lesson(self, item_id: str) -> None:
        self._session.open_record(self._items[item_id].records[0].id)

    def _show_selected(self) -> None:
        items = self._selected()
        only = items[0] if len(items) == 1 else None
        if (self._pane.item.id if self._pane else None) != (only.id if only else None):
            self._replace_pane(only)
        if only is None:
            hint = "Decide them all at once; one undo takes it back." if items else ""
            self._several.say(f"{plural(len(items), 'item')} selected", hint)
        self.bar.setVisible(bool(items))
        if items:
            self.bar.offer(items, can_run=bool(self._runnable()))
            self.highlight()

    def _replace_pane(self, item: Item | None) -> None:
        if self._pane and self._pane.is_edited:
            self._drafts[self._pane.item.id] = self._pane
        elif self._pane:
            self._drafts.pop(self._pane.item.id, None)
            self._pane.deleteLater()
        self.bar.reason.clear()
        self._pane = (self._drafts.get(item.id) or _pane_for(self._session, item)) if item else None
        if self._pane and self._detail.indexOf(self._pane) < 0:
            self._detail.addWidget(self._pane)
            align_left(self._pane)
        self._detail.setCurrentWidget(self._pane or self._several)

    def _choose(self, pane: Pane, choice: Choice, *, is_suggested: bool) -> None:
        item, reason = pane.item, self.bar.reason.text()
        if item.may_decide and choice.name in ("narrow", "rewrite") and not is_suggested:
            self._answered.add(item.id)
            LessonDialog(
                self._session,
                choice.label,
                LessonForm(
                    REACH if choice.name == "narrow" else EVERYTHING, item.lessons[0].record
                ),
                lambda r, fields, why: r.decide(item.id, choice.name, reason=why, fields=fields),
                text=item.why,
                reason=reason,
                draft=("edit", item.lessons[0].id),
            ).open()
            return
        if item.may_decide and choice.name == "add_example":
            self._answered.add(item.id)
            self._session.invoke("narrow-guard", item, reason)
            return
        added = pane.additions(choice.name)
        self._decide(
            [item.id],
            lambda review: review.decide(
                item.id,
                choice.name,
                reason=reason,
                fields=added.fields,
                members=added.members,
                drafted_by=added.drafted_by,
            ),
        )

    def _decide(self, ids: list[str], decide: Callable[[Review], Receipt]) -> None:
        def advance(receipt: Receipt) -> None:
            self._is_deciding = False
            announce(self._session, receipt)
            self._answered.update(ids)
            self._may_return = False  # a reading that is under way still lists them
            self.show_items([item for item in self._items.values() if item.id not in ids])
            self.rows.setFocus()

        def explain(error: AfterwitError) -> None:
            self._is_deciding = False
            self._session.toast(str(error), "danger")

        self._is_deciding = True
        self._session.run(
            "Deciding", lambda memory, _: decide(memory.review), advance, explain, owner=self
        )


def _pane_for(session: Session, item: Item) -> Pane:
    if item.queue == "generalization":
        return ProposalPane(session, item)
    if item.queue == "needs_rule":
        return MissingRulePane(session, item)
    if item.id.startswith("harvest-"):
        return BatchPane(session, item)
    return SeveralPane(session, item) if len(item.lessons) > 1 else LessonPane(session, item)
