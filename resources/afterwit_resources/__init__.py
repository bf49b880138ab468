"""Files that ship with Afterwit: icons, the font, themes, starter lessons, skills and prompts."""
