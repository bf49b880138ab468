"""Pages that hold many entries: under headings, in a list, or in the rows of a table."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from afterwit.exchange.readers.markdown.outline import (
    Block,
    Section,
    plain,
    table_rows,
    without_item_mark,
)
from afterwit.exchange.readers.markdown.parts import Parts, label_role, labelled_pieces
from afterwit.exchange.readers.markdown.vocabulary import (
    TROUBLE,
    Role,
    hinted_role,
    named_role,
)
from afterwit.exchange.readers.text import plain_words, title_from

_TEACHES = re.compile(r"\b(?:gotchas|pitfalls|learnings|lessons|mistakes)\b(?!.* from )|^rules$")
_LISTS_PROBLEMS = re.compile(
    r"\b(?:troubleshoot\w*|fehlerbehebung|solucion de problemas"
    r"|(?:common|known|frequent|typical|recurring)(?: \w+)? (?:problems|issues|errors|failures))\b"
    r"|^debugging(?: guide| tips)?$|\bthings go wrong$"
)
_LISTS_QUESTIONS = re.compile(r"\b(?:faqs?|frequently asked)\b")
_CATEGORY = re.compile(r"(?i)\b(?:troubleshoot\w*|problems|issues|errors|failures|mistakes)\b")
_ANSWERS: set[Role] = {"cause", "remedy", "lesson", "prevention"}
_INTRODUCTION_WORDS = 15
_BOLD_START = re.compile(r"(?:\*\*|__)(.{3,200}?)(?:\*\*|__)[\s:.—–-]*", re.DOTALL)


def teaches(heading: str) -> bool:
    """Whether each item under this heading is meant as a lesson."""
    return bool(_TEACHES.search(plain_words(heading)))


def lists_problems(heading: str) -> bool:
    return bool(_LISTS_PROBLEMS.search(plain_words(heading))) and not names_one_problem(heading)


def names_collection(heading: str) -> bool:
    asks = _LISTS_QUESTIONS.search(plain_words(heading))
    return teaches(heading) or lists_problems(heading) or bool(asks)


def names_category(heading: str) -> bool:
    """As "Build errors" does."""
    return bool(_CATEGORY.search(heading)) and not names_one_problem(heading)


def names_one_problem(heading: str) -> bool:
    return bool(TROUBLE.search(_CATEGORY.sub("", heading)))


def has_answer(section: Section) -> bool:
    return bool(Parts(section, by_hints=False).roles() & _ANSWERS)


def repeats_its_parts(page: Section) -> bool:
    """Whether the page gives a cause or a remedy again and again, each time for another problem."""
    innermost = [s for s in entries(page) if s.line != page.line]
    answered = sum(map(has_answer, innermost))
    return answered > 1 and answered * 3 >= len(innermost)


def entries(section: Section, *, is_page: bool = True) -> Iterator[Section]:
    """The innermost sections that are each about one thing."""
    if len(runs := _runs(section)) > 1:
        yield from runs
        return
    own = replace(section, children=[])
    introduced = len(own.prose().split()) >= _INTRODUCTION_WORDS and not is_page
    has_parts = any(not _topic(child) for child in section.children if child.blocks)
    is_one_thing = introduced or (not is_page and (has_parts or names_one_problem(own.heading)))
    separate = []
    for child in section.children:
        # "Check the DNS" under a described problem is a step, not another problem.
        is_new = _troubles(child) - _troubles(section) or has_answer(child)
        is_step = is_one_thing and not is_new
        is_part = not _topic(child) or is_step or (not is_page and _continues(child, own))
        if is_part and not is_page:
            own.children.append(child)
        else:
            separate.append(child)
    loose = _loose_entries(own)
    if len(loose) > 1 or (loose and is_page):
        yield from loose
    elif not is_page and (not separate or is_one_thing or has_answer(own)):
        yield own
    for child in separate:
        yield from entries(child, is_page=not _topic(child))


def listed_rules(section: Section) -> Iterator[Section]:
    """Each item of the section's lists as an entry."""
    for block in section.blocks:
        if block.kind == "item":
            yield _entry([replace(block, kind="paragraph", text=without_item_mark(block.text))])


def _topic(section: Section) -> bool:
    return named_role(section.heading) is None


def _troubles(section: Section) -> set[str]:
    return {word.lower() for word in TROUBLE.findall(section.heading)}


def _continues(child: Section, parent: Section) -> bool:
    """Whether a heading such as "Fix on macOS" belongs to the problem above it."""
    answers = hinted_role(child.heading) in _ANSWERS and not TROUBLE.search(child.heading)
    return answers and not has_answer(child) and bool(parent.blocks or parent.children)


def _runs(section: Section) -> list[Section]:
    """Entries written flat: "Problem", "Solution", "Problem", "Solution" at one level."""
    leads = [label_role(child.heading.partition(":")[0]) for child in section.children]
    if sum(lead in _ANSWERS for lead in leads) < 2 or leads[0] in _ANSWERS:
        return []
    runs: list[Section] = []
    for child, lead in zip(section.children, leads, strict=True):
        if lead is None or (lead == "symptom" and (not runs or has_answer(runs[-1]))):
            heading = child.heading if _topic(child) else title_from(plain(child.prose()))
            runs.append(replace(child, heading=heading, children=list(child.children)))
        elif runs:
            runs[-1].children.append(child)
    repeated = Counter(lead for lead in leads if lead in _ANSWERS).most_common(1)[0][1] > 1
    return runs if repeated and sum(map(has_answer, runs)) > 1 else []


def _loose_entries(section: Section) -> list[Section]:
    """Entries without headings of their own."""
    tabled = [entry for block in section.blocks for entry in _table_entries(block)]
    items = [entry for entry in listed_rules(section) if _is_whole(entry)]
    return tabled or (items if len(items) > 1 else _paragraph_entries(section))


def _is_whole(entry: Section) -> bool:
    """Whether a list item has both a problem and its answer, and is not just "Fix: ..."."""
    parts = Parts(entry)
    return bool(parts.roles() & _ANSWERS and (parts.blocks[None] or parts.blocks["symptom"]))


def _table_entries(block: Block) -> Iterator[Section]:
    if block.kind != "table":
        return
    header, *rows = table_rows(block)
    roles = [hinted_role(cell) for cell in header]
    if not _ANSWERS.intersection(roles) or not {"symptom", "summary"}.intersection(roles):
        return
    subject = roles.index("symptom" if "symptom" in roles else "summary")
    for line, row in enumerate(rows, block.line + 2):
        cells = list(zip(header, row, strict=False))
        if subject < len(cells):
            entry = Section(title_from(row[subject]), 6, line)
            entry.children = [
                Section(name, 7, line, [Block("paragraph", text, line)], source=text)
                for name, text in cells
                if text
            ]
            yield entry


def _paragraph_entries(section: Section) -> list[Section]:
    """Entries that each start with "Problem:", "Q:" or a line in bold."""
    groups: list[list[Block]] = []
    answered = False
    for block in section.blocks:
        labels = [label_role(label) for label, _ in labelled_pieces(block)]
        is_title = labels[0] is None and _BOLD_START.fullmatch(block.text.partition("\n")[0])
        opens = labels[0] == "symptom" and (answered or not groups)
        if opens or (is_title and block.kind == "paragraph"):
            groups.append([])
            answered = False
        if groups:
            groups[-1].append(block)
            answered = answered or bool(_ANSWERS.intersection(labels))
    found = [_entry(group) for group in groups]
    about_trouble = [entry for entry in found if has_answer(entry) or TROUBLE.search(entry.heading)]
    enough = 1 if names_category(section.heading) else 2
    return found if len(found) > 1 and len(about_trouble) >= enough else []


def _entry(blocks: list[Block]) -> Section:
    label, first = next(labelled_pieces(blocks[0]))
    bold = None if label else _BOLD_START.match(first.text)
    heading = plain(bold[1]).rstrip(":") if bold else " ".join(plain(first.text).split())
    source = "\n\n".join(block.text for block in blocks)
    return Section(title_from(heading), 6, blocks[0].line, blocks, source=source)
