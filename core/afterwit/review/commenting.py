"""Writes, rewords and deletes comments. A comment has the audience of its record."""

from collections.abc import Sequence

from afterwit.model.changes import EDIT, Create, Update, removal
from afterwit.model.curation import Comment
from afterwit.model.errors import BadInput, Refused
from afterwit.model.kinds import NODE_KINDS
from afterwit.model.records import Scope, new_id
from afterwit.review.assigning import refuse_unless_writer
from afterwit.review.fields import within_limit
from afterwit.review.items import Receipt
from afterwit.review.proposals.drafting import listed
from afterwit.store.comments import comments_on
from afterwit.store.people import People, Person
from afterwit.store.store import Store
from afterwit.text.mentions import mentioned


def comment(store: Store, reference: str, text: str) -> Receipt:
    text, named = _read(store, text)
    with store.transaction():
        about = store.resolve(reference)
        if isinstance(about.record, Comment):  # a reply
            about = store.resolve(about.record.about)
        if about.kind not in NODE_KINDS:
            raise BadInput(f"A {about.kind} takes no comments. Comment on its lesson or failure.")
        refuse_unless_writer(store, about.scope)
        # So a reply follows what it answers, whatever the two clocks say.
        seen = (one.record.written_at + 0.001 for one in comments_on(store, [about.id])[-1:])
        record = Comment(
            about=about.id,
            text=text,
            mentions=tuple(person.id for person in named),
            written_at=max([int(store.now() * 1000) / 1000, *seen]),
        )
        commit = store.commit(
            [Create(new_id(Comment), record)], action="comment", scope=about.scope
        )
    return Receipt("Commented." + _who_is_told(named, about.scope), commit.event, commit.changed)


def reword(store: Store, reference: str, text: str) -> Receipt:
    text, named = _read(store, text)
    found = store.resolve(reference, Comment)
    if found.author not in People(store).own_keys:
        raise Refused(f"That is {store.name_of(found.author)}’s comment. Add one of your own.")
    fields = {"text": text, "mentions": [person.id for person in named]}
    commit = store.commit([Update(found, fields)], action=EDIT)
    message = "Edited your comment." if commit.event else "Nothing changed."
    return Receipt(message, commit.event, commit.changed)


def delete(store: Store, reference: str) -> Receipt:
    found = store.resolve(reference, Comment)
    if found.author not in People(store).own_keys and not store.may_decide(found):
        raise Refused("Only its author, a reviewer or a lead may delete a comment.")
    commit = store.commit([removal(found)], action="delete")
    message = "Deleted the comment. Its text stays in the log unless it is purged."
    return Receipt(message, commit.event, commit.changed)


def _read(store: Store, text: str) -> tuple[str, list[Person]]:
    if not (text := within_limit("comment", text)):
        raise BadInput("The comment is empty. Say something.", field="text")
    everyone = {person.id: person for person in People(store).all()}
    names = {key: person.name for key, person in everyone.items()}
    return text, [everyone[key] for key in mentioned(text, names)]


def _who_is_told(named: Sequence[Person], scope: Scope) -> str:
    if not (names := listed([person.name for person in named if not person.is_me])):
        return ""
    if scope == "private":
        return f" The record is private, so {names} will see this only once you share it."
    return f" {names} will be told."
