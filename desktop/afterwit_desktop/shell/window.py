"""The main window. It hosts the features' screens and knows none of them."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QObject, QSize, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDropEvent,
    QMouseEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QApplication, QFrame, QMainWindow, QStackedWidget

from afterwit_desktop.feature import Feature
from afterwit_desktop.session import Session
from afterwit_desktop.shell.commands import window_feature
from afterwit_desktop.shell.drops import DropTarget
from afterwit_desktop.shell.menus import build_menus
from afterwit_desktop.shell.sidebar import Sidebar
from afterwit_desktop.shell.status_bar import StatusBar
from afterwit_desktop.theme.icons import app_icon
from afterwit_desktop.theme.look import theme
from afterwit_desktop.view import View
from afterwit_desktop.widgets.dialogs import confirm
from afterwit_desktop.widgets.layout import boxed, column, row
from afterwit_desktop.widgets.toast import Toast

if TYPE_CHECKING:
    from afterwit import Memory

GUTTER = 8
_SIDE_BUTTONS = {Qt.MouseButton.BackButton: "back", Qt.MouseButton.ForwardButton: "forward"}


class MainWindow(QMainWindow):
    def __init__(self, memory: Memory, features: Sequence[Feature], look: str = "") -> None:
        super().__init__()
        self._features = features
        self.session = Session(memory, (*features, window_feature(features)), self)
        theme.choose(look or str(self.session.settings.value("theme", "system")))
        theme.dress(self)
        self.setWindowTitle("Afterwit")
        self.setWindowIcon(app_icon())
        self.setMinimumSize(1024, 600)
        self.screens: dict[str, View] = {}
        self._stack = QStackedWidget()
        content = QFrame()
        content.setObjectName("content")
        # The margin keeps a screen that paints its own background off the rounded corners.
        content.setLayout(column(self._stack, margins=(0, 3)))
        self.sidebar = Sidebar(self.session, features)
        self._body = row(self.sidebar, content, spacing=0, grow=content)
        self.setCentralWidget(boxed(self._body))
        self.setStatusBar(StatusBar(self.session))
        build_menus(self, self.session)
        self.toast = Toast(self)
        self._drops = DropTarget(self.session, content)
        self.session.noticed.connect(self.toast.present)
        self.session.navigation.moved.connect(self._show_place)
        self._restore_layout()

    @property
    def current_screen(self) -> View:
        return self.screens[self.session.navigation.place.view]

    def start_background(self) -> None:
        for feature in self._features:
            if feature.start:
                feature.start(self.session)
        self.session.read(self, _import_ahead, lambda _: None)

    def is_settled(self) -> bool:
        """True when everything on show has loaded."""
        loading = any(view.is_loading() for view in self.findChildren(View))
        return self.session.jobs.is_idle() and not loading

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def toggle_sidebar(self) -> None:
        self._show_sidebar(self.sidebar.isHidden())

    def ask_to_close(self) -> None:
        if running := self.session.jobs.foreground():
            text = f"“{running[-1].title}” has not finished. What it has saved so far is kept."
            confirm(self, "Quit Afterwit?", text, "Stop and quit", self.close, danger=True)
        else:
            self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self.session.jobs.foreground():
            event.ignore()
            self.ask_to_close()
            return
        self.session.settings.setValue("window/geometry", self.saveGeometry())
        self.session.settings.setValue("window/sidebar", not self.sidebar.isHidden())
        self.hide()
        self.session.close()
        super().closeEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        # Lists and fields swallow every mouse button, so the side buttons are caught before them.
        self.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QMouseEvent) and event.button() in _SIDE_BUTTONS):
            return False
        if event.type() == QEvent.Type.MouseButtonRelease and not QApplication.activeModalWidget():
            self.session.invoke(_SIDE_BUTTONS[event.button()])
        return True

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self._drops.enter(event)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._drops.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self._drops.drop(event)

    def _restore_layout(self) -> None:
        settings = self.session.settings
        geometry = settings.value("window/geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            room = self.screen().availableSize()
            self.resize((room * 0.75).expandedTo(QSize(1280, 720)).boundedTo(room))
        self._show_sidebar(bool(settings.value("window/sidebar", True, bool)))

    def _show_sidebar(self, shown: bool) -> None:
        self.sidebar.setVisible(shown)
        top = GUTTER if self.menuBar().isNativeMenuBar() else 0
        self._body.setContentsMargins(0 if shown else GUTTER, top, GUTTER, 0)

    def _show_place(self) -> None:
        place = self.session.navigation.place
        feature = next(each for each in self._features if each.name == place.view)
        if place.view not in self.screens:
            assert feature.screen
            self.screens[place.view] = feature.screen(self.session)
            self._stack.addWidget(self.current_screen)
        self._stack.setCurrentWidget(self.current_screen)
        self.setWindowTitle(f"{feature.title} – Afterwit")
        self.current_screen.setFocus()
        self.current_screen.navigate(place.argument)


def _import_ahead(_: Memory) -> None:
    """What screens would else import on the UI thread as they first open. None of it uses Qt."""
    import_module("markdown_it")
    for module in map(import_module, ("afterwit.window", "afterwit.api.assist")):
        for name in module.__all__:
            getattr(module, name)
