"""Which steps of a record's history still count."""

from collections.abc import Sequence

from afterwit.model.changes import Revision


def undone_events(steps: Sequence[Revision]) -> set[str]:
    """An undo that was itself undone does not count."""
    undone: set[str] = set()
    for step in reversed(steps):
        if step.undoes and step.event not in undone:
            undone.add(step.undoes)
    return undone


def standing_steps(steps: Sequence[Revision]) -> list[Revision]:
    """The history as if what was undone had never happened."""
    undone = undone_events(steps)
    return [step for step in steps if not step.undoes and step.event not in undone]
