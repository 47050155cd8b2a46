"""What the `snvs` view is stored as: each coding base with a context, and each context's changes.

A context is all that decides what changing a base does: genetic code, strand, the codon's role,
the codon, and the base's place in it.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pyarrow as pa

from trisense_schema.amino_acids import (
    BASES,
    CODONS,
    MITOCHONDRIAL_CODE,
    STANDARD_CODE,
    consequence,
    letter_indices,
    reverse_complement,
)
from trisense_schema.genome import MITOCHONDRION
from trisense_schema.transcript import Transcript

# Each role's protein position, and the residue that it gives whatever the codon.
_ROLES = ((2, ""), (2, "U"), (1, "M"), (1, ""))
_PLAIN, _SELENOCYSTEINE, _START, _START_WITHOUT_METHIONINE = range(len(_ROLES))


def base_changes() -> pa.Table:
    contexts = product((STANDARD_CODE, MITOCHONDRIAL_CODE), (False, True), _ROLES, CODONS, range(3))
    rows = []
    for context, (code, minus, (position, residue), codon, offset) in enumerate(contexts):
        on_genome = reverse_complement if minus else str
        ref_aa = residue or code[codon]
        for base in BASES.replace(codon[offset], ""):
            alt_aa = code[codon[:offset] + base + codon[offset + 1 :]]
            rows.append(
                {
                    "context": context,
                    "ref": on_genome(codon[offset]),
                    "alt": on_genome(base),
                    "ref_aa": ref_aa,
                    "alt_aa": alt_aa,
                    "consequence": consequence(position, ref_aa, alt_aa),
                }
            )
    return pa.Table.from_pylist(rows)


def coding_bases(proteins: Sequence[Transcript], first_protein: int) -> pa.Table:
    parts = [
        _of_protein(protein, protein_id)
        for protein_id, protein in enumerate(proteins, first_protein)
        if protein.coding_sequence
    ]
    columns = np.hstack([np.empty((4, 0), np.int32), *parts], dtype=np.int32)
    return pa.table(list(columns), names=["protein_id", "pos", "cds_position", "context"])


def _of_protein(protein: Transcript, protein_id: int) -> np.ndarray:
    bases = letter_indices(protein.coding_sequence, BASES).astype(np.int32)
    codons = bases[0::3] * 16 + bases[1::3] * 4 + bases[2::3]
    roles = np.where(letter_indices(protein.sequence + "*", "U") == 0, _SELENOCYSTEINE, _PLAIN)
    roles[0] = _START if protein.sequence[0] == "M" else _START_WITHOUT_METHIONINE
    kind = 2 * (protein.chrom == MITOCHONDRION) + (protein.strand < 0)
    contexts = 3 * ((kind * len(_ROLES) + roles) * 64 + codons)[:, None] + np.arange(3)
    # Bases that the poly-A tail adds to a stop codon are not in the genome.
    length = protein.coding_offsets[-1]
    shifts = np.subtract(protein.coding_starts, protein.coding_offsets[:-1])
    pos = np.arange(length) + shifts.repeat(np.diff(protein.coding_offsets))
    numbers = np.arange(1, length + 1)[:: protein.strand]
    return np.stack([np.full(length, protein_id), pos, numbers, contexts.ravel()[numbers - 1]])
