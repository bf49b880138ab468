"""What a message to the mentor is: an error that was met, a verdict on advice, or a question."""

import re
from typing import Literal

from afterwit.assist.mentor.kinds import OTHER, kind_of
from afterwit.search.errors import looks_like_error

_LONGEST_VERDICT = 120
_SHORTEST_STATEMENT = 10
_DID_NOT_WORK = re.compile(
    r"(?i)\b(?:that|this|it|your \w+) (?:still )?(?:did|does|has|is)(?: not"
    r"|n['’]?t) (?:work|help|fix)"
    r"|^(?:did|does)(?: not|n['’]?t) (?:work|help)|\bsame (?:error|problem|thing)\b|\bno luck\b"
    r"|\bstill (?:fail|broken|happen|get|crash|the same|not work)"
)
_WORKED = re.compile(
    r"(?i)\b(?:that|this|it) (?:work(?:ed|s)|helped|fixed it|solved it|did it"
    r"|was it)\b|\bworks now\b"
    r"|^(?:fixed|solved|worked)\W*$"
)
_ASKS = re.compile(
    r"(?i)[?？]\s*$|^\W*(?:how|what|why|when|where|which|who|should|could|would"
    r"|can(?!['’])|is|are|do"
    r"|does|explain|show|tell|give|write|teach|help|compare|review|suggest|please|thanks?|ok(?:ay)?"
    r"|hi|hello|hey|yes|i(?: want|['’]d like| am learning| need to|['’]m learning))\b"
)
_VERBS = (
    "add|allow|apply|automate|backfill|bump|calculate|choose|clean|compute|configure|convert|create"
    "|define|disable|enable|encrypt|enforce|ensure|expose|extract|generate|implement|improve"
    "|increase|integrate|introduce|migrate|optimize|paginate|pick|prepare|provide|publish|reduce"
    "|refactor|remove|rename|replace|restrict|retry|rewrite|rotate|serve|set up|speed up|validate"
)
# These are nouns too, as in "use after free", so a known kind of error outweighs them.
_LIKELY_ORDER = re.compile(
    r"(?i)\W*(?:build|cache|change|copy|delete|deploy|design|document|download|drop|export|fetch"
    r"|handle|import|install|limit|load|make|move|parse|port|run|save|schedule|send|set|split"
    r"|store|stream|support|switch|update|upgrade|upload|use) (?!of )(?P<object>.*)"
)
_ORDER = re.compile(
    rf"(?i)\W*(?:(?:let['’]s|(?:i['’]m )?(?:about|going) to|i need an?|{_VERBS}) "
    # Any other order: a first word that is no past tense or condition, then its object.
    r"|(?!\w+ed |(?:after|since|once|if|in|on|with|missing|lost|left|ran|sent|wrote|hit|got|forgot"
    r"|broke|cannot|fix|resolve|solve) )[a-z]+ (?:a|an|the|our|my) )(?P<object>.*)"
)
# What an order is for may name the trouble that it is to prevent.
_PURPOSE = re.compile(r"(?i)\b(?:so that|so|that|which|without|instead of|how)\b.*")
# A sentence that goes on to a verb of its own is a statement.
_PREDICATE = re.compile(
    r"(?i)\b(?:is|are|was|were|has|does|did|not|never|cannot|\w+n['’]t|fails|broken|errors?|bugs?"
    r"|takes|took|returns|stops|hangs|throws|breaks|crashes|already)\b|\b(?:\w+ed|out)\W*$|: "
    r"|^\w+ed (?:the|by|on|out|after|with|in|to|at)\b"
)
_CARRIES_ON = re.compile(
    r"(?i)\W*(?:it|that|this|they|those|here|there|no(?=[,.!])|but|and|so|also|sorry|great"
    r"|makes sense|got it"
    r"|i(?: use|['’]m using| am using| mean| think| understand))\b"
)
_TROUBLE = re.compile(
    r"(?i)\b(?:forgot\w*|mistake|by accident|crash\w*|fail(?:s|ed|ing)|broke\w*|hangs|throws|raises"
    r"|complains|stuck|rejected|denied|(?:i|we)(?:['’]m| am| keep)? (?:get|getting"
    r"|got|hit)(?! it))\b"
    r"|\b(?:does|did|is|wo|ca)n['’]?t \w|\bnot working\b|\bthis error\b"
)


def verdict_in(text: str) -> Literal["accepted", "failed"] | None:
    """What a short follow-up says of the advice before it."""
    if len(text) > _LONGEST_VERDICT:
        return None
    if _DID_NOT_WORK.search(text):
        return "failed"
    return "accepted" if _WORKED.search(text) and not _TROUBLE.search(text) else None


def reports_error(text: str, *, follows_up: bool) -> bool:
    """Asking about an error is not meeting it: a question counts only if it tells of trouble."""
    if looks_like_error(text) and not (follows_up and "\n" not in text and _ASKS.search(text)):
        return True
    if verdict := verdict_in(text):
        return verdict == "failed" and kind_of(text) != OTHER
    if _is_order(text):
        return False
    if _TROUBLE.search(text):
        return True
    if _ASKS.search(text):
        return bool(re.search(r"(?i)\b(?:fix|resolve|solve)\b", text)) and kind_of(text) != OTHER
    if follows_up and _CARRIES_ON.match(text):
        return False
    # People bring their errors as bare statements, in any language: "missing semicolon".
    return kind_of(text) != OTHER or len(text.encode()) >= _SHORTEST_STATEMENT


def _is_order(text: str) -> bool:
    """Whether it asks for work, as "Add a time-out" does and "Build takes an hour" does not."""
    order = _ORDER.fullmatch(text) or (kind_of(text) == OTHER and _LIKELY_ORDER.fullmatch(text))
    if not order or _ASKS.search(text) or re.search(r"[.;!] ", text):
        return False
    return not _PREDICATE.search(_PURPOSE.sub("", order["object"]))
