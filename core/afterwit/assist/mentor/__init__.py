"""A private bank of the errors that one person met, and answers that draw on it."""
