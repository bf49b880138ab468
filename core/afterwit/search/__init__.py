"""Finding lessons and failures: by error, by words, by meaning, and by graph and time."""
