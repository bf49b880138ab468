"""The bar under the table, which changes all the selected records in one step."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFrame, QMenu

from afterwit import Memory
from afterwit.api.records import Details
from afterwit.api.review import Receipt
from afterwit.api.search import LibraryRow
from afterwit.window import Facet
from afterwit_desktop.library.picker import Option, Picker
from afterwit_desktop.library.wording import TITLES, label_of
from afterwit_desktop.pages.actions import actions_for, fill_menu
from afterwit_desktop.pages.saving import save
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import ElidedLabel
from afterwit_desktop.widgets.layout import row

MOST_AT_ONCE = 5_000
_EDITS: dict[str, Facet] = {"O": "owner", "T": "tag", "C": "component", "P": "project"}
_MOST_READ = 20
_KEYS = "Space previews · Enter opens · X selects · / filters"


class BulkBar(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("pageFooter")
        self.setFixedHeight(44)
        self._session = session
        self._rows: Sequence[LibraryRow] = ()
        self._count = ElidedLabel("", "caption")
        self._buttons = {"A": Button("Approve", self._approve, kind="ghost", key="A")}
        for key, facet in _EDITS.items():
            edit = partial(self._pick, facet, key)
            self._buttons[key] = Button(TITLES[facet], edit, kind="ghost", key=key)
        self._buttons["M"] = Button("More", self._offer_more, kind="ghost", key="M")
        parts = (self._count, *self._buttons.values())
        self.setLayout(row(*parts, spacing=2, margins=(20, 0, 10, 0), grow=self._count))
        self.show_selection(())

    def show_selection(self, rows: Sequence[LibraryRow]) -> None:
        self._rows, is_too_many = rows, len(rows) > MOST_AT_ONCE
        limit = f". At most {MOST_AT_ONCE:,} can be changed at once." * is_too_many
        self._count.setText(f"{len(rows):,} selected{limit}" if rows else _KEYS)
        for button in self._buttons.values():
            button.setVisible(bool(rows))
            button.setEnabled(bool(rows) and not is_too_many)
        if not is_too_many:
            self._buttons["A"].setEnabled(any(each.state == "proposed" for each in rows))
            self._buttons["O"].setEnabled(any(each.kind == "lesson" for each in rows))

    def press(self, key: str) -> bool:
        if key in self._buttons:
            self._buttons[key].click()
        return key in self._buttons

    def show_menu(self, position: QPoint, *, above: bool = False) -> None:
        session, rows = self._session, self._rows
        if not 0 < len(rows) <= MOST_AT_ONCE:
            return
        # Of many records, one of each sort tells which actions apply.
        sorts = {(each.state, each.scope, bool(each.project)): each for each in rows}
        read = [each.id for each in (*rows[:_MOST_READ], *sorts.values())]

        def pop_up(records: list[Details]) -> None:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            fill_menu(menu, session, actions_for(session, records), [each.id for each in rows])
            menu.popup(position - QPoint(0, menu.sizeHint().height() * above))

        session.read(self, lambda memory: list(map(memory.show, dict.fromkeys(read))), pop_up)

    def _offer_more(self) -> None:
        self.show_menu(self._buttons["M"].mapToGlobal(QPoint(0, -4)), above=True)

    def _approve(self) -> None:
        self._session.invoke("approve", [row.id for row in self._rows if row.state == "proposed"])

    def _pick(self, facet: Facet, key: str) -> None:
        rows = [row for row in self._rows if facet != "owner" or row.kind == "lesson"]
        held = Counter(value for row in rows for value in {*map(str.casefold, _values(row, facet))})
        prompt = "Add or remove a tag…" if facet == "tag" else f"Set the {facet}…"
        picker = Picker(self._buttons[key], prompt, takes_new=True)

        def offer(known: list[str]) -> None:
            options = [
                Option(value, label_of(facet, value), have or None, have == len(rows))
                for value in known
                for have in [held[value.casefold()]]
            ]
            picker.offer(sorted(options, key=lambda each: not each.records))

        def change(value: str) -> None:
            picker.close()
            has_it = held[value.casefold()] == len(rows)
            save(self._session, _edit([row.id for row in rows], facet, value, remove=has_it))

        picker.picked.connect(change)
        offer([])  # at once, so that it gets the keys that follow
        self._session.read(picker, partial(_known_values, facet=facet), offer)


def _values(row: LibraryRow, facet: Facet) -> tuple[str, ...]:
    return row.tags if facet == "tag" else (getattr(row, facet),)


def _known_values(memory: Memory, facet: Facet) -> list[str]:
    known = [value for value in memory.library.listing().counts[facet] if value]
    people = [each.name for each in memory.review.people()] if facet == "owner" else []
    return [*dict.fromkeys([*people, *known]), *([] if facet == "tag" else [""])]


def _edit(ids: list[str], facet: Facet, value: str, *, remove: bool) -> Callable[[Memory], Receipt]:
    if facet != "tag":
        return lambda memory: memory.review.edit_all(ids, {facet: value})
    added, removed = ([], [value]) if remove else ([value], [])
    return lambda memory: memory.review.edit_all(ids, add_tags=added, remove_tags=removed)
