"""What the commands that use the sandbox share."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click

POSITIVE = click.FloatRange(0, min_open=True)

no_sandbox = click.option(
    "--no-sandbox", "bare", is_flag=True, help="Run without isolation, this once."
)


@contextmanager
def stopping() -> Iterator[threading.Event]:
    """Turns Ctrl-C, a closed terminal and SIGTERM into a stop that leaves no scratch folder."""
    stop = threading.Event()
    numbers = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]  # nohup
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in heeded}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
