"""The reason, and one button and one key for each choice."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from afterwit.api.review import Item
from afterwit.window import Choice
from afterwit_desktop.widgets.controls import Button, TextField, literal
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import Divider, Flow, boxed, clear, column, row
from afterwit_desktop.widgets.wording import one_line

APPROVE_KEY, REJECT_KEY, RUN_KEY, SEND_BACK_KEY, ASSIGN_KEY, COMMENT_KEY = "ARVBIC"
OTHER_KEYS = {
    "defer": "D",
    "rewrite": "E",
    "request_changes": SEND_BACK_KEY,
    "narrow": "N",
    "retire": "X",
    "mark_stale": "S",
    "generalize": "G",
}
ITEM_KEYS = (APPROVE_KEY, REJECT_KEY, RUN_KEY, ASSIGN_KEY, COMMENT_KEY, *OTHER_KEYS.values())
_WIDTH = 756
_IN_BULK = {
    APPROVE_KEY: "Approve all",
    REJECT_KEY: "Reject all",
    SEND_BACK_KEY: "Request changes",
    "D": "Defer all",
}


def choices_by_key(item: Item) -> dict[str, Choice]:
    approve, reject, *others = item.choices
    keyed = {OTHER_KEYS[choice.name]: choice for choice in others}
    return {APPROVE_KEY: approve, REJECT_KEY: reject, **keyed}


class DecisionBar(QWidget):
    pressed = Signal(str)  # the key

    def __init__(self) -> None:
        super().__init__()
        self.reason = TextField("Reason", "Reason (optional). Press W")
        self._assign = self._side_button("Assign", "person", ASSIGN_KEY)
        self._comment = self._side_button("Comment…", "comment", COMMENT_KEY)
        line = row(self.reason, self._assign, self._comment, spacing=4, grow=self.reason)
        line.addStretch()
        below = boxed(line)
        below.setMaximumWidth(_WIDTH)
        self._note = Label("", "muted", wrap=True)
        self._buttons = Flow()
        inner = column(self._note, self._buttons, below, margins=(24, 10))
        self.setLayout(column(inner, Divider(), spacing=0))

    def _side_button(self, text: str, icon: str, key: str) -> Button:
        return Button(text, partial(self.pressed.emit, key), icon=icon, kind="ghost", key=key)

    def offer(self, items: Sequence[Item], *, can_run: bool) -> None:
        clear(self._buttons)
        may_decide = all(item.may_decide for item in items)
        self._note.setText("Only a reviewer or lead can decide on shared lessons.")
        self._note.setVisible(not may_decide)
        self.reason.setVisible(may_decide)
        is_heard = all(item.queue == "new" and item.scope == "team" for item in items)
        hint = "Reason, which its author will see" if is_heard else "Reason (optional)"
        self.reason.setPlaceholderText(f"{hint}. Press W")
        assignees = {item.assignee for item in items}
        assignee = assignees.pop() if len(assignees) == 1 else ""
        self._assign.setText(literal(one_line(assignee, 20)) or "Assign")
        self._assign.setAccessibleName("Assign")
        self._comment.setVisible(len(items) == 1)
        labels = {key: choice.label for key, choice in choices_by_key(items[0]).items()}
        if not may_decide:
            labels = {REJECT_KEY: "Withdraw my edit"} if items[0].may_withdraw else {}
        if len(items) > 1:
            offered = set.intersection(*(set(choices_by_key(item)) for item in items))
            labels = {key: _IN_BULK[key] for key in _IN_BULK if may_decide and key in offered}
        for key, label in (labels | ({RUN_KEY: "Run the check"} if can_run else {})).items():
            button = Button(
                one_line(label, 48),
                partial(self.pressed.emit, key),
                icon="play" if key == RUN_KEY else "",
                kind="primary" if key == APPROVE_KEY else "default",
                key=key,
            )
            self._buttons.addWidget(button)
