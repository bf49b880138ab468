"""Quick capture: an error becomes an unsolved failure, and with a rule a proposed lesson too."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from afterwit.model.changes import Change, Create
from afterwit.model.errors import BadInput
from afterwit.model.nodes import RECALLED_STATES, Failure, Lesson
from afterwit.model.qualification import Name, Text, is_placeholder
from afterwit.model.records import derived_id, new_id
from afterwit.model.screenshots import screenshots_for
from afterwit.recording import drafts
from afterwit.search.service import Search, SearchHit
from afterwit.store.drafts import Kept
from afterwit.store.projects import project_at, project_to_store
from afterwit.store.store import Store
from afterwit.text.errors import by_importance, condensed, fingerprint, message_lines, plain_text
from afterwit.text.masking import mask

LONGEST_ERROR = 200_000
_LONGEST_IN_A_LESSON = 4_000
_MOST_KNOWN = 3

Line = Annotated[str, Meta(max_length=300)]


class Note(Struct, frozen=True, kw_only=True):
    """An `add` request. It needs an error, a title or a screenshot."""

    error: str = ""
    title: Line = ""
    rule: Text = ""
    cause: Text = ""
    component: Line = ""
    tags: Annotated[tuple[Line, ...], Meta(max_length=50)] = ()
    project: Name = ""
    repeats: Name = ""
    """The lesson that covers it already, of which it then counts as an occurrence."""
    screenshots: tuple[bytes, ...] = ()


class AddAnswer(Struct, frozen=True, kw_only=True):
    failure_id: str
    lesson_id: str | None
    title: str
    is_repeat: bool
    """The lesson was there before."""
    known: tuple[SearchHit, ...]
    """What matched the error before it was added. Those marked `weak` are only possibilities."""
    project: str
    event: str
    """What `Memory.undo` takes."""
    masked: tuple[str, ...]


class Capturing:
    def __init__(self, store: Store, search: Search) -> None:
        self._store = store
        self._search = search
        self.drafts = store.drafts

    def known(self, text: str) -> tuple[SearchHit, ...]:
        """The matches, or without any the possibilities."""
        if not plain_text(text).strip():
            return ()
        hits = self._search.search(text, limit=_MOST_KNOWN).results
        return tuple([hit for hit in hits if not hit.weak] or (hit for hit in hits if hit.possible))

    def add(self, note: Note, folder: Path | str | None, cover: Callable[[str], str]) -> AddAnswer:
        """`cover` hides the secrets that only the folder's own files give away."""
        note = _tidied(note, cover)
        is_default = folder is not None and not note.project
        project = project_at(folder or ".") if is_default else project_to_store(note.project)
        store, failure_id = self._store, new_id(Failure)
        pictures = screenshots_for(failure_id, list(note.screenshots))
        known = self.known(note.error or note.title)
        failure = Failure(
            title=note.title or _title_of(note.error) or "A failure in a screenshot",
            error=note.error,
            component=note.component,
            tags=note.tags,
            project=project,
            details={"Cause": note.cause} if note.cause else {},
            occurred_at=store.now(),
        )
        changes: list[Change] = [Create(key, picture) for key, picture in pictures.items()]
        with store.transaction():
            lesson_id = store.resolve(note.repeats, Lesson).id if note.repeats else None
            if note.rule:
                lesson_id = self._lesson_id(note, project)
            is_repeat = bool(lesson_id and store.get(lesson_id))
            if lesson_id:
                failure = msgspec.structs.replace(failure, prevented_by=(lesson_id,))
                changes += [] if is_repeat else [Create(lesson_id, _lesson_from(note, failure))]
            commit = store.commit([Create(failure_id, failure), *changes], action="remember")
        return AddAnswer(
            failure_id=failure_id,
            lesson_id=lesson_id,
            title=mask(failure.title),
            is_repeat=is_repeat,
            known=known,
            project=project,
            event=commit.event,
            masked=commit.masked,
        )

    def attach(self, failure_id: str, images: Sequence[bytes]) -> None:
        """For a failure that has no screenshot yet. They are private until it is shared."""
        pictures = screenshots_for(self._store.resolve(failure_id, Failure).id, list(images))
        self._store.commit([Create(*each) for each in pictures.items()], action="remember")

    def screenshots(self, ids: Sequence[str]) -> list[bytes]:
        found = self._store.get_many(ids)
        return [found[key].record.image for key in ids if key in found]

    def kept_drafts(self) -> list[Kept]:
        """Those that can be opened. One about a record has that record's title."""
        kept = self.drafts.listed()
        about = [each.about.partition("#")[0] for each in kept]
        titles = {key: one.record.title for key, one in self._store.get_many(about).items()}
        gone = self._store.gone(about)
        if purged := [key for key, why in gone.items() if why == "purged"]:
            self.drafts.forget(purged)  # a form that was open during the purge kept it again
        return [
            each._replace(title=titles.get(key, each.title))
            for each, key in zip(kept, about, strict=True)
            if key not in gone
        ]

    def _lesson_id(self, note: Note, project: str) -> str:
        """The same rule for the same error is one lesson, for as long as that lesson says so."""
        rule, store = _plain(note.rule), self._store
        keys = (rule, fingerprint(note.error or note.title), project)
        for generation in count():
            lesson_id = derived_id(Lesson, *keys, str(generation))
            if earlier := store.get(lesson_id, Lesson):
                if earlier.record.state in RECALLED_STATES and _plain(earlier.record.rule) == rule:
                    break
            elif not store.gone([lesson_id]):
                break
        return lesson_id


def _tidied(note: Note, cover: Callable[[str], str]) -> Note:
    def line(text: str) -> str:
        return " ".join(cover(plain_text(text)).split())

    note = msgspec.structs.replace(
        note,
        error=cover(plain_text(condensed(note.error, LONGEST_ERROR))).strip("\n").rstrip(),
        title=line(note.title),
        rule=cover(note.rule).strip(),
        cause=cover(note.cause).strip(),
        component=line(note.component),
        tags=tuple(dict.fromkeys(filter(None, map(line, note.tags)))),
        project=note.project.strip(),
    )
    if not (note.error or note.title or note.screenshots):
        message = "There is nothing to record. Give the error, or a title that says what happened."
        raise BadInput(message, field="error")
    if note.rule and is_placeholder(note.rule):
        message = "That rule is only a placeholder. Say what to do, or leave it out for now."
        raise BadInput(message, field="rule")
    if note.rule and note.repeats:
        raise BadInput("Give a new rule or name the lesson that has one, not both.", field="rule")
    return note


def _title_of(error: str) -> str:
    # Masked first, since a line on its own may no longer show that it holds a secret.
    masked = mask(error)
    lines = by_importance(masked) or message_lines(masked) or masked.strip().splitlines()
    return drafts.headline(lines[0]) if lines else ""


def _lesson_from(note: Note, failure: Failure) -> Lesson:
    is_long = len(note.error) > _LONGEST_IN_A_LESSON
    return Lesson(
        title=note.title or drafts.first_sentence(note.rule),
        rule=note.rule,
        cause=note.cause,
        error=condensed(mask(note.error), _LONGEST_IN_A_LESSON) if is_long else note.error,
        component=note.component,
        tags=note.tags,
        project=failure.project,
        occurred_at=failure.occurred_at,
    )


def _plain(rule: str) -> str:
    return " ".join(mask(rule).casefold().split())
