"""The colour tokens. Nothing else in the app names a colour."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

type Tone = Literal["neutral", "accent", "success", "warning", "danger"]


@dataclass(frozen=True)
class Colors:
    dark: bool
    window: str  # behind the sidebar and the bars
    surface: str  # behind a screen
    raised: str  # cards, menus and buttons
    sunken: str  # code and output
    field: str
    control: str
    hover: str
    pressed: str
    selected: str
    border: str
    border_strong: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_hover: str
    accent_text: str
    accent_soft: str
    on_accent: str
    neutral_soft: str
    success: str
    success_soft: str
    warning: str
    warning_soft: str
    danger: str
    danger_soft: str
    mark: str  # behind a matched word
    kinds: Mapping[str, str]

    def ink(self, name: str) -> str:
        """The colour of a tone, a node kind or a token."""
        token = {"neutral": "muted", "accent": "accent_text"}.get(name, name)
        return self.kinds.get(token) or str(getattr(self, token))

    def soft(self, tone: Tone) -> str:
        """The background on which a tone's ink is readable."""
        return str(getattr(self, f"{tone}_soft"))


# The node kinds follow Okabe and Ito's palette, which colour-blind people can tell apart.
LIGHT = Colors(
    dark=False,
    window="#f4f4f6",
    surface="#ffffff",
    raised="#ffffff",
    sunken="#f7f7f9",
    field="#ffffff",
    control="#ffffff",
    hover="#f4f4f7",
    pressed="#e2e2e8",
    selected="#f0f0fc",
    border="#e6e6eb",
    border_strong="#d5d5dd",
    text="#1c1c22",
    muted="#5f5f6c",
    faint="#858592",
    accent="#5651d8",
    accent_hover="#4843c4",
    accent_text="#4b46c8",
    accent_soft="#e7e6fc",
    on_accent="#ffffff",
    neutral_soft="#eaeaef",
    success="#14724a",
    success_soft="#e3f5ec",
    warning="#8a5800",
    warning_soft="#fdf2d9",
    danger="#bd2c2c",
    danger_soft="#fdecec",
    mark="#fff0bd",
    kinds={
        "lesson": "#0072b2",
        "failure": "#d55e00",
        "outcome": "#009e73",
        "solution": "#56b4e9",
        "problem": "#e69f00",
        "task": "#cc79a7",
        "attempt": "#70707a",
        "agent": "#26262c",
    },
)

DARK = Colors(
    dark=True,
    window="#101013",
    surface="#18181c",
    raised="#1f1f25",
    sunken="#131316",
    field="#141417",
    control="#383841",
    hover="#25252c",
    pressed="#303039",
    selected="#242438",
    border="#292930",
    border_strong="#3a3a44",
    text="#ebebf0",
    muted="#a2a2b0",
    faint="#777785",
    accent="#625de6",
    accent_hover="#716cf0",
    accent_text="#aaa7ff",
    accent_soft="#2d2c52",
    on_accent="#ffffff",
    neutral_soft="#2a2a32",
    success="#5fd19c",
    success_soft="#162d24",
    warning="#edbb55",
    warning_soft="#322915",
    danger="#ff8d88",
    danger_soft="#381d1f",
    mark="#453b1c",
    kinds={
        "lesson": "#3d96e8",
        "failure": "#ec6f24",
        "outcome": "#2cc795",
        "solution": "#9bd9fa",
        "problem": "#f2c94c",
        "task": "#d98ab6",
        "attempt": "#777784",
        "agent": "#f2f2f5",
    },
)
