"""From parsed arguments to a running window."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import (
    QEvent,
    QMessageLogContext,
    QTimer,
    QtMsgType,
    Signal,
    qInstallMessageHandler,
)
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from afterwit import AfterwitError, BadInput, Failed, Memory, StoreDamaged
from afterwit.window import answering
from afterwit_desktop.feature import Feature
from afterwit_desktop.features import load_features
from afterwit_desktop.links import record_in
from afterwit_desktop.shell.crashes import CrashReporter, log_file
from afterwit_desktop.shell.garbage import Collector, share_freed_memory
from afterwit_desktop.shell.instance import Instance, Request
from afterwit_desktop.shell.screenshot import wait_until_settled
from afterwit_desktop.shell.tray import Tray
from afterwit_desktop.shell.window import MainWindow
from afterwit_desktop.theme.look import theme
from afterwit_desktop.widgets.dialogs import Dialog

# The UI thread asks for the interpreter's lock many times a frame, and waits this long each time.
SWITCH_INTERVAL = 0.0005
BACKGROUND_DELAY_MS = 1_500  # by then the first screen and its graph pane are built
PICTURE_SIZE = (1280, 800)


class Application(QApplication):
    requested = Signal(Request)

    def event(self, event: QEvent) -> bool:
        # macOS passes a clicked link as an event, where other systems pass an argument.
        if isinstance(event, QFileOpenEvent):
            self.requested.emit(Request(record=record_in(event.url().toString())))
            return True
        return super().event(event)


def run(options: Namespace) -> None:
    application = start_qt()
    record = record_in(options.link) or options.link
    request = Request(options.view, options.search, record, options.theme)
    if options.screenshot:
        _save_picture(request, options.size or PICTURE_SIZE, options.screenshot)
        return
    features = load_features()
    memory = open_store(features, options.theme)
    instance = Instance(memory.home)
    if not instance.claim():
        if not instance.hand_over(request):
            raise Failed("This store is open in a window that does not answer. Close that first.")
        return
    reporter = CrashReporter(memory.home)
    reporter.install()
    window = open_window(memory, features, request, options.size)
    for source in (instance, application):
        source.requested.connect(lambda later: show_request(window, later))
    window.session.closing.connect(instance.release)
    window.session.closing.connect(application.quit)
    Tray(window)
    gc.freeze()  # what exists by now lives for good, and need not be scanned again
    with ExitStack() as running:

        def start_background() -> None:
            running.enter_context(answering(memory.home))  # it loads the model
            window.start_background()

        QTimer.singleShot(BACKGROUND_DELAY_MS, window, start_background)
        application.exec()
    memory.close()


def show_request(window: MainWindow, request: Request) -> None:
    session = window.session
    if request.theme:
        theme.choose(request.theme)
    if request.search or not session.navigation.place.view:
        session.go("search", request.search)
    if request.view and request.view != session.navigation.place.view:
        session.go(request.view)
    if request.record and request.view == "graph":
        session.go("graph", request.record)
    elif request.record:
        session.open_record(request.record)
    window.come_forward()


def start_qt() -> Application:
    share_freed_memory()
    qInstallMessageHandler(_explain_fatal_message)
    application = Application(["afterwit"])
    qInstallMessageHandler(None)
    application.setApplicationName("Afterwit")
    application.setDesktopFileName("afterwit")
    Collector(application)
    sys.setswitchinterval(SWITCH_INTERVAL)
    return application


def _explain_fatal_message(kind: QtMsgType, _: QMessageLogContext, message: str) -> None:
    """Qt aborts, with a core dump, when it cannot reach the display."""
    if kind != QtMsgType.QtFatalMsg:
        print(message, file=sys.stderr)
        return
    print(
        "afterwit-desktop: The display could not be opened. Check DISPLAY, or run\n"
        "`python3 packaging/bootstrap.py run`, which installs or names missing system libraries.",
        file=sys.stderr,
        flush=True,
    )
    os._exit(1)


def open_store(features: Sequence[Feature], look: str) -> Memory:
    memory = Memory()
    try:
        memory.status(digests=False)
    except AfterwitError as error:
        memory.close()
        theme.choose(look)
        rescue = next((feature.rescue for feature in features if feature.rescue), None)
        if not (isinstance(error, StoreDamaged) and rescue):
            dialog = Dialog(None, "Afterwit cannot open its store", str(error))
            dialog.cancel_button.setText("Quit")
            dialog.exec()
        elif rescue(memory.home, str(error)):
            return open_store(features, look)
        raise
    return memory


def open_window(
    memory: Memory, features: Sequence[Feature], request: Request, size: tuple[int, int] | None
) -> MainWindow:
    import_module("numpy")  # on a worker, it would hold the interpreter's lock as the window starts
    window = MainWindow(memory, features, request.theme)
    if size:
        window.resize(*size)
    show_request(window, request)
    return window


def _save_picture(request: Request, size: tuple[int, int], file: Path) -> None:
    if not file.parent.is_dir() or file.is_dir():
        raise BadInput(
            f"The screenshot cannot be saved as {file}. Name a file in a folder that exists."
        )
    with Memory() as memory:
        memory.status(digests=False)
        reporter = CrashReporter(memory.home)
        reporter.install()
        window = open_window(memory, load_features(), request, size)
        loaded = wait_until_settled(window)
        saved = window.grab().save(str(file), "PNG")
        window.session.close()
    if not saved:
        raise Failed(f"The screenshot could not be written to {file}.")
    if reporter.count:
        raise Failed(f"The window met an error. See {log_file(memory.home)}.")
    if not loaded:
        raise Failed("The view did not finish loading. The screenshot shows how far it got.")
