"""Reads errors out of logs and tracebacks. Pure, and linear in the length of the text."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, takewhile

_LINE_CHARACTERS = 500
_MOST_LINES = 12
_TELLING_LETTERS = 20
_ROUTINE_REPEATS = 3
_NO_DIGITS = str.maketrans("", "", "0123456789")
_COLOUR = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,300}(?:\x07|\x1b\\))")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_TIME = (
    r"\d{2,4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d(?::\d\d)?(?:[.,]\d+)?(?:Z| UTC| ?[+-]\d\d:?\d\d)?"
    r"|(?:[A-Z][a-z]{2} +\d\d? )?\d\d:\d\d:\d\d(?:[.,]\d+)?"
)
# What a log collector, a terminal or a test runner puts before a line.
_PREFIX = re.compile(rf"^(?:[\w.-]{{1,40}} +\| |\[?(?:{_TIME})\]? ?|[│╷╵] ?|E {{3,}}|##(?=\[))+")
_FRAMES = {
    "python": r'File "[^"]+", line \d+|Traceback \(most recent call last\)|\S+\.py:\d+: in ',
    "csharp": r"at .+ in .+:line \d+|at (?:[A-Z][\w`<>]*\.)+[\w`<>]+\((?:\)|\w+(?:\[\])? \w)",
    "java": r"at [\w$./<>@-]+ ?\((?:\w+\.(?:java|kt|scala|groovy)|Native|Unknown)|\.\.\. \d+ \w",
    "javascript": r"at .*(?::\d+:\d+|\.[cm]?[jt]sx?:\d+|<anonymous>)\)?(?: \{)?$",
    "go": r"goroutine \d+ \[running\]|\S+\.go:\d+(?: \+0x\w+)?$|[\w./]+\.\(\*?\w+\)\.\w+\(",
    "rust": r"\d+: +(?:0x\w+ - )?<?\w+::|(?:at|-->) \S+\.rs:\d+|note: run with `RUST_BACKTRACE",
    "ruby": r"(?:from \S+:\d+:in .*|\S+\.rb:\d+:in [`'][^']*')$",
    "php": r"#\d+ (?:\S+\.php\(\d+\)|\{main\})",
    "dart": r"#\d+ +.+\.dart:\d+",
    "c": r"#\d+ +0x[0-9a-f]+ ",
}
_FRAME = re.compile("|".join(f"(?P<{name}>{frame})" for name, frame in _FRAMES.items()))
_CLASS = re.compile(
    r"\b[A-Z][A-Za-z0-9]{1,60}(?:Error|Exception|Warning|Fault|Violation|NotFound|Interrupt)\b"
    r"|(?:(?<=errors\.)|(?<=exceptions\.)|(?<=error occurred \())[A-Z][A-Za-z0-9]{2,60}"
)
_CODE = re.compile(
    r"(?<!\\)\b(?:[A-Z]{1,6}-?\d{3,6}|ERR_[A-Z_]{3,40}|SIG[A-Z]{3,6}"
    r"|E(?!RROR|XCEPT|X[EIP]|LSE|MPTY|VENT|N[ADGTUV]|ACH|DIT)[A-Z]{4,12})\b"
    r"|(?i:\b(?:errno|error|code|status|http|sqlstate)[ :=\[(]{1,3})(\d{2,5})\b(?![.:]\d)"
    r"|\b([45]\d\d) (?=[A-Z][a-z]+ ?[A-Z]?)"
)
_LABELLED = re.compile(
    r"\b(?:ERROR|ERR!?|FATAL|FAILED|FAIL|PANIC|SEVERE|CRITICAL)\b"
    r"|(?i:\b(?:error|fatal|panic|exception)(?: ?\[[\w-]+\]| [A-Z]*\d+)?:"
    r"|\[(?:error|emerg|crit|fatal)\]|\bpanicked\b|segmentation fault)"
)
_COMPLAINT = re.compile(
    r"(?i)\b(?:error|exception|fail(?:ed|ure|s)?|cannot|can't|could not|couldn't|unable to|denied"
    r"|refused|not (?:found|allowed|permitted|supported)|no such|no space|timed out|invalid|killed"
    r"|unexpected|undefined|exceeded|too (?:many|long|large)|out of memory|warn(?:ing)?)\b"
)
_MACHINE_STYLE = re.compile(
    r"^(?:Failed|Unable|Refused|Cannot|Could not|Couldn't|Invalid|Unexpected|Missing|Uncaught) "
    r"|^(?:WARN|WARNING|Warning)\b|^[A-Z_]{7,} |^\S+: .*: |^\[[\w ]+\]:? |^[a-z./]\S*: "
    r"|(?i:permission denied|no such file|undefined reference|' not found|: not found)"
)
# Lines that report that something failed, and never what.
_SUMMARY = re.compile(
    r"(?i)(?:completed|exited|failed|finished) with (?:exit )?(?:code|status)|^exit status \d"
    r"|^make(?:\[\d+\])?: \*\*\* \[|\bbuild fail|^\W*\d+ (?:failed|errors?)\b|^[=_-]{3}"
    r"|\b(?:0|no) (?:errors|failures|failed)\b|(?:errors|failures): 0|a complete log of this run"
    r"|^during handling of the above|^the above exception was|aborting due to|could not compile"
)
# Plain substrings are several times faster than the real patterns on a long log.
_WORTH_GRADING = re.compile(
    "err|exception|warn|fa[iut]|panic|severe|crit|emerg|not|n't|no s|un[aed]|denied|refused"
    "|invalid|killed|exceeded|too |out|violation|interrupt"
)
_NO_REPORT = re.compile(r"\[?(?:INFO|DEBUG|TRACE)\b|(?:> +)?(?:raise|throw|except|\} catch) ")
_WARNING = re.compile(r"(?i)(?:\w+ |\[)?warn(?:ing)?\b")
_VARYING = re.compile(
    rf"(?:{_TIME})|\b[a-z]{{2,10}}://\S+"
    r"|(?<![\w.~/\\@-])(?:(?:[A-Za-z]:|\.{0,2}|~)[/\\][\w.@~+/\\-]{2,}"
    r"|[\w.@-]+[/\\][\w.@/\\-]*\.\w{1,5}\b|[\w.-]+\.\w{1,5}(?=:\d))(?::\d+)*"
    r"|\b0x[0-9a-fA-F]+|\b(?=[a-fA-F-]{0,12}\d)[0-9a-fA-F-]{7,}\b"
    r"|(?<![\w-])\d+(?:[.:,]\d+)*(?:[a-zA-Z]{1,3}\b)?"
)
_MAY_VARY = re.compile(r"[\d/\\]")
_QUALIFIER = re.compile(r"(?<![\w.])(?:\w+\.)+(?=[A-Z]\w*(?:Error|Exception|Warning)\b)")
_LEAD_IN = re.compile(
    r'^(?:Caused by: |Uncaught (?:\(in promise\) )?|Exception in thread "[^"]*" )'
)


def plain_text(text: str) -> str:
    """Without colour codes, control characters and lone surrogates."""
    return _CONTROL.sub(" ", _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def error_lines(log: str, limit: int = _MOST_LINES) -> list[str]:
    """The lines that say what went wrong, in their order, without frames, prefixes or repeats.

    Empty when no line looks like an error.
    """
    lines = message_lines(log)
    return [lines[index] for index in _error_positions(lines, limit)]


def error_excerpt(log: str, limit: int) -> list[str]:
    """The worst lines, each with its details. With none, the last lines that are not routine."""
    lines = message_lines(log)
    shapes = [line.translate(_NO_DIGITS) for line in lines]
    repeats = Counter(shapes)

    def is_news(index: int) -> bool:
        return repeats[shapes[index]] < _ROUTINE_REPEATS and _is_detail(lines[index])

    kept: set[int] = set()
    for start in _error_positions(lines, limit):
        kept |= {start, *takewhile(is_news, range(start + 1, min(start + 3, len(lines))))}
    last = islice(filter(is_news, reversed(range(len(lines)))), limit)
    return [lines[index] for index in sorted(kept or last)]


@lru_cache(maxsize=4)
def message_lines(text: str) -> tuple[str, ...]:
    """Every line but blank ones, stack frames and the source code that frames quote."""
    lines = []
    quoted_below: int | None = None
    for line in _unprefixed(text):
        content = line.strip()
        indent = len(line) - len(line.lstrip())
        if frame := _FRAME.match(content):
            quoted_below = indent if frame.lastgroup == "python" else None
        elif quoted_below is None or indent <= quoted_below:
            quoted_below = None
            if any(map(str.isalpha, content)):
                lines.append(content)
    return tuple(lines)


def frames(text: str) -> list[str]:
    return [line for line in map(str.strip, _unprefixed(text)) if _FRAME.match(line)]


def language(text: str) -> str:
    """The programming language whose stack frames the text has most of, or ""."""
    matches = (_FRAME.match(line.strip()) for line in _unprefixed(text))
    found = [frame.lastgroup for frame in matches if frame and frame.lastgroup]
    return max(dict.fromkeys(found), key=found.count, default="")


def looks_like_error(text: str) -> bool:
    """Whether a program wrote it, as opposed to a person describing trouble."""
    lines = message_lines(text)
    return any(_MACHINE_STYLE.search(line) or _grade(line) >= 2 for line in lines) or bool(
        language(text)
    )


def error_classes(text: str) -> list[str]:
    return list(dict.fromkeys(_CLASS.findall(text)))


def error_codes(text: str) -> list[str]:
    """Codes such as E0382, ECONNREFUSED, ORA-00942, errno 28 or HTTP 502."""
    return list(dict.fromkeys(found[1] or found[2] or found[0] for found in _CODE.finditer(text)))


def error_class(text: str) -> str:
    """The exception class of the root cause, else its error code, else ""."""
    for line in by_importance(text):
        if names := error_classes(line) or error_codes(line):
            return names[0]
    return ""


def fingerprint(text: str) -> str:
    """Equal for two occurrences of one error, whatever their paths, numbers, ids and times.

    It is that of the root cause's line; text with no error line counts whole. Empty for no text.
    """
    lines = by_importance(text)[:1] or message_lines(text)[:_MOST_LINES]
    return _digest(_normal_form(" ".join(lines)))


def line_fingerprints(text: str) -> list[str]:
    """One for each error line that says enough to be recognized by, the root cause's first."""
    lines: Sequence[str] = message_lines(text)
    if len(lines) > 1:
        lines = by_importance(text) or lines[:1]
    forms = map(_normal_form, lines)
    return [_digest(form) for form in forms if sum(map(str.isalpha, form)) >= _TELLING_LETTERS]


def without_particulars(text: str) -> str:
    """Drops what differs between two occurrences: times, addresses, paths, ids and numbers."""
    if not _MAY_VARY.search(text):
        return re.sub(r"[ \t]+", " ", text).strip()
    codes = error_codes(text)

    def replacement(found: re.Match[str]) -> str:
        return found[0] if found[0] in codes else ""

    return re.sub(r"[ \t]+", " ", _VARYING.sub(replacement, text)).strip()


def _is_detail(line: str) -> bool:
    return not (_SUMMARY.search(line) or _NO_REPORT.match(line) or _WARNING.match(line))


def _error_positions(lines: Sequence[str], limit: int) -> list[int]:
    grades = [_grade(line) for line in lines]
    lowest = min(max(grades, default=0), 3) or 1
    worst = [index for index, grade in enumerate(grades) if grade >= lowest]
    if len(worst) < 2:
        return worst
    distinct = {without_particulars(lines[index]): index for index in worst}
    # A log ends with what stopped it, so among equals the later lines win.
    kept = sorted(distinct.values(), key=lambda index: (grades[index], index))[-limit:]
    return sorted(kept)


@lru_cache(maxsize=2)
def _unprefixed(text: str) -> tuple[str, ...]:
    return tuple(_PREFIX.sub("", line[:_LINE_CHARACTERS]) for line in plain_text(text).split("\n"))


@lru_cache(maxsize=8192)
def _grade(line: str) -> int:
    """4 names an exception or a code, 3 is labelled an error, 2 reads like one, 1 complains."""
    if not _WORTH_GRADING.search(line.lower()):
        return 0
    if _SUMMARY.search(line) or _NO_REPORT.match(line):
        return 0
    is_labelled = bool(_LABELLED.search(line))
    named = _CLASS.search(line)
    if named and (line[named.end() : named.end() + 1] in (":", "", "(", ")") or is_labelled):
        return 2 if named[0].endswith("Warning") else 4
    if is_labelled:
        return 4 if _CODE.search(line) else 3
    if _WARNING.match(line):
        return int("deprecat" not in line.lower())
    complains = bool(named or _COMPLAINT.search(line))
    return 2 if complains and _MACHINE_STYLE.search(line) else int(complains)


def by_importance(text: str) -> list[str]:
    """The error lines, the root cause first."""
    lines = error_lines(text)
    # Java names its root cause last. Elsewhere the first error brings on those after it.
    causes = [line for line in reversed(lines) if line.startswith("Caused by")]
    others = [line for line in lines if line not in causes]
    return causes + sorted(others, key=_grade, reverse=True)


def _normal_form(line: str) -> str:
    bare = without_particulars(_QUALIFIER.sub("", _LEAD_IN.sub("", line)))
    return " ".join(re.findall(r"\w+", bare.casefold())) or line.strip()


def _digest(form: str) -> str:
    return hashlib.sha256(form.encode()).hexdigest()[:16] if form else ""
