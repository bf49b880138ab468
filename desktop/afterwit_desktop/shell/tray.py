"""The tray icon, from which one records a failure, searches the clipboard or opens the inbox."""

from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from afterwit_desktop.shell.window import MainWindow
from afterwit_desktop.theme.icons import app_icon


class Tray(QSystemTrayIcon):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(app_icon(), window)
        self._window = window
        self.setToolTip("Afterwit")
        menu = QMenu(window)
        menu.addAction("Search the clipboard", lambda: self._invoke("search-clipboard"))
        menu.addAction("Record a failure…", lambda: self._invoke("remember"))
        menu.addAction("Inbox", lambda: self._invoke("go-inbox"))
        menu.addSeparator()
        menu.addAction("Show Afterwit", window.come_forward)
        menu.addAction("Quit", lambda: self._invoke("quit"))
        self.setContextMenu(menu)
        self.activated.connect(self._activate)
        self.messageClicked.connect(lambda: self._invoke("go-inbox"))
        self.setVisible(bool(window.session.settings.value("tray", True, bool)))

    def _invoke(self, command: str) -> None:
        self._window.come_forward()
        self._window.session.invoke(command)

    def _activate(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            self._window.come_forward()
