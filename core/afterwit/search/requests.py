"""What is asked of search and recall."""

from typing import Literal

from msgspec import Struct

from afterwit.model.nodes import LessonState, Tier
from afterwit.model.records import Scope

type Kind = Literal["lesson", "failure"]
type Mode = Literal["auto", "exact", "lexical", "semantic", "hybrid"]


class SearchFilters(Struct, frozen=True, kw_only=True):
    """An empty field admits everything; the others must all hold."""

    kinds: tuple[Kind, ...] = ()
    states: tuple[LessonState, ...] = ()
    """Lessons only. Without it, stale, superseded and retired lessons stay hidden."""
    tiers: tuple[Tier, ...] = ()
    """Lessons only."""
    component: str = ""
    project: str = ""
    tags: tuple[str, ...] = ()
    author: str = ""
    """A person's name or key, or a coding agent's name."""
    scope: Scope | None = None
    since: float = 0
    until: float = 0


class RecallRequest(Struct, frozen=True, kw_only=True):
    text: str = ""
    component: str = ""
    expected_invariant: str = ""
    controllable_cause: str = ""
    prevention_action: str = ""
    mode: str = "auto"
    """auto, exact, lexical, semantic or hybrid."""
    top_k: int = 0
    """1 to 3, or 0 for 3."""
    min_relevance: float = 0
    """0 for the profile's own threshold."""
    environment: dict[str, str] = {}
    """Versions by tool. A lesson that is limited to other versions is left out."""
    project: str = ""
    """A remote, or a clone's folder. A lesson that is limited to another project is left out."""
