"""The log, its projection, and the other files of the home folder."""
