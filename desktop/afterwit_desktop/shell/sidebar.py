"""The list of screens, with their counts."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QSizePolicy

from afterwit_desktop.contributions import Slot
from afterwit_desktop.feature import Feature
from afterwit_desktop.session import Session
from afterwit_desktop.theme.icons import app_icon
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button, IconButton
from afterwit_desktop.widgets.labels import IconLabel, Label
from afterwit_desktop.widgets.layout import STRETCH, column, row
from afterwit_desktop.widgets.places import PlaceButton

WIDTH = 204


class Sidebar(View):
    shows = ("text", "state", "links", "runs", "decisions", "team")
    shows_local = ("inbox",)
    wait_when_shown_ms = 40  # or the counts' imports would slow the window's first paint

    def __init__(self, session: Session, features: Sequence[Feature]) -> None:
        super().__init__(session)
        self.setFixedWidth(WIDTH)
        self.setAccessibleName("Screens")
        listed = [each for each in features if each.screen and each.group != "hidden"]
        self._listed = listed
        self.places = {feature.name: self._place(feature) for feature in listed}
        self._back = IconButton("chevron-left", "Back", session.navigation.back)
        self._forward = IconButton("chevron-right", "Forward", session.navigation.forward)
        name = Label("Afterwit", "heading")
        brand = (IconLabel(app_icon(), 22), 8, name, STRETCH, self._back, self._forward)
        record = Button("Record a failure", partial(session.invoke, "remember"), icon="plus")
        record.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setLayout(
            column(
                row(*brand, spacing=0, margins=(6, 10, 0, 12)),
                record,
                10,
                *(self.places[each.name] for each in listed if each.group == "work"),
                *(pane.build(session) for pane in session.panes(Slot.SIDEBAR)),
                STRETCH,
                *(self.places[each.name] for each in listed if each.group == "setup"),
                PlaceButton("Settings", "settings", partial(session.invoke, "settings")),
                spacing=2,
                margins=(10, 0, 10, 2),
            )
        )
        session.navigation.moved.connect(self._mark_place)

    def refresh(self) -> None:
        for feature in self._listed:
            if feature.count:
                show = self.places[feature.name].set_count
                self.session.read(self, feature.count, show, key=feature.name)

    def _place(self, feature: Feature) -> PlaceButton:
        place = PlaceButton(feature.title, feature.icon, partial(self.session.go, feature.name))
        place.setCheckable(True)
        return place

    def _mark_place(self) -> None:
        navigation = self.session.navigation
        for name, place in self.places.items():
            place.setChecked(name == navigation.place.view)
        self._back.setEnabled(navigation.can_go_back)
        self._forward.setEnabled(navigation.can_go_forward)
