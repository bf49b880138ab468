"""`doctor` and `metrics`. They look at every area, so they sit below them all."""
