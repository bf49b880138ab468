"""What people decide about problems. The problems themselves are derived, and never stored."""

from typing import ClassVar, Literal

from afterwit.model.records import Record

type TriageChoice = Literal["merge", "split", "rename", "ignore", "reopen", "resolve"]


class Triage(Record, frozen=True, kw_only=True):
    """One decision. It names failures and no problem, so it outlasts any regrouping.

    The title is the name that a rename gives.
    """

    kind: ClassVar[str] = "triage"

    choice: TriageChoice = "rename"
    failures: tuple[str, ...] = ()
    """All that a split takes out. For any other choice, a few from each problem."""
    with_repeats: tuple[str, ...] = ()
    """Those of a split's failures whose later repeats follow them."""
    turn: int = 0
    """One more than that of any decision its author had seen. They count by turn, then id."""
    at: float = 0
    """Of a resolve: only what strikes after this is a return."""
