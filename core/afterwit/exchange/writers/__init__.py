"""Exports for other programs to read. The lossless one is in `archive`."""
