"""Import with a preview, export, and backups."""
