"""Markdown and MDX as people write them: front matter apart, and site generators' markup undone."""

import re
import tomllib
from collections.abc import Iterator

import yaml

from afterwit.exchange.readers.text import is_unfilled, plain_words, tidy

_HEADER = re.compile(r"(?s)\s{0,20}(---|\+{3})[ \t]*\n(.{0,20000}?)\n(?:\1|\.{3})[ \t]*(?:\n|$)")
_SIMPLE_FIELD = re.compile(r"^([\w -]{1,40}):[ \t]+(.+)$", re.MULTILINE)
_FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?!.*`)|~{3,})")
_CALLOUT = re.compile(r'(!!!|\?\?\?)\+? (\w+)(?: "(.*)")?\s*')
# Each turns a whole line into what a reader of the built page sees of it.
_MARKUP = {
    **{re.compile(rf"\s*<h{n}[^<>]*>(.+)</h{n}>\s*"): "#" * n + r" \1" for n in range(1, 7)},
    re.compile(r"\s*(?:<details[^<>]*>\s*)?<summary[^<>]*>(.+)</summary>\s*"): r"###### \1",
    re.compile(r"""\s*<Accordion\b[^<>]*\btitle=(["'])(.+?)\1[^<>]*>\s*"""): r"###### \2",
    re.compile(r"""\s*<[A-Z]\w*\b[^<>]*\b(?:label|title)=(["'])(.+?)\1[^<>]*>\s*"""): r"\2:",
    re.compile(r"\s*</?(?:Tabs|TabItem|Tab|Accordion\w*|details|div)\b[^<>]*>\s*"): "",
    re.compile(r"""import\s.+\sfrom\s+["'].+["'];?\s*|\([\w:-]+\)=\s*"""): "",
}


def split_front_matter(text: str) -> tuple[dict[str, str], str, str]:
    """The header's fields by their plain names, its text, and the rest with its lines in place."""
    fields: dict[str, str] = {}
    headers, at = list[str](), 0
    while len(headers) < 3 and (found := _HEADER.match(text, at)):
        parsed = _parse(found[1], found[2])
        if not isinstance(parsed, dict) or not parsed:
            break
        # To YAML, a template's "title: {TITLE}" is a mapping.
        written = dict(_SIMPLE_FIELD.findall(found[2]))
        parsed |= {key: text for key, text in written.items() if is_unfilled(text)}
        fields |= {plain_words(str(key)): _text(value) for key, value in parsed.items()}
        headers.append(found[2])
        at = found.end()
    return fields, "\n".join(headers), "\n" * text.count("\n", 0, at) + text[at:]


def visible_lines(text: str) -> Iterator[str]:
    """One for each line of the text. Code stays as it is."""
    fence, in_comment, in_callout = "", False, False
    for line in text.split("\n"):
        in_callout = in_callout and (not line.strip() or line.startswith("    "))
        line = line[4:] if in_callout else line
        mark = None if in_comment else _FENCE.match(line)
        if fence or mark:
            closes = mark and fence and mark[1].startswith(fence) and not line[mark.end() :].strip()
            fence = "" if closes else fence or (mark[1] if mark else "")
        elif callout := _CALLOUT.fullmatch(line):  # MkDocs indents these, which would be code
            in_callout, title = True, callout[3] or callout[2].capitalize()
            line = f"###### {title}" if callout[1] == "???" else f"{title}:"
        else:
            line, in_comment = _without_comments(line, in_comment)
            for pattern, replacement in _MARKUP.items() if len(line) < 500 else ():
                line = found.expand(replacement) if (found := pattern.fullmatch(line)) else line
        yield line


def _without_comments(line: str, in_comment: bool) -> tuple[str, bool]:
    """Templates keep their instructions in comments, which no reader of the page sees."""
    if in_comment:
        _, closed, line = line.partition("-->")
        in_comment = not closed
    if line.lstrip().startswith("<!--"):
        return line.partition("-->")[2].lstrip(), "-->" not in line
    return re.sub(r"(?<!`)<!--[^`<>]*-->", "", line), in_comment


def _parse(fence: str, header: str) -> object:
    try:
        if fence == "+++":
            return tomllib.loads(header)
        # This loader builds only texts, lists and mappings, so "no" and "1.10" stay as written.
        return yaml.load(header, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        # People write "title: Error: disk full", which is not YAML.
        return {key: value.strip("\"'[] ") for key, value in _SIMPLE_FIELD.findall(header)}


def _text(value: object) -> str:
    # Nested values are not followed: aliases can make them exponentially large.
    items = value[:200] if isinstance(value, list) else [value]
    return tidy("\n".join(str(i).strip() for i in items if not isinstance(i, list | dict)))
