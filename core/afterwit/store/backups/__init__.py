"""Copies of everything in the home folder that cannot be made again."""
