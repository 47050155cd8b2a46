"""The small tables of a release: `proteins`, `genes` and `excluded`."""

from collections.abc import Sequence

import pyarrow as pa

from trisense_build.sources import mane
from trisense_build.sources.reference import Reference, digest
from trisense_schema.transcript import Transcript

NONCODING = "its MANE transcript is non-coding"


def small_tables(reference: Reference, folds: dict[int, int]) -> dict[str, pa.Table]:
    proteins = reference.proteins
    genes: dict[str, dict[str, object]] = {
        protein.gene: {
            "gene": protein.gene,
            "ncbi_gene_id": protein.gene_id,
            "hgnc_id": protein.hgnc_id,
            "name": protein.name,
            "chrom": protein.chrom,
            "fold": folds[protein.gene_id],
        }
        for protein in proteins
    }
    return {
        "proteins": _table([_protein_row(protein) for protein in proteins]),
        "genes": _table(list(genes.values())),
        "excluded": _excluded(reference),
    }


def _protein_row(protein: Transcript) -> dict[str, object]:
    return {
        "gene": protein.gene,
        "refseq_protein": protein.refseq_protein,
        "refseq_transcript": protein.refseq_transcript,
        "ensembl_protein": protein.ensembl_protein,
        "ensembl_transcript": protein.ensembl_transcript,
        "mane_status": protein.mane_status,
        "chrom": protein.chrom,
        "strand": "+" if protein.strand > 0 else "-",
        "chrom_start": protein.start,
        "chrom_end": protein.end,
        "length": len(protein.sequence),
        "nucleotide_lookups": bool(protein.coding_sequence),
        "no_nucleotides_reason": protein.lack or None,
        "sequence_md5": digest(protein.sequence),
        "sequence": protein.sequence,
    }


def _table(rows: Sequence[dict[str, object]]) -> pa.Table:
    """A column that is null throughout, as in a small release, is still one of text."""
    table = pa.Table.from_pylist(rows)
    fields = [f.with_type(pa.string()) if pa.types.is_null(f.type) else f for f in table.schema]
    return table.cast(pa.schema(fields))


def genes_outside_mane(reference: Reference) -> dict[str, str]:
    """Why each protein-coding HGNC gene has no MANE transcript, by HGNC ID."""
    in_mane = {t.hgnc_id for t in (*reference.transcripts, *reference.noncoding)}
    path = reference.files.get("left_out")
    stated = mane.read_genes_left_out(path) if path else {}
    return {
        gene.hgnc_id: "it is not in MANE"
        + (f": {stated[gene.hgnc_id]}" if gene.hgnc_id in stated else "")
        for gene in reference.hgnc
        if gene.hgnc_id not in in_mane and (gene.protein_coding or gene.hgnc_id in stated)
    }


def _excluded(reference: Reference) -> pa.Table:
    outside = genes_outside_mane(reference)
    rows = [
        *(
            (t.gene, t.hgnc_id, t.refseq_transcript, t.refseq_protein, t.lack)
            for t in reference.transcripts
            if not t.sequence
        ),
        *((t.gene, t.hgnc_id, t.refseq_transcript, None, NONCODING) for t in reference.noncoding),
        *(
            (gene.symbol, gene.hgnc_id, None, None, outside[gene.hgnc_id])
            for gene in reference.hgnc
            if gene.hgnc_id in outside
        ),
    ]
    names = ("gene", "hgnc_id", "refseq_transcript", "refseq_protein", "reason")
    schema = pa.schema([(name, pa.string()) for name in names])
    return pa.Table.from_pylist([dict(zip(names, row, strict=True)) for row in rows], schema)
