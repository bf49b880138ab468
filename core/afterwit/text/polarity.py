"""Whether two rules in much the same words tell people to do opposite things."""

import re
from functools import lru_cache

from afterwit.text.words import terms

_CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|,\s|\b(?:but|because|so that|instead(?! of))\b")
_NEGATION = re.compile(
    r"\b(?:not|never|no|cannot|avoid\w*|stop|dont|\w+n['’]t|instead of|rather than|without"
    r"|forbid\w*|nicht|nie(?:mals)?|kein\w*)\b"
)
# "Never deploy without a backup" asks for the backup, as "Deploy with a backup" does.
_DOUBLE = re.compile(r"\b(?:without|unless|until|except|forget|skip|omit)\b")
_PASSIVE = re.compile(r"\b(?:(?:not|never|\w+n['’]t) be|(?:is|are) (?:not|never|forbidden))\b")
_SAYS_LITTLE = frozenset(terms("always must ever"))
_ANTONYMS = (
    "enable disable, on off, before after, allow deny, allow block, include exclude, add remove,"
    "keep delete, keep remove, increase decrease, increase reduce, raise lower, true false,"
    "pin unpin, accept reject, upgrade downgrade, with without, first last"
)
_PAIRS = [pair.split() for pair in _ANTONYMS.split(",")]
_LEAST_SHARED = 0.6
_READ_CHARACTERS = 2000


def are_opposite(one: str, other: str) -> bool:
    one, other = (text[:_READ_CHARACTERS].casefold() for text in (one, other))
    words, other_words = (re.findall(r"\w+", text) for text in (one, other))
    only, other_only = set(words) - set(other_words), set(other_words) - set(words)
    swaps = {a: b for p in _PAIRS for a, b in (p, p[::-1]) if a in only and b in other_only}
    if swaps:
        return len(swaps) % 2 == 1 and [swaps.get(word, word) for word in words] == other_words
    if one == other or not (_NEGATION.search(one) or _NEGATION.search(other)):
        return False
    first, second = _signs(one), _signs(other)
    shared = first.keys() & second.keys()
    opposed = sum(first[stem] != second[stem] for stem in shared)
    shorter, longer = sorted((len(first), len(second)))
    is_alike = len(shared) >= _LEAST_SHARED * max(shorter, longer / 2)
    return is_alike and opposed * 2 > len(shared)


def may_disagree(one: str, other: str) -> bool:
    """Far wider: they give other numbers, or one has a word whose opposite the other has."""
    ours, theirs = (set(re.findall(r"\w+", t[:_READ_CHARACTERS].casefold())) for t in (one, other))
    only, other_only = ours - theirs, theirs - ours
    has_numbers = all(any(word[0].isdigit() for word in each) for each in (only, other_only))
    is_swapped = any(a in only and b in other_only for p in _PAIRS for a, b in (p, p[::-1]))
    return has_numbers or is_swapped or are_opposite(one, other)


@lru_cache(maxsize=256)
def _signs(text: str) -> dict[str, bool]:
    """For each word, whether the rule is for it where it first names it."""
    signs: dict[str, bool] = {}
    for clause in _CLAUSE_END.split(text):
        negation = _NEGATION.search(clause)
        if negation and _DOUBLE.search(clause, negation.end()):
            negation = None
        # "Tokens must not be cached" is against all of its words.
        start = 0 if not negation or _PASSIVE.search(clause) else negation.start()
        for word in re.finditer(r"[^\W\d_]+", _NEGATION.sub(lambda n: " " * len(n[0]), clause)):
            for stem in set(terms(word[0])) - _SAYS_LITTLE:
                signs.setdefault(stem, not negation or word.start() < start)
    return signs
