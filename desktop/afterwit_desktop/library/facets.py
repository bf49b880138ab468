"""The filters above the table, each with the number of records for every value."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from afterwit.window import Facet
from afterwit_desktop.library.picker import Option, Picker
from afterwit_desktop.library.wording import FIXED, TITLES, label_of
from afterwit_desktop.widgets.controls import Button, literal
from afterwit_desktop.widgets.labels import restyle
from afterwit_desktop.widgets.layout import Flow
from afterwit_desktop.widgets.wording import one_line

type Chosen = dict[Facet, tuple[str, ...]]

_UNDER_MORE: tuple[Facet, ...] = ("kind", "author", "scope", "when")


class FacetBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.chosen: Chosen = {}
        self._given: Chosen = {}
        self._counts: Mapping[Facet, Mapping[str, int]] = {}
        self._chips = {
            facet: _chip(title, partial(self._open, facet)) for facet, title in TITLES.items()
        }
        self._more = _chip("More", self._offer_more)
        self.setLayout(Flow(*self._chips.values(), self._more, spacing=5))
        self._open_facet: Facet = "state"
        self.choose({}, {})

    def choose(self, chosen: Chosen, given: Chosen) -> None:
        """What is `given` goes without saying, as the kind does on the tab of lessons."""
        self.chosen, self._given = dict(chosen), given
        for facet, chip in self._chips.items():
            values, text = chosen.get(facet, ()), TITLES[facet]
            if values:
                more = f" +{len(values) - 1}" * bool(values[1:])
                text += f": {one_line(label_of(facet, values[0]), 24)}{more}"
            chip.setText(literal(text))
            restyle(chip, "active", bool(values))
            is_said = facet == "kind" and values == given.get(facet)
            chip.setHidden(facet in _UNDER_MORE and (not values or is_said))

    def show_counts(self, counts: Mapping[Facet, Mapping[str, int]]) -> None:
        self._counts = counts
        for picker in self.findChildren(Picker):
            if picker.isVisible():
                picker.offer(self._options(self._open_facet))

    def _offer_more(self) -> None:
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)
        for facet in _UNDER_MORE:
            menu.addAction(TITLES[facet], partial(self._open, facet))
        menu.popup(self._more.mapToGlobal(self._more.rect().bottomLeft()))

    def _open(self, facet: Facet) -> None:
        self._open_facet, chip = facet, self._chips[facet]
        picker = Picker(chip if chip.isVisible() else self._more, f"{TITLES[facet]}…")
        picker.picked.connect(partial(self._toggle, facet))
        picker.offer(self._options(facet))

    def _options(self, facet: Facet) -> list[Option]:
        counts, chosen = self._counts.get(facet, {}), self.chosen.get(facet, ())
        on, counted = {*map(str.casefold, chosen)}, {*map(str.casefold, counts)}
        values = FIXED.get(facet) or [*(v for v in chosen if v.casefold() not in counted), *counts]
        if facet == "state":  # half of them are a failure's, and half a lesson's
            values = [each for each in values if each in counted | on]
        return [Option(v, label_of(facet, v), counts.get(v, 0), v.casefold() in on) for v in values]

    def _toggle(self, facet: Facet, value: str) -> None:
        before = self.chosen.get(facet, ())
        others = tuple(each for each in before if each.casefold() != value.casefold())
        chosen = self.chosen | {facet: (*before, value) if others == before else others}
        self.choose({name: values for name, values in chosen.items() if values}, self._given)
        self.changed.emit()


def _chip(title: str, on_click: Callable[[], object]) -> Button:
    chip = Button(title, on_click, kind="ghost")
    chip.setObjectName("chip")
    chip.setAccessibleName(f"Filter: {title}")
    return chip
