"""On a lesson's page: why its confidence is what it is, where it holds, and its check."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from afterwit.api.records import Details
from afterwit.api.runs import Check
from afterwit.window import Assessment, EnvironmentRow, PastRun, describe_environment
from afterwit_desktop.runs.grid import grid, headings
from afterwit_desktop.runs.projects import needs_project
from afterwit_desktop.session import Session
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.widgets.code import CodeView
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import Badge, Label, tone_of
from afterwit_desktop.widgets.layout import STRETCH, Divider, boxed, column, row
from afterwit_desktop.widgets.surfaces import Banner, Card
from afterwit_desktop.widgets.wording import ago, plural

MOST_ENVIRONMENTS = 20
_FINDINGS = {"verified": "Holds", "contradicted": "Fix fails", "inconclusive": "Inconclusive"}


def check_panel(session: Session, details: Details) -> QWidget:
    check: Check | None = details.stored.record.check
    edit = partial(session.invoke, "edit-check", [details.stored.id])
    heading = row(
        Label("Check", "section"),
        STRETCH,
        Button("Edit" if check else "Add a check", edit, kind="link"),
    )
    if check is None:
        hint = "A check shows the failure and then the fix, in a sandbox. This lesson has none."
        return boxed(column(heading, Label(hint, "muted", wrap=True), spacing=4))
    steps = f"# must fail\n{check.reproduce.strip()}\n\n# must pass\n{check.fix.strip()}"
    needs = [*check.tools, *(["PostgreSQL"] if check.postgres else [])]
    facts = [f"Needs {', '.join(needs)}"] if needs else []
    if files := check.files | check.fix_files:
        facts.append(f"Comes with {plural(len(files), 'file')}")
    if pin := check.pin:
        same = pin.before == pin.after
        states = pin.after[:10] if same else f"{pin.before[:10]} and {pin.after[:10]}"
        facts.insert(0, f"Replays {states} of {pin.project}")
        steps = check.fix.strip() if check.fix == check.reproduce else steps
    code = CodeView(steps, name="Check", max_lines=10)
    notes = [Label(" · ".join(facts), "caption", wrap=True)] if facts else []
    return boxed(column(heading, code, *notes, spacing=6))


def regression_panel(session: Session, details: Details) -> QWidget | None:
    check = details.stored.record.check
    if check is None or not needs_project(check):
        return None
    show = Button("Show runs", partial(session.go, "runs", "History"), kind="link")
    banner = Banner("", "danger", show)
    holder = boxed(column(banner))

    def tell(run: PastRun | None) -> None:
        if run and run.verdict == "regressed":
            banner.say(f"This failure is back: {run.by} tested the code {ago(run.at)}.", "danger")

    session.read(holder, lambda memory: memory.runs.latest_current_run(details.stored.id), tell)
    return holder


def confidence_panel(session: Session, details: Details) -> QWidget | None:
    weighed = details.assessment
    if weighed is None:
        return None
    reasons: list[list[str | QWidget]] = [
        [reason.text, _points(reason.change, is_start=place == 0)]
        for place, reason in enumerate(weighed.reasons)
    ]
    total = row(
        Label("Confidence", "strong"), STRETCH, Label(f"{weighed.confidence:.0%}", "strong")
    )
    card = Card(grid("Reasons for the confidence", reasons, [0]), Divider(), total)
    parts: list[QWidget] = [Label("Why this confidence", "section"), card]
    if weighed.environments:
        rows = [headings("Environment", "Finding", "Runs", "Last run")]
        rows += map(_environment_row, weighed.environments[-MOST_ENVIRONMENTS:])
        parts += [*_split_warning(session, weighed), Card(grid("Runs by environment", rows, [0]))]
    return boxed(column(*parts, spacing=8))


def _points(change: float, *, is_start: bool) -> Label:
    tone: Tone = "neutral" if is_start or not change else "success" if change > 0 else "danger"
    label = Label(f"{change:.0%}" if is_start else f"{change:+.0%}".replace("-", "−"), tone=tone)
    label.setAlignment(Qt.AlignmentFlag.AlignRight)
    return label


def _environment_row(found: EnvironmentRow) -> list[QWidget]:
    runs = found.verified + found.contradicted + found.inconclusive
    count = Label(f"{runs} on {plural(found.machines, 'machine')}", "muted")
    count.setToolTip(
        f"{found.verified} verified, {found.contradicted} contradicted, "
        f"{found.inconclusive} inconclusive"
    )
    return [
        Label(describe_environment(found.environment), wrap=True),
        Badge(_FINDINGS[found.verdict], tone_of(found.verdict)),
        count,
        Label(ago(found.last_run_at), "muted"),
    ]


def _split_warning(session: Session, weighed: Assessment) -> list[QWidget]:
    if not weighed.is_split:
        return []
    text = "It holds in one environment and fails in another."
    if weighed.suggested_versions:
        text += f" Suggested range: {describe_environment(weighed.suggested_versions)}."
    return [Banner(text, "warning", Button("Review", partial(session.go, "review"), kind="link"))]
