"""A coding transcript, with the mapping between its genomic and its coding coordinates."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

from trisense_schema.amino_acids import COMPLEMENTS, MITOCHONDRIAL_CODE, STANDARD_CODE, STOP
from trisense_schema.genome import MITOCHONDRION

MANE_SELECT, MANE_PLUS_CLINICAL = "MANE Select", "MANE Plus Clinical"
SPLICE_SITE_BASES = 2  # At each end of an intron.


@dataclass(slots=True, eq=False)
class Transcript:
    """Genomic positions are 1-based on GRCh38. What the reference lacks is empty."""

    gene: str
    gene_id: int
    hgnc_id: str | None
    name: str
    refseq_transcript: str | None  # Mitochondrial proteins have none.
    refseq_protein: str
    ensembl_transcript: str | None
    ensembl_protein: str | None
    mane_status: str | None
    chrom: str  # A scaffold's accession for transcripts that MANE places on a patch.
    strand: int
    start: int
    end: int
    # Inclusive ranges in genome order, whichever the strand. Coding ones hold the stop codon.
    exon_starts: list[int] = field(default_factory=list)
    exon_ends: list[int] = field(default_factory=list)
    coding_starts: list[int] = field(default_factory=list)
    coding_ends: list[int] = field(default_factory=list)
    # Coding bases to the left of each coding range, and then their total.
    coding_offsets: list[int] = field(default_factory=list)
    sequence: str = ""
    coding_sequence: str = ""
    lack: str = ""  # Why there is no sequence, or else why there is no coding sequence.
    first_site: int = -1  # Where its residues start in a release's arrays.

    @property
    def genetic_code(self) -> dict[str, str]:
        return MITOCHONDRIAL_CODE if self.chrom == MITOCHONDRION else STANDARD_CODE

    @property
    def accession(self) -> str:
        return self.refseq_transcript or self.refseq_protein

    def set_coding_ranges(self, ranges: list[tuple[int, int]]) -> None:
        self.coding_starts, self.coding_ends, self.coding_offsets = [], [], [0]
        for start, end in sorted(ranges):
            self.coding_starts.append(start)
            self.coding_ends.append(end)
            self.coding_offsets.append(self.coding_offsets[-1] + end - start + 1)

    def residue(self, position: int) -> str:
        """The residue at a position, the stop just past the last one, and nothing elsewhere."""
        if 0 < position <= len(self.sequence):
            return self.sequence[position - 1]
        return STOP if position == len(self.sequence) + 1 else ""

    def coding_position(self, pos: int) -> int:
        """The `c.` number of a genomic position, or 0 outside the coding sequence."""
        index = bisect_right(self.coding_starts, pos) - 1
        if index < 0 or pos > self.coding_ends[index]:
            return 0
        from_left = self.coding_offsets[index] + pos - self.coding_starts[index]
        return from_left + 1 if self.strand > 0 else self.coding_offsets[-1] - from_left

    def genomic_position(self, coding_position: int) -> int:
        """The genomic position of a `c.` number, or 0 outside the coding sequence."""
        length = self.coding_offsets[-1]
        if not 0 < coding_position <= length:
            return 0
        from_left = coding_position - 1 if self.strand > 0 else length - coding_position
        index = bisect_right(self.coding_offsets, from_left) - 1
        return self.coding_starts[index] + from_left - self.coding_offsets[index]

    def splice_distance(self, pos: int) -> int:
        """Bases to the nearest splice junction, counting the base itself.

        Positive in an exon, negative in an intron, and 0 where there is no junction to count from.
        """
        if not self.exon_starts or not self.exon_starts[0] <= pos <= self.exon_ends[-1]:
            return 0
        index = bisect_left(self.exon_ends, pos)
        left, right = pos - self.exon_starts[index], self.exon_ends[index] - pos
        if left < 0:
            return max(left, self.exon_ends[index - 1] - pos)
        if index == len(self.exon_ends) - 1:
            return left + 1 if index else 0
        return min(left, right) + 1 if index else right + 1

    def along_exons(self, number: int) -> int:
        """The genomic position of a base of the RNA, counting 1 for the A of the start codon.

        Before the first exon and past the last, the count goes on along the genome.
        """
        start = self.coding_starts[0] if self.strand > 0 else self.coding_ends[-1]
        steps = (number - 1) * self.strand
        index, pos = bisect_left(self.exon_ends, start), start + steps
        while steps > 0 and pos > self.exon_ends[index] and index + 1 < len(self.exon_ends):
            pos += self.exon_starts[index + 1] - self.exon_ends[index] - 1
            index += 1
        while steps < 0 and pos < self.exon_starts[index] and index > 0:
            pos -= self.exon_starts[index] - self.exon_ends[index - 1] - 1
            index -= 1
        return pos

    def in_one_intron(self, first: int, second: int) -> bool:
        same = bisect_left(self.exon_ends, first) == bisect_left(self.exon_ends, second)
        return same and self.splice_distance(first) < 0 and self.splice_distance(second) < 0

    def genomic_bases(self, coding_positions: list[int]) -> str:
        """The plus strand's base at each `c.` number, and N for a 0."""
        bases = "".join([self.coding_sequence[n - 1] if n else "N" for n in coding_positions])
        return bases if self.strand > 0 else bases.translate(COMPLEMENTS)

    def changed_codon(self, coding_position: int, bases: str) -> str:
        """The codon once `bases`, which all lie in it, replace those from a `c.` number on."""
        start = coding_position - 1 - (offset := (coding_position - 1) % 3)
        codon = self.coding_sequence[start : start + 3]
        return codon[:offset] + bases + codon[offset + len(bases) :]
