"""How well failures are grouped into problems, and what that costs.

python -m tests.benchmarks.problems logs [--data DIR]
python -m tests.benchmarks.problems trackers --data DIR [--work DIR]
python -m tests.benchmarks.problems speed [--failures N]
"""

import argparse
import json
import random
import resource
import tempfile
import time
from collections import Counter, defaultdict
from itertools import batched, combinations
from pathlib import Path
from statistics import median

import numpy as np

from afterwit import Memory
from afterwit.insights.problems.vectors import failure_views
from afterwit.model.changes import Create
from afterwit.model.nodes import Failure
from afterwit.model.records import derived_id
from afterwit.search.models.encoder import DIMENSIONS
from afterwit.search.passages import passages_of
from afterwit.search.vector_index import Views, digest_of
from afterwit.search.vectors import unit
from tests.benchmarks.search import sets, stores


def add(memory, failures):
    for batch in batched(failures, 2000):
        changes = [Create(derived_id(Failure, one.source_id), one) for one in batch]
        memory._store.commit(changes, action="import")


def pairs_in(groups):
    return {pair for group in groups for pair in combinations(sorted(group), 2)}


def grouped(labels):
    groups = defaultdict(list)
    for name, label in labels.items():
        groups[label].append(name)
    return groups.values()


def logs(folder, *, as_tickets):
    """In a set with 60 `other` logs, each two in a row have one cause; otherwise none has."""
    labelled = sets.lesson_set(folder)
    texts = {record["id"]: record["error"] for record in labelled.records}
    causes = {name: name for name in texts}
    others = [one for one in labelled.questions if one.kind == "other"]
    for number, question in enumerate(one for one in labelled.questions if one.kind == "same"):
        texts[f"same{number}"], causes[f"same{number}"] = question.text, min(question.relevant)
    for number, question in enumerate(others):
        cause = number // 2 if len(others) == 60 else number
        texts[f"other{number}"], causes[f"other{number}"] = question.text, f"other{cause}"
    field = "description" if as_tickets else "error"
    with tempfile.TemporaryDirectory() as home, Memory(home) as memory:
        add(
            memory,
            (Failure(title="CI failed", source_id=k, **{field: t}) for k, t in texts.items()),
        )
        if as_tickets:
            memory.build_index()
        found = pairs_in(problem.source_ids for problem in memory.insights.problems())
    true = pairs_in(grouped(causes))
    labelled_pairs = {pair for pair in true if not pair[0].startswith("other")}
    print(
        f"{folder.name:10} as {'tickets' if as_tickets else 'errors '}: of {len(true)} pairs with "
        f"one cause {len(found & true) / len(true):.2f} share a problem "
        f"({len(found & labelled_pairs) / len(labelled_pairs):.2f} of the lessons' own); "
        f"of {len(found)} pairs in a problem {len(found & true) / len(found):.2f} have one cause"
    )


def tracker(work, folder, labelled):
    duplicates = [json.loads(line) for line in (folder / "queries.jsonl").open(encoding="utf-8")]
    with stores.copied(work, labelled, "english") as memory:
        parts = ((one["id"], *one["text"].partition("\n")[::2]) for one in duplicates)
        add(memory, (Failure(source_id=k, title=title, description=t) for k, title, t in parts))
        memory.build_index()
        found = pairs_in(problem.source_ids for problem in memory.insights.problems())
        failures = {stored.row: stored.record for stored in memory._store.all(Failure)}
        views = dict(failure_views(memory._search, failures))
    names = [failures[row].source_id for row in views]
    wholes, titles = np.array(list(views.values())).swapaxes(0, 1)
    equal = pairs_in(grouped({one.source_id: one.title.casefold() for one in failures.values()}))

    def report(method, pairs):
        hits = sum(
            any(tuple(sorted((one["id"], other))) in pairs for other in one["relevant"])
            for one in duplicates
        )
        print(f"{folder.name:10} {method:28} {len(pairs):4} pairs, {hits:2} of {len(duplicates)}")

    report("problems", found)
    report("equal titles", equal)
    above = np.triu_indices(len(names), 1)
    for method, vectors in (
        ("whole", wholes),
        ("title", titles),
        ("both", np.hstack([wholes, titles])),
    ):
        nearest = np.argsort(-(vectors @ vectors.T)[above])[: len(found)]
        ends = zip(above[0][nearest], above[1][nearest], strict=True)
        report(f"cosine of {method}", {tuple(sorted((names[a], names[b]))) for a, b in ends})
    # Equal titles have no threshold, so the other way to equal numbers is to let them make up
    # the difference with the titles that share most words.
    words = [set(failures[row].title.casefold().split()) for row in views]
    having = defaultdict(list)
    for at, title in enumerate(words):
        for word in title:
            having[word].append(at)
    shared = Counter(pair for ats in having.values() for pair in combinations(ats, 2))
    alike = sorted(shared, key=lambda p: -shared[p] / (len(words[p[0]]) + len(words[p[1]])))
    report(
        "most nearly equal titles",
        {tuple(sorted((names[a], names[b]))) for a, b in alike[: len(found)]},
    )


def invented(chance, number, vocabulary):
    """A third are logs of 300 causes, and the rest are tickets in words of Zipf's frequencies."""
    at, name = 1.7e9 + number * 500, f"F-{number}"
    if number % 3 == 0:
        said = " ".join(random.Random(int(chance.paretovariate(0.6)) % 300).sample(vocabulary, 4))
        error = f'Traceback (most recent call last):\n  File "a.py", line {number}\nOSError: {said}'
        return Failure(title=said, error=error, source_id=name, occurred_at=at)
    words = [vocabulary[int(len(vocabulary) ** chance.random()) - 1] for _ in range(60)]
    title, text = " ".join(words[:8]), " ".join(words[8:])
    return Failure(title=title, description=text, source_id=name, occurred_at=at)


def embed_at_random(memory):
    """The model would take an hour, and is not what is measured."""
    generator = np.random.default_rng(0)

    def fill(index):
        while batch := index.next_pending("failure", 5000):
            records = memory._store.at_rows([one.row for one in batch])
            with index.database.transaction() as connection:
                for one in batch:
                    vectors = unit(generator.standard_normal((2, DIMENSIONS), np.float32))
                    digest = digest_of(passages_of(Failure(title=records[one.row].record.title)))
                    index.put(one.row, "failure", digest, Views(vectors + index.encoder.centre))
                    connection.execute("DELETE FROM pending WHERE row = ?", (one.row,))

    memory._search._meanings[0].using(fill)


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def speed(work, count):
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("bdfgklmnprstaeiou", k=7)) for _ in range(20_000)]

    def report(what, *times):
        wall, cpu = map(median, zip(*times, strict=True))
        print(f"{count:,} failures, {what}: {wall * 1000:,.0f} ms ({cpu * 1000:,.0f} ms of CPU)")

    with Memory(work / f"problems-{count}") as memory:
        if not memory.status(digests=False).events:
            add(memory, (invented(chance, number, vocabulary) for number in range(count)))
        embed_at_random(memory)
        memory.insights._listing.reset()
        report("first grouping", timed(memory.insights.problems))
    with Memory(work / f"problems-{count}") as memory:
        insights, chance = memory.insights, random.Random()
        report("list after a restart", timed(insights.problems))
        for what, remainder in (("a new ticket", 1), ("a repeated error", 0)):
            times = []
            for _ in range(7):
                add(
                    memory,
                    [
                        invented(
                            chance, 3 * chance.randrange(count, 9 * count) + remainder, vocabulary
                        )
                    ],
                )
                embed_at_random(memory)
                times.append(timed(insights.problems))
            report(f"list after {what}", *times)
        times = []
        for problem in insights.problems()[-7:]:
            times.append(
                timed(lambda key=problem.id: (insights.triage.ignore([key]), insights.problems()))
            )
        report("ignore one and list", *times)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("logs", "trackers", "speed"))
    parser.add_argument("--failures", type=int, default=100_000)
    parser.add_argument("--tickets", action="store_true", help="logs as tickets' descriptions")
    stores.add_arguments(parser)
    chosen = parser.parse_args()
    with stores.workspace(chosen.work) as work:
        if chosen.part == "logs":
            first = chosen.data / "logs" if chosen.data else sets.OWN / "logs"
            for folder in (first, sets.OWN / "hard-logs", sets.OWN / "more-logs"):
                logs(Path(folder), as_tickets=chosen.tickets)
        elif chosen.part == "trackers":
            with stores.embedding_once(work):
                for labelled in sets.bug_sets(chosen.data):
                    tracker(work, labelled.export.parent, labelled)
        else:
            speed(work, chosen.failures)


if __name__ == "__main__":
    main()
