"""Lets a process that answers one query load its model on another core.

Loading the model takes as long as all else in a cold recall, and threads cannot overlap the two,
since both hold the interpreter's lock. Whatever goes wrong here, the caller loads it by itself.
"""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from io import BufferedReader
from typing import NoReturn

_pipes: tuple[int, BufferedReader] | None = None
_one_at_a_time = threading.Lock()


@contextlib.contextmanager
def helping(is_wanted: bool = True) -> Iterator[None]:
    """Enter it before the heavy imports."""
    helper = _start() if is_wanted and is_possible() else 0
    try:
        yield
    finally:
        # Not left to end by itself: a container without an init would keep it as a zombie.
        if helper:
            with contextlib.suppress(OSError):
                os.kill(helper, signal.SIGKILL)
                os.waitpid(helper, 0)


def is_possible() -> bool:
    # Elsewhere a fork without an exec is unsafe, and a new interpreter would eat the gain.
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


def pooled(model_name: str, ids: Sequence[int]) -> bytes:
    """The float32 vector of these tokens. Empty when no helper has that model."""
    if _pipes:
        asking, answers = _pipes
        with _one_at_a_time, contextlib.suppress(OSError):
            os.write(asking, f"{model_name} {' '.join(map(str, ids))}\n".encode())
            return bytes.fromhex(answers.readline().decode())
    return b""


def _start() -> int:
    global _pipes
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin on the other core
    try:
        (questions, asking), (answers, answering) = os.pipe(), os.pipe()
        helper = os.fork()
    except OSError:
        return 0
    if not helper:
        _serve(questions, answering)
    os.close(questions)
    os.close(answering)
    _pipes = asking, os.fdopen(answers, "rb")
    return helper


def _serve(questions: int, answering: int) -> NoReturn:
    try:
        _close_all_but(questions, answering)
        from afterwit.search.models.catalog import MAIN_CHOICES, locate

        model, folder = next((m, found) for m in MAIN_CHOICES if (found := locate(m)))
        from afterwit.search.models.runtime import Runtime

        runtime = Runtime(folder, is_one_off=True)
        for line in os.fdopen(questions):
            name, *ids = line.split()
            answer = b""
            if name == model.name:
                answer = runtime.pooled(list(map(int, ids)), model.pools_first_token).tobytes()
            os.write(answering, f"{answer.hex()}\n".encode())
    finally:
        os._exit(0)


def _close_all_but(*kept: int) -> None:
    """Whoever started the command waits until its output is closed."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for name in os.listdir("/proc/self/fd"):  # noqa: PTH208 - pathlib is slow to import
        if int(name) not in (nowhere, *kept):
            os.dup2(nowhere, int(name))
