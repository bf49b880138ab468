"""A proposed generalization: its members around the rule that would stand for them."""

from collections.abc import Collection

from afterwit.api.review import Item
from afterwit.window import Preview
from afterwit_desktop.graph.story.story import PROPOSED_RULE, Link, Step, Story
from afterwit_desktop.widgets.excerpts import excerpt
from afterwit_desktop.widgets.wording import one_line


def tell_proposal(
    item: Item, dropped: Collection[str], place: str, preview: Preview | None = None
) -> Story:
    story = Story(f"Proposed rule {place}", "These lessons may share one rule")
    kept = [lesson for lesson in item.lessons if lesson.id not in dropped]
    lines = (len(item.lessons) + 1) // 2
    for number, stored in enumerate(item.lessons):
        lesson, (line, side) = stored.record, divmod(number, 2)
        story.steps.append(
            Step(
                stored.id,
                "lesson",
                f"{number + 1}. {lesson.title}",
                excerpt(lesson.rule) or lesson.title,
                2 * side,
                line,
                notes=(("Because", excerpt(lesson.cause)),),
                record=stored.id,
                leads_on=True,
            )
        )
        if stored in kept:
            story.links.append(Link(PROPOSED_RULE, "generalizes", stored.id, "accent"))
    draft = item.draft_for(kept) if kept else None
    source = [("", f"{item.draft_source(kept)}.")] if kept else []
    story.steps.append(
        Step(
            PROPOSED_RULE,
            "merge",
            "Proposed rule",
            excerpt(draft.rule) if draft else "No lesson is included.",
            1,
            0,
            lines,
            notes=(*source, ("Why these", item.why), *_newly_matched(preview)),
            badges=(("Draft", "warning"),),
            tone="accent",
        )
    )
    return story


def _newly_matched(preview: Preview | None) -> list[tuple[str, str]]:
    if not preview:
        return []
    new = [f"• {one_line(query.text, 100)}" for query in preview.queries if query.is_new]
    return [("", "\n".join([preview.summary, *new]))]
