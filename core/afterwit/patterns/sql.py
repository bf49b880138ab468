"""The SQL in a file, be it a migration or the strings of a program. Every line keeps its number."""

import re

from afterwit.patterns.lexing import blank, literals, without_comments

_AS_IT_STANDS = ("yaml", "ini", "make", "dockerfile", "batch")
# What may stand between two parts of one statement: "a" "b", "a" + name + "b", .append("b").
_JOINS = re.compile(
    r"""[\s\\]*(?:[+.]\s*(?:[$\w.()\[\]>-]+\s*[+.]\s*)?|\)?;?\s*[$\w]*\s*(?:\.append\(|[+.]=)\s*)?"""
    r"[fFrRbBuU$@]{0,2}"
)
_STARTS_A_STATEMENT = re.compile(
    r"(?i)\s*(?:create|alter|drop|insert|update|delete|begin|commit)\b"
)
_ONE_NAME = re.compile(r"[\w./-]*")
_EXECUTED = re.compile(r"(?i)\b(?:execute|exec|format|do|as)[\s(]*[EN]?\Z")


def sql_in(text: str, language: str) -> str:
    """Without comments, and without what is only a value in quotes."""
    if language == "sql":
        return _statements(text)
    code = without_comments(text, language)
    if language == "xml":
        return without_comments(re.sub(r"</?\w[^<>]*>", lambda tag: blank(tag[0]), code), "sql")
    if language in _AS_IT_STANDS:
        return re.sub(r"(?m)(?:^|(?<=\s))-- .*", "", code)
    parts, done = [], 0
    for literal in literals(code, language):
        content = code[literal.inner_start : literal.inner_end]
        if _ONE_NAME.fullmatch(content) and not content.isupper():
            continue
        gap = code[done : literal.start]
        is_listed = gap.strip() == "," and not _STARTS_A_STATEMENT.match(content)
        is_joined = is_listed or (len(gap) < 200 and _JOINS.fullmatch(gap))
        content = content.replace('""', '"') if code[literal.start] == "@" else content
        name = "name" if is_joined and re.search(r"[+.]\s*[$\w].*[+.]", gap) else " " * is_listed
        lines = "\n" * code.count("\n", done, literal.inner_start)
        content = re.sub(r"\\([nt])|\\(?=[\"'\n$])", lambda escape: escape[1] and "\v", content)
        parts += [name if is_joined else ";", lines, _statements(content)]
        done = literal.end
    return "".join(parts)


def _statements(text: str) -> str:
    if "'" not in text and "--" not in text and "/*" not in text and "{#" not in text:
        return text
    code = without_comments(text, "sql")
    parts, done = [], 0
    for value in literals(code, "sql"):
        if not _EXECUTED.search(code[max(0, value.start - 30) : value.start]):
            parts += [
                code[done : value.inner_start],
                blank(code[value.inner_start : value.inner_end]),
            ]
            done = value.inner_end
    return "".join([*parts, code[done:]])
