"""The shell commands in a file: a script, a CI job, a Makefile or the calls of a program."""

import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

from afterwit.patterns.lexing import Literal, blank, literals, without_comments

_SCRIPT_KEY = re.compile(
    r"(?i)(?:^|[\W_])(?:run|scripts?|commands?|cmds?|entry(?:point)?|args|shell|sh|bash|pwsh|raw"
    r"|powershell|install|deploy|build|test|exec|steps|inline\w*|success|failure)\W*$"
)
_ARGUMENTS_KEY = re.compile(r"(?i)args|command|entrypoint|cmd")
_DOCKER_STEP = re.compile(
    r"(?im)^[ \t]*(?:RUN|CMD|ENTRYPOINT)[ \t]+(?:--\S+\s+)*(<<-?(\w+)(?s:.*?)^\2|(?:.*\\\n)*.*)"
)
# Matched against the text before a string, backwards: the name that it is given to.
_NAME_BEFORE = re.compile(r"[fr]{0,2}(?:\s*,xtc|\s*:tpircs)?[\s(\[]*[=:]{0,2}\s*\"?([\w.:$]*)")
_RUNS_IT = re.compile(
    r"(?i)(?:.*\.)?(?:sh|bash|bat|shell\w*|system|popen\d?|p?exec(?!ute)\w*|spawn\w*|run|call|local"
    r"|check_call|check_output|get\w*output|sudo|passthru|capture\d|shlex\.split|ProcessBuilder"
    r"|Command(?:Context|Line|::new)?|\$?\w*(?:cmd|command|script|_shell)s?|\$)"
)
_RUNS_GIT = re.compile(r"(?:.*[._])?git(?:\.(\w+))?")
_BETWEEN_ARGUMENTS = re.compile(r"[\s\\]*[fr]?|[\s\]]*[,+](?:[,+\[]\s*+|[\w.*&\]$ \t])*+")
_HANDED_TO_A_SHELL = re.compile(
    r"(?:\b(?:[a-z]{0,2}sh|su)\b[^\n;|&]*\s-\w*c|\beval|\bssh\s[^\n;|&]+)\s+\Z|\balias \S+=\Z"
)


class Piece(NamedTuple):
    line: int
    """Of its start in the file, from 1."""
    text: str


def shell_in(text: str, language: str) -> Iterator[Piece]:
    """Each piece parses alone, so that one open quote spoils no other."""
    for piece in _pieces(text, language):
        yield piece
        if re.search(r"sh\b|\beval\b|\bsu\b|alias ", piece.text):
            yield from _handed_on(piece)


def commands_only(script: str) -> str:
    """Without comments and here-documents."""
    code = without_comments(script, "bash")
    parts, done = [], 0
    for each in literals(code, "bash") if "<<" in code else ():
        if code[each.start] == "<":
            parts += [code[done : each.inner_start], blank(code[each.inner_start : each.end])]
            done = each.end
    return "".join([*parts, code[done:]])


def _pieces(text: str, language: str) -> Iterator[Piece]:
    if language == "bash":
        yield Piece(1, text)
    elif language in ("powershell", "batch"):  # where a variable is never split
        yield Piece(
            1, re.sub(r"[`^]\n", "\\\\\n", without_comments(text, language)).replace("$", "")
        )
    elif language == "yaml":
        yield from _jobs(re.sub(r"\$?\{\{.*?\}\}", lambda m: re.sub(r"\W", "_", m[0]), text))
    elif language == "make":
        recipes = re.sub(r"(?m)(?<!\\\n)^(?:[ \t]+[@+-]*|[^\n#=:]+:[^\n#=;]*;|.*)", "", text)
        expanded = r"\$(\$)|\$[({]([^(){}\n]*)[)}]|\$([@<^*?])"
        yield Piece(1, re.sub(expanded, lambda m: m[1] or _word(m[2] or m[3] or ""), recipes))
    elif language == "dockerfile":
        code = re.sub(r"(?m)^[ \t]*#.*", r"\\", text)
        for found in _DOCKER_STEP.finditer(code):
            script = re.sub(r"[\[\],]", " ", found[1]) if found[1][:1] == "[" else found[1]
            yield Piece(_line(code, found.start(1)), re.sub(r"\A<<.*", "", script))
    elif language == "ini":
        for found in re.finditer(r"(?m)^commands\w*[ \t]*=(.*(?:\n[ \t].*)*)", text):
            yield Piece(_line(text, found.start()), found[1])
    elif language in ("json", "toml"):
        yield from _tasks(without_comments(text, language), language)
    elif language not in ("sql", "xml"):
        yield from _calls(without_comments(text, language), language)


def _word(name: str) -> str:
    """Stands for a variable of make's, which the shell never sees."""
    return "git" if name == "GIT" else "./_" + re.sub(r"\W", lambda m: f"{ord(m[0]):x}", name)


def _line(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1


def _handed_on(piece: Piece) -> Iterator[Piece]:
    """The scripts inside `sh -c '…'`, `ssh host <<EOF` and the like."""
    code = piece.text
    for each in literals(code, "bash"):
        lead = code[max(0, each.start - 200) : each.start].rpartition("\n")[2]
        is_fed = code[each.start] == "<" and re.search(r"(?:^|\s)(?:ba|s)?sh\s", lead)
        if is_fed or _HANDED_TO_A_SHELL.search(lead):
            script = code[each.inner_start : each.inner_end].replace('\\"', '"')
            yield Piece(piece.line + code.count("\n", 0, each.inner_start), script)


def _jobs(text: str) -> Iterator[Piece]:
    root = SgRoot(text, "yaml").root()
    for pair in root.find_all(any=[{"kind": "block_mapping_pair"}, {"kind": "flow_pair"}]):
        key, value = pair.field("key"), pair.field("value")
        if not (key and value):
            continue
        if _SCRIPT_KEY.search(key.text()) or value.text().startswith("&"):
            scalars = list(_scalars(value))
            is_a_call = _ARGUMENTS_KEY.fullmatch(key.text()) and len(scalars) > 1
            if is_a_call and " " not in scalars[0].text:
                yield _call([(each.line, shlex.quote(each.text)) for each in scalars])
            else:
                yield from scalars


def _scalars(node: SgNode) -> Iterator[Piece]:
    kind, text, line = node.kind(), node.text(), node.range().start.line + 1
    if kind == "block_scalar":
        head, _, body = text.partition("\n")
        indent = re.match(r"\n*( *)", body)
        body = re.sub(f"(?m)^{indent[1] if indent else ''}", "", body)
        yield Piece(line + 1, _folded(body) if head.startswith(">") else body)
    elif kind.endswith("_scalar"):
        unquoted = text if kind == "plain_scalar" else text[1:-1].replace('\\"', '"')
        yield Piece(line, _folded(unquoted))
    elif not kind.endswith(("mapping", "pair")):
        for child in node.named_children():
            yield from _scalars(child)


def _folded(text: str) -> str:
    return re.sub(r"(?<=[^\n\\])\n(?!\n|\Z)", " \\\\\n", text)


def _call(words: list[tuple[int, str]]) -> Piece:
    """One command from its words, each on the line that it came from."""
    first = reached = words[0][0]
    text = ""
    for line, word in words:
        text += " \\\n" * (line - reached) + " " + word
        reached = line + word.count("\n")
    return Piece(first, text.lstrip())


def _tasks(code: str, language: str) -> Iterator[Piece]:
    """As in package.json and pyproject.toml."""
    table = r'"scripts"\s*:\s*\{(?:[^"}]|"(?:[^\\"]|\\.)*+")*+'
    if language == "toml":
        table = r"(?m)^\[.*(?:scripts|tasks).*\](?:\n(?!\[).*)*"
    for found in re.finditer(table, code):
        for each in literals(found[0], language):
            yield Piece(_line(code, found.start() + each.inner_start), _content(found[0], each))


def _calls(code: str, language: str) -> Iterator[Piece]:
    """Strings that a program hands to a shell, and lists that spell a command."""
    found = list(literals(code, language))
    at, line, counted = 0, 1, 0
    while at < len(found):
        first, at = found[at], at + 1
        lead = code[max(0, first.start - 80) : first.start]
        name = _NAME_BEFORE.match(lead[::-1])
        program = _program_run_by(name[1]) if name else None
        if code[first.start] == "`" and language in ("ruby", "perl"):
            program = ""
        is_listed = lead.rstrip().endswith(("[", "{")) and _content(code, first).isalpha()
        if program is None and not is_listed:
            continue
        line, counted = line + code.count("\n", counted, first.inner_start), first.inner_start
        words = [(line, (program or "") + _content(code, first))]
        while at < len(found):
            gap = code[found[at - 1].end : found[at].start][:200]
            plain = re.sub(r"\w\([^()]*\)", "", re.sub(r"\]?\)\s*\.args?\(", ",", gap))
            if len(gap) == 200 or not _BETWEEN_ARGUMENTS.fullmatch(plain):
                break
            word = _content(code, found[at])
            if "," in plain:
                words.append((line + code.count("\n", counted, found[at].start), word))
            else:
                filled = re.sub(r"[^\w.]|[fr]\Z", "", plain)
                words[-1] = (words[-1][0], words[-1][1] + (filled and f"{{{filled}}}") + word)
            at += 1
        if program is not None or any(word.startswith(("-", "+")) for _, word in words):
            yield _call([words[0], *((number, shlex.quote(word)) for number, word in words[1:])])


@lru_cache(maxsize=4096)
def _program_run_by(backwards: str) -> str | None:
    """What goes before the string to make a command; None if the name runs nothing."""
    if git := _RUNS_GIT.fullmatch(name := backwards[::-1]):
        return f"git {git[1] or ''} "
    return "" if _RUNS_IT.fullmatch(name) else None


def _content(code: str, literal: Literal) -> str:
    """What the program fills in is no variable of the shell's."""
    text = re.sub(r"[$#](?=\{)", "", code[literal.inner_start : literal.inner_end])
    return re.sub(r"\\([\"']|\\\n)", r"\1", text).replace("\\n", "; ")
