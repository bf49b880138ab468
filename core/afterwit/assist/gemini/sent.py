"""A local copy of the latest requests, exactly as they left the machine."""

import msgspec
from msgspec import Struct

from afterwit.assist.gemini.messages import Message, Request
from afterwit.store.database import Database
from afterwit.store.home import Home

KEPT_REQUESTS = 50
_MIGRATIONS = ("CREATE TABLE sent (id INTEGER PRIMARY KEY, body TEXT NOT NULL);",)


class SentRequest(Struct, frozen=True, kw_only=True):
    at: float
    purpose: str
    model: str
    system: str
    messages: tuple[Message, ...]

    @property
    def transcript(self) -> str:
        parts = [("system", self.system), *((each.role, each.text) for each in self.messages)]
        return "\n\n".join(f"=== {role} ===\n{text}" for role, text in parts)


class SentLog:
    def __init__(self, home: Home) -> None:
        self.database = Database(home.cache / "gemini-sent.sqlite3", _MIGRATIONS, durable=False)

    def add(self, request: Request, model: str, at: float) -> None:
        sent = SentRequest(
            at=at,
            purpose=request.purpose,
            model=model,
            system=request.system,
            messages=request.messages,
        )
        with self.database.transaction() as connection:
            connection.execute("INSERT INTO sent VALUES (NULL, ?)", [msgspec.json.encode(sent)])
            connection.execute(
                "DELETE FROM sent WHERE id <= last_insert_rowid() - ?", [KEPT_REQUESTS]
            )

    def latest(self, limit: int) -> list[SentRequest]:
        rows = self.database.query("SELECT body FROM sent ORDER BY id DESC LIMIT ?", [limit])
        return [msgspec.json.decode(body, type=SentRequest) for (body,) in rows]

    def clear(self) -> None:
        if self.database.path.exists():
            self.database.query("DELETE FROM sent")
            self.database.scrub()
