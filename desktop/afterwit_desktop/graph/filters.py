"""The menu of filters: by type, state, tier, project and person."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu

from afterwit.api.insights import Graph
from afterwit_desktop.graph.lens import FACETS, facet_column
from afterwit_desktop.graph.marks import kind_name
from afterwit_desktop.widgets.controls import Button, literal
from afterwit_desktop.widgets.wording import one_line

_MOST_VALUES = 40


class FilterButton(Button):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__("Filter", icon="filter")
        self.only: dict[str, frozenset[str]] = {}
        self.graph: Graph | None = None
        menu = QMenu(self)
        self.menus = {facet: menu.addMenu(facet) for facet in FACETS}
        menu.addSeparator()
        menu.addAction("Clear filters", self.clear)
        menu.aboutToShow.connect(self._fill)
        self.setMenu(menu)

    def summary(self) -> str:
        parts = (
            f"{facet}: {', '.join(_label(facet, value) for value in sorted(values))}"
            for facet, values in self.only.items()
        )
        return one_line(" · ".join(parts), 60)

    def clear(self) -> None:
        self.only = {}
        self.changed.emit()

    def _fill(self) -> None:
        for facet, menu in self.menus.items():
            menu.clear()
            if self.graph is None:
                continue
            column = facet_column(self.graph, facet)
            # Evidence has its lesson's state and tier, but it is the lessons that one counts.
            counted = (
                column.codes[self.graph.is_anchor()]
                if facet in ("State", "Evidence")
                else column.codes
            )
            counts = np.bincount(counted, minlength=len(column.names))
            for code in np.argsort(-counts, kind="stable")[:_MOST_VALUES]:
                value = column.names[code]
                if (facet, value) == ("Type", "agent"):
                    continue
                entry = menu.addAction(f"{literal(_label(facet, value))}\t{counts[code]:,}")
                entry.setCheckable(True)
                entry.setChecked(value in self.only.get(facet, ()))
                entry.triggered.connect(partial(self._toggle, facet, value))

    def _toggle(self, facet: str, value: str, _: bool = False) -> None:
        only = self.only | {facet: self.only.get(facet, frozenset()) ^ {value}}
        self.only = {facet: values for facet, values in only.items() if values}
        self.changed.emit()


def _label(facet: str, value: str) -> str:
    if facet in ("Project", "Person"):
        return one_line(value, 50) or f"No {facet.lower()}"
    return kind_name(value) or "No lesson"
