"""Reads what each agent sends to a hook, and words the reply that it expects."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

_PROMPT_EVENTS = ("userpromptsubmit", "userpromptsubmitted", "beforesubmitprompt")
_TOOL_EVENTS = ("posttooluse", "posttoolusefailure")
_SHELLS = ("bash", "shell", "powershell")
_EDITS = re.compile(r"(?i)(?:multi)?edit|write|create|str_?replace(?:_editor)?|apply_?patch")
_MOST_CHARACTERS = 100_000
_FEWEST_PROMPT_CHARACTERS = 12

# How Copilot and Codex state the status within the text.
_STATED_EXIT = re.compile(
    r"with exit code (-?\d+)>\s*\Z|\A(?:.*\n){0,3}?(?:Process exited with code|Exit code:?) (-?\d+)"
)
_LOOKS_FAILED = re.compile(
    r"(?:Error|Exception|\berror|\bERROR|\bfatal|\bFATAL|\bpanic)(?:\[\w+\]| [A-Z]*\d+)?: "
    r"|\bFAILED\b|\bERR!|: (?:command )?not found|: No such file|: Permission denied"
    r"|(?m:^\W{0,8}FAIL\b)|\*\*\* .{0,200}Error \d|\b[1-9]\d* fail(?:ed|ing)\b"
)
# Far wider, as it only keeps a pass from being counted. "0 failed" and "errors: 0" are no failure.
_MAY_HAVE_FAILED = re.compile(
    r"(?i)(?<!\b0 )(?<!\bno )(?:\bfail(?:s|ed|ing|ures?)?|errors?|exception)\b(?![:=] ?0\b)"
    r"|\b(?:traceback|panic(?:ked)?|fatal|abort(?:ed)?|killed|fault|timed out|denied|refused)\b"
    r"|\b(?:not (?:ok|found)|cannot|could not|unable to|exit (?:status|code):? -?[1-9])|[✗✘✕✖❌]"
)
_SAYS_PASSED = re.compile(r"(?i)\b(?:ok|pass(?:ed|ing)?|succe(?:ss(?:ful(?:ly)?)?|eded))\b")
_ONLY_SHOWS_TEXT = re.compile(r"\s*(?:cat|grep|rg|sed|head|tail|nl|git (?:diff|log|show|grep))\b")


class HookEvent(NamedTuple):
    harness: str
    name: str
    kind: Literal["prompt", "failed", "passed", "edit", "other"]
    conversation: str
    folder: str
    text: str = ""
    command: str = ""
    edit: Mapping[str, Any] | None = None
    """The arguments of a tool that is about to change files."""

    @property
    def takes_context(self) -> bool:
        """Copilot and Cursor document no way to add context to a prompt, or before a tool."""
        return self.kind not in ("prompt", "edit") or self.harness not in ("copilot", "cursor")


def read_event(payload: Mapping[str, Any], harness: str = "", name: str = "") -> HookEvent | None:
    """None for an event that Afterwit does not answer."""
    name = name or _text(payload, "hook_event_name") or _guessed_name(payload)
    if harness == "claude" and "cursor_version" in payload:
        return None  # Cursor also runs Claude Code's hooks, and has its own
    roots = payload.get("workspace_roots")
    event = HookEvent(
        harness=harness or _guessed_harness(payload),
        name=name,
        kind="other",
        # A sub-agent has a context of its own, and has seen none of its parent's lessons.
        conversation=_text(payload, "conversation_id", "session_id", "sessionId")
        + _text(payload, "agent_id"),
        folder=_text(payload, "cwd")
        or (str(roots[0]) if isinstance(roots, list) and roots else ""),
    )
    if name.lower() in _PROMPT_EVENTS:
        prompt = _text(payload, "prompt").strip()
        is_worth_it = len(prompt.encode(errors="replace")) >= _FEWEST_PROMPT_CHARACTERS
        return event._replace(kind="prompt", text=_shortened(prompt)) if is_worth_it else None
    if name.lower() == "pretooluse" and _EDITS.fullmatch(_text(payload, "tool_name", "toolName")):
        arguments = _first(payload, "tool_input", "toolArgs")
        return event._replace(kind="edit", edit=_object(arguments) or {"patch": arguments})
    if name.lower() not in _TOOL_EVENTS:
        return None
    is_shell = _text(payload, "tool_name", "toolName").lower() in _SHELLS
    return _with_command(event, payload) if is_shell and not payload.get("is_interrupt") else event


def reply(event: HookEvent, context: str) -> dict[str, Any]:
    if event.harness == "cursor":
        return {"additional_context": context}
    if event.harness == "copilot":
        return {"additionalContext": context}
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}}


def refusal(event: HookEvent, reason: str) -> dict[str, Any]:
    if event.harness == "cursor":
        stopped = "Afterwit stopped an edit that repeats a known mistake."
        return {
            "permission": "deny",
            "user_message": f"{stopped}\n{reason}",
            "agent_message": reason,
        }
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    if event.harness == "copilot":
        return denial
    return {"hookSpecificOutput": {"hookEventName": event.name, **denial}}


def _with_command(event: HookEvent, payload: Mapping[str, Any]) -> HookEvent:
    command = _text(_object(_first(payload, "tool_input", "toolArgs")), "command")
    response = _first(payload, "tool_response", "tool_output", "toolResult", "tool_result")
    result = _object(response)
    streams = ("stdout", "output", "textResultForLlm", "text_result_for_llm", "stderr")
    texts = [_text(result, stream) for stream in streams]
    output = "\n".join(filter(None, texts)) or (response if isinstance(response, str) else "")
    is_failure = event.name.lower().endswith("failure")
    output = _text(payload, "error", "error_message") if is_failure else output
    has_failed = True if is_failure else _has_failed(command, result, output)
    if has_failed:
        # Claude Code's first line is the status, which says nothing about the cause.
        error = re.sub(r"\AExit code \d+\s*", "", _shortened(output)).strip()
        return event._replace(kind="failed", text=error, command=command) if error else event
    # `|| true` and test runners that always exit with 0 hide a failure behind a good status.
    has_passed = has_failed is False or _SAYS_PASSED.search(output[-400:])
    end = output[-_MOST_CHARACTERS:]
    if has_passed and not (_MAY_HAVE_FAILED.search(end) or _LOOKS_FAILED.search(end)):
        return event._replace(kind="passed", command=command)
    return event


def _has_failed(command: str, result: Mapping[str, Any], output: str) -> bool | None:
    """None when no status is known and the output does not read like an error."""
    status = _first(result, "exitCode", "exit_code")
    if isinstance(status, int):
        return status != 0
    if _text(result, "resultType", "result_type") == "failure":
        return True
    if stated := _STATED_EXIT.search(output[:400]) or _STATED_EXIT.search(output[-80:]):
        return int(stated[1] or stated[2]) != 0
    if result.get("interrupted") or result.get("backgroundTaskId"):
        return None
    # Codex passes no status at all, and elsewhere a pipe such as `| tail` hides it.
    if result and "|" not in command:
        return False
    if _ONLY_SHOWS_TEXT.match(command):
        return None
    return True if _LOOKS_FAILED.search(end := output[-4000:]) or _names_a_fault(end) else None


def _names_a_fault(output: str) -> bool:
    from afterwit.api.text import names_a_fault

    return names_a_fault(output)


def _guessed_name(payload: Mapping[str, Any]) -> str:
    if "prompt" in payload:
        return "UserPromptSubmit"
    return "PostToolUseFailure" if "error" in payload else "PostToolUse"


def _guessed_harness(payload: Mapping[str, Any]) -> str:
    signs = {
        "conversation_id": "cursor",
        "sessionId": "copilot",
        "toolName": "copilot",
        "turn_id": "codex",
    }
    return next((harness for key, harness in signs.items() if key in payload), "claude")


def _shortened(text: str) -> str:
    if len(text) <= _MOST_CHARACTERS:
        return text
    from afterwit.api.text import condensed  # most hook calls never need it

    return condensed(text, _MOST_CHARACTERS)


def _first(values: Mapping[str, Any], *keys: str) -> Any:
    return next((values[key] for key in keys if values.get(key) is not None), None)


def _text(values: Mapping[str, Any], *keys: str) -> str:
    value = _first(values, *keys)
    return value if isinstance(value, str) else ""


def _object(value: object) -> Mapping[str, Any]:
    """Some agents send an object as JSON within a string."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}
