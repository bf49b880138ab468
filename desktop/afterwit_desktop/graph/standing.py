"""How a problem stands, in the words that the map, the list and the story share."""

from afterwit.api.insights import Problem
from afterwit_desktop.graph.marks import Marks, kind_name
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.widgets.wording import ago, capitalized


def protection(problem: Problem) -> tuple[str, Tone]:
    match problem.status:
        case "returned":
            return "Came back", "danger"
        case "needs_lesson":
            return "No lesson", "warning"
        case "ignored":
            return "Ignored", "neutral"
    return ("Guarded", "success") if problem.has_guard else ("Has a lesson", "accent")


def times(count: int) -> str:
    return {1: "Once", 2: "Twice"}.get(count) or f"{count:,} times"


def gravity(problem: Problem) -> str:
    """Why it ranks where it does."""
    severity = capitalized(problem.severity)
    repeats = times(problem.count) * (problem.count > 1 or not severity)
    return " · ".join(filter(None, [repeats, severity]))


def describe(marks: Marks, row: int) -> str:
    """A node's facts in one line."""
    graph, problem = marks.graph, marks.problem_of(row)
    stands_for = problem if marks.head[row] == row else None
    facts = [
        "Problem" if stands_for and graph.kind[row] == "failure" else kind_name(graph.kind[row])
    ]
    if graph.kind[row] == "lesson":
        facts += [graph.state[row], graph.tier[row]]
    if stands_for:
        last = ago(stands_for.last_seen)
        facts += [f"struck {times(stands_for.count).lower()}" + (last and f", last {last}")]
        if graph.kind[row] == "failure" or stands_for.status == "returned":
            facts.append(protection(stands_for)[0].lower())
    else:
        facts.append(ago(graph.happened[row]))
    return " · ".join(filter(None, facts))
