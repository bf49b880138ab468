"""Where a change comes from: the work tree, the index, some commits, or a diff."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from afterwit.guard.diffs import FileDiff, parse_diff
from afterwit.guard.files import (
    LARGEST_FILE,
    ChangedFile,
    between,
    changed_by,
    decoded,
    read_file,
    too_large,
)
from afterwit.guard.findings import Skipped
from afterwit.model.errors import BadInput, Failed
from afterwit.text.cleaning import ESCAPE_SEQUENCE

type Files = Iterator[ChangedFile | Skipped]

# Whatever the user's settings are. git treats a file past the threshold as binary.
_DIFF = (
    *("-c", f"core.bigFileThreshold={LARGEST_FILE}", "diff", "-U0", "-M", "--full-index"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--ignore-submodules"),
    *("--src-prefix=a/", "--dst-prefix=b/"),
)
_NOT_OWN_CODE = frozenset({".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv"})
_MOST_LINES_OF_A_DIFF = 1_000_000


def root_of(folder: Path) -> Path | None:
    """The top of the repository around a folder."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is no folder.", field="folder")
    start = folder.resolve()
    return next((each for each in (start, *start.parents) if (each / ".git").exists()), None)


def every_file(folder: Path) -> list[str]:
    """From the top of the repository, and without what git ignores. Any other folder will do."""
    root = root_of(folder)
    if root and (
        paths := _listed(root, "--cached", "--others", "--", f":(literal){folder.resolve()}")
    ):
        return paths
    found = []
    for place, folders, names in folder.resolve().walk():
        folders[:] = set(folders) - _NOT_OWN_CODE
        found += [(place / name).relative_to(root or folder.resolve()).as_posix() for name in names]
    return sorted(found)


def is_ignored(root: Path, folder: Path) -> bool:
    is_inside = folder.resolve() != root and (root / ".git").exists()
    return is_inside and bool(
        _git(root, "check-ignore", "--", str(folder.resolve()), may_fail=True)
    )


def whole_files(root: Path, paths: Iterable[str]) -> Files:
    for path in paths:
        if text := read_file(root, path):
            yield text if isinstance(text, Skipped) else ChangedFile(path, text)


def uncommitted(root: Path) -> Files:
    if not _commit(root, "HEAD"):
        yield from whole_files(root, _listed(root, "--cached", "--others"))
        return
    changed = list(_own_part(root, [], is_stored=False))
    gone = [file for file in changed if isinstance(file, ChangedFile) and not file.text]
    left = [(file, set(file.old_text.split("\n"))) for file in gone]
    yield from changed
    for file in whole_files(root, _listed(root, "--others")):
        # git sees no rename until the new name is staged.
        lines = set(file.text.split("\n")) if left and isinstance(file, ChangedFile) else set()
        was = next((old for old, its in left if 2 * len(lines & its) > len(lines | its)), None)
        if was and isinstance(file, ChangedFile):
            yield between(file.path, was.old_text, file.text, was.old_path)
        else:
            yield file


def staged(root: Path) -> Files:
    return _own_part(root, ["--cached"], is_stored=True)


def since(root: Path, base: str) -> Files:
    """The commits of this branch that `base` lacks."""
    if not (commit := _commit(root, base)):
        raise BadInput(f"{base[:80]!r} names no commit here. Fetch it first.", field="base")
    if not (fork := _git(root, "merge-base", commit, "HEAD", may_fail=True).decode().strip()):
        message = f"HEAD shares no commit with {base}. In a shallow clone: git fetch --unshallow"
        raise BadInput(message, field="base")
    return _changed(root, [fork, "HEAD"], is_stored=True)


def from_diff(root: Path, text: str) -> Files:
    """With the whole file where the folder has it, be it before or after the change."""
    text = re.sub(ESCAPE_SEQUENCE, "", text)
    diffs = [diff for diff in parse_diff(text) if diff.hunks]
    if text.strip() and not diffs and not re.search(r"(?m)^diff --git ", text):
        raise BadInput("That is no unified diff. Send the output of `git diff` or `diff -u`.")
    for diff in (each for each in diffs if not each.is_link):
        is_long = max(max(hunk.starts.values()) for hunk in diff.hunks) > _MOST_LINES_OF_A_DIFF
        if is_long or len(after := "\n".join(_after(root, diff))) > LARGEST_FILE:
            yield too_large(diff.path)
        else:
            yield changed_by(diff, after)


def _after(root: Path, diff: FileDiff) -> list[str]:
    """Failing the whole file, the diff's own lines, each in its place."""
    if not diff.path:
        return []
    for lines in _versions(root, diff) if diff.old_path else ():
        is_before, is_after = diff.is_side("-", lines), diff.is_side("+", lines)
        if is_after and (not is_before or any(hunk.side("+") for hunk in diff.hunks)):
            return lines
        if is_before:
            return diff.turned("-", lines)
    lines = []
    for hunk in diff.hunks:
        lines += [""] * (hunk.starts["+"] - len(lines)) + hunk.side("+")
    return [*lines, ""]


def _versions(root: Path, diff: FileDiff) -> Iterator[list[str]]:
    for path in (diff.path, diff.old_path):
        is_inside = not Path(path).is_absolute() and ".." not in Path(path).parts
        if is_inside and isinstance(text := read_file(root, path), str):
            yield text.split("\n")
    for content in _blobs(root, [diff.blob, diff.old_blob]).values() if root_of(root) else ():
        yield (decoded(content) or "").split("\n")


def _own_part(root: Path, options: list[str], *, is_stored: bool) -> Files:
    """In a merge, what the other branch brings is old code too."""
    theirs = None
    if _commit(root, "MERGE_HEAD"):
        files = _changed(root, [*options, "MERGE_HEAD"], is_stored=is_stored)
        theirs = {file.path: file for file in files if isinstance(file, ChangedFile)}
    for file in _changed(root, options or ["HEAD"], is_stored=is_stored):
        if theirs is None or isinstance(file, Skipped):
            yield file
        elif other := theirs.get(file.path):
            file.lines = (file.lines or set()) & (other.lines or set())
            file.cuts &= other.cuts
            yield file


def _changed(root: Path, options: list[str], *, is_stored: bool) -> Files:
    output = _git(root, *_DIFF, *options, "--").decode(errors="surrogateescape")
    diffs = [
        diff for diff in parse_diff(output) if (diff.hunks or diff.is_binary) and not diff.is_link
    ]
    wanted = [diff.old_blob for diff in diffs if diff.is_binary]
    blobs = _blobs(root, [*wanted, *(diff.blob for diff in diffs if is_stored)])
    for diff in diffs:
        text: str | Skipped | None = ""
        if diff.path and not is_stored:
            text = read_file(root, diff.path)
        elif diff.path:
            text = decoded(blobs[diff.blob]) if diff.blob in blobs else too_large(diff.path)
        if isinstance(text, Skipped):
            yield text
        elif text is not None and diff.is_binary:  # UTF-16, or marked so in .gitattributes
            old_text = decoded(blobs.get(diff.old_blob, b"")) or ""
            yield between(diff.path or diff.old_path, old_text, text, diff.old_path)
        elif text is not None:
            yield changed_by(diff, text)


def _blobs(root: Path, names: Iterable[str]) -> dict[str, bytes]:
    """Without those that are missing or too large."""
    if not (wanted := list(dict.fromkeys(filter(None, names)))):
        return {}
    facts = _git(root, "cat-file", "--batch-check", given=wanted).decode().splitlines()
    sizes = {
        name: int(size)
        for name, fact in zip(wanted, facts, strict=True)
        if (size := fact.split()[-1]).isdigit() and int(size) <= LARGEST_FILE
    }
    output, at, blobs = _git(root, "cat-file", "--batch", given=sizes), 0, {}
    for name, length in sizes.items():
        at = output.index(b"\n", at) + 1
        blobs[name], at = output[at : at + length], at + length + 1
    return blobs


def _listed(root: Path, *options: str) -> list[str]:
    output = _git(root, "ls-files", "-z", "--exclude-standard", *options)
    return sorted({os.fsdecode(name) for name in output.split(b"\0") if name})


def _commit(root: Path, name: str) -> str:
    asked = ("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")
    return _git(root, *asked, may_fail=True).decode().strip()


def _git(root: Path, *arguments: str, given: Iterable[str] = (), may_fail: bool = False) -> bytes:
    """`may_fail` is for the status by which git says no, and not for its errors."""
    lines = "".join(f"{line}\n" for line in given).encode()
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=root, input=lines, capture_output=True, check=False
        )
    except FileNotFoundError as error:
        raise Failed("git is not installed. Install it, or send a diff to `guard -`.") from error
    if done.returncode > may_fail or done.returncode < 0:
        raise Failed(f"git failed: {done.stderr.decode(errors='replace').strip()[:400]}")
    return done.stdout
