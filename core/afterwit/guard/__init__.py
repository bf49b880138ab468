"""Holds a change against the lessons."""
