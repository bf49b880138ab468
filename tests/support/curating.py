"""Lessons that fill each review queue, and short ways to look at the queues."""

import msgspec

from afterwit.model.changes import Create
from afterwit.model.checks import Check
from afterwit.model.nodes import Failure, Lesson, Outcome
from afterwit.model.records import new_id

DAY = 86_400
LESSONS = {
    "http": Lesson(
        title="A report hangs on a silent tax service",
        component="Ruby Faraday",
        error="The invoice worker hung for six hours inside Faraday::Connection#get",
        cause="The call had no timeout, so it waited forever for a server that never replied.",
        rule="Set a timeout on every request to another service.",
        prevention="Build connections in one place, with a default timeout.",
    ),
    "grpc": Lesson(
        title="Calls to a frozen stock service pile up",
        component="gRPC",
        error="All 200 handler threads are parked in ClientCalls.blockingUnaryCall",
        cause="A call has no deadline by default, and waits forever when the server never replies.",
        rule="Give every call a deadline, so that it times out.",
        prevention="Add a default timeout in a client interceptor.",
    ),
    "smtp": Lesson(
        title="Mail delivery stalls behind one dead relay",
        component="JavaMail",
        error="The outbox grew all night while Transport.send sat in socketRead0",
        cause="The default timeout is infinite, so it waited forever when the relay never replied.",
        rule="Set connect and read timeouts on every call to the mail server.",
        prevention="Build sessions in one factory, with default timeouts.",
    ),
    "packet": Lesson(
        title="A big row drops the connection",
        component="MySQL",
        error="ERROR 2006 (HY000): MySQL server has gone away",
        cause="One INSERT was larger than max_allowed_packet.",
        rule="Raise max_allowed_packet on the client and the server.",
    ),
    "idle": Lesson(
        title="The first query of the morning fails",
        component="MySQL",
        error="ERROR 2006 (HY000): MySQL server has gone away",
        cause="Pooled connections were idle for longer than wait_timeout.",
        rule="Keep the pool's maximum lifetime below wait_timeout.",
    ),
    "stacking": Lesson(
        title="A menu hides behind the page header",
        component="CSS",
        error="The dropdown is drawn under the sticky header although its z-index is 9999",
        cause="A transform on its parent starts a new stacking context.",
        rule="Render overlays at the end of the body element.",
    ),
    "yaml": Lesson(
        title="Norway's country code turns into false",
        component="Ansible",
        error="The rendered locale file has country: False",
        cause="YAML 1.1 reads an unquoted NO as a boolean.",
        rule="Quote strings in YAML.",
    ),
}
PASSING_CHECK = Check(reproduce="echo broken; exit 1", expected_error="broken", fix="echo ok")


def add(memory, name, **changes):
    """Stores one of `LESSONS` with its failure, and returns the lesson's id."""
    lesson_id, failure_id = new_id(Lesson), new_id(Failure)
    lesson = msgspec.structs.replace(LESSONS[name], prevents=(failure_id,), **changes)
    failure = Failure(title=lesson.title, error=lesson.error, occurred_at=lesson.occurred_at)
    creations = [Create(lesson_id, lesson), Create(failure_id, failure)]
    memory._store.commit(creations, action="import")
    return lesson_id


def add_all(memory, *names, **changes):
    return [add(memory, name, **changes) for name in names]


def add_evidence(memory, lesson_id, verdict, **environment):
    side = "supports" if verdict == "verified" else "contradicts"
    outcome = Outcome(
        title=verdict, verdict=verdict, environment=environment, **{side: (lesson_id,)}
    )
    memory._store.commit([Create(new_id(Outcome), outcome)], action="verify")


def travel(memory, days):
    store, now = memory._store, memory._store.now
    store.now = lambda: now() + days * DAY


def only(memory, queue):
    (item,) = memory.review.items(queue)
    return item


def ids_of(item):
    return {lesson.id for lesson in item.lessons}


def lesson(memory, lesson_id):
    return memory.show(lesson_id).stored.record


def recalled(memory, text, **request):
    return [found.lesson_id for found in memory.recall({"text": text, **request}).lessons]


def outcome_of(target_id, outcome, target_type="lesson", **more):
    request = {"target_type": target_type, "target_id": target_id, "outcome": outcome}
    return request | {"evidence_code": "seen_in_review"} | more
