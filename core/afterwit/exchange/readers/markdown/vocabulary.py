"""The words by which documents announce a symptom, a cause or a remedy."""

import re
from functools import lru_cache
from typing import Literal

from afterwit.exchange.readers.glossary import english_words

type Role = Literal[
    "symptom",
    "summary",
    "went wrong",
    "cause",
    "remedy",
    "lesson",
    "prevention",
    "verification",
    "aside",
]

# The first role that fits wins, so "What didn't work" is no remedy and "Why this works" no cause.
_HEADINGS: list[tuple[Role, str]] = [
    (
        "aside",
        r"timeline|chronology|sequence of events|went (well|right)|worked well|luck\w*|references?"
        r"|related|see also|links|appendix|examples?|(didnt|did not|not) (work|help)\w*|tried"
        r"|failed attempts?|dead ends?|ruled out|when to apply|authors?"
        r"|participants|attendees|responders|acknowledg\w+|thanks|(open )?questions|resources"
        r"|further reading|(table of )?contents|supporting information|status|severity|metadata"
        r"|environment|notes?|detection|response|zeitlicher ablauf|cronologia|chronologie",
    ),
    (
        "prevention",
        r"prevent\w*|avoid\w*|action( items?|s| points?| plan)|follow ?ups?|next steps?"
        r"|(?<!what )to ?dos?"
        r"|(going|moving) forward|future|recommendations?|improvements?|next time|(happen\w*) again"
        r"|recurr\w+|(we re|were|we are|we will be) (doing|changing)|we(ll| will) (do|change)"
        r"|differently|safeguards?|guardrails?|countermeasures?|commitments?|(ma(ss|ß)nahmen)"
        r"|never again|vorbeugung|acciones",
    ),
    ("verification", r"verif\w+|validation|confirm\w*|how to test|testing the fix"),
    (
        "cause",
        r"causes?|caused|rca|why( (this|it) (works|matters))?|whys|reasons?"
        r"|contributing factors?|trigger(s|ed)?"
        r"|meaning|it means|explanation|culprit"
        r"|(whats|what was|what is) (going on|happening)|underlying \w+|origin"
        r"|post ?mortem analysis|analysis|diagnosis|findings|we found|ursachen?|causas?( raiz)?",
    ),
    (
        "lesson",
        r"lessons?( learn\w+)?|learn(ed|t|ings?)|take ?aways?|rules?( of thumb)?|guidance"
        r"|best practices?|moral|insights?|advice|erkenntnisse|lecciones",
    ),
    (
        "remedy",
        r"fix(es|ed|ing)?|solutions?|solved?|resol(ution|ve|ved|ving)|remed\w+|work ?arounds?"
        r"|mitigat\w+|recover\w*|repair\w*|cure|what (to do|we did|worked|helped|we changed)"
        r"|do (this|instead)|instead|correction|approach|try|answer|restor\w+|way out|losung"
        r"|working again|bleeding|back (up|online)|made it work|behebung|solucion|correctif"
        r"|we chose|option [a-d1-4]",
    ),
    (
        "symptom",
        r"symptoms?|problems?|issues?|errors?( messages?)?|failures?|mistakes?|bug|fault"
        r"|spot|signs"
        r"|recogni[sz]e|(you|we|users|customers) (ll |will )?(see|saw|noticed)|looks? like"
        r"|observed|observations?|actual|what (broke|failed)|pitfall|gotcha|fehler|problema"
        r"|went down|sintomas?|symptome?s?",
    ),
    (
        "summary",
        r"summary|overview|tl ?dr|abstract|synopsis|happened|description|context|background"
        r"|situation|impact|incident|outage|introduction|in short|short version|story"
        r"|zusammenfassung|resumen|resume|auswirkung(en)?",
    ),
    ("went wrong", r"went (wrong|badly|poorly)"),
    ("aside", r"conclusions?|investigation|discussion|details|logs"),
]
_ROLE_PATTERNS = [(role, re.compile(rf"\b(?:{words})\b")) for role, words in _HEADINGS]
# Words that a heading can add and still name only a role: "How we fixed it", "Likely root cause".
_FILLER = re.compile(
    r"\b(?:\d+|a|an|the|this|that|it|its|is|was|were|are|do|does|did|to|of|and|or|for|from|in|on"
    r"|about|so|we|i|you|our|your|us|how|what|where|when|can|could|should|will|got|root|likely"
    r"|possible|probable|main|key|real|actual|actually|immediate|permanent|temporary|long|short"
    r"|term|quick|final|suggested|recommended|proposed|corrective|executive|customer|user|technical"
    r"|steps?|taken|applied|measures|items|statement|five|happens?|happening|broke|works|things"
    r"|correct|stop|keep|make|sure|doesnt|wont|not|now|up|utc|y|de|la|el|und|die|der)\b"
)
# "Validation error" and "Link errors" are problems, whatever their first word means alone.
_KIND_OF_ERROR = re.compile(r"(?!related )\w+ (?:errors?|failures?)")

TROUBLE = re.compile(
    r"\b(?:fail\w*|\w*errors?|\w*exceptions?|crash\w*|outages?|broke\w*|breaks?|breaking|bugs?"
    r"|down(?:time)?|unavailable|unreachable|inaccessible"
    r"|unresponsive|time ?outs?|tim(?:ed|es|ing) out|hangs?"
    r"|hung|stuck|stall\w*|freez\w+|frozen?|leak\w*|corrupt\w*|deadlock\w*|panic\w*|denied"
    r"|refus\w+|reject\w+|invalid|missing|not found|cannot|can[’']?t|unable|won[’']t|slow\w*"
    r"|(?:does|did|is|are|was|could|would)(?: not|n[’']t)(?! needed| necessary)"
    r"|stale|wrong\w*|incorrect\w*|flak\w+|lost"
    r"|loss|exhaust\w+|exceed\w+|expired?|overload\w*|degrad\w+|regress\w+|spikes?|killed|oom\w*"
    r"|(?:ran|runs?) out of|out of (?:memory|disk|space)|no (?:space|such)"
    r"|stopped|drift\w*|mismatch\w*|conflict\w*|vulnerab\w+|attack\w*"
    r"|silently|mistakes?|fatal|dropp\w+|duplicate\w*|twice|blank"
    r"|too (?:many|large|long)|[45]\d\ds?"
    r"|fehler\w*|ausf[aä]ll\w*|fall[oó]\w*|ca[ií]da|erreurs?|panne)\b"
    r"|错误|失败|故障|エラー|障害",
    re.IGNORECASE,
)
STATES_CAUSE = re.compile(
    r"\b(?:caus(?:ed|ing)|(?:the|root) (?:cause|reason|culprit) (?:is|was)"
    r"|the (?:problem|issue) (?:is|was) that|turn(?:s|ed) out|triggered by|a bug in"
    r"|traced (?:it |this )?(?:back )?to|(?:happen|occur)(?:s|ed) (?:when|if|because)"
    r"|stem(?:s|med)? from)\b",
    re.IGNORECASE,
)
# "This caused an outage" points back at a cause, and tells only its effect.
TELLS_EFFECT = re.compile(r"(?:This|That|It|These)\b(?: \w+){0,3} caus(?:ed|ing)\b(?! by)")
# These explain anything, so they count only in a sentence that also speaks of trouble.
EXPLAINS = re.compile(
    r"\b(?:because|due to|causes|as a result|result(?:ed|s|ing) (?:in|from)|le(?:d|ads) to"
    r"|(?:this|that|which|it) (?:usually )?mean[st]|comes from|if this happens)\b|, so ",
    re.IGNORECASE,
)
STATES_REMEDY = re.compile(
    r"\b(?:(?:fixed|resolved|solved|mitigated|restored|recovered)(?: \w+){0,3} (?:by|with|after)"
    r"|the (?:fix|solution|workaround|remedy) (?:is|was)"
    r"|(?<!steps )to (?:fix|resolve|solve|prevent)"
    r"|(?:fix(?:ed|es)|resolv(?:ed|es)|solv(?:ed|es)) (?:it|this|the)"
    r"|work around|we now|(?:^use|switch(?:ed)? to) .{1,150} instead"
    r"|from now on|back to normal|roll(?:ed|ing) back|reverted|you (?:need to|must|should))\b",
    re.IGNORECASE,
)
IS_RULE = re.compile(
    r"\b(?:always|never|do not|don[’']t|must|avoid|prefer|instead|make sure|remember to|otherwise"
    r"|be careful|beware|or else|rather than)\b|^use\b.{1,200}\bnot\b",
    re.IGNORECASE,
)
IS_INSTRUCTION = re.compile(
    r"(?:(?:if|when|after|before) [^,]{1,150}, )?(?:then |just |simply |please |first,? )?"
    r"(?:re-?)?(?:run|use|set|add|remove|delete|start|install|upgrade|update|downgrade|pin|clear"
    r"|increase|raise|lower|reduce|disable|enable|switch|change|try|make sure|ensure|pass|export"
    r"|stop|kill|build|create|move|name|place|wait|generate|configure|grant|log in|free|close"
    r"|apply|assign|attach|bump|clean|clone|connect|convert|define|deploy|drain|drop|edit|extend"
    r"|flush|load|mount|renew|point|prune|purge|put|boot|refresh|request|reset|resize|restore|retry"
    r"|rotate|scale|select|specify|split|supply|sync|uninstall|unset|whitelist|wipe|wrap"
    r"|activate|exclude|call|replace|rename|copy|pull|roll back|revert|allow|turn o(?:n|ff))"
    r"\s(?!(?:is|was|are|were|fails?|failed|hangs|of|will)\b)",
    re.IGNORECASE,
)
DOUBTS = re.compile(
    r"\b(?:unknown|unclear|undetermined|not (?:yet |been )*(?:known|sure|clear|identified"
    r"|determined|found yet|understood)|(?:do|did|could)(?: not|n[’']t) (?:yet )?(?:know|determine"
    r"|identify)|never (?:found|identified)|under investigation|still (?:being )?investigat\w+"
    r"|no (?:known )?(?:root )?(?:fix|workaround|cause|solution)|none (?:yet|known|so far))\b",
    re.IGNORECASE,
)
NARRATES = re.compile(
    r"\b(?:[Ww]e|I|[Oo]ur|failed|crashed|broke|went down|hung|timed out|stopped|was|were)\b"
)
# How a template's sections ask for their content.
PROMPTS = re.compile(
    r"\W*(?:(?:briefly |please )?(?:describe|explain|summari[sz]e|discuss|outline|fill in"
    r"|write an?)|list (?:of|the|any|all|what)|note (?:the|any)|provide an?"
    r"|(?:an? )?(?:brief|short|detailed|chronological|one.\w+) "
    r"(?:description|summary|overview|account|explanation) of)\b"
    r"|[^.]{1,200}\?\W*$",
    re.IGNORECASE,
)
# An action item that only promises to find out.
ONLY_ASKS = re.compile(
    r"\W*(?:(?:keep|continue|try|need|still|further)(?: to| on)? )*"
    r"(?:investigat\w+|look(?:ing)? into|find out|figure out|understand|determine|research|debug"
    r"|identify (?:the|why)|reproduce"
    r"|(?:collect|gather|capture) (?:\w+ ){0,2}(?:logs|data|dumps?))\b"
    r"|\W*(?:keep|continue)(?: to)? (?:monitor|watch|look|dig|an eye)",
    re.IGNORECASE,
)
SAYS_NOTHING = re.compile(r"\W*(?:tbd|tba|tbc|todo|n/?a|none|pending|to be \w+)?\W*", re.IGNORECASE)


@lru_cache(maxsize=4096)
def hinted_role(heading: str) -> Role | None:
    """The role that a heading mentions, whatever else it says."""
    words = english_words(heading[:300])
    return next((role for role, pattern in _ROLE_PATTERNS if pattern.search(words)), None)


@lru_cache(maxsize=4096)
def named_role(heading: str) -> Role | None:
    """The role of a heading that names nothing else: "Root cause", but not "Error: disk full"."""
    rest = english_words(re.sub(r"\([^()]*\)", "", heading[:300]))
    if _KIND_OF_ERROR.fullmatch(rest) and hinted_role(heading) != "symptom":
        return None
    for _, pattern in _ROLE_PATTERNS:
        rest = pattern.sub("", rest)
    return None if _FILLER.sub("", rest).strip() else hinted_role(heading)


def trouble_words(text: str) -> int:
    return len(TROUBLE.findall(text))
