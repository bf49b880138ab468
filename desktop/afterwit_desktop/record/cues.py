"""A lesson's cues: keeping a query as one, and having Gemini draft some."""

from collections.abc import Sequence

from afterwit import Failed, Memory, Progress
from afterwit.api.review import CuePlan
from afterwit.window import DraftedCues
from afterwit_desktop.pages.saving import save
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import TextArea
from afterwit_desktop.widgets.dialogs import Dialog, field
from afterwit_desktop.widgets.layout import ScrollPage
from afterwit_desktop.widgets.wording import one_line, plural


def this_was_it(session: Session, ids: Sequence[str]) -> None:
    query = session.query

    def ask_or_keep(plan: CuePlan) -> None:
        # Away from the results, the query is out of sight.
        if plan.is_shared or session.navigation.place.view != "search":
            _ask(session, plan)
        else:
            save(session, lambda memory: memory.this_was_it(plan.lesson_id, query))

    session.read(session, lambda memory: memory.plan_cue(ids[0], query), ask_or_keep, key="cue")


def _ask(session: Session, plan: CuePlan) -> None:
    text = f"“{one_line(plan.title)}” will be found by queries like this one."
    dialog = Dialog(session.window, "This was it", text, width=560)
    editor = TextArea("Cue", lines=4)
    editor.setPlainText(plan.cue)
    hints = ["Your team will see it, so take out what is private."] * plan.is_shared
    hints += ["It counts once a reviewer agrees."] * plan.waits
    dialog.body.addLayout(field("Cue", editor, " ".join(hints)))

    def submit() -> None:
        cue = editor.text()
        save(session, lambda m: m.this_was_it(plan.lesson_id, cue, share=plan.is_shared), dialog)

    dialog.add_button("Share as a cue" if plan.is_shared else "Keep as a cue", submit)
    editor.setFocus()
    dialog.open()


def draft_cues(session: Session, ids: Sequence[str]) -> None:
    def ask(memory: Memory, progress: Progress) -> tuple[list[DraftedCues], str]:
        drafted: list[DraftedCues] = []
        try:
            for batch in memory.assistant.draft_cues(ids, progress):
                drafted += [each for each in batch if each.cues]
        except Failed as error:
            if not drafted:
                raise
            return drafted, f"Gemini stopped before the rest. {error}"
        return drafted, ""

    session.run("Drafting cues", ask, lambda result: _show_drafts(session, *result))


def _show_drafts(session: Session, drafted: list[DraftedCues], problem: str) -> None:
    if not drafted:
        session.toast("Gemini gave no new cue.", "neutral")
        return
    text = "Gemini’s draft, one on each line. Correct or delete what does not fit."
    dialog = Dialog(session.window, f"Cues for {plural(len(drafted), 'lesson')}", text, width=660)
    editors, fields = {}, []
    for each in drafted:
        editor = editors[each.lesson_id] = TextArea(each.title, lines=len(each.cues) + 1)
        editor.setPlainText("\n".join(each.cues))
        fields.append(field(one_line(each.title, 80), editor))
    page = ScrollPage(*fields, spacing=12, margins=(0, 0, 10, 0))
    dialog.body.addWidget(page, 1)
    page.setMinimumHeight(min(sum(each.sizeHint().height() + 12 for each in fields), 420))

    def submit() -> None:
        cues = {key: editor.text().splitlines() for key, editor in editors.items()}
        reason = f"Drafted by {drafted[0].drafted_by}"
        save(session, lambda memory: memory.review.add_cues(cues, reason=reason), dialog)

    dialog.add_button("Add them", submit)
    dialog.banner.say(problem, "warning")
    dialog.open()
