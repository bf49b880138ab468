"""Applies the light or dark theme to the application, and follows the system's."""

from dataclasses import asdict
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from afterwit_desktop.theme.colors import DARK, LIGHT, Colors

RESOURCES = Path(str(files("afterwit_resources")))
CHOICES = {"system": "Match the system", "light": "Light", "dark": "Dark"}
MONO_FAMILIES = ("JetBrains Mono", "Menlo", "Cascadia Mono", "Consolas", "DejaVu Sans Mono")

_ROLES = {
    QPalette.ColorRole.Window: "surface",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Base: "field",
    QPalette.ColorRole.AlternateBase: "sunken",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.PlaceholderText: "faint",
    QPalette.ColorRole.Button: "raised",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.Highlight: "accent",
    QPalette.ColorRole.HighlightedText: "on_accent",
    QPalette.ColorRole.Link: "accent_text",
    QPalette.ColorRole.ToolTipBase: "raised",
    QPalette.ColorRole.ToolTipText: "text",
}


class Theme(QObject):
    """The current colours. Whatever paints itself reads `colors` as it paints."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colors = LIGHT
        self.choice = "system"
        self._sheet = ""

    def dress(self, window: QWidget) -> None:
        """For a window that has no parent. All that is put in it inherits the style sheet.

        A sheet on the application would restyle a screen's widgets each time that they are put
        into another, which doubles the time to build it.
        """
        window.setStyleSheet(self._sheet)

    def choose(self, choice: str) -> None:
        """Use "light", "dark" or "system"."""
        if not self._sheet:
            _install_style()
            QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self.choice = choice if choice in CHOICES else "system"
        self._apply()

    def _apply(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = system_is_dark if self.choice == "system" else self.choice == "dark"
        colors = DARK if dark else LIGHT
        if self._sheet and colors is self.colors:
            return
        self.colors, self._sheet = colors, _stylesheet(colors)
        dressed = [window for window in QApplication.topLevelWidgets() if window.styleSheet()]
        for window in dressed:
            window.setStyleSheet("")  # replacing one sheet by another directly is 4 times slower
        QApplication.setPalette(_palette(colors))
        for window in dressed:
            self.dress(window)
        self.changed.emit()


theme = Theme()


def font(size: int = 13, weight: int = 400, *, mono: bool = False) -> QFont:
    """The app's font, for widgets that paint their own text. Weights are 400, 500 and 600."""
    result = QFont(mono_family() if mono else "Inter")
    result.setPixelSize(size)
    result.setWeight(QFont.Weight(weight))
    result.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return result


@cache
def mono_family() -> str:
    system = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
    return next((name for name in MONO_FAMILIES if QFontDatabase.hasFamily(name)), system)


def _install_style() -> None:
    for file in sorted((RESOURCES / "fonts").glob("*.otf")):
        QFontDatabase.addApplicationFont(str(file))
    QApplication.setStyle("Fusion")
    QApplication.setFont(font())


def _palette(colors: Colors) -> QPalette:
    palette = QPalette(QColor(colors.raised), QColor(colors.surface))
    for role, token in _ROLES.items():
        palette.setColor(role, QColor(getattr(colors, token)))
    return palette


def _stylesheet(colors: Colors) -> str:
    folder = RESOURCES / "themes"
    template = Template((folder / "style.qss").read_text(encoding="utf-8"))
    return template.substitute(asdict(colors), images=folder.as_posix(), mono=f'"{mono_family()}"')
