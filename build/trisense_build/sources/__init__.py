"""Readers of the public files that Trisense is built from."""
