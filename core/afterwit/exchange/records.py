"""The records that a draft becomes."""

import hashlib

import msgspec
from msgspec import structs

from afterwit.exchange.findings import FoundFailure
from afterwit.model.cues import fitted_cues
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.records import derived_id

TEXT_CHARACTERS = 500_000
FIELD_CHARACTERS = 20_000

_PLACE = {"format": "", "line": 0, "source_id": "", "occurred": None}
# Stores hold digests from before these fields, so each counts only when it is filled.
_ADDED_FIELDS = ("cues", "guards", "key", "resolution", "priority")


def within_limits(draft: FoundFailure) -> FoundFailure:
    """The same draft, or one whose over-long fields are visibly cut."""
    cut = {}
    for name, value in zip(draft.__struct_fields__, structs.astuple(draft), strict=True):
        limit = TEXT_CHARACTERS if name == "text" else FIELD_CHARACTERS
        if isinstance(value, str) and len(value) > limit:
            cut[name] = f"{value[:limit]}\n[cut: {len(value) - limit:,} more characters]"
    if len(draft.tags) > 100 or any(len(tag) > 100 for tag in draft.tags):
        return structs.replace(draft, **cut, tags=tuple(tag[:100] for tag in draft.tags[:100]))
    return structs.replace(draft, **cut) if cut else draft


def digest_of(draft: FoundFailure) -> str:
    """Unchanged by where the draft was found, and by what saving a file again does to it."""
    # Spreadsheets drop seconds and zones, but two test runs of one day are two runs.
    when = draft.occurred and (draft.occurred if draft.fingerprint else draft.occurred.date())
    fields = structs.asdict(draft) | _PLACE
    told = {name: value for name, value in fields.items() if value or name not in _ADDED_FIELDS}
    content = msgspec.json.encode([told, when])
    content = content.replace(b"\\n", b"").replace(b"\\t", b"").translate(None, b" ")
    content += msgspec.json.encode(draft.guards) if draft.guards else b""  # there a space counts
    return hashlib.sha256(content).hexdigest()[:24]


def lesson_id_for(failure_id: str) -> str:
    return derived_id(Lesson, "import", failure_id)


def failure_of(draft: FoundFailure, source: str) -> Failure:
    details = {"Key": draft.key, "Status": draft.status, "Resolution": draft.resolution}
    details |= {"Priority": draft.priority, "Link": draft.url}
    return Failure(
        title=draft.title,
        error=draft.error,
        # The lesson holds the full text, so that a search finds it once.
        description="" if draft.is_lesson else draft.text,
        component=draft.component,
        project=draft.project,
        tags=draft.tags,
        details={label: value for label, value in details.items() if value},
        occurred_at=draft.occurred.timestamp() if draft.occurred else 0,
        occurrences=draft.occurrences,
        source=source,
        source_id=draft.source_id,
        source_digest=digest_of(draft),
    )


def lesson_of(draft: FoundFailure, failure_id: str, failure: Failure) -> Lesson:
    return Lesson(
        title=draft.title,
        rule=draft.rule,
        cause=draft.cause,
        prevention=draft.prevention,
        verification=draft.verification,
        error=draft.error,
        description=draft.text,
        applicability=draft.applicability,
        counterexamples=draft.counterexamples,
        cues=fitted_cues(draft.cues),
        guards=draft.guards,
        component=draft.component,
        cause_layer=draft.cause_layer or "unknown",
        failure_mode=draft.failure_mode or "unknown",
        tags=draft.tags,
        origin="imported",
        source=failure.source,
        source_id=failure.source_id,
        occurred_at=failure.occurred_at,
        prevents=(failure_id,),
    )
