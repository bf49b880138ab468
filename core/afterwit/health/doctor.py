"""Checks each part, and gives the fix for each fault. One check's failure stops no other."""

from collections.abc import Callable, Collection, Iterator
from importlib.util import find_spec
from typing import Literal, NamedTuple

from msgspec import Struct

from afterwit.health.opengl import probe
from afterwit.installers.service import Installer
from afterwit.memory import Memory
from afterwit.model.errors import StoreDamaged
from afterwit.sandbox.backends import available_isolation
from afterwit.store.auditing import log_fault, page_fault, stale_tables
from afterwit.store.backups.recovery import way_back
from afterwit.store.faults import explain_fault
from afterwit.store.home import Home

type Status = Literal["ok", "warning", "fault"]

_REINDEX = "Run `afterwit index build`."


class Finding(Struct, frozen=True):
    name: str
    status: Status
    detail: str
    fix: str = ""


class _Result(NamedTuple):
    status: Status
    detail: str
    fix: str = ""


def diagnose(memory: Memory, *, only: Collection[str] | None = None) -> list[Finding]:
    """`only` names the checks to run, as `Finding.name` does."""
    findings: list[Finding] = []
    for name, (check, needs_store) in _CHECKS.items():
        if only is not None and name not in only:
            continue
        if needs_store and any((f.name, f.status) == ("store", "fault") for f in findings):
            findings.append(Finding(name, "warning", "Not checked.", "Mend the store first."))
            continue
        try:
            findings += [Finding(name, *result) for result in check(memory)]
        except Exception as error:
            message = str(explain_fault(error, Home(memory.home)))
            findings.append(Finding(name, *_split("fault", message)))
    return findings


def _split(status: Status, message: str) -> _Result:
    """Messages name the cause, and then the way out."""
    cause, _, way_out = message.partition(". ")
    return _Result(status, cause.removesuffix(".") + ".", way_out)


def _store(memory: Memory) -> Iterator[_Result]:
    store = memory._store
    with store.database.explaining():
        damage = page_fault(store.database.connection)
    if damage:
        yield _Result("fault", f"{store.home.store} is damaged ({damage}).", way_back(store.home))
        return
    store.settings.get("name")
    status = memory.status(digests=False)
    counts = f"Lessons: {status.lessons:,}. Failures: {status.failures:,}."
    if store.database.is_read_only:
        counts += " It is read-only."
    yield _Result("ok", f"{status.home}, format {status.format}. {counts}")
    if obstacle := store.finish_purges():
        yield _Result("warning", "Purged text may linger in the store's files.", obstacle)


def _signatures(memory: Memory) -> Iterator[_Result]:
    store = memory._store
    store.identity.sign(b"a damaged key raises here")
    if fault := log_fault(store.log):
        yield _Result("fault", f"The log is damaged: {fault}.", way_back(store.home))
    else:
        yield _Result("ok", f"All {store.log.count():,} events verify.")


def _indexes(memory: Memory) -> Iterator[_Result]:
    home = memory._store.home
    if stale := stale_tables(home.store, home, memory.backups.open_copy):
        yield _Result("fault", f"These tables differ from the log: {', '.join(stale)}.", _REINDEX)
        return
    for name, derived in memory._derived().items():
        if fault := derived.fault():
            yield _Result("fault", f"The {name} is damaged: {fault}.", _REINDEX)
            return
    status = memory.index_status()
    if status.pending:
        detail = f"{status.pending:,} of {status.records:,} records are not indexed by meaning yet."
        yield _Result("warning", detail, _REINDEX)
    else:
        yield _Result("ok", f"{status.records:,} records are indexed.")


def _journal(memory: Memory) -> Iterator[_Result]:
    database = memory._store.journal.database
    try:
        is_whole = database.value("PRAGMA quick_check(1)") == "ok"
    except StoreDamaged:
        is_whole = False
    if not is_whole:
        fix = "Delete it. It holds only this machine's past look-ups."
        yield _Result("fault", f"{database.path} is damaged.", fix)


def _model(memory: Memory) -> Iterator[_Result]:
    install = "Run `afterwit adapters install`."
    memory._search.embed(["a damaged model fails to load here"])
    status = memory.index_status()
    if status.problem:
        problem = _split("fault", status.problem)
        yield problem._replace(fix=problem.fix or install)
    elif not status.model:
        yield _Result("warning", "No model is installed, so only words are matched.", install)
    else:
        yield _Result("ok", " and ".join(filter(None, (status.model, status.multilingual_model))))


def _sandbox(memory: Memory) -> Iterator[_Result]:
    isolation = available_isolation()
    if isolation.name:
        yield _Result("ok", isolation.name)
    else:
        yield _Result("warning", "No sandbox, so checks cannot run.", isolation.fix)


def _opengl(memory: Memory) -> Iterator[_Result]:
    if not find_spec("vtkmodules"):
        yield _Result("ok", "Not needed: this is the light install, with no window.")
        return
    support = probe()
    yield (
        _Result("ok", support.renderer) if support.available else _split("warning", support.reason)
    )


def _server(memory: Memory) -> Iterator[_Result]:
    team = memory.team.status()
    concerns = memory.team.health()
    yield from (_Result("fault", concern.problem, concern.fix) for concern in concerns)
    if not concerns:
        yield _Result("ok", f"{team.server} answers." if team else "Not in a team.")


def _agents(memory: Memory) -> Iterator[_Result]:
    agents = [agent for agent in Installer(memory.home).status() if agent.detected]
    for agent in agents:
        install = f"Run `afterwit install --harness {agent.name}`."
        if agent.state == "installed":
            yield _Result("ok", f"{agent.title} is connected.")
        elif agent.state == "unreadable":
            yield _split("warning", agent.detail)
        else:
            yield _Result("warning", agent.detail or f"{agent.title} is not connected.", install)
    if not agents:
        yield _Result("ok", "No coding agent was found here.")


def _hooks(memory: Memory) -> Iterator[_Result]:
    path = Home(memory.home).hook_fault
    if path.exists():
        why = path.read_text("utf-8").removesuffix(".")
        fix = "Mend any fault above, or run `afterwit install` again. The next look-up clears this."
        yield _Result("warning", f"The latest hook gave up: {why}.", fix)


# The check, and whether it needs a store that opens.
_CHECKS: dict[str, tuple[Callable[[Memory], Iterator[_Result]], bool]] = {
    "store": (_store, False),
    "signatures": (_signatures, True),
    "indexes": (_indexes, True),
    "journal": (_journal, True),
    "model": (_model, True),
    "sandbox": (_sandbox, False),
    "opengl": (_opengl, False),
    "server": (_server, True),
    "agents": (_agents, False),
    "hooks": (_hooks, False),
}
