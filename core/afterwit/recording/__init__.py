"""`remember`: from a reported case to a lesson, or to the reason why it is none."""
