"""What is selected, and what can be done with it in place."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from afterwit_desktop.contributions import RecordAction
from afterwit_desktop.graph.scene import Scene
from afterwit_desktop.graph.standing import describe
from afterwit_desktop.pages.actions import actions_for
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button, IconButton
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import STRETCH, Divider, Flow, clear, column, row
from afterwit_desktop.widgets.wording import one_line

_MOST_ASKED = 50


class SelectionCard(QWidget):
    def __init__(self, session: Session, more: QWidget, *tools: QWidget) -> None:
        super().__init__()
        self._session = session
        self._shown: object = None
        self.title = Label("", "strong", wrap=True)
        self.facts = Label("", "caption", wrap=True)
        self._actions, self._quick = Flow(), row()
        buttons = row(*tools, STRETCH, self._quick, more, spacing=4)
        body = column(self.title, self.facts, 2, buttons, self._actions, spacing=6, margins=12)
        self.setLayout(column(Divider(), body, spacing=0))

    def show_scene(self, scene: Scene) -> None:
        graph, rows = scene.graph, scene.graph.rows(scene.spotlight.selected)
        ids = [graph.ids[row] for row in rows]
        if self._shown == (ids, id(scene.marks)):
            return
        self._shown = (ids, id(scene.marks))
        self.setVisible(bool(ids))
        self._withdraw()
        if not ids:
            return
        one = len(ids) == 1
        self.title.setText(
            one_line(scene.marks.title_of(rows[0]), 120) if one else f"{len(ids):,} selected"
        )
        self.facts.setText(
            describe(scene.marks, rows[0]) if one else "Ctrl-click adds or drops one."
        )
        self._session.read(
            self,
            lambda memory: [memory.show(id_) for id_ in ids[:_MOST_ASKED]],
            lambda records: self._offer(actions_for(self._session, records), ids),
            lambda _: None,  # It was removed meanwhile, and the next scene will not have it.
        )

    def _offer(self, actions: Sequence[RecordAction[Session]], ids: Sequence[str]) -> None:
        self._withdraw()
        for action in actions:
            run: Callable[[], object] = partial(action.run, self._session, ids)
            if action.takes == "several":
                self._actions.addWidget(Button(action.title, run, icon=action.icon))
            elif action.name == "run":
                self._quick.addWidget(IconButton(action.icon, action.title, run))

    def _withdraw(self) -> None:
        clear(self._actions)
        clear(self._quick)
