"""Finds the people whom a text names with @."""

import re
from collections import defaultdict
from collections.abc import Mapping

from afterwit.text.markup import without_code


def mentioned(text: str, names: Mapping[str, str]) -> list[str]:
    """The keys of `names`. A first name serves while only one person has it; code names nobody."""
    full, first = defaultdict(list), defaultdict(list)
    for key, name in names.items():
        full[name.casefold()].append(key)
        first[name.casefold().partition(" ")[0]].append(key)
    known = {name: keys for name, keys in first.items() if len(keys) == 1} | full
    longest_first = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    # Neither an address (ada@example.org) nor a package (@ada/tools) is a mention.
    pattern = rf"(?<![\w@./-])@({longest_first})(?!\w|[./-]\w)"
    found = re.findall(pattern, without_code(text).casefold())
    return list(dict.fromkeys(key for name in found for key in known[name]))
