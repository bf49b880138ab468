"""Both executables of the bundle start here, and differ by their name."""

import os
import runpy
import sys
from pathlib import Path


def main() -> None:
    _leave_bundled_libraries_out_of_children()
    if sys.argv[1:2] == ["--run-module"]:  # the bundle's `python -m`, for its own child processes
        sys.argv = sys.argv[2:]
        runpy.run_module(sys.argv[0], run_name="__main__")
    elif Path(sys.executable).stem.endswith("desktop"):
        from afterwit_desktop.launch import main as desktop

        desktop()
    else:
        from afterwit.cli.launch import main as command_line

        command_line()


def _leave_bundled_libraries_out_of_children() -> None:
    """git, bubblewrap and the user's commands must load the system's libraries."""
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"


if __name__ == "__main__":
    main()
