"""Editors for a lesson's fields."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from afterwit import BadInput
from afterwit.api.records import Lesson
from afterwit.api.review import FieldChange, Receipt, parse_versions
from afterwit.window import Review
from afterwit_desktop.pages.keeping import DraftKeeper
from afterwit_desktop.pages.previewing import Previewed
from afterwit_desktop.review.receipts import apply_from
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import GrowingArea, TextArea, TextField
from afterwit_desktop.widgets.dialogs import Dialog, field
from afterwit_desktop.widgets.layout import ScrollPage, column, row


def _parse_tags(text: str) -> list[str]:
    return [tag.strip() for tag in text.split(",") if tag.strip()]


def _parse_day(text: str) -> float:
    try:
        return datetime.strptime(text, "%Y-%m-%d").timestamp() if text else 0
    except (ValueError, OverflowError) as error:
        raise BadInput("Write the review date as YYYY-MM-DD.", field="review_at") from error


class _Field(NamedTuple):
    label: str
    lines: int = 0
    """0 for one line, which may share its row with another."""
    example: str = ""
    parse: Callable[[str], object] = str


_FIELDS = {
    "title": _Field("Title"),
    "rule": _Field("Rule", 2, "What to do from now on"),
    "cause": _Field("Cause", 2),
    "prevention": _Field("Prevention", 2),
    "verification": _Field("Verification", 2),
    "error": _Field("Error or symptom", 2),
    "cues": _Field("Also found by", 2, "Symptoms and tasks, one on each line", str.splitlines),
    "applicability": _Field("Applies to", 2, "Tables that take writes during a deploy"),
    "counterexamples": _Field("Does not apply to", 2),
    "project": _Field("Only in this repository", example="host/owner/name; blank for all"),
    "versions": _Field(
        "Only for these versions", 0, "python >=3.9,<3.12; os linux", parse_versions
    ),
    "component": _Field("Component"),
    "tags": _Field("Tags", 0, "Separated by commas", _parse_tags),
    "owner": _Field("Owner"),
    "review_at": _Field("Review on", 0, "YYYY-MM-DD", _parse_day),
}
_PREVIEWED = (
    *("title", "rule", "cause", "prevention", "verification", "error"),
    *("applicability", "counterexamples"),
)
type Rows = Sequence[tuple[str, ...] | QWidget]
"""The fields of each row, or a widget to put between two rows."""

WORDING: Rows = (("title",), ("rule",), ("cause",), ("prevention",), ("verification",))
REACH: Rows = (("versions", "project"), ("applicability",), ("counterexamples",))
CARE: Rows = (("component", "tags"), ("owner", "review_at"))
EVERYTHING: Rows = (*WORDING, ("error",), ("cues",), *CARE, *REACH)


class LessonForm(QWidget):
    def __init__(self, rows: Rows, lesson: Lesson) -> None:
        super().__init__()
        self.editors: dict[str, TextField | TextArea] = {}
        self._loaded: dict[str, str] = {}
        self._lesson = lesson
        lines = [
            names
            if isinstance(names, QWidget)
            else row(*(field(_FIELDS[n].label, self._editor(n)) for n in names), spacing=12)
            for names in rows
        ]
        self.setLayout(column(*lines, spacing=12))
        self.setFocusProxy(self.editors.get("rule") or next(iter(self.editors.values())))
        self.load(lesson)

    def load(self, lesson: Lesson) -> None:
        """Sets the values to start from. What the person has typed stays."""
        typed = self._edited()
        for name in self.editors:
            if name not in typed:
                self.fill({name: getattr(lesson, name)})
                self._loaded[name] = self.editors[name].text()

    def fill(self, values: Mapping[str, object]) -> None:
        """As if the person had typed them."""
        for name, value in values.items():
            editor, text = self.editors[name], FieldChange.of(name, "", value).after
            editor.setText(text)
            if isinstance(editor, TextField):
                editor.setCursorPosition(0)

    def as_read(self) -> Lesson:
        """The lesson's words as they are typed now, for a preview."""
        typed = {name: self.editors[name].text() for name in _PREVIEWED if name in self.editors}
        return replace(self._lesson, description="", **typed)

    def changes(self) -> dict[str, object]:
        """The fields that were edited. Raises `BadInput` for one that cannot be read."""
        return {
            name: _FIELDS[name].parse(self.editors[name].text().strip()) for name in self._edited()
        }

    def _edited(self) -> list[str]:
        return [name for name, text in self._loaded.items() if self.editors[name].text() != text]

    def _editor(self, name: str) -> QWidget:
        label, lines, example, _ = _FIELDS[name]
        editor = GrowingArea(label, example, lines) if lines else TextField(label, example)
        self.editors[name] = editor
        return editor


class LessonDialog(Dialog):
    """A form with a reason. `save` gets the edited fields and the reason, off the UI thread."""

    def __init__(
        self,
        session: Session,
        title: str,
        form: LessonForm,
        save: Callable[[Review, dict[str, object], str], Receipt],
        *,
        text: str = "",
        action: str = "Save",
        reason: str | None = "",
        draft: tuple[str, str] | None = None,
    ) -> None:
        """`draft` is the record action that opens it and the record's id, to keep edits under."""
        super().__init__(session.window, title, text, width=660)
        self._session, self._form, self._save = session, form, save
        self._reason = TextField("Reason", "Shown in the history")
        self._reason.setText(reason or "")
        page = ScrollPage(form, margins=(0, 0, 10, 0))
        previewed = Previewed(session, page, form.as_read)
        self.heading.addWidget(previewed.switch)
        self.body.addWidget(previewed, 1)
        page.setMinimumHeight(min(form.sizeHint().height() + 4, session.window.height() - 280))
        if reason is not None:
            self.body.addLayout(field("Reason", self._reason))
        self.add_button(action, self._submit)
        if draft:
            DraftKeeper(session, self, draft[0], form.editors).resume(draft[1])
        form.setFocus()

    def _submit(self) -> None:
        try:
            fields = self._form.changes()
        except BadInput as error:
            self.banner.show_error(error)
            return
        reason, save = self._reason.text(), self._save
        apply_from(self, self._session, lambda review: save(review, fields, reason))
