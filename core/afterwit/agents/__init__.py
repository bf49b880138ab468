"""Coding agents: the MCP server, hooks, installers, and rules for AGENTS.md."""
