"""Frozen types and pure rules. Nothing here reads a file, the network or the time."""
