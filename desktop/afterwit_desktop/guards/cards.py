"""A guard as a reader sees it."""

from collections.abc import Sequence

from PySide6.QtWidgets import QLayout, QWidget

from afterwit.api.guards import Guard
from afterwit_desktop.guards.texts import GuardTexts
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.code import CodeView
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import Badge, Label
from afterwit_desktop.widgets.layout import STRETCH, boxed, column, refill, row
from afterwit_desktop.widgets.surfaces import Banner, Card

_BOXED_EXAMPLES = 5


class GuardCard(Card):
    def __init__(self, session: Session, guard: Guard, *controls: QWidget, is_open: bool) -> None:
        """Open, it shows all that decides what it matches, and is proved anew."""
        super().__init__(margins=(14, 10))
        self._session, self._guard, self._texts = session, guard, GuardTexts.of(guard)
        name = " · ".join(filter(None, (self._texts.kind.capitalize(), guard.language[:40])))
        state = [Badge("Switched off")] if guard.off else []
        self._toggle = Button("", self._turn, kind="link")
        self._parts = column(spacing=6)
        heading = row(Label(name, "strong"), *state, STRETCH, self._toggle, *controls, spacing=12)
        self.body.addLayout(column(heading, self._parts, spacing=6))
        self._is_open = not is_open
        self._turn()

    def _turn(self) -> None:
        guard, self._is_open = self._guard, not self._is_open
        self._toggle.setText("Hide details" if self._is_open else "Details")
        parts: list[QWidget] = [_code(self._texts.expression, "Guard", 12 if self._is_open else 3)]
        if guard.bad and not (self._is_open or guard.pattern):  # only a pattern reads as code
            parts = [Label("Catches code like", "caption"), _code(guard.bad[0], "Catches", 5)]
        if guard.paths:
            parts.append(
                Label(f"Paths: {_spelled(self._texts.paths[:2_000])}", "caption", wrap=True)
            )
        if self._is_open:
            conditions = {
                "Only if the file has": guard.only_if,
                "Unless the file has": guard.unless,
            }
            for name, text in conditions.items():
                parts += [Label(name, "caption"), _code(text, name, 4)] if text else []
            sides = row(_examples("Catches", guard.bad), _examples("Passes", guard.good))
            sides.setStretch(0, 1)
            sides.setStretch(1, 1)
            fault = Banner()
            parts += [boxed(sides), fault]
            # It may have come from elsewhere, with no proof.
            self._session.read(
                fault,
                lambda memory: memory.guards.try_out(guard).proof.fault,
                lambda why: fault.say(
                    why and f"It fails its proof, and is not used: {why}.", "warning"
                ),
            )
        refill(self._parts, *parts)


def _examples(name: str, texts: Sequence[str]) -> QLayout:
    """Past the first few they share a box, as hundreds of boxes would stall the window."""
    boxes = [_code(text, name, 8) for text in texts[:_BOXED_EXAMPLES]]
    if rest := texts[_BOXED_EXAMPLES:]:
        boxes += [_code("\n⋯\n".join(rest), name, 8)]
    return column(Label(name, "caption"), *boxes, STRETCH, spacing=4)


def _code(text: str, name: str, lines: int) -> CodeView:
    return CodeView(_spelled(text), name=name, max_lines=lines)


def _spelled(text: str) -> str:
    """Characters that could hide text from a reviewer are written out."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
