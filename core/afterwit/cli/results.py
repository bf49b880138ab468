"""Search and recall for people: a match, possibilities or nothing, clearly apart."""

from collections.abc import Sequence

from afterwit.api.search import Possibility, RecallAnswer, SearchAnswer, SearchHit
from afterwit.cli import console

_NOTHING = "Nothing matches."
_THIS_WAS_IT = "If a lesson was the one: afterwit lesson this-was-it ID"


def print_search(answer: SearchAnswer, *, weak: bool) -> None:
    for line in answer.error_lines[:3]:
        console.note(f"Looking for: {line[:160]}", dim=True)
    matches = [hit for hit in answer.results if not hit.weak]
    possible = [hit for hit in answer.results if hit.weak and hit.possible]
    far_off = [hit for hit in answer.results if hit.weak and not hit.possible]
    for hit in matches:
        facts = (f"{hit.state or ''} {hit.kind}".strip(), hit.component, hit.source_id or hit.id)
        score = hit.relevance_score if hit.reasons else None
        _print_match(score, hit.title, hit.snippet, facts, hit.reasons)
    _print_possible(possible, has_match=bool(matches))
    if far_off and weak:
        _print_titles("\nFar off:", far_off)
        console.note(_THIS_WAS_IT, dim=True)
    elif not (matches or possible):
        nearest = ", or --weak for the nearest records" if far_off else " or fewer filters"
        console.note(f"Try other words{nearest}.", dim=True)
    elif not possible:
        console.note(f"More: afterwit show {matches[0].id}", dim=True)
    if answer.notice:
        console.note(answer.notice, dim=True)


def print_recall(answer: RecallAnswer) -> None:
    for lesson in answer.lessons:
        advice = lesson.rule or lesson.past_fix
        facts = (f"{lesson.state} lesson", lesson.tier, lesson.source_id or lesson.lesson_id)
        _print_match(
            lesson.relevance_score,
            lesson.title,
            advice,
            facts,
            lesson.retrieval_reasons,
        )
    _print_possible(answer.possible, has_match=bool(answer.lessons))


def _print_match(
    score: float | None, title: str, text: str, facts: Sequence[str], reasons: Sequence[str]
) -> None:
    share = "" if score is None else f"{score:.0%}"
    console.say(f"{share:>4}  {' '.join(title.split())}", bold=True)
    for line in text.splitlines():
        console.say(f"      {line}")
    for line in filter(None, (" · ".join(filter(None, facts)), "; ".join(reasons))):
        console.say(f"      {line}", dim=True)
    console.say()


def _print_possible(possible: Sequence[SearchHit | Possibility], *, has_match: bool) -> None:
    if possible:
        _print_titles("Also possible:" if has_match else "No sure match. Possibly:", possible)
        console.note(f"\nTo read one: afterwit show ID\n{_THIS_WAS_IT}", dim=True)
    elif not has_match:
        console.say(_NOTHING)


def _print_titles(heading: str, records: Sequence[SearchHit | Possibility]) -> None:
    console.say(heading, fg="yellow")
    for record in records:
        console.say(f"   ?  {' '.join(record.title.split())}")
        console.say(f"      {record.kind} · {record.source_id or record.id}", dim=True)
