"""Retain, consolidate, recall, track and reflect."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from afterwit.assist.drafts import LessonWording, store_lesson
from afterwit.assist.gemini.gateway import Gateway
from afterwit.assist.gemini.messages import Message, Request
from afterwit.assist.gemini.sent import SentLog
from afterwit.assist.mentor import tracking
from afterwit.assist.mentor.answering import Answering
from afterwit.assist.mentor.bank import Bank
from afterwit.assist.mentor.citations import without_citations
from afterwit.assist.mentor.context import (
    BUDGET_TOKENS,
    Context,
    describe_failed,
    linked_lessons,
    relevant_observations,
)
from afterwit.assist.mentor.observations import Advice, Observation
from afterwit.assist.mentor.reflection import QUESTION, Reflection, describe_totals, take_stock
from afterwit.assist.mentor.retention import likeness_to_bank, retain
from afterwit.assist.prompts import instructions, shorten
from afterwit.model.errors import BadInput, Failed, NotFound, Refused
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.progress import Progress, no_progress
from afterwit.model.records import Scope, Stored
from afterwit.sandbox.secret_files import secrets_near
from afterwit.search.service import Search
from afterwit.store.steering import may_steer
from afterwit.store.store import Store
from afterwit.text.errors import plain_text

_LONGEST_MESSAGE = 12_000
_SESSION_GAP = 30 * 60
_REMEMBERED_TURNS = 6
_LONGEST_TURN = 3000
_MOST_REFLECTED = 12


def _unwatched(_: object) -> None:
    pass


class Mentor:
    def __init__(
        self, store: Store, search: Search, gemini: Gateway, bank: Bank, sent: SentLog
    ) -> None:
        self._store = store
        self._search = search
        self._gemini = gemini
        self._bank = bank
        self._sent = sent

    def ask(
        self,
        text: str,
        *,
        new_session: bool = False,
        on_update: Callable[[Advice], object] = _unwatched,
        progress: Progress = no_progress,
    ) -> Advice:
        """Retains the message, and streams an answer into `on_update`.

        What the bank knows comes back without Gemini too; `Advice.error` then says why.
        """
        question = _cleaned(text)
        earlier = [] if new_session else self.conversation()
        session = earlier[0].session if earlier else os.urandom(6).hex()
        recalled = self._recall(question)
        best = next(iter(recalled), "")
        likeness = likeness_to_bank(self._bank, self._search, question, best)
        advice = Advice(id=0, session=session, at=self._store.now(), question=question, text="")
        previous = earlier[-1] if earlier else None
        topic, is_new = retain(self._bank, advice, previous, likeness, best)
        observations = self.observations()
        current = next((each for each in observations if each.id == topic), None)
        context = self._context(recalled, current, observations, likeness)
        notice = tracking.notice_for(current) if current and is_new else ""
        advice = replace(
            advice, observation_id=topic, notice=notice, sources=tuple(context.sources)
        )
        advice = self._bank.add_advice(advice)
        on_update(advice)
        system = [instructions("mentor"), "# On record", context.text]
        # Nothing tells which earlier message this one follows up, so all of the session counts.
        turns = self._bank.conversation(session)
        others = [turn for turn in turns if not topic or turn.observation_id != topic]
        system += describe_failed(others)
        if current and current.recurring:
            system += ["# This message", f"It was grouped under O1: {current.tally}."]
            system.append(instructions("mentor-recurring"))
        request = Request(
            purpose="mentor", system="\n\n".join(system), messages=_dialogue(earlier, question)
        )
        given = (*others, *(current.advice if current else ()))
        answering = Answering(
            advice, [each for each in given if each.result == "failed"], on_update
        )
        try:
            answering.run(self._gemini, request, progress)
        finally:
            advice = self._bank.update_advice(replace(answering.advice, at=self._store.now()))
        return advice

    def conversation(self) -> list[Advice]:
        """The current session, oldest first. Half an hour of silence ends one."""
        latest = self._bank.advice()
        if latest is None or self._store.now() - latest.at > _SESSION_GAP:
            return []
        return self._bank.conversation(latest.session)

    def rate(
        self,
        result: Literal["accepted", "revised", "failed"],
        advice_id: int | None = None,
        *,
        note: str = "",
    ) -> Advice:
        """Says whether that advice, or the latest, worked."""
        if result not in ("accepted", "revised", "failed"):
            raise BadInput("Advice is accepted, revised or failed. Choose one.", field="result")
        advice = self._bank.advice(advice_id)
        if advice is None or not advice.text:
            raise NotFound("There is no such advice to rate. Ask the mentor first.")
        note = shorten(note.strip(), _LONGEST_TURN)
        return self._bank.update_advice(replace(advice, result=result, note=note))

    def observations(self) -> list[Observation]:
        """All of the bank, the most frequent first."""
        return self._bank.observations(self._store.now())

    def observation(self, observation_id: str) -> Observation:
        for observation in self.observations():
            if observation.id == observation_id:
                return observation
        raise NotFound("Your bank has no such observation. `afterwit gemini bank list` has them.")

    def take_stock(self) -> Reflection:
        """Counts and trends alone. It sends nothing."""
        return take_stock(self.observations())

    def reflect(
        self,
        question: str = "",
        *,
        on_update: Callable[[Reflection], object] = _unwatched,
        progress: Progress = no_progress,
    ) -> Reflection:
        """Counts and trends from the bank, and Gemini's reading of them where it may be asked."""
        reflection = self.take_stock()
        if not reflection.encounters:
            note = "Your bank is empty. Bring the mentor an error, and it starts to keep them."
            return replace(reflection, note=note)
        if reason := self._gemini.status().reason:
            return replace(reflection, note=reason)
        context = Context(self._store, 2 * BUDGET_TOKENS)
        for observation in reflection.observations[:_MOST_REFLECTED]:
            context.add_observation(observation)
        for observation in reflection.observations[:3]:
            for lesson in self._lessons(self._recall(observation.evidence[0].text), observation):
                context.add_lesson(lesson)
        system = [instructions("reflect"), "# On record", describe_totals(reflection), context.text]
        message = Message("user", _cleaned(question.strip() or QUESTION))
        request = Request(purpose="reflect", system="\n\n".join(system), messages=(message,))
        reflection = replace(reflection, sources=tuple(context.sources))
        on_update(reflection)

        def grow(piece: str) -> None:
            nonlocal reflection
            reflection = replace(reflection, text=reflection.text + piece)
            on_update(reflection)

        try:
            reply = self._gemini.send(request, progress, grow)
        except (Failed, Refused) as error:
            return replace(reflection, error=str(error))
        return replace(reflection, note=tracking.CUT_SHORT if reply.truncated else "")

    def lesson_draft(self, observation_id: str) -> LessonWording:
        """What the bank can fill in of a lesson. The rule is the person's to write."""
        observation = self.observation(observation_id)
        worked = next((a for a in observation.advice if a.result == "revised" and a.note), None)
        return LessonWording(
            title=observation.title,
            error=observation.evidence[0].headline,
            prevention=worked.note if worked else "",
        )

    def propose(self, observation_id: str, draft: LessonWording) -> str:
        """Makes a proposed lesson, the team's if there is one. Only the draft and count go in."""
        observation = self.observation(observation_id)
        if observation.count < 2:
            raise Refused(
                "This message has not recurred. Record it with `afterwit remember` instead."
            )
        if observation.lesson_id and self._store.get(observation.lesson_id):
            raise Refused(f"It was already proposed, as {observation.lesson_id}. Edit that lesson.")
        failure = Failure(
            description=f"Brought to the mentor: {observation.tally}.",
            occurrences=observation.count,
            occurred_at=observation.evidence[0].at,
            source="mentor",
        )
        is_member = self._store.team_id and self._store.standing("team").role
        scope: Scope = "team" if is_member else "private"
        lesson_id = store_lesson(self._store, draft, failure, Lesson(), scope)
        self._bank.link_lesson(observation.id, lesson_id)
        return lesson_id

    def erase(self, observation_id: str | None = None) -> None:
        """Erases one observation or the whole bank, and the copies of what was sent."""
        if observation_id is None:
            self._bank.erase()
        else:
            self._bank.erase_mentions([self.observation(observation_id).id])
        self._sent.clear()

    def _context(
        self,
        recalled: Sequence[str],
        current: Observation | None,
        observations: Sequence[Observation],
        likeness: Mapping[str, float],
    ) -> Context:
        context = Context(self._store)
        lessons = self._lessons(recalled, current)
        if current:
            context.add_observation(current)
        ids = {lesson.id for lesson in lessons}
        others = relevant_observations(observations, likeness, ids, self._store.now())
        # The best of each come first, so that neither crowds the other out of the budget.
        for position in range(max(len(lessons), len(others))):
            for observation, is_background in others[position : position + 1]:
                context.add_observation(observation, is_background=is_background)
            for lesson in lessons[position : position + 1]:
                context.add_lesson(lesson)
        return context

    def _recall(self, text: str) -> list[str]:
        answer = self._search.recall({"text": text}, agent="mentor", keep_text=False)
        return [lesson.lesson_id for lesson in answer.lessons]

    def _lessons(
        self, recalled: Sequence[str], observation: Observation | None
    ) -> list[Stored[Lesson]]:
        ids = [*recalled, *(linked_lessons(observation) if observation else ())]
        lessons = (self._store.get(key, Lesson) for key in dict.fromkeys(ids))
        return [lesson for lesson in lessons if lesson and may_steer(self._store, lesson)]


def _cleaned(text: str) -> str:
    cleaned = shorten(secrets_near().cover(plain_text(text)), _LONGEST_MESSAGE).strip()
    if not cleaned:
        raise BadInput("The message is blank. Paste an error, or ask a question.", field="text")
    return cleaned


def _dialogue(earlier: Sequence[Advice], question: str) -> tuple[Message, ...]:
    messages = []
    for turn in [turn for turn in earlier if turn.text][-_REMEMBERED_TURNS:]:
        # Labels are given anew for each answer, so the old ones would point at the wrong sources.
        said = without_citations(turn.text)
        messages.append(Message("user", shorten(turn.question, _LONGEST_TURN)))
        messages.append(Message("model", shorten(said, _LONGEST_TURN)))
    return (*messages, Message("user", question))
