"""Annotates whole VCFs."""
