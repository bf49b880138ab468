"""The start of a Markdown text as lines of inline Markdown, to set beside another."""

from markdown_it import MarkdownIt

from afterwit_desktop.widgets.wording import shortened

_CHARACTERS = 600
_CODE_LINES = 3
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "html_block", "reference"])


def opening(text: str) -> str:
    lines, lead = [], ""
    for token in _BLOCKS.parse(text[: 4 * _CHARACTERS]):
        if token.type == "list_item_open":
            lead = f"{token.info}. " if token.info else "• "
        elif token.type == "heading_open":
            lead = "#"
        elif token.type == "inline":
            line = " ".join(token.content.split())
            lines.append(f"**{line.strip('*')}**" if lead == "#" else lead + line)
            lead = ""
        elif token.type in ("fence", "code_block"):
            code = [line.strip() for line in token.content.splitlines() if line.strip()]
            lines += [line if "`" in line else f"`{line}`" for line in code[:_CODE_LINES]]
            lines += ["[…]"] * (len(code) > _CODE_LINES)
    return shortened("\n".join(lines), _CHARACTERS)
