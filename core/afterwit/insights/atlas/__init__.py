"""The graph's map: which area each record is in, what that is called, and where it lies."""
