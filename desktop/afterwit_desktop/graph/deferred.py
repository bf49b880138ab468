"""Stands in for a graph view while its modules load off the UI thread."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from PySide6.QtCore import QTimer

from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.layout import column
from afterwit_desktop.widgets.surfaces import EmptyState

# The first results of a search should not share two cores with VTK's start.
_PAUSE_MS = 350
_TURN_MS = 5


class Deferred(View):
    def __init__(self, target: str, awaits_selection: bool, session: Session) -> None:
        super().__init__(session)
        self.view: View | None = None
        self._target = target
        self._awaits_selection = awaits_selection
        self._argument = ""
        self._hint = EmptyState("graph", "", "Select a result to see its place in the graph.")
        self._body = column(self._hint)
        self.setLayout(self._body)
        self._hint.setVisible(awaits_selection)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS * awaits_selection)
        self._pause.timeout.connect(self._load)
        session.selection.changed.connect(self.invalidate)

    def refresh(self) -> None:
        if self.view is None and (self.session.selection.ids or not self._awaits_selection):
            self._hint.hide()
            self.set_loading(True)
            self._pause.start()

    def navigate(self, argument: str) -> None:
        self._argument = argument
        if self.view is not None:
            self.view.navigate(argument)

    def _load(self) -> None:
        module, _, name = self._target.partition(":")
        self.session.read(self, lambda _: getattr(import_module(module), name), self._build)

    def _build(self, view_type: Callable[[Session], View]) -> None:
        if self.view is None:
            self.view = view_type(self.session)
            # In a turn of its own, since placing the widgets takes as long as making them.
            QTimer.singleShot(_TURN_MS, self, partial(self._place, self.view))
        else:
            self.set_loading(False)

    def _place(self, view: View) -> None:
        self._body.addWidget(view)
        view.show()
        view.navigate(self._argument)
        self.setFocusProxy(view)
        if not self._awaits_selection and self.isVisible():
            view.setFocus()
        self.set_loading(False)
