"""The residue alphabet, the two human genetic codes, and what a changed codon does."""

from itertools import product

import numpy as np

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
RESIDUES = AMINO_ACIDS + "U"  # Selenocysteine occurs in proteins, but no codon changes into it.
STOP = "*"
BASES = "TCAG"
CODONS = ["".join(bases) for bases in product(BASES, repeat=3)]

THREE_LETTERS = {
    "A": "Ala", "C": "Cys", "D": "Asp", "E": "Glu", "F": "Phe", "G": "Gly", "H": "His", "I": "Ile",
    "K": "Lys", "L": "Leu", "M": "Met", "N": "Asn", "P": "Pro", "Q": "Gln", "R": "Arg", "S": "Ser",
    "T": "Thr", "V": "Val", "W": "Trp", "Y": "Tyr", "U": "Sec", STOP: "Ter",
}  # fmt: skip

# NCBI's translation tables 1 and 2.
STANDARD_CODE = dict(
    zip(CODONS, "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG", strict=True)
)
MITOCHONDRIAL_CODE = STANDARD_CODE | {"TGA": "W", "ATA": "M", "AGA": STOP, "AGG": STOP}

COMPLEMENTS = str.maketrans("ACGT", "TGCA")


def reverse_complement(bases: str) -> str:
    return bases.translate(COMPLEMENTS)[::-1]


def letter_indices(text: str, alphabet: str = RESIDUES) -> np.ndarray:
    """Each letter's place in the alphabet; other letters get the alphabet's length."""
    places = np.full(256, len(alphabet), np.uint8)
    places[list(alphabet.encode())] = range(len(alphabet))
    return places[np.frombuffer(text.encode(), np.uint8)]


def consequence(position: int, ref_aa: str, alt_aa: str) -> str:
    if alt_aa == ref_aa:
        return "synonymous"
    if position == 1:
        return "start_lost"
    if ref_aa == STOP:
        return "stop_lost"
    return "stop_gained" if alt_aa == STOP else "missense"
