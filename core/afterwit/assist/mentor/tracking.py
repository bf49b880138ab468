"""Whether advice worked, and what the person is told when an error returns."""

from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from afterwit.assist.mentor.bank import Bank
from afterwit.assist.mentor.citations import without_citations
from afterwit.assist.mentor.observations import Advice, Encounter, Observation
from afterwit.search.words import terms

CUT_SHORT = "The answer was cut off at the token limit. Ask for the rest."
REPEATED = "This is much like advice that did not work before."
_RELAPSE_SECONDS = 10 * 60
_RELAPSE = "The same error came back within ten minutes."
_SAME_WORDS = 0.8
_ORDINALS = {3: "third", 4: "fourth", 5: "fifth"}


def take_verdict(bank: Bank, advice: Advice, verdict: Literal["accepted", "failed"]) -> None:
    """The person's own words on it. Thanks do not overrule a rating that they gave."""
    if advice.result == "open" or verdict == "failed":
        bank.update_advice(replace(advice, result=verdict))


def note_return(bank: Bank, encounter: Encounter) -> None:
    """Advice has failed when its error is back so soon, even if it was accepted."""
    advice = bank.last_advice_on(encounter.observation_id)
    if advice and not advice.error and encounter.at - advice.at <= _RELAPSE_SECONDS:
        note = advice.note if _RELAPSE in advice.note else f"{advice.note} {_RELAPSE}".strip()
        bank.update_advice(replace(advice, result="failed", note=note))


def notice_for(observation: Observation) -> str:
    """Said by the store, so that it is true and needs no key."""
    if not observation.recurring:
        return ""
    ordinal = _ORDINALS.get(observation.count)
    lead = (
        f"This is the {ordinal} time you have met this error"
        if ordinal
        else "You have met this error again"
    )
    study = f" To learn: {observation.study}." if observation.study else ""
    return f"{lead} ({observation.tally}).{study}"


def repeats(text: str, failed: Sequence[Advice]) -> bool:
    """Gemini is told not to repeat itself, and this catches it when it does anyway."""
    new = _words(text)
    olds = (_words(advice.text) for advice in failed)
    return bool(new) and any(len(new & old) >= _SAME_WORDS * len(new | old) for old in olds)


def may_repeat(start: str, failed: Sequence[Advice]) -> bool:
    """Whether an answer that starts so has said nothing new yet. Its last word may be a half."""
    new = _words(start.rpartition(" ")[0])
    return any(len(new & _words(advice.text)) >= _SAME_WORDS * len(new) for advice in failed)


def _words(text: str) -> set[str]:
    return set(terms(without_citations(text)))
