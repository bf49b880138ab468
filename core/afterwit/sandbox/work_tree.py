"""A repository's work tree as a commit and a patch. Nothing is written to the repository."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from afterwit.model.errors import Failed
from afterwit.sandbox.repository import Repository
from afterwit.sandbox.scratch import is_off_limits, is_tool_folder

_LARGEST_NEW_FILE = 2 * 1024 * 1024
# Whatever the user's settings say of colours, prefixes and other programs.
_DIFF = ("diff-tree", "-r", "-p", "--no-color", "--no-ext-diff", "--no-textconv")


class WorkTree(Struct, frozen=True):
    commit: str
    patch: str
    # Where the command ran, from the repository's top.
    folder: str
    # Files that no patch holds (ignored, secret, or new and binary), each with a mark.
    others: dict[str, str]


def read_work_tree(
    folder: Path, overlay: Mapping[str, str | None], hidden: Sequence[Path]
) -> WorkTree | None:
    """As a job with `overlay` sees it. None where git does not keep `folder`'s files."""
    try:
        asked = _git(folder, "rev-parse", "--show-toplevel", "--show-prefix", "HEAD^{commit}")
        place, prefix, commit = os.fsdecode(asked).split("\n")[:3]
        top = Path(place)
        if is_off_limits(top, hidden):
            return None
        options = ("-z", "-uall", "--ignored=matching", "--no-renames", "--ignore-submodules=all")
        status = os.fsdecode(_git(folder, "status", "--porcelain", *options, "--", "."))
        changed, others = [], {}
        for state, name in ((line[:2], line[3:]) for line in status.split("\0")[:-1]):
            if name.endswith("/") and prefix.startswith(name):
                return None
            path = top / name
            if name.endswith("/") or (state == "??" and _is_in_tool_folder(path, top)):
                continue
            if state == "!!" or path in hidden or (state == "??" and not _is_text(path)):
                others[name.removeprefix(prefix)] = _mark(path)
            elif not any(parent in hidden for parent in path.parents if top in parent.parents):
                changed.append(name)
        patch = _patch(top, commit, changed, {prefix + n: text for n, text in overlay.items()})
    except (Failed, OSError):
        return None
    return WorkTree(commit, patch, prefix.rstrip("/"), others)


def compare_work_trees(folder: Path, one: WorkTree, other: WorkTree) -> tuple[list[str], str]:
    """The files of `folder` that differ, and their diff. A patch that is amiss raises `Failed`."""
    top = folder.resolve().parents[one.folder.count("/")] if one.folder else folder
    with _own_index(top) as own:
        trees = []
        for state in (one, other):
            _git(top, "read-tree", state.commit, own=own)
            if state.patch:
                patch = state.patch.encode()
                _git(top, "apply", "--cached", "--whitespace=nowarn", given=patch, own=own)
            trees.append(_git(top, "write-tree", own=own).decode().strip())
        scope = (f"--relative={one.folder}/",) if one.folder else ()
        names = _git(top, "diff-tree", "-r", "-z", "--name-only", *scope, *trees, own=own)
        diff = _git(top, *_DIFF, "-M", *scope, *trees, own=own)
    return names.decode(errors="replace").split("\0")[:-1], diff.decode(errors="replace")


def _patch(top: Path, commit: str, changed: list[str], overlay: Mapping[str, str | None]) -> str:
    if not changed and not overlay:
        return ""
    with _own_index(top) as own:
        _git(top, "read-tree", commit, own=own)
        update = ("update-index", "--add", "--remove", "--replace")
        names = os.fsencode("".join(f"{name}\0" for name in changed))
        _git(top, *update, "-z", "--stdin", given=names, own=own)
        for name, text in overlay.items():
            if text is None:
                _git(top, "update-index", "--force-remove", "--", name, own=own)
                continue
            mode = 100755 if text.startswith("#!") or os.access(top / name, os.X_OK) else 100644
            content = text.encode(errors="replace")
            blob = _git(top, "hash-object", "-w", "--stdin", "--path", name, given=content, own=own)
            _git(top, *update, "--cacheinfo", f"{mode},{blob.decode().strip()},{name}", own=own)
        tree = _git(top, "write-tree", own=own).decode().strip()
        # Little context, since a secret in it would be masked and the patch would fit no more.
        return _git(top, *_DIFF, "--binary", "-U1", commit, tree, own=own).decode(errors="replace")


@contextmanager
def _own_index(top: Path) -> Iterator[dict[str, str]]:
    """Variables under which git reads the repository's objects, and writes somewhere else."""
    objects = top / os.fsdecode(_git(top, "rev-parse", "--git-path", "objects")).rstrip("\n")
    with tempfile.TemporaryDirectory() as place:
        Path(place, "info").mkdir()
        Path(place, "info", "alternates").write_bytes(os.fsencode(objects.resolve()))
        yield {"GIT_INDEX_FILE": f"{place}/index", "GIT_OBJECT_DIRECTORY": place}


def _git(
    folder: Path, *arguments: str, given: bytes = b"", own: Mapping[str, str] | None = None
) -> bytes:
    return Repository(folder).git(*arguments, given=given, extra=own)


def _is_in_tool_folder(path: Path, top: Path) -> bool:
    return any(is_tool_folder(parent) for parent in path.parents if top in parent.parents)


def _is_text(path: Path) -> bool:
    """Only text can be masked."""
    if path.is_symlink():
        return True
    try:
        return path.stat().st_size <= _LARGEST_NEW_FILE and "\0" not in path.read_text("utf-8")
    except (OSError, UnicodeError):
        return False


def _mark(path: Path) -> str:
    status = path.lstat() if os.path.lexists(path) else None
    return f"{status.st_mode} {status.st_size} {status.st_mtime_ns}" if status else ""
