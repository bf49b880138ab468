"""Names an area by a phrase from its own records. A name is never stored, so a purge takes it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from afterwit.insights.atlas.meanings import topic_terms

type Key = tuple[str, ...]

_CLAUSE = re.compile(r"[,:;()\[\]\"“”|]|[.!?](?=\s|$)|\s[-–—]+\s")
_LONGEST_PHRASE = 4
_LONGEST_NAME = 48
_MOST_READ = 80
_LEAST_SHARE = 0.1
_SPEAKS_FOR_ITSELF = 0.4
_TYPICAL = 5


class Member(NamedTuple):
    title: str
    component: str


def name_areas(areas: Sequence[Sequence[Member]]) -> list[str]:
    """Each area's members come most typical first. Names differ, where that is possible."""
    samples = [area[:: len(area) // _MOST_READ + 1] for area in areas]
    phrases = [
        [_phrases(title) for title in dict.fromkeys(m.title for m in each)] for each in samples
    ]
    counts = [Counter(key for title in titles for key in title) for titles in phrases]
    overall = sum(counts, Counter[Key]())
    components = [_components(sample) for sample in samples]
    names: list[str] = []
    for area, titles, count, component in zip(areas, phrases, counts, components, strict=True):
        options = [*_shared_phrases(area, titles, count, overall), *_examples(area)]
        if component and components.count(component) == 1:
            options = [component]
        elif component:
            options = [
                option if component.casefold() in option.casefold() else f"{component}: {option}"
                for option in options
                if option.casefold() != component.casefold()
            ]
        options = [option[: 2 * _LONGEST_NAME] for option in options if option] or ["Untitled"]
        names.append(next((option for option in options if option not in names), options[0]))
    return names


def _components(members: Sequence[Member]) -> str:
    """The few that most of the area belongs to, or that at least lead among many."""
    written = {member.component.casefold(): member.component for member in reversed(members)}
    counts = Counter(member.component.casefold() for member in members if member.component)
    names, covered = [], 0
    for key, count in counts.most_common(3):
        names.append(written[key])
        covered += count
        if covered >= 0.55 * len(members):
            return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    return f"{', '.join(names)}…" if covered >= max(len(members) / 4, 4) and names[2:] else ""


def _phrases(title: str) -> dict[Key, str]:
    """Runs of words that start and end with one that tells a topic, and how they are written."""
    found = {}
    for clause in _CLAUSE.split(title[:200]):
        words = [word.strip("'`*") for word in clause.split()]
        terms = [topic_terms(word)[:1] if _is_wordy(word) else [] for word in words]
        keys = [term[0] if term else word.lower() for term, word in zip(terms, words, strict=True)]
        for start in (at for at, term in enumerate(terms) if term):
            for end in range(start, min(start + _LONGEST_PHRASE, len(words))):
                if terms[end]:
                    found[tuple(keys[start : end + 1])] = " ".join(words[start : end + 1])
    return found


def _shared_phrases(
    area: Sequence[Member],
    titles: Sequence[dict[Key, str]],
    count: Counter[Key],
    overall: Counter[Key],
) -> Iterator[str]:
    """Those that many of the area's titles have and few others do, the most telling first.

    An everyday word that most of them lack comes with a title as an example.
    """

    def weight(key: Key) -> float:
        return float(count[key] * (count[key] / overall[key]) * len(key))

    def written(key: Key) -> str:
        return Counter(title[key] for title in titles if key in title).most_common(1)[0][0]

    own = [key for key in count if count[key] > max(0.3 * overall[key], 1 + (len(titles) > 8))]
    own.sort(key=weight, reverse=True)
    for key in own[: 4 * _TYPICAL]:
        share = count[key] / len(titles)
        if share < (_LEAST_SHARE if len(key) == 1 else 0.6 * _LEAST_SHARE):
            continue
        # A word says more with the neighbour that it often has: "delegation token".
        fuller = (
            each
            for each in own
            if len(each) > 1 and key[0] in each and count[each] >= max(count[key] / 3, 3)
        )
        is_plain = len(key) == 1 and written(key)[1:].islower()
        phrase = written(next(fuller, key) if is_plain else key)
        first = phrase.split()[0]
        name = phrase[0].upper() + phrase[1:] if first.isalpha() and first.islower() else phrase
        if is_plain and " " not in name and share < _SPEAKS_FOR_ITSELF:
            having = [member for member in area[:_MOST_READ] if key in _phrases(member.title)]
            name += "".join(f", l{example[1:]}" for example in _examples(having)[:1])
        yield name


def _examples(members: Sequence[Member]) -> list[str]:
    """The most typical titles, without the date or number that they may start with."""
    titles = [member.title.split() for member in members[:_TYPICAL]]
    plain = [" ".join(dropwhile(lambda word: not _is_wordy(word), words)) for words in titles]
    plain = [each or " ".join(words) for each, words in zip(plain, titles, strict=True)]
    return [f"Like “{_shortened(title)}”" for title in sorted(plain, key=_awkwardness) if title]


def _is_wordy(word: str) -> bool:
    return len(word) > 1 and sum(map(str.isalpha, word)) > len(word) / 2


def _awkwardness(title: str) -> int:
    """Zero for a title that is neither a mere word nor too long to show."""
    return max(len(title) - _LONGEST_NAME + 16, 0) + 30 * (len(title.split()) < 2)


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME].rsplit(" ", 1)[0] + "…"
