"""Writes and verifies releases."""
