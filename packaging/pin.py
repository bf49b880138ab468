"""Writes constraints.txt from the installed environment, once its tests pass.

.venv/bin/python packaging/pin.py
"""

from pathlib import Path

from licences import dependencies

if __name__ == "__main__":
    needed = dependencies("afterwit", ("server", "test", "app"))
    pins = "".join(f"{package.name}=={package.version}\n" for package in needed)
    heading = "# The versions that the tests passed with. Written by packaging/pin.py.\n"
    Path(__file__).with_name("constraints.txt").write_text(heading + pins)
