"""Reads MANE's summary, GFF and FASTA files into transcripts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from trisense_build.sources.files import naming_errors, open_text, read_fasta, read_tsv
from trisense_schema.genome import ACCESSIONS, ORIGINS
from trisense_schema.transcript import Transcript

_SUMMARY_COLUMNS = (
    "NCBI_GeneID", "HGNC_ID", "symbol", "name", "RefSeq_nuc", "RefSeq_prot", "Ensembl_nuc",
    "Ensembl_prot", "MANE_status", "GRCh38_chr", "chr_start", "chr_end", "chr_strand",
)  # fmt: skip

# A second placement of a transcript, as on chromosome Y, has a suffix after the version.
_PARENT = re.compile(r"Parent=rna-([A-Z]+_\d+\.\d+)")


def read_summary(path: Path) -> list[Transcript]:
    """Every MANE transcript; a non-coding one has an empty `refseq_protein`."""
    with naming_errors(path):
        return [
            Transcript(
                gene=row["symbol"],
                gene_id=int(row["NCBI_GeneID"].removeprefix("GeneID:")),
                hgnc_id=row["HGNC_ID"] or None,
                name=row["name"],
                refseq_transcript=row["RefSeq_nuc"],
                refseq_protein=row["RefSeq_prot"],
                ensembl_transcript=row["Ensembl_nuc"] or None,
                ensembl_protein=row["Ensembl_prot"] or None,
                mane_status=row["MANE_status"],
                chrom=ACCESSIONS.get(row["GRCh38_chr"], (row["GRCh38_chr"],))[0],
                strand={"+": 1, "-": -1}[row["chr_strand"]],
                start=int(row["chr_start"]),
                end=int(row["chr_end"]),
            )
            for row in read_tsv(path, _SUMMARY_COLUMNS)
        ]


def add_gene_models(path: Path, transcripts: list[Transcript]) -> None:
    """Give each transcript the exons and CDS of the placement that the summary names."""
    ranges: dict[tuple[str, str, str], list[tuple[int, int]]] = defaultdict(list)
    with open_text(path) as gff:
        for line in gff:
            if line.startswith("#") or not line.strip():
                continue
            seqid, _, kind, start, end, _, _, _, attributes = line.split("\t")
            if kind in ("exon", "CDS") and (parent := _PARENT.search(attributes)):
                ranges[parent[1], _placement(seqid), kind].append((int(start), int(end)))
    for transcript in transcripts:
        key = (transcript.accession, _placement(transcript.chrom))
        exons, coding = sorted(ranges[*key, "exon"]), ranges[*key, "CDS"]
        if exons and coding:
            transcript.exon_starts = [start for start, _ in exons]
            transcript.exon_ends = [end for _, end in exons]
            transcript.set_coding_ranges(coding)


def _placement(name: str) -> str:
    # The summary and the GFF have different names for the same patch scaffold.
    chrom = name.removeprefix("chr")
    return chrom if chrom in ORIGINS else "patch"


def is_stand_in(gff: Path) -> bool:
    with open_text(gff) as text:
        return any("stand-in" in text.readline() for _ in range(20))


def read_sequences(path: Path) -> Iterator[tuple[str, str]]:
    for title, sequence in read_fasta(path):
        yield title.split()[0], sequence


def coding_sequence(transcript: Transcript, rna: str) -> str:
    """Cut the CDS from the RNA, where the gene model puts it."""
    exons = list(zip(transcript.exon_starts, transcript.exon_ends, strict=True))
    if transcript.strand > 0:
        first = transcript.coding_starts[0]
        leader = sum(min(end + 1, first) - start for start, end in exons if start < first)
    else:
        first = transcript.coding_ends[-1]
        leader = sum(end - max(start - 1, first) for start, end in exons if end > first)
    return rna[leader : leader + transcript.coding_offsets[-1]]


def read_replaced_transcripts(path: Path) -> Iterator[tuple[str, str, bool]]:
    """Former MANE Select accessions: each with its successor, and whether the CDS changed."""
    kinds = ("RefSeq", "Ensembl")
    columns = [f"{age}_MANE_Select_{kind}" for age in ("Old", "Current") for kind in kinds]
    for row in read_tsv(path, [*columns, "Update_Affects_CDS"]):
        for kind in kinds:
            old, current = row[f"Old_MANE_Select_{kind}"], row[f"Current_MANE_Select_{kind}"]
            if old != current:
                yield old, current, row["Update_Affects_CDS"] == "Yes"


def read_genes_left_out(path: Path) -> dict[str, str]:
    """Why MANE has no transcript for a gene, by HGNC ID."""
    return {row["HGNC_id"]: row["status"] for row in read_tsv(path, ("HGNC_id", "status"))}
