"""Tells the system to open afterwit:// links with this app. On macOS the app bundle does that."""

import re
import shutil
import subprocess
import sys

from platformdirs import user_data_path
from PySide6.QtCore import QSettings

from afterwit import Failed
from afterwit_desktop.theme.look import RESOURCES

MIME_TYPE = "x-scheme-handler/afterwit"


def is_supported() -> bool:
    return sys.platform != "darwin"


def register() -> None:
    frozen = getattr(sys, "frozen", False)
    command = [sys.executable] if frozen else [sys.executable, "-m", "afterwit_desktop"]
    try:
        (_register_on_windows if sys.platform == "win32" else _register_desktop_entry)(command)
    except (OSError, subprocess.SubprocessError) as error:
        raise Failed(f"The link handler could not be registered: {error}") from error


def _register_on_windows(command: list[str]) -> None:
    key = QSettings(r"HKEY_CURRENT_USER\Software\Classes\afterwit", QSettings.Format.NativeFormat)
    key.setValue("Default", "URL:Afterwit")
    key.setValue("URL Protocol", "")
    key.setValue("shell/open/command/Default", subprocess.list2cmdline(command) + ' -- "%1"')


def _register_desktop_entry(command: list[str]) -> None:
    entry = user_data_path() / "applications" / "afterwit.desktop"
    entry.parent.mkdir(parents=True, exist_ok=True)
    lines = (
        "[Desktop Entry]",
        "Type=Application",
        "Name=Afterwit",
        f"Exec={' '.join(map(_quoted, command))} %u",
        f"Icon={RESOURCES / 'icons' / 'app.svg'}",
        "Categories=Development;",
        f"MimeType={MIME_TYPE};",
    )
    entry.write_text("\n".join(lines) + "\n", encoding="utf-8")
    if shutil.which("xdg-mime"):
        arguments = ["xdg-mime", "default", entry.name, MIME_TYPE]
        subprocess.run(arguments, check=True, capture_output=True, timeout=20)


def _quoted(argument: str) -> str:
    """A desktop entry escapes twice: once for the argument, and once for the string."""
    escaped = re.sub(r'["`$\\]', r"\\\g<0>", argument)
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'
