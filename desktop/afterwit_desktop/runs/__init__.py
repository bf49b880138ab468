"""Running checks, editing them, and the history of runs."""
