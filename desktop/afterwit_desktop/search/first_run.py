"""What an empty store shows: the starter lessons, an import, or a start from nothing."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from afterwit_desktop.session import Session, Undo
from afterwit_desktop.theme.icons import app_icon, icon
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import IconLabel, Label
from afterwit_desktop.widgets.layout import STRETCH, boxed, column, row
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import plural


def load_starter(session: Session) -> None:
    session.run(
        "Adding the starter lessons",
        lambda memory, _: memory.exchange.load_starter(),
        partial(_report, session, "Added", lambda memory: memory.exchange.remove_starter()),
    )


def remove_starter(session: Session) -> None:
    session.run(
        "Removing the starter lessons",
        lambda memory, _: memory.exchange.remove_starter(),
        partial(_report, session, "Removed", lambda memory: memory.exchange.load_starter()),
    )


def _report(session: Session, verb: str, undo: Undo, count: int) -> None:
    if count:
        session.toast(f"{verb} {plural(count, 'starter lesson')}", undo=undo)
    else:
        session.toast(f"The starter lessons were already {verb.lower()}", "neutral")


class Welcome(QWidget):
    declined = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        title = Label("Never make the same mistake twice", "display")
        text = Label(
            "Afterwit remembers what went wrong and what fixed it. Paste an error, and it shows "
            "the lesson with its evidence.",
            "muted",
            wrap=True,
        )
        note = Label("Everything stays on this computer until you share it with a team.", "caption")
        for label in (title, text, note):
            label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        starter = _offer(
            "lesson",
            "Look around first",
            "Real lessons, each with its evidence and a check that you can run. "
            "You can remove them in one step.",
            Button("Add the starter lessons", partial(load_starter, session), kind="primary"),
        )
        importing = _offer(
            "import",
            "Bring your history",
            "A tracker's export, post-mortems or troubleshooting notes. "
            "You can also drop files on this window.",
            Button("Import…", partial(session.invoke, "import")),
        )
        empty = _offer(
            "plus",
            "Begin with nothing",
            "Record failures as they happen, by hand or through your coding agent.",
            Button("Start empty", self.declined.emit),
        )
        offers = row(spacing=14)
        for offer in (starter, importing, empty):
            offers.addWidget(offer, 1)
        logo = row(STRETCH, IconLabel(app_icon(), 64), STRETCH)
        join = Button("Have an invite? Join your team", partial(session.go, "team"), kind="link")
        ending = column(row(STRETCH, join, STRETCH), note)
        middle = boxed(column(STRETCH, logo, 10, title, text, 26, offers, 18, ending, 30, STRETCH))
        middle.setMaximumWidth(820)
        self.setLayout(row(middle, margins=20))


def _offer(picture: str, title: str, text: str, button: Button) -> Card:
    parts = (
        IconLabel(icon(picture, "accent"), 24),
        2,
        Label(title, "heading"),
        Label(text, "muted", wrap=True),
    )
    card = Card(*parts, 8, STRETCH, button, margins=20)
    card.setFixedHeight(214)
    return card
