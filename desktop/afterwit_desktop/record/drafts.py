"""The sidebar's way back to what was typed and not saved. It shows only while there is any."""

from functools import partial

from PySide6.QtWidgets import QMenu

from afterwit import Memory
from afterwit_desktop.pages.keeping import NEW, shelf_of
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import literal
from afterwit_desktop.widgets.layout import column
from afterwit_desktop.widgets.places import PlaceButton
from afterwit_desktop.widgets.wording import ago, one_line

type _Entry = tuple[str, str, str]  # the form, what it is about, and the words for it


class Drafts(View):
    shows_local = ("drafts",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._menu = QMenu(self)
        self._button = PlaceButton("Drafts", "edit", self._offer)
        self.setLayout(column(self._button))
        self._button.hide()

    def refresh(self) -> None:
        shelf_of(self.session).read(self, _entries, self._show)

    def _show(self, entries: list[_Entry]) -> None:
        self._button.set_count(len(entries))
        self._button.setVisible(bool(entries))
        self._menu.clear()
        for form, about, words in entries:
            arguments = (None, about) if about.startswith(NEW) else ([about],)
            self._menu.addAction(literal(words), partial(self.session.invoke, form, *arguments))

    def _offer(self) -> None:
        actions = self._menu.actions()
        if len(actions) == 1:
            actions[0].trigger()
        else:
            self._menu.popup(self._button.mapToGlobal(self._button.rect().topRight()))


def _entries(memory: Memory) -> list[_Entry]:
    return [
        (kept.form, kept.about, f"{one_line(kept.title, 60) or 'A screenshot'}\t{ago(kept.at)}")
        for kept in memory.capturing.kept_drafts()
    ]
