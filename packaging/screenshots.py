"""Makes the manual's pictures in docs/images, from throw-away stores.

xvfb-run -a -s "-screen 0 1920x1200x24" .venv/bin/python packaging/screenshots.py [NAME...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from afterwit import Memory

ROOT = Path(__file__).resolve().parent.parent
IMAGES = ROOT / "docs" / "images"
QUERY = "unique index blocks writes on a busy table"
SHOWN_LESSON = "starter-unique-index-blocks-writes"
PICTURES = {
    "first-run": (),
    "search-dark": ("--search", QUERY, "--theme", "dark"),
    "graph": ("--view", "graph", "--theme", "dark"),
    "review": ("--view", "review"),
    "library": ("--view", "library"),
    "runs": ("--view", "runs"),
    "insights": ("--view", "insights"),
    "graph-story": ("--view", "graph", SHOWN_LESSON),
}
# The rest show the starter lessons, which have no history to chart.
STORES = {"first-run": "empty", "insights": "generated", "graph": "showcase"}


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the manual's pictures.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(PICTURES)}")
    parser.add_argument("--into", type=Path, default=IMAGES, metavar="FOLDER")
    options = parser.parse_args()
    if unknown := set(options.names) - set(PICTURES):
        parser.error(f"there is no picture called {', '.join(sorted(unknown))}")
    options.into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        _generate("big_store", Path(folder, "generated"), "400")
        _generate("showcase", Path(folder, "showcase"))
        with Memory(Path(folder, "starter")) as memory:
            memory.name = "You"
            memory.exchange.load_starter()
            memory.build_index()
            _run_checks(memory)
        for name in options.names or PICTURES:
            file = options.into / f"{name}.png"
            _take(Path(folder, STORES.get(name, "starter")), PICTURES[name], file)
            print(file)


def _generate(module: str, home: Path, *arguments: str) -> None:
    """Records with a made-up history."""
    command = [sys.executable, "-m", f"tests.support.{module}", str(home), *arguments]
    subprocess.run(command, cwd=ROOT, check=True)


def _run_checks(memory: Memory) -> None:
    """Really runs them, so a machine that lacks a tool shows fewer verified lessons."""
    lessons = memory.runs.lessons_to_verify(None)[::2]
    lessons += memory.runs.lessons_to_verify([SHOWN_LESSON])
    for lesson in lessons:
        if lesson.record.check:
            memory.runs.give_consent(lesson.record.check)
    memory.runs.verify(list(dict.fromkeys(lesson.id for lesson in lessons)))


def _take(home: Path, arguments: tuple[str, ...], file: Path) -> None:
    window = [sys.executable, "-m", "afterwit_desktop", "--theme", "light", "--size", "1440x900"]
    environment = os.environ | {"AFTERWIT_HOME": str(home)}
    subprocess.run([*window, *arguments, "--screenshot", str(file)], env=environment, check=True)


if __name__ == "__main__":
    main()
