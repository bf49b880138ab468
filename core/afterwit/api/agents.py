"""Installing Afterwit into coding agents."""

from afterwit.agents.installers.service import FileChange, HarnessStatus, Installer

__all__ = ["FileChange", "HarnessStatus", "Installer"]
