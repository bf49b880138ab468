"""The command line. A command parses its arguments, calls `Memory` and prints."""
