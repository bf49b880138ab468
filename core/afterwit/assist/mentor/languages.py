"""The language that an error comes from, judged by its name, its files and its runtime's words."""

import re

UNKNOWN = "unknown"

# For each language: its names and file endings in any letter case, then what its tools print.
_SIGNS = {
    "Python": (
        r"\bpython|\.py\b|\b(pip|pytest|asyncio|django|flask|pandas|numpy)\b",
        r"Traceback \(most recent|NoneType|\bcoroutine\b|' object (is|has)"
        r"|\b(Key|Index|Value|Attribute|Import|ModuleNotFound|Indentation|ZeroDivision|Recursion"
        r"|UnboundLocal|Unicode\w+|FileNotFound|Permission|OS)Error\b|NameError: name",
    ),
    "TypeScript": (r"\btypescript|\.tsx?\b|\btsc\b", r"\bTS\d{4}\b|not assignable to"),
    "JavaScript": (
        r"\bjavascript|\bjs\b|\.[mc]?jsx?\b|\b(npm|react|webpack|vue)\b",
        r"\bUncaught\b|ReferenceError|\b[Pp]romise\b|of (undefined|null)|is not a function|node:",
    ),
    "Java": (r"\bjava\b|\b(maven|gradle|jvm)\b", r"NullPointerException|Exception in thread \""),
    "Kotlin": (r"\bkotlin|\.kts?\b", r"kotlinx\."),
    "C#": (
        r"\bc#|\.cs\b|\bdotnet\b",
        r"\bCS\d{4}\b|System\.[\w.]*Exception|NullReferenceException",
    ),
    "Go": (r"\bgolang|\.go\b|\bin go\b", r"\bgoroutine|panic: |nil pointer"),
    "Rust": (r"\b(rustc?|cargo)\b|\.rs\b", r"error\[E\d{4}\]|panicked at|\bborrow"),
    "C/C++": (r"\b[cg]\+\+|\.(c|cc|cpp|hpp)\b|\b(gcc|clang)\b", r"std::|undefined reference to"),
    "Ruby": (r"\b(ruby|rails)\b|\.rb\b", r"NoMethodError|NilClass|ActiveRecord"),
    "PHP": (r"\b(php|laravel)\b", r"member function \w+\(\) on"),
    "Swift": (r"\b(swift|xcode)\b", r"unwrapping an Optional"),
    "SQL": (
        r"sql\b|\b(postgres\w*|sqlite3?|mariadb)\b",
        r"SQLSTATE|ORA-\d{5}|violates [\w -]+ constraint|relation \"",
    ),
    "Shell": (r"\b(bash|zsh|shell|powershell)\b|\.sh\b", r"command not found|unbound variable"),
    "Git": (r"\bgit\b|\brebase", r"[Mm]erge conflict|non-fast-forward|detached HEAD"),
    "Docker": (r"\bdocker", r"failed to solve"),
    "Kubernetes": (
        r"\b(kubernetes|kubectl|k8s|helm)\b",
        r"CrashLoopBackOff|ImagePullBackOff|OOMKilled",
    ),
}


def language_of(text: str) -> str:
    scores = {
        language: 2 * bool(re.search(names, text, re.IGNORECASE)) + bool(re.search(output, text))
        for language, (names, output) in _SIGNS.items()
    }
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else UNKNOWN
