"""What a record's text states, in its own words: the symptom, the cause and the remedy."""

import re
from collections.abc import Iterable
from itertools import pairwise

from msgspec import Struct

from afterwit.exchange.readers.markdown import vocabulary
from afterwit.exchange.readers.markdown.outline import Block, plain, table_rows, without_item_mark
from afterwit.exchange.readers.markdown.parts import Parts
from afterwit.exchange.readers.text import sentences, shorten

# These fields are for reading at a glance. The whole document is kept beside them.
_FIELD_CHARACTERS = 1200
_RULE_CHARACTERS = 600
_SENTENCES = 2


class Statements(Struct, frozen=True):
    error: str
    cause: str
    rule: str
    prevention: str
    verification: str


def statements(parts: Parts, *, instructs: bool) -> Statements:
    """With `instructs`, as on a troubleshooting page, a bare instruction counts as a remedy."""
    blocks = parts.blocks
    opening = blocks["symptom"] or blocks["summary"] or blocks[None][:2] or blocks["went wrong"]
    story = _sentences(blocks["summary"] + blocks["symptom"] + blocks["went wrong"] + blocks[None])
    asides = _sentences(blocks["aside"])
    telling = [text for text in story if not vocabulary.TELLS_EFFECT.match(text)]
    cause = _stated(blocks["cause"])
    if not blocks["cause"]:
        cause = (
            _saying(vocabulary.STATES_CAUSE, telling)
            or _before_effect(story)
            or _saying(vocabulary.EXPLAINS, list(filter(vocabulary.TROUBLE.search, story)))
            or _saying(vocabulary.STATES_CAUSE, asides)
        )
    lesson = _stated(blocks["lesson"], _RULE_CHARACTERS)
    remedy = _stated(blocks["remedy"])
    if not blocks["remedy"] and not lesson:
        # "Root cause and resolution" is one heading for both.
        remedy = _saying(vocabulary.STATES_REMEDY, _sentences(blocks["cause"]) + story)
        if instructs and not remedy:
            remedy = _instructions(blocks[None] + blocks["symptom"][1:] + blocks["cause"])
    actions = [
        action
        for action in _listed(blocks["prevention"])
        if not vocabulary.ONLY_ASKS.match(without_item_mark(action.text))
    ]
    prevention = _stated(actions)
    # That heading may only describe the failure, so it makes no lesson by itself.
    if not cause and (lesson or remedy or prevention) and opening is not blocks["went wrong"]:
        cause = _stated(blocks["went wrong"])
    if lesson and remedy:
        prevention = "\n\n".join(filter(None, [remedy, prevention]))
    return Statements(
        error=excerpt(opening),
        cause=cause,
        rule=lesson or remedy or _stated(actions[:1], _RULE_CHARACTERS),
        prevention=prevention,
        verification=_stated(blocks["verification"]),
    )


def excerpt(blocks: Iterable[Block], limit: int = _FIELD_CHARACTERS) -> str:
    """As many whole blocks as fit, as plain text."""
    text = ""
    for block in blocks:
        piece = _readable(block)
        if text and len(text) + len(piece) > limit and not text.endswith(":"):
            break
        if piece:
            text += ("\n" if block.kind == "item" else "\n\n") + piece
    return shorten(text.strip(), limit)


def _readable(block: Block) -> str:
    if block.kind == "code":
        return block.text
    if block.kind == "table":
        return "\n".join("- " + "; ".join(filter(None, row)) for row in table_rows(block)[1:])
    if "```" in block.text:
        return re.sub(r"(?m)^[ \t]*```.*\n?", "", block.text)
    return " ".join(plain(block.text).split())


def _stated(blocks: list[Block], limit: int = _FIELD_CHARACTERS) -> str:
    """A section's text, unless all it says is "TBD" or "still unknown"."""
    said = [b for b in blocks if not vocabulary.SAYS_NOTHING.fullmatch(without_item_mark(b.text))]
    if len(said) > 1 and said[0].kind == "code" and said[0].text.count("\n") > 10:
        said = said[1:]  # a long listing would crowd out the words that explain it
    text = excerpt(said, limit)
    if "\n" not in text:
        text = without_item_mark(text)
    first = sentences(text)[0]
    doubt = vocabulary.DOUBTS.search(first)
    # "An unknown host key made ssh prompt" is a cause. "The cause is unknown." is not.
    is_open = doubt and (" " in doubt[0] or not re.match(r" \w", first[doubt.end() :]))
    return "" if is_open and len(text) < 300 else text


def _listed(blocks: list[Block]) -> list[Block]:
    """Action items without the template's introduction, which authors often leave in."""
    items = [block for block in blocks if block.kind == "item"]
    return items if len(items) * 2 >= len(blocks) else blocks


def _sentences(blocks: list[Block]) -> list[str]:
    prose = (block for block in blocks if block.kind in ("paragraph", "item"))
    return [text for block in prose for text in sentences(plain(without_item_mark(block.text)))]


def _saying(cue: re.Pattern[str], candidates: list[str]) -> str:
    found = [
        text
        for text in candidates
        if cue.search(text) and not vocabulary.DOUBTS.search(text) and not text.endswith("?")
    ]
    return shorten(" ".join(found[:_SENTENCES]), _RULE_CHARACTERS)


def _before_effect(story: list[str]) -> str:
    for earlier, text in pairwise(story):
        if vocabulary.TELLS_EFFECT.match(text):
            return shorten(f"{earlier} {text}", _RULE_CHARACTERS)
    return ""


def _instructions(blocks: list[Block]) -> str:
    """The text from its first instruction on."""
    for position, block in enumerate(blocks):
        said = _sentences([block])
        for start, text in enumerate(said):
            if vocabulary.IS_INSTRUCTION.match(text) or vocabulary.IS_RULE.search(text):
                first = Block("paragraph", " ".join(said[start:]), block.line)
                return excerpt([first, *blocks[position + 1 :]], _RULE_CHARACTERS)
    return ""
