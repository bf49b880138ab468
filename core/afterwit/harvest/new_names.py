"""Tells a test of a new feature, which cannot even call the old code, from a test of a bug."""

import re
from collections import Counter
from collections.abc import Sequence

from afterwit.sandbox.reports import Failing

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
            rf"(?i:unrecognized arguments?|no such option|unknown option|invalid choice):? {_NAME}",
            r"Cannot find module '[^']*?([\w-]+)(?:\.\w+)?'",
            r"([\w$]+)[')]? is not (?:a function|a constructor|defined)",
        )
    )
)
_OTHER_SIGNATURE = re.compile(r"(\w+)\(\) (?:takes \w+ |got multiple values|missing \d+ required)")
_NOT_COMPILED = re.compile(r"\[build failed\]|could not compile|COMPILATION ERROR|error TS\d+")


class NewNames:
    def __init__(self, source_diff: str, test_diff: str) -> None:
        added, removed = _words(source_diff, "+"), _words(source_diff, "-")
        used = _words(test_diff, "+").keys()
        self._new = (added - removed).keys() & used
        self._redefined = set(re.findall(r"(?m)^-\s*(?:async )?def (\w+)", source_diff))

    def explain(self, failing: Failing) -> str:
        """Why this failure is no bug; empty if it may be one."""
        text = "\n".join(failing.message) if failing.name else failing.report
        for found in _ABSENT.finditer(text):
            name = found[found.lastindex or 0]
            if (words := _WORD.findall(name)) and self._new.issuperset(words[-1:]):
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
    """Those of the files' names count too, since a new file is a new module."""
    starts = (sign, "rename to" if sign == "+" else "rename from")
    lines = (line for line in diff.split("\n") if line.startswith(starts))
    return Counter(word for line in lines for word in _WORD.findall(line))
