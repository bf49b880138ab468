"""The inbox: notices beside the record that each is about."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Literal

from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut

from afterwit import AfterwitError, Memory
from afterwit.api.review import Notice
from afterwit_desktop.pages.page import RecordPage
from afterwit_desktop.pages.split import align_left, list_and_detail
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button, Segmented
from afterwit_desktop.widgets.labels import ElidedLabel
from afterwit_desktop.widgets.layout import Divider, boxed, column, row, stacked
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.surfaces import EmptyState, PageHeader
from afterwit_desktop.widgets.wording import ago, one_line, plural

# The icon, and its colour while the notice is unread.
_LOOKS = {
    "comment": ("comment", "accent"),
    "changes_requested": ("undo", "warning"),
    "resubmitted": ("edit", "accent"),
    "assigned": ("person", "accent"),
    "decided": ("review", "accent"),
    "edited": ("edit", "accent"),
    "regressed": ("error", "danger"),
    "stale": ("clock", "warning"),
}
_VERDICTS = {"approved": ("success", "success"), "rejected": ("error", "danger")}
_IN_CONVERSATION = ("comment", "edited")
_WHAT_COMES = (
    "Comments, mentions, requested changes, assignments, and edits of your lessons and decisions "
    "on them arrive here. So do your lessons whose failure came back, or that are due."
)


class InboxScreen(View):
    shows = ("text", "state", "links", "runs", "decisions", "team")
    shows_local = ("inbox", "name")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._notices: dict[str, Notice] = {}
        self._open: Notice | None = None  # it stays on show once it is dealt with
        self._writer = ThreadPoolExecutor(1, "inbox")
        session.closing.connect(self._writer.shutdown)
        self._which = Segmented("Show", {"": "All", "unread": "Unread"})
        self._which.chosen.connect(self._list)
        self._read_all = Button("Mark all read", self._mark_all_read, icon="check", kind="ghost")
        self._header = PageHeader("Inbox", "", self._read_all, self._which)
        self.rows = RowList("Notices", several=True)
        self.rows.selected.connect(self._choose)
        self.rows.opened.connect(self._follow)

        self._summary = ElidedLabel("", "strong")
        self._review = Button("Open in Review", self._follow, kind="primary")
        self._unread = Button("Mark unread", self._mark_unread, kind="ghost", key="U")
        self._done = Button("Done", self._finish, key="E")
        buttons = (self._unread, self._done, self._review)
        line = row(self._summary, *buttons, margins=(24, 8, 12, 8), grow=self._summary)
        self._bar = boxed(column(line, Divider(), spacing=0))
        self._page, self._hint = RecordPage(session), EmptyState("bell", "")
        align_left(self._page)
        self._detail = stacked(self._hint, self._page)
        right = boxed(column(self._bar, self._detail, spacing=0, grow=self._detail))
        self._split = list_and_detail(session, self.rows, right, "inbox", 0.36)
        self._empty = EmptyState("bell", "")
        self._stack = stacked(self._empty, self._split)
        self.setLayout(column(self._header, self._stack, spacing=0, grow=self._stack))
        self.setFocusProxy(self.rows)
        keys: dict[str, Callable[[], object]] = {
            "J": partial(self.rows.step, 1),
            "K": partial(self.rows.step, -1),
            "E": self._finish,
            "U": self._mark_unread,
            "C": partial(self._page.show_conversation, to_write=True),
            "Escape": self.rows.setFocus,
        }
        for key, action in keys.items():
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setAutoRepeat(key in "JK")
            shortcut.activated.connect(action)

    def refresh(self) -> None:
        self.session.read(
            self, lambda memory: memory.review.inbox.notices(), self._show, self._explain
        )

    def hideEvent(self, event: QHideEvent) -> None:
        if self._open and self._open.id not in self._notices:
            self._open = None
            self._list()

    def _explain(self, error: AfterwitError) -> None:
        self._empty.say("The inbox cannot be read", str(error), "error")
        self._stack.setCurrentWidget(self._empty)

    def _show(self, notices: list[Notice]) -> None:
        self._notices = {notice.id: notice for notice in notices}
        self._list()

    def _list(self) -> None:
        notices, selected = self._notices.values(), self.rows.selected_ids()
        unread = sum(not notice.is_read for notice in notices)
        self._header.subtitle.setText(f"{unread:,} unread" if unread else "")
        self._read_all.setVisible(bool(unread))
        listed = (n for n in notices if not (self._which.value() and n.is_read) or n.id in selected)
        self.rows.set_rows([_row(notice) for notice in listed])
        self._empty.say(
            "Nothing unread" if notices else "Nothing waits for you", _WHAT_COMES, "bell"
        )
        page = self._split if self.rows.rows or self._open else self._empty
        if page is not self._stack.currentWidget():
            self._stack.setCurrentWidget(page)
            if self.isVisible():
                self.rows.setFocus()
        self._show_selected()

    def _selected(self) -> list[Notice]:
        return [self._notices[key] for key in self.rows.selected_ids()]

    def _choose(self) -> None:
        chosen = self._selected()
        self._open = chosen[0] if len(chosen) == 1 else None
        if notice := self._open:
            self._page.show_record(notice.record_id)
            if notice.kind in _IN_CONVERSATION:
                self._page.show_conversation()
            if not notice.is_read:
                self._mark([notice.id], "read")
        self._show_selected()

    def _show_selected(self) -> None:
        chosen, notice = self._selected(), self._open
        self._bar.setVisible(bool(chosen))
        self._summary.setText(_heading(notice) if notice else "")
        self._review.setVisible(bool(notice and _place_in_review(notice)))
        if chosen:
            self._hint.say(f"{plural(len(chosen), 'notice')} selected")
        else:
            keys = "J and K move through the list. E marks a notice done, and C replies."
            self._hint.say("Choose a notice", keys)
        self._detail.setCurrentWidget(self._page if notice else self._hint)

    def _follow(self) -> None:
        if notice := self._open:
            if place := _place_in_review(notice):
                self.session.go("review", place)
            else:
                self.session.open_record(notice.record_id)

    def _mark_all_read(self) -> None:
        self._mark([key for key, notice in self._notices.items() if not notice.is_read], "read")

    def _mark_unread(self) -> None:
        self._mark(self.rows.selected_ids(), "unread")

    def _finish(self) -> None:
        if not (ids := set(self.rows.selected_ids())):
            return
        position = min(at for at, each in enumerate(self.rows.rows) if each.id in ids)
        self._mark(ids, "done")
        self._open = None
        self._show([notice for notice in self._notices.values() if notice.id not in ids])
        self.rows.step(position + 1)
        self.session.toast(f"Done: {plural(len(ids), 'notice')}", undo=partial(self._restore, ids))

    def _restore(self, ids: Collection[str], memory: Memory) -> None:
        self._writer.submit(memory.review.inbox.mark, ids, "read").result()
        self.session.jobs.post(partial(self.session.tell_changed, "inbox"))

    def _mark(self, ids: Collection[str], mark: Literal["unread", "read", "done"]) -> None:
        """One at a time, so that "read" never overtakes "done"."""
        memory = self.session.memory
        written = self._writer.submit(lambda: memory.review.inbox.mark(ids, mark))
        self.session.run(
            "Marking", lambda *_: written.result(), lambda _: self.session.tell_changed("inbox")
        )


def _heading(notice: Notice) -> str:
    """A conversation is shown at its end, far below the record's title."""
    return notice.title if notice.kind in _IN_CONVERSATION or notice.is_for_many else notice.summary


def _place_in_review(notice: Notice) -> str:
    return "mine" if notice.is_for_many else notice.item


def _row(notice: Notice) -> Row:
    icon, color = _VERDICTS.get(notice.decision, _LOOKS[notice.kind])
    detail = notice.summary + (notice.text and f": {one_line(notice.text)}")
    return Row(
        notice.id,
        notice.title,
        detail,
        icon,
        "muted" if notice.is_read else color,
        badges=() if notice.is_read else (("New", "accent"),),
        trailing=ago(notice.at),
        dimmed=notice.is_read,
        tooltip=f"{notice.title}\n{detail}",
    )
