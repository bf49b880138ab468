"""Finding lessons that share a rule, or that are the same lesson."""
