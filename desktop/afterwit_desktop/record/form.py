"""The fuller way to record a failure: the four questions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QWidget

from afterwit import AfterwitError, BadInput, Memory, Progress
from afterwit.api.records import Lesson, RememberAnswer, project_at
from afterwit.window import QUESTIONS, is_placeholder
from afterwit_desktop.pages.keeping import DraftKeeper, Editor
from afterwit_desktop.pages.previewing import Previewed
from afterwit_desktop.record.answers import (
    ALSO_ANSWERS,
    ANSWERS,
    OPENING,
    Lines,
    Prompt,
    request_from,
)
from afterwit_desktop.record.error_area import ErrorArea
from afterwit_desktop.record.screenshots import Attachments
from afterwit_desktop.record.similar import Similar
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Choice, TextArea, TextField
from afterwit_desktop.widgets.dialogs import Dialog, field
from afterwit_desktop.widgets.labels import Badge, Label, restyle
from afterwit_desktop.widgets.layout import Divider, ScrollPage, boxed, row
from afterwit_desktop.widgets.pictures import Picture
from afterwit_desktop.widgets.surfaces import Card

_DESCRIBING = ("summary", "observed.error", "observed.outcome", "cause.evidence", "lesson.rule")
_KEPT = "No lesson was made. What you typed is kept."
_VERDICTS = {
    "not_preexisting_requirement": "A new or clarified requirement or a preference is no failure.",
    "uncertain_classification": "Record it again once you know that it was a failure.",
    "mixed_failure_not_separated": "Say which part broke an earlier expectation.",
}


def open_form(session: Session, typed: Mapping[str, str] | None = None, draft: str = "") -> None:
    FailureForm(session, typed or {}, draft=draft).open()


def offer_project(
    session: Session, editor: TextField, keeper: DraftKeeper
) -> Callable[[dict[str, Any]], str | None]:
    """Fills in the project of the app's folder. The result gives a request's `folder`."""

    def offer(project: str) -> None:
        keeper.start["project"] = project
        if not editor.text():
            editor.setText(project)

    def folder_for(request: dict[str, Any]) -> str | None:
        # As a default and not a demand, the project lets a repeat find its widened lesson.
        if not request["project"] or request["project"] != keeper.start["project"]:
            return None
        request["project"] = ""
        return "."

    session.read(editor, lambda _: _project_here(), offer)
    return folder_for


def _project_here() -> str:
    """That of the folder in which the app was started, unless it is only installed there."""
    project = project_at(".")
    return "" if project == project_at(__file__) else project


class FailureForm(Dialog):
    def __init__(
        self,
        session: Session,
        typed: Mapping[str, str],
        pictures: Sequence[Picture] = (),
        draft: str = "",
    ) -> None:
        """`typed` has texts to start with, by their paths in the request."""
        text = "It becomes a lesson when all four questions have an answer. Secrets are masked."
        super().__init__(session.window, "Record a failure in full", text, width=900)
        self._session = session
        self._editors: dict[str, Editor] = {}
        self._fields: dict[str, QWidget] = {}
        self._ticks: list[tuple[Badge, Lines]] = []
        self._pictures = Attachments(session)
        self._page = ScrollPage(*self._lines(OPENING), spacing=12, margins=(0, 0, 8, 0))
        self._page.body.insertWidget(2, self._pictures)
        for number, (question, lines) in enumerate(
            zip(QUESTIONS.values(), ANSWERS, strict=True), 1
        ):
            self._page.body.addWidget(self._question(number, question, lines))
        self.similar = Similar(session)
        self.similar.setFixedWidth(300)
        page = Previewed(session, self._page, self._as_lesson)
        self.heading.addWidget(page.switch)
        self.body.addLayout(row(page, Divider(vertical=True), self.similar, grow=page), 1)
        self._progress = Label("", "muted")
        self.footer.insertWidget(0, self._progress)
        self._save = self.add_button("Record", self._submit)
        self._save.setDefault(False)  # Enter in one of many fields is no wish to submit
        self.resize(1000, min(900, session.window.height() - 40))
        self._start(typed, pictures, draft)

    def _start(self, typed: Mapping[str, str], pictures: Sequence[Picture], draft: str) -> None:
        keeper = DraftKeeper(self._session, self, "remember-in-full", self._editors)
        self._pictures.keep_with(keeper)
        project = self._editors["project"]
        assert isinstance(project, TextField)
        self._folder_for = offer_project(self._session, project, keeper)
        for path, text in typed.items():
            editor = self._editors[path]
            (editor.set_value if isinstance(editor, Choice) else editor.setText)(text)
        if typed.keys() - {"project"} or pictures:
            self._pictures.show_pictures(pictures)
            keeper.keep()
        else:
            keeper.start |= typed
            keeper.resume(draft)
        self._editors["summary"].setFocus()
        self._update()

    def _as_lesson(self) -> Lesson:
        typed = self._answers()
        return Lesson(
            title=typed["lesson.title"],
            rule=typed["lesson.rule"],
            cause=typed["cause.evidence"],
            prevention=typed["lesson.prevention"],
            verification=typed["lesson.verification"],
            error=typed["observed.error"],
        )

    def _question(self, number: int, question: str, lines: Lines) -> Card:
        tick, title = Badge(str(number)), Label(question, "strong", wrap=True)
        self._ticks.append((tick, lines))
        card = Card(row(tick, title, grow=title), *self._lines(lines))
        card.body.setSpacing(12)
        return card

    def _lines(self, lines: Lines) -> list[QWidget]:
        shown = []
        for prompts in lines:
            line = row(spacing=12)
            for prompt in prompts:
                label = prompt.label if prompt.required else f"{prompt.label} (optional)"
                line.addLayout(field(label, self._editor(prompt)), 1)
            shown.append(boxed(line))
            self._fields |= {prompt.path: shown[-1] for prompt in prompts}
        return shown

    def _editor(self, prompt: Prompt) -> Editor:
        editor: Editor
        if prompt.options:
            editor = Choice(prompt.label, prompt.options)
        elif prompt.path == "observed.error":
            editor = ErrorArea(self._session, prompt.label, prompt.example, lines=prompt.lines)
            editor.pictured.connect(self._pictures.add)
        elif prompt.lines > 1:
            editor = TextArea(prompt.label, prompt.example, lines=prompt.lines)
        else:
            editor = TextField(prompt.label, prompt.example)
        (editor.chosen if isinstance(editor, Choice) else editor.textChanged).connect(self._update)
        self._editors[prompt.path] = editor
        return editor

    def _answers(self) -> dict[str, str]:
        return {
            path: editor.value() if isinstance(editor, Choice) else editor.text().strip()
            for path, editor in self._editors.items()
        }

    def _update(self) -> None:
        answers, answered = self._answers(), 0
        self._fields["failure_portion"].setVisible(answers["classification"] == "mixed")
        for tick, lines in self._ticks:
            asked = [p for prompts in lines for p in prompts if p.required and not p.options]
            is_done = not any(is_placeholder(answers[p.path]) for p in asked)
            tick.set_tone("success" if is_done else "neutral")
            answered += is_done
        for path, editor in self._editors.items():
            if answers[path] and editor.property("invalid"):
                restyle(editor, "invalid", False)
        self._progress.setText(f"{answered} of {len(self._ticks)} questions answered")
        self._save.setEnabled(bool(answers["summary"]) and self._page.isEnabled())
        self.similar.look_for("\n".join(filter(None, map(answers.get, _DESCRIBING))))

    def _submit(self) -> None:
        request, images = request_from(self._answers()), self._pictures.files
        folder = self._folder_for(request)

        def record(memory: Memory, _: Progress) -> RememberAnswer:
            answer = memory.remember(request, folder=folder)
            if answer.incident_id and images:
                memory.capturing.attach(answer.incident_id, images)
            return answer

        self._set_busy(True)
        self._session.run("Recording", record, self._answered, self._refused, owner=self)

    def _set_busy(self, busy: bool) -> None:
        self._page.setEnabled(not busy)
        self._save.setEnabled(not busy)

    def _refused(self, error: AfterwitError) -> None:
        self._set_busy(False)
        self.banner.show_error(error)
        self._point_at([error.field] if isinstance(error, BadInput) else [])

    def _answered(self, answer: RememberAnswer) -> None:
        self._set_busy(False)
        if answer.status != "recorded":
            reasons = [
                _VERDICTS.get(each.code) or f"Not answered: {each.question or each.message}"
                for each in answer.objections
            ]
            self.banner.say("\n".join([*reasons, _KEPT]), "warning")
            self._point_at([path for each in answer.objections for path in each.fields])
            return
        repeat = f"This has happened before: counted as occurrence {answer.occurrences}"
        is_repeat = answer.deduplication_status == "exact_reuse"
        self._session.toast(repeat if is_repeat else "Lesson recorded", undo=answer.event)
        self._session.open_record(answer.lesson_id)
        self.accept()

    def _point_at(self, paths: list[str]) -> None:
        asked_as = {repeated: path for path, repeated in ALSO_ANSWERS.items()}
        wrong = {asked_as.get(path, path) for path in paths}
        editors = [editor for path, editor in self._editors.items() if path in wrong]
        for editor in editors:
            restyle(editor, "invalid", True)
        if editors:
            editors[0].setFocus()
            self._page.ensureWidgetVisible(editors[0], 0, 120)
