"""A synthetic store of any size, for screenshots and benchmarks.

    python -m tests.support.big_store HOME [LESSONS]

Each lesson comes with a full chain, about ten nodes in all. The text is made of stock phrases, so
it suits timings and layouts, and says nothing about search quality.
"""

import random
import sys
import time
from itertools import batched

from afterwit import Memory
from afterwit.model.changes import Create
from afterwit.model.nodes import Agent, Attempt, Failure, Lesson, Outcome, Problem, Solution, Task
from afterwit.model.records import derived_id


def _listed(text):
    return [item.strip() for item in text.split(",")]


DAY = 86_400
COMPONENTS = _listed("""
    PostgreSQL, Kubernetes, Docker, Python, React, Redis, Kafka, Terraform, nginx, TypeScript,
    Go, Java, GitHub Actions, Celery, Django, Node.js, Rust, Elasticsearch, S3, gRPC, MySQL,
    Helm, Gradle, pytest, Webpack, Airflow, Spark, RabbitMQ, GraphQL, OAuth, DNS, Android, iOS,
    Bash, Git, Prometheus
""")
SUBJECTS = _listed("""
    connection pool, schema migration, cache entry, worker process, health check, access token,
    config reload, batch job, lock file, retry loop, TLS handshake, log rotation,
    message consumer, build cache, feature flag, session store, rate limiter, file upload,
    cron schedule, read replica, search index, webhook handler, temporary folder,
    dependency upgrade, background thread
""")
# Symptom, error class, and what to do about it.
FAULTS = (
    ("times out", "TimeoutError", "Set an explicit deadline on"),
    ("leaks memory", "MemoryError", "Bound the size of"),
    ("deadlocks", "DeadlockDetected", "Take locks in one order in"),
    ("drops writes", "WriteConflictError", "Wait for the acknowledgement of"),
    ("runs twice", "DuplicateKeyError", "Use an idempotency key for"),
    ("serves stale data", "StaleReadError", "Invalidate on every change to"),
    ("is refused", "PermissionError", "Check the granted scopes of"),
    ("crashes", "NullReferenceError", "Validate the input of"),
    ("fills the disk", "NoSpaceError", "Set a retention limit on"),
    ("garbles text", "UnicodeDecodeError", "Name the encoding used by"),
)
OCCASIONS = _listed("""
    under load, after a restart, during a deploy, at midnight UTC, behind a proxy,
    on a cold start, in CI, after a failover, with large payloads, on ARM hosts,
    during a backup, with two replicas
""")
PROJECTS = ("", "example.com/shop/api", "example.com/shop/web", "example.com/shop/infra")
AGENTS = ("Claude Code", "Codex", "Cursor", "Gemini")
STATES = {"approved": 70, "proposed": 22, "stale": 5, "retired": 3}


def fill(store, lessons, *, seed=0, now=None):
    """Adds `lessons` lessons over the past 18 months, and a fifth as many failures with none.

    Returns the lessons' ids. The same arguments give the same ids, so a repeat adds nothing.
    """
    chance, now = random.Random(seed), now or time.time()
    agents = [
        Create(derived_id(Agent, name), Agent(title=name, is_person=False)) for name in AGENTS
    ]
    store.commit(agents, action="import")
    ids = []
    for numbers in batched(range(lessons), 200):
        changes = []
        for number in numbers:
            at = now - 540 * DAY * (1 - (number + 1) / (lessons + 1)) ** 1.3
            parent = ids[-(number % 50)] if number % 50 in (1, 2, 3) and number > 50 else ""
            chain = _chain(chance, f"{seed}-{number}", at, now, parent)
            ids.append(chain[0].id)
            changes += chain
            if number % 5 == 0:
                changes.append(_bare_failure(chance, f"{seed}-{number}", at))
        store.commit(changes, action="import", decision=True)
    return ids


def _component(chance):
    return COMPONENTS[int(len(COMPONENTS) * chance.random() ** 1.7)]


def _error(chance, name, subject, symptom, component):
    module = subject.replace(" ", "_")
    return (
        "Traceback (most recent call last):\n"
        f'  File "/srv/app/{module}.py", line {chance.randrange(20, 900)}, in run\n'
        f"{name}: {component} {subject} {symptom} after {chance.randrange(2, 90)} s"
    )


def _chain(chance, key, at, now, parent):
    """A lesson, first, and its evidence."""
    component, subject = _component(chance), chance.choice(SUBJECTS)
    (symptom, error_class, remedy), occasion = chance.choice(FAULTS), chance.choice(OCCASIONS)
    project, agent = chance.choice(PROJECTS), chance.choice(AGENTS)
    title = f"The {component} {subject} {symptom} {occasion}"
    rule = f"{remedy} the {subject} before relying on it {occasion}."
    error = _error(chance, error_class, subject, f"{symptom} {occasion}", component)
    lesson, problem, task, failure = (derived_id(k, key) for k in (Lesson, Problem, Task, Failure))
    attempts, outcomes, solutions = (
        [derived_id(kind, key, step) for step in "12"] for kind in (Attempt, Outcome, Solution)
    )
    tried = {
        "task": task,
        "agent": derived_id(Agent, agent),
        "project": project,
        "environment": {"os": "Debian 12", "python": "3.12.1"},
    }
    seen = {"title": title, "error": error, "component": component, "recorded_by": agent}
    records = {
        lesson: Lesson(
            **seen,
            rule=rule,
            cause=f"The defaults of the {subject} do not hold {occasion}, so it {symptom}.",
            prevention=f"Add a test that exercises the {subject} {occasion}.",
            verification=f"Repeat the task {occasion} and see no {error_class}.",
            source_id=f"synthetic-{key}",
            origin=chance.choice(("reported", "reported", "imported")),
            state=chance.choices(list(STATES), list(STATES.values()))[0],
            occurred_at=at,
            parent=parent,
            problems=(problem,),
            prevents=(failure,),
        ),
        problem: Problem(title=f"{subject.capitalize()} {symptom}"),
        task: Task(title=f"Change the {component} {subject}", project=project, problem=problem),
        failure: Failure(
            **seen | {"title": error.rpartition("\n")[2]}, project=project, occurred_at=at
        ),
        solutions[0]: Solution(title=f"Keep the {subject}'s defaults"),
        solutions[1]: Solution(title=f"{remedy} the {subject}"),
        outcomes[0]: Outcome(title="Failed", exit_code=1, duration=chance.uniform(2, 400)),
        outcomes[1]: Outcome(title="Passed", exit_code=0, occurred_at=at, supports=(lesson,)),
        attempts[0]: Attempt(
            **tried,
            title="First attempt",
            occurred_at=at - 3600,
            solution=solutions[0],
            outcome=outcomes[0],
            failure=failure,
        ),
        attempts[1]: Attempt(
            **tried,
            title="Second attempt",
            occurred_at=at,
            solution=solutions[1],
            outcome=outcomes[1],
            retry_of=attempts[0],
        ),
    }
    for repeat in range(min(int(chance.paretovariate(3.2)) - 1, 12)):
        records[derived_id(Failure, key, "again", str(repeat))] = Failure(
            **seen, project=project, occurred_at=chance.uniform(at, now), prevented_by=(lesson,)
        )
    return [Create(record_id, record) for record_id, record in records.items()]


def _bare_failure(chance, key, at):
    component, subject = _component(chance), chance.choice(SUBJECTS)
    symptom, error_class, _ = chance.choice(FAULTS)
    failure = Failure(
        title=f"{component} {subject} {symptom} for no known reason",
        error=_error(chance, error_class, subject, symptom, component),
        component=component,
        project=chance.choice(PROJECTS),
        occurred_at=at,
        occurrences=min(int(chance.paretovariate(1.6)), 40),
    )
    return Create(derived_id(Failure, key, "bare"), failure)


if __name__ == "__main__":
    with Memory(sys.argv[1]) as memory:
        fill(memory._store, int((*sys.argv, 1000)[2]))
