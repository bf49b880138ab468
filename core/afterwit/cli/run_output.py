"""Checks and verdicts, as text for people and as JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

from afterwit.api.runs import Check, Verification, check_sections
from afterwit.api.text import for_terminal
from afterwit.cli import console

_COLOURS = {
    "verified": "green",
    "holds": "green",
    "contradicted": "red",
    "regressed": "red",
    "inconclusive": "yellow",
    "skipped": None,
}


def show_safely(stream: str, text: str) -> None:
    click.echo(for_terminal(text), nl=False, err=True)


def print_check(shown: Check, err: bool = False) -> None:
    write = console.note if err else console.say
    for heading, text in check_sections(shown):
        write(heading, bold=True)
        write("\n".join(f"    {line}" for line in text.split("\n")))


def verification_json(each: Verification) -> dict[str, Any]:
    return {
        "id": each.lesson.id,
        "source_id": each.lesson.record.source_id,
        "title": each.lesson.record.title,
        "verdict": each.verdict,
        "reason": each.trial.reason,
        "seconds": round(each.trial.seconds, 3),
        "isolation": next((run.isolation for run in each.trial.steps.values()), None),
        "attempt_ids": each.attempts,
    }


def print_verdicts(results: Sequence[Verification]) -> None:
    for each in results:
        console.say(f"{each.verdict:13}", fg=_COLOURS[each.verdict], nl=False)
        console.say(each.lesson.record.title)
        if each.verdict not in ("verified", "holds"):
            console.say(f"{'':13}{each.trial.reason} ({each.lesson.id})", dim=True)
    counts = Counter(each.verdict for each in results)
    if len(results) != 1:
        summary = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        console.say(
            f"\n{summary}." if results else "No lesson has a check. Try `afterwit harvest`."
        )
