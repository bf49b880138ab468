"""A record as Markdown, to read in a terminal or paste into a pull request."""

import json
from collections.abc import Iterator, Mapping

from afterwit.model.captures import Capture
from afterwit.model.guards import guards_as_text
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.past_fixes import past_fix
from afterwit.model.qualification import QUESTIONS
from afterwit.model.records import Stored
from afterwit.store.details import Chain, Details
from afterwit.text.cleaning import fenced, for_markdown
from afterwit.text.days import day

_SECTIONS = {
    "rule": "Rule",
    "cause": "Cause",
    "prevention": "Prevention",
    "verification": "Verification",
    "applicability": "Applies to",
    "counterexamples": "Does not apply to",
    "expectation": "Expected",
    "error": "Error",
    "description": "Description",
    "impact": "Impact",
    "change": "Recommended change",
    "command": "Command",
    "commands": "Commands",
    "diff": "Change",
    "output": "Output",
}
_VERBATIM = {"error", "command", "commands", "diff", "output"}


def as_markdown(details: Details) -> str:
    record = details.stored.record
    facts = " · ".join([*map(_one_line, _facts(details)), f"`{details.stored.id}`"])
    blocks = [f"# {_one_line(record.title or details.stored.id)}", facts]
    headings = _SECTIONS
    if isinstance(record, Lesson) and (fix := past_fix(record)):
        blocks.append(f"A past fix: commit `{fix.commit}` of {day(record.occurred_at)}.")
        headings = _SECTIONS | {"prevention": "The fix", "description": "Commit message"}
    for name, heading in headings.items():
        if text := getattr(record, name, "").strip():
            blocks += [f"## {heading}", fenced(text) if name in _VERBATIM else for_markdown(text)]
    if labelled := _labelled(record):
        blocks += ["## Details", "\n".join(f"- {fact}" for fact in labelled)]
    if cues := getattr(record, "cues", ()):
        blocks += ["## Cues", "\n".join(f"- {_one_line(cue)}" for cue in cues)]
    if guards := getattr(record, "guards", ()):
        blocks += ["## Guards", fenced(guards_as_text(guards))]
    if isinstance(record, Capture) and record.request:
        reasons = [f"- `{code}` {QUESTIONS.get(code, '')}".rstrip() for code in record.reason_codes]
        request = json.dumps(record.request, indent=2, ensure_ascii=False)
        blocks += ["## Why it is no lesson", "\n".join(reasons), "## Request", fenced(request)]
    evidence = [*map(_chain_line, details.chains), *map(_failure_line, details.failures)]
    if evidence:
        blocks += ["## Evidence", "\n".join(evidence)]
    if source := getattr(record, "source", ""):
        blocks.append(f"Source: {_one_line(source)}")
    return "\n\n".join(blocks) + "\n"


def _facts(details: Details) -> Iterator[str]:
    stored = details.stored
    yield stored.kind.capitalize()
    yield from filter(None, (getattr(stored.record, n, "") for n in ("component", "state")))
    if stored.kind == "lesson" and stored.record.project:
        yield f"only in {stored.record.project}"
    if weighed := details.assessment:
        yield f"{weighed.tier}, confidence {weighed.confidence:.0%}"
    if details.occurrences > 1:
        yield f"seen {details.occurrences} times"
    if environment := getattr(stored.record, "environment", None):
        yield _environment(environment)


def _chain_line(chain: Chain) -> str:
    outcome = chain.outcome.record
    line = f"- {'Supported' if chain.supports else 'Contradicted'} by: {_one_line(outcome.title)}"
    if chain.attempt:
        line += f", from the attempt “{_one_line(chain.attempt.record.title)}”"
    if chain.failure:
        line += f", after the failure “{_one_line(chain.failure.record.title)}”"
    environment = outcome.environment or (chain.attempt and chain.attempt.record.environment)
    return f"{line} ({_environment(environment)})" if environment else line


def _failure_line(failure: Stored[Failure]) -> str:
    when = f" on {day(failure.record.occurred_at)}" if failure.record.occurred_at else ""
    facts = "".join(f"\n  - {fact}" for fact in _labelled(failure.record) if failure.record.source)
    return f"- Failure{when}: {_one_line(failure.record.title)}{facts}"


def _labelled(record: object) -> list[str]:
    return [_one_line(f"{name}: {text}") for name, text in getattr(record, "details", {}).items()]


def _environment(environment: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in environment.items())


def _one_line(text: str) -> str:
    return for_markdown(" ".join(text.split()))
