"""What a located change does to one transcript, as a finding with its comment."""

from trisense.lookup.variants import (
    NONCODING,
    NOT_IN_RELEASE,
    OK,
    SPLICE_SITE,
    START_LOST,
    STOP_GAINED,
    STOP_LOST,
    SYNONYMOUS,
    UNSUPPORTED,
    Finding,
)
from trisense_schema.amino_acids import THREE_LETTERS, consequence
from trisense_schema.transcript import SPLICE_SITE_BASES, Transcript

_NEAR_SPLICE_SITE = 3
_SPLICING = (
    f"It is within {_NEAR_SPLICE_SITE} bases of a splice site. The score does not judge splicing, "
    "and gives no benign evidence here."
)
_SELENOCYSTEINE = "The model cannot judge the loss of a selenocysteine, which is usually catalytic."
_ONLY_MISSENSE = "Trisense scores missense changes only"
_COMMENTS = {
    OK: "",
    SYNONYMOUS: f"The amino acid stays the same. {_ONLY_MISSENSE}.",
    START_LOST: f"It changes the start codon. {_ONLY_MISSENSE}; assess it as a loss of function.",
    STOP_GAINED: f"It makes a stop codon. {_ONLY_MISSENSE}; assess it as a loss of function.",
    STOP_LOST: f"It removes the stop codon, which extends the protein. {_ONLY_MISSENSE}.",
}


def hgvs(position: int, ref_aa: str, alt_aa: str) -> str:
    alt = "=" if alt_aa == ref_aa else THREE_LETTERS.get(alt_aa, alt_aa)
    return f"p.{THREE_LETTERS[ref_aa]}{position}{alt}"


def of_residue(transcript: Transcript, position: int, ref_aa: str, alt_aa: str) -> Finding:
    status = consequence(position, ref_aa, alt_aa)
    if status == "missense":
        if alt_aa == "U":
            return Finding(UNSUPPORTED, transcript, "Changes into selenocysteine are not scored.")
        if ref_aa == "U":
            return Finding(OK, transcript, _SELENOCYSTEINE, position, ref_aa, alt_aa)
        status = OK
    return Finding(status, transcript, _COMMENTS[status], position, ref_aa, alt_aa)


def of_bases(transcript: Transcript, first: int, bases: str, splice_distance: int) -> Finding:
    """`bases` replace those from `c.first` on, and differ from them at both ends."""
    offset = (first - 1) % 3
    if offset + len(bases) > 3:
        return Finding(UNSUPPORTED, transcript, _several_codons(transcript, first, bases))
    codon = transcript.changed_codon(first, bases)
    position = (first + 2) // 3
    finding = of_residue(
        transcript, position, transcript.residue(position), transcript.genetic_code[codon]
    )
    finding.codon = codon
    if 0 < splice_distance <= _NEAR_SPLICE_SITE:
        finding.near_splice_site = True
        finding.note(_SPLICING)
    return finding


def _several_codons(transcript: Transcript, first: int, bases: str) -> str:
    start, stop = (first + 2) // 3, (first + len(bases) + 1) // 3
    return (
        f"It changes codons {start} to {stop} of {transcript.accession}. Trisense scores one "
        "residue at a time; look up each codon's change by itself."
    )


def outside_codons(transcript: Transcript, splice_distance: int) -> Finding:
    if -SPLICE_SITE_BASES <= splice_distance < 0:
        comment = f"It is in a splice site. {_ONLY_MISSENSE}; assess it with a splicing predictor."
        return Finding(SPLICE_SITE, transcript, comment, near_splice_site=True)
    place = "an intron" if splice_distance < 0 else "an untranslated or flanking region"
    finding = Finding(
        NONCODING, transcript, f"It is in {place} of {transcript.accession}. {_ONLY_MISSENSE}."
    )
    if (
        splice_distance
        and -SPLICE_SITE_BASES - _NEAR_SPLICE_SITE <= splice_distance <= _NEAR_SPLICE_SITE
    ):
        finding.note(_SPLICING)
    return finding


def lacking(transcript: Transcript) -> Finding:
    if transcript.sequence:
        comment = (
            f"This release has no nucleotide look-ups for {transcript.accession}: "
            f"{transcript.lack}. "
            f"Look the variant up as a change of the protein {transcript.refseq_protein}."
        )
    else:
        comment = (
            f"This release has no predictions for {transcript.refseq_protein}: {transcript.lack}. "
            "Use a release built from the whole official MANE."
        )
    return Finding(NOT_IN_RELEASE, transcript, comment)


def changed_span(ref: str, alt: str) -> tuple[int, int]:
    """Where two alleles of one length first and last differ, as a slice; empty if nowhere."""
    start, stop = 0, len(ref)
    while start < stop and ref[start] == alt[start]:
        start += 1
    while start < stop and ref[stop - 1] == alt[stop - 1]:
        stop -= 1
    return start, stop


def agrees(claimed: str, actual: str) -> bool:
    """An N on either side is a base that is not known."""
    return claimed == actual or (
        len(claimed) == len(actual)
        and all(a == b or "N" in (a, b) for a, b in zip(claimed, actual, strict=True))
    )
