"""Quick capture: paste an error and press Enter. With a rule it is a proposed lesson too."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent

from afterwit import AfterwitError, BadInput
from afterwit.api.capture import AddAnswer
from afterwit.api.records import Lesson
from afterwit_desktop.pages.keeping import DraftKeeper
from afterwit_desktop.pages.previewing import Previewed
from afterwit_desktop.record.error_area import ErrorArea
from afterwit_desktop.record.form import FailureForm, offer_project
from afterwit_desktop.record.screenshots import Attachments
from afterwit_desktop.record.similar import AGAIN, Similar
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button, GrowingArea, TextArea, TextField
from afterwit_desktop.widgets.dialogs import Dialog, field
from afterwit_desktop.widgets.labels import Label, restyle
from afterwit_desktop.widgets.layout import STRETCH, Divider, ScrollPage, boxed, column, row
from afterwit_desktop.widgets.wording import one_line

_PROMPT = "Paste the error or a screenshot, or say what happened"
_DETAILS = ("title", "cause", "component", "tags", "project")
_IN_THE_FULL_FORM = {
    "error": "observed.error",
    "title": "summary",
    "rule": "lesson.rule",
    "cause": "cause.evidence",
    "component": "cause.component",
    "tags": "lesson.tags",
    "project": "project",
}


def open_capture(session: Session, error: str | None = None, draft: str = "") -> None:
    if shown := [each for each in session.window.findChildren(Capture) if each.isVisible()]:
        shown[0].activateWindow()  # the tray can ask while it is open
    else:
        Capture(session, error, draft).open()


class Capture(Dialog):
    def __init__(self, session: Session, error: str | None, draft: str) -> None:
        super().__init__(session.window, "Record a failure", width=700)
        self._session = session
        self._is_saving = False
        self._waiting: str | None = None  # the `repeats` of a save that waits for a picture
        self._error = ErrorArea(session, "Error", _PROMPT, lines=7)
        self._rule = GrowingArea(
            "Rule", "What to do from now on. It makes a proposed lesson.", lines=2
        )
        self._project = TextField("Only in this repository", "Blank for all")
        self._editors: dict[str, TextField | TextArea] = {
            "error": self._error,
            "rule": self._rule,
            "title": TextField("Title", "Taken from the error or the rule if left blank"),
            "cause": GrowingArea("Cause", "", lines=2),
            "component": TextField("Component"),
            "tags": TextField("Tags", "Separated by commas"),
            "project": self._project,
        }
        self._pictures, self.similar = Attachments(session), Similar(session, self._submit)
        self._again = Button(AGAIN, self._count_as_repeat, icon="refresh")
        self._again.setToolTip("Count it as another occurrence of the lesson below.")
        self._save = self.add_button("Record", self._submit)
        self._lay_out()
        self._keeper = DraftKeeper(session, self, "remember", self._editors)
        self._pictures.keep_with(self._keeper)
        self._connect()
        self._folder_for = offer_project(session, self._project, self._keeper)
        if error:
            self._error.take(error)
        else:
            self._keeper.resume(draft)
        self._error.setFocus()
        self._update()

    def _lay_out(self) -> None:
        editors = self._editors
        self._details = boxed(
            column(
                field("Title", editors["title"]),
                field("Cause", editors["cause"]),
                row(*(field(editors[n].accessibleName(), editors[n]) for n in _DETAILS[2:])),
                spacing=10,
            )
        )
        self._details.hide()
        self._more = Button("Title, cause and tags", self._unfold, icon="plus", kind="link")
        self._page = ScrollPage(
            self._error,
            self._pictures,
            field("Rule, if you know it", self._rule),
            self._details,
            self._more,
            spacing=10,
            margins=0,
        )
        self._previewed = Previewed(self._session, self._page, self._as_lesson)
        self.heading.addWidget(self._previewed.switch)
        self.similar.heading.addWidget(self._again)
        self.body.addWidget(self._previewed, 1)
        self.body.addLayout(column(Divider(), self.similar, spacing=12))
        self._keys = Label("", "caption")
        questions = Button("Answer the four questions…", self._ask_the_questions, kind="link")
        self.footer.insertLayout(0, row(questions, STRETCH))
        self.footer.insertWidget(2, self._keys)
        self.similar.setFixedHeight(40)
        self.resize(700, 420)

    def _connect(self) -> None:
        for editor in self._editors.values():
            editor.textChanged.connect(self._update)
            editor.installEventFilter(self)
        self._error.pictured.connect(self._pictures.add)
        self._error.replacing.connect(self._leave_the_draft)
        self._pictures.changed.connect(self._take_pictures)
        self.similar.answered.connect(self._update)
        self._keeper.restored.connect(self._show_draft)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Enter records from a text area too, where Shift+Enter starts a line."""
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._submit()
            return True
        return False

    def _show_draft(self) -> None:
        self._error.selectAll()
        if any(self._editors[name].text() != self._keeper.start[name] for name in _DETAILS):
            self._unfold()
        self._fit()

    def _leave_the_draft(self) -> None:
        """An error pasted over a draft is another failure, and must not get that draft's rule."""
        if self._keeper.is_restored:
            self._keeper.start_another()

    def _unfold(self) -> None:
        if self._more.hasFocus() or self._more.underMouse():
            self._editors["title"].setFocus()
        self._more.hide()
        self._details.show()
        self._fit()

    def _fit(self) -> None:
        """It only grows, so that the buttons do not jump about while one types."""
        self.similar.setFixedHeight(self.similar.sizeHint().height())
        page, layout = self._page.widget(), self.layout()
        if page and layout and self.isVisible():
            layout.activate()
            needed = max(page.heightForWidth(page.width()), page.minimumSizeHint().height())
            wanted = self.height() + max(0, needed - self._previewed.height())
            room = self.screen().availableGeometry()
            self.resize(self.width(), min(wanted, room.height() - 60))
            if (overhang := self.frameGeometry().bottom() + 10 - room.bottom()) > 0:
                self.move(self.x(), self.y() - overhang)

    def _take_pictures(self) -> None:
        self._update()
        QTimer.singleShot(0, self, self._fit)  # new thumbnails take room only once they are shown
        if self._waiting is not None:
            self._submit(self._waiting)

    def _typed(self) -> dict[str, str]:
        return {name: editor.text() for name, editor in self._editors.items()}

    def _as_lesson(self) -> Lesson:
        typed = self._typed()
        return Lesson(
            title=typed["title"], rule=typed["rule"], cause=typed["cause"], error=typed["error"]
        )

    def _update(self) -> None:
        typed = self._typed()
        told = typed["error"].strip() or typed["title"].strip()
        has_rule = bool(typed["rule"].strip())
        is_ready = bool(told or self._pictures.pictures or self._pictures.pending)
        self._save.setEnabled(is_ready and not self._is_saving)
        what = "a proposed lesson" if has_rule else "an unsolved failure"
        self._keys.setText(f"Enter records {what}" if is_ready else "")
        self._again.setVisible(len(self._lessons()) == 1 and not has_rule)
        self.similar.look_for(told)
        self._fit()

    def _lessons(self) -> list[str]:
        return [hit.id for hit in self.similar.hits if hit.kind == "lesson" and not hit.weak]

    def _count_as_repeat(self) -> None:
        self._submit(repeats=self._lessons()[0])

    def _submit(self, repeats: str = "") -> None:
        self._waiting = repeats if self._pictures.pending else None
        if self._pictures.pending or not self._save.isEnabled():
            return
        request: dict[str, Any] = self._typed()
        request |= {"tags": request["tags"].split(","), "repeats": repeats}
        request["screenshots"] = self._pictures.files
        folder = self._folder_for(request)
        self._set_saving(True)
        self._session.run(
            "Recording",
            lambda memory, _: memory.add(request, folder=folder),
            self._recorded,
            self._refused,
            owner=self,
        )

    def _set_saving(self, is_saving: bool) -> None:
        self._is_saving = is_saving
        self._page.setEnabled(not is_saving)
        self._update()

    def reject(self) -> None:
        if not self._is_saving:  # it would be both recorded and kept as a draft
            super().reject()

    def _refused(self, error: AfterwitError) -> None:
        self._set_saving(False)
        self.banner.show_error(error)
        wrong = error.field.partition("[")[0] if isinstance(error, BadInput) else ""
        if wrong in _DETAILS:
            self._unfold()
        for name, editor in self._editors.items():
            restyle(editor, "invalid", name == wrong)
        self._editors.get(wrong, self._error).setFocus()

    def _recorded(self, answer: AddAnswer) -> None:
        self.accept()
        self._session.open_record(answer.lesson_id or answer.failure_id)
        self._session.toast(_receipt(answer), undo=answer.event)

    def _ask_the_questions(self) -> None:
        typed: Mapping[str, str] = self._typed()
        carried = {path: typed[name] for name, path in _IN_THE_FULL_FORM.items() if typed[name]}
        form = FailureForm(self._session, carried, self._pictures.pictures)
        self.accept()
        form.open()


def _receipt(answer: AddAnswer) -> str:
    if answer.is_repeat:
        return "Counted as another occurrence of this lesson"
    done = "Lesson proposed" if answer.lesson_id else "Recorded as an unsolved failure"
    match = next((hit for hit in answer.known if not hit.weak), None)
    return f"{done}. It resembles “{one_line(match.title, 80)}”" if match else done
