"""The common kinds of programming error, as tools print them and as people describe them."""

import re
from functools import cache
from typing import NamedTuple

OTHER = "other"


class Kind(NamedTuple):
    name: str
    study: str
    """What to learn in order to stop meeting it."""
    pattern: str
    one_mistake: bool = True
    """False for a family of different mistakes, whose members need other evidence to be grouped."""


# The first match wins, so specific kinds come before the families that they belong to.
KINDS = (
    Kind(
        "await outside async code",
        "Entry points and the event loop, where asynchronous code starts",
        r"await\W.{0,30}(outside|only (valid|allowed|be used))|running event loop"
        r"|event loop is (already running|closed)",
    ),
    Kind(
        "missing await",
        "Coroutines and promises, and why calling one does not give its result",
        r"(never|not|n't|un) ?await|(forg[eo]t\w*|missing|without|left (out|off)|omit\w*|lacks?|no)"
        r"\W.{0,30}await|await\W.{0,25}(missing|forgotten)|\W?coroutine\W{1,2}object"
        r"|promise ?\{ ?<pending>|\[object promise\]|pending promise|unless you .{0,3}await"
        r"|object \w+ can't be used in 'await'",
    ),
    Kind(
        "null value",
        "Where absent values come from, and optional types",
        r"nonetype|null ?(pointer|reference)|nil ?(pointer|class)|\bnpe\b|for nil\b|on null\b"
        r"|propert.{0,60} of (undefined|null)|(undefined|null) is not an? |found nil"
        r"|object reference not set|unwrap\(\).{0,12}none|possibly .?(null|undefined)"
        r"|(was|is|returned|returns) (none|null|nil)\b|dereferenc\w+ (of )?(a )?(null|nil)",
    ),
    Kind(
        "index out of range",
        "Zero-based indexes, lengths and loop bounds",
        r"index.{0,30}out.?of.?(range|bounds)|indexerror|outside the bounds|off.by.one"
        r"|(past|beyond) the end of|out.of.(bounds|range) (index|access|read)|bounds out of range",
    ),
    Kind(
        "missing key",
        "Looking up keys that may be absent, and defaults",
        r"keyerror|keynotfound|key .{0,40}(not (found|present|in)|n't (exist|in))|missing key\b"
        r"|undefined (array key|index)|no entry found for key",
    ),
    Kind(
        "circular import",
        "The order in which modules load, and one-way dependencies",
        r"(circular|cyclic) (import|dependenc|require)|import cycle|partially initiali[sz]ed module"
        r"|import each other",
    ),
    Kind(
        "missing module",
        "Environments and how imports are resolved",
        r"no module named|module ?not ?found|(cannot|can't|could not) (find"
        r"|resolve) (the )?(module|package)"
        r"|classnotfound|noclassdeffound|unresolved import|cannot load such file"
        r"|package \S+ does not exist|(forgot to|didn't|not) (pip |npm )install",
    ),
    Kind(
        "undefined name",
        "Scopes, and the order in which names are bound",
        r"nameerror|referenceerror|unboundlocal|is not defined|undefined (local )?(variable|name)"
        r"|undeclared|cannot find (symbol|name|value)|before (assignment|initiali[sz]ation)"
        r"|not declared in|does not exist in the current context|\bundefined: \w"
        r"|variable .{0,30}before .{0,15}(defin|declar|assign)",
    ),
    Kind(
        "division by zero",
        "Edge cases such as empty inputs and zero",
        r"divi\w+ (or modulo )?by zero|zerodivision|/ by zero|dividebyzero",
    ),
    Kind(
        "endless recursion",
        "Base cases, and turning recursion into a loop",
        r"recursion ?(error|depth|limit)|stack ?overflow(error|exception)|maximum call stack"
        r"|stack level too deep|(infinite|endless) recursion|overflowed its stack|base case"
        r"|fatal.{0,20}stack overflow",
    ),
    Kind(
        "changed while iterating",
        "Iterators, and building a new collection instead",
        r"changed size during iteration|concurrentmodification|collection was modified"
        r"|(while|during|whilst) (iterating|looping)",
    ),
    Kind(
        "indentation",
        "Significant white space, and editor settings that show it",
        r"indentationerror|taberror|unexpected (un)?indent|indented block|tabs and spaces"
        r"|(wrong|bad|inconsistent) indent",
    ),
    Kind(
        "wrong arguments",
        "Positional, named and implicit arguments",
        r"(missing|takes) \d+ (required )?(positional )?argument|unexpected keyword argument"
        r"|wrong number of arg|too (few|many) arguments|not enough arguments"
        r"|expected \d+ arguments",
    ),
    Kind(
        "ownership",
        "Ownership, borrowing and lifetimes",
        r"borrow checker|cannot borrow|moved value|does not live long enough|cannot move out",
    ),
    Kind(
        "invalid memory access",
        "Pointers and object lifetimes, with a sanitizer",
        r"segmentation fault|segfault|sigsegv|use.after.free|double free|buffer.overflow"
        r"|dangling pointer|access violation",
    ),
    Kind(
        "out of memory",
        "Measuring memory, and streaming instead of loading",
        r"out.?of.?memory|\boom|memoryerror|heap space|bad_alloc|memory (leak|limit)"
        r"|cannot allocate memory",
        False,
    ),
    Kind(
        "full disk",
        "Finding what fills a disk, and capping it",
        r"no space left|enospc|disk (is |was )?full|out of (disk )?space|disk quota",
    ),
    Kind("deadlock", "Lock order and short critical sections", r"deadlock"),
    Kind(
        "data race",
        "Shared state, atomicity and locks",
        r"data race|race condition|concurrent map (read|write)",
    ),
    Kind(
        "duplicate key",
        "Unique constraints and upserts",
        r"duplicate (key|entry)|unique ?(constraint|violation)",
    ),
    Kind("foreign key", "Referential integrity and the order of writes", r"foreign ?key"),
    Kind(
        "merge conflict",
        "How merges and rebases combine changes",
        r"merge conflict|conflict markers|conflict \(content\)|<{7} ",
    ),
    Kind(
        "port in use",
        "Ports, and finding the process that holds one",
        r"address already in use|eaddrinuse|port .{0,20}(in use|allocated|taken|occupied)",
    ),
    Kind(
        "cross-origin request",
        "The same-origin policy and CORS",
        r"\bcors\b|access-control-allow|cross.origin",
    ),
    Kind(
        "text encoding",
        "Bytes, text and encodings",
        r"unicode(de|en)code|codec can't|invalid byte sequence|mojibake|invalid utf-?8"
        r"|wrong (encoding|charset)|malformedinput",
    ),
    Kind(
        "command not found",
        "How the shell finds programs on PATH",
        r"command not found|not recognized as (an internal|the name)|not (found )?(in"
        r"|on) (my |the )?\$?path\b",
    ),
    Kind(
        "connection refused",
        "Addresses, ports and when a service is ready",
        r"connection.?refused|econnrefused|refused? (the|to) connect",
        False,
    ),
    Kind(
        "missing file",
        "Working folders, and relative and absolute paths",
        r"no such file|file ?not ?found|enoent|cannot find the (file|path)",
        False,
    ),
    Kind(
        "certificate",
        "Certificate chains and trust stores",
        r"certificate|\bx509|\bssl|\btls\b|\bpkix",
        False,
    ),
    Kind(
        "access",
        "Identities, permissions and how credentials are checked",
        r"permission ?(denied|error)|access.{0,5}denied|eacces|forbidden|unauthori[sz]ed"
        r"|not permitted|authentication fail",
        False,
    ),
    Kind(
        "time-out",
        "Time-outs, retries and finding the slow step",
        r"timed?.?out|deadline exceeded",
        False,
    ),
    Kind(
        "dependency conflict",
        "Version ranges and lock files",
        r"eresolve|resolutionimpossible|(dependency|version) conflict"
        r"|conflicting dependenc|peer dep",
        False,
    ),
    Kind(
        "invalid data",
        "Validating input where it enters",
        r"jsondecode|valueerror|numberformat|invalid (literal|json|input syntax)"
        r"|valid json|in json at"
        r"|cannot unmarshal|validationerror|pars(e|ing) ?(error|exception)",
        False,
    ),
    Kind(
        "missing attribute",
        "Checking what type a value really has",
        r"attributeerror|has no attribute|is not a function|no ?(such)?method|undefined method"
        r"|does not exist on type",
        False,
    ),
    Kind(
        "type mismatch",
        "Types and explicit conversions",
        r"typeerror|mismatched types|type mismatch|incompatible type|not assignable|classcast"
        r"|cannot (implicitly )?convert|wrong type",
        False,
    ),
    Kind(
        "syntax",
        "Reading a parser's message, and a linter in the editor",
        r"syntax ?error|invalid syntax|unexpected (token|eof|end of)|unterminated"
        r"|(missing|forgot\w*|unmatched|unclosed).{0,15}(colon|bracket|brace|parenthes"
        r"|quote|comma\b)",
        False,
    ),
    Kind("failed assertion", "Reading a failing test", r"assertion ?(error|fail)", False),
)
_BY_NAME = {kind.name: kind for kind in KINDS}


def kind_of(text: str) -> str:
    lowered = text.casefold().replace("’", "'")
    return next((kind.name for kind in KINDS if _compiled(kind.pattern).search(lowered)), OTHER)


def without_family_words(text: str, name: str) -> str:
    if name == OTHER or is_one_mistake(name):
        return text
    return re.sub(_BY_NAME[name].pattern, " ", text, flags=re.IGNORECASE)


def is_one_mistake(name: str) -> bool:
    return name in _BY_NAME and _BY_NAME[name].one_mistake


def study_topic(name: str) -> str:
    return _BY_NAME[name].study if name in _BY_NAME else ""


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
