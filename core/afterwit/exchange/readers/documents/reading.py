"""A document becomes drafts. Structure and labels say what is a rule, and text is copied whole."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from msgspec import structs

from afterwit.exchange.findings import UNFILLED, DateOrder, Findings, FoundFailure, Omission, Remark
from afterwit.exchange.readers.dates import find_date, parse_date
from afterwit.exchange.readers.documents import labels
from afterwit.exchange.readers.documents.entries import Entry, entries_of
from afterwit.exchange.readers.documents.markdown import split_front_matter, visible_lines
from afterwit.exchange.readers.documents.outline import outline, plain, under_title
from afterwit.exchange.readers.documents.rules import RULE_FILE, rules_in
from afterwit.exchange.readers.glossary import english_words
from afterwit.exchange.readers.rows import split_tags
from afterwit.exchange.readers.text import TITLE_CHARACTERS, is_unfilled, plain_words, shorten
from afterwit.exchange.records import FIELD_CHARACTERS
from afterwit.text.masking import mask

_REPORT = r"(?:post ?mortem|incident|outage|rca|report|review)"
_INCIDENT = re.compile(r"\b(?:post ?mortems?|incidents?|outages?|rca|sev ?\d|inc \d+|ausfall)\b")
# Such a story is put before a reviewer, which claims nothing about it.
_STORY = re.compile(r"\b(?:failed|crashed|broke|went (?:down|wrong)|was caused|turned out)\b")
_HOUSEKEEPING = re.compile(r"readme|index|toc|summary|change(?:s|log.*)|contributing|licen[cs]e")
_LESSONS = re.compile(r"(?i)(\w+ )?(lessons([ _-]learn\w+)?|learnings)")
_TEMPLATE = re.compile(rf"{_REPORT} (?:template|title$|name$)|^template(?:$| for| {_REPORT})")
_BLANK = re.compile(r"(?i)[{<\[][^{}<>\[\]]{0,40}\b(?:title|name)\b[^{}<>\[\]]{0,40}[}>\]]|yyyy.mm")
_PROMPT = re.compile(r"(?i)\W*(?:(?:describe|explain|summari[sz]e|list)\b|[^.]*\?\W*$)")
# A longer remainder is a text of its own, and would blur the entry that it stood above.
_INTRODUCTION_CHARACTERS = 1500


class Document:
    def __init__(self, path: Path, markdown: str, date_order: DateOrder | None = None) -> None:
        self._path, self._date_order = path, date_order
        self._is_rules = bool(RULE_FILE.search(path.as_posix()))
        self._front, self._header, body = split_front_matter(markdown)
        root = outline(list(visible_lines(body)))
        is_titled = "title" in self._front and not any(part.level == 1 for part in root.children)
        self._page = page = root if is_titled else under_title(root, labels.names_a_part)
        # Where each incident has a folder, the folder's name is the report's.
        is_folders = _HOUSEKEEPING.fullmatch(path.stem.lower()) and find_date(path.parent.name)
        self._name = path.parent.name if is_folders else path.stem
        named = re.sub(r" [0-9a-f]{32}$|_|(?<!\d)-|-(?!\d)", " ", self._name)  # Notion adds an id
        self._title = self._front.get("title") or page.heading or named
        # An alert is known by its exact name, which front matter spells as words.
        if page.heading.casefold() == self._title.casefold().replace(" ", ""):
            self._title = page.heading
        # A report that was saved under its day was written, though its title was forgotten.
        if is_unfilled(self._title) and find_date(self._name):
            self._title = named
        names = f"{self._name} {self._title}"
        self._is_incident = bool(_INCIDENT.search(english_words(names)) or find_date(names))

    def read(self) -> Findings:
        page = replace(self._page, heading=self._title)
        if self._front.get("afterwit id"):
            yield Omission("it is a Markdown export of Afterwit. Import the JSON Lines one instead")
        elif self._is_rules or any(map(_LESSONS.fullmatch, (self._name, self._title))):
            found = [] if self._is_rules else entries_of(page, self._name, is_incident=False)
            yield from self._collection(found or list(rules_in(self._page)))
        elif self._is_template():
            yield Omission("it is a template: its parts are placeholders, not an account")
        elif is_unfilled(self._title):
            yield UNFILLED
        else:
            yield from self._collection(entries_of(page, self._name, is_incident=self._is_incident))

    def as_one_record(self) -> Findings:
        account, front = labels.Account(self._page), self._front
        rule, prevention = account.advice(is_dated=bool(find_date(self._name)))
        said = {labels.role_of(name): text for name, text in front.items() if text.count(" ") > 1}
        rule = rule or said.get("lesson") or said.get("fix", "")
        error = front.get("symptoms") or said.get("symptom") or account.stated("symptom")
        tells = rule or error or account.roles & {"cause", "timeline", "fix", "response"}
        if not tells and (_HOUSEKEEPING.fullmatch(self._name.lower()) or not self._page.text()):
            yield Omission("it describes no failure, cause or remedy")
            return
        date = self._field("date", "incident date", "occurred", "created") or account.fact("date")
        # A title's date is the one that authors forget to change when they copy an earlier report.
        occurred = self._date(date) or find_date(self._name) or find_date(self._title)
        if date and not occurred:
            yield Remark(
                f"its date “{shorten(date, 40)}” is left out, as it cannot be read in exactly "
                "one way. Write it as 2024-01-31, or set --date-order dmy or mdy."
            )
        text, cause = self._rest([]), account.stated("cause") or said.get("cause", "")
        is_story = _STORY.search(text[:2000]) or account.roles >= {"summary", "retrospect"}
        is_named_so = self._is_incident or _INCIDENT.search(plain_words(self._path.parent.name))
        read_as = "account" if tells or is_story or is_named_so else "page"
        entry = Entry(self._title, self._page, text, rule, error, cause, prevention)
        draft = self._draft("page" if self._is_rules else read_as, entry, front.get("id", ""))
        component = draft.component or shorten(plain(account.fact("component")), 100)
        verification = account.stated("verification") if rule else ""
        yield structs.replace(
            draft, occurred=occurred, component=component, verification=verification
        )

    def _collection(self, found: list[Entry]) -> Findings:
        rest = self._rest(found)
        is_apart = len(rest) > _INTRODUCTION_CHARACTERS
        is_apart |= self._is_rules and labels.says_something(f"{rest}.")
        seen: Counter[str] = Counter()
        for entry in found:
            text = entry.text if entry.text != entry.rule else ""
            text = text or (entry.rule if len(entry.rule) > FIELD_CHARACTERS else "")
            entry = entry._replace(text=text if seen or is_apart else f"{rest}\n\n{text}".strip())
            slug = "-".join(plain_words(mask(entry.title)).split()[:10])
            seen[slug] += 1
            source_id = f"{self._path.stem}#{slug}" + f"-{seen[slug]}" * (seen[slug] > 1)
            draft = self._draft("rule" if self._is_rules else "entry", entry, source_id)
            yield structs.replace(draft, line=entry.span.start + 1, occurred=find_date(entry.title))
        if not found:
            yield from self.as_one_record()
        elif is_apart:
            yield self._draft("page", Entry(self._title, self._page, rest, ""), "")

    def _rest(self, taken: list[Entry]) -> str:
        """All that no entry holds, with the heading and the front matter."""
        heading = self._page.heading if self._page.heading != self._title or taken else ""
        header = self._header if self._front.keys() - {"title"} or taken else ""
        text = self._page.text(entry.span for entry in taken)
        return "\n\n".join(filter(None, (heading and f"# {heading}", text, header)))

    def _draft(self, read_as: str, entry: Entry, source_id: str) -> FoundFailure:
        is_cut = len(entry.title) > TITLE_CHARACTERS and read_as != "rule"
        return FoundFailure(
            format=read_as,
            title=shorten(" ".join(mask(entry.title).split()), TITLE_CHARACTERS),
            source_id=source_id or self._name,
            url=self._field("url", "source url"),
            text=f"{entry.title}\n\n{entry.text}".strip() if is_cut else entry.text,
            error=entry.error,
            rule=entry.rule,
            cause=entry.cause if entry.rule else "",
            prevention=entry.prevention,
            component=self._field("component", "service", "module", "system"),
            tags=split_tags(self._field("tags", "labels", "keywords")),
        )

    def _field(self, *names: str) -> str:
        return next(filter(None, map(self._front.get, names)), "")

    def _is_template(self) -> bool:
        title, page = re.sub(r"`[^`]*`", "", self._title), self._page
        parts = [part.text() for part in page.children if labels.heading_role(part.heading)]
        prompts = sum(bool(_PROMPT.match(text)) for text in parts)
        blank = prompts + sum(not labels.says_something(f"{text}.") for text in parts)
        is_bare = re.fullmatch(f"(?:{_REPORT} ?)+", plain_words(title))
        return bool(
            any(_TEMPLATE.search(plain_words(name)) for name in (self._name, title))
            or self._front.keys() >= {"name", "about"}  # GitHub's issue forms
            or (_BLANK.search(title) and blank)
            or (is_bare and prompts and not re.search(r"\d\d", self._name + page.text()))
            or (blank > 1 and blank * 4 >= len(parts) * 3)
        )

    def _date(self, text: str) -> datetime | None:
        if re.match(r"\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}", text):
            with suppress(ValueError):
                return parse_date(text, self._date_order)
        return find_date(text)
