"""Tells a commit that adds a feature from one that fixes a bug. In doubt it is a fix."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from afterwit.sandbox.reports import Failing, function_of

_WORD = re.compile(r"[^\W\d]\w*")
_NAME = r"[`'\"‘]?(?:[\w$@/-]*(?:\.|::|/))*(-*[\w$-]+)"
# How languages say that a name does not exist. The group is the name.
_ABSENT = re.compile(
    "|".join(
        (
            rf"(?<!NoneType' object )(?:has no|does not have the) attribute {_NAME}",
            rf"(?:cannot import name|No module named|unexpected keyword argument) {_NAME}",
            rf"(?:export named|exported member|undefined:|unresolved import|symbol: +\w+) {_NAME}",
            rf"(?:Named export|undefined method|undefined function|uninitialized constant) {_NAME}",
            rf"(?:no field or method|no method named|unknown field|unknown keyword:) {_NAME}",
            rf"cannot find (?:function|type|value|macro|struct[\w ,]*) {_NAME}",
            rf"(?i:unrecognized arguments?|invalid choice):? {_NAME}",
            rf"(?i:(?:no such|unknown) (?:option|flag|command)):? {_NAME}",
            r"Cannot find module '[^']*?([\w-]+)(?:\.\w+)?'",
            r"([\w$]+)[')]? is not (?:a function|a constructor|defined)",
        )
    )
)
_OTHER_SIGNATURE = re.compile(r"(\w+)\(\) (?:takes \w+ |got multiple values|missing \d+ required)")
_NOT_COMPILED = re.compile(r"\[build failed\]|could not compile|COMPILATION ERROR|error TS\d+")
# What an author says in a subject. "Fix #12" only closes an issue, which may be a wish.
_SAYS_FIX = re.compile(
    r"(?i)\b((bug|hot)?fix(e[sd])?\b(?! #\d)|bug|crash|regress|missing|security|check|guard)"
)
_SAYS_FEATURE = re.compile(r"(?i)(feat(ure)?(\(.*?\))?!?:|\[(new|feat(ure)?)\])")
_SAYS_ADDED = re.compile(
    r"(?i)(^|: |\] )(add|introduc|implement|support|allow|provid|expos)(e|e?s|ed)? "
)
_NO_CODE = re.compile(r"^(\+\+\+ b|--- a)/|^[+-]\s*(#|//|/?\*).*")
_QUOTED = re.compile(r"""(["'`]).*?\1""")
_MOST_LOOKUPS = 40


class Novelty:
    def __init__(
        self, subject: str, source_diff: str, test_diff: str, existed: Callable[[str], bool]
    ) -> None:
        """`existed` says whether the code before the commit has a word."""
        self._subject, self._existed = subject, existed
        self._added = _words(source_diff, "+") - _words(source_diff, "-")
        # A test may hold a new flag in a whole command line.
        used = set(_WORD.findall(" ".join(re.findall(r"(?m)^\+(?!\s*(?:#|//)).*", test_diff))))
        self._new = [word for word in self._added if word in used]
        self._redefined = set(re.findall(r"(?m)^-\s*(?:async )?def (\w+)", source_diff))

    def why_no_fix(self, failures: Sequence[Failing]) -> str:
        """What shows that the commit as a whole mends nothing; empty if it may."""
        excuses = [self.explain(each) for each in failures]
        if all(excuses):
            return excuses[0]
        if _SAYS_FEATURE.match(self._subject):
            return "Its message calls it a feature."
        if _SAYS_FIX.search(self._subject):
            return ""
        # Beside tests that cannot call a feature, a few fail for the lack of it in other words.
        tests = [function_of(each.name) for each in failures]
        excused = {test for test, excuse in zip(tests, excuses, strict=True) if excuse}
        if 2 * len(excused) > len(set(tests)):
            return next(filter(None, excuses)).replace("Its tests fail only", "Most tests fail")
        deprecates = "deprecat" in " ".join(self._added).lower()
        if deprecates and all(re.search(r"(?i)warn|deprecat", each.report) for each in failures):
            return "It adds a deprecation, and only tests of warnings fail before it."
        # An option that the old code ignores, or a value that it refuses, gives no such error.
        for word in self._new[:_MOST_LOOKUPS] if _SAYS_ADDED.search(self._subject) else ():
            if not self._existed(word):
                return (
                    f"Its message says that it adds something, and its tests use the new {word!r}."
                )
        return ""

    def explain(self, failing: Failing) -> str:
        """Why this failure is no bug; empty if it may be one."""
        text = "\n".join(failing.message) if failing.name else failing.report
        for found in _ABSENT.finditer(text):
            name = found[found.lastindex or 0]
            if (words := _WORD.findall(name)) and words[-1] in self._new:
                return (
                    f"Its tests fail only because {name!r} does not exist yet, as with a feature."
                )
        if (call := _OTHER_SIGNATURE.search(text)) and call[1] in self._redefined:
            return f"Its tests fail only because {call[1]} takes other arguments now: no bug."
        return ""


def does_not_compile(output: str, test_files: Sequence[str]) -> bool:
    """Whether the tests themselves cannot be built against the old source."""
    names = (path.rpartition("/")[2] for path in test_files)
    return bool(_NOT_COMPILED.search(output)) and any(f"{name}:" in output for name in names)


def _words(diff: str, sign: str) -> Counter[str]:
    """Not those of comments and messages. Files' names count, since a new file is a new module."""
    starts = (sign, "rename to" if sign == "+" else "rename from")
    lines = (_NO_CODE.sub("", line) for line in diff.split("\n") if line.startswith(starts))
    code = (_QUOTED.sub(lambda text: " " if " " in text[0] else text[0], line) for line in lines)
    return Counter(word for line in code for word in _WORD.findall(line))
