"""Adds Afterwit to an agent's own settings files, and takes it out again."""
