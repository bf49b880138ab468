"""What exists only for another record, and has to go when that one is purged."""

from collections.abc import Collection, Iterator

from afterwit.model.authority import may_decide
from afterwit.model.nodes import Failure
from afterwit.model.records import kind_of
from afterwit.model.screenshots import screenshot_ids
from afterwit.store.journal import telling_words
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

# By kind, the fields that name other records. These go with any record that they name.
_ABOUT = {
    "assignment": ("about",),
    "capture": ("lesson", "failure"),
    "comment": ("about",),
    "draft": ("failure", "lessons"),
    "feedback": ("lessons",),
    "repair": ("lesson", "failure"),
    "report": ("lesson",),
    "ruling": ("lessons",),
}
# These stand for a problem or an area, and go with the last record that they name.
_GROUPS = {"triage": "failures", "area": "samples"}
_GOING = EACH.replace("?", "?1")


def belonging_to(store: Store, record_ids: Collection[str]) -> list[str]:
    """From the log, since what was deleted or undone is in no table and still has its text."""
    queries = [_naming(kind, field) for kind, fields in _ABOUT.items() for field in fields]
    queries += [
        f"{_naming(kind, field)} AND NOT EXISTS (SELECT 1 FROM {_named(field)} CROSS JOIN records "
        f"ON records.id = named.value WHERE named.value NOT IN {_GOING})"
        for kind, field in _GROUPS.items()
    ]
    failures = (key for key in record_ids if kind_of(key) == Failure.kind)
    pictures = [key for failure in failures for key in screenshot_ids(failure)]
    return _subjects(store, queries, record_ids) + _subjects(
        store, [_with_text(f"subject IN {_GOING}")], pictures
    )


def groups_naming(store: Store, record_id: str) -> list[str]:
    """The decisions on its problem, and the names of its area."""
    return _subjects(store, [_naming(*group) for group in _GROUPS.items()], [record_id])


def named_after(store: Store, record_ids: Collection[str]) -> Iterator[str]:
    """The names of their problems and areas with a word that only these records have."""
    groups = _subjects(store, [_naming(*group) for group in _GROUPS.items()], record_ids)
    sql = f"SELECT 1 FROM parts WHERE subject {{}} {_GOING} AND instr(lower(body), ?2) LIMIT 1"

    def is_only_theirs(word: str) -> bool:
        has = store.database.value
        return bool(has(sql.format("IN"), (listed(record_ids), word))) and not has(
            sql.format("NOT IN"), (listed([*record_ids, *groups]), word)
        )

    for group in groups:
        name = " ".join(step.after.get("title", "") for step in store.history(group))
        if any(map(is_only_theirs, telling_words(name))):
            yield group


def purge_leftovers(store: Store) -> None:
    """For what was written unaware of a purge, or was unknown to whoever made it.

    Until a reviewer or lead syncs, what is shared of that is in the log and on no page.
    """
    purged = [key for (key,) in store.database.query("SELECT id FROM gone WHERE why = 'purged'")]
    left = set(belonging_to(store, purged) if purged else ())
    if left and not may_decide(store.standing("team")):
        sql = f"{_with_text(f'subject IN {_GOING}')} AND team = ?2"
        left -= {key for (key,) in store.database.query(sql, [listed(left), store.team_id])}
    if left:
        store.purge(left)


def _with_text(condition: str) -> str:
    return (
        "SELECT subject FROM parts CROSS JOIN events USING (position) "
        f"WHERE {condition} AND parts.body IS NOT NULL AND role IS NOT NULL AND type != 'purge'"
    )


def _named(field: str) -> str:
    """One id, or a list of them."""
    body = "CASE WHEN json_valid(parts.body) THEN parts.body END"
    return f"json_each({body}, '$.create.{field}') AS named"


def _naming(kind: str, field: str) -> str:
    names_one = f"EXISTS (SELECT 1 FROM {_named(field)} WHERE named.value IN {_GOING})"
    return _with_text(f"subject GLOB '{kind}_*' AND {names_one}")


def _subjects(store: Store, queries: list[str], record_ids: Collection[str]) -> list[str]:
    return [key for (key,) in store.database.query(" UNION ".join(queries), [listed(record_ids)])]
