"""A virtual display, so that windows are real and never take a developer's focus."""

import os
import shutil
import subprocess


def start_virtual_display(size="1920x1200"):
    """Sets DISPLAY to a new Xvfb. Where there is none, the machine's own display is used."""
    if not shutil.which("Xvfb"):
        return
    ready, announce = os.pipe()
    # With -terminate it ends with its last client. Stopping it sooner would abort Qt.
    options = ["-screen", "0", f"{size}x24", "-nolisten", "tcp", "-terminate"]
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", str(announce), *options],
        pass_fds=[announce],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    os.close(announce)
    with os.fdopen(ready) as pipe:
        number = pipe.readline().strip()
    if not number:
        raise RuntimeError(f"Xvfb did not start (exit status {server.wait()}).")
    os.environ.update(DISPLAY=f":{number}", QT_QPA_PLATFORM="xcb")
    os.environ.pop("WAYLAND_DISPLAY", None)
