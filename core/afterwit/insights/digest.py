"""The insights as Markdown, to paste into a chat or a wiki."""

import re
from collections.abc import Sequence
from datetime import datetime

from afterwit.insights.report import Finding, Overview
from afterwit.model.records import kind_of
from afterwit.text.cleaning import for_chat
from afterwit.text.phrases import counted

_MOST_LINES = 5


def digest(overview: Overview, backlog: Sequence[Finding]) -> str:
    first, last = (
        f"{datetime.fromtimestamp(t):%Y-%m-%d}" for t in (overview.since, overview.until)
    )
    summary = f"{counted(len(overview.failures), 'failure')} recorded"
    if overview.failures_before is not None:
        summary += f" ({overview.failures_before:,} in the period before)"
    elif overview.undated:
        summary += f" ({overview.undated:,} with no date)"
    busiest = [
        Finding(title=trend.title, value=0, detail=counted(sum(trend.counts), "failure"))
        for trend in overview.trends
    ]
    worst = {one.problem for one in overview.worst}
    others = [one for one in overview.recurring if one.problem not in worst]
    sections = [
        "\n".join(f"{n}. {for_chat(one.text)}" for n, one in enumerate(overview.headlines, 1)),
        _section("The worst open problems", overview.worst),
        _section("Others that recur, with no lesson", others),
        _section("Came back after their lesson", overview.came_back),
        _section("New lessons", overview.new_lessons),
        _section("Lessons that helped most", overview.helped),
        _section("Caught by guards so far", overview.caught),
        _section("Searches that found nothing", overview.unanswered),
        _section("Failures by component", busiest),
        _section("Review backlog", backlog, tally=True),
        _section("Unverified and stale lessons", overview.health, tally=True),
    ]
    heading = f"# Afterwit digest, {first} to {last}"
    summary += f", and {counted(len(overview.new_lessons), 'new lesson')}."
    return "\n\n".join([heading, summary, *filter(None, sections)]) + "\n"


def _section(title: str, findings: Sequence[Finding], *, tally: bool = False) -> str:
    if not findings:
        return ""
    shown = findings if tally else findings[:_MOST_LINES]
    lines = [_line(finding, tally) for finding in shown]
    if more := len(findings) - len(shown):
        lines.append(f"- and {more:,} more")
    return "\n".join([f"## {title}", "", *lines])


def _line(finding: Finding, tally: bool) -> str:
    if tally:
        return f"- {finding.title}: {finding.value:,.0f} ({finding.detail})"
    text = for_chat(finding.title) or "Untitled"
    if finding.ids and re.fullmatch(r"\w+", finding.ids[0]):
        text = f"[{text}](afterwit://{kind_of(finding.ids[0])}/{finding.ids[0]})"
    return f"- {text}: {for_chat(finding.detail)}" if finding.detail else f"- {text}"
