"""Import and export: files become records, and records become files."""
