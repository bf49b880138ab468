"""The entries of a troubleshooting page or an FAQ: each a heading with its whole answer."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from afterwit.exchange.readers.documents import labels
from afterwit.exchange.readers.documents.labels import PROBLEM, Account, heading_role, role_of
from afterwit.exchange.readers.documents.outline import Block, Section, plain, without_item_mark
from afterwit.exchange.readers.glossary import english_words
from afterwit.exchange.readers.text import title_from
from afterwit.text.masking import mask

_COLLECTION = re.compile(
    r"\b(?:trouble ?shoot\w*|faqs?|frequently asked|q a|gotchas|pitfalls|fehlerbehebung"
    r"|(?:common|known|frequent)(?: \w+)? (?:issue|problem|error|question|mistake)s)\b|常见问题"
)
_CATEGORY = re.compile(r"\b(?:issues|problems|errors|failures|questions|fixes|general|other)$")
_LISTS = re.compile(r"(?i)\b(?:debugging|problems|errors|issues|questions)\b")
_SHORT_SECTION = 4000
_NUMBERING = re.compile(r"^(?:\d{1,3}[.)]|Q\d*[:.]|(?:Question|Problem|Issue)(?: \d+)?:)\s+")
_STEP = re.compile(r"Step \d|\d+[.)] \w+ (?:\w+ )?(?:the|an?|all|your|for)\b")
_ASKED = re.compile(r"\W{0,5}(?:Q\d*|Question|Problem|Issue|Symptom)[:.]\s+(.+)")
_BOLD = re.compile(r"\*\*(.{3,300}?)\*\*[\s:–—-]*(.*)")
_ANSWERS: tuple[labels.Role, ...] = ("lesson", "fix", "response", "prevention")


class Entry(NamedTuple):
    title: str
    span: Section | Block
    text: str
    rule: str
    error: str = ""
    cause: str = ""
    prevention: str = ""


def entries_of(page: Section, name: str, *, is_incident: bool) -> list[Entry]:
    """None for an account of one failure. Unless a page is for answers, only a label makes one."""
    own = {heading_role(part.heading) for part in page.children} - {None, "aside"}
    topics = [part for part in _paired(page.children) if not heading_role(part.heading)]
    is_incident = is_incident or "retrospect" in own

    def most(fits: Callable[[Section], object], share: float) -> bool:
        return len(topics) > 1 and sum(map(bool, map(fits, topics))) >= share * len(topics)

    repeats, is_named_so = most(_labels_answer, 2 / 3), _names_collection(f"{name} {page.heading}")
    is_told = "cause" in own or own >= {"symptom", "fix"}
    is_one = "timeline" in own or (is_told and (not repeats or _states_one_problem(page)))
    if is_one and (is_incident or not is_named_so or len(topics) <= len(own) + 1):
        return []
    asks = not own and most(lambda topic: topic.heading.endswith("?"), 2 / 3)
    lists = _LISTS.search(page.heading) and most(lambda t: PROBLEM.search(t.heading), 1 / 3)
    if is_named_so or ((asks or lists) and not is_incident):
        return _answers(page)
    if repeats:
        # A closing checklist or summary is no failure, and stays with the page's own text.
        entries = _entries(page, is_whole=False)
        return [e for e in entries if e.rule or e.error or e.cause or PROBLEM.search(e.title)]
    # A manual that is about something else may still have a Troubleshooting section.
    return [] if is_incident or "symptom" in own else list(_within(page))


def _states_one_problem(page: Section) -> bool:
    """It opens with its only "Problem", so the headings that follow belong to that."""
    roles = [role_of(part.heading) for part in page.children]
    return roles.count("symptom") == 1 and all(roles[: roles.index("symptom")])


def _within(section: Section) -> Iterator[Entry]:
    yield from _rows(section)
    for child in section.children:
        yield from _answers(child) if _names_collection(child.heading) else _within(child)


def _answers(section: Section) -> list[Entry]:
    """A short Troubleshooting section that has no entries in it is one. Steps are no entries."""
    steps = [_STEP.match(p.heading) and not PROBLEM.search(p.heading) for p in section.children]
    if sum(map(bool, steps)) * 2 > len(steps) > 1:
        return []
    found = list(_entries(section, is_whole=True))
    return found or [_entry(section, is_whole=True)] * (0 < len(section.text()) < _SHORT_SECTION)


def _names_collection(name: str) -> bool:
    return bool(_COLLECTION.search(english_words(name[:300])))


def _entries(section: Section, *, is_whole: bool) -> Iterator[Entry]:
    yield from _rows(section)
    # Under "Login issues", bold lines are the options of one answer.
    is_list = section.level < 2 or _names_collection(section.heading)
    for opener in () if section.children else (_asked, _bold) if is_list else (_asked,):
        if len(found := section.split(opener)) > 1:
            yield from (_entry(part, is_whole) for part in found)
            return
    for child in _paired(section.children):
        role = heading_role(child.heading)
        is_part = role_of(child.heading) or role in ("detail", "rejected")
        if inner := list(_entries(child, is_whole=is_whole)) if _groups(child) else []:
            yield from inner
        elif child.text() and (not is_part or (role == "symptom" and child.children)):
            yield _entry(child, is_whole)


def _groups(section: Section) -> bool:
    """Whether a heading names a group of entries, rather than one with parts of its own."""
    heading = section.heading
    topics = [part for part in section.children if not heading_role(part.heading)]
    parts = {heading_role(part.heading) for part in section.children} - {None, "aside", "summary"}
    is_named_so = _names_collection(heading) or _CATEGORY.search(english_words(heading[:300]))
    if not section.children:
        is_table = any(block.kind == "table" for block in section.blocks)
        return bool(is_named_so or is_table or section.split(_asked)[1:]) and "?" not in heading
    if sum(topic.heading.endswith("?") for topic in topics) * 2 > len(topics) > 1:
        return True
    if (parts and len(parts) >= len(topics)) or heading.endswith("?"):
        return False
    problems = sum(bool(PROBLEM.search(t.heading)) or _labels_answer(t) for t in topics)
    if is_named_so or problems * 2 > len(topics) > 1:
        return True
    return not PROBLEM.search(heading) and (not section.blocks or problems > 0)


def _paired(sections: list[Section]) -> list[Section]:
    """Puts a "Solution" under the problem before it, where authors gave both one level."""
    paired: list[Section] = []
    for section in sections:
        if paired and role_of(section.heading) in ("cause", "fix", "response"):
            last = paired.pop()
            section = replace(last, end=section.end, children=[*last.children, section])
        paired.append(section)
    return paired


def _labels_answer(section: Section) -> bool:
    return not Account(section).roles.isdisjoint(_ANSWERS)


def _asked(line: str) -> tuple[str, str] | None:
    found = _ASKED.fullmatch(line.replace("*", ""))
    return (plain(found[1]), "") if found else None


def _bold(line: str) -> tuple[str, str] | None:
    item = without_item_mark(line)
    found = _BOLD.fullmatch(item) if not line[:1].isdigit() else None
    if not found or heading_role(found[1]) or (found[2] and item == line):
        return None
    return plain(found[1]).rstrip(":"), found[2]


def _entry(section: Section, is_whole: bool) -> Entry:
    account, text = Account(section), re.sub(r"^\**(?:A|Answer)\**:\**\s*", "", section.text())
    title = _NUMBERING.sub("", section.heading)
    if role_of(title) == "symptom":
        title = title_from(plain(mask(text[:1000])))
    rule, prevention = account.advice()
    # An entry may name only the symptom, or say under "Workaround" that there is none.
    is_open = not rule and not account.roles.isdisjoint(("fix", "symptom"))
    beside = section.text(account.sections("symptom", "fix", "aside")) if is_open else text
    if is_whole and "rejected" not in account.roles and labels.says_something(beside):
        rule, prevention = text, ""
    error, cause = account.stated("symptom"), account.stated("cause")
    return Entry(title, section, text, rule, error, "" if rule == text else cause, prevention)


def _rows(section: Section) -> Iterator[Entry]:
    for table in (block for block in section.blocks if block.kind == "table"):
        rows = section.rows(table)
        header = next(rows)[1]
        columns = {role_of(plain(cell)): at for at, cell in reversed(list(enumerate(header)))}
        for at, cells in rows if "symptom" in columns and columns.keys() & _ANSWERS else ():
            cell = {role: cells[i] for role, i in columns.items() if i < len(cells)}
            rule = next(
                filter(labels.says_something, (cell.get(role, "") for role in _ANSWERS)), ""
            )
            error, cause = cell.get("symptom", ""), cell.get("cause", "")
            told = (error, rule, cause) if rule else (error,)
            rest = [f"{h}: {c}" for h, c in zip(header, cells, strict=False) if c and c not in told]
            span = Block("table", table.start if at == table.start + 2 else at, at + 1)
            if title := title_from(plain(mask(error or rule))):
                yield Entry(title, span, "\n".join(rest), rule, error, cause)
