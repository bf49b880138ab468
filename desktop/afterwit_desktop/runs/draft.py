"""Keeps the lesson that was drafted from two runs."""

from afterwit.api.runs import LessonFromRuns
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.code import DiffView
from afterwit_desktop.widgets.controls import TextArea, TextField
from afterwit_desktop.widgets.dialogs import Dialog, field


class DraftDialog(Dialog):
    def __init__(self, session: Session, draft: LessonFromRuns) -> None:
        text = f"Both runs become its evidence. {draft.why_no_check or 'Its check replays them.'}"
        super().__init__(session.window, "Keep as a lesson", text, width=680)
        title, rule = TextField("Title"), TextArea("Rule", draft.lesson.rule, lines=3)
        title.setText(draft.lesson.title)
        title.setCursorPosition(0)
        self.body.addLayout(field("Title", title))
        self.body.addLayout(field("What changed", DiffView(draft.diff, max_lines=12)))
        hint = "What to do next time. Left empty, it is the one that is suggested."
        self.body.addLayout(field("What is the rule?", rule, hint))
        rule.setFocus()

        def saved(lesson_id: str) -> None:
            self.accept()
            session.open_record(lesson_id)

        def save() -> None:
            fields = {"title": title.text(), "rule": rule.text().strip() or draft.lesson.rule}
            session.run(
                "Saving the lesson",
                lambda memory, _: memory.runs.save_draft(draft, **fields).id,
                saved,
                self.banner.show_error,
                owner=self,
            )

        self.add_button("Save lesson", save)
