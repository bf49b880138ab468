"""The Team screen, sharing, and sync in the background."""
