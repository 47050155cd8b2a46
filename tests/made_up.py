"""A made-up reference in MANE's formats, with every odd kind of transcript that MANE has."""

import gzip
import random
from dataclasses import dataclass

from Bio.Seq import Seq

from trisense_schema.genome import ACCESSIONS, GRCH37, GRCH38, LENGTHS

PREFIX = "MANE.GRCh38.v1.5"
LEADER, TRAILER, INTRON = 30, 20, 100
_SENSE = [
    a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT" if Seq(a + b + c).translate() != "*"
]
_ACCESSION_OF = {
    chrom: name for name, (chrom, assembly) in ACCESSIONS.items() if assembly == GRCH38
}


@dataclass
class Gene:
    symbol: str
    number: int
    chrom: str
    start: int
    strand: str = "+"
    first_codon: str = "ATG"
    selenocysteine_at: int = 0
    stop: str = "TAA"
    wrong_protein: bool = False

    def __post_init__(self):
        codons = [self.first_codon, *random.Random(self.number).choices(_SENSE, k=59)]
        residues = ["M", *str(Seq("".join(codons[1:])).translate())]
        if self.selenocysteine_at:
            codons[self.selenocysteine_at - 1], residues[self.selenocysteine_at - 1] = "TGA", "U"
        if self.wrong_protein:
            residues[9] = "W" if residues[9] != "W" else "A"
        self.cds, self.protein = "".join(codons) + self.stop, "".join(residues)
        self.rna = "C" * LEADER + self.cds + "G" * (TRAILER if len(self.stop) == 3 else 0)
        self.transcript, self.accession = f"NM_9{self.number:05}.2", f"NP_9{self.number:05}.1"
        # Introns follow c.-11, c.40 (inside a codon) and c.90.
        cuts = (LEADER - 10, LEADER + 40, LEADER + 90)
        steps = [at + INTRON * sum(at >= cut for cut in cuts) for at in range(len(self.rna))]
        self.end = self.start + steps[-1]
        self.positions = [self.start + s if self.strand == "+" else self.end - s for s in steps]

    def pos(self, coding_position):
        return self.positions[LEADER + coding_position - 1]

    def on_genome(self, bases):
        return bases if self.strand == "+" else str(Seq(bases).reverse_complement())

    def gff(self, seqid, suffix=""):
        coding = self.positions[LEADER : LEADER + len(self.cds)]
        for kind, positions in (("exon", self.positions), ("CDS", coding)):
            starts = sorted(p for p in positions if p - 1 not in positions)
            ends = sorted(p for p in positions if p + 1 not in positions)
            for start, end in zip(starts, ends, strict=True):
                tags = f"ID=x;Parent=rna-{self.transcript}{suffix};gene={self.symbol}"
                yield f"{seqid}\tBestRefSeq\t{kind}\t{start}\t{end}\t.\t{self.strand}\t.\t{tags}"


GENES = {
    gene.symbol: gene
    for gene in (
        Gene("PLUS", 1, "1", 100_000),
        Gene("MINUS", 2, "1", 200_000, "-"),
        Gene("SELENO", 3, "2", 100_000, "-", selenocysteine_at=20),
        Gene("CTGSTART", 4, "2", 200_000, first_codon="CTG"),
        Gene("POLYA", 5, "3", 100_000, "-", stop="T"),
        Gene("WRONG", 6, "3", 200_000, wrong_protein=True),
        Gene("PAR", 7, "X", 155_800_000),
        Gene("PATCHED", 8, "NW_009646201.1", 1_000),
        Gene("ABSENT", 9, "4", 100_000),
        Gene("OVERLAP", 10, "1", 100_350, "-"),
    )
}
# GRCh37 chromosome 1 lies 5,000 lower up to a gap, and chromosome 2's block is inverted.
SHIFT, MIRROR = 5_000, 400_001


def write_reference(folder, genes=None, prefix=PREFIX):
    genes = genes or list(GENES.values())
    summary = [
        "#NCBI_GeneID\tEnsembl_Gene\tHGNC_ID\tsymbol\tname\tRefSeq_nuc\tRefSeq_prot\tEnsembl_nuc\t"
        "Ensembl_prot\tMANE_status\tGRCh38_chr\tchr_start\tchr_end\tchr_strand",
        "GeneID:6023\tENSG1.1\tHGNC:10031\tRMRP\tan RNA\tNR_003051.4\t\tENST1.1\t\tMANE Select\t"
        "NC_000009.12\t35657750\t35658019\t-",
    ]
    gff = ["##gff-version 3"]
    for g in genes:
        summary.append(
            f"GeneID:9{g.number:08}\tENSG9{g.number}.1\t\t{g.symbol}\tmade up\t{g.transcript}\t"
            f"{g.accession}\tENST9{g.number}.1\tENSP9{g.number}.1\tMANE Select\t"
            f"{_ACCESSION_OF.get(g.chrom, g.chrom)}\t{g.start}\t{g.end}\t{g.strand}"
        )
        gff += g.gff("chr9_KN196479v1_fix" if "_" in g.chrom else f"chr{g.chrom}")
    gff += Gene("PAR", 7, "Y", 56_986_520).gff("chrY", "-2")
    old, new = LENGTHS[GRCH37], LENGTHS[GRCH38]
    files = {
        f"{prefix}.summary.txt.gz": summary,
        f"{prefix}.refseq_genomic.gff.gz": gff,
        f"{prefix}.refseq_protein.faa.gz": [
            f">{g.accession} made up\n{g.protein}" for g in genes if g.symbol != "ABSENT"
        ],
        f"{prefix}.refseq_rna.fna.gz": [f">{g.transcript} made up\n{g.rna}" for g in genes],
        f"{prefix}.protein_coding_genes_not_in_mane.txt.gz": [
            "#GeneID\tHGNC_id\tgene_symbol\tstatus",
            "574\tHGNC:942\tBAGE\tgene not on assembled chromosomes",
        ],
        f"{prefix}.changed_select_accessions.txt.gz": [
            "#Current_MANE_Select_RefSeq\tCurrent_MANE_Select_Ensembl\tOld_MANE_Select_RefSeq\t"
            "Old_MANE_Select_Ensembl\tUpdate_Affects_CDS",
            "NM_900002.2\tENST92.1\tNM_900002.1\tENST92.1\tYes",
            "NM_900001.2\tENST91.1\tNM_800001.1\tENST91.1\tYes",
        ],
        "GRCh37_to_GRCh38.chain.gz": [
            f"chain 1 1 {old['1']} + 0 300000 1 {new['1']} + {SHIFT} {300000 + SHIFT} 1",
            "150000\t1000\t1000\n149000\n",
            f"chain 1 2 {old['2']} + 0 400000 2 {new['2']} - {new['2'] - 400000} {new['2']} 2",
            "400000\n",
        ],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        (folder / name).write_bytes(gzip.compress(("\n".join(lines) + "\n").encode(), mtime=0))
    return folder
