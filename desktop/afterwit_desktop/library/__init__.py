"""The library: every lesson and failure in one table."""
