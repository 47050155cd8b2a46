"""Compact per-residue codes that stand in for alignments, structure and a language model."""
