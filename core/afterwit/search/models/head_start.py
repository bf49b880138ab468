"""Lets a process that answers one query load its model on another core.

Loading the model takes as long as all else in a cold recall, and threads cannot overlap the two,
since both hold the interpreter's lock. Whatever goes wrong here, the caller loads it by itself.
"""

import contextlib
import os
import sys
from _thread import allocate_lock
from collections.abc import Sequence
from io import BufferedReader
from typing import NoReturn

_pipes: list[tuple[int, BufferedReader]] = []
_one_at_a_time = allocate_lock()


def begin() -> None:
    """Call it before the heavy imports. The helper ends when this process does."""
    # Elsewhere a fork without an exec is unsafe, and a new interpreter would eat the gain.
    if sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin on the other core
    with contextlib.suppress(OSError):
        (questions, asking), (answers, answering) = os.pipe(), os.pipe()
        if os.fork() == 0:
            _serve(questions, answering)
        os.close(questions)
        os.close(answering)
        _pipes.append((asking, os.fdopen(answers, "rb")))


def pooled(model_name: str, ids: Sequence[int]) -> bytes:
    """The float32 vector of these tokens. Empty when no helper has that model."""
    with _one_at_a_time, contextlib.suppress(OSError):
        for asking, answers in _pipes:
            os.write(asking, f"{model_name} {' '.join(map(str, ids))}\n".encode())
            return bytes.fromhex(answers.readline().decode())
    return b""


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
