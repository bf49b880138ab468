"""A Markdown file as front matter and a tree of sections."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from afterwit.exchange.readers import limits

type BlockKind = Literal["paragraph", "item", "code", "table"]

_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": limits.NESTING})
_PARSER.enable("table").disable("inline")
_KINDS: dict[str, BlockKind] = {
    "paragraph_open": "paragraph",
    "blockquote_open": "paragraph",
    "list_item_open": "item",
    "fence": "code",
    "code_block": "code",
    "table_open": "table",
}
_ITEM_MARK = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+(?:\[[ xX]\]\s+)?")
_LINK = re.compile(r"!?\[([^\[\]\n]{0,300})\]\([^()\s]{0,1000}\)")
_EMPHASIS = re.compile(r"\*\*|(?<!\w)[*_](?=[^\s_*])|(?<=[^\s_*])[*_](?!\w)")
_TAG = re.compile(
    r"</?(?:a|b|i|p|br|em|strong|code|div|span|img|iframe|details|summary)\b[^<>]{0,1000}>"
)
_SUMMARY = re.compile(r"^\s*(?:<details[^<>]*>\s*)?<summary>(.{1,300}?)</summary>\s*$")
_FOLDED = re.compile(r'\?\?\?\+? \w+ "(.{1,300})"$')
_CALLOUT = re.compile(r"(?:!!!|\?\?\?\+?) \w+")
_HTML_HEADING = re.compile(r"^\s*<h([1-6])[^<>]*>(.{1,300}?)</h\1>\s*$")


@dataclass(frozen=True)
class Block:
    kind: BlockKind
    text: str
    line: int


@dataclass
class Section:
    heading: str
    level: int
    line: int
    blocks: list[Block] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)
    # The lines under the heading as they were written, without those of the children.
    source: str = ""

    def walk(self) -> Iterator["Section"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def all_blocks(self) -> list[Block]:
        return [block for section in self.walk() for block in section.blocks]

    def prose(self) -> str:
        return "\n".join(block.text for block in self.all_blocks() if block.kind != "code")

    def full_text(self) -> str:
        pieces = [self.source]
        for child in self.children:
            pieces += [f"{'#' * min(child.level, 6)} {child.heading}", child.full_text()]
        return "\n\n".join(filter(None, pieces))


def plain(markdown: str) -> str:
    """Text without link targets and emphasis. What is between backticks stays as it is."""
    pieces = re.split(r"(`[^`\n]{1,500}`)", _LINK.sub(r"\1", markdown))
    pieces[::2] = [_EMPHASIS.sub("", _TAG.sub("", piece)) for piece in pieces[::2]]
    return "".join(pieces).strip()


def outline(text: str) -> Section:
    """The root section, which has no heading. Lines count from 1."""
    lines = [_markdown_heading(line.rstrip()) for line in _without_comments(text).split("\n")]
    lines = list(_without_callouts(lines))
    root = Section("", 0, 0)
    path = [root]
    tokens = _PARSER.parse("\n".join(lines))
    marks = Counter(token.markup for token in tokens if token.type == "heading_open")
    body_start = 0
    for position, token in enumerate(tokens):
        if token.map is None or token.level != (1 if token.type == "list_item_open" else 0):
            continue
        start, end = token.map
        # Among "##" headings, "---" right under a line was meant as a divider.
        if token.type == "heading_open" and token.markup == "-" and marks["##"] >= marks["-"]:
            path[-1].blocks.append(Block("paragraph", "\n".join(lines[start : end - 1]), start + 1))
        elif token.type == "heading_open":
            path[-1].source = "\n".join(lines[body_start:start]).strip("\n")
            body_start = end
            heading = re.sub(r"\{#[\w-]+\}$", "", tokens[position + 1].content)
            section = Section(" ".join(plain(heading).split()), int(token.tag[1]), start + 1)
            while path[-1].level >= section.level:
                path.pop()
            path[-1].children.append(section)
            path.append(section)
        elif token.type in _KINDS:
            path[-1].blocks.append(_block(token, lines[start:end], start + 1))
    path[-1].source = "\n".join(lines[body_start:]).strip("\n")
    return root


def without_item_mark(text: str) -> str:
    mark = _ITEM_MARK.match(text)
    return text[mark.end() :] if mark else text


def table_rows(block: Block) -> list[list[str]]:
    lines = block.text.split("\n")
    rows = [re.split(r"(?<!\\)\|", line.strip().strip("|")) for line in lines[:1] + lines[2:]]
    return [[plain(cell).replace("\\|", "|") for cell in row] for row in rows]


def _block(token: Token, lines: list[str], line: int) -> Block:
    kind = _KINDS[token.type]
    if kind == "code":
        return Block(kind, token.content.strip("\n"), line)
    if token.type == "blockquote_open":
        lines = [text.lstrip("> ") for text in lines]
    return Block(kind, "\n".join(lines).strip(), line)


def _without_comments(text: str) -> str:
    """Blank out HTML comments, in which templates keep their instructions."""
    first, *rest = text.split("<!--")
    pieces = [first]
    for piece in rest:
        comment, closed, after = piece.partition("-->")
        pieces.append("\n" * comment.count("\n") + after if closed else "<!--" + piece)
    return "".join(pieces)


def _without_callouts(lines: list[str]) -> Iterator[str]:
    """MkDocs indents the text of a note or a folded question, which would make it code."""
    is_inside = False
    for line in lines:
        if _CALLOUT.match(line):
            is_inside = True
            yield f"##### {folded[1]}" if (folded := _FOLDED.match(line)) else ""
            continue
        is_inside = is_inside and (not line or line.startswith("    "))
        yield line[4:] if is_inside else line


def _markdown_heading(line: str) -> str:
    if "</" in line and len(line) < 500:
        if heading := _HTML_HEADING.match(line):
            return f"{'#' * int(heading[1])} {heading[2]}"
        if summary := _SUMMARY.match(line):
            return f"##### {summary[1]}"
    return line
