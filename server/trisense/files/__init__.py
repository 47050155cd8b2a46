"""Reads users' lists and tables of variants, and writes results."""
