"""One attempt, from the moment that it starts."""

from functools import partial

from afterwit.api.assist import SolveStep
from afterwit_desktop.session import Session
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.widgets.code import CodeView, DiffView
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import Badge, ElidedLabel, Label
from afterwit_desktop.widgets.layout import Flow, row
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import one_line

_TONES: dict[str, Tone] = {
    "running": "accent",
    "passed": "success",
    "failed": "danger",
    "refused": "warning",
}


class AttemptCard(Card):
    def __init__(self, session: Session, step: SolveStep) -> None:
        name = Label(f"Attempt {step.number}" if step.number else "Before any change", "strong")
        summary = ElidedLabel(step.summary if step.number else "", "muted")
        badge = Badge()
        super().__init__(row(name, summary, badge, grow=summary))
        self._badge = badge
        lessons = [
            Button(
                one_line(title, 60), partial(session.open_record, key), icon="lesson", kind="ghost"
            )
            for key, title in step.informed_by.items()
        ]
        if lessons:
            self.body.addLayout(Flow(Label("Informed by", "caption"), *lessons))
        if step.diff:
            self.body.addWidget(DiffView(step.diff, max_lines=16))
        self._output = CodeView(name="Output", max_lines=6)
        self.body.addWidget(self._output)
        self.show_step(step)

    def show_step(self, step: SolveStep) -> None:
        self._badge.setText(step.state.capitalize())
        self._badge.set_tone(_TONES[step.state])
        self._output.set_text("")
        self._output.hide()
        self.append_output(step.output.strip() or step.message)

    def append_output(self, text: str) -> None:
        if text:
            self._output.show()
            self._output.append_text(text)
