"""Stores that hold a labelled set, and the folder that keeps them."""

import json
import os
import pickle
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from afterwit import Memory
from afterwit.model.progress import no_progress
from afterwit.search.models import catalog
from afterwit.search.models.encoder import Encoder
from afterwit.search.models.install import install


def add_arguments(parser):
    parser.add_argument("--data", type=Path, help="holds the public questions/, notes/ and bugs/")
    parser.add_argument("--work", type=Path, help="keeps the stores, to embed them only once")


@contextmanager
def workspace(chosen):
    with tempfile.TemporaryDirectory() as scratch:
        folder = chosen or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


@contextmanager
def embedding_once(work):
    """The variants of a set share most of their texts."""
    file = work / "embedded.pickle"
    known = pickle.loads(file.read_bytes()) if file.exists() else {}

    def remembering(embed):
        def remembered(encoder, text, most_tokens):
            key = embed.__name__, encoder.tag, text, most_tokens
            if key not in known:
                known[key] = embed(encoder, text, most_tokens)
            return known[key]

        return mock.patch.object(Encoder, embed.__name__, remembered)

    try:
        with remembering(Encoder._pooled), remembering(Encoder._answer):
            yield
    finally:
        file.write_bytes(pickle.dumps(known))


@contextmanager
def opened(work, labelled, profile="english"):
    """A store that holds the set, seen with only the model of that profile installed."""
    with _only_model(work, profile), Memory(work / f"{labelled.name}-{profile}") as memory:
        if not memory.status(digests=False).events:
            add(memory, work, labelled)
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


def add(memory, work, labelled):
    file = labelled.export or work / f"{labelled.name}.jsonl"
    if not labelled.export:
        file.write_text("".join(json.dumps(record) + "\n" for record in labelled.records))
    memory.exchange.import_paths([file])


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
        return catalog.locate(model) or catalog.locate(install([model], no_progress))
