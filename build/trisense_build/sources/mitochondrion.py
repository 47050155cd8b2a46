"""Reads the 13 proteins of the mitochondrial genome from its GenBank record."""

from pathlib import Path

from Bio import SeqIO

from trisense_build.sources.files import open_text
from trisense_build.sources.hgnc import HgncGene
from trisense_schema.errors import TrisenseError
from trisense_schema.genome import MITOCHONDRIAL_ACCESSION, MITOCHONDRION
from trisense_schema.transcript import Transcript

# GenBank's name, with HGNC's symbol and NCBI's gene ID.
_GENES = {
    "ND1": ("MT-ND1", 4535), "ND2": ("MT-ND2", 4536), "ND3": ("MT-ND3", 4537),
    "ND4": ("MT-ND4", 4538), "ND4L": ("MT-ND4L", 4539), "ND5": ("MT-ND5", 4540),
    "ND6": ("MT-ND6", 4541), "COX1": ("MT-CO1", 4512), "COX2": ("MT-CO2", 4513),
    "COX3": ("MT-CO3", 4514), "ATP6": ("MT-ATP6", 4508), "ATP8": ("MT-ATP8", 4509),
    "CYTB": ("MT-CYB", 4519),
}  # fmt: skip


def read_mitochondrion(path: Path, hgnc: list[HgncGene]) -> list[Transcript]:
    by_symbol = {gene.symbol: gene for gene in hgnc}
    with open_text(path) as text:
        record = SeqIO.read(text, "genbank")
        if record.id != MITOCHONDRIAL_ACCESSION:
            raise TrisenseError(f"{path} holds {record.id}, not {MITOCHONDRIAL_ACCESSION}")
        transcripts = []
        for feature in record.features:
            if feature.type != "CDS":
                continue
            qualifiers = feature.qualifiers
            symbol, gene_id = _GENES[qualifiers["gene"][0]]
            start, end = int(feature.location.start) + 1, int(feature.location.end)
            transcript = Transcript(
                gene=symbol,
                gene_id=gene_id,
                hgnc_id=by_symbol[symbol].hgnc_id if symbol in by_symbol else None,
                name=by_symbol[symbol].name if symbol in by_symbol else symbol,
                refseq_transcript=None,
                refseq_protein=qualifiers["protein_id"][0],
                ensembl_transcript=None,
                ensembl_protein=None,
                mane_status=None,
                chrom=MITOCHONDRION,
                strand=feature.location.strand,
                start=start,
                end=end,
                exon_starts=[start],
                exon_ends=[end],
                sequence=qualifiers["translation"][0],
                coding_sequence=str(feature.extract(record.seq)),
            )
            transcript.set_coding_ranges([(start, end)])
            transcripts.append(transcript)
        return transcripts
