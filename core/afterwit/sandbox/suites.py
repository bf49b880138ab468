"""Which of a project's files are its tests, by the conventions of the common languages."""

import re

_FOLDER = re.compile(
    r"(?i)(^|/)((\w+[-_])?tests?|specs?|testing|test[-_]?(data|suite|s?_\w+)|t|e2e|features"
    r"|__(tests?|snapshots|fixtures|mocks)__|[\w.]+\.tests?)/"
)
_NAME = re.compile(
    r"(^|/)(tests?([-_.][^/]*)?|[^/]*[-_.](tests?|spec)|[^/]*[a-z0-9](Tests?|Spec|IT)|Test[A-Z]\w*)"
    r"\.(py|[cm]?[jt]sx?|go|rs|rb|java|kt|scala|cs|php|swift|exs?|dart|lua|sh|bats|c|cc|cpp|pl|R)$"
)
_SUPPORT = re.compile(r"(^|/)conftest\.py$|\.snap$")
_INLINE = re.compile(r"^#\[cfg\(test\)\]\s*(#\[.*\]\s*)*(pub )?mod \w+ \{\n(?s:.*?)^\}", re.M)


def is_test(path: str) -> bool:
    """Its data and helpers count too."""
    return any(sign.search(path) for sign in (_FOLDER, _NAME, _SUPPORT))


def is_named_as_test(path: str) -> bool:
    return bool(_NAME.search(path))


def has_inline_tests(path: str) -> bool:
    """Rust keeps unit tests in the file that they test."""
    return path.endswith(".rs") and not is_test(path)


def inline_tests(text: str) -> str:
    return "\n".join(found[0] for found in _INLINE.finditer(text))


def without_inline_tests(text: str) -> str:
    return _INLINE.sub("", text).rstrip()


def with_inline_tests(old: str, new: str) -> str:
    return f"{without_inline_tests(old)}\n\n{inline_tests(new)}\n"
