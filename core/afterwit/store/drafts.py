"""What was typed into a form and not saved yet. It stays on this machine, outside the log."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from afterwit.model.errors import StoreDamaged
from afterwit.store.database import Database, Row
from afterwit.store.log import EACH, listed
from afterwit.text.masking import mask

_MIGRATIONS = ("CREATE TABLE drafts (form TEXT, about TEXT, body TEXT, PRIMARY KEY (form, about))",)
_SHORTEST_QUOTE = 16
# Such as a host's name or a token. Any two texts share ordinary words.
_PARTICULAR = re.compile(r"\b(?:(?=\w*[\d_])\w{6,}|\w{12,})")


class Draft(Struct, frozen=True, kw_only=True, omit_defaults=True):
    texts: dict[str, str] = {}
    """The fields that differ from what the form started with."""
    images: tuple[bytes, ...] = ()
    base: dict[str, int] = {}
    """A checksum of what each started with, which tells that someone has changed it since."""
    at: float = 0


class Kept(NamedTuple):
    form: str
    about: str
    title: str
    at: float


class Drafts:
    """One for each form and the record that it is about, if any."""

    def __init__(self, path: Path, now: Callable[[], float]) -> None:
        self.database = Database(path, _MIGRATIONS, lock_wait=10)
        self._now = now

    def latest(self, form: str, about: str = "") -> tuple[str, Draft] | None:
        """The form's draft about that record, or without one its newest; and what it is about."""
        rows = self._query(
            "SELECT about, body FROM drafts WHERE form = ? AND ? IN ('', about) "
            "ORDER BY body ->> 'at' DESC LIMIT 1",
            form,
            about,
        )
        return (rows[0][0], msgspec.json.decode(rows[0][1], type=Draft)) if rows else None

    def listed(self) -> list[Kept]:
        """Newest first. The title is the start of what was typed."""
        rows = self._query(
            "SELECT form, about, "
            "ifnull((SELECT substr(value, 1, 300) FROM json_each(body, '$.texts')), ''), "
            "body ->> 'at' FROM drafts ORDER BY 4 DESC"
        )
        return [Kept(*row) for row in rows]

    def keep(self, form: str, about: str, draft: Draft) -> None:
        """An empty draft drops the one that was kept."""
        texts = {name: mask(text) for name, text in draft.texts.items()}
        self._write(form, about, msgspec.structs.replace(draft, texts=texts, at=self._now()))

    def forget(self, record_ids: Collection[str]) -> None:
        record = "substr(about, 1, instr(about || '#', '#') - 1)"  # ID#PART is about a part of it
        self._query(f"DELETE FROM drafts WHERE {record} IN {EACH}", listed(record_ids))
        if self.database.path.exists():
            self.database.scrub()

    def forget_quotes(self, erased: Iterable[str], is_gone: Callable[[str], bool]) -> None:
        """Cuts the lines and pictures that quote these erased JSON bodies, and keeps the rest."""
        if not (kept := self._query("SELECT form, about, body FROM drafts")):
            return
        text = "\n".join(each for body in erased for each in _texts_in(body))
        quotes = {line for line in map(str.strip, text.splitlines()) if _is_telling(line)}
        words = set(_PARTICULAR.findall(text.lower()))

        def is_quote(line: str) -> bool:
            shared = words.intersection(_PARTICULAR.findall(line.lower()))
            is_part = _is_telling(line.strip()) and line.strip() in text
            return is_part or any(quote in line for quote in quotes) or any(map(is_gone, shared))

        for form, about, body in kept:
            draft = msgspec.json.decode(body, type=Draft)
            texts = {
                name: rest
                for name, typed in draft.texts.items()
                if (rest := "\n".join(one for one in typed.split("\n") if not is_quote(one)))
                or not typed
            }
            images = tuple(one for one in draft.images if msgspec.to_builtins(one) not in quotes)
            self._write(form, about, msgspec.structs.replace(draft, texts=texts, images=images))

    def _write(self, form: str, about: str, draft: Draft) -> None:
        if draft.texts or draft.images:
            row = (form, about, msgspec.json.encode(draft).decode())
            with self.database.transaction() as connection:
                connection.execute("REPLACE INTO drafts VALUES (?, ?, ?)", row)
        else:
            self._query("DELETE FROM drafts WHERE form = ? AND about = ?", form, about)

    def _query(self, sql: str, *parameters: str) -> list[Row]:
        """The file is made with the first draft. A damaged one goes, or no purge could finish."""
        try:
            return self.database.query(sql, parameters) if self.database.path.exists() else []
        except StoreDamaged:
            self.database.close()
            for file in self.database.path.parent.glob(f"{self.database.path.name}*"):
                file.unlink(missing_ok=True)
            return []


def _is_telling(line: str) -> bool:
    return len(line) >= _SHORTEST_QUOTE


def _texts_in(body: str) -> list[str]:
    try:
        return list(_strings(msgspec.json.decode(body)))
    except (msgspec.DecodeError, RecursionError):  # a teammate can sign anything
        return [body]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
