"""One reader for each kind of file. A reader yields findings and never touches the store."""
