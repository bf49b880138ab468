"""Comments and strings, in languages with and without a parser."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

# A quick look at one character spares most places the whole search.
_MAY_START = r"""(?=[-#/"'`<@{\\r])"""
_HASH = r"(?<![^\s;(){},])#[^\n]*"
_SLASHES = r"(?<![\\:])//[^\n]*|/\*.*?(?:\*/|\Z)"
_DASHES = r"--[^\n\v]*"
_TRIPLE = (r'"""((?:[^\\"]|\\.|"(?!""))*+)"""', r"'''((?:[^\\']|\\.|'(?!''))*+)'''")
_ONE_LINE = (r'"((?:[^\\"\n]|\\.)*+)"', r"'((?:[^\\'\n]|\\.)*+)'")
_MANY_LINES = (r'"((?:[^\\"]|\\.)*+)"', r"'((?:[^\\']|\\.)*+)'")
_BACKTICKS = r"`([^`]*+)`"
_HEREDOC = r"""<<<?[-~]?[ \t]*["'\\]?(?P<tag>TAG)\b["']?[^\n]*(\n.*?)(?:^[ \t]*(?P=tag)\b|\Z)"""
_CAPITAL_HEREDOC = _HEREDOC.replace(r"[ \t]*", "", 1).replace("TAG", r"[A-Z][A-Z_]+")
_SHELL_HEREDOC = "(?<!<)" + _HEREDOC.replace("<<<?", "<<", 1).replace("TAG", r"[A-Za-z_]\w+")

# A comment, then each form of string with its content in its last group.
_C_LIKE = (_SLASHES, _TRIPLE[0], r'@"((?:[^"]|"")*+)"', *_ONE_LINE)
_SCRIPT = (_HASH, _CAPITAL_HEREDOC, _TRIPLE[0], *_MANY_LINES, _BACKTICKS)
_SETTINGS = (_HASH, *_ONE_LINE)
_MARKUP = (r"<!--.*?(?:-->|\Z)",)
_SYNTAX: dict[str, tuple[str, ...]] = {
    "python": (r"#[^\n]*", *_TRIPLE, *_ONE_LINE),
    "bash": (r"(?<![^\s;])#[^\n]*", r"\\.", _SHELL_HEREDOC, _MANY_LINES[0], r"'([^']*+)'"),
    "sql": (rf"{_DASHES}|/\*.*?(?:\*/|\Z)|\{{#.*?(?:#\}}|\Z)", r"'((?:[^']|'')*+)'"),
    "rust": (_SLASHES, r'r#+"(.*?)(?:"#+|\Z)', r"'\\?.'", _MANY_LINES[0]),
    "php": (f"{_SLASHES}|{_HASH}", _CAPITAL_HEREDOC, *_MANY_LINES),
    "hcl": (f"{_SLASHES}|{_HASH}", _CAPITAL_HEREDOC, _ONE_LINE[0]),
    "toml": (_HASH, *_TRIPLE, *_ONE_LINE),
    "ini": (r"^[ \t]*[#;][^\n]*",),
    "batch": (r"^[ \t]*(?:::|(?i:@?rem)\b)[^\n]*",),
    **dict.fromkeys(("groovy", "dart"), (_SLASHES, *_TRIPLE, *_ONE_LINE)),
    **dict.fromkeys(("javascript", "typescript", "tsx", "go"), (_SLASHES, *_ONE_LINE, _BACKTICKS)),
    **dict.fromkeys(("ruby", "perl", "elixir", "r"), _SCRIPT),
    **dict.fromkeys(("yaml", "make", "dockerfile", "nix", "powershell"), _SETTINGS),
    **dict.fromkeys(("lua", "haskell"), (_DASHES, *_ONE_LINE)),
    **dict.fromkeys(("html", "xml", "markdown"), _MARKUP),
}


class Literal(NamedTuple):
    """A string: its place with its quotes, and that of its content."""

    start: int
    end: int
    inner_start: int
    inner_end: int


def blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


@lru_cache(maxsize=4)
def without_comments(text: str, language: str) -> str:
    """All else keeps its place. Python's docstrings count as comments."""

    def kept(token: re.Match[str]) -> str:
        is_prose = token["comment"] or (language == "python" and _is_docstring(token))
        return blank(token[0]) if is_prose else token[0]

    return _scanner(language).sub(kept, text) if language else text


def literals(code: str, language: str) -> Iterator[Literal]:
    for token in _scanner(language).finditer(code):
        if token.lastindex and not token["comment"]:
            yield Literal(*token.span(), *token.span(token.lastindex))


def _is_docstring(token: re.Match[str]) -> bool:
    if token[0][:3] not in ('"""', "'''"):
        return False
    lead = token.string[max(0, token.start() - 400) : token.start()]
    above, _, indent = lead.rpartition("\n")
    before = re.sub(r"(?m)(?:^|\s)#.*", "", above).rstrip()
    is_a_value = before.endswith((*"(,=[{+%\\", '":', "':")) and "->" not in before[-60:]
    return indent.strip() in ("", "r") and not is_a_value


@cache
def _scanner(language: str) -> re.Pattern[str]:
    comment, *strings = _SYNTAX.get(language, _C_LIKE)
    tokens = "|".join([f"(?P<comment>{comment})", *strings])
    return re.compile(
        f"{'' if comment[0] == '^' else _MAY_START}(?:{tokens})", re.DOTALL | re.MULTILINE
    )
