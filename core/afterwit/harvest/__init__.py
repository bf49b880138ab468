"""Lessons from the commits of a repository that fix a bug and test it."""
