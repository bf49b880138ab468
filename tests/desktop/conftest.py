import gc

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from afterwit_desktop.features import load_features
from afterwit_desktop.search.reader import GRAPH_SETTING
from afterwit_desktop.shell.window import MainWindow
from tests.support.desk import Desk
from tests.support.display import start_virtual_display


@pytest.fixture(scope="session")
def qapp_args():
    start_virtual_display()
    return ["afterwit"]


@pytest.fixture
def open_desk(qtbot):
    """Opens the real window on a memory. Background work waits for `start_background()`."""
    windows = []

    def open_on(memory, *, theme="light", size=(1280, 720), features=None, graph_pane=False):
        window = MainWindow(memory, features or load_features(), theme)
        windows.append(window)
        window.session.settings.setValue(GRAPH_SETTING, graph_pane)  # it starts a renderer
        if size:
            window.resize(*size)
        with qtbot.waitExposed(window, timeout=30_000):
            window.show()
        desk = Desk(window)
        desk.go("search")
        return desk

    gc.disable()  # as in the app, so that no worker thread destroys a Qt object
    yield open_on
    for window in windows:
        window.close()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.enable()


@pytest.fixture
def desk(memory, open_desk):
    """The window on the test's `memory`, at the search screen."""
    return open_desk(memory)
