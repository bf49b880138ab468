"""Where the window is, and the way back and forward."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

MAX_PLACES = 100


@dataclass(frozen=True)
class Place:
    view: str
    argument: str = ""
    state: object = None  # whatever else its screen needs to show it again


class Navigation(QObject):
    moved = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._places: list[Place] = []
        self._at = -1

    @property
    def place(self) -> Place:
        return self._places[self._at] if self._places else Place("")

    @property
    def can_go_back(self) -> bool:
        return self._at > 0

    @property
    def can_go_forward(self) -> bool:
        return self._at < len(self._places) - 1

    def go(self, place: Place) -> None:
        if place != self.place and place != Place(self.place.view):
            self._places = [*self._places[: self._at + 1], place][-MAX_PLACES:]
            self._at = len(self._places) - 1
        self.moved.emit()

    def amend(self, place: Place) -> None:
        """Note what the current screen shows now, so that going back returns to it."""
        if place.view == self.place.view:
            self._places[self._at] = place

    def back(self) -> None:
        if self.can_go_back:
            self._at -= 1
            self.moved.emit()

    def forward(self) -> None:
        if self.can_go_forward:
            self._at += 1
            self.moved.emit()
