"""One HTML file that holds its own style, script and search, and may load nothing else."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from itertools import batched
from pathlib import Path
from typing import Any

from afterwit.exchange.writers.destination import new_file
from afterwit.exchange.writers.html_text import line, prose, verbatim
from afterwit.exchange.writers.site_content import Content, date_of
from afterwit.model.environments import describe_environment
from afterwit.model.nodes import Failure
from afterwit.model.past_fixes import past_fix
from afterwit.model.progress import Progress
from afterwit.model.records import Stored
from afterwit.store.evidence import assess_lessons
from afterwit.store.store import Store
from afterwit.text.cleaning import for_xml
from afterwit.text.days import day

PAGE_START = '<!doctype html>\n<html lang="en" data-afterwit-export="1">'
_MOST_FAILURES = 5
_BATCH = 500
_SECTIONS = {
    "error": "The error",
    "expectation": "What was expected",
    "cause": "Why it happens",
    "impact": "What it cost",
    "prevention": "How to prevent it",
    "verification": "How to check",
    "applicability": "Applies to",
    "counterexamples": "Does not apply to",
}
_STATES = {
    "approved": ("good", "Approved"),
    "proposed": ("unsure", "Proposed"),
    "stale": ("unsure", "May be outdated"),
    "superseded": ("bad", "Replaced"),
    "retired": ("bad", "Retired"),
}
_FINDER = """<nav hidden aria-label="Records">
<input type="search" placeholder="Search, or paste an error" aria-label="Search" autocomplete="off">
<div class="filters">
<select name="kind" aria-label="Kind"><option value="">Everything</option></select>
<select name="component" aria-label="Component"><option value="">All components</option></select>
</div>
<p role="status"></p><ol></ol>
</nav>"""


def write_site(store: Store, path: Path, content: Content, progress: Progress) -> None:
    records, team = content.records, store.roster().name
    is_site = len(records) != 1
    name = f"{team}: lessons learned" if team else "Lessons learned"
    style, script = _asset("site.css"), _asset("site.js") if is_site and records else ""
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_hash(style)}"
    policy += f"; script-src {_hash(script)}" if script else ""
    counts = Counter(stored.kind for stored in records) if is_site else Counter()
    facts = [f"{count:,} {kind}{'s' * (count != 1)}" for kind, count in counts.items()]
    with new_file(path) as file:
        file.write(
            f'{PAGE_START}\n<head>\n<meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            '<meta name="robots" content="noindex">\n'
            f"<title>{for_xml(name if is_site else records[0].record.title or name)}</title>\n"
            f"<style>{style}</style>\n{f'<script>{script}</script>' if script else ''}\n"
            f"</head>\n<body>\n<header><strong>{for_xml(name)}</strong><span>"
            f"{' · '.join([*facts, f'exported from Afterwit on {day(store.now())}'])}"
            f"</span></header>\n{_FINDER if script else ''}\n<main>\n"
        )
        file.write('<a class="back" href="#">← All records</a>\n' if script else "")
        for number, batch in enumerate(batched(records, _BATCH)):
            progress("Exporting", number * _BATCH, len(records))
            assessed = assess_lessons(store, [one for one in batch if one.kind == "lesson"])
            for stored in batch:
                is_verified = stored.id in assessed and assessed[stored.id].tier == "verified"
                file.writelines(_article(store, content, stored, is_verified=is_verified))
        file.write("" if records else '<p class="empty">There are no lessons here yet.</p>\n')
        file.write("</main>\n</body>\n</html>\n")


def _article(
    store: Store, content: Content, stored: Stored[Any], *, is_verified: bool
) -> Iterator[str]:
    record, is_lesson = stored.record, stored.kind == "lesson"
    badges = [_STATES.get(record.state, ("unsure", record.state))] if is_lesson else []
    badges += [("good", "Verified by a run")] * is_verified + [("", "Failure")] * (not is_lesson)
    facts = filter(None, (record.component, day(date_of(stored))))
    yield (
        f'<article id="{for_xml(stored.id)}" data-kind="{stored.kind}" '
        f'data-state="{getattr(record, "state", "")}" data-component="{for_xml(record.component)}">'
        '\n<p class="facts">'
        + "".join(f'<span class="badge {tone}">{words}</span> ' for tone, words in badges)
        + f"<span>{for_xml(' · '.join(facts))}</span></p>\n"
        f'<h1 dir="auto">{line(record.title) or "Untitled"}</h1>\n'
    )
    if is_lesson and record.rule:
        yield f'<div class="rule" dir="auto">{prose(record.rule)}</div>\n'
    elif is_lesson and (fix := past_fix(record)):
        yield f'<p class="summary">{for_xml(fix.summary)}</p>\n'
    for name, heading in _SECTIONS.items():
        if (text := getattr(record, name, "")).strip():
            yield f"<h2>{heading}</h2>\n{verbatim(text) if name == 'error' else _text(text)}\n"
    if is_lesson:
        yield from _behind(stored, content.failures_behind(store, stored))
    elif record.description.strip():
        yield f"<h2>What happened</h2>\n{_text(record.description)}\n"
    yield f"<dl>{''.join(_details(stored))}</dl>\n</article>\n"


def _behind(lesson: Stored[Any], failures: list[Stored[Failure]]) -> Iterator[str]:
    """What the lesson came from, without what its page has said already."""
    said = {"", lesson.record.error.strip(), lesson.record.title.strip()}
    told = []
    for stored in sorted(failures, key=date_of, reverse=True)[:_MOST_FAILURES]:
        failure = stored.record
        parts = ((verbatim, failure.error), (_text, failure.description), (_text, failure.impact))
        body = "".join(show(text) for show, text in parts if text.strip() not in said)
        said |= {text.strip() for _, text in parts}
        if body or len(failures) > 1:
            title = f"{line(failure.title) or 'A failure'} <time>{day(date_of(stored))}</time>"
            told.append(_folded(title, body) if body else f'<p class="brief">{title}</p>\n')
    if lesson.record.description.strip() not in said:
        told.append(_folded("The full text", _text(lesson.record.description)))
    if told:
        yield f"<h2>Where it came from</h2>\n{''.join(told)}"
    if (earlier := len(failures) - _MOST_FAILURES) > 0:
        yield f'<p class="brief">And {earlier:,} earlier.</p>\n'


def _details(stored: Stored[Any]) -> Iterator[str]:
    record = stored.record
    versions = getattr(record, "versions", {})
    rows = [
        *getattr(record, "details", {}).items(),
        ("Only in" if stored.kind == "lesson" else "Project", record.project),
        ("Versions", ", ".join(f"{tool} {limits}" for tool, limits in versions.items())),
        ("Environment", describe_environment(seen) if (seen := _environment(record)) else ""),
        ("Tags", ", ".join(record.tags)),
        ("Owner", getattr(record, "owner", "")),
        ("Source", _without_folders(record.source)),
        ("ID", " · ".join(filter(None, (_without_folders(record.source_id), stored.id)))),
    ]
    return (f"<dt>{for_xml(name)}</dt><dd>{for_xml(text)}</dd>\n" for name, text in rows if text)


def _environment(record: object) -> dict[str, str]:
    return getattr(record, "environment", {})


def _without_folders(source: str) -> str:
    """A path on the exporter's disk tells the reader nothing but its owner's name."""
    return re.sub(r"\A(?:[/~]|\w:\\|\\\\).*[/\\]", "", source)


def _text(text: str) -> str:
    return f'<div class="text" dir="auto">{prose(text)}</div>'


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n{body}</details>\n"


def _asset(name: str) -> str:
    return (files("afterwit_resources") / "site" / name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
