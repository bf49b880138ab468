"""Runs before every open of a store, so it imports almost nothing."""

from pathlib import Path

from afterwit.store.home import Home


def staging_folder(home: Home) -> Path:
    """Where a restore prepares its files. It exists only while one is under way."""
    return home.path / ".restoring"


def finish_interrupted_restore(home: Home) -> None:
    """Completes a restore that had all its files ready, and drops one that had not."""
    if staging_folder(home).exists():
        from afterwit.store.backups.restoring import resume

        resume(home)
