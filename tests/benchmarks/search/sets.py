"""The labelled sets, and variants of them."""

import csv
import json
import random
import textwrap
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from afterwit.text.errors import looks_like_error

OWN = Path(__file__).with_name("data")
WRITTEN = ("reference", "services", "apps", "tools")
LOGS = ("logs", "more-logs", "hard-logs")
SMALL_STORE = 5
CONFIRMED = 3
ABRIDGED = 250
ABRIDGED_FIELDS = ("id", "title", "component", "error", "cause", "rule")


@dataclass(frozen=True)
class Question:
    text: str
    kind: str
    relevant: frozenset
    subject: str = ""
    """The product, tool or set that it is about. All questions of one are held out together."""


@dataclass(frozen=True)
class LabelledSet:
    name: str
    records: tuple
    questions: tuple
    export: Path | None = None
    """A tracker's own file. Lessons are written to a plain lesson file."""

    def texts(self):
        """Each record as one text, for the methods that know no fields."""
        return {r["id"]: "\n".join(v for k, v in r.items() if k != "id") for r in self.records}

    def asked(self, questions):
        return replace(self, questions=tuple(questions))

    def in_english(self):
        return self.asked(q for q in self.questions if not q.kind.startswith("foreign"))

    def in_other_languages(self):
        """Too few to hold out a set at a time, so a lesson's questions are held out together."""
        return self.asked(
            replace(q, subject=f"part{zlib.crc32(min(q.relevant, default=q.text).encode()) % 4}")
            for q in self.questions
            if q.kind.startswith("foreign")
        )

    def with_cues(self):
        """They were written without sight of the queries."""
        cues = {row["id"]: row["cues"] for row in _lines(OWN / self.name / "cues.jsonl")}
        records = tuple(record | {"cues": cues[record["id"]]} for record in self.records)
        return replace(self, name=f"{self.name}-cues", records=records)

    def with_confirmed(self, seed):
        """Entries with over three questions get three as cues, and are asked the others."""
        chance, cues, used = random.Random(seed), {}, set()
        for key in (record["id"] for record in self.records):
            own = [q.text for q in self.questions if key in q.relevant and q.text not in used]
            if len(own) > CONFIRMED:
                cues[key] = chance.sample(own, CONFIRMED)
                used.update(cues[key])
        records = tuple(
            record | {"cues": [" ".join(cue.split()) for cue in cues.get(record["id"], ())]}
            for record in self.records
        )
        left = (q for q in self.questions if q.text not in used)
        asked = tuple(q for q in left if not q.relevant or q.relevant & cues.keys())
        return LabelledSet(f"{self.name}-confirmed{seed}", records, asked)

    def abridged(self):
        """Each note cut to the few lines that someone would have typed into a form."""
        records = tuple(
            {name: textwrap.shorten(record.get(name, ""), ABRIDGED) for name in ABRIDGED_FIELDS}
            for record in self.records
        )
        return replace(self, name=f"{self.name}-abridged", records=records)

    def by_title(self):
        return self.asked(replace(q, text=q.text.partition("\n")[0]) for q in self.questions)

    def chatty(self):
        """Every other question in a person's words, amid three unrelated sentences."""
        chance = random.Random(0)
        asides = [q.text for q in self.questions if q.kind == "none_easy"]
        typed = [q for q in self.questions if q.kind in ("symptom", "task", "none_hard")]
        questions = []
        for question in [q for q in typed if not looks_like_error(q.text)][::2]:
            first, *rest = chance.sample(asides, 3)
            questions.append(replace(question, text=". ".join([first, question.text, *rest])))
        return self.asked(questions)

    def small(self, seed):
        """Five of its lessons, their questions, and fifteen questions that they do not answer."""
        chance = random.Random(seed)
        records = tuple(chance.sample(self.records, SMALL_STORE))
        kept = {record["id"] for record in records}
        others = chance.sample([q for q in self.questions if not q.relevant & kept], 15)
        questions = (
            *(q for q in self.questions if q.relevant & kept),
            *(replace(q, relevant=frozenset()) for q in others),
        )
        return LabelledSet(f"{self.name}-small{seed}", records, questions)


def lesson_set(folder):
    return LabelledSet(folder.name, tuple(_lines(folder / "lessons.jsonl")), _questions(folder))


def written_sets():
    return [lesson_set(OWN / name) for name in WRITTEN]


def log_sets():
    return [lesson_set(OWN / name) for name in LOGS]


def question_sets(data):
    return _public_sets(data, "questions")


def note_sets(data):
    return _public_sets(data, "notes")


def _public_sets(data, folder):
    files = sorted(data.glob(f"{folder}/*/lessons.jsonl")) if data else ()
    return [lesson_set(file.parent) for file in files]


def bug_sets(data):
    csv.field_size_limit(2**31 - 1)
    for file in sorted(data.glob("bugs/*/export.csv")) if data else ():
        with file.open(newline="", encoding="utf-8") as rows:
            records = tuple(
                {"id": row["Issue id"], "title": row["Summary"], "text": row["Description"]}
                for row in csv.DictReader(rows)
            )
        yield LabelledSet(file.parent.name, records, _questions(file.parent), file)


def unrelated(data, subject):
    """Requests about nothing that any set covers, and real bug reports of other products."""
    easy = [q for each in written_sets() for q in each.questions if q.kind == "none_easy"]
    folders = sorted(data.glob("bugs/*/queries.jsonl")) if data else ()
    reports = [q for file in folders for q in _questions(file.parent)]
    texts = (question.text for question in (*easy[::2], *reports[::4]))
    return [Question(text, "unrelated", frozenset(), subject) for text in texts]


def other_logs(subject):
    """Real output of small programs that have nothing to do with the subject."""
    texts = [question.text for each in log_sets() for question in each.questions]
    return [
        Question(t, "other", frozenset(), subject) for t in random.Random(subject).sample(texts, 40)
    ]


def _questions(folder):
    return tuple(
        Question(
            row["text"],
            row.get("kind", "post"),
            frozenset(row["relevant"]),
            row.get("tool", folder.name),
        )
        for row in _lines(folder / "queries.jsonl")
    )


def _lines(file):
    return [json.loads(line) for line in file.read_text("utf-8").split("\n") if line]
