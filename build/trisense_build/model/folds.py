"""Assigns genes to the ten folds, so that no score has seen its own gene's labels."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence

from trisense_schema.transcript import Transcript

FOLDS = 10


def gene_folds(proteins: Sequence[Transcript], trained: Mapping[int, int]) -> dict[int, int]:
    """The fold of each NCBI gene ID. Genes that share a protein sequence share a fold.

    `trained` has the folds of the genes whose labels a model saw. They keep those folds, and
    hand them to their twins, even in a reference that pairs genes differently.
    """
    twins = {protein.gene_id: {protein.gene_id} for protein in proteins}
    genes_of_sequence = defaultdict(list)
    for protein in proteins:
        genes_of_sequence[protein.sequence].append(protein.gene_id)
    for genes in genes_of_sequence.values():
        group = set().union(*(twins[gene] for gene in genes))
        twins.update(dict.fromkeys(group, group))
    folds = {}
    for gene, group in twins.items():
        leader = gene if gene in trained else min([g for g in group if g in trained] or group)
        folds[gene] = trained[leader] if leader in trained else _hashed_fold(leader)
    return folds


def _hashed_fold(gene_id: int) -> int:
    return int(hashlib.sha256(str(gene_id).encode()).hexdigest(), 16) % FOLDS
