"""Joins a folder of source files into one checked reference of transcripts and proteins."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from trisense_build import packaged
from trisense_build.sources import mane
from trisense_build.sources.files import find, require
from trisense_build.sources.hgnc import HgncGene, read_hgnc
from trisense_build.sources.mitochondrion import read_mitochondrion
from trisense_schema.amino_acids import RESIDUES, STOP
from trisense_schema.errors import TrisenseError
from trisense_schema.genome import ORIGINS
from trisense_schema.transcript import Transcript

_NOT_A_RESIDUE = re.compile(f"[^{RESIDUES}]")
NO_GENE_MODEL = "the reference lacks its gene model"
NOT_CHOSEN = "its gene is not among those chosen for this release"
NO_RNA = "the reference lacks its RNA sequence"
NO_PROTEIN = "the reference lacks its protein sequence"


@dataclass
class Reference:
    files: dict[str, Path]
    transcripts: list[Transcript]  # The coding ones, in genome order.
    noncoding: list[Transcript]
    hgnc: list[HgncGene]

    @property
    def proteins(self) -> list[Transcript]:
        return [transcript for transcript in self.transcripts if transcript.sequence]


def locate_files(folder: Path) -> dict[str, Path]:
    """Each input by its role. The package supplies the ones that MANE does not publish."""
    if not folder.is_dir():
        raise TrisenseError(f"The sources folder {folder} does not exist")
    files = {
        "summary": require(folder, "*.summary.txt"),
        "proteins": require(folder, "*.refseq_protein.faa"),
        "gene_models": find(folder, "*.refseq_genomic.gff"),
        "rna": find(folder, "*.refseq_rna.fna"),
        "replaced": find(folder, "*.changed_select_accessions.txt"),
        "left_out": find(folder, "*not_in_mane.txt"),
        "chain": find(folder, "GRCh37_to_GRCh38.chain") or find(folder, "hg19ToHg38.over.chain"),
    }
    for role, name in (
        ("mitochondrion", "NC_012920.1.gb*"),
        ("hgnc", "hgnc_complete_set.txt"),
        ("uniprot", "uniprot_digests.tsv"),
    ):
        files[role] = find(folder, name) or require(packaged.STARTER, name)
    return {role: path for role, path in files.items() if path}


def read_proteins(folder: Path) -> Reference:
    """The reference without nuclear gene models and coding sequences."""
    files = locate_files(folder)
    hgnc = read_hgnc(files["hgnc"])
    listed = mane.read_summary(files["summary"])
    transcripts = [transcript for transcript in listed if transcript.refseq_protein]
    sequences = dict(mane.read_sequences(files["proteins"]))
    for transcript in transcripts:
        sequence = sequences.get(transcript.refseq_protein, "").removesuffix(STOP)
        if not sequence:
            transcript.lack = NO_PROTEIN
        elif odd := _NOT_A_RESIDUE.search(sequence):
            transcript.lack = f"its protein has the unknown residue {odd[0]} at {odd.end()}"
        else:
            transcript.sequence = sequence
    if not any(transcript.sequence for transcript in transcripts):
        raise TrisenseError(f"{files['proteins']} holds none of the proteins in {files['summary']}")
    for transcript in read_mitochondrion(files["mitochondrion"], hgnc):
        _accept_coding_sequence(transcript, transcript.coding_sequence)
        transcripts.append(transcript)
    last = max(ORIGINS.values()) + 1
    transcripts.sort(key=lambda t: (ORIGINS.get(t.chrom, last), t.chrom, t.start, t.accession))
    noncoding = [transcript for transcript in listed if not transcript.refseq_protein]
    return Reference(files, transcripts, noncoding, hgnc)


def keep_genes(reference: Reference, symbols: Collection[str]) -> None:
    """Drop all other proteins. Their transcripts stay, so that look-ups can say what is missing."""
    chosen = set(symbols)
    if unknown := chosen - {protein.gene.upper() for protein in reference.proteins}:
        raise TrisenseError(
            f"The reference has no protein for {', '.join(sorted(unknown))}. "
            "--genes takes approved HGNC symbols."
        )
    for protein in reference.proteins:
        if protein.gene.upper() not in chosen:
            protein.sequence, protein.coding_sequence, protein.lack = "", "", NOT_CHOSEN


def add_nucleotides(reference: Reference) -> None:
    """Add every gene model, and each protein's coding sequence."""
    if gff := reference.files.get("gene_models"):
        mane.add_gene_models(gff, [t for t in reference.transcripts if t.refseq_transcript])
    waiting = {t.refseq_transcript: t for t in reference.proteins if t.refseq_transcript}
    for transcript in waiting.values():
        transcript.lack = NO_RNA if transcript.exon_starts else NO_GENE_MODEL
    if rna_file := reference.files.get("rna"):
        for accession, rna in mane.read_sequences(rna_file):
            if accession in waiting and waiting[accession].exon_starts:
                transcript = waiting[accession]
                _accept_coding_sequence(transcript, mane.coding_sequence(transcript, rna))


def _accept_coding_sequence(transcript: Transcript, bases: str) -> None:
    """Keep the CDS only if it gives the protein; else say why not."""
    expected = transcript.sequence + STOP
    if 0 < 3 * len(expected) - len(bases) < 3:
        bases = bases.ljust(3 * len(expected), "A")  # The poly-A tail completes the stop codon.
    problem = _translation_problem(bases, expected, transcript.genetic_code)
    transcript.coding_sequence = "" if problem else bases
    transcript.lack = problem and f"its CDS does not translate to its protein: {problem}"


def _translation_problem(bases: str, expected: str, code: dict[str, str]) -> str:
    if len(bases) != 3 * len(expected):
        return f"{len(bases)} bases for {len(expected) - 1} residues"
    for index, residue in enumerate(expected):
        codon = bases[3 * index : 3 * index + 3]
        if code.get(codon) == residue or (codon, residue) == ("TGA", "U"):
            continue
        # A codon that starts translation gives methionine, even if it is not ATG.
        near_start = sum(map(str.__eq__, codon, "ATG")) == 2 and codon in code
        if not (index == 0 and residue == "M" and near_start):
            return f"codon {index + 1} is {codon}, the residue {residue}"
    return ""


def digest(sequence: str) -> str:
    return hashlib.md5(sequence.encode(), usedforsecurity=False).hexdigest()
