"""A Markdown document becomes one draft, one for each of its entries, or none."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from msgspec import structs

from afterwit.exchange.drafts import Draft, Findings, Omission, ReadOptions
from afterwit.exchange.readers import limits
from afterwit.exchange.readers.dates import find_date, parse_date
from afterwit.exchange.readers.markdown import vocabulary
from afterwit.exchange.readers.markdown.entries import (
    entries,
    has_answer,
    listed_rules,
    names_collection,
)
from afterwit.exchange.readers.markdown.front_matter import FrontMatter, split_front_matter
from afterwit.exchange.readers.markdown.outline import Block, Section, outline
from afterwit.exchange.readers.markdown.pages import page_kind
from afterwit.exchange.readers.markdown.parts import Parts
from afterwit.exchange.readers.markdown.statements import excerpt, statements
from afterwit.exchange.readers.rows import split_tags
from afterwit.exchange.readers.text import TITLE_CHARACTERS, plain_words, shorten, text_of

_DATE_FIELDS = ("date", "incident date", "date of incident", "occurred", "created", "when")
_NUMBERING = re.compile(r"^(?:\d{1,3}[.)]|Q\d*[:.]|(?:Problem|Issue|Lesson)(?: \d+)?:)\s+")
_NO_FAILURE = "it describes no failure, cause or remedy"


def read_document(path: Path, options: ReadOptions) -> Findings:
    limits.refuse_larger(path, limits.DOCUMENT_BYTES, "a document")
    front, body = split_front_matter(text_of(path))
    page = _page(outline(body))
    title = front.text("title") or page.heading or re.sub(r"[-_]+", " ", path.stem)
    if front.values("afterwit id"):
        yield Omission("it is a Markdown export of Afterwit. Import the JSON Lines export instead")
        return
    kind = page_kind(path, title, page, front)
    if kind == "template":
        yield Omission("it is a template: its parts are placeholders, not an account")
    elif kind == "account":
        yield _account(path, title, page, front, options)
    else:
        # A manual that is about something else may still have a Troubleshooting section.
        pages = [page] if kind != "unrelated" else list(_collections_in(page))
        found = [entry for part in pages for entry in entries(part)]
        if kind == "collection" and not found and not _is_list(page):
            found = [replace(page, heading=title)]
        drafts = list(_entry_drafts(path, front, [*found, *_rules_beside(found, pages)], options))
        yield from drafts or [Omission(_NO_FAILURE)]


def _page(root: Section) -> Section:
    """The section under the document's title, or the root where there is no title."""
    if not root.children:
        return root
    first, *others = root.children
    if not others and (first.level == 1 or not vocabulary.named_role(first.heading)):
        return replace(first, blocks=root.blocks + first.blocks, source=_joined(root, first))
    # Some authors give the title and the parts the same level.
    parts_follow = all(vocabulary.hinted_role(other.heading) for other in others)
    if others and parts_follow and not vocabulary.named_role(first.heading) and not first.children:
        return replace(first, children=others, source=_joined(root, first))
    return root


def _joined(root: Section, first: Section) -> str:
    return f"{root.source}\n\n{first.source}".strip("\n")


def _collections_in(section: Section) -> Iterator[Section]:
    for child in section.children:
        if names_collection(child.heading):
            yield child
        else:
            yield from _collections_in(child)


def _is_list(section: Section) -> bool:
    kinds = Counter(block.kind for block in section.blocks)
    return kinds["item"] > kinds["paragraph"] and not section.children


def _rules_beside(found: list[Section], pages: list[Section]) -> list[Section]:
    """Pages, and parts such as "Rules", whose lists no entry has taken."""
    taken = {block.line for entry in found for block in entry.all_blocks()}
    return [
        rule
        for page in pages
        for section in page.walk()
        for rule in listed_rules(section)
        if rule.line not in taken and not re.fullmatch(r"\[.*\]\(.*\)", rule.source)
    ]


def _account(
    path: Path, title: str, page: Section, front: FrontMatter, options: ReadOptions
) -> Draft:
    parts = Parts(page)
    for name, text in front.items():
        role = vocabulary.named_role(name)
        # A short value, as in "root_cause: config_error", is a category and not a statement.
        if role == "symptom" or (role and len(text.split()) > 2 and not parts.blocks[role]):
            parts.blocks[role][:0] = [Block("item", line, 1) for line in text.split("\n")]
    draft = _draft(title, page, parts, front, options, instructs=False)
    dated = front.text(*_DATE_FIELDS) or parts.facts.keys() & _DATE_FIELDS
    header = "\n".join(f"{name}: {text}" for name, text in front.items() if " " in text)
    return structs.replace(
        draft,
        source_id=front.text("id") or path.stem,
        line=0,
        occurred=(draft.occurred if dated else None) or find_date(path.stem) or draft.occurred,
        text="\n\n".join(filter(None, [draft.text, header])),
    )


def _entry_drafts(
    path: Path, front: FrontMatter, found: list[Section], options: ReadOptions
) -> Iterator[Draft]:
    seen: Counter[str] = Counter()
    for entry in sorted(found, key=lambda entry: entry.line):
        is_group = _is_list(entry) and not has_answer(entry) and not _is_problem(entry)
        for section in listed_rules(entry) if is_group else [entry]:
            if draft := _entry_draft(section, front, options):
                slug = "-".join(plain_words(draft.title).split()[:10])
                seen[slug] += 1
                suffix = f"-{seen[slug]}" if seen[slug] > 1 else ""
                yield structs.replace(draft, source_id=f"{path.stem}#{slug}{suffix}")


def _is_problem(entry: Section) -> bool:
    """Whether a heading names one problem, so that a list under it is steps and not entries."""
    named = vocabulary.TROUBLE.search(entry.heading) or find_date(entry.heading)
    return bool(named) and not names_collection(entry.heading)


def _entry_draft(entry: Section, front: FrontMatter, options: ReadOptions) -> Draft | None:
    text = f"{entry.heading}\n{entry.full_text()}"
    is_rule = vocabulary.IS_RULE.search(f"{entry.heading}\n{entry.prose()}")
    if not entry.all_blocks() or not entry.heading:
        return None
    if not (has_answer(entry) or is_rule or vocabulary.TROUBLE.search(text)):
        return None
    title = _NUMBERING.sub("", entry.heading)
    draft = _draft(title, entry, Parts(entry), front, options, instructs=True)
    # On such pages the heading is often the error message itself.
    if vocabulary.TROUBLE.search(title) and title not in draft.error:
        below = "" if draft.error == draft.rule else draft.error
        draft = structs.replace(draft, error=f"{title}\n{below}".strip())
    if not draft.rule and vocabulary.IS_RULE.search(title):
        return structs.replace(draft, rule=title)
    if is_rule and len(entry.all_blocks()) == 1 and not has_answer(entry):
        return structs.replace(draft, rule=excerpt(entry.blocks))
    return draft


def _draft(
    title: str,
    section: Section,
    parts: Parts,
    front: FrontMatter,
    options: ReadOptions,
    *,
    instructs: bool,
) -> Draft:
    stated = statements(parts, instructs=instructs)
    facts = parts.facts
    dates = [facts.get(name, "") for name in _DATE_FIELDS]
    dates = (
        [*dates, title, front.text(*_DATE_FIELDS)]
        if instructs
        else [front.text(*_DATE_FIELDS), *dates, title]
    )
    component = front.text("component", "service", "module", "system")
    return Draft(
        format="markdown",
        title=shorten(" ".join(title.split()), TITLE_CHARACTERS),
        line=section.line,
        url=front.text("url", "source url", "link"),
        occurred=next(filter(None, (_date_in(text, options) for text in dates)), None),
        text=section.full_text(),
        component=facts.get("component") or component or facts.get("service", ""),
        project=front.text("project"),
        tags=split_tags(f"{front.text('tags', 'labels', 'keywords')}\n{facts.get('tags', '')}"),
        **structs.asdict(stated),
    )


def _date_in(text: str, options: ReadOptions) -> datetime | None:
    if re.match(r"\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}", text):
        with suppress(ValueError):
            return parse_date(text, options.date_order)
    return find_date(text)
