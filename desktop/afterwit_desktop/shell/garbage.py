"""Collects Python's garbage on the UI thread only.

Left alone, the collector runs on whichever thread allocates, and destroying a Qt object on a
worker thread crashes the process.
"""

import contextlib
import ctypes
import gc
import sys

from PySide6.QtCore import QObject, QTimer

INTERVAL_MS = 200
_M_ARENA_MAX = -8


def share_freed_memory() -> None:
    """glibc gives each thread a heap of its own, and each heap keeps its largest size."""
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


def collect_on_ui_thread(parent: QObject) -> None:
    gc.disable()
    timer = QTimer(parent, interval=INTERVAL_MS)
    timer.timeout.connect(_collect_if_due)
    timer.start()


def _collect_if_due() -> None:
    counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
    due = [generation for generation, (count, limit) in enumerate(counts) if count > limit]
    if due:
        gc.collect(max(due))
