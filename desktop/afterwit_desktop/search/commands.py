"""Search's commands in the menus, the palette and the tray."""

from PySide6.QtGui import QGuiApplication

from afterwit_desktop.links import record_in
from afterwit_desktop.session import Session


def search_clipboard(session: Session) -> None:
    text = QGuiApplication.clipboard().text().strip()
    if record := record_in(text):
        session.open_record(record)
    elif text:
        session.go("search", text)
    else:
        session.toast("There is no text on the clipboard. Copy an error first.", "neutral")
