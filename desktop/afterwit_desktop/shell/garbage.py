"""Collects Python's garbage on the UI thread only.

Left alone, the collector runs on whichever thread allocates, and destroying a Qt object on a
worker thread crashes the process.
"""

import contextlib
import ctypes
import gc
import sys
import time
from threading import Thread

from PySide6.QtCore import QObject, QTimer

INTERVAL_MS = 100
TRIM_INTERVAL_MS = 5_000
# The window stands still for a collection, and one after 40,000 new objects took up to 48 ms.
MOST_ADDED = 15_000
LONGEST_SECONDS = 0.012
_M_ARENA_MAX = -8


def share_freed_memory() -> None:
    """glibc gives each thread a heap of its own, and each heap keeps its largest size."""
    _ask_glibc("mallopt", _M_ARENA_MAX, 2)


def return_freed_memory() -> None:
    """glibc keeps what is freed amid its heap: 150 MB after comparing 10,000 lessons."""
    _ask_glibc("malloc_trim", 0)


def _ask_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):  # another C library
            getattr(ctypes.CDLL(None), function)(*arguments)


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._added = 0
        gc.disable()
        timer = QTimer(self, interval=INTERVAL_MS)
        timer.timeout.connect(self.collect_if_due)
        timer.start()
        trimmer = QTimer(self, interval=TRIM_INTERVAL_MS)
        trimmer.timeout.connect(lambda: Thread(target=return_freed_memory, daemon=True).start())
        trimmer.start()

    def collect_if_due(self) -> None:
        young = gc.get_count()[0]
        if self._added + young > MOST_ADDED:
            self._added = 0
            started = time.thread_time()
            gc.collect()
            # That many survivors are modules or a cache. Frozen, they go by reference counts alone.
            # Not counted with gc.get_objects(), which breaks a tuple that another thread is making.
            if time.thread_time() - started > LONGEST_SECONDS:
                gc.freeze()
        elif young > gc.get_threshold()[0]:
            self._added += young
            gc.collect(0)
