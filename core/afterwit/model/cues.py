"""What a lesson's cues may hold, and how they are added to."""

from collections.abc import Iterable
from typing import Any

import msgspec

from afterwit.model.changes import HeldEdit
from afterwit.model.errors import BadInput
from afterwit.model.guards import DRAFT_GUARD, Guard, joined_guards
from afterwit.model.kinds import Fields
from afterwit.text.cleaning import for_agent
from afterwit.text.masking import mask

MOST_CUES = 50
# A sentence serves best, but a confirmed question is kept as it was asked.
LONGEST_CUE = 2_000
ADD_CUES = "add_cues"
"""The action of an edit that only adds cues."""


def distinct_cues(texts: Iterable[str]) -> tuple[str, ...]:
    """Each as one line, without blanks and repeats."""
    cues: dict[str, str] = {}
    for text in texts:
        # The store masks, but would not know a secret of several lines once they are joined.
        if cue := " ".join(for_agent(mask(text) if "\n" in text else text).split()):
            cues.setdefault(mask(cue).casefold(), cue)
    return tuple(cues.values())


def checked_cues(texts: Iterable[str], field: str = "cues") -> tuple[str, ...]:
    cues = distinct_cues(texts)
    if len(cues) > MOST_CUES:
        message = f"A lesson holds {MOST_CUES} cues, and this would make {len(cues):,}. Drop some."
        raise BadInput(message, field=field)
    if (longest := max(map(len, cues), default=0)) > LONGEST_CUE:
        message = f"A cue has {longest:,} characters; shorten it to {LONGEST_CUE:,}."
        raise BadInput(message, field=field)
    return cues


def fitted_cues(texts: Iterable[str]) -> tuple[str, ...]:
    """For cues that nobody is there to correct: the first ones, each visibly cut."""
    cues = distinct_cues(texts)[:MOST_CUES]
    return tuple(c if len(c) <= LONGEST_CUE else f"{mask(c)[: LONGEST_CUE - 1]}…" for c in cues)


def fields_to_apply(edit: HeldEdit, record: Any) -> Fields:
    """Added cues, and a drafted guard, join those that the lesson has by now."""
    if edit.action == DRAFT_GUARD and "guards" in edit.fields:
        drafted = msgspec.convert(edit.fields["guards"], list[Guard])
        return {"guards": msgspec.to_builtins(list(joined_guards([*record.guards, *drafted])))}
    if edit.action != ADD_CUES or "cues" not in edit.fields:
        return edit.fields
    return edit.fields | {"cues": list(fitted_cues([*record.cues, *edit.fields["cues"]]))}
