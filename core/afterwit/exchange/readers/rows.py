"""Rows with named cells become drafts, whether they came from CSV, a workbook or JSON."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import chain, islice

from msgspec import Struct, structs

from afterwit.exchange.findings import (
    ColumnRole,
    DateOrder,
    Findings,
    FoundFailure,
    Omission,
    ReadOptions,
    Remark,
    TableLayout,
)
from afterwit.exchange.readers.columns import column_name, guess_columns, is_verdict
from afterwit.exchange.readers.dates import AmbiguousDate, order_of, parse_date
from afterwit.exchange.readers.guards import with_guards
from afterwit.exchange.readers.text import TITLE_CHARACTERS, shorten, title_from
from afterwit.model.errors import BadInput
from afterwit.text.errors import plain_text

_SAMPLE_ROWS = 500
# A value that more rows share identifies nothing, and each would be compared with all the others.
_ROWS_WITH_ONE_ID = 10
_CONTENT_ROLES = {"title", "description", "error", "rule"}
# Columns without a role are kept when they tell something about the failure.
_WORTH_KEEPING = re.compile(
    r"comment|note|environment|steps|expected|actual|impact|cause|\bsolution|workaround"
)
_DATED = re.compile(r"\b(?:date|due|updated|resolved|closed)\b")  # written in the same order
_PROSE_WORDS = 6
_NOTHING = {"", "-", "--", "---", "n/a", "na", "none", "null", "tbd", "todo", "unknown", "?"}


class Row(Struct, frozen=True):
    line: int
    cells: Mapping[str, str]


def read_rows(rows: Iterator[Row | Omission], format: str, options: ReadOptions) -> Findings:
    first = list(islice(rows, _SAMPLE_ROWS))
    samples = _samples(row for row in first if isinstance(row, Row))
    if not samples:
        broken = [row for row in first if isinstance(row, Omission)]
        if broken:
            raise BadInput(f"no row can be read. Line {broken[0].line}: {broken[0].reason}")
        yield Omission("it has no rows")
        return
    columns = guess_columns(samples, options.columns)
    yield TableLayout(tuple(samples), columns)
    if not columns.keys() & _CONTENT_ROLES or not (
        options.columns or _is_about_failures(columns, samples, format)
    ):
        raise BadInput(
            f"no column looks like a report's title among: {', '.join(samples)[:300]}. "
            "Name one, as in --column title=HEADER."
        )
    dated = [columns.get("created", ""), *(h for h in samples if _DATED.search(column_name(h)))]
    dates = _DateColumn(options.date_order or order_of(chain(*(samples.get(h, []) for h in dated))))
    unused = [h for h in samples if h not in columns.values() and _tells_more(h, samples[h])]
    extras = [h for h in samples if h in unused or h == columns.get("key")]  # so search finds it
    uses: Counter[str] = Counter()
    for row in chain(first, rows):
        found = row if isinstance(row, Omission) else _draft(row, format, columns, extras, dates)
        if isinstance(found, FoundFailure) and found.source_id:
            uses[found.source_id] += 1
            if uses[found.source_id] > _ROWS_WITH_ONE_ID:
                found = structs.replace(found, source_id="")
        if isinstance(found, FoundFailure) and isinstance(row, Row):
            found = yield from with_guards(found, row.cells.get(columns.get("guards", ""), ""))
        yield found
    yield from dates.remarks()


def _is_about_failures(
    columns: Mapping[ColumnRole, str], headers: Iterable[str], format: str
) -> bool:
    """A staff list too has names, and package.json has a name and a description."""
    if format != "json" and columns.keys() & {"description", "error", "cause", "rule", "status"}:
        return True
    has_title = column_name(columns.get("title", "name")) != "name" and "$schema" not in headers
    return has_title or "error" in columns or columns.keys() >= {"cause", "rule"}


def _samples(rows: Iterable[Row]) -> dict[str, list[str]]:
    samples: dict[str, list[str]] = {}
    for row in rows:
        for header, value in row.cells.items():
            samples.setdefault(header, []).append(value)
    return samples


def _tells_more(header: str, values: list[str]) -> bool:
    if column_name(header).startswith("project "):  # the same in every row
        return False
    if _WORTH_KEEPING.search(column_name(header)):
        return True
    return any(len(re.findall(r"\b[^\W\d]{2,} ", v[:300])) >= _PROSE_WORDS for v in values)


class _DateColumn:
    """Reads a column's dates, and remembers those that it had to leave out."""

    def __init__(self, order: DateOrder | None) -> None:
        self._order = order
        self._first_trouble: dict[str, str] = {}

    def read(self, value: str, line: int) -> datetime | None:
        if value.casefold() in _NOTHING:
            return None
        try:
            return parse_date(value, self._order)
        except AmbiguousDate:
            trouble = "could start with the day or the month. Import again with the date order"
            trouble += " set (--date-order dmy or mdy) to add such dates"
        except ValueError:
            trouble = "is not a date, so that row has none. Write dates as 2024-01-31"
        self._first_trouble.setdefault(trouble, f"line {line}: “{shorten(value, 40)}”")
        return None

    def remarks(self) -> list[Remark]:
        return [Remark(f"{where} {trouble}.") for trouble, where in self._first_trouble.items()]


def _draft(
    row: Row, format: str, columns: Mapping[ColumnRole, str], extras: list[str], dates: _DateColumn
) -> FoundFailure | Omission:
    def cell(role: ColumnRole) -> str:
        return row.cells.get(columns.get(role, ""), "")

    def statement(role: ColumnRole) -> str:
        return "" if cell(role).casefold() in _NOTHING else cell(role)

    rule, prevention, resolution = statement("rule"), statement("prevention"), cell("resolution")
    if column_name(columns.get("rule", "")) == "resolution" and is_verdict(rule):
        rule, resolution = "", rule
    # A lesson needs a rule. Without one, what the row knows of the cause is part of its text.
    rule, prevention = (rule, prevention) if rule else (prevention, "")
    known: tuple[ColumnRole, ...] = () if rule else ("cause", "verification")
    whole_title = " ".join(plain_text(cell("title")).split())
    title = shorten(whole_title, TITLE_CHARACTERS)
    title = title or title_from(rule or cell("error") or cell("description"))
    if not title:
        return Omission("the row has no title and no description", row.line)
    paragraphs = [whole_title if len(whole_title) > len(title) else "", cell("description")]
    paragraphs += [f"{columns[role]}: {cell(role)}" for role in known if statement(role)]
    paragraphs += [f"{header}: {row.cells[header]}" for header in extras if row.cells.get(header)]
    return FoundFailure(
        format=format,
        title=title,
        source_id=_identifier(cell("id")),
        line=row.line,
        url=cell("url"),
        occurred=dates.read(cell("created"), row.line),
        error=cell("error"),
        text="\n\n".join(filter(None, paragraphs)),
        component=", ".join(cell("component").splitlines()),
        project=cell("project"),
        tags=split_tags(cell("tags")),
        status=cell("status"),
        key=_identifier(cell("key")),
        resolution="" if resolution.casefold() in {*_NOTHING, "unresolved"} else resolution,
        priority=statement("priority"),
        cause=statement("cause") if rule else "",
        rule=rule,
        prevention=prevention,
        verification=statement("verification") if rule else "",
        cues=tuple(filter(None, map(str.strip, cell("cues").splitlines()))),
    )


def split_tags(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (tag.strip() for tag in re.split(r"[,;\n]", text)))))


def _identifier(value: str) -> str:
    """An id without the number formatting that a spreadsheet gave it."""
    if match := re.fullmatch(r'="(.*)"|\'(\d+)|(\d+)[.,]00?', value):
        return match[1] or match[2] or match[3] or ""
    if re.fullmatch(r"[1-9]\d{0,2}(?:[,\s'’]\d{3})+|[1-9]\d{0,2}(?:\.\d{3}){2,}", value):
        return re.sub(r"\D", "", value)
    return value
