"""Widgets that screens share, and the one way to work off the UI thread."""
