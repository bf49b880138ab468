"""`afterwit hook`. Whatever happens, it ends soon, with status 0 and with a reply or nothing."""

import contextlib
import json
import os
import sys
import threading
from collections.abc import Sequence
from typing import NoReturn

from afterwit.agents.conversation import Conversation
from afterwit.agents.hook_events import HookEvent, read_event, reply
from afterwit.api.agents import Home

_MOST_INPUT_BYTES = 32_000_000
_DEADLINE_SECONDS = 8  # the installers give the agent's own limit as 10


def main(arguments: Sequence[str]) -> NoReturn:
    options = dict(zip(arguments[::2], arguments[1::2], strict=False))
    home = Home.locate(options.get("--home"))
    try:
        seconds = float(os.environ.get("AFTERWIT_HOOK_SECONDS") or _DEADLINE_SECONDS)
        threading.Timer(seconds, _give_up, (home, f"it took over {seconds:g} seconds")).start()
        event = read_event(_payload(), options.get("--harness", ""), options.get("--event", ""))
        if event and home.store.exists() and (answer := _answer_to(event, home)):
            print(json.dumps(answer), flush=True)
    except BaseException as error:
        _give_up(home, str(error) or type(error).__name__)
    os._exit(0)  # all is written, and unloading the model would only keep the agent waiting


def _payload() -> dict[str, object]:
    content = sys.stdin.buffer.read(_MOST_INPUT_BYTES)
    if sys.stdin.buffer.read(1):
        while sys.stdin.buffer.read(_MOST_INPUT_BYTES):
            pass  # a closed pipe could fail the agent's write
        raise ValueError(f"its input was over {_MOST_INPUT_BYTES:,} bytes")
    try:
        payload = json.loads(content.decode("utf-8-sig", errors="replace"), strict=False)
    except (ValueError, RecursionError) as error:
        raise ValueError("its input was not JSON") from error
    if not isinstance(payload, dict):
        raise ValueError("its input was not a JSON object")
    return payload


def _answer_to(event: HookEvent, home: Home) -> object:
    # With no id from the agent, its process stands for the conversation.
    conversation = Conversation(home, event.conversation or f"process {os.getppid()}")
    if event.kind == "edit":
        from afterwit.agents.hook_guard import answer_to_edit

        return answer_to_edit(event, home, conversation)
    contexts = [_recalled(event, home, conversation)]
    if event.takes_context and (notes := conversation.take_notes()):
        from afterwit.agents.hook_guard import deferred_notes

        contexts.append(deferred_notes(notes, home))
    context = "\n".join(filter(None, contexts))
    return context and reply(event, context)


def _recalled(event: HookEvent, home: Home, conversation: Conversation) -> str:
    deferred = conversation.take_deferred() if event.takes_context else []
    passed = conversation.take_watched(event.command) if event.kind == "passed" else []
    if not (event.text or deferred or passed):
        return ""
    from afterwit.agents.hook_recall import answer

    context = answer(event, home, conversation, deferred=deferred, passed=passed)
    home.hook_fault.unlink(missing_ok=True)
    return context


def _give_up(home: Home, why: str) -> NoReturn:
    with contextlib.suppress(Exception):
        from afterwit.api.text import mask

        home.logs.mkdir(mode=0o700, exist_ok=True)  # fails where there is no store
        home.hook_fault.touch(0o600)
        home.hook_fault.write_bytes(mask(why[:1000]).encode())
    os._exit(0)
