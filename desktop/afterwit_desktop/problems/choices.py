"""What can be done with the chosen problems, and the key for each."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from afterwit import Memory
from afterwit.api.insights import Problem
from afterwit.api.search import SearchFilters
from afterwit_desktop.pages.picker import Picker
from afterwit_desktop.pages.saving import save
from afterwit_desktop.problems.painting import badges_of
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import TextField
from afterwit_desktop.widgets.dialogs import Dialog, field
from afterwit_desktop.widgets.rows import Row
from afterwit_desktop.widgets.wording import plural

_FOUND = 20


class Choice(NamedTuple):
    label: str
    run: Callable[[], object]
    moves_on: bool = False
    """It takes them off the list with no further question."""


def choices_for(
    session: Session, problems: Sequence[Problem], failures: Sequence[str]
) -> dict[str, Choice]:
    """By key, the likeliest first. `failures` are those selected within a single problem."""
    if not problems:
        return {}
    first, ids, is_one = problems[0], [one.id for one in problems], len(problems) == 1
    choices: dict[str, Choice] = {}

    def deciding(label: str, verb: str, among: Sequence[str], *, moves_on: bool) -> Choice:
        run = partial(save, session, lambda memory: getattr(memory.insights.triage, verb)(among))
        return Choice(label, run, moves_on)

    if is_one and first.lessons:
        choices["W"] = Choice("Revise lesson…", partial(session.invoke, "edit", first.lessons[:1]))
    elif is_one:
        write = partial(session.invoke, "promote", first.failures[:1])
        choices["W"] = Choice("Write its lesson…", write)
    else:
        choices["M"] = deciding(f"Merge these {len(ids):,}", "merge", ids, moves_on=False)
    if all(one.status == "returned" for one in problems):
        choices["H"] = deciding("Handled", "resolve", ids, moves_on=True)
    if is_one:
        choices["L"] = Choice("Link…", partial(_link, session, first))
    given = [key for one in problems for key in one.assigned_by_way_of]
    choices["A"] = Choice("Assign…", partial(session.invoke, "assign", given))
    if all(one.status == "ignored" for one in problems):
        choices["I"] = deciding("Stop ignoring", "reopen", ids, moves_on=True)
    else:
        choices["I"] = deciding("Ignore", "ignore", ids, moves_on=True)
    if is_one:
        choices["R"] = Choice("Rename…", partial(_rename, session, first))
        choices["M"] = Choice("Merge…", partial(_merge, session, first))
    if is_one and 0 < len(failures) < len(first.failures):
        label = f"Split off {plural(len(failures), 'failure')}"
        choices["S"] = deciding(label, "split", failures, moves_on=False)
    choices["G"] = Choice("Graph", partial(_show_in_graph, session, problems))
    return choices


def _link(session: Session, problem: Problem) -> None:
    def find(memory: Memory, text: str) -> list[Row]:
        filters = SearchFilters(kinds=("lesson",))
        hits = memory.search(text or problem.title, limit=_FOUND, filters=filters).results
        return [Row(hit.id, hit.title, hit.component, hit.kind) for hit in hits]

    def link(dialog: Picker, lesson: str) -> None:
        save(session, lambda memory: memory.insights.triage.link(problem.id, lesson), dialog)

    Picker(session, "Which lesson covers this problem?", "Link", link, find=find).open()


def _merge(session: Session, problem: Problem) -> None:
    def find(memory: Memory, text: str) -> list[Row]:
        filters, limit = SearchFilters(kinds=("failure",)), _FOUND + min(len(problem.failures), 80)
        hits = memory.search(text or problem.title, limit=limit, filters=filters).results
        others = {one.id: one for one in map(memory.insights.triage.find, (h.id for h in hits))}
        others.pop(problem.id, None)
        return [
            Row(one.id, one.title, plural(one.count, "time"), "problem", badges=badges_of(one))
            for one in others.values()
        ]

    def merge(dialog: Picker, other: str) -> None:
        save(session, lambda memory: memory.insights.triage.merge([problem.id, other]), dialog)

    title = "Which problem has the same cause?"
    Picker(session, title, "Merge", merge, find=find, noun="problem").open()


def _rename(session: Session, problem: Problem) -> None:
    dialog, name = Dialog(session.window, "Rename the problem", width=560), TextField("Name")
    dialog.body.addLayout(field("Name", name, "Leave it empty to use its failures' own title."))

    def rename() -> None:
        title = name.text()
        save(session, lambda memory: memory.insights.triage.rename(problem.id, title), dialog)

    dialog.add_button("Rename", rename)
    name.setText(problem.title)
    name.selectAll()
    name.setFocus()
    dialog.open()


def _show_in_graph(session: Session, problems: Sequence[Problem]) -> None:
    session.selection.set(())
    session.highlight.set([key for one in problems for key in (*one.failures, *one.lessons)])
    session.go("graph")
