"""What parsing gives, before any check against the reference; and what locating gives."""

from dataclasses import dataclass

from trisense_schema.transcript import Transcript

OK = "ok"
SYNONYMOUS = "synonymous"
STOP_GAINED = "stop_gained"
STOP_LOST = "stop_lost"
START_LOST = "start_lost"
SPLICE_SITE = "splice_site"
NONCODING = "noncoding"
REFERENCE_MISMATCH = "reference_mismatch"
AMBIGUOUS = "ambiguous"
NOT_IN_RELEASE = "not_in_release"
UNKNOWN_REFERENCE = "unknown_reference"
UNSUPPORTED = "unsupported"
INVALID = "invalid"


class RefusedError(Exception):
    """Ends the work on one input with a status and a comment. The other inputs go on."""

    def __init__(self, status: str, comment: str, transcript: Transcript | None = None) -> None:
        self.finding = Finding(status, transcript, comment)

    @classmethod
    def of(cls, finding: "Finding") -> "RefusedError":
        return cls(finding.status, finding.comment, finding.transcript)


@dataclass(slots=True)
class ProteinChange:
    position: int
    ref_aa: str
    alt_aa: str  # "?" for an unknown effect of a lost start codon


@dataclass(slots=True)
class ProteinVariant:
    names: str
    change: ProteinChange
    has_prefix: bool  # `p.` rules out the old numbering.


@dataclass(slots=True)
class CodingVariant:
    names: str
    first: int  # Negative in the 5' UTR.
    in_tail: bool  # Numbered from the stop codon, with `*`.
    offset: int  # Into an intron.
    ref: str  # "N" for a base that the notation does not give
    alt: str  # Empty for an inversion.
    claimed: ProteinChange | None


@dataclass(slots=True)
class GenomicVariant:
    contig: str
    pos: int
    ref: str  # As above.
    alts: list[str]
    assembly: str | None = None
    claimed: ProteinChange | None = None


@dataclass(slots=True)
class Alternatives:
    """One change on several transcripts, as ANNOVAR lists them."""

    variants: list[CodingVariant]


Variant = ProteinVariant | CodingVariant | GenomicVariant | Alternatives


@dataclass(slots=True)
class Finding:
    """One row of the results."""

    status: str
    transcript: Transcript | None
    comment: str = ""
    position: int = 0
    ref_aa: str = ""
    alt_aa: str = ""
    codon: str = ""  # The changed one, where the input gives bases.
    near_splice_site: bool = False
    shares_codon: bool = False
    affects: bool = True  # False where the change touches no codon and no splice site.
    true_bases: str = ""  # At a mismatch.
    gene: str | None = None  # Where there is no one transcript.

    @property
    def protein_variation(self) -> str | None:
        return f"{self.ref_aa}{self.position}{self.alt_aa}" if self.alt_aa else None

    def note(self, comment: str) -> None:
        self.comment = f"{self.comment} {comment}" if self.comment else comment
