"""Accepting that a guard's finding was wrong."""

from msgspec import structs

from afterwit.model.changes import Change, Update
from afterwit.model.guards import Guard
from afterwit.patterns.proof import prove, proved_guards
from afterwit.review.items import Answer, Item
from afterwit.store.store import Store


def add_example(store: Store, item: Item, answer: Answer) -> list[Change]:
    """Guards that the reviewer gives must pass the code. Otherwise one that fails goes off."""
    assert item.report is not None
    lesson, report = item.lessons[0], item.report.record

    def with_example(guard: Guard) -> Guard:
        if guard.language != report.language or report.snippet in guard.good:
            return guard
        return structs.replace(guard, good=(*guard.good, report.snippet))

    given = structs.replace(lesson.record, **answer.fields)
    guards = [with_example(guard) for guard in given.guards]
    if "guards" in answer.fields:
        proved_guards(guards)
    else:
        guards = [structs.replace(each, off=each.off or bool(prove(each).fault)) for each in guards]
    return [Update(lesson, {**answer.fields, "guards": guards})]
