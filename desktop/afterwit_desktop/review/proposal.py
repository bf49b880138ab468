"""The detail pane of a generalization: its members, its merged rule, and a preview of recall."""

from msgspec.structs import replace
from PySide6.QtWidgets import QSizePolicy, QWidget

from afterwit.api.assist import GeminiStatus, LessonWording
from afterwit.api.records import Details, Lesson
from afterwit.api.review import Item
from afterwit.window import ChoiceName, Preview
from afterwit_desktop.pages.sections import rule_card, section
from afterwit_desktop.review.form import LessonForm
from afterwit_desktop.review.members import Members
from afterwit_desktop.review.panes import PAGE_WIDTH, Additions, Pane
from afterwit_desktop.review.picker import LessonPicker
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button, IconButton, TextField
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.labels import Badge, Label, plain_tooltip
from afterwit_desktop.widgets.layout import STRETCH, Flow, ScrollPage, column, row
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import one_line


class ProposalPane(Pane):
    def __init__(self, session: Session, item: Item) -> None:
        super().__init__(session, item)
        self._drafted_by = ""
        self._members = Members(session, item.lessons, keep_one=False)
        self._members.changed.connect(self._redraft)
        # The rule comes first, so that nobody approves one that is below the fold.
        rest = (("title",), ("cause",), ("prevention",), ("verification",))
        self._form = LessonForm((("rule",), self._members, *rest), self._draft())
        self._form.editors["title"].setPlaceholderText("The rule’s first sentence")
        self._badge = Badge()
        self._credit(item.draft_source(item.lessons))
        self._gemini = Button("Draft with Gemini", self._ask_gemini, icon="sparkle", kind="ghost")
        self._gemini.setEnabled(False)
        add = Button("Add a lesson", self._add_member, kind="ghost", key="M")
        preview = Button("Preview recall", self._preview, kind="ghost", key="P")
        note = item.report.record.note if item.report else ""
        why = Label(one_line(f"{item.why} {note}", 600), "muted", wrap=True, selectable=True)
        question = "These lessons may share one rule" if item.lessons[1:] else "Add related lessons"
        title = Label(question, "title", wrap=True)
        graph = IconButton("graph", "Show them in the graph", self._show_in_graph)
        graph.setEnabled(session.offers("show-in-graph"))
        self._page = ScrollPage(
            column(row(title, graph, grow=title), why, spacing=2),
            Flow(
                Label("Merged rule", "heading"), self._badge, add, preview, self._gemini, spacing=8
            ),
            self._form,
            max_width=PAGE_WIDTH,
            spacing=10,
            margins=(24, 12),
        )
        self.setLayout(column(self._page))
        session.read(self, lambda memory: memory.assistant.status(), self._offer_gemini, key="ai")

    @property
    def is_edited(self) -> bool:
        return bool(self._form.changes()) or self._members.chosen != list(self.item.lessons)

    def additions(self, choice: ChoiceName) -> Additions:
        if choice != "generalize":
            return Additions()
        return Additions(self._form.changes(), self.lesson_ids(), self._drafted_by)

    def press(self, key: str) -> bool:
        if key.isdigit():
            self._members.toggle(int(key) - 1)
            return True
        action = {"E": self._edit, "M": self._add_member, "P": self._preview}.get(key)
        if action:
            action()
        return action is not None

    def lesson_ids(self) -> list[str]:
        return [lesson.id for lesson in self._members.chosen]

    def _edit(self) -> None:
        rule = self._form.editors["rule"]
        self._page.ensureWidgetVisible(rule)
        rule.setFocus()

    def _draft(self) -> Lesson:
        """A new parent's title is left to follow its rule."""
        draft = self.item.draft_for(self._members.chosen)
        is_new = all(draft is not member.record for member in self._members.chosen)
        return replace(draft, title="") if is_new else draft

    def _redraft(self) -> None:
        if self._members.chosen:
            self._form.load(self._draft())
            if not self._drafted_by:
                self._credit(self.item.draft_source(self._members.chosen))
        self.session.highlight.set(self.lesson_ids())

    def _credit(self, source: str) -> None:
        self._badge.setText(one_line(source, 60))
        self._badge.set_tone("warning")

    def _add_member(self) -> None:
        def picked(dialog: Dialog, lesson_id: str) -> None:
            dialog.accept()
            self.session.read(self, lambda memory: memory.show(lesson_id), self._take_in)

        near = self._form.editors["rule"].text()
        shown = [lesson.id for lesson in self._members.lessons]
        LessonPicker(self.session, "Add a lesson", "Add", picked, near=near, without=shown).open()

    def _take_in(self, details: Details) -> None:
        self._members.add(details.stored)

    def _show_in_graph(self) -> None:
        self.session.go("graph", f"proposal:{self.item.id}")

    def _preview(self) -> None:
        PreviewDialog(self.session, self.item, self.additions("generalize")).open()

    def _offer_gemini(self, status: GeminiStatus) -> None:
        self._gemini.setEnabled(status.ready)
        sent = "Sends these lessons to Gemini." if status.ready else status.reason
        self._gemini.setToolTip(plain_tooltip(sent))

    def _ask_gemini(self) -> None:
        ids = self.lesson_ids()
        self._gemini.setEnabled(False)
        self.session.run(
            "Drafting with Gemini",
            lambda memory, progress: memory.assistant.draft_rule(ids, progress=progress),
            self._show_draft,
            owner=self,
        ).finished.connect(self._allow_gemini)

    def _allow_gemini(self) -> None:
        self._gemini.setEnabled(True)

    def _show_draft(self, draft: LessonWording) -> None:
        self._form.fill(
            {name: text for name in self._form.editors if (text := getattr(draft, name))}
        )
        self._drafted_by = draft.drafted_by
        self._credit("Gemini’s draft: check it")


class PreviewDialog(Dialog):
    def __init__(self, session: Session, item: Item, additions: Additions) -> None:
        text = "Nothing changes until the proposal is approved."
        super().__init__(session.window, "What recall will return", text, width=720)
        self._session, self._item, self._additions = session, item, additions
        self._query = TextField(
            "Try a query", "Try a query of your own, then press Enter", icon="search"
        )
        self._query.returnPressed.connect(self._read)
        self._page = ScrollPage(spacing=8, margins=(0, 0, 10, 0))
        self._page.setMinimumHeight(380)
        self.body.addWidget(self._query)
        self.body.addWidget(self._page, 1)
        self.cancel_button.setText("Close")
        self._read()

    def _read(self) -> None:
        item, added, queries = (
            self._item.id,
            self._additions,
            self._query.text().strip().splitlines(),
        )
        self._session.read(
            self,
            lambda memory: memory.review.preview(
                item, fields=added.fields, members=added.members, queries=queries
            ),
            self._show,
            self.banner.show_error,
        )

    def _show(self, preview: Preview) -> None:
        cards = [
            Card(
                *([Badge("Newly matched", "accent")] if query.is_new else []),
                Label(one_line(query.text), "strong", wrap=True),
                row(
                    _titles("Now", query.before), _titles("After approval", query.after), spacing=16
                ),
            )
            for query in preview.queries
        ]
        summary = Label(preview.summary, "muted", wrap=True)
        self._page.replace(summary, *cards, *rule_card(self._session, preview.parent, ()))


def _titles(heading: str, titles: tuple[str, ...]) -> QWidget:
    labels = [Label(title, wrap=True) for title in titles] or [Label("Nothing", "muted")]
    widget = section(heading, *labels, STRETCH)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget
