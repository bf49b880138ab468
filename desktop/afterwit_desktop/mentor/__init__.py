"""The Mentor screen, Gemini’s settings, and drafting a lesson from a log."""
