import pytest

from afterwit import BadInput
from afterwit.text.polarity import are_opposite
from tests.support.curating import only
from tests.support.sample_files import bring_in, lessons_in, write_lessons

RETRY = {"component": "payments", "cause": "Payment retries were handled wrongly"}
FOR = "Retry failed payment POST requests automatically."
AGAINST = "Do not retry failed payment POST requests automatically."


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (FOR, AGAINST, True),
        ("Always pin base images.", "Never pin base images.", True),
        ("Use npm, not pnpm.", "Use pnpm, not npm.", True),
        ("Use tabs instead of spaces.", "Use spaces instead of tabs.", True),
        ("Enable the query cache in production.", "Disable the query cache in production.", True),
        ("Migrate before the deploy.", "Migrate after the deploy.", True),
        ("Cache the token.", "Avoid caching the token.", True),
        (
            "Failed payment requests must be retried.",
            "Failed payment requests must not be retried.",
            True,
        ),
        ("Don't commit secrets.", "Never commit secrets.", False),
        ("Never deploy without a backup.", "Always deploy with a backup.", False),
        ("Never disable TLS verification.", "Always enable TLS verification.", False),
        ("Never do these: force-push to main", "Never force-push to main.", False),
        ("Use trio.", "Avoid trio sleeps with a fixed duration while awaiting other tasks.", False),
        ("Use pnpm.", "Use pnpm, not npm.", False),
        ("Pin base images.", "Pin base images, so that they do not drift.", False),
    ],
)
def test_rules_are_opposite_when_they_ask_for_opposite_things(one, other, expected):
    assert are_opposite(one, other) == are_opposite(other, one) == expected


def test_opposite_rules_are_a_conflict_that_needs_a_choice(memory, tmp_path):
    first = RETRY | {"id": "a", "title": "Payment retries", "rule": FOR}
    second = RETRY | {"id": "b", "title": "Payment retries, corrected", "rule": AGAINST}
    bring_in(memory, write_lessons(tmp_path / "opposites.jsonl", first, second))

    item = only(memory, "conflict")

    assert {each.queue for each in memory.review.items()} == {"conflict", "new"}
    with pytest.raises(BadInput, match="Name the one to keep"):
        memory.review.decide(item.id, "approve")
    memory.review.decide(item.id, "approve", members=["b"])
    assert [lesson.state for lesson in lessons_in(memory)] == ["superseded", "proposed"]


def test_opposite_rules_conflict_whatever_their_causes(memory, tmp_path):
    first = {"id": "a", "title": "Orders were lost", "rule": FOR}
    second = {"id": "b", "title": "Cards were charged twice", "rule": AGAINST}
    first["cause"] = "The gateway drops a few connections each hour, and nothing tried again."
    second["cause"] = "A slow answer looked like an error although the money had been taken."
    bring_in(memory, write_lessons(tmp_path / "opposites.jsonl", first, second))

    assert {one.record.source_id for one in only(memory, "conflict").lessons} == {"a", "b"}
