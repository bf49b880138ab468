"""One record: its page, its actions, and the form that records a failure."""
