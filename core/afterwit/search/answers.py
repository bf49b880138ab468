"""What search and recall answer."""

from typing import Literal

from msgspec import Struct

from afterwit.model.nodes import LessonState, Tier
from afterwit.model.records import Scope

type SemanticStatus = Literal["ready", "vector_fallback_nonsemantic"]


class SearchHit(Struct, frozen=True, kw_only=True):
    id: str
    source_id: str
    kind: str
    title: str
    relevance_score: float = 0
    """About the chance that this is what was meant; 0 when browsing."""
    weak: bool = False
    """Not a match."""
    possible: bool = False
    """Weak, but near enough to be worth opening."""
    reasons: tuple[str, ...] = ()
    matched_words: tuple[str, ...] = ()
    """As the record spells them, for marking."""
    snippet: str = ""
    component: str = ""
    state: LessonState | None = None
    tier: Tier | None = None
    occurrences: int = 1
    scope: Scope = "private"
    occurred_at: float = 0


class SearchAnswer(Struct, frozen=True, kw_only=True):
    results: tuple[SearchHit, ...]
    semantic_status: SemanticStatus
    notice: str = ""
    """For people: that meaning played no part, or that the query was cut."""
    error_lines: tuple[str, ...] = ()
    """What was taken for the error in a pasted log, the root cause first."""


class FailureBehind(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    error: str
    occurrences: int


class ProvingRun(Struct, frozen=True, kw_only=True):
    attempt_id: str
    command: str
    exit_code: int | None


class MatchedChild(Struct, frozen=True, kw_only=True):
    """The specific lesson through which a general one was found."""

    lesson_id: str
    source_id: str
    title: str
    rule: str
    prevention: str
    verification: str
    component: str


class RecalledLesson(Struct, frozen=True, kw_only=True):
    lesson_id: str
    lesson_version_id: str
    source_id: str
    title: str
    rule: str
    cause: str
    prevention: str
    verification: str
    applicability: str
    counterexamples: str
    cause_layer: str
    failure_mode: str
    component: str
    relevance_score: float
    retrieval_reasons: tuple[str, ...]
    state: LessonState
    tier: Tier
    confidence: float
    failure: FailureBehind | None = None
    runs: tuple[ProvingRun, ...] = ()
    """For a verified lesson: the latest run that failed before the fix, and the one after it."""
    matched_child: MatchedChild | None = None
    past_fix: str = ""
    """For a harvested lesson, which may have no rule: its commit. `prevention` has the diff."""


class Possibility(Struct, frozen=True, kw_only=True):
    """A near miss or an unsolved failure: worth opening, and not to be acted on unread."""

    id: str
    source_id: str
    kind: str
    title: str


class RecallAnswer(Struct, frozen=True, kw_only=True):
    attempt_id: str
    mode: str
    semantic_status: SemanticStatus
    lessons: tuple[RecalledLesson, ...]
    total_latency_ms: float
    candidate_count: int
    retrieved_count: int
    filtered_below_threshold: int
    collapsed_by_cluster: int
    trimmed_by_adaptive_limit: int
    applied_top_k: int
    applied_min_relevance: float
    abstention_reason: str | None
    store_scope: Scope
    possible: tuple[Possibility, ...] = ()


class IndexStatus(Struct, frozen=True, kw_only=True):
    model: str
    """Empty when none is installed."""
    multilingual_model: str
    records: int
    """Lessons and failures. All of them can be found by their words."""
    pending: int
    """Those that `build_index` has yet to embed; 0 without a model."""
    problem: str = ""
    """Why an installed model or its vectors cannot be used."""

    @property
    def embedded(self) -> int:
        return max(self.records - self.pending, 0) if self.model else 0
