"""Runs commands in isolation, and turns the runs into evidence."""
