"""Gemini drafts a lesson's guard. A draft that fails its proof goes back with the reason."""

from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from afterwit.assist.briefing import describe_lesson
from afterwit.assist.gemini.gateway import Gateway
from afterwit.assist.gemini.messages import Message, Request
from afterwit.assist.gemini.schemas import parse, schema_of
from afterwit.assist.prompts import instructions, quote, shorten
from afterwit.guard.drafts import fixed_places
from afterwit.guard.fixes import stored_fixes, with_examples
from afterwit.model.errors import Failed
from afterwit.model.guards import Guard, guards_as_text
from afterwit.model.nodes import Lesson
from afterwit.model.progress import Progress
from afterwit.model.records import Stored
from afterwit.patterns.languages import LANGUAGES, PARSED
from afterwit.patterns.proof import prove_as_stored
from afterwit.store.store import Store

_PURPOSE = "draft-guard"
_ATTEMPTS = 3
_PLACES_SHOWN = 4
_LONGEST_PLACE = 2_000
_LONGEST_START = 20_000


class DraftedGuard(NamedTuple):
    guard: Guard
    fault: str
    """Why even the last attempt fails its proof; empty if it passes."""
    drafted_by: str


class _Answer(Struct, frozen=True, kw_only=True):
    language: str = ""
    pattern: Annotated[str, Meta(description="An ast-grep pattern, or empty.")] = ""
    regex: Annotated[str, Meta(description="A Python regular expression, or empty.")] = ""
    paths: tuple[str, ...] = ()
    bad: tuple[str, ...] = ()
    good: tuple[str, ...] = ()


def draft_guard(
    store: Store, gemini: Gateway, lesson_id: str, start: Guard, progress: Progress
) -> DraftedGuard:
    gemini.require_ready()
    lesson = store.resolve(lesson_id, Lesson)
    messages = [Message("user", _briefing(store, lesson, start))]
    # A person who gave examples has chosen among the places of the fix.
    diffs = [] if start.bad else [f.diff for f in stored_fixes(store) if f.lesson.id == lesson.id]
    for attempt in range(_ATTEMPTS):

        def advance(*_: object, done: int = attempt) -> None:
            progress("Drafting a guard with Gemini", done, _ATTEMPTS)

        request = Request(
            purpose=_PURPOSE,
            system=instructions(_PURPOSE),
            messages=tuple(messages),
            schema=schema_of(_Answer),
        )
        reply = gemini.send(request, advance)
        answer = parse(reply, _Answer)
        if not (answer.pattern.strip() or answer.regex):
            raise Failed("Gemini found nothing in the code by which to tell this mistake.")
        guard = _guard_from(answer, start)
        for diff in diffs:
            guard = with_examples(guard, diff)
        if not (fault := prove_as_stored(guard).fault):
            break
        refusal = f"That guard is refused. Correct it.\n{quote(fault)}"
        messages += [Message("model", reply.text), Message("user", refusal)]
    return DraftedGuard(guard, fault, gemini.status().settings.model)


def _guard_from(answer: _Answer, start: Guard) -> Guard:
    """It cannot pass its proof by leaving out an example that it was given."""
    return msgspec.structs.replace(
        msgspec.convert(answer, Guard, from_attributes=True),
        paths=answer.paths or start.paths,
        only_if=start.only_if,
        unless=start.unless,
        bad=tuple(dict.fromkeys(filter(str.strip, (*start.bad, *answer.bad)))),
        good=tuple(dict.fromkeys(filter(str.strip, (*start.good, *answer.good)))),
    )


def _briefing(store: Store, lesson: Stored[Lesson], start: Guard) -> str:
    parts = [
        describe_lesson(store, "L1", lesson),
        f"Languages for a pattern: {', '.join(PARSED)}.",
        f"Only for a regex: {', '.join(name for name in LANGUAGES if name not in PARSED)}.",
    ]
    for place in fixed_places(store, lesson.id)[:_PLACES_SHOWN]:
        for when, code in (("before", place.before), ("after", place.after)):
            parts.append(f"Code {when} the fix:\n{quote(shorten(code, _LONGEST_PLACE))}")
    if begun := guards_as_text([start]):
        parts.append(f"The guard so far:\n{quote(shorten(begun, _LONGEST_START))}")
    return "\n\n".join(parts)
