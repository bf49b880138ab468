"""Which column of a table, or key of a JSON object, plays which role."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import fmean

from afterwit.exchange.findings import ColumnRole
from afterwit.exchange.readers.glossary import english_words
from afterwit.model.errors import BadInput

# The names that trackers and people give to each role, the most telling first.
_NAMES: dict[ColumnRole, str] = {
    "id": "issue id, bug id, id, source id, issue key, key, number, identifier, ticket, ticket id,"
    "ticket no, ticket number, incident id, incident no, incident number, work item id, case id,"
    "reference, ref, no, nr, iid",
    "key": "issue key, key, identifier, iid, number",
    "title": "title, summary, short desc, short description, subject, headline, name, issue,"
    "problem, incident, titel, zusammenfassung, betreff, titre, resume, titulo, resumen, asunto",
    "description": "description, body, details, detail, long desc, text, content, what happened,"
    "steps to reproduce, repro steps, notes, beschreibung, descripcion",
    "error": "error, error message, symptom, symptoms, stack trace, traceback, exception, message,"
    "fehler, fehlermeldung, erreur",
    "cause": "cause, root cause, why, rca, diagnosis, ursache, causa",
    "rule": "rule, lesson, lessons learned, lesson learned, fix, solution, remedy, workaround,"
    "remediation, corrective action, action taken, resolution notes, close notes, resolution,"
    "losung, solucion",
    "prevention": "prevention, preventive action, action items, follow up, next steps",
    "verification": "verification, how to verify, validation",
    "cues": "cues",
    "guards": "guards",
    "component": "component, component s, components, module, service, system, area, subsystem,"
    "team, category, komponente",
    "project": "project, project name, product, project key, repository, projekt",
    "tags": "tags, labels, keywords, label, tag",
    "status": "status, bug status, state",
    "resolution": "resolution, state reason, close code, resolution code, resolved reason",
    "priority": "severity, bug severity, priority, sev, urgency, prioritat, priorite, prioridad",
    "created": "created, created at, creation time, creation ts, opened, opendate, date, reported,"
    "occurred, when, timestamp, started, erstellt, datum, fecha",
    "url": "url, html url, web url, link, permalink",
}
ROLE_NAMES = {role: re.split(r", ?", names) for role, names in _NAMES.items()}
_KNOWN = {name for names in ROLE_NAMES.values() for name in names}
# A header is about its last word: "Suggested fix" is a fix, and "Fix version" is a version.
_LAST = (
    r"(?: (?:it|this|happened|applied|used|taken|learned|learnt|analysis|description|details?"
    r"|notes?|summary|text|steps|plan|measures?|actions?|recurrence|again|if any|if known))*$"
)
_BEGAN = r"\b(?:creat|open|report|rais|logg|occur|submit|detect|found|incident|outage|event)"
# A longer header plays a role when it holds one of these: "Suspected root cause".
_WITHIN: dict[ColumnRole, str] = {
    "id": r" (id|key|no|nr|number|ref)$",
    "title": r"\b(title|summary|subject|headline)\b|^what (broke|failed|went wrong)",
    "description": r"^(?!project |.*\b(?:fix|solution|cause)\b)"
    r".*\b(description|details|happened|narrative)\b",
    "error": r"\b(error|symptoms?)\b",
    "cause": rf"\bwhy\b|\bcauses?(?: of .*)?{_LAST}",
    "rule": r"^(?!.*\b(?:failed|rejected|attempted|tried|to fix$)).*"
    rf"\b(fix|fixed|solution|solved|remedy|workaround|lessons?|what we did){_LAST}"
    r"|^how to fix$",
    "prevention": rf"\bprevent\w*{_LAST}",
    "component": r"\b(component|service|system|module)\b",
    "created": rf"^(?=.*{_BEGAN})(?!.*\b(?:to|due|end\w*|clos\w+|resol\w+|last)\b)"
    r".*\b(on|at|date|time|utc)\b|^date (time|utc)$",
}
# "Fixed" in a Resolution column and "Config" under Root cause are categories, not statements.
_STATEMENT_ROLES: tuple[ColumnRole, ...] = ("cause", "rule", "prevention")
_STATEMENT_WORDS = 3
_CATEGORY_WORDS = 5
_TERSE_WORDS = 1.5
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_\u3040-\u9fff]+")
_VERDICT = re.compile(
    r"(?i)(?:not an? |won.?t |can(?:not|.?t) |(?:work\w+ )?as (?:designed|intended|expected)"
    r"|works for me|duplicate of|no longer |out of scope|unable to repro"
    r"|(?:fixed|resolved|done|closed) [(-])"
)


@lru_cache(maxsize=4096)
def column_name(header: str) -> str:
    unwrapped = re.sub(r"(?i)^custom field \((.*)\)$", r"\1", header.strip()[:200])
    words = english_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unwrapped))
    return "number" if unwrapped == "#" else words


def known_names(cells: Sequence[str]) -> int:
    return len({column_name(cell) for cell in cells} & _KNOWN)


def guess_columns(
    samples: Mapping[str, Sequence[str]], chosen: Mapping[ColumnRole, str]
) -> dict[ColumnRole, str]:
    """A header for each role, given every header's first values and what a person chose."""
    columns = {role: _find(header, samples) for role, header in chosen.items()}
    names = {header: column_name(header) for header in samples}

    def offer(role: ColumnRole, headers: list[str]) -> None:
        for header in headers:
            if role not in columns and header not in columns.values():
                columns[role] = header

    for role, known in ROLE_NAMES.items():
        exact = [h for name in known for h in names if names[h] == name]
        offer(role, [h for h in exact if names[h] == role or _suits(role, samples[h])])
    for role, pattern in _WITHIN.items():
        near = [h for h in names if re.search(pattern, names[h])]
        offer(role, [h for h in near if _suits(role, samples[h])])
    # "Rotate logs" is a remedy where the header asks for one, and beside it "Log grew" is a cause.
    offer("rule", [h for h in names if _asks_for("rule", names[h]) and _is_terse(samples[h])])
    for role in ("cause", "prevention") if columns.get("rule") else ():
        offer(role, [h for h in names if _asks_for(role, names[h]) and _is_terse(samples[h])])
    if not columns.keys() & {"title", "description", "error", "rule"}:
        prose = [h for h in names if _mean_words(samples[h]) >= _STATEMENT_WORDS]
        prose.sort(key=lambda header: _mean_words(samples[header]))
        offer("title", prose)
        offer("description", prose[::-1])
    return {role: header for role, header in columns.items() if header}


def _find(wanted: str, samples: Mapping[str, Sequence[str]]) -> str:
    if wanted in samples:
        return wanted
    for header in samples:
        if column_name(header) == column_name(wanted) and wanted:
            return header
    if wanted:
        raise BadInput(f"it has no column “{wanted}”. Its columns are: {', '.join(samples)}.")
    return ""


def _asks_for(role: ColumnRole, name: str) -> bool:
    return name in ROLE_NAMES[role] and name != "resolution"


def is_verdict(value: str) -> bool:
    """Whether it says how a ticket was closed, and not what was done."""
    words = len(_WORD.findall(value[:500]))
    return words < _STATEMENT_WORDS or (words <= _CATEGORY_WORDS and bool(_VERDICT.match(value)))


def _is_terse(values: Sequence[str]) -> bool:
    """Short, but written for each row and not picked from a list."""
    said = [value for value in values if value and not _VERDICT.match(value)]
    return _mean_words(said) >= _TERSE_WORDS and len(set(said)) * 3 > len(said) * 2


def _suits(role: ColumnRole, values: Sequence[str]) -> bool:
    filled = [value for value in values if value]
    if role in _STATEMENT_ROLES:
        said = [value for value in filled if not _VERDICT.match(value)]
        is_picked = len(set(said)) * 3 <= len(said)
        return _mean_words(said) >= (_CATEGORY_WORDS if is_picked else _STATEMENT_WORDS)
    if role in ("id", "key"):
        return bool(filled) and _mean_words(filled) < 2 and len(set(filled)) > len(filled) // 2
    return True


def _mean_words(values: Sequence[str]) -> float:
    counts = [len(_WORD.findall(value[:500])) for value in values if value]
    return fmean(counts) if counts else 0
