"""Post-mortems, solution notes, troubleshooting pages and agent rule files."""
