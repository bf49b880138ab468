"""Where each coding agent keeps its settings, and in which format. One function an agent."""

import json
import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from afterwit.installers.pieces import JsonHooks, JsonServer, OwnFile, Piece, TomlServer

SKILLS = ("afterwit-recall-lessons", "afterwit-record-failure")
_HOOK_SECONDS = 10
_BARE_WORD = re.compile(r"[\w./:-]+")


@dataclass(frozen=True)
class Launcher:
    """How an agent starts Afterwit."""

    executable: str
    options: tuple[str, ...]
    is_windows: bool = os.name == "nt"

    def server(self, harness: str) -> dict[str, object]:
        arguments = ["mcp", "--stdio", "--agent", harness, *self.options]
        return {"command": self.executable, "args": arguments}

    def hook(self, harness: str, *more: str) -> list[str]:
        return self.words("hook", "--harness", harness, *more, *self.options)

    def words(self, *arguments: str) -> list[str]:
        words = [self.executable, *arguments]
        # Forward slashes pass through cmd, PowerShell and Git Bash alike.
        return [word.replace("\\", "/") for word in words] if self.is_windows else words


@dataclass(frozen=True)
class Harness:
    title: str
    program: str
    folder: Path
    pieces: Sequence[Piece]
    next_step: str


def _claude(launcher: Launcher) -> Harness:
    chosen = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = Path(chosen or Path.home() / ".claude")
    handler: dict[str, Any] = {"hooks": [_command_hook(shlex.join(launcher.hook("claude")))]}
    on_shell = {"matcher": "Bash|PowerShell", **handler}
    hooks = {"UserPromptSubmit": handler, "PostToolUse": on_shell, "PostToolUseFailure": on_shell}
    hooks["PreToolUse"] = {"matcher": "Edit|MultiEdit|Write", **handler}
    server = {"type": "stdio", **launcher.server("claude")}
    pieces: list[Piece] = [
        JsonServer(Path(chosen or Path.home()) / ".claude.json", server),
        JsonHooks(folder / "settings.json", hooks),
        *_skills(folder / "skills", launcher),
    ]
    return Harness("Claude Code", "claude", folder, pieces, "Start a new conversation.")


def _codex(launcher: Launcher) -> Harness:
    folder = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    # Codex runs a hook in the session's shell, which on Windows is PowerShell.
    join = _for_powershell if launcher.is_windows else shlex.join
    handler: dict[str, Any] = {"hooks": [_command_hook(join(launcher.hook("codex")))]}
    hooks = {"UserPromptSubmit": handler, "PostToolUse": {"matcher": "Bash", **handler}}
    hooks["PreToolUse"] = {"matcher": "apply_patch", **handler}
    pieces: list[Piece] = [
        TomlServer(folder / "config.toml", launcher.server("codex")),
        JsonHooks(folder / "hooks.json", hooks),
        *_skills(Path.home() / ".agents" / "skills", launcher),
    ]
    return Harness("Codex", "codex", folder, pieces, "Start Codex and trust the hooks in /hooks.")


def _copilot(launcher: Launcher) -> Harness:
    folder = Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")
    hooks = {}
    # Its payloads do not name their event, so the command line does.
    for event in ("userPromptSubmitted", "postToolUse", "postToolUseFailure"):
        words = launcher.hook("copilot", "--event", event)
        shells = {"bash": shlex.join(words), "powershell": _for_powershell(words)}
        hooks[event] = [{"type": "command", **shells, "timeoutSec": _HOOK_SECONDS}]
    # Copilot denies the edit if this one fails, as it would once Afterwit is uninstalled.
    words = launcher.hook("copilot", "--event", "preToolUse")
    on_edit = {
        "matcher": "create|edit|str_replace_editor|apply_patch",
        "bash": f"{shlex.join(words)} || true",
        "powershell": f"try {{ {_for_powershell(words)} }} catch {{}}; exit 0",
    }
    hooks["preToolUse"] = [{"type": "command", **on_edit, "timeoutSec": _HOOK_SECONDS}]
    server = {"type": "local", **launcher.server("copilot"), "tools": ["*"]}
    content = json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"
    pieces: list[Piece] = [
        JsonServer(folder / "mcp-config.json", server),
        OwnFile(folder / "hooks" / "afterwit.json", content),
        *_skills(folder / "skills", launcher),
    ]
    return Harness("GitHub Copilot CLI", "copilot", folder, pieces, "Start a new conversation.")


def _cursor(launcher: Launcher) -> Harness:
    folder = Path.home() / ".cursor"
    handler = {"command": shlex.join(launcher.hook("cursor")), "timeout": _HOOK_SECONDS}
    on_shell = {**handler, "matcher": "Shell"}
    hooks = {"beforeSubmitPrompt": handler, "postToolUse": handler, "postToolUseFailure": on_shell}
    hooks["preToolUse"] = {**handler, "matcher": "Write|StrReplace|ApplyPatch"}
    pieces: list[Piece] = [
        JsonServer(folder / "mcp.json", {"type": "stdio", **launcher.server("cursor")}),
        JsonHooks(folder / "hooks.json", hooks, preamble={"version": 1}),
        *_skills(folder / "skills", launcher),
    ]
    return Harness("Cursor", "cursor", folder, pieces, "Open a new chat.")


HARNESSES: dict[str, Callable[[Launcher], Harness]] = {
    "claude": _claude,
    "codex": _codex,
    "copilot": _copilot,
    "cursor": _cursor,
}


def _command_hook(command: str) -> dict[str, object]:
    return {"type": "command", "command": command, "timeout": _HOOK_SECONDS}


def _for_powershell(words: Sequence[str]) -> str:
    """A quoted program is a mere string without `&`. A bare one also runs in cmd."""
    quoted = [
        word if _BARE_WORD.fullmatch(word) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
        for word in words
    ]
    return " ".join(quoted if quoted[0] == words[0] else ["&", *quoted])


def _skills(folder: Path, launcher: Launcher) -> list[OwnFile]:
    command = shlex.join(launcher.words())
    if launcher.options:
        command = f"AFTERWIT_HOME={shlex.quote(launcher.options[-1])} {command}"
    shipped = files("afterwit_resources") / "skills"
    return [
        OwnFile(
            folder / name / "SKILL.md",
            (shipped / name / "SKILL.md").read_text("utf-8").replace("{afterwit}", command),
        )
        for name in SKILLS
    ]
