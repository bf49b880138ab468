"""The optional assistants: a solve loop, a mentor and drafts, all through Gemini."""
