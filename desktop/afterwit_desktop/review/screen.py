"""The review screen: the queues with their counts, and the keys."""

from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut, QShowEvent

from afterwit import AfterwitError, Memory
from afterwit.api.changes import ChangeSet
from afterwit.api.review import QUEUES, Item, Queue, QueueFilters
from afterwit_desktop.review.decision_bar import ITEM_KEYS
from afterwit_desktop.review.filters import FilterBar, read_options
from afterwit_desktop.review.history import HistoryView
from afterwit_desktop.review.queue_view import QueueView
from afterwit_desktop.review.queues import LOOKS
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button, IconButton, Segmented
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import column, row, stacked
from afterwit_desktop.widgets.surfaces import EmptyState, PageHeader

DECIDED, MINE = "decided", "mine"
# More follow as these are decided.
MOST_LISTED = 500

_BESIDE_TABS = 150
_TABS = (*QUEUES, DECIDED)
_ITEM_KEYS = (*ITEM_KEYS, "M", "P", *"123456789")
_KEY_HELP = {
    "A  R  D": "Approve, reject, defer",
    "B": "Request changes: the lesson goes back to its author",
    "C  I": "Comment, assign",
    "F": "Filter by text",
    "E  N  X  S": "Edit, narrow, retire, mark stale",
    "G": "Generalize duplicates, or have Gemini draft a missing rule",
    "W": "Give a reason; Enter or Esc goes back to the list",
    "1 – 9": "Drop a member, choose the lesson to keep, or pick a sentence",
    "M  P": "Add a member, preview recall",
    "V": "Run the check",
    "U": "Undo",
    "J  K": "Next and previous item; Shift with an arrow selects several",
    "Space": "Page through the item; Shift+Space goes back",
    "H  L": "Previous and next queue",
    "Enter": "Open the record",
}


class _Reading(NamedTuple):
    counts: dict[Queue, int]
    tab: str
    items: list[Item]
    sent_back: int


class ReviewScreen(View):
    shows = ("text", "state", "links", "runs", "decisions", "team")
    shows_local = ("name",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._tab = ""  # until the first reading: the most urgent queue that has items
        self._shown_tab = ""
        self._wanted = ""
        self._counts: dict[Queue, int] = {}
        self._tabs = Segmented("Queues", {q: LOOKS[q].title for q in QUEUES} | {DECIDED: "Decided"})
        self._tabs.chosen.connect(self._open_tab)
        keys = IconButton("command", "Keys (?)", self._show_keys)
        self._header = PageHeader("Review", "", self._tabs, keys)
        owners = Button("Owners…", partial(session.invoke, "owners"), icon="person", kind="ghost")
        self._filters = FilterBar(owners)
        self._filters.changed.connect(self._filter)
        self._filters.text.returnPressed.connect(self._focus)
        self._has_options = False
        self._queue = QueueView(session)
        self._decided = HistoryView(session, "Decisions", lambda review: review.decisions(200))
        self._next = Button("", self._open_next_queue, kind="primary")
        self._look = Button("Look now", partial(session.invoke, "look-for-generalizations"))
        self._empty = EmptyState("review", "Comparing lessons…", "", self._look, self._next)
        self._next.hide()
        self._look.hide()
        self._stack = stacked(self._empty, self._queue, self._decided)
        self.setLayout(
            column(self._header, self._filters, self._stack, spacing=0, grow=self._stack)
        )
        self._add_keys()

    def navigate(self, argument: str) -> None:
        """A queue's name, an item's id, or MINE."""
        if argument:
            self._filters.clear()
        if argument == MINE:
            self._tab = ""
            self._filters.choose("assignee", "me")
        elif argument in _TABS:
            self._tab = argument
        else:
            self._wanted = argument
        self.refresh()

    def refresh(self) -> None:
        read = partial(_read, self._tab, self._wanted, self._filters.filters())
        self.session.read(self, read, self._show, self._explain)
        if not self._has_options:
            self._has_options = True
            self.session.read(self, read_options, self._filters.set_options, key="options")

    def is_affected_by(self, changes: ChangeSet) -> bool:
        self._has_options &= not changes.touches("text", "team")
        return super().is_affected_by(changes)

    def is_loading(self) -> bool:
        return super().is_loading() or self._filters.timer.isActive()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._queue.highlight()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_tabs()

    def _fit_tabs(self) -> None:
        """Where they do not all fit, those of empty queues go first."""
        buttons = self._tabs.buttons
        excess = (
            sum(each.sizeHint().width() for each in buttons.values()) + _BESIDE_TABS - self.width()
        )
        for queue in QUEUES:
            gives_way = excess > 0 and not self._counts.get(queue) and queue != self._tab
            buttons[queue].setHidden(gives_way)
            excess -= buttons[queue].sizeHint().width() * gives_way

    def _add_keys(self) -> None:
        actions = {key: partial(self._press, key) for key in _ITEM_KEYS} | {
            "J": partial(self._step, 1),
            "K": partial(self._step, -1),
            "H": partial(self._turn, -1),
            "L": partial(self._turn, 1),
            "U": self._undo,
            "W": self._queue.bar.reason.setFocus,
            "F": self._filters.text.setFocus,
            "Escape": self._focus,
            "?": self._show_keys,
        }
        for key, action in actions.items():
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setAutoRepeat(key in "JK")  # a key held down must not clear a queue
            shortcut.activated.connect(action)

    def _filter(self) -> None:
        if self._filters.filters().sent_back:
            self._tab = "new"
        self.refresh()

    def _press(self, key: str) -> None:
        if self._queue.isVisible() and self._shown_tab == self._tab:
            self._queue.press(key)

    def _step(self, by: int) -> None:
        (self._decided if self._tab == DECIDED else self._queue).rows.step(by)

    def _turn(self, by: int) -> None:
        self._open_tab(_TABS[(_TABS.index(self._tab or _TABS[0]) + by) % len(_TABS)])

    def _undo(self) -> None:
        if self._tab == DECIDED:
            self._decided.undo_selected()
        else:
            self.session.undo()

    def _focus(self) -> None:
        if page := self._next if self._next.isVisible() else self._stack.currentWidget():
            page.setFocus()

    def _open_tab(self, tab: str) -> None:
        if tab != self._tab:
            self._tab = tab
            self._tabs.set_value(tab)
            self.refresh()

    def _open_next_queue(self) -> None:
        self._open_tab(_most_urgent(self._counts))

    def _show(self, reading: _Reading) -> None:
        self._counts, self._tab, items, sent_back = reading
        self._filters.set_sent_back(sent_back)
        self._filters.setVisible(self._tab != DECIDED)
        self._shown_tab = self._tab
        self._tabs.set_value(self._tab)
        for queue, count in self._counts.items():
            self._tabs.buttons[queue].setText(
                LOOKS[queue].title + (f"  {count:,}" if count else "")
            )
        self._header.subtitle.setText(
            f"The first {MOST_LISTED}" if len(items) == MOST_LISTED else ""
        )
        self._fit_tabs()
        self._queue.show_items(items, self._wanted)
        self._wanted = ""
        page = self._decided if self._tab == DECIDED else self._queue if items else self._empty
        if page is self._empty:
            self._explain_emptiness()
        if page is not self._stack.currentWidget():
            self._stack.setCurrentWidget(page)
            if not self._filters.text.hasFocus():
                self._focus()
        self.setFocusProxy(page)

    def _explain_emptiness(self) -> None:
        look = next(look for queue, look in LOOKS.items() if queue == self._tab)
        has_more = any(self._counts.values())
        self._empty.say(
            "This queue is clear" if has_more else "Nothing to review", look.when_empty, "success"
        )
        if is_filtered := self._filters.filters() != QueueFilters():
            where = "in this queue" if has_more else "in any queue"
            self._empty.say("No item fits", f"Nothing {where} fits these filters.", "filter")
        self._next.setText(f"Go to {LOOKS[_most_urgent(self._counts)].title.lower()}")
        self._next.setVisible(has_more)
        self._look.setVisible(self._tab == "generalization" and not is_filtered)

    def _explain(self, error: AfterwitError) -> None:
        if self._wanted:
            self._wanted = ""
            self.session.toast(str(error), "neutral")
            self.refresh()
        else:
            self._empty.say("The queues cannot be read", str(error), "error")
            self._stack.setCurrentWidget(self._empty)

    def _show_keys(self) -> None:
        dialog = Dialog(self.session.window, "Keys for review")
        for keys, meaning in _KEY_HELP.items():
            badge, text = Label(keys, "mono"), Label(meaning, wrap=True)
            badge.setFixedWidth(96)
            dialog.body.addLayout(row(badge, text, grow=text))
        dialog.body.setSpacing(8)
        dialog.cancel_button.setText("Close")
        dialog.open()


def _most_urgent(counts: dict[Queue, int]) -> Queue:
    return next((queue for queue in QUEUES if counts.get(queue)), "new")


def _read(tab: str, wanted: str, filters: QueueFilters, memory: Memory) -> _Reading:
    review = memory.review
    counts = review.counts(filters)
    item = review.item(wanted) if wanted else None
    tab = item.queue if item else tab or _most_urgent(counts)
    queue = next((queue for queue in QUEUES if queue == tab), None)
    items = review.items(queue, MOST_LISTED, filters=filters) if queue else []
    items = items if item is None or item in items else [item, *items]
    return _Reading(counts, tab, items, review.counts(QueueFilters(sent_back=True))["new"])
