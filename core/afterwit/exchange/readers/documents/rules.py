"""The rules of an agent's rule file, each with the headings and lead-in that give it its sense."""

import re
from collections.abc import Iterator
from itertools import groupby

from afterwit.exchange.readers.documents.entries import Entry
from afterwit.exchange.readers.documents.labels import ORDER, heading_role, orders, says_something
from afterwit.exchange.readers.documents.outline import Block, Section, plain, without_item_mark
from afterwit.exchange.readers.glossary import english_words
from afterwit.exchange.readers.text import title_from
from afterwit.text.masking import mask

RULE_FILE = re.compile(
    r"/(?:AGENTS?|GEMINI|MEMORY|CONVENTIONS)(?:\.\w+)*$|(?i:\.mdc$|/(?:claude|agents)(?:\.\w+)+$"
    r"|(?:\.|/copilot-)instructions\.md$|/\.?(?:cursor|windsurf|cline)?rules(?:\.\w+)?$)"
    r"|/\.(?:(?:claude|cursor|windsurf|roo)/rules|clinerules)/"
)
_ORDERING_HEADING = re.compile(
    r"\b(?:always|never|dont|donts|do not|avoid|must|forbidden|prohibited|not to do|rules?"
    r"|gotchas|pitfalls|anti ?patterns|mistakes|lessons|learnings)\b|^dos?$"
)
_ADDS_NOTHING = re.compile(r"(?:(?:general|important|project|key) )?(?:rules|lessons.*|learnings)")
_POINTS_ON = re.compile(
    r"(?i)[:：]$|^[^.]{1,60}$|\b(?:these|following|below|listed)\b[^.]{0,100}\.?$"
)


def rules_in(page: Section) -> Iterator[Entry]:
    is_ordered = _announces_orders(page.heading)
    # "Rules for this repository" is a title, under which descriptions stand too.
    is_title = page.level == 1 and page.children and not is_ordered
    return _rules(page, [] if is_title else [page.heading[:300]], is_ordered and not page.children)


def _rules(section: Section, trail: list[str], is_ordered: bool) -> Iterator[Entry]:
    context = [heading for heading in trail if not _ADDS_NOTHING.fullmatch(english_words(heading))]
    for lead_in, first, last in _passages(section):
        text = section.source(first, last)
        text = without_item_mark(text) if first == last else text
        is_called_so = is_ordered or _announces_orders(lead_in) or ORDER.search(lead_in)
        if says_something(text) and (orders(text) or (is_called_so and first.kind != "paragraph")):
            sense = " › ".join(part.rstrip(":.") for part in (*context, lead_in) if part)
            end = "\n" if first.kind == "step" and first != last else "\n\n"
            opening = title_from(plain(mask(without_item_mark(text[:1000])).partition(end)[0]))
            rule, title = (f"{sense}: {each}" if sense else each for each in (text, opening))
            yield Entry(title, Block(first.kind, first.start, last.end), "", rule)
    for child in section.children:
        if heading_role(child.heading) != "aside":
            is_so = is_ordered or _announces_orders(child.heading)
            yield from _rules(child, [*trail, child.heading[:300]], is_so)


def _announces_orders(heading: str) -> bool:
    return bool(_ORDERING_HEADING.search(english_words(heading)))


def _passages(section: Section) -> Iterator[tuple[str, Block, Block]]:
    """Runs of blocks that make sense alone, each with the label that leads into it."""
    lead_in, run, was_listed = "", list[Block](), False
    groups = [(kind, list(blocks)) for kind, blocks in groupby(section.blocks, lambda b: b.kind)]
    lists = {blocks[0].start for kind, blocks in groups if kind in ("item", "step")}
    for kind, blocks in groups:
        if kind in ("code", "table"):
            run += blocks if run else []
        elif kind == "paragraph":
            lead_in, was_listed = "" if was_listed else lead_in, False
            for block in blocks:
                text = section.source(block)
                is_label = _is_label(text, above_list=bool(lists & {block.end, block.end + 1}))
                if run and (is_label or ORDER.match(plain(text[:200]))):
                    yield lead_in, run[0], run[-1]
                    run = []
                lead_in, run = (plain(text), run) if is_label else (lead_in, [*run, block])
        elif run and _POINTS_ON.search(last := plain(section.source(run[-1])[-500:])):
            # The list completes a sentence, so no item of it stands alone.
            yield lead_in, run[0], blocks[-1]
            lead_in, run, was_listed = last, [], True
        else:
            yield from [(lead_in, run[0], run[-1])] if run else ()
            is_procedure = kind == "step" and "rule" not in f"{section.heading} {lead_in}".lower()
            spans = [(blocks[0], blocks[-1])] if is_procedure else [(b, b) for b in blocks]
            yield from ((lead_in, *span) for span in spans)
            run, was_listed = [], True
    if run:
        yield lead_in, run[0], run[-1]


def _is_label(text: str, *, above_list: bool) -> bool:
    words = plain(text[:300])
    is_bold = re.fullmatch(r"\*\*[^*]+\*\*:?", text) and not words.endswith(".")
    # "Run it when you change:" is the start of a sentence, and "Never do these:" a label.
    most = 5 if is_bold or _announces_orders(words) else 3
    return len(words.split()) <= most and bool(is_bold or (above_list and words[-1:] != "."))
