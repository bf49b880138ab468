"""Names an area by phrases from its own records. A name is never stored, so a purge takes it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, dropwhile
from typing import NamedTuple

from afterwit.insights.atlas.meanings import topic_terms
from afterwit.text.phrases import in_words

type Key = tuple[str, ...]

_CLAUSE = re.compile(r"[,:;()\[\]\"“”|]|[.!?](?=\s|$)|\s[-–—]+\s")
_BEFORE_VERB = re.compile(r"(?i)to|not|cannot|\w+n['’]t|should|can|will|must|please")
_NO_TOPIC = re.compile(
    r"(?i)between|during|against|across|around|behind|below|above|inside|outside|\w+['’]s|\w{4,}ly"
)
_PLURAL = re.compile(r"\w+[^siu]s")
_LONGEST_PHRASE = 3
_LONGEST_NAME = 48
_MOST_READ = 160
_TYPICAL = 5
# Shares of an area's titles.
_LEAST_SHARE = 0.05
_ENOUGH_SHARE = 0.3


class Member(NamedTuple):
    title: str
    component: str


class _Use(NamedTuple):
    written: str
    before: str


class _Phrase(NamedTuple):
    key: Key
    written: str
    titles: frozenset[int]
    is_noun: bool


class _Spread:
    """How phrases are shared among the areas."""

    def __init__(self, areas: Sequence[Sequence[_Phrase]]) -> None:
        self._count, self._titles, self._areas = len(areas), Counter[Key](), Counter[Key]()
        for phrase in chain(*areas):
            self._titles[phrase.key] += len(phrase.titles)
            self._areas[phrase.key] += 1

    def ownership(self, phrase: _Phrase) -> float:
        return len(phrase.titles) / self._titles[phrase.key]

    def is_telling(self, phrase: _Phrase) -> bool:
        """The product's own name is in most areas, and tells none from the rest."""
        is_everywhere = 2 * self._areas[phrase.key] > self._count
        return self.ownership(phrase) > (0.45 if is_everywhere else 0.3)


def name_areas(areas: Sequence[Sequence[Member]]) -> list[str]:
    """Each area's members come most typical first. Names differ, where that is possible."""
    samples = [area[:: len(area) // _MOST_READ + 1] for area in areas]
    titles = [list(dict.fromkeys(member.title for member in each)) for each in samples]
    phrases = [_phrases(each) for each in titles]
    spread = _Spread(phrases)
    components = [_components(sample) for sample in samples]
    names: list[str] = []
    for area, own, found, component in zip(areas, titles, phrases, components, strict=True):
        options = [*_themes(found, len(own), spread), *_examples(area)]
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
            return in_words(names)
    return f"{', '.join(names)}…" if covered >= max(len(members) / 4, 4) and names[2:] else ""


def _phrases(titles: Sequence[str]) -> list[_Phrase]:
    """The runs of words in which each tells a topic."""
    uses: dict[Key, dict[int, _Use]] = defaultdict(dict)
    for number, title in enumerate(titles):
        for clause in _CLAUSE.split(title[:200]):
            words = [word.strip("'`*") for word in clause.split()]
            terms = [topic_terms(word)[:1] if _is_topical(word) else [] for word in words] + [[]]
            for start in range(len(words)):
                for end in range(start + 1, start + _LONGEST_PHRASE + 1):
                    if not terms[end - 1]:
                        break
                    key = tuple(term for (term,) in terms[start:end])
                    before = words[start - 1] if start else ""
                    uses[key][number] = _Use(" ".join(words[start:end]), before)
    return [_phrase(key, found) for key, found in uses.items()]


def _phrase(key: Key, uses: dict[int, _Use]) -> _Phrase:
    """Grammar is guessed from its uses: a name keeps its capitals, and a noun has a plural."""
    written = Counter(use.written for use in uses.values()).most_common(1)[0][0]
    inner = [use.written for use in uses.values() if use.before]
    is_name = not written[1:].islower() or not written.isalpha()
    is_name |= 2 * sum(each[0].isupper() for each in inner) > max(len(inner), 1)
    if len(key) > 1:
        written = next((each for each in inner if each == written.lower()), written)
    elif not is_name:
        spellings = {use.written.lower() for use in uses.values()}
        plurals = sorted(each for each in spellings if _PLURAL.fullmatch(each))
        verbs = sum(bool(_BEFORE_VERB.fullmatch(use.before)) for use in uses.values())
        verbs += sum(use.written.endswith("ed") for use in uses.values())
        is_noun = bool(plurals) and 5 * verbs < len(uses)
        return _Phrase(key, plurals[0] if is_noun else written.lower(), frozenset(uses), is_noun)
    return _Phrase(key, written, frozenset(uses), is_noun=True)


def _themes(phrases: Sequence[_Phrase], count: int, spread: _Spread) -> Iterator[str]:
    """Headings for an area of `count` titles, the most telling first.

    An everyday word, or a phrase that few of them have, is joined by the one that adds most.
    """

    def weight(phrase: _Phrase, told: frozenset[int] = frozenset()) -> float:
        return len(phrase.titles - told) * spread.ownership(phrase)

    least, enough = max(_LEAST_SHARE * count, 2 + (count > 8)), _ENOUGH_SHARE * count
    own = [p for p in phrases if len(p.titles) >= least and spread.is_telling(p)]
    own = [p for p in own if p.is_noun or len(p.titles) >= enough]
    for first in sorted(own, key=weight, reverse=True)[:_TYPICAL]:
        named, told = [_fuller(first, own)], first.titles
        others = [p for p in own if p.is_noun and set(p.key).isdisjoint(named[0].key)]
        is_everyday = named[0].written.isalpha() and named[0].written.islower()
        if others and (is_everyday or len(told) < enough):
            second = max(others, key=partial(weight, told=told))
            named, told = [*named, _fuller(second, others)], told | second.titles
        if 2 * len(told) >= (enough if named[-1].is_noun else count):
            name = in_words([each.written for each in named])
            yield name[0].upper() + name[1:] if re.match(r"[a-z]+\b", name) else name


def _fuller(phrase: _Phrase, among: Sequence[_Phrase]) -> _Phrase:
    """A word says more with the neighbours that it often has: "delegation token"."""
    longer = (p for p in among if set(phrase.key) < set(p.key))
    often = (p for p in longer if 3 * len(p.titles) >= len(phrase.titles))
    return max(often, key=lambda p: (len(p.titles), len(p.key)), default=phrase)


def _is_topical(word: str) -> bool:
    return _is_wordy(word) and (len(word) > 2 or word.isupper()) and not _NO_TOPIC.fullmatch(word)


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
