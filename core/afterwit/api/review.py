"""The queues, decisions and curation of `Memory.review`."""

from typing import TYPE_CHECKING

from afterwit.api._lazy import on_first_use

if TYPE_CHECKING:
    from afterwit.model.curation import QUEUES as QUEUES
    from afterwit.model.curation import Claim as Claim
    from afterwit.model.curation import Queue as Queue
    from afterwit.review.confirming import CuePlan as CuePlan
    from afterwit.review.conversation import Turn as Turn
    from afterwit.review.diffs import FieldChange as FieldChange
    from afterwit.review.fields import parse_versions as parse_versions
    from afterwit.review.history import Entry as Entry
    from afterwit.review.inbox import Notice as Notice
    from afterwit.review.items import Item as Item
    from afterwit.review.items import QueueFilters as QueueFilters
    from afterwit.review.items import Receipt as Receipt
    from afterwit.review.outcomes import OUTCOMES as OUTCOMES
    from afterwit.review.outcomes import OutcomeAnswer as OutcomeAnswer
    from afterwit.review.purging import PurgePlan as PurgePlan
    from afterwit.store.people import Person as Person
else:
    __all__, __getattr__ = on_first_use(
        {
            "afterwit.model.curation": "QUEUES Claim Queue",
            "afterwit.review.confirming": "CuePlan",
            "afterwit.review.conversation": "Turn",
            "afterwit.review.diffs": "FieldChange",
            "afterwit.review.fields": "parse_versions",
            "afterwit.review.history": "Entry",
            "afterwit.review.inbox": "Notice",
            "afterwit.review.items": "Item QueueFilters Receipt",
            "afterwit.review.outcomes": "OUTCOMES OutcomeAnswer",
            "afterwit.review.purging": "PurgePlan",
            "afterwit.store.people": "Person",
        }
    )
