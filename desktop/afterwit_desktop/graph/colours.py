"""The question that colour answers, in palettes that stay apart for colour-blind readers."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from afterwit_desktop.graph.arrays import Floats, Mask
from afterwit_desktop.graph.marks import Marks, kind_name
from afterwit_desktop.theme.colors import Colors

_CROWD = 200
_RECENT_SECONDS = 30 * 86_400


class ColourBy(StrEnum):
    PROTECTION = "protection"
    GROWTH = "growth"
    PROOF = "proof"
    TYPE = "type"


QUESTIONS = {
    ColourBy.PROTECTION: "Where are we unprotected?",
    ColourBy.GROWTH: "What is growing?",
    ColourBy.PROOF: "What is proven?",
    ColourBy.TYPE: "What kind of record?",
}


@dataclass(frozen=True)
class Tones:
    """The theme's colours that the graph uses, in a form that can key a cache."""

    background: str
    surface: str
    border: str
    text: str
    muted: str
    accent: str
    inks: tuple[tuple[str, str], ...]
    kinds: tuple[tuple[str, str], ...]
    dark: bool

    @classmethod
    def of(cls, colors: Colors) -> "Tones":
        plain = (colors.border_strong, colors.text, colors.muted, colors.accent_text)
        tones = ("neutral", "accent", "success", "warning", "danger")
        inks = tuple((tone, colors.ink(tone)) for tone in tones)
        kinds = tuple(colors.kinds.items())
        return cls(colors.surface, colors.raised, *plain, inks, kinds, colors.dark)


@dataclass(frozen=True)
class Swatch:
    label: str
    colour: str
    count: int


def rgb(colour: str) -> Floats:
    return np.array(list(bytes.fromhex(colour[1:7])), dtype=float)


def blend(colours: Floats, background: str, strength: Floats | float) -> Floats:
    """`colours` as if they were translucent; real translucency is slow in software OpenGL."""
    return np.asarray(rgb(background) + (colours - rgb(background)) * np.reshape(strength, (-1, 1)))


def colour_nodes(
    marks: Marks, counted: Mask, by: ColourBy, tones: Tones, now: float
) -> tuple[Floats, list[Swatch]]:
    """Each node's colour, and the legend that explains those of the `counted` ones."""
    answers = _answers(marks, by, tones, now)
    step = np.select([holds for *_, holds in answers], list(range(len(answers))), len(answers) - 1)
    if by is not ColourBy.TYPE:
        step = step[marks.head]
    counts = np.bincount(step[marks.on_map if by is ColourBy.TYPE else counted], None, len(answers))
    legend = [
        Swatch(label, colour, count)
        for (label, colour, _), count in zip(answers, counts.tolist(), strict=True)
        if count
    ]
    return np.array([rgb(colour) for _, colour, _ in answers])[step], legend


def _answers(marks: Marks, by: ColourBy, tones: Tones, now: float) -> list[tuple[str, str, Mask]]:
    """The first that holds of a mark is its answer."""
    graph, problems, hue = marks.graph, marks.problems, dict(tones.kinds)

    def of_problems(holds: list[bool]) -> Mask:
        return np.asarray(np.array([*holds, False])[marks.rank])

    def paler(colour: str, strength: float) -> str:
        mixed = blend(rgb(colour), tones.background, strength)[0]
        return f"#{mixed.round().astype(np.uint8).tobytes().hex()}"

    is_lesson = graph.kind.among("lesson") & graph.state.among("proposed", "approved")
    grey = paler(tones.muted, 0.4)
    # In a crowd, what struck once must not drown what repeats.
    faint_red = paler(hue["failure"], 0.7 if len(problems) < _CROWD else 0.6 if tones.dark else 0.5)
    anything = np.ones(len(graph), bool)
    match by:
        case ColourBy.PROTECTION:
            returned = of_problems([each.status == "returned" for each in problems])
            bare = of_problems([each.status == "needs_lesson" for each in problems])
            if not problems:  # They are still being worked out.
                bare = graph.kind.among("failure")
            again = of_problems([each.count > 1 for each in problems])
            covered = is_lesson | of_problems([each.status == "covered" for each in problems])
            return [
                ("Came back after its lesson", "#f0a0e0" if tones.dark else "#8c1d6b", returned),
                ("Repeats, with no lesson", hue["failure"], bare & again),
                ("Once, with no lesson" if problems else "No lesson", faint_red, bare),
                ("Guarded", hue["outcome"], of_problems([each.has_guard for each in problems])),
                ("Has a lesson", hue["lesson"], covered),
                ("Other", grey, anything),
            ]
        case ColourBy.GROWTH:
            recent = of_problems([now - each.last_seen < _RECENT_SECONDS for each in problems])
            return [
                ("Growing", hue["failure"], of_problems([each.is_growing for each in problems])),
                ("Seen in the last 30 days", hue["solution"], recent),
                ("Quiet", grey, anything),
            ]
        case ColourBy.PROOF:
            return [
                ("Verified by a run", hue["outcome"], is_lesson & graph.tier.among("verified")),
                ("Reported", hue["lesson"], is_lesson & graph.tier.among("reported")),
                ("Imported", hue["problem"], is_lesson & graph.tier.among("imported")),
                ("No lesson in force", grey, anything),
            ]
    return [(kind_name(kind), colour, graph.kind.among(kind)) for kind, colour in hue.items()]
