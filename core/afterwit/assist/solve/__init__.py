"""Ask for a change, run it in the sandbox, and learn from what failed."""
