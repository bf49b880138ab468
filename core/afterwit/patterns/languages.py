"""Which language a file is in, and which files a guard reads."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

# Each with its suffixes. ast-grep has a parser for the first group.
_PARSED = {
    "bash": "sh bash zsh ksh bats command bashrc zshrc profile bash_profile envrc cron",
    "c": "c h",
    "cpp": "cpp cc cxx hpp hh hxx cu",
    "csharp": "cs",
    "css": "css scss",
    "dart": "dart",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "hcl": "hcl tf tfvars",
    "html": "html htm",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "json": "json jsonc",
    "kotlin": "kt kts",
    "lua": "lua",
    "markdown": "md",
    "nix": "nix",
    "php": "php",
    "python": "py pyi pyw",
    "ruby": "rb rake gemspec",
    "rust": "rs",
    "scala": "scala sc sbt",
    "solidity": "sol",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "ts mts cts",
    "yaml": "yaml yml",
}
_UNPARSED = {
    "sql": "sql psql pgsql ddl hql",
    "dockerfile": "dockerfile",
    "make": "mk mak make just",
    "groovy": "groovy gradle jenkinsfile",
    "perl": "pl pm",
    "r": "r",
    "toml": "toml",
    "ini": "ini cfg",
    "powershell": "ps1 psm1",
    "batch": "bat cmd",
    "xml": "xml",
}
PARSED = tuple(_PARSED)
LANGUAGES = tuple(sorted(_PARSED | _UNPARSED))
_BY_SUFFIX = {suffix: name for name, all in (_PARSED | _UNPARSED).items() for suffix in all.split()}
_BY_NAME = {
    **dict.fromkeys(("makefile", "gnumakefile", "justfile"), "make"),
    **dict.fromkeys(("dockerfile", "containerfile", "earthfile"), "dockerfile"),
    **dict.fromkeys(("rakefile", "gemfile", "fastfile", "vagrantfile"), "ruby"),
    "jenkinsfile": "groovy",
    "crontab": "bash",
}
_ALIASES = {
    **_BY_SUFFIX,
    **_BY_NAME,
    **{name: name for name in LANGUAGES},
    **dict.fromkeys(("shell", "dash", "ash"), "bash"),
    **dict.fromkeys(("postgres", "postgresql", "sqlite", "mysql"), "sql"),
    "c++": "cpp",
    "c#": "csharp",
    "golang": "go",
    "node": "javascript",
    "terraform": "hcl",
}
_TEMPLATES = ("in", "j2", "jinja", "jinja2", "tmpl", "tpl", "erb")
_SHEBANG = re.compile(r"#!\s*(?:\S*/)?(?:env\s+(?:-\S+\s+)*)?([a-z]+)")
_SCRIPT_FOLDER = re.compile(r"(?:^|/)\.?(?:husky|(?:git)?hooks|scripts?|bin)/[^/]+\Z")
_ALSO_READS = {"typescript": "tsx", "cpp": "c"}
_HOLDS_NO_CODE = ("", "markdown", "html", "css")


def language_named(name: str) -> str:
    """Empty for one that is unknown."""
    return _ALIASES.get(name.strip().lower(), "")


def language_of(path: str, text: str) -> str:
    """Empty for a file that is in none of the known ones."""
    stem, *suffixes = path.rpartition("/")[2].lower().split(".")
    suffix = next((each for each in reversed(suffixes) if each not in _TEMPLATES), "")
    if known := _BY_SUFFIX.get(suffix) or _BY_NAME.get(stem):
        return known
    if shebang := _SHEBANG.match(text[:200]):
        return language_named(shebang[1])
    is_a_script = _SCRIPT_FOLDER.search(path) or re.match(r"(?:#.*\n|\n)*+set -[eux]", text[:2000])
    return "bash" if is_a_script and not suffix and stem not in ("readme", "license") else ""


def reads(language: str, file_language: str) -> bool:
    """Shell and SQL are also found inside files of other languages."""
    if language in ("bash", "sql"):
        return file_language not in _HOLDS_NO_CODE
    return not language or file_language in (language, _ALSO_READS.get(language))


def is_among(path: str, globs: tuple[str, ...]) -> bool:
    """As in .gitignore, the last glob that fits decides. With only exclusions, the rest is in."""
    is_in = all(glob.startswith("!") for glob in globs)
    for glob in globs:
        if any(_fits(path, parts) for parts in _spellings(glob.removeprefix("!"))):
            is_in = not glob.startswith("!")
    return is_in


@lru_cache(maxsize=4096)
def _spellings(glob: str) -> list[list[str]]:
    """The glob's folders, once for each choice in its first {a,b}."""
    globs = [glob]
    if choice := re.search(r"\{([^{}]*,[^{}]*)\}", glob):
        globs = [
            glob[: choice.start()] + one + glob[choice.end() :] for one in choice[1].split(",")
        ]
    return [
        [
            *([] if "/" in each.rstrip("/") else ["**"]),
            *each.removeprefix("./").strip("/").split("/"),
        ]
        for each in globs
    ]


def _fits(path: str, parts: list[str]) -> bool:
    """Folder by folder: one regular expression for a whole glob can be made to backtrack."""
    names = path.split("/")
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return True
