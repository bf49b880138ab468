"""The review screen, and the actions that curate a lesson."""
