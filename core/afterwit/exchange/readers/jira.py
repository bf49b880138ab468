"""What is particular to Jira: its XML export, and the rich text of its REST API."""

from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from afterwit.exchange.findings import Findings, Omission, ReadOptions
from afterwit.exchange.readers import limits
from afterwit.exchange.readers.rows import Row, read_rows
from afterwit.exchange.readers.xml_files import elements
from afterwit.model.errors import BadInput

_FIELDS = ["summary", "key", "link", "project", "status", "resolution", "created", "component"]
_FIELDS += ["priority", "labels/label", "description", "environment", "comments/comment"]
_RENDERED = ("description", "environment", "comment", "customfieldvalue")


def read_jira_xml(path: Path, options: ReadOptions) -> Findings:
    yield from read_rows(_issues(path), "jira-xml", options)


def _issues(path: Path) -> Iterator[Row | Omission]:
    for event, item in elements(path):
        if event == "end" and item.tag == "item":
            if (key := item.find("key")) is None:
                raise BadInput("it is a news feed, and not an export of Jira issues.")
            cells = {name.rpartition("/")[2].title(): _cell(item, name) for name in _FIELDS}
            for field in item.iter("customfield"):
                name = f"Custom field ({field.findtext('customfieldname', '')})"
                cells[name] = _cell(field, ".//customfieldvalue")
            yield Row(0, cells | {"Issue id": key.get("id", "")})
            item.clear()


def _cell(parent: Element, path: str) -> str:
    return "\n".join(filter(None, map(_text, parent.iterfind(path))))


def _text(element: Element) -> str:
    from markdownify import markdownify

    text = "".join(element.itertext())
    if element.tag in _RENDERED and ("<" in text or "&" in text):
        try:
            text = markdownify(text, escape_asterisks=False, escape_underscores=False)
        except RecursionError as error:
            raise limits.too_deep() from error
    return text.strip()


def rich_text(node: Any, depth: int = 0) -> str:
    """A node of the Atlassian Document Format, as Markdown."""
    if depth > limits.NESTING:
        raise limits.too_deep()
    inner = [rich_text(child, depth + 1) for child in _objects(node.get("content"))]
    match node:
        case {"text": str(text)}:
            return reduce(_marked, _objects(node.get("marks")), text)
        case {"type": "hardBreak"}:
            return "\n"
        case {"attrs": {"text": str(text)} | {"url": str(text)} | {"shortName": str(text)}}:
            return text
        case {"type": "paragraph" | "heading" | "taskItem" | "decisionItem"}:
            return "".join(inner)
        case {"type": "codeBlock"}:
            return f"```\n{''.join(inner)}\n```"
        case {"type": "bulletList" | "orderedList" | "taskList" as kind}:
            marks = (f"{n}. " if kind == "orderedList" else "- " for n in range(1, len(inner) + 1))
            return "\n".join(
                m + i.replace("\n", "\n   ") for m, i in zip(marks, inner, strict=True)
            )
        case {"type": "tableRow"}:
            return " | ".join(inner)
    return ("\n\n" if node.get("type") == "doc" else "\n").join(filter(None, inner))


def _marked(text: str, mark: dict[str, Any]) -> str:
    match mark:
        case {"type": "code"}:
            return f"`{text}`"
        case {"type": "strike"}:
            return f"~~{text}~~"
        case {"type": "link", "attrs": {"href": str(url)}} if url != text:
            return f"[{text}]({url})"
    return text


def _objects(value: object) -> list[dict[str, Any]]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []
