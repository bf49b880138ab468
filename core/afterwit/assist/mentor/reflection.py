"""What someone keeps getting wrong, as far as the bank alone can say."""

from collections import Counter
from collections.abc import Sequence

from afterwit.assist.mentor.citations import Answer
from afterwit.assist.mentor.observations import AdviceResult, Observation

QUESTION = "What do I keep getting wrong, and what should I learn next?"
_MOST_TOPICS = 3


class Reflection(Answer, frozen=True, kw_only=True):
    encounters: int
    sessions: int
    languages: dict[str, int]
    kinds: dict[str, int]
    advice: dict[AdviceResult, int]
    observations: tuple[Observation, ...]
    """The most frequent first."""
    learn_next: tuple[str, ...]
    note: str = ""
    """Why Gemini was not asked."""
    error: str = ""
    """Why Gemini was asked, and did not finish."""


def take_stock(observations: Sequence[Observation]) -> Reflection:
    met = [encounter for observation in observations for encounter in observation.evidence]
    habits = [each for each in observations if each.count > 1 and each.trend != "quiet"]
    topics = dict.fromkeys(each.study or f"The cause of: {each.title}" for each in habits)
    return Reflection(
        encounters=len(met),
        sessions=len({encounter.session for encounter in met}),
        languages=dict(Counter(encounter.language for encounter in met).most_common()),
        kinds=dict(Counter(encounter.kind for encounter in met).most_common()),
        advice=dict(Counter(advice.result for each in observations for advice in each.advice)),
        observations=tuple(observations),
        learn_next=tuple(topics)[:_MOST_TOPICS],
    )


def describe_totals(reflection: Reflection) -> str:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} {count}" for name, count in counts.items()) or "none"

    return (
        f"Errors on record: {reflection.encounters}. Sessions: {reflection.sessions}.\n"
        f"By language: {listed(reflection.languages)}.\n"
        f"By kind: {listed(reflection.kinds)}.\n"
        f"Advice: {listed({str(result): count for result, count in reflection.advice.items()})}."
    )
