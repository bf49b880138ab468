"""Puts nodes straight into a store."""

from afterwit.model.changes import Create
from afterwit.model.records import new_id

DAY = 86_400


def add(store, *records):
    """Returns their ids."""
    changes = [Create(new_id(type(record)), record) for record in records]
    store.commit(changes, action="import", decision=True)
    return [change.id for change in changes]


def days_ago(store, days):
    return store.now() - days * DAY
