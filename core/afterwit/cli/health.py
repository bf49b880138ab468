"""doctor and metrics."""

from typing import TYPE_CHECKING

import click

from afterwit.cli import console

if TYPE_CHECKING:
    from afterwit.api.health import Spread

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command()
@console.json_option
def doctor(as_json: bool) -> None:
    """Check the store and all that it works with.

    Each finding comes with its fix. A warning means that a feature is missing, and a fault that
    something is broken; only a fault makes the exit status 1.

    \b
    afterwit doctor
    """
    from afterwit.api.health import diagnose

    findings = diagnose(console.open_memory())
    is_healthy = all(finding.status != "fault" for finding in findings)
    if as_json:
        console.print_json({"ok": is_healthy, "checks": findings})
    for finding in [] if as_json else findings:
        console.say(f"{finding.status:8}", nl=False, fg=_COLOURS[finding.status])
        console.say(f"{finding.name:11}{finding.detail}")
        if finding.fix:
            console.say(f"{'':19}Fix: {finding.fix}", bold=True)
    click.get_current_context().exit(0 if is_healthy else 1)


@click.command()
@click.option("--days", type=click.FloatRange(0, min_open=True), help="Only the last so many days.")
@console.json_option
def metrics(days: float | None, as_json: bool) -> None:
    """Show how the memory is used on this machine.

    \b
    afterwit metrics --days 7
    """
    from afterwit.api.health import measure

    found = measure(console.open_memory(), days=days)
    if as_json:
        console.print_json(found)
        return
    recall = found.recall
    console.print_table(
        [
            ("Recalls", f"{recall.attempts:,}"),
            ("Recalls that were silent", _percent(recall.abstention_rate)),
            ("Candidates filtered", _percent(recall.filtering_rate)),
            ("Answers with an outcome", _percent(recall.outcome_coverage)),
            ("Latency, ms", _spread(recall.latency_ms)),
            ("Characters in", _spread(recall.input_characters)),
            ("Characters out", _spread(recall.output_characters)),
            ("Searches", f"{found.searches:,}"),
            ("Cases reported", f"{found.recording.cases:,}"),
            ("Reports that made no lesson", _percent(found.recording.not_qualified_rate)),
            ("Outcomes", _counts(found.outcomes)),
            ("Lessons", _counts(found.lessons)),
            ("Review backlog", _counts(found.review_backlog)),
        ],
    )
    if found.agents:
        console.say()
        console.print_table(
            [
                (n, u.recalls, u.recalls_with_lessons, u.cases, u.outcomes)
                for n, u in found.agents.items()
            ],
            ("By", "Recalls", "With lessons", "Cases", "Outcomes"),
        )


def _percent(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.0%}"


def _spread(spread: "Spread | None") -> str:
    return f"p50 {spread.p50:,.0f}, p95 {spread.p95:,.0f}, p99 {spread.p99:,.0f}" if spread else "–"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if n) or "none"
