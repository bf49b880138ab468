"""The one way by which text reaches Gemini."""
