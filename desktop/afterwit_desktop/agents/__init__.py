"""The settings page that connects coding agents."""
