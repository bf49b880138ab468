"""A project is a repository, named by its remote, so that all its clones are one project."""

import re
from pathlib import Path

_REMOTE = re.compile(r'^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^\s"]+)', re.M)
_ADDRESS = re.compile(r"(?:\w[\w+]*://(?:[^/]*@)?([^/:]+)(?::\d+)?/|[^/@\s]+@([^/:]+):/?)(.+)")


def project_name(remote: str) -> str:
    """Gives "host/owner/name" for the HTTPS and SSH forms alike. Other names stay as they are."""
    remote = remote.strip()
    if address := _ADDRESS.fullmatch(remote):
        path = address[3].rstrip("/").removesuffix(".git")
        return f"{address[1] or address[2]}/{path}".lower()
    return remote


def project_at(folder: Path | str) -> str:
    """Empty outside a repository with a remote. Reads git's files, as hooks cannot wait for git."""
    try:
        start = Path(folder).resolve()
        git = next(p / ".git" for p in (start, *start.parents) if (p / ".git").exists())
        if git.is_file():  # a linked work tree or a submodule
            git = git.parent / git.read_text("utf-8").removeprefix("gitdir:").strip()
        if (git / "commondir").exists():
            git = git / (git / "commondir").read_text("utf-8").strip()
        remotes = dict(_REMOTE.findall((git / "config").read_text("utf-8", errors="replace")))
    except (StopIteration, OSError, ValueError):
        return ""
    # A fork is the same project as its upstream.
    chosen = remotes.get("upstream") or remotes.get("origin") or next(iter(remotes.values()), "")
    return project_name(chosen)


def asking_project(folder: Path | str) -> str:
    """For an agent's recall. Outside a repository, no repository's own lessons apply."""
    return project_at(folder) or "(no repository)"


def project_meant(given: str) -> str:
    """A project from what someone gives for it: a remote, a name, "." or a clone's full path."""
    return project_at(given) if given == "." or Path(given).is_absolute() else project_name(given)
