"""The labels by which authors name the parts of a document. A label names nothing else."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from afterwit.exchange.readers.documents.outline import Section, plain, without_item_mark
from afterwit.exchange.readers.glossary import english_words
from afterwit.model.qualification import is_placeholder

type Advice = Literal["lesson", "fix", "prevention", "response"]
type Story = Literal["symptom", "cause", "summary", "timeline", "retrospect", "rejected"]
type Role = Advice | Story | Literal["verification", "date", "component", "aside", "detail"]

# Of a label with two names, such as "Cause and fix", the one that comes first here counts.
_LABELS: dict[Role, str] = {
    "rejected": r"(rejected|failed|attempted|discarded|abandoned|ruled out|wrong|bad|unsuccessful)"
    r" (\w+ )?(solution|fix|attempt|cause|approach|idea|option|workaround|alternative)(e?s)?"
    r"|(what|things?) (\w+ ){0,3}((didnt|did not|doesnt|does not) (work|help)|tried)( first)?"
    r"|dead ends?|ruled out|(alternatives?|options) considered|what not to do",
    "lesson": r"lessons?( learn(ed|t))?|learnings?|take ?aways?|rule( of thumb)?|guidance"
    r"|what (we|i) (have )?learn(ed|t)|erkenntnisse|lecciones( aprendidas)?",
    "fix": r"fix(es)?|solutions?|remed(y|ies)|work ?arounds?|what to do( instead)?|try this"
    r"|do this instead|what (fixed|solved) it|correct (approach|pattern)"
    r"|(how |steps )?to (fix|resolve|solve)( (it|this|problem|issue|error))?"
    r"|losung|solucion",
    "prevention": r"prevention( (strateg(y|ies)|checklist|guidance|rules?|tips))?"
    r"|prevent(at)?ive measures?|vorbeugung"
    r"|(how )?to (prevent|avoid)( (it|this))?( in future)?|preventing (a )?recurrence",
    # What was done that day in a post-mortem, and what to do in a runbook.
    "response": r"resolutions?|mitigations?|remediations?|recovery|behebung"
    r"|how (we|it was) (fixed|resolved|solved)( it)?",
    "cause": r"causes?( analysis)?|reasons?|why( (it|this) (happen(s|ed)|works))?|rca|ursachen?"
    r"|causas?( raiz)?|explanation",
    "symptom": r"symptoms?|problem( (statement|description|summary|symptoms?))?|issue|mistake"
    r"|error( message)?|meaning|fehler"
    r"|how to spot( problem)?|what youll see|sintomas?|problema",
    "verification": r"verif(y|y it|ication)|validation|how to verify",
    "timeline": r"(\w+ )?timeline( of events| .*times.*)?|chronology|(sequence of )?events",
    "retrospect": r"(what|things that) (went|worked|didnt go|did not go|could have gone)( \w+){1,2}"
    r"|where we (got|were) (un)?lucky|(\w+ )?action(s| items?| points?| plan)|next steps?"
    r"|follow ?ups?( \w+)?|to ?dos?|contributing factors|\w+ improvements",
    "date": r"(incident )?date( of incident)?|occurred",
    "component": r"components?|service",
    "summary": r"(incident |issue |executive )?summary|overview|tl ?dr|description|context"
    r"|background|(user |customer )?impact|what happened|detection|investigation|lead ?up"
    r"|trigger|introduction|conclusion|recap|zusammenfassung|resumen",
    "aside": r"(cross )?references?|related( \w+)?|see also|links|appendix|(table of )?contents"
    r"|(re)?sources|files (affected|changed|involved|modified)|(affected|changed|modified) files"
    r"|(further|additional|more) (reading|info\w*)|attachments|comments|authors?|owners?|status"
    r"|(getting|more|further|need( more)?) help|still (stuck|need help|having \w+)|contact( us)?"
    r"|support|pre ?req\w*|applies to|when to apply|severity|environment",
    "detail": r"(option|step|method|approach|case)( [a-e])?|examples?|(things to )?notes?|answer"
    r"|details|diagnosis|why this matters|(on )?(linux|mac ?os|windows)",
}
# These tell an entry from a heading that groups entries. They never make a text a rule.
PROBLEM = re.compile(
    r"(?i)[?？]|n['’]t\b|^\W*(?:how|why|what|i|my)\b|\b(?:\w*(?:error|exception)|fail\w*|cannot"
    r"|not|no|unable|crash\w*|hangs?|stuck|slow\w*|denied|refused|missing|timeout|invalid)\b"
)
_PATTERNS = {role: re.compile(names) for role, names in _LABELS.items()}
_QUALIFIERS = re.compile(
    r"\b(?:\d+|the|our|root|key|main|likely|possible|probable|recommended|suggested|permanent"
    r"|actual|final|quick|long term|common|current|general|reusable|working|implemented|applied)\b"
    r"|^[一二三四五六七八九]\b|(?<=tion )steps$"
)
_WITHDRAWN = re.compile(
    r"(?i)\((?:superseded|obsolete|outdated|deprecated|rejected|reverted|abandoned|failed|wrong"
    r"|did(?: not|n['’]t) work)\b"
)
_LABELLED_LINE = re.compile(
    r"[>|\s]*(?P<bold>\*\*|__)?(?P<label>[^:：|*\n]{1,60}?)(?(bold)[:：]?(?P=bold))"
    r"(?:\s*[:：|](?:\*\*)?|\s*$|(?<=[:：]\*\*))\s*(?P<rest>.*?)[|\s]*"
)
_POINTERS = re.compile(
    r"!?\[[^\[\]]{0,300}\](?:\([^()]{0,1000}\)|\[[^\[\]]{0,100}\])|https?://\S+|\{\{[^{}]*\}\}"
    r"|^#+ .*|^.*:$|\b[A-Z]+-\d+\b|^\W*[\[<][^\n]*[\]>]\W*$|^\[[^\]\n]+\]: .*",
    re.MULTILINE,
)
_EMPTY_WORDS = re.compile(
    r"(?i)\b(?:see|also|refer|to|the|for|more|info\w*|details|please|read|follow|and|in|this|here"
    r"|tb[acd]|todo|n/?a|none|nothing|yet|pending|unknown|be|determined|x|pr|issue|previous|above"
    r"|question|no (?:comments added|(?:known )?(?:fix|workaround|solution)"
    r"(?: is)?(?: known| available)?))\b"
)
# "Lessons learned" often holds only what went well and badly, which tells nobody what to do.
_NO_ADVICE = ("retrospect", "rejected", "timeline", "aside")
# A text is a rule when its own grammar says so: a word of obligation, or an imperative.
ORDER = re.compile(
    r"(?i)\b(?:must|should(?! have)|needs? to|forbidden|prohibited|not allowed)\b"
    r"|(?:^|[.;:!—–,] |\bplease )\W{0,4}"
    r"(?:always|never|do not|don['’]t|avoid|prefer|make sure|ensure|remember|only use|use|keep"
    r"|follow|run|write|add|put|update|treat|include|check|ask)\s(?!(?:is|are|of|-|—)\s)"
)
# A statement opens with its subject or in the past, and goes on to no "Delete it".
_STATEMENT = re.compile(
    r"(?!.*[.:] (?!When|After|Once|While|Since|With)[A-Z][a-z]{2,}[^\Wdgs] (?:it|them|the|your)\b)"
    r"(?:(?:We|I|It|Th(?:e|is|ese|ere)|Our|From|\w+[^e\W]ed)\b|[^.,:\n]{0,200}\b(?:was|were)\b)"
)
_ESCALATION = re.compile(r"(?s)If (?:you (?:still )?can(?:not|['’]t) \w+ the|the \w+ persists).*")


@lru_cache(maxsize=4096)
def role_of(label: str) -> Role | None:
    """Of "Root cause" and "2. Solution (short term)", but not of "Solution architecture"."""
    names = re.split(r"(?i) and | or |[&/,]", re.sub(r"\([^()]*\)", "", label[:100]))
    bare = [" ".join(_QUALIFIERS.sub("", english_words(name)).split()) for name in names]
    roles = [next((r for r, p in _PATTERNS.items() if p.fullmatch(name)), None) for name in bare]
    role = next(role for role in _LABELS if role in roles) if all(roles) else None
    return "rejected" if role in ("lesson", "fix") and _WITHDRAWN.search(label[:100]) else role


def heading_role(heading: str) -> Role | None:
    """Also of "Option 1: Use a proxy", but "Error: disk full" names a problem of its own."""
    role = role_of(re.split(r"[:：]| [-–—] ", heading)[0])
    is_own = role in ("symptom", "lesson", "summary") or (
        role == "detail" and PROBLEM.search(heading) and not re.search(r"^\w+ \w\b", heading)
    )
    return role_of(heading) or (None if is_own else role)


def names_a_part(line: str) -> bool:
    return bool(role_of(line)) or role_of(line.partition(":")[0]) in ("cause", "summary", "date")


def parts_of(section: Section) -> Iterator[tuple[Role, Section]]:
    """The labelled parts at any depth, but for what lies in a timeline or was rejected."""
    for part in section.split(label_line):
        if role := role_of(part.heading):
            yield role, part
    for child in section.children:
        if role := heading_role(child.heading):
            yield role, child
        if role not in ("rejected", "timeline", "aside"):
            # Under "Action items", a line that starts "Fix:" is one of those.
            yield from (p for p in parts_of(child) if role != "retrospect" or not p[1].is_inline)


def says_something(text: str) -> bool:
    """False for a bare link, a ticket's number, "TBD" or a lead-in to nothing."""
    words = _EMPTY_WORDS.sub("", _POINTERS.sub("", text[:5000]))
    is_lead_in = "\n\n" not in text and plain(text[-300:]).endswith(":")
    return bool(re.search(r"[^\W\d_]{2}", words)) and not (is_lead_in or is_placeholder(text[:300]))


def orders(text: str) -> bool:
    prose = re.sub(r'(?s)```.*?```|`[^`\n]*`|"[^"\n]*"', "code", text[:20_000])
    return any(ORDER.search(plain(without_item_mark(p))) for p in re.split(r"\n(?=\W)", prose))


def _advising(text: str) -> str:
    """Nothing, if half its paragraphs and items only tell what is or was, or whom to ask."""
    prose = re.sub(r"(?ms)^#[^\n]*|```.*?```", "", _ESCALATION.sub("", text[:20_000]))
    parts = [plain(without_item_mark(p)) for p in re.split(r"\n(?=\n|[-*+] |\d+\. )", prose)]
    tells = [bool(_STATEMENT.match(p)) and not orders(p) for p in parts if p]
    return text if sum(tells) * 2 < len(tells) + text.startswith("```") else ""


def label_line(line: str) -> tuple[str, str] | None:
    found = _LABELLED_LINE.fullmatch(without_item_mark(line[:200]))
    # In wrapped prose, a line can start with any word.
    if not found or found["label"][0].islower() or role_of(found["label"]) in (None, "detail"):
        return None
    if not (found["rest"] or found["bold"]) and found["label"].endswith("."):
        return None
    return found["label"], without_item_mark(line)[found.start("rest") :].rstrip("| ")


class Account:
    """What the labelled parts of an account of one failure state."""

    def __init__(self, section: Section) -> None:
        self._parts: dict[Role, list[Section]] = defaultdict(list)
        for role, part in parts_of(section):
            if role == "symptom" and part.is_inline:
                part = _first_block(part)
            if not (earlier := self._parts[role]) or earlier[-1].end <= part.start:
                earlier.append(part)
        self.roles = frozenset(self._parts)

    def sections(self, *roles: Role) -> list[Section]:
        return [part for role in roles for part in self._parts.get(role, ())]

    def stated(self, role: Role) -> str:
        texts = []
        for part in self.sections(role):
            inner = ((k, p) for k, p in parts_of(part) if not (k == "aside" and p.is_inline))
            text = part.text(other for kind, other in inner if kind in _NO_ADVICE)
            if not role_of(part.heading):  # as in "Fix: pin the version"
                text = f"{part.heading}\n\n{text}".strip()
            texts.append(text)
        return "\n\n".join(filter(says_something, texts))

    def fact(self, role: Role) -> str:
        return next((part.text().partition("\n")[0] for part in self.sections(role)), "")

    def advice(self, *, is_dated: bool = False) -> tuple[str, str]:
        """The rule, which is empty unless a label names it, and the prevention beside it."""
        fix, prevention = self.stated("fix"), self.stated("prevention")
        if is_dated or self.roles & {"timeline", "retrospect"}:
            rule = _advising(self.stated("lesson")) or prevention or fix
        else:
            rule = self.stated("lesson") or fix or _advising(self.stated("response")) or prevention
        return rule, "" if prevention in rule else prevention


def _first_block(part: Section) -> Section:
    """The paragraphs after a line such as "Error: disk full" go on to the answer."""
    ends = [block.end for block in part.blocks if part.lead or block.start < block.end]
    is_continued = part.lead and not (part.blocks and part.blocks[0].start == part.body)
    return replace(part, end=min(part.end, part.body if is_continued or not ends else ends[0]))
