"""A store for the manual's pictures: the project's own lessons and logs, with a made-up history.

python -m tests.support.showcase HOME
"""

import json
import random
import sys
import time
from pathlib import Path

from afterwit import Memory
from afterwit.model.changes import Create
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.records import derived_id
from afterwit.text.errors import by_importance

DATA = Path(__file__).parent.parent / "benchmarks" / "search" / "data"
DAY = 86_400
_TEXTS = ("title", "error", "cause", "rule", "prevention", "component")


def _lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def fill(memory):
    chance, now, records = random.Random(3), time.time(), {}

    def strike(key, at, **fields):
        records[derived_id(Failure, key)] = Failure(occurred_at=at, **fields)
        return derived_id(Failure, key)

    for name in ("reference", "services", "tools", "apps", "logs", "more-logs"):
        for entry in _lines(DATA / name / "lessons.jsonl"):
            key, text = name + entry["id"], {field: entry.get(field, "") for field in _TEXTS}
            at = now - chance.uniform(20, 400) * DAY
            seen = {field: text[field] for field in ("title", "error", "component")}
            times = [at - chance.uniform(0, 90) * DAY for _ in range(_repeats(chance, 2.4))]
            failures = [strike(f"{key} {n}", each, **seen) for n, each in enumerate(times)]
            if chance.random() < 0.72:
                records[derived_id(Lesson, key)] = Lesson(
                    **text, state="approved", occurred_at=at, prevents=tuple(failures)
                )
                if len(times) > 4:
                    strike(f"{key} again", now - chance.uniform(1, 15) * DAY, **seen)
    for name in ("logs", "more-logs"):
        for number, entry in enumerate(_lines(DATA / name / "queries.jsonl")):
            if entry["kind"] == "other" and (causes := by_importance(entry["text"])):
                seen = {"title": causes[0], "error": entry["text"], "component": entry["tool"]}
                for repeat in range(_repeats(chance, 2.2)):
                    strike(f"{name} {number} {repeat}", now - chance.uniform(0, 120) * DAY, **seen)
    changes = [Create(key, record) for key, record in records.items()]
    memory._store.commit(changes, action="import", decision=True)


def _repeats(chance, rarity):
    return min(int(chance.paretovariate(rarity)), 14)


if __name__ == "__main__":
    with Memory(sys.argv[1]) as showcase:
        showcase.name = "You"
        showcase.exchange.load_starter()
        fill(showcase)
        showcase.build_index()
