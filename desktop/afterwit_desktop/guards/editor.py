"""Writes a guard, proving it and trying it on a repository as one types."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtWidgets import QMenu

from afterwit import AfterwitError, BadInput, Memory, Progress
from afterwit.api.guards import Guard
from afterwit.api.records import Lesson, Stored
from afterwit.api.review import Receipt
from afterwit_desktop.guards.form import GuardForm
from afterwit_desktop.guards.hits import Hits
from afterwit_desktop.guards.texts import GuardTexts
from afterwit_desktop.pages.keeping import DraftKeeper
from afterwit_desktop.pages.saving import save
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button, TextField, literal
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.jobs import Job
from afterwit_desktop.widgets.labels import plain_tooltip
from afterwit_desktop.widgets.layout import ScrollPage, column, row
from afterwit_desktop.widgets.surfaces import Banner
from afterwit_desktop.widgets.wording import plural

if TYPE_CHECKING:
    from afterwit.api.guards import Tryout
    from afterwit.window import DraftedGuard, FixedPlace

type Write = Callable[[Memory, Guard, str], Receipt]
"""Stores the guard, off the UI thread. The text names the model that drafted it, if one did."""

_GEMINI = "Draft with Gemini"


class GuardEditor(Dialog):
    def __init__(
        self,
        session: Session,
        lesson: Stored[Lesson],
        start: Guard,
        write: Write,
        *,
        title: str,
        text: str,
        about: str,
        action: str = "Save",
        places: Sequence[FixedPlace] = (),
    ) -> None:
        """`about` is what "edit-guard" takes to open it again."""
        super().__init__(session.window, title, text, width=860)
        self._session, self._lesson, self._start, self._write = session, lesson, start, write
        self._form = GuardForm(GuardTexts.of(start))
        self._opened_with = self._before_draft = self._form.texts()
        self._drafted_by = TextField("Drafted by")  # never shown: a kept draft has to keep it too
        self._drafted_by.setParent(self)
        self._drafted_by.hide()
        self._drafted_by.textChanged.connect(self._mark_draft)
        self._drafting: Job | None = None
        self._draft_note = Banner("", "accent", Button("Take it back", self._undraft, kind="link"))
        self._proof, self._hits = Banner(), Hits(session)
        self._proof.setAccessibleName("Proof")
        page = ScrollPage(self._form, max_width=2_000, margins=(0, 0, 10, 0))
        halves = row(page, column(self._proof, self._hits, spacing=14, grow=self._hits), spacing=12)
        halves.setStretch(0, 5)
        halves.setStretch(1, 3)
        self.body.addWidget(self._draft_note)
        self.body.addLayout(halves, 1)
        self._gemini = Button(_GEMINI, self._draft, icon="sparkle", kind="ghost")
        self._gemini.setEnabled(False)
        self.footer.insertWidget(0, self._gemini)
        if places:
            self.footer.insertWidget(1, self._fix_menu(places))
        # Enter in the folder's field must only start the scan.
        self.add_button(action, self._save).setDefault(False)
        kept = self._form.editors() | {"drafted_by": self._drafted_by}
        DraftKeeper(session, self, "edit-guard", kept).resume(about)
        self._form.changed.connect(self._prove)
        self.finished.connect(self._stop_drafting)
        session.read(self, _why_no_gemini, self._offer_gemini, key="gemini")
        self._prove()
        self._form.setFocus()
        self.resize(min(1120, session.window.width() - 40), min(680, session.window.height() - 40))

    def _fix_menu(self, places: Sequence[FixedPlace]) -> Button:
        def add(place: FixedPlace) -> None:
            for examples, code in ((self._form.bad, place.before), (self._form.good, place.after)):
                texts = dict.fromkeys(filter(str.strip, (*examples.examples(), code)))
                examples.set_examples(list(texts))

        button = Button("Add examples from the fix", icon="code", kind="ghost")
        button.setMenu(QMenu(button))
        for place in places:
            button.menu().addAction(literal(f"{place.path}:{place.line}"), partial(add, place))
        return button

    def _reader(self) -> Callable[[], Guard]:
        """For another thread, since a rule's YAML takes time to read."""
        texts, start = self._form.texts(), self._start
        # What was not touched is stored as it was spelled.
        if texts[:-2] == self._opened_with[:-2] and texts.expression.strip():
            bad, good = (tuple(filter(str.strip, each)) for each in (texts.bad, texts.good))
            return lambda: replace(start, bad=bad, good=good, off=False)
        return texts.guard

    def _prove(self) -> None:
        read = self._reader()

        def prove(memory: Memory) -> tuple[Guard, Tryout]:
            guard = read()
            return guard, memory.guards.try_out(guard)

        self._session.read(self, prove, lambda found: self._show_proof(*found), self._show_fault)

    def _show_proof(self, guard: Guard, tried: Tryout) -> None:
        proof = tried.proof
        if not (guard.pattern.strip() or guard.regex or guard.rule):
            self._show_fault(BadInput(""))
            self._proof.say("Describe the code that repeats the mistake. It is proved as you type.")
            return
        has_verdicts = bool(proof.missed or proof.matched or not proof.fault)
        self._form.bad.show_verdicts(proof.missed if has_verdicts else None)
        self._form.good.show_verdicts(proof.matched if has_verdicts else None)
        if proof.fault:
            self._proof.say(f"{proof.fault[0].upper()}{proof.fault[1:]}.", "warning")
        else:
            bad, good = plural(len(guard.bad), "bad example"), plural(len(guard.good), "good one")
            self._proof.say(f"Proved: it catches {bad}, and passes {good}.", "success")
        self.banner.say("")
        can_run = has_verdicts or not (guard.bad and guard.good)
        self._hits.try_out([replace(guard, bad=(), good=())] if can_run else [])

    def _show_fault(self, error: AfterwitError) -> None:
        self._form.bad.show_verdicts(None)
        self._form.good.show_verdicts(None)
        self._proof.say(str(error), "warning")
        self._hits.try_out([])

    def _save(self) -> None:
        read, write, drafted_by = self._reader(), self._write, self._drafted_by.text()
        save(self._session, lambda memory: write(memory, read(), drafted_by), self)

    def _offer_gemini(self, why_not: str) -> None:
        sent = "Sends the lesson, the code of its fix and this guard to Gemini."
        self._gemini.setEnabled(not why_not)
        self._gemini.setToolTip(plain_tooltip(why_not or sent))

    def _draft(self) -> None:
        if self._drafting:
            self._stop_drafting()
            return
        texts, lesson_id = self._form.texts(), self._lesson.id

        def ask(memory: Memory, progress: Progress) -> DraftedGuard:
            start = texts._replace(kind="pattern", expression="").guard()
            with suppress(BadInput):
                start = texts.guard()
            return memory.assistant.draft_guard(lesson_id, start, progress)

        def show(draft: DraftedGuard) -> None:
            if job is self._drafting:
                self._show_draft(draft)

        job = self._session.run("Drafting a guard", ask, show, self.banner.show_error, owner=self)
        job.finished.connect(self._end_drafting)
        self._drafting = job
        self._gemini.setText("Stop Gemini")

    def _end_drafting(self) -> None:
        if self._drafting and not self._drafting.running:
            self._stop_drafting()

    def _stop_drafting(self) -> None:
        if self._drafting:
            self._drafting.cancel()
        self._drafting = None
        self._gemini.setText(_GEMINI)

    def _show_draft(self, draft: DraftedGuard) -> None:
        if not self._drafted_by.text():
            self._before_draft = self._form.texts()
        self._drafted_by.setText(draft.drafted_by)
        self._form.fill(GuardTexts.of(draft.guard))

    def _mark_draft(self, model: str) -> None:
        note = f"A draft by {model}, not saved. Check its examples and its hits."
        self._draft_note.say(model and note, "accent")

    def _undraft(self) -> None:
        self._form.fill(self._before_draft)
        self._drafted_by.clear()


def _why_no_gemini(memory: Memory) -> str:
    status = memory.assistant.status()
    return "" if status.ready else status.reason
