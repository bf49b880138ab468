"""Guards in the window: on a lesson's page, in the editor, and under review."""
