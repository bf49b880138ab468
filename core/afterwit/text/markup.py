"""Tells Markdown's prose from its code."""

import re

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)


def without_code(text: str) -> str:
    return _CODE.sub(" ", text)
