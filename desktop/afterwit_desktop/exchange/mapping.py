"""Which column of a table is read for what, as drop-downs that correct the guess."""

from typing import get_args

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from afterwit.api.exchange import ColumnRole, DateOrder, FileReport, ReadOptions
from afterwit_desktop.widgets.controls import Choice
from afterwit_desktop.widgets.dialogs import field
from afterwit_desktop.widgets.wording import sentence_case

_ROLES: tuple[ColumnRole, ...] = get_args(ColumnRole.__value__)
_LABELS = {"id": "ID", "url": "Link", "rule": "Rule or fix", "created": "Date"}
_DATE_ORDERS: dict[str, DateOrder] = {"dmy": "dmy", "mdy": "mdy"}
_ACROSS = 3


class ColumnMapping(QWidget):
    corrected = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._choices = {role: Choice(_LABELS.get(role, sentence_case(role))) for role in _ROLES}
        orders = {"": "As detected", "dmy": "Day first", "mdy": "Month first"}
        self._date_order = Choice("Date order", orders)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 12, 0, 0)
        grid.setSpacing(10)
        for position, choice in enumerate([*self._choices.values(), self._date_order]):
            # A long header must not widen the dialog.
            choice.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
            choice.activated.connect(self.corrected)
            grid.addLayout(field(choice.accessibleName(), choice), *divmod(position, _ACROSS))
            grid.setColumnStretch(position % _ACROSS, 1)
        grid.setRowStretch(grid.rowCount(), 1)

    def show_file(self, file: FileReport, options: ReadOptions) -> None:
        for role, choice in self._choices.items():
            choice.set_options({"": "—"} | {header: header for header in file.headers})
            choice.set_value(file.columns.get(role, ""))
        self._date_order.set_value(options.date_order or "")

    def options(self) -> ReadOptions:
        return ReadOptions(
            columns={role: choice.value() for role, choice in self._choices.items()},
            date_order=_DATE_ORDERS.get(self._date_order.value()),
        )
