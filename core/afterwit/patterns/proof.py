"""A guard proves itself: it matches each of its bad examples, and none of its good ones."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from afterwit.model.errors import BadInput
from afterwit.model.guards import LONGEST_EXAMPLE, MOST_EXAMPLES, MOST_GUARDS, Guard, expression_of
from afterwit.patterns.matching import Matcher, match_example
from afterwit.text.masking import MASK, mask, mask_value


class Proof(Struct, frozen=True, kw_only=True):
    fault: str = ""
    """Why the guard is refused; empty if it is proved."""
    missed: tuple[int, ...] = ()
    """The bad examples that it does not match, by their index."""
    matched: tuple[int, ...] = ()
    """The good examples that it does."""


def prove(guard: Guard) -> Proof:
    matcher = Matcher(guard)
    examples = (*guard.bad, *guard.good)
    if len(examples) > MOST_EXAMPLES or any(len(each) > LONGEST_EXAMPLE for each in examples):
        return Proof(
            fault=f"it may have {MOST_EXAMPLES} examples of {LONGEST_EXAMPLE:,} characters"
        )
    found = [not matcher.fault and bool(match_example(matcher, each)) for each in examples]
    if matcher.fault:
        return Proof(fault=matcher.fault)
    missed = tuple(n for n, is_found in enumerate(found[: len(guard.bad)]) if not is_found)
    matched = tuple(n for n, is_found in enumerate(found[len(guard.bad) :]) if is_found)
    fault = ""
    if missed:
        fault = f"it does not match its bad example {_quoted(guard.bad[missed[0]])}. Widen it"
    elif matched:
        fault = f"it matches its good example {_quoted(guard.good[matched[0]])}. Narrow it"
    elif not (guard.bad and any(map(str.strip, guard.good))):
        fault = "it needs a bad example that it matches, and a good one that it does not"
    return Proof(fault=fault, missed=missed, matched=matched)


def prove_as_stored(guard: Guard) -> Proof:
    """The store masks secrets. That must neither change the expression nor undo the proof."""
    try:
        expression = msgspec.json.encode(expression_of(guard))
        stored = _masked(guard)
    except (UnicodeError, TypeError):
        return Proof(fault="it holds something that JSON cannot")
    if MASK.encode() in expression or msgspec.json.encode(expression_of(stored)) != expression:
        return Proof(
            fault="part of its expression looks like a secret, and would be masked. Describe the "
            "value instead of quoting it, as with $VALUE, or write one letter as in passwor[d]"
        )
    proof = prove(stored)
    if proof.fault and stored != guard and not prove(guard).fault:
        fault = f"an example holds what looks like a secret, and with that masked {proof.fault}"
        return msgspec.structs.replace(proof, fault=f"{fault}, or use a value too short to be real")
    return proof


def proved_guards(guards: Sequence[Guard], field: str = "guards") -> tuple[Guard, ...]:
    """Raises `BadInput` for the first that fails. One that is switched off needs no proof."""
    if len(guards) > MOST_GUARDS:
        message = f"A lesson holds {MOST_GUARDS} guards, and this makes {len(guards):,}. Drop some."
        raise BadInput(message, field=field)
    for number, guard in enumerate(guards, 1):
        if not guard.off and (fault := prove_as_stored(guard).fault):
            which = f"Guard {number}" if len(guards) > 1 else "The guard"
            raise BadInput(f"{which} is refused: {fault}.", field=field)
    return tuple(guards)


def parse_guard(value: Any) -> Guard:
    """From a file's JSON or YAML, where one text may stand for a list of one."""
    if not isinstance(value, dict):
        raise BadInput("A guard is an object with named fields.", field="guards")
    if unknown := sorted(map(str, value.keys() - set(Guard.__struct_fields__))):
        known = ", ".join(Guard.__struct_fields__)
        raise BadInput(f"A guard has no {unknown[0][:40]!r}. It has: {known}.", field="guards")
    fields = {name: item for name, item in value.items() if item is not None}
    lists = {n: [fields[n]] for n in ("paths", "bad", "good") if isinstance(fields.get(n), str)}
    try:
        return msgspec.convert(fields | lists, Guard)
    except msgspec.ValidationError as error:
        raise BadInput(f"That is not a guard: {error}.", field="guards") from error


def _masked(guard: Guard) -> Guard:
    return msgspec.convert(mask_value(msgspec.to_builtins(guard)), Guard)


def _quoted(example: str) -> str:
    line = " ".join(mask(example).split())
    return f"“{line[:80]}{'…' if len(line) > 80 else ''}”"
