"""The story of a lesson or a problem: task, attempts, failure, fix, outcome and lesson."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from afterwit import Memory
from afterwit.api.records import Details
from afterwit.window import EDGE_WORDS, by_importance
from afterwit_desktop.graph.arrays import Rows
from afterwit_desktop.graph.marks import Marks, kind_name
from afterwit_desktop.graph.standing import protection, times
from afterwit_desktop.graph.story.story import MISSING_LESSON, Badge, Link, Moment, Step, Story
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.widgets.excerpts import excerpt
from afterwit_desktop.widgets.labels import tone_of
from afterwit_desktop.widgets.wording import day, plural

_MOST_ROWS = 4
_PATH_COLUMNS = 4
_TASK, _TRIED, _RESULT, _LESSON = range(4)


def tell(memory: Memory, marks: Marks, record: str) -> Story:
    """`record` is an id, or anything else that `show` takes."""
    row = marks.graph.row_of.get(memory.show(record).stored.id)
    if row is None:  # It is newer than the graph, or no node.
        return Story("", "This record is not in the graph")
    return _Teller(memory, marks, row).story()


def tell_path(marks: Marks, ids: Sequence[str]) -> Story:
    """A chain of cards, which turns back at the end of each line."""
    graph, rows = marks.graph, marks.graph.rows(ids).tolist()
    story = Story(f"A path of {plural(len(rows) - 1, 'step')}", "How these two are linked")
    for number, row in enumerate(rows):
        line, place = divmod(number, _PATH_COLUMNS)
        column = _PATH_COLUMNS - 1 - place if line % 2 else place
        key, kind = graph.ids[row], graph.kind[row]
        tone: Tone = "accent" if number in (0, len(rows) - 1) else "neutral"
        text = graph.titles[row]
        story.steps.append(
            Step(key, kind, kind_name(kind), text, column, line, tone=tone, record=key)
        )
    for pair in pairwise(rows):
        for ends in (pair, pair[::-1]):
            for edge in np.flatnonzero((graph.edges == ends).all(axis=1))[:1].tolist():
                label = EDGE_WORDS[graph.relation[edge]][0].lower()
                story.links.append(Link(graph.ids[ends[0]], label, graph.ids[ends[1]]))
    return story


def lesson_badges(details: Details) -> tuple[Badge, ...]:
    lesson, rated = details.stored.record, details.assessment
    words = [lesson.state, rated.tier if rated else ""]
    badges: list[Badge] = [(word.capitalize(), tone_of(word)) for word in words if word]
    if lesson.guards:
        badges.append(("Guarded", "success"))
    return (*badges, *_by(lesson.recorded_by or details.author))


class _Teller:
    def __init__(self, memory: Memory, marks: Marks, subject: int) -> None:
        self._memory, self._marks, self._graph = memory, marks, marks.graph
        graph, anchor = marks.graph, int(marks.graph.anchor[subject])
        self._subject = subject
        self._problem = marks.problem_of(subject) or marks.problem_of(anchor)
        lessons = graph.rows(self._problem.lessons if self._problem else ()).tolist()
        lessons = [anchor] if graph.kind[anchor] == "lesson" else lessons
        self._lesson: int | None = lessons[0] if lessons else None
        self._children = self._linked(lessons[:1], "GENERALIZES")
        failures = np.union1d(
            self._linked([*lessons[:1], *self._children], "PREVENTS"),
            graph.rows(self._problem.failures if self._problem else [graph.ids[anchor]]),
        )
        self._failures = self._in_order(failures[graph.kind.among("failure")[failures]])
        own = np.flatnonzero(np.isin(graph.anchor, [anchor, *lessons[:1]]))
        results = self._linked(lessons[:1], "SUPPORTED_BY", "CONTRADICTED_BY")
        others = self._linked(results, "RESULTED_IN", back=True)
        if not len(self._children):
            others = np.append(others, self._linked(self._failures, "FAILED_WITH", back=True))
        self._attempts = self._in_order(np.union1d(own[graph.kind.among("attempt")[own]], others))
        self._anchor = anchor
        self._story = Story("", "")
        self._end = MISSING_LESSON if self._lesson is None else graph.ids[self._lesson]

    def story(self) -> Story:
        story, graph = self._story, self._graph
        details = None if self._lesson is None else self._show(self._lesson)
        says_why = bool(self._attempts or len(self._children))
        if len(self._children):
            self._add_children()
        elif self._attempts:
            self._add_attempts()
        elif details:
            self._add_reasoning(details)
        elif self._failures:
            self._add_problem()
        else:
            self._add(self._plain(self._anchor, _TASK, 1))
        if details:
            self._add_lesson(details, says_why)
            story.question, story.title = "Why this lesson exists", details.stored.record.title
        else:
            self._add_gap()
            story.question = "What keeps going wrong" if self._failures[1:] else "What happened"
            story.title = self._problem.title if self._problem else graph.titles[self._anchor]
        returns = set(self._problem.returns if self._problem else ())
        story.moments = [
            Moment(graph.happened[at], graph.ids[at], graph.titles[at], graph.ids[at] in returns)
            for at in self._failures
        ]
        story.count = int(graph.recurrence[self._failures].sum())
        story.failure = graph.ids[self._failures[-1]] if self._failures else ""
        return story

    def _add_attempts(self) -> None:
        attempts, graph = self._attempts, self._graph
        if len(attempts) > _MOST_ROWS:
            self._story.left_out.append(plural(len(attempts) - _MOST_ROWS, "attempt"))
            attempts = attempts[: _MOST_ROWS // 2] + attempts[-_MOST_ROWS // 2 :]
        records = {graph.ids[row]: self._show(row) for row in attempts}
        failed = {details.stored.record.failure for details in records.values()}
        line = 1
        if self._failures and failed.isdisjoint(graph.ids[row] for row in self._failures):
            self._add_failure(self._failures[0], _RESULT, line, self._end)
            line += 1
        for number, details in enumerate(records.values(), line):
            self._add_attempt(details, number, len(records) + line - number)
            if (earlier := details.stored.record.retry_of) in records:
                self._link(earlier, "retried as", details.stored.id)

    def _add_attempt(self, details: Details, line: int, lines_left: int) -> None:
        graph, key, attempt = self._graph, details.stored.id, details.stored.record
        outcome, solution = self._record(attempt.outcome), self._record(attempt.solution)
        is_fix = outcome and not attempt.failure and outcome.exit_code == 0
        heading = f"Check: {attempt.step}" if attempt.step else "Fix" if is_fix else "Attempt"
        agent = graph.titles[graph.row_of[attempt.agent]] if attempt.agent in graph.row_of else ""
        self._add(
            Step(
                key,
                "solution" if is_fix else "attempt",
                f"{heading} · {day(graph.created[graph.row_of[key]])}",
                (solution.title if solution else "") or attempt.title,
                _TRIED,
                line,
                quote=attempt.command,
                badges=_by(agent or details.author),
                record=attempt.solution if solution else key,
            )
        )
        if (task := graph.row_of.get(attempt.task)) is not None:
            if not any(step.column == _TASK for step in self._story.steps):
                topics = self._linked([task], "ABOUT").tolist()
                badges: tuple[Badge, ...] = tuple((graph.titles[t], "neutral") for t in topics)
                self._add(replace(self._plain(task, _TASK, line), rows=lines_left, badges=badges))
            self._link(attempt.task, "tried", key)
        is_new = attempt.failure not in {step.key for step in self._story.steps}
        if attempt.failure in graph.row_of and (is_new or not outcome):
            self._add_failure(graph.row_of[attempt.failure], _RESULT, line, self._end)
            self._link(key, "failed with", attempt.failure, "danger")
        elif outcome:
            self._add_outcome(attempt.outcome, outcome, line)
            self._link(key, "resulted in", attempt.outcome, "success" if is_fix else "neutral")

    def _add_outcome(self, key: str, outcome: Any, line: int) -> None:
        supports, contradicts = self._end in outcome.supports, self._end in outcome.contradicts
        tone: Tone = "success" if supports else "danger" if contradicts else "neutral"
        causes = by_importance(outcome.output) if outcome.exit_code else []
        said = causes[0] if causes else outcome.output.strip().rpartition("\n")[2]
        text = outcome.title or outcome.status
        icon = "error" if contradicts or outcome.exit_code else "outcome"
        self._add(Step(key, icon, "Outcome", text, _RESULT, line, quote=said, record=key))
        if supports or contradicts:
            self._link(key, "supports" if supports else "contradicts", self._end, tone)

    def _add_failure(
        self, row: int, column: int, line: int, leads_to: str, label: str = ""
    ) -> None:
        graph, details = self._graph, self._show(row)
        failure, key = details.stored.record, details.stored.id
        error = next(iter(by_importance(failure.error)), failure.error.strip().partition("\n")[0])
        notes = [("Impact", excerpt(failure.impact))]
        if column == _TASK and not (error and self._failures[1:]):
            # An imported lesson keeps the document that tells of its one failure. An entry of a
            # page may keep that page's introduction instead.
            is_told = not (self._lesson is None or self._failures[1:] or failure.read_as == "entry")
            told = self._record(self._end).description if is_told else ""
            account = excerpt(failure.description or told)
            notes.insert(0, ("", account))
            error = "" if account and account[:30] == excerpt(failure.error)[:30] else error
        heading = f"Failure · {day(graph.happened[row])}"
        self._add(
            Step(
                key,
                "failure",
                heading,
                failure.title,
                column,
                line,
                notes=tuple(notes),
                quote="" if error in failure.title else error,
                badges=_by(failure.recorded_by or details.author),
                record=key,
            )
        )
        if label or leads_to == MISSING_LESSON or row in self._failures:
            self._link(
                key, label or ("needs" if leads_to == MISSING_LESSON else "taught"), leads_to
            )

    def _add_failures(self, leads_to: str, label: str) -> int:
        """The first, the latest and the one asked for, one for each wording. Returns how many."""
        rows = self._failures
        wanted = [*([self._subject] if self._subject in rows else []), *rows[:1], *rows[::-1]]
        by_title = {self._graph.titles[row]: row for row in reversed(wanted)}
        chosen = [row for row in dict.fromkeys(wanted) if by_title[self._graph.titles[row]] == row]
        chosen = self._in_order(np.array(chosen[: _MOST_ROWS - 1], np.intp))
        for line, row in enumerate(chosen, 1):
            self._add_failure(row, _TASK, line, leads_to, label)
        return max(len(chosen), 1)

    def _add_reasoning(self, details: Details) -> None:
        """Nobody recorded an attempt, so the lesson's own account stands between."""
        lesson = details.stored.record
        parts = [
            ("cause", "help", "Cause", excerpt(lesson.cause), "caused by", _TRIED),
            ("fix", "solution", "Prevention", excerpt(lesson.prevention), "prevented by", _RESULT),
        ]
        parts = [part for part in parts if part[3].strip() and part[3] != excerpt(lesson.rule)]
        stops = [(key, label) for key, *_, label, _ in parts] + [(self._end, "taught")]
        lines = self._add_failures(*stops[0])
        for (key, icon, heading, text, _, column), (onward, label) in zip(
            parts, stops[1:], strict=True
        ):
            self._add(
                Step(key, icon, heading, "", column, 1, lines, (("", text),), record=self._end)
            )
            self._link(key, label, onward)

    def _add_problem(self) -> None:
        problem = self._problem
        if not (problem and self._failures[1:]):
            self._add_failures(MISSING_LESSON, "")
            return
        lines = self._add_failures(problem.id, "is a case of")
        badges: list[Badge] = [("Growing", "danger")] * problem.is_growing
        badges += [*_by(*problem.people[:3])]
        self._add(
            Step(
                problem.id,
                "warning",
                f"Problem · struck {times(problem.count).lower()}",
                problem.title,
                _RESULT,
                1,
                lines,
                notes=(("Assigned to", problem.assignee),),
                badges=tuple(badges),
            )
        )
        self._link(problem.id, "needs", MISSING_LESSON)

    def _add_children(self) -> None:
        children = self._children.tolist()
        if len(children) > _MOST_ROWS + 2:
            self._story.left_out.append(plural(len(children) - _MOST_ROWS - 2, "member"))
        for line, child in enumerate(children[: _MOST_ROWS + 2], 1):
            key = self._graph.ids[child]
            self._add(self._other_lesson(child, "Lesson", _RESULT, line))
            self._link(key, "is a case of", self._end)
            for failure in self._in_order(self._linked([child], "PREVENTS"))[:1]:
                self._add_failure(failure, _TRIED, line, key, "taught")

    def _add_lesson(self, details: Details, says_why: bool) -> None:
        story, graph, lesson = self._story, self._graph, details.stored.record
        lines, badges = self._lines(), lesson_badges(details)
        if self._problem and self._problem.status == "returned":
            badges = (protection(self._problem), *badges)
        notes = (("Because", excerpt(lesson.cause)),) if says_why else ()
        text = excerpt(lesson.rule) or lesson.title
        key = story.lesson = self._end
        story.lesson_at = graph.created[graph.row_of[key]]
        step = Step(key, "lesson", "Lesson", text, _LESSON, 1, lines, notes, "", badges, "accent")
        self._add(replace(step, record=key))
        if (parent := graph.row_of.get(lesson.parent)) is not None:
            self._add(self._other_lesson(parent, "Parent rule", _LESSON, 0))
            self._link(lesson.parent, "generalizes", key)
        if (successor := graph.row_of.get(lesson.successor)) is not None:
            self._add(self._other_lesson(successor, "Its successor", _LESSON, lines + 1))
            self._link(key, "superseded by", lesson.successor)

    def _add_gap(self) -> None:
        if self._failures:
            is_ignored = self._problem and self._problem.status == "ignored"
            text = (
                "Someone chose to ignore this." if is_ignored else "Nothing warns the next person."
            )
            step = Step(MISSING_LESSON, "lesson", "No lesson yet", text, _LESSON, 1, self._lines())
            self._add(replace(step, tone="neutral" if is_ignored else "warning"))

    def _other_lesson(self, row: int, heading: str, column: int, line: int) -> Step:
        lesson = self._show(row).stored.record
        text = excerpt(lesson.rule) or lesson.title
        return replace(self._plain(row, column, line), heading=heading, text=text, leads_on=True)

    def _plain(self, row: int, column: int, line: int) -> Step:
        key, kind = self._graph.ids[row], self._graph.kind[row]
        return Step(key, kind, kind_name(kind), self._graph.titles[row], column, line, record=key)

    def _add(self, step: Step) -> None:
        if all(step.key != earlier.key for earlier in self._story.steps):
            self._story.steps.append(step)

    def _link(self, source: str, label: str, target: str, tone: Tone = "neutral") -> None:
        if (link := Link(source, label, target, tone)) not in self._story.links:
            self._story.links.append(link)

    def _lines(self) -> int:
        return max((step.row for step in self._story.steps), default=1)

    def _show(self, row: int) -> Details:
        return self._memory.show(self._graph.ids[row])

    def _record(self, key: str) -> Any:
        return self._memory.show(key).stored.record if key in self._graph.row_of else None

    def _linked(self, rows: Sequence[int] | Rows, *relations: str, back: bool = False) -> Rows:
        edges = self._graph.edges[self._graph.relation.among(*relations)]
        here, there = edges.T[::-1] if back else edges.T
        return np.unique(there[np.isin(here, rows)])

    def _in_order(self, rows: Rows) -> list[int]:
        return sorted(rows.tolist(), key=lambda row: (self._graph.created[row], row))


def _by(*names: str) -> tuple[Badge, ...]:
    return tuple((name, "neutral") for name in names if name)
