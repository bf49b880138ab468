"""The text of one record, sorted by the role that its headings and labels give it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from afterwit.exchange.readers.glossary import english_words
from afterwit.exchange.readers.markdown.outline import (
    Block,
    Section,
    plain,
    table_rows,
    without_item_mark,
)
from afterwit.exchange.readers.markdown.vocabulary import Role, hinted_role, named_role

_LABEL = re.compile(
    r"[^\w*`]{0,4}(?:(?:\*\*|__)(?P<bold>[^*_\n]{1,60})(?:\*\*|__)\s*[:\uff1a.—–-]?"
    r"|[*_]?(?P<bare>[^\W\d][\w /'’;-]{0,40})[*_]?(?::[*_]?(?=\s|$)|\uff1a))\s*"
)
_FACTS = {"date", "incident date", "date of incident", "when", "tags", "component", "service"}
_SHORT_LABELS: dict[str, Role] = {"q": "symptom", "a": "remedy"}


class Parts:
    """Blocks by role, `None` for text without one, and facts such as "Date: 2024-01-31"."""

    def __init__(self, section: Section, *, by_hints: bool = True) -> None:
        """Without `by_hints`, only a heading that names a role and nothing else gives one."""
        self._heading_role = hinted_role if by_hints else named_role
        self.blocks: defaultdict[Role | None, list[Block]] = defaultdict(list)
        self.facts: dict[str, str] = {}
        self._sort(section, None)

    def roles(self) -> set[Role]:
        return {role for role, blocks in self.blocks.items() if role and blocks}

    def _sort(self, section: Section, inherited: Role | None) -> None:
        role = inherited
        in_list = False
        for block in section.blocks:
            for label, piece in labelled_pieces(block):
                if english_words(label) in _FACTS:
                    self.facts.setdefault(english_words(label), plain(piece.text))
                    continue
                # A label in a list covers its item only. Any other runs on until the next label.
                if label:
                    role, in_list = label_role(label), block.kind != "paragraph"
                elif in_list and block.kind != "code":
                    role, in_list = inherited, False
                if piece.text:
                    self.blocks[role].append(piece)
                # "Status: resolved" says nothing about the paragraphs after it.
                if label and piece.text and role == "aside":
                    role = inherited
        for child in section.children:
            self._sort(child, self._role_below(inherited, child.heading))

    def _role_below(self, parent: Role | None, heading: str) -> Role | None:
        if parent is None:
            return self._heading_role(heading)
        # Under "Action items", "Error handling" is one of them. Under "Lessons learned", "What
        # went wrong" is about the response and not about the failure.
        role = named_role(heading) or parent
        return "aside" if (parent, role) == ("lesson", "went wrong") else role


def label_role(label: str) -> Role | None:
    return _SHORT_LABELS.get(english_words(label)) or named_role(label)


def labelled_pieces(block: Block) -> Iterator[tuple[str, Block]]:
    """A block, cut wherever a line starts with a label such as "**Cause:**"."""
    if block.kind == "code":
        yield "", block
        return
    if block.kind == "table":
        rows = table_rows(block)
        pairs = [row for row in rows if len(row) == 2 and _is_label(row[0])]
        if len(pairs) * 2 < len(rows) or all(label_role(cell) for cell in rows[0]):
            yield "", block
        else:
            yield from ((name, Block("paragraph", value, block.line)) for name, value in pairs)
        return
    label, lines = "", list[str]()
    kind = block.kind
    for line in _label_lines(block.text):
        text = without_item_mark(line).lstrip()
        match = _LABEL.match(text)
        name = (match["bold"] or match["bare"]) if match else ""
        if not match or not _is_label(name):
            lines.append(line)
            continue
        if label or lines:
            yield label, Block(kind, "\n".join(lines).strip(), block.line)
        label, lines, kind = name, [text[match.end() :]], "paragraph"
    yield label, Block(kind, "\n".join(lines).strip(), block.line)


def _label_lines(text: str) -> list[str]:
    """Lines, with one more wherever a label follows a sentence on the same line."""
    return re.split(
        r"\n|(?<=[.!?`]) (?=\*\*[^*\n]{1,30}(?::\*\*|\*\*:)|(?:Root cause|Cause|Fix|Solution): )",
        text,
    )


def _is_label(name: str) -> bool:
    return bool(label_role(name)) or english_words(name) in _FACTS
