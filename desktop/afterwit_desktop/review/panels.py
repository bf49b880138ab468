"""What review adds to a lesson's page."""

from functools import partial

from PySide6.QtWidgets import QWidget

from afterwit.api.records import Details
from afterwit_desktop.pages.sections import section, written_text
from afterwit_desktop.review.receipts import apply
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import boxed, column, row
from afterwit_desktop.widgets.surfaces import Banner, Card
from afterwit_desktop.widgets.wording import ago, one_line, plural

_LEFT_RECALL = {"retired": "Retired", "stale": "Marked stale", "superseded": "Superseded"}


def standing(session: Session, details: Details) -> QWidget | None:
    """Why recall does not return this lesson as it reads here."""
    lesson, banners = details.stored.record, []

    def opener(text: str, record_id: str) -> list[Button]:
        return [Button(text, partial(session.open_record, record_id), kind="link")] * bool(
            record_id
        )

    if details.awaits_author:
        banners.append(_pushback(session, details))
    elif lesson.state in _LEFT_RECALL:
        step = next(step for step in reversed(details.history) if "state" in step.after)
        text = f"{_LEFT_RECALL[lesson.state]} by {details.names[step.author]} {ago(step.at)}"
        text += f": {one_line(step.reason)}" if step.reason else "."
        banners.append(Banner(text, "warning", *opener("Open what replaced it", lesson.successor)))
    elif lesson.parent:
        text = "Agents get the general lesson above it, with these specifics."
        banners.append(Banner(text, "neutral", *opener("Open that lesson", lesson.parent)))
    if details.held and session.navigation.place.view != "review":
        review = Button("Review", partial(session.go, "review", "conflict"), kind="link")
        banners.append(
            Banner(f"Waiting for review: {plural(len(details.held), 'edit')}.", "accent", review)
        )
    return boxed(column(*banners)) if banners else None


def _pushback(session: Session, details: Details) -> QWidget:
    step = details.awaits_author
    assert step is not None
    done = "rejected it" if step.is_rejection else "requested changes"
    heading = Label(f"{details.names[step.author]} {done} {ago(step.at)}", "strong", wrap=True)
    reason = [written_text(session, step.reason, "Reason")] if step.reason else []
    who = "you correct" if details.is_own else f"{details.author} corrects"
    hint = Label(f"It returns to the review queue when {who} it.", "caption", wrap=True)
    edit = Button("Correct it…", partial(session.invoke, "edit", [details.stored.id]), icon="edit")
    footer = row(hint, *([edit] if details.is_own else ()), grow=hint)
    return Card(heading, *reason, footer, tone="warning")


def exclusions(session: Session, details: Details) -> QWidget | None:
    def lift(query: str) -> None:
        apply(session, lambda review: review.lift_exclusion(details.stored.id, query))

    lines = []
    for query in details.stored.record.exclusions:
        text = Label(one_line(query), wrap=True, selectable=True)
        buttons = [Button("Allow again", partial(lift, query), kind="link")] * details.may_decide
        lines.append(row(text, *buttons, grow=text))
    return section("Stopped for queries like", *lines) if lines else None
