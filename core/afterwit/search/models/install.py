"""The only code that downloads anything."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from afterwit.model.errors import Cancelled, Failed
from afterwit.model.progress import Progress
from afterwit.search.models.catalog import Model, download_folder, locate
from afterwit.search.models.encoder import DIMENSIONS, STYLES, Encoder
from afterwit.search.vectors import unit

_HERE = Path(__file__).parent
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_STEPS = len(_FILES) + 1


def install(choices: Sequence[Model], progress: Progress) -> Model:
    """Leaves the first of the models that is sound already, or that can be downloaded."""
    faults = []
    for model in choices:
        try:
            if not _is_sound(model):
                _install(model, progress)
            return model
        except Cancelled:
            raise
        except Exception as error:  # the hub's client has no one base class
            faults.append(f"{model.repository}: {(str(error) or repr(error)).splitlines()[0]}")
    raise Failed(
        f"No model could be installed in {download_folder()} ({faults[0]}). Check the network and "
        "the free space, or copy that folder from another machine. Search by words still works."
    )


def _is_sound(model: Model) -> bool:
    folder = locate(model)
    try:
        if folder:
            with _loaded(model, folder) as encoder:
                encoder.load()
    except Failed:
        return False
    return folder is not None


@contextmanager
def _loaded(model: Model, folder: Path) -> Iterator[Encoder]:
    """Windows neither renames nor deletes a folder while its weights are mapped."""
    encoder = Encoder(model, folder)
    try:
        yield encoder
    finally:
        encoder.unload()


def _install(model: Model, progress: Progress) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    from afterwit.search.models.conversion import convert

    target = download_folder() / model.folder_name
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".draft-") as scratch:
        published, draft = Path(scratch, "published"), Path(scratch, "model")
        for step, name in enumerate(_FILES):
            progress(f"Downloading {model.name}", step, _STEPS)
            with disable_progress_bars():
                hf_hub_download(model.repository, name, local_dir=published)
        weights = published / "model.safetensors"
        with weights.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != model.weights_sha256:
                raise Failed("its weights are not those that Afterwit was calibrated on")
        progress(f"Preparing {model.name}", len(_FILES), _STEPS)
        draft.mkdir()
        config = json.loads((published / "config.json").read_bytes())
        convert(weights, config, draft / "model.onnx")
        shutil.move(published / "tokenizer.json", draft)
        _add_references(model, draft)
        if not _is_sound(model):  # another process may have finished first
            shutil.rmtree(target, ignore_errors=True)
            draft.rename(target)


def _add_references(model: Model, folder: Path) -> None:
    """Vectors of assorted texts, which show what this model makes of anything at all."""
    texts = _HERE.joinpath("references.txt").read_text("utf-8").splitlines()
    styles = json.loads(_HERE.joinpath("styles.json").read_bytes())
    for name in ("references", "styles"):  # an encoder loads them, so it starts with blanks
        np.save(folder / f"{name}.npy", np.zeros((1, DIMENSIONS), np.float32))
    with _loaded(model, folder) as encoder:
        np.save(folder / "references.npy", encoder.encode(texts))
    with _loaded(model, folder) as encoder:
        typical = [encoder.centred(encoder.encode(styles[each])).mean(axis=0) for each in STYLES]
    np.save(folder / "styles.npy", unit(np.array(typical)))
