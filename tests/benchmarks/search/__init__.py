"""Search quality and speed beside simpler methods. docs/search-quality.md has the method."""
