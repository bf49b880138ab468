"""`cluster propose` and `cluster review`, in the failure-memory wire format."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from afterwit.model.curation import Ruling
from afterwit.model.errors import BadInput
from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored
from afterwit.review.items import ChoiceName, Item, digest_of
from afterwit.store.store import Store

# The score from which two lessons are at distance 0.
_CLOSEST = 0.6
_ANY_DISTANCE = 1.0
_CHOICES: dict[str, ChoiceName] = {"accept": "generalize", "reject": "dismiss", "defer": "defer"}


class Cluster(Struct, frozen=True, kw_only=True):
    key: str
    """Also the id of its item."""
    queue: str
    lesson_version_ids: tuple[str, ...]
    source_ids: tuple[str, ...]
    distance: float
    why: str
    draft_rule: str


class ClusterRun(Struct, frozen=True, kw_only=True):
    run_id: str
    retrieval_profile: str
    semantic: bool
    distance_threshold: float
    lesson_count: int
    proposal_count: int
    clusters: tuple[Cluster, ...]


class GeneralizedLesson(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A field that is left out is taken from the draft."""

    title: str
    rule: str
    prevention: str = ""
    verification: str = ""
    cause: str = ""
    applicability: str = ""
    counterexamples: str = ""
    cause_layer: str = ""
    failure_mode: str = ""
    component: str = ""


class ClusterReview(Struct, frozen=True, kw_only=True):
    run_id: str = ""
    """Accepted and not needed: a key names its cluster on any machine."""
    cluster_key: str
    decision: Literal["accept", "reject", "defer"]
    rationale_code: str
    supporting_lesson_version_ids: tuple[str, ...] = ()
    counterexample_lesson_version_ids: tuple[str, ...] = ()
    generalized_lesson: GeneralizedLesson | None = None


def check_threshold(threshold: float) -> None:
    # failure-memory's cosine distances go up to 2. Here, all from 1 up keep every group.
    if not 0 <= threshold <= 2:
        raise BadInput("The threshold is a distance from 0 to 1.", field="threshold")


def cluster_run(items: Sequence[Item], threshold: float, model: str, lessons: int) -> ClusterRun:
    threshold = threshold or _ANY_DISTANCE
    clusters = tuple(
        Cluster(
            key=item.id,
            queue=item.queue,
            lesson_version_ids=tuple(lesson.version_id for lesson in item.lessons),
            source_ids=tuple(lesson.record.source_id for lesson in item.lessons),
            distance=distance,
            why=item.why,
            draft_rule=(item.draft or item.lessons[0].record).rule,
        )
        for item in items
        if (distance := round(max(0, 1 - item.similarity / _CLOSEST), 3)) <= threshold
        if len(item.lessons) > 1
    )
    return ClusterRun(
        run_id=f"run_{digest_of([cluster.key for cluster in clusters])[:20]}",
        retrieval_profile=model or "words",
        semantic=bool(model),
        distance_threshold=threshold,
        lesson_count=lessons,
        proposal_count=len(clusters),
        clusters=clusters,
    )


def choice_of(review: ClusterReview) -> ChoiceName:
    if not review.rationale_code.strip():
        raise BadInput("rationale_code: it is blank. Say why, and retry.", field="rationale_code")
    if review.decision == "accept" and review.generalized_lesson is None:
        message = "generalized_lesson: accepting needs it. Give its title and rule, and retry."
        raise BadInput(message, field="generalized_lesson")
    return _CHOICES[review.decision]


def members_of(store: Store, review: ClusterReview, item: Item) -> list[str]:
    supporting = review.supporting_lesson_version_ids or [lesson.id for lesson in item.lessons]
    against = {store.resolve(key, Lesson).id for key in review.counterexample_lesson_version_ids}
    return [key for key in supporting if store.resolve(key, Lesson).id not in against]


def parent_made_by(store: Store, ruling: Stored[Ruling]) -> Stored[Lesson] | None:
    members = store.get_many(ruling.record.lessons).values()
    parents = [member.record.parent for member in members if member.record.parent]
    return (
        store.get(parents[0], Lesson) if parents and ruling.record.choice == "generalize" else None
    )
