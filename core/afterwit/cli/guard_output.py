"""Findings for people, for GitHub and as SARIF."""

import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from afterwit import __version__
from afterwit.api import guards as api
from afterwit.cli import console

if TYPE_CHECKING:
    from afterwit.api.guards import Finding, Guard, GuardAnswer, GuardCounts, Tryout
    from afterwit.api.records import Lesson, Stored

_COLOURS = {"error": "red", "note": "yellow"}


def print_answer(answer: "GuardAnswer", form: str, *, is_hook: bool) -> None:
    if form == "json":
        console.print_json(answer)
    elif form == "sarif":
        console.print_json(_sarif(answer))
    elif form == "github":
        for finding in answer.findings:
            console.say(_annotation(finding))
    else:
        _print_findings(answer.findings)
    for skipped in answer.skipped:
        text = _line(f"Skipped {skipped.source}: {skipped.reason}.")
        if form == "github":
            console.say(f"::warning::{_escaped(text)}")
        else:
            console.note(text, fg="yellow")
    if form in ("text", "github") and (answer.findings or not is_hook):
        console.say(_summary(answer, is_hook=is_hook))


def _print_findings(findings: Sequence["Finding"]) -> None:
    explained = set()
    for each in findings:
        console.say(f"{_line(each.path)}:{each.line}: ", bold=True, nl=False)
        console.say(f"{each.level}: ", fg=_COLOURS[each.level], bold=True, nl=False)
        console.say(_line(_headline(each)))
        if each.kind == "guard":
            console.say(f"    {each.code}", dim=True)
        if each.lesson_id not in explained:
            explained.add(each.lesson_id)
            for label, text in _facts(each):
                console.say(f"  {label:8} {_line(text)}")
        console.say()


def _headline(finding: "Finding") -> str:
    is_fix = finding.kind == "past_fix"
    return f"This takes out lines of a past fix: {finding.title}" if is_fix else finding.title


def _facts(finding: "Finding") -> list[tuple[str, str]]:
    facts = [
        ("Rule" if finding.kind == "guard" else "Fix", finding.rule),
        ("Why", finding.why),
        ("Failure", finding.failure if finding.failure != finding.title else ""),
        ("Test", ", ".join(finding.tests)),
        ("Lesson", finding.lesson_id),
    ]
    return [(label, text) for label, text in facts if text]


def _summary(answer: "GuardAnswer", *, is_hook: bool) -> str:
    levels = [finding.level for finding in answer.findings]
    counts = [_counted(levels.count(level), level) for level in _COLOURS if level in levels]
    waived = f", {len(answer.waived)} waived" if answer.waived else ""
    found = (
        f"{' and '.join(counts) or 'Nothing found'} in {_counted(answer.files, 'file')}{waived}."
    )
    if not (answer.guards or answer.findings):
        return f"{found} No lesson here has a guard; `afterwit demo` loads some."
    if not answer.has_errors:
        return found
    first = next(finding for finding in answer.findings if finding.level == "error")
    place = shlex.quote(f"{_line(first.path)}:{first.line}")
    return (
        f"{found}{' The commit was stopped.' if is_hook else ''}\n"
        f"If it is meant, add a comment to the line:  afterwit: {first.lesson_id[:15]} <reason>\n"
        f"If the guard is wrong:  afterwit guard report {place}"
    )


def _annotation(finding: "Finding") -> str:
    def value(text: str) -> str:
        return _escaped(text).replace(":", "%3A").replace(",", "%2C")

    level = "error" if finding.level == "error" else "notice"
    place = f"file={value(finding.path)},line={finding.line},title={value(_headline(finding))}"
    return f"::{level} {place}::{_escaped(_message(finding))}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _message(finding: "Finding") -> str:
    return "\n".join(f"{label}: {_line(text)}" for label, text in _facts(finding))


def _sarif(answer: "GuardAnswer") -> dict[str, Any]:
    from urllib.parse import quote

    rules = {
        each.lesson_id: {
            "id": each.lesson_id,
            "shortDescription": {"text": each.title},
            "fullDescription": {"text": each.rule},
            "help": {"text": _message(each)},
        }
        for each in answer.findings
    }
    results = [
        {
            "ruleId": each.lesson_id,
            "level": each.level,
            # Brackets would make a link.
            "message": {
                "text": f"{_headline(each)}\n{_message(each)}".replace("[", r"\[").replace(
                    "]", r"\]"
                )
            },
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": quote(each.path), "uriBaseId": "%SRCROOT%"},
                        "region": {"startLine": each.line},
                    }
                }
            ],
        }
        for each in answer.findings
    ]
    notices = [
        {"level": "warning", "message": {"text": f"{each.source}: {each.reason}"}}
        for each in answer.skipped
    ]
    run = {
        "tool": {
            "driver": {"name": "Afterwit", "version": __version__, "rules": [*rules.values()]}
        },
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def print_tryout(tryout: "Tryout", as_json: bool) -> None:
    if as_json:
        console.print_json(tryout)
        return
    for hit in tryout.hits:
        console.say(f"{_line(hit.path)}:{hit.line}: {hit.code}")
    for skipped in tryout.skipped:
        console.note(_line(f"Skipped {skipped.source}: {skipped.reason}."), fg="yellow")
    hits = f"{'Over ' if tryout.is_cut else ''}{_counted(len(tryout.hits), 'hit')}"
    proof = f"It is refused: {tryout.proof.fault}." if tryout.proof.fault else "It is proved."
    console.say(f"{hits} in {_counted(tryout.files, 'file')}. {proof}")


def print_guards(guards: Sequence["Guard"], as_json: bool) -> None:
    if as_json:
        console.print_json({"guards": guards})
        return
    for number, guard in enumerate(guards, 1):
        console.say(f"Guard {number}", bold=True)
        console.say(api.guards_as_text([guard]) + "\n")
    if not guards:
        console.say("It has no guard. `afterwit guard add --help` shows how to write one.")


def print_lessons(
    lessons: Sequence["Stored[Lesson]"], counts: Mapping[str, "GuardCounts"], as_json: bool
) -> None:
    rows = [
        {
            "id": each.id,
            "source_id": each.record.source_id,
            "state": each.record.state,
            "on": sum(not guard.off for guard in each.record.guards),
            "off": sum(guard.off for guard in each.record.guards),
            **msgspec.structs.asdict(counts.get(each.id) or api.GuardCounts()),
            "title": each.record.title,
        }
        for each in lessons
    ]
    if as_json:
        console.print_json({"lessons": rows})
    elif rows:
        names = [name for name in rows[0] if name != "source_id"]
        console.print_table(
            [[row[name] for name in names] for row in rows], [*map(str.title, names)]
        )
    else:
        console.say("No lesson has a guard. `afterwit demo` loads some.")


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _line(text: str) -> str:
    return " ".join(text.split())
