"""The Mentor screen: ask, the bank, and reflect."""

from functools import partial

from PySide6.QtWidgets import QTabWidget

from afterwit.api.assist import GeminiStatus
from afterwit_desktop.links import kind_of
from afterwit_desktop.mentor.bank import BankView
from afterwit_desktop.mentor.conversation import Conversation
from afterwit_desktop.mentor.reflection import ReflectionView
from afterwit_desktop.mentor.settings import show_sent
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.layout import boxed, column
from afterwit_desktop.widgets.surfaces import Banner, PageHeader

_OFFLINE = "Without Gemini the mentor still keeps count of your errors, and finds their lessons."


class MentorScreen(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        sent = Button("What was sent", partial(show_sent, session), icon="eye", kind="ghost")
        self._header = PageHeader("Mentor", "", sent)
        self._add_key = Button(
            "Add a key", partial(session.invoke, "settings", "Gemini"), icon="key"
        )
        self._banner = Banner("", "neutral", self._add_key)
        self._notice = boxed(column(self._banner, margins=(20, 12, 20, 4)))
        self._pages: dict[str, View] = {
            "Ask": Conversation(session),
            "Bank": BankView(session),
            "Reflect": ReflectionView(session),
        }
        self._tabs = QTabWidget()
        self._tabs.setAccessibleName("Mentor")
        for title, page in self._pages.items():
            self._tabs.addTab(page, title)
        self.setLayout(column(self._header, self._notice, self._tabs, spacing=0, grow=self._tabs))
        self.setFocusProxy(self._pages["Ask"])
        self._notice.hide()

    def navigate(self, argument: str) -> None:
        """Takes a tab's title or an observation's id."""
        if argument in self._pages:
            self._tabs.setCurrentWidget(self._pages[argument])
        elif kind_of(argument) == "observation":
            self._tabs.setCurrentWidget(self._pages["Bank"])
            self._pages["Bank"].navigate(argument)

    def refresh(self) -> None:
        self.session.read(self, lambda memory: memory.assistant.status(), self._show)

    def _show(self, status: GeminiStatus) -> None:
        self._header.subtitle.setText(status.settings.model if status.ready else "Offline")
        lead = "There is no API key." if status.allowed else status.reason
        self._banner.say(f"{lead} {_OFFLINE}")
        self._add_key.setVisible(status.allowed)
        self._notice.setVisible(not status.ready)
