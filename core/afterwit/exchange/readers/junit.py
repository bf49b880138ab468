"""JUnit XML, as pytest, Surefire, Gradle, Jest and others write it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from io import StringIO
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from afterwit.exchange.drafts import Draft, Findings, Omission, ReadOptions
from afterwit.exchange.readers import limits
from afterwit.exchange.readers.dates import parse_date
from afterwit.exchange.readers.grouping import error_key, grouped
from afterwit.exchange.readers.text import TITLE_CHARACTERS, shorten, text_of
from afterwit.model.errors import BadInput
from afterwit.search.errors import error_lines

_ERROR_CHARACTERS = 2000
# Messages that runners write for any failure. The real one is then in the element's text.
_SAYS_NOTHING = re.compile(r"(?i)(?:test |collection )?(?:failed|failure|error)?\W*")
_DURING_SETUP = re.compile(r'(?s)failed on (?:setup|teardown) with "(.*)"')


def read_junit(path: Path, _options: ReadOptions) -> Findings:
    limits.refuse_larger(path, limits.WHOLE_FILE_BYTES, "a test report")
    try:
        drafts = list(grouped(_failures(text_of(path).lstrip())))
    except ParseError as error:
        raise BadInput(f"it is not well-formed XML ({error}). Write the report again.") from error
    except DefusedXmlException as error:
        raise BadInput("it declares XML entities, which no test report needs.") from error
    yield from drafts
    if not drafts:
        yield Omission("no test in it failed")


def _failures(xml: str) -> Iterator[tuple[str, Draft]]:
    depth, is_report = 0, False
    started: datetime | None = None
    for event, element in iterparse(StringIO(xml), events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > limits.NESTING:
            raise limits.too_deep()
        if event == "start" and _name(element) in ("testsuite", "testsuites"):
            is_report = True
            with suppress(ValueError):
                started = parse_date(element.get("timestamp", ""))
        elif event == "end" and _name(element) == "testcase":
            test = ".".join(filter(None, [element.get("classname"), element.get("name")]))
            faults = [child for child in element if _name(child) in ("failure", "error")]
            yield from ((test, _draft(test, fault, started)) for fault in faults)
            element.clear()
    if not is_report:
        raise BadInput("it is XML, but not a JUnit report: it has no <testsuite>.")


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _draft(test: str, fault: Element, started: datetime | None) -> Draft:
    detail = "".join(fault.itertext()).strip()
    message = _DURING_SETUP.sub(r"\1", fault.get("message", "")[:_ERROR_CHARACTERS].strip())
    error_class = fault.get("type", "").strip()
    if _SAYS_NOTHING.fullmatch(message):
        message = "\n".join(error_lines(detail)) or detail
    if error_class.rpartition(".")[2] not in message and not _SAYS_NOTHING.fullmatch(error_class):
        message = f"{error_class}: {message}".removesuffix(": ")
    error = shorten(message or f"{test} failed", _ERROR_CHARACTERS)
    headline = " ".join(error.partition("\n")[0].split())
    # "assert 1 == 2" says nothing about what broke, so it is one failure for each test.
    is_bare = (
        len(re.findall(r"[^\W\d]{3,}", re.sub(r"(?i)\S*(assert|expect)\S*", "", headline))) < 3
    )
    case = test.partition("[")[0] if is_bare else ""
    title = f"{case.rpartition('.')[2]}: {headline}" if case else headline
    return Draft(
        format="junit",
        title=shorten(title, TITLE_CHARACTERS),
        occurred=started,
        error=error,
        text=detail,
        fingerprint=error_key(error) + case,
    )
