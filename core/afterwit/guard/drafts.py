"""What a new guard starts from, and a model's draft of one, which waits for a person."""

from textwrap import dedent
from typing import NamedTuple

from afterwit.guard.fixes import source_files, stored_fixes
from afterwit.model.errors import BadInput
from afterwit.model.guards import DRAFT_GUARD, LONGEST_EXAMPLE, MOST_GUARDS, Guard, joined_guards
from afterwit.model.nodes import Lesson
from afterwit.model.receipts import Receipt
from afterwit.model.records import Stored
from afterwit.patterns.languages import language_of
from afterwit.patterns.proof import proved_guards
from afterwit.store.store import Store

_MOST_PLACES = 20


class FixedPlace(NamedTuple):
    path: str
    line: int
    language: str
    before: str
    after: str


def fixed_places(store: Store, lesson_id: str) -> list[FixedPlace]:
    """Those that replaced code come first, since a guard finds what is there."""
    hunks = [
        (file.old_path, hunk)
        for fix in stored_fixes(store)
        if fix.lesson.id == lesson_id
        for file in source_files(fix.diff)
        for hunk in file.hunks
    ]
    hunks.sort(key=lambda each: not any(line[0] == "-" for line in each[1].lines))
    places = []
    for path, hunk in hunks:
        before, after = (dedent("\n".join(hunk.side(side))).strip("\n") for side in ("-", "+"))
        if before and before != after and max(len(before), len(after)) <= LONGEST_EXAMPLE:
            line = hunk.starts["-"] + 1
            places.append(FixedPlace(path, line, language_of(path, ""), before, after))
    return places[:_MOST_PLACES]


def offer_draft(store: Store, lesson: Stored[Lesson], guard: Guard, drafted_by: str) -> Receipt:
    """Held whatever the person's role, and private: its examples may quote their code."""
    if guard.off:
        raise BadInput("A draft has to pass its proof, so it cannot be switched off.", field="off")
    proved_guards([guard], "")
    present = lesson.record.guards
    if len(present) >= MOST_GUARDS:
        raise BadInput(f"The lesson has {MOST_GUARDS} guards, which is all that it can hold.")
    if joined_guards([*present, guard]) == joined_guards(present):
        return Receipt("The lesson has that guard already.", "")
    reason = f"Drafted by {drafted_by or 'an agent'}"
    commit = store.offer({lesson.id: {"guards": [guard]}}, action=DRAFT_GUARD, reason=reason)
    if not commit.event:
        return Receipt("That guard was drafted before.", "")
    message = "It passed its proof, and waits in the review queue. It finds nothing until then."
    return Receipt(message, commit.event, commit.changed, is_waiting=True)
