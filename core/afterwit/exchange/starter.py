"""The lessons that come with Afterwit.

Their attempts are real runs, recorded when the set was last changed. They carry no verdict:
a lesson is verified only by a run on the user's or a teammate's machine.
"""

import tomllib
from importlib.resources import files

import msgspec
from msgspec import Struct

from afterwit.model.changes import Change, Create, Revision, Update, removal
from afterwit.model.checks import Check
from afterwit.model.cues import fitted_cues
from afterwit.model.guards import Guard, joined_guards
from afterwit.model.nodes import Agent, Attempt, Failure, Lesson, Outcome, Problem, Solution, Task
from afterwit.model.records import Record, derived_id
from afterwit.store.store import Store

SOURCE = "Afterwit starter set"
_FOLDER = "starter"
_LOAD = "load starter lessons"


class Story(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A lesson with the titles of its chain."""

    id: str
    component: str
    title: str
    rule: str
    cause: str
    prevention: str
    verification: str
    error: str
    cues: tuple[str, ...]
    tags: tuple[str, ...]
    failure_mode: str
    cause_layer: str = "application_logic"
    check: Check
    problem: str
    task: str
    tried: str
    failure: str
    fixed: str


class RecordedStep(Struct, frozen=True):
    exit_code: int
    output: str
    seconds: float


class Recording(Struct, frozen=True, kw_only=True):
    """One real run of a story's check."""

    check_hash: str
    at: float
    isolation: str
    environment: dict[str, str]
    reproduce: RecordedStep
    fix: RecordedStep


def starter_stories() -> list[Story]:
    stories = []
    for path in sorted(files("afterwit_resources").joinpath(_FOLDER).iterdir(), key=str):
        if path.name.endswith(".toml"):
            content = tomllib.loads(path.read_text("utf-8"))
            shared = {"component": content["component"]}
            stories += [msgspec.convert(shared | each, Story) for each in content["lessons"]]
    return stories


def starter_guards() -> dict[str, tuple[Guard, ...]]:
    """By the story's id. A test proves each."""
    import yaml

    guards: dict[str, object] = {}
    for path in files("afterwit_resources").joinpath(_FOLDER, "guards").iterdir():
        guards |= yaml.safe_load(path.read_text("utf-8"))
    return msgspec.convert(guards, dict[str, tuple[Guard, ...]])


def starter_recordings() -> dict[str, Recording]:
    content = files("afterwit_resources").joinpath(_FOLDER, "recordings.json").read_bytes()
    return msgspec.json.decode(content, type=dict[str, Recording])


def load_starter(store: Store) -> int:
    """Returns how many lessons it added, or gave newer cues or guards."""
    with store.transaction():
        changes = [_change(store, key, record) for key, record in _records().items()]
        return _lessons_among(store.commit(changes, action=_LOAD).changed)


def _change(store: Store, key: str, record: Record) -> Change:
    """What someone removed stays removed, and a shared lesson is the team's to edit."""
    known = store.get(key, Lesson) if isinstance(record, Lesson) else None
    if not (known and isinstance(record, Lesson)):
        return Create(key, record)
    steps = store.history(key)
    lacking: dict[str, object] = {}
    held = {cue for step in steps for cue in step.after.get("cues", ())}
    if known.scope == "private" and held.isdisjoint(record.cues):
        lacking["cues"] = fitted_cues([*known.record.cues, *record.cues])
    if (guards := _renewed(known.record.guards, record.guards, steps)) != known.record.guards:
        lacking["guards"] = guards
    if known.scope == "team" and store.standing("team").role is None:
        return Create(key, record)
    return Update(known, lacking, waits=known.scope == "team") if lacking else Create(key, record)


def _renewed(
    held: tuple[Guard, ...], newest: tuple[Guard, ...], steps: list[Revision]
) -> tuple[Guard, ...]:
    """The set's last guards give way to its newest, unless someone changed one. Added ones stay."""
    loads = {step.event for step in steps if step.action == _LOAD}
    given, added = list[Guard](), list[Guard]()
    for step in (step for step in steps if step.after.get("guards")):
        guards = msgspec.convert(step.after["guards"], list[Guard])
        if loads.isdisjoint((step.event, *step.settles)):
            added += [guard for guard in guards if guard not in given]
        else:
            given = [guard for guard in guards if guard in newest or guard not in added]
    if given == list(newest) or any(guard not in held for guard in given) or (added and not given):
        return held
    return joined_guards([*newest, *(guard for guard in held if guard not in given)])


def remove_starter(store: Store) -> int:
    """Removes the set and the runs of its checks in one step. What was shared stays."""
    with store.transaction():
        ids = set(_records())
        for lesson_id in [key for key in ids if key.startswith(Lesson.kind)]:
            for attempt in store.sources(lesson_id, "INFORMED_BY"):
                run = attempt.record
                if run.step in ("reproduce", "fix"):
                    ids |= {attempt.id, run.task, run.solution, run.outcome, run.failure}
        own = [stored for stored in store.get_many(ids).values() if stored.scope == "private"]
        commit = store.commit([removal(stored) for stored in own], action="remove starter lessons")
    return _lessons_among(commit.changed)


def starter_loaded(store: Store) -> bool:
    condition = "scope = 'private' AND source_id >= 'starter-' AND source_id < 'starter.'"
    return any(lesson.record.source == SOURCE for lesson in store.all(Lesson, condition))


def _lessons_among(record_ids: tuple[str, ...]) -> int:
    return sum(key.startswith(Lesson.kind) for key in record_ids)


def _records() -> dict[str, Record]:
    recordings, guards = starter_recordings(), starter_guards()
    records: dict[str, Record] = {}
    for story in starter_stories():
        records |= _chain(story, recordings[story.id], guards.get(story.id, ()))
    return records


def _chain(story: Story, recording: Recording, guards: tuple[Guard, ...]) -> dict[str, Record]:
    records: dict[str, Record] = {}

    def add(record: Record, *keys: str) -> str:
        record_id = derived_id(type(record), SOURCE, *keys)
        records[record_id] = record
        return record_id

    lesson_id = derived_id(Lesson, SOURCE, story.id)
    problem = add(Problem(title=story.problem), story.problem)
    task = add(Task(title=story.task, problem=problem), story.id)
    agent = add(Agent(title=SOURCE, is_person=False))
    failure = Failure(
        title=story.failure,
        error=story.error,
        component=story.component,
        environment=recording.environment,
        occurred_at=recording.at,
        source=SOURCE,
    )
    failure_id = add(failure, story.id)
    previous = ""
    for title, commands, step in (
        (story.tried, story.check.reproduce, recording.reproduce),
        (story.fixed, story.check.fix, recording.fix),
    ):
        status = "failed" if step.exit_code else "passed"
        outcome = Outcome(
            title=f"{status.capitalize()} when the starter set was recorded",
            exit_code=step.exit_code,
            output=step.output,
            duration=step.seconds,
            status=status,
            environment=recording.environment,
            occurred_at=recording.at,
            recorded_by=SOURCE,
            supports=() if step.exit_code else (lesson_id,),
        )
        attempt = Attempt(
            title=title,
            occurred_at=recording.at,
            environment=recording.environment,
            command=commands,
            isolation=recording.isolation,
            task=task,
            agent=agent,
            solution=add(Solution(title=title, commands=commands), story.id, status),
            failure=failure_id if step.exit_code else "",
            outcome=add(outcome, story.id, status),
            retry_of=previous,
        )
        previous = add(attempt, story.id, status)
    records[lesson_id] = Lesson(
        **{name: getattr(story, name) for name in _SHARED_FIELDS},
        guards=guards,
        origin="imported",
        source=SOURCE,
        source_id=f"starter-{story.id}",
        problems=(problem,),
        prevents=(failure_id,),
    )
    return records


_SHARED_FIELDS = {*Story.__struct_fields__} & {*Lesson.__struct_fields__}
