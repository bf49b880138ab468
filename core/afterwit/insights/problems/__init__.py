"""Failures grouped by cause, and what people decide about the groups."""
