"""What only the desktop app needs from the core. It is not public, and changes with the app."""

from typing import TYPE_CHECKING

from afterwit.api._lazy import on_first_use

if TYPE_CHECKING:
    from afterwit.agents.warm.answering import answering as answering
    from afterwit.assist.cues import DraftedCues as DraftedCues
    from afterwit.assist.gemini.sent import SentRequest as SentRequest
    from afterwit.assist.gemini.settings import Gemini as Gemini
    from afterwit.assist.guard_drafts import DraftedGuard as DraftedGuard
    from afterwit.assist.rule_drafts import DraftedRule as DraftedRule
    from afterwit.exchange.reports import ImportBatch as ImportBatch
    from afterwit.exchange.reports import Sample as Sample
    from afterwit.exchange.reports import UndoReport as UndoReport
    from afterwit.guard.drafts import FixedPlace as FixedPlace
    from afterwit.health.opengl import probe as probe
    from afterwit.health.opengl import start_module as start_module
    from afterwit.model.answers import unanswered as unanswered
    from afterwit.model.changes import HeldEdit as HeldEdit
    from afterwit.model.confidence import Assessment as Assessment
    from afterwit.model.environments import EnvironmentRow as EnvironmentRow
    from afterwit.model.environments import describe_environment as describe_environment
    from afterwit.model.guards import DRAFT_GUARD as DRAFT_GUARD
    from afterwit.model.guards import MOST_GUARDS as MOST_GUARDS
    from afterwit.model.guards import expression_of as expression_of
    from afterwit.model.kinds import EDGE_WORDS as EDGE_WORDS
    from afterwit.model.qualification import QUESTIONS as QUESTIONS
    from afterwit.model.qualification import is_placeholder as is_placeholder
    from afterwit.patterns.languages import LANGUAGES as LANGUAGES
    from afterwit.review.candidates import Candidate as Candidate
    from afterwit.review.items import Choice as Choice
    from afterwit.review.items import ChoiceName as ChoiceName
    from afterwit.review.preview import Preview as Preview
    from afterwit.review.purging import Purged as Purged
    from afterwit.review.service import Review as Review
    from afterwit.sandbox.backends import Isolation as Isolation
    from afterwit.sandbox.history import Comparison as Comparison
    from afterwit.sandbox.history import PastRun as PastRun
    from afterwit.sandbox.service import CheckChange as CheckChange
    from afterwit.sandbox.trials import Trial as Trial
    from afterwit.search.library import Facet as Facet
    from afterwit.search.library import Order as Order
    from afterwit.store.backups.service import Restored as Restored
    from afterwit.store.details import Chain as Chain
    from afterwit.store.details import Link as Link
    from afterwit.store.drafts import Draft as Draft
    from afterwit.team.activity import Activity as Activity
    from afterwit.team.service import RejectedEvent as RejectedEvent
    from afterwit.text.errors import by_importance as by_importance
else:
    __all__, __getattr__ = on_first_use(
        {
            "afterwit.agents.warm.answering": "answering",
            "afterwit.assist.cues": "DraftedCues",
            "afterwit.assist.gemini.sent": "SentRequest",
            "afterwit.assist.gemini.settings": "Gemini",
            "afterwit.assist.guard_drafts": "DraftedGuard",
            "afterwit.assist.rule_drafts": "DraftedRule",
            "afterwit.exchange.reports": "ImportBatch Sample UndoReport",
            "afterwit.guard.drafts": "FixedPlace",
            "afterwit.health.opengl": "probe start_module",
            "afterwit.model.answers": "unanswered",
            "afterwit.model.changes": "HeldEdit",
            "afterwit.model.confidence": "Assessment",
            "afterwit.model.environments": "EnvironmentRow describe_environment",
            "afterwit.model.guards": "DRAFT_GUARD MOST_GUARDS expression_of",
            "afterwit.model.kinds": "EDGE_WORDS",
            "afterwit.model.qualification": "QUESTIONS is_placeholder",
            "afterwit.patterns.languages": "LANGUAGES",
            "afterwit.review.candidates": "Candidate",
            "afterwit.review.items": "Choice ChoiceName",
            "afterwit.review.preview": "Preview",
            "afterwit.review.purging": "Purged",
            "afterwit.review.service": "Review",
            "afterwit.sandbox.backends": "Isolation",
            "afterwit.sandbox.history": "Comparison PastRun",
            "afterwit.sandbox.service": "CheckChange",
            "afterwit.sandbox.trials": "Trial",
            "afterwit.search.library": "Facet Order",
            "afterwit.store.backups.service": "Restored",
            "afterwit.store.details": "Chain Link",
            "afterwit.store.drafts": "Draft",
            "afterwit.team.activity": "Activity",
            "afterwit.team.service": "RejectedEvent",
            "afterwit.text.errors": "by_importance",
        }
    )
