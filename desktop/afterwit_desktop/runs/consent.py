"""Shows someone else's checks in full, and asks before they run."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QFont, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QWidget

from afterwit import Memory, Progress
from afterwit.api.records import Lesson, Stored
from afterwit.api.runs import Check, check_sections
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.code import MAX_LINE, CodeView
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.wording import one_line, plural

type Titled = tuple[str, Check]


def titled_checks(lessons: Sequence[Stored[Lesson]]) -> list[Titled]:
    return [(each.record.title, each.record.check) for each in lessons if each.record.check]


def with_consent(
    session: Session,
    checks: Sequence[Titled],
    then: Callable[[], object],
    owner: QWidget | None = None,
) -> None:
    """Calls `then` once the user has agreed to all of the checks, now or earlier."""

    def unknown(memory: Memory, _: Progress) -> list[Titled]:
        return [each for each in checks if not memory.runs.has_consent(each[1])]

    def ask(waiting: list[Titled]) -> None:
        if waiting:
            ConsentDialog(session, owner or session.window, waiting, then).open()
        else:
            then()

    session.run("Preparing the run", unknown, ask, owner=owner)


class ConsentDialog(Dialog):
    def __init__(
        self,
        session: Session,
        parent: QWidget,
        checks: Sequence[Titled],
        then: Callable[[], object],
    ) -> None:
        is_one = len(checks) == 1
        super().__init__(
            parent,
            "Run this check?" if is_one else f"Run {plural(len(checks), 'check')} new to you?",
            "You have not run this content before. It runs in a sandbox, without the network or "
            "your home folder. You will be asked again whenever it changes.",
            width=760,
        )
        self.body.addWidget(_WholeChecks(checks))
        self.resize(820, 620)

        def remember(memory: Memory, _: Progress) -> None:
            for _title, check in checks:
                memory.runs.give_consent(check)

        self.add_button("Agree and run", self.accept)
        self.accepted.connect(
            lambda: session.run("Saving your consent", remember, lambda _: then(), owner=parent)
        )


class _WholeChecks(CodeView):
    """Leaves nothing out, however long. Content is indented, so it cannot pose as a heading."""

    def __init__(self, checks: Sequence[Titled]) -> None:
        super().__init__(name="The whole check")
        self.setMaximumBlockCount(0)
        bold, plain = QTextCharFormat(), QTextCharFormat()
        bold.setFontWeight(QFont.Weight.Bold)
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for title, check in checks:
            for heading, text in [("Lesson", one_line(title)), *check_sections(check)]:
                cursor.insertText(f"{heading}\n", bold)
                cursor.insertText("".join(map(_indented, text.split("\n"))) + "\n", plain)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)


def _indented(line: str) -> str:
    pieces = [line[start : start + MAX_LINE] for start in range(0, len(line), MAX_LINE)]
    return "  " + " ↩\n  ".join(pieces) + "\n"
