"""The review screen, and curation from any record's page or menu."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from afterwit_desktop.contributions import Command, RecordAction, RecordPanel
from afterwit_desktop.feature import Feature, lazy

if TYPE_CHECKING:
    from afterwit.api.records import Details
    from afterwit_desktop.session import Session

_HERE = "afterwit_desktop.review"
_LIVE = ("proposed", "approved")


def _is_live(_: Session, details: Details) -> bool:
    return details.stored.record.state in _LIVE


def _has_no_lesson(_: Session, details: Details) -> bool:
    return not any(link.edge == "PREVENTS" and link.state in _LIVE for link in details.links)


def _decides(test: Callable[[Any], object]) -> Callable[[Session, Details], bool]:
    return lambda _, details: details.may_decide and bool(test(details.stored.record))


def _decides_live(session: Session, details: Details) -> bool:
    return details.may_decide and _is_live(session, details)


def _can_send_back(_: Session, details: Details) -> bool:
    lesson = details.stored.record
    return details.may_decide and lesson.state == "proposed" and not lesson.sent_back


def _talk(name: str, title: str, icon: str, **more: Any) -> RecordAction[Session]:
    run = lazy(f"{_HERE}.talking:{name.replace('-', '_')}")
    return RecordAction(name, title, run, icon, **more)


def _action(name: str, title: str, icon: str, **more: Any) -> RecordAction[Session]:
    return RecordAction(
        name, title, lazy(f"{_HERE}.actions:{name.replace('-', '_')}"), icon, **more
    )


FEATURE = Feature(
    "review",
    "Review",
    "review",
    screen=lazy(f"{_HERE}.screen:ReviewScreen"),
    count=lambda memory: sum(memory.review.counts(mine_to_decide=True).values()),
    commands=(
        Command(
            "look-for-generalizations",
            "Look for generalizations",
            lazy(f"{_HERE}.actions:look_for_generalizations"),
            "merge",
            menu="Tools",
        ),
        Command(
            "decisions",
            "Who decided what",
            lambda session: session.go("review", "decided"),
            "history",
        ),
        Command("owners", "Component owners…", lazy(f"{_HERE}.talking:show_owners"), "person"),
    ),
    record_actions=(
        _action("edit", "Edit…", "edit", prominent=True),
        _action("edit-all", "Set tags, owner or component…", "tag", takes="several"),
        _talk("comment", "Comment…", "comment", kinds=(), applies=lambda _, d: d.takes_comments),
        _talk("assign", "Assign…", "person", kinds=("lesson", "failure"), takes="any"),
        _action(
            "promote",
            "Promote to a lesson…",
            "lesson",
            kinds=("failure",),
            prominent=True,
            applies=_has_no_lesson,
        ),
        _action(
            "generalize", "Propose a generalization", "merge", takes="several", applies=_is_live
        ),
        _action("report-does-not-fit", "Does not fit this query…", "thumbs-down", applies=_is_live),
        _action("report-never-a-failure", "Was never a failure…", "warning", applies=_is_live),
        _action(
            "approve",
            "Approve",
            "check",
            takes="any",
            applies=_decides(lambda lesson: lesson.state != "approved"),
        ),
        _talk("request-changes", "Request changes…", "undo", takes="any", applies=_can_send_back),
        _action("mark-stale", "Mark stale…", "clock", takes="any", applies=_decides_live),
        _action("retire", "Retire…", "archive", takes="any", applies=_decides_live),
        _action(
            "supersede",
            "Replace with another lesson…",
            "forward",
            takes="any",
            applies=_decides_live,
        ),
        _action(
            "attach", "Put under a general lesson…", "layers", takes="any", applies=_decides_live
        ),
        _action(
            "detach",
            "Take out of its general lesson",
            "minus",
            takes="any",
            applies=_decides(lambda lesson: lesson.parent),
        ),
        _action("link", "Link to…", "link"),
        _action("history", "History…", "history", kinds=("lesson", "failure")),
        _action(
            "purge", "Purge…", "trash", kinds=(), applies=lambda _, details: details.may_decide
        ),
    ),
    record_panels=(
        RecordPanel(lazy(f"{_HERE}.panels:standing"), place="top"),
        RecordPanel(lazy(f"{_HERE}.panels:exclusions")),
    ),
)
