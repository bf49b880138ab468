import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontInfo

from afterwit.model.kinds import NODE_KINDS
from afterwit_desktop.theme.colors import DARK, LIGHT
from afterwit_desktop.theme.icons import icon
from afterwit_desktop.theme.look import RESOURCES, theme

TONES = ("neutral", "accent", "success", "warning", "danger")


def contrast(first, second):
    """The ratio that WCAG 2 defines."""

    def luminance(name):
        channels = QColor(name).getRgbF()[:3]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(map(luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("colors", [LIGHT, DARK], ids=["light", "dark"])
def test_text_is_readable_on_every_background(colors):
    backgrounds = (colors.window, colors.surface, colors.raised, colors.sunken, colors.selected)
    pairs = [(ink, back) for ink in (colors.text, colors.muted) for back in backgrounds]
    pairs += [(colors.ink(tone), colors.soft(tone)) for tone in TONES]
    pairs += [(colors.on_accent, colors.accent), (colors.text, colors.mark)]

    assert [pair for pair in pairs if contrast(*pair) < 4.5] == []


@pytest.mark.parametrize("colors", [LIGHT, DARK], ids=["light", "dark"])
def test_every_node_kind_has_a_colour_of_its_own(colors):
    assert set(colors.kinds) == set(NODE_KINDS)
    assert len(set(colors.kinds.values())) == len(NODE_KINDS)


def test_every_icon_draws_something(qapp):
    names = [file.stem for file in (RESOURCES / "icons").glob("*.svg")]

    blank = [name for name in names if not any(icon(name).pixmap(32).toImage().constBits())]

    assert set(NODE_KINDS) <= set(names)
    assert blank == []


def test_the_bundled_font_is_used(qapp):
    theme.choose("light")

    assert QFontInfo(qapp.font()).family() == "Inter"


def test_the_systems_theme_is_followed_until_one_is_chosen(qapp, monkeypatch):
    hints = qapp.styleHints()
    theme.choose("system")

    # Xvfb has no desktop to ask, so the test stands in for its answer.
    monkeypatch.setattr(hints, "colorScheme", lambda: Qt.ColorScheme.Dark)
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    followed = theme.colors
    theme.choose("light")

    assert (followed, theme.colors) == (DARK, LIGHT)
