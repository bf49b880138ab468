"""Failures from test reports and logs, one for each distinct error."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from afterwit.exchange.drafts import Draft
from afterwit.search.errors import fingerprint

_LISTED_PLACES = 50


def error_key(error: str) -> str:
    """Equal for two occurrences of one error, in a report or in a log."""
    return fingerprint(error) or error


def grouped(sightings: Iterable[tuple[str, Draft]]) -> Iterator[Draft]:
    """The first draft of each fingerprint, with the count and the places of all of them."""
    groups: dict[str, tuple[Draft, list[str]]] = {}
    for place, draft in sightings:
        groups.setdefault(draft.fingerprint, (draft, []))[1].append(place)
    for draft, places in groups.values():
        distinct = list(dict.fromkeys(filter(None, places)))
        listed = [f"- {place}" for place in distinct[:_LISTED_PLACES]]
        if len(distinct) > _LISTED_PLACES:
            listed.append(f"- and {len(distinct) - _LISTED_PLACES:,} more")
        seen_in = "\n".join(["Seen in:", *listed]) if listed else ""
        text = "\n\n".join(filter(None, [draft.text, seen_in]))
        yield structs.replace(draft, text=text, occurrences=len(places))
