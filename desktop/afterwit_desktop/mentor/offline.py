"""Says that Gemini cannot be asked, and leads to the key."""

from functools import partial

from afterwit.api.assist import GeminiStatus
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.surfaces import Banner


class OfflineBanner(Banner):
    def __init__(self, session: Session, what_works: str) -> None:
        add_key = Button("Add a key", partial(session.invoke, "settings", "Gemini"), icon="key")
        super().__init__("", "neutral", add_key)
        self._add_key = add_key
        self._what_works = what_works

    def show_status(self, status: GeminiStatus) -> None:
        lead = "There is no Gemini API key." if status.allowed else status.reason
        self.say("" if status.ready else f"{lead} {self._what_works}")
        self._add_key.setVisible(status.allowed)
