"""The record page as a screen, the form, and the actions that every record has."""

from __future__ import annotations

from typing import TYPE_CHECKING

from afterwit_desktop.contributions import Command, Pane, RecordAction, RecordPanel, Slot
from afterwit_desktop.feature import Feature, lazy

if TYPE_CHECKING:
    from afterwit.api.records import Details
    from afterwit_desktop.session import Session

_HERE = "afterwit_desktop.record"
_LIVE = ("proposed", "approved")


def _takes_the_query(session: Session, details: Details) -> bool:
    """A live lesson does, and a failure for its one live lesson."""
    states = [link.state for link in details.links if link.edge == "PREVENTS"]
    states.append(getattr(details.stored.record, "state", None))
    is_asking = bool(session.query.strip()) and session.navigation.place.view in (
        "search",
        "record",
    )
    return is_asking and sum(state in _LIVE for state in states) == 1


FEATURE = Feature(
    "record",
    "Record",
    "file",
    screen=lazy(f"{_HERE}.screen:RecordScreen"),
    group="hidden",
    commands=(
        Command(
            "remember",
            "Record a failure…",
            lazy(f"{_HERE}.capture:open_capture"),
            "plus",
            "Ctrl+N",
            "File",
        ),
        Command(
            "remember-in-full",
            "Record a failure in full…",
            lazy(f"{_HERE}.form:open_form"),
            "edit",
            "Ctrl+Shift+N",
            "File",
        ),
        Command("answer", "Answer…", lazy(f"{_HERE}.questions:answer"), listed=False),
    ),
    record_panels=(
        RecordPanel(lazy(f"{_HERE}.screenshots:gallery"), kinds=("lesson", "failure")),
        RecordPanel(lazy(f"{_HERE}.questions:open_questions")),
    ),
    panes=(Pane(Slot.SIDEBAR, "Drafts", lazy(f"{_HERE}.drafts:Drafts")),),
    record_actions=(
        RecordAction(
            "open", "Open", lambda session, ids: session.open_record(ids[0]), "expand", ()
        ),
        RecordAction(
            "helped",
            "It helped",
            lazy(f"{_HERE}.feedback:report_helped"),
            "thumbs-up",
            applies=lambda session, details: (
                details.stored.record.state in _LIVE
                and session.navigation.place.view in ("search", "record")
            ),
            prominent=True,
        ),
        RecordAction(
            "this-was-it",
            "This was it",
            lazy(f"{_HERE}.cues:this_was_it"),
            "check",
            kinds=("lesson", "failure"),
            applies=_takes_the_query,
        ),
        RecordAction(
            "draft-cues",
            "Draft cues with Gemini…",
            lazy(f"{_HERE}.cues:draft_cues"),
            "sparkle",
            takes="any",
        ),
        RecordAction(
            "widen",
            "Use in all projects",
            lazy(f"{_HERE}.feedback:widen"),
            "expand",
            takes="any",
            applies=lambda _, details: bool(details.stored.record.project),
        ),
        RecordAction(
            "copy-markdown",
            "Copy as Markdown",
            lazy(f"{_HERE}.copying:copy_markdown"),
            "copy",
            (),
            "any",
        ),
        RecordAction("copy-link", "Copy link", lazy(f"{_HERE}.copying:copy_link"), "link", ()),
    ),
)
