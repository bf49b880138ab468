"""Makes the manual's pictures in docs/images, from the starter lessons in a throw-away store.

xvfb-run -a -s "-screen 0 1920x1200x24" .venv/bin/python packaging/screenshots.py [NAME...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from afterwit import Memory

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
QUERY = "unique index blocks writes on a busy table"
PICTURES = {
    "first-run": (),
    "search": ("--search", QUERY),
    "search-dark": ("--search", QUERY, "--theme", "dark"),
    "graph": ("--view", "graph", "--theme", "dark"),
    "review": ("--view", "review"),
    "runs": ("--view", "runs"),
    "insights": ("--view", "insights"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the manual's pictures.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(PICTURES)}")
    parser.add_argument("--into", type=Path, default=IMAGES, metavar="FOLDER")
    options = parser.parse_args()
    if unknown := set(options.names) - set(PICTURES):
        parser.error(f"there is no picture called {', '.join(sorted(unknown))}")
    options.into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        empty, starter = Path(folder, "empty"), Path(folder, "starter")
        with Memory(starter) as memory:
            memory.name = "You"
            memory.exchange.load_starter()
            memory.build_index()
        for name in options.names or PICTURES:
            file = options.into / f"{name}.png"
            _take(empty if name == "first-run" else starter, PICTURES[name], file)
            print(file)


def _take(home: Path, arguments: tuple[str, ...], file: Path) -> None:
    window = [sys.executable, "-m", "afterwit_desktop", "--theme", "light", "--size", "1440x900"]
    environment = os.environ | {"AFTERWIT_HOME": str(home)}
    subprocess.run([*window, *arguments, "--screenshot", str(file)], env=environment, check=True)


if __name__ == "__main__":
    main()
