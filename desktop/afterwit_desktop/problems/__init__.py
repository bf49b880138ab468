"""Triage: failures grouped by cause, the worst first, and the decisions on them."""
