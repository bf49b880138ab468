"""Reads a git repository's history. It changes neither the work tree, the index nor a ref."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from afterwit.model.errors import BadInput, Failed
from afterwit.sandbox.suites import has_inline_tests, with_inline_tests

_SUBMODULE = b"160000"
# Settings of the user's that would make git write into the repository, or print another format.
_PLAIN = (
    *("core.splitIndex=false", "core.fsmonitor=false", "core.sparseCheckout=false"),
    *("core.untrackedCache=false", "index.sparse=false", "core.quotePath=false"),
    *("log.showSignature=false", "i18n.logOutputEncoding=UTF-8", "diff.relative=false"),
    f"core.hooksPath={os.devnull}",
)
# A git hook that starts Afterwit has these set.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


class Repository:
    def __init__(self, top: Path) -> None:
        self.top = top

    @classmethod
    def around(cls, folder: Path) -> Self:
        start = folder.resolve()
        for top in (start, *start.parents):
            if os.path.lexists(top / ".git"):
                return cls(top)
        raise BadInput(f"{folder} is in no git repository. Use a clone of the project.")

    def git(
        self,
        *arguments: str,
        given: bytes = b"",
        into: Path | None = None,
        extra: Mapping[str, str] | None = None,
    ) -> bytes:
        """With `into`, that folder is the work tree, and the index lies beside it."""
        variables = {name: text for name, text in os.environ.items() if name not in _INHERITED}
        variables |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
        variables |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
        if into:
            variables |= {"GIT_DIR": str(self.top / ".git"), "GIT_WORK_TREE": str(into)}
            variables["GIT_INDEX_FILE"] = f"{into}.afterwit-index"
        command = ["git", *(word for setting in _PLAIN for word in ("-c", setting)), *arguments]
        try:
            done = subprocess.run(
                command,
                cwd=into or self.top,
                env=variables | dict(extra or {}),
                input=given,
                capture_output=True,
                check=False,
                start_new_session=True,  # Ctrl-C is a stop, and no fault of git's.
            )
        except OSError as error:
            raise Failed(f"Could not start git: {error.strerror}. Install it.") from error
        if done.returncode:
            complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise Failed(f"git {arguments[0]} failed in {self.top}: {complaint}")
        return done.stdout

    def has(self, commit: str) -> bool:
        with suppress(Failed):
            return self.git("cat-file", "-t", commit).strip() == b"commit"
        return False

    def read(self, commit: str, path: str) -> str:
        """Empty where there is no such file."""
        with suppress(Failed):
            return self.git("cat-file", "blob", f"{commit}:{path}").decode(errors="replace")
        return ""

    def has_word(self, commit: str, like: Sequence[str], word: str) -> bool:
        """In any file with the suffix of one of the paths in `like`."""
        kinds = {f"*{Path(path).suffix}" for path in like}
        with suppress(Failed):
            patterns = {"GIT_LITERAL_PATHSPECS": "0"}
            self.git("grep", "-qIwF", "-e", word, commit, "--", *kinds, extra=patterns)
            return True
        return False

    def paths(self, commit: str) -> list[str]:
        return list(self._tree(commit))

    def diff(self, before: str, after: str, paths: Sequence[str]) -> str:
        if not paths:
            return ""
        text = self.git("diff-tree", "-r", "-p", "-M", before, after, "--", *paths)
        return text.decode(errors="replace")

    def renames(self, commit: str) -> dict[str, str]:
        """The files of that commit that have another name at HEAD."""
        listed = self.git("diff-tree", "-r", "-z", "-M", "--diff-filter=R", commit, "HEAD")
        fields = [os.fsdecode(field) for field in listed.split(b"\0")]
        return dict(zip(fields[1::3], fields[2::3], strict=False))

    @contextmanager
    def checkout(
        self, commit: str, patch: str = "", tests: tuple[Path, Sequence[str]] | None = None
    ) -> Iterator[Path]:
        """A temporary folder with that state. `tests` are files to take from another folder."""
        with tempfile.TemporaryDirectory(prefix="afterwit-state-") as root:
            work = Path(root).resolve() / "work"
            try:
                self._export(commit, work)
                if patch:
                    self.git("apply", "--whitespace=nowarn", given=patch.encode(), into=work)
                for name in tests[1] if tests else ():
                    assert tests
                    _take_test(name, tests[0], work)
            except OSError as error:
                raise Failed(f"Could not lay out commit {commit[:10]}: {error}.") from error
            yield work

    def _export(self, commit: str, work: Path) -> None:
        work.mkdir(exist_ok=True)
        self.git("read-tree", commit, into=work)
        self.git("checkout-index", "--all", into=work)
        Path(f"{work}.afterwit-index").unlink()
        if not (work / ".gitmodules").exists():
            return
        for path, (mode, _, pinned) in self._tree(commit).items():
            inner = Repository(self.top / path)
            is_here = mode == _SUBMODULE and os.path.lexists(inner.top / ".git")
            if is_here and inner.has(pinned.decode()):
                inner._export(pinned.decode(), work / path)

    def _tree(self, commit: str) -> dict[str, list[bytes]]:
        rows = self.git("ls-tree", "-rz", "--full-tree", commit).split(b"\0")[:-1]
        entries = (row.partition(b"\t") for row in rows)
        return {os.fsdecode(path): facts.split() for facts, _, path in entries}


def _take_test(name: str, source: Path, work: Path) -> None:
    new, old = source / name, work / name
    if not all(
        path.parent.resolve().is_relative_to(top) for path, top in ((new, source), (old, work))
    ):
        raise BadInput(f"{name} leads out of the repository through a link.")
    if has_inline_tests(name):
        if all(path.is_file() and not path.is_symlink() for path in (old, new)):
            texts = (path.read_text("utf-8", "surrogateescape") for path in (old, new))
            old.write_text(with_inline_tests(*texts), "utf-8", "surrogateescape")
        return
    if old.is_dir() and not old.is_symlink():
        shutil.rmtree(old)
    old.unlink(missing_ok=True)
    if new.is_dir() and not new.is_symlink():  # a submodule of test data
        shutil.copytree(new, old, symlinks=True)
    elif os.path.lexists(new):
        old.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(new, old, follow_symlinks=False)
