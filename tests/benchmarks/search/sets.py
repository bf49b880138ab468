"""The labelled sets, and stores that hold them."""

import csv
import json
import os
import random
import shutil
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

from afterwit import Memory
from afterwit.model.progress import no_progress
from afterwit.search.errors import looks_like_error
from afterwit.search.models import catalog
from afterwit.search.models.install import install

OWN = Path(__file__).with_name("data")
FITTED_SETS = ("services", "apps")
HELD_OUT_SET = "tools"
ANSWERABLE = ("error", "symptom", "task")
SMALL_STORE = 5


@dataclass(frozen=True)
class Question:
    text: str
    kind: str
    relevant: frozenset

    @property
    def is_unanswerable(self):
        return self.kind.startswith("none")


@dataclass(frozen=True)
class LabelledSet:
    name: str
    file: Path
    records: tuple
    questions: tuple

    def texts(self):
        """Each record as one text, for the methods that know no fields."""
        return {r["id"]: "\n".join(v for k, v in r.items() if k != "id") for r in self.records}

    def chatty_questions(self):
        """Every other question in a person's words, amid three unrelated sentences."""
        chance = random.Random(0)
        asides = [q.text for q in self.questions if q.kind == "none_easy"]
        typed = [q for q in self.questions if q.kind in ("symptom", "task", "none_hard")]
        for question in [q for q in typed if not looks_like_error(q.text)][::2]:
            first, *rest = chance.sample(asides, 3)
            yield replace(question, text=". ".join([first, question.text, *rest]), kind="chatty")

    def small_stores(self, folder, count):
        """Stores of five lessons each. A question whose lesson is missing has no answer there."""
        shuffled = random.Random(0).sample(self.records, len(self.records))
        for number in range(count):
            records = tuple(shuffled[number * SMALL_STORE :][:SMALL_STORE])
            kept = {record["id"] for record in records}
            file = folder / f"{self.name}-small{number}.jsonl"
            file.write_text("".join(json.dumps(record) + "\n" for record in records))
            questions = tuple(
                replace(q, kind="none_missing", relevant=frozenset())
                if q.kind in ANSWERABLE and not q.relevant & kept
                else q
                for q in self.questions
            )
            yield LabelledSet(file.stem, file, records, questions)


def lesson_set(folder):
    file = folder / "lessons.jsonl"
    return LabelledSet(folder.name, file, tuple(_lines(file)), _questions(folder))


def fitted_sets(data):
    return [lesson_set(data / "lessons"), *(lesson_set(OWN / name) for name in FITTED_SETS)]


def bug_sets(data):
    csv.field_size_limit(2**31 - 1)
    for file in sorted(data.glob("bugs/*/export.csv")):
        with file.open(newline="", encoding="utf-8") as rows:
            records = tuple(
                {"id": row["Issue id"], "title": row["Summary"], "text": row["Description"]}
                for row in csv.DictReader(rows)
            )
        yield LabelledSet(file.parent.name, file, records, _questions(file.parent))


def real_reports(data):
    """Long texts by real people, about which no lesson set has anything to say."""
    folders = sorted(file.parent for file in data.glob("bugs/*/queries.jsonl"))
    return [Question(q.text, "none_report", frozenset()) for f in folders for q in _questions(f)]


def add_arguments(parser):
    parser.add_argument("--data", type=Path, required=True, help="holds lessons/ and bugs/")
    parser.add_argument("--work", type=Path, help="keeps the stores, to embed them only once")


@contextmanager
def workspace(chosen):
    with tempfile.TemporaryDirectory() as scratch:
        folder = chosen or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


@contextmanager
def opened(work, labelled, profile="english"):
    """A store that holds the set, seen with only the model of that profile installed."""
    with _only_model(work, profile), Memory(work / f"{labelled.name}-{profile}") as memory:
        if not memory.status(digests=False).events:
            memory.exchange.import_paths([labelled.file])
        memory.build_index()
        yield memory


@contextmanager
def copied(work, labelled, profile):
    """Like `opened`, but what is added to it is not kept."""
    with opened(work, labelled, profile) as memory:
        original = memory.home
    with (
        tempfile.TemporaryDirectory() as scratch,
        _only_model(work, profile),
        Memory(shutil.copytree(original, Path(scratch, "home"))) as memory,
    ):
        yield memory


def _only_model(work, profile):
    models = work / f"models-{profile}"
    models.mkdir(exist_ok=True)
    for model in (*catalog.MAIN_CHOICES, *catalog.MULTILINGUAL_CHOICES):
        link = models / model.folder_name
        if model.profile == profile and not link.exists():
            link.symlink_to(catalog.locate(model) or _downloaded(work, model))
    return mock.patch.dict(os.environ, AFTERWIT_MODELS=str(models))


def _downloaded(work, model):
    """Not into the user's cache, where every store would start to use it."""
    with mock.patch.dict(os.environ, AFTERWIT_MODELS=str(work.absolute() / "downloads")):
        return catalog.locate(install([model], no_progress))


def _questions(folder):
    return tuple(
        Question(row["text"], row.get("kind", "duplicate"), frozenset(row["relevant"]))
        for row in _lines(folder / "queries.jsonl")
    )


def _lines(file):
    return [json.loads(line) for line in file.read_text("utf-8").split("\n") if line]
