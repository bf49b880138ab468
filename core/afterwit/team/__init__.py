"""Membership, sharing and sync through a FalkorDB server."""
