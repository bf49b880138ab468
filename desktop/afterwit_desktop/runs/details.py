"""One run, or two side by side."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtWidgets import QWidget

from afterwit.api.runs import LessonFromRuns
from afterwit.window import Comparison, PastRun, describe_environment
from afterwit_desktop.pages.sections import section
from afterwit_desktop.runs.draft import DraftDialog
from afterwit_desktop.runs.grid import grid, headings
from afterwit_desktop.session import Session
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.widgets.code import CodeView, DiffView
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import Badge, Label, tone_of
from afterwit_desktop.widgets.layout import STRETCH, boxed, column, row
from afterwit_desktop.widgets.surfaces import Banner, Card
from afterwit_desktop.widgets.wording import ago, one_line


def result_of(run: PastRun) -> tuple[str, Tone]:
    if run.verdict:
        return run.verdict.capitalize(), tone_of(run.verdict)
    if run.step == "reproduce":
        return "Failed as expected", "neutral"
    tones: dict[str, Tone] = {"passed": "success", "failed": "danger"}
    return run.status.label.capitalize(), tones.get(run.status, "warning")


def run_parts(session: Session, run: PastRun, draft: LessonFromRuns | None) -> Iterator[QWidget]:
    links = [Button("Open attempt", partial(session.open_record, run.id), kind="ghost")]
    if run.lesson:
        links += [
            Button("Open lesson", partial(session.open_record, run.lesson), kind="ghost"),
            Button("Run again", partial(session.invoke, "run", [run.lesson]), icon="play"),
        ]
    title = Label(one_line(run.title), "title", wrap=True, selectable=True)
    yield boxed(column(row(Badge(*result_of(run)), STRETCH, *links, spacing=4), title))
    if draft:
        keep = Button("Keep as a lesson…", lambda: DraftDialog(session, draft).open())
        yield Banner(
            "This command failed before. A lesson is drafted from the change.", "accent", keep
        )
    facts = {
        "Result": f"Exit code {run.exit_code} after {run.seconds:.2f} s",
        "Run": f"{ago(run.at)} by {run.by}",
        "Environment": describe_environment(run.environment),
        "Isolation": run.isolation,
    }
    yield Card(grid("Facts", [[Label(name, "muted"), text] for name, text in facts.items()], [1]))
    yield section("Command", CodeView(run.command, name="Command", max_lines=8))
    yield section("Output", CodeView(run.output or "(none)", name="Output", max_lines=30))


def comparison_parts(comparison: Comparison) -> Iterator[QWidget]:
    earlier, later = comparison.earlier, comparison.later
    yield Label("Two runs compared", "title")
    rows: list[list[QWidget]] = [
        headings("", f"Earlier, {ago(earlier.at)}", f"Later, {ago(later.at)}")
    ]
    for name, *texts in [
        ("Run", one_line(earlier.title), one_line(later.title)),
        *comparison.facts,
    ]:
        differs = texts[0] != texts[1]
        cells = [Label(text, "strong" if differs else "muted", wrap=True) for text in texts]
        rows.append([Label(name, "muted"), *cells])
    yield Card(grid("Comparison", rows, [1, 2]))
    for name, diff in (("Command", comparison.command_diff), ("Output", comparison.output_diff)):
        changes = DiffView(diff, name=f"{name} changes", max_lines=30) if diff else None
        yield section(name, changes or Label("The same in both runs.", "muted"))
