"""Matching guards against code, and their proof. The matching runs in a child process."""
