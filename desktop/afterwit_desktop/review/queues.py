"""How each queue and its items look in the list."""

from typing import NamedTuple

from afterwit.api.review import Entry, Item, Queue
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.widgets.rows import Row
from afterwit_desktop.widgets.wording import ago, one_line, plural


class Look(NamedTuple):
    title: str
    icon: str
    when_empty: str


LOOKS: dict[Queue, Look] = {
    "conflict": Look(
        "Conflicts",
        "conflict",
        "Edits that clash, evidence against a lesson, and failures that came back appear here.",
    ),
    "false_positive": Look(
        "False positives",
        "thumbs-down",
        "Team members’ reports wait here. Your own take effect at once, and can be undone.",
    ),
    "duplicate": Look("Duplicates", "copy", "Lessons that say the same thing appear here."),
    "generalization": Look(
        "Generalizations", "merge", "Lessons that share a rule are proposed here as they arrive."
    ),
    "new": Look("New", "lesson", "Recorded and imported lessons wait here for approval."),
    "needs_rule": Look(
        "Needs a rule", "failure", "Imported post-mortems that state no rule wait here for one."
    ),
    "stale": Look(
        "Stale",
        "clock",
        "A lesson comes here on its review date, or after a year without evidence.",
    ),
}


def item_row(item: Item) -> Row:
    components = dict.fromkeys(lesson.record.component for lesson in item.lessons)
    several = plural(len(item.lessons), "lesson") if len(item.lessons) > 1 else ""
    who = item.raised_by if item.scope == "team" else ""
    facts = (several, ", ".join(filter(None, components)), who, ago(item.since))
    badges: tuple[tuple[str, Tone], ...] = (("Deferred", "neutral"),) if item.is_deferred else ()
    badges += (("Draft", "warning"),) if item.rule_draft else ()
    if item.pushback and item.changes:
        badges += (("Changed", "accent"),)
    badges += ((f"→ {one_line(item.assignee, 12)}", "neutral"),) if item.assignee else ()
    return Row(
        item.id,
        item.title,
        " · ".join(filter(None, facts)),
        LOOKS[item.queue].icon,
        badges=badges,
        dimmed=item.is_deferred,
        tooltip=f"{item.title}\n{item.why}" + (item.assignee and f"\nAssigned to {item.assignee}."),
    )


def entry_row(entry: Entry) -> Row:
    return Row(
        entry.event,
        entry.summary,
        " · ".join(filter(None, (entry.by, entry.reason))),
        "undo" if entry.action == "undo" else "history",
        badges=(("Undone", "neutral"),) if entry.is_undone else (),
        trailing=ago(entry.at),
        dimmed=entry.is_undone,
        tooltip=f"{entry.summary}\n{entry.reason}",
    )
