"""The git hook that runs `afterwit guard` before a commit, beside any that is there."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from afterwit.installers.service import own_script
from afterwit.model.errors import BadInput, Failed, Refused
from afterwit.store.home import Home, write_keeping_mode

_KEPT = "pre-commit.before-afterwit"
_OWN_BLOCK = re.compile(r"# afterwit guard: start\n.*?# afterwit guard: end\n", re.DOTALL)
_SHELL_SCRIPT = re.compile(r"#![^\n]*\b(?:ba|da|z|k)?sh\b[^\n\r]*\n")
_SHEBANG = "#!/bin/sh\n"
_CALLS_THE_KEPT = f'kept="$(dirname "$0")/{_KEPT}"\n[ ! -x "$kept" ] || exec "$kept" "$@"\n'


def install_git_hook(folder: Path | str = ".", home: Path | str | None = None) -> Path:
    """Returns the hook's path. A shell script gains a few lines; another hook is called after."""
    hook = _hook_in(Path(folder))
    text, block = _text_of(hook), _block(Home.locate(home).path)
    shebang = _SHELL_SCRIPT.match(text)
    if _OWN_BLOCK.search(text):
        text = _OWN_BLOCK.sub(lambda _: block, text)
    elif shebang and not hook.is_symlink() and os.access(hook, os.X_OK):
        text = shebang[0] + block + text[shebang.end() :]
    elif os.path.lexists(hook):
        if os.path.lexists(kept := hook.with_name(_KEPT)):
            raise Refused(f"{kept} is in the way. Merge it into {hook.name} or delete it.")
        hook.rename(kept)
        text = _SHEBANG + block + _CALLS_THE_KEPT
    else:
        text = _SHEBANG + block
    write_keeping_mode(hook, text.encode(errors="surrogateescape"), new_mode=0o755)
    return hook


def uninstall_git_hook(folder: Path | str = ".") -> Path | None:
    """Puts back what was there. None if Afterwit's hook is not."""
    hook = _hook_in(Path(folder))
    rest, found = _OWN_BLOCK.subn("", _text_of(hook))
    if not found:
        return None
    if rest == _SHEBANG + _CALLS_THE_KEPT and os.path.lexists(hook.with_name(_KEPT)):
        hook.with_name(_KEPT).replace(hook)
    elif rest == _SHEBANG:
        hook.unlink()
    else:
        write_keeping_mode(hook, rest.encode(errors="surrogateescape"))
    return hook


def _block(home: Path) -> str:
    """Only the status of a finding stops the commit: a crash or a missing program has another."""
    script = shlex.quote(own_script().replace(os.sep, "/"))
    store = f'[ -n "${{AFTERWIT_HOME-}}" ] || export AFTERWIT_HOME={shlex.quote(str(home))}'
    return (
        "# afterwit guard: start\n"
        "(\n"
        f"  afterwit={script}\n"
        '  [ -x "$afterwit" ] || afterwit=afterwit\n'
        + (f"  {store}\n" if home != Home.default().path else "")
        + '  "$afterwit" guard --staged --hook\n'
        ") || [ $? != 10 ] || exit 1\n"
        "# afterwit guard: end\n"
    )


def _text_of(hook: Path) -> str:
    return hook.read_bytes().decode(errors="surrogateescape") if hook.is_file() else ""


def _hook_in(folder: Path) -> Path:
    """git knows of work trees and of core.hooksPath."""
    command = ["git", "rev-parse", "--git-path", "hooks"]
    try:
        answer = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    except FileNotFoundError as error:
        raise Failed(f"{error.filename} was not found. The hook needs git.") from error
    if answer.returncode:
        raise BadInput(f"{folder.resolve()} is in no git repository. Run this inside one.")
    return (folder / os.fsdecode(answer.stdout.rstrip(b"\r\n"))).resolve() / "pre-commit"
