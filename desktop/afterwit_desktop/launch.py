"""The `afterwit-desktop` command. It reads its arguments before Qt is imported."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from afterwit import AfterwitError, Failed

VIEWS = (
    "search",
    "library",
    "inbox",
    "problems",
    "graph",
    "review",
    "runs",
    "mentor",
    "insights",
    "team",
    "exchange",
)


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin beside the window
    # Python handles no signal while Qt waits, and every write is a transaction.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        _require_display()
        try:
            from afterwit_desktop.shell.application import run
        except ImportError as error:
            raise Failed(
                f"Qt could not be loaded: {error}\n"
                "`python3 packaging/bootstrap.py run` installs or names what is missing."
            ) from error
        run(options)
    except AfterwitError as error:
        print(f"afterwit-desktop: {error}", file=sys.stderr)
        sys.exit(error.exit_status)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="afterwit-desktop",
        description="Open Afterwit's window on the store in AFTERWIT_HOME.",
        epilog='Example: afterwit-desktop --search "deadlock detected" --theme dark',
    )
    parser.add_argument(
        "link", nargs="?", type=_text, default="", help="an afterwit:// link, or a record's id"
    )
    parser.add_argument("--view", choices=VIEWS, default="", help="the screen to open")
    parser.add_argument("--search", metavar="TEXT", type=_text, default="", help="search for this")
    parser.add_argument("--theme", choices=("light", "dark"), default="", help="for this run only")
    parser.add_argument(
        "--screenshot",
        metavar="FILE.png",
        type=Path,
        help="wait until the view has loaded, save the window's picture and exit",
    )
    parser.add_argument("--size", metavar="WxH", type=_size, help="the window's size, as 1280x720")
    return parser


def _text(argument: str) -> str:
    """An argument can hold bytes that are no UTF-8."""
    return argument.encode(errors="replace").decode()


def _size(text: str) -> tuple[int, int]:
    width, _, height = text.partition("x")
    if not all(side.isdecimal() and 0 < int(side) <= 8192 for side in (width, height)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 1280x720")
    return int(width), int(height)


def _require_display() -> None:
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform not in ("win32", "darwin") and not any(map(os.environ.get, variables)):
        raise Failed(
            "There is no display to open a window on (DISPLAY and WAYLAND_DISPLAY are not set).\n"
            "Run it in a desktop session or under `xvfb-run -a`, or use the `afterwit` command."
        )
