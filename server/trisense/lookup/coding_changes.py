"""Checks a `c.` change against the transcripts that its name may mean, and finds its locus."""

from trisense.index import Index
from trisense.lookup import effects
from trisense.lookup.genomic_changes import at_locus, in_transcript
from trisense.lookup.naming import Named
from trisense.lookup.variants import (
    AMBIGUOUS,
    INVALID,
    NONCODING,
    NOT_IN_RELEASE,
    REFERENCE_MISMATCH,
    SPLICE_SITE,
    UNSUPPORTED,
    CodingVariant,
    Finding,
    ProteinChange,
    RefusedError,
)
from trisense_schema.amino_acids import reverse_complement
from trisense_schema.genome import ORIGINS
from trisense_schema.transcript import Transcript

# The lowest position of a change, with its old and new bases on the genome's plus strand.
_Placed = tuple[int, str, str]


def locate_coding_change(index: Index, variant: CodingVariant, named: Named) -> list[Finding]:
    placed: dict[_Placed, list[Finding]] = {}
    failed = []
    for transcript in named.transcripts:
        try:
            change = _place(variant, transcript)
            finding = in_transcript(transcript, *change) or effects.outside_codons(
                transcript, transcript.splice_distance(change[0])
            )
            if variant.claimed:
                check_claim(variant.claimed, [finding])
            placed.setdefault(change, []).append(finding)
        except RefusedError as refusal:
            failed.append(refusal.finding)
    if not placed:
        return failed
    if len(placed) > 1:
        candidates = " or ".join(
            f.transcript.accession for fs in placed.values() for f in fs if f.transcript
        )
        comment = f"The position fits different sites of {candidates}. Name the transcript."
        return [Finding(AMBIGUOUS, None, comment, gene=named.transcripts[0].gene)]

    [((pos, ref, alt), findings)] = placed.items()
    chrom = named.transcripts[0].chrom
    # A transcript that the release lacks was not checked, so it may well fit too.
    if findings[0].transcript is not named.transcripts[0] and failed[0].status != NOT_IN_RELEASE:
        findings[0].note(f"It fits only this transcript, not {named.transcripts[0].accession}.")
    if chrom in ORIGINS:
        done = [finding.transcript for finding in findings]
        for other in at_locus(index, ORIGINS[chrom] + pos, ref, alt, done):
            other.note("This is the same change of the genome, in another MANE transcript.")
            findings.append(other)
    if not failed:
        return findings
    answered = [finding.transcript for finding in findings]
    return findings + [
        f for f in failed if f.status == NOT_IN_RELEASE and f.transcript not in answered
    ]


def _place(variant: CodingVariant, transcript: Transcript) -> _Placed:
    first, ref, alt = variant.first, variant.ref, variant.alt
    if first == 0:
        raise RefusedError(INVALID, "There is no base 0 in c. numbering.")
    in_codons = first > 0 and not variant.in_tail and not variant.offset
    if not transcript.coding_starts or (in_codons and not transcript.coding_sequence):
        raise RefusedError.of(effects.lacking(transcript))
    coding_length = transcript.coding_offsets[-1]
    if first > 0 and not variant.in_tail and first + (len(ref) - 1) * in_codons > coding_length:
        comment = (
            f"{transcript.accession} has only {coding_length:,} coding bases. Check the transcript."
        )
        raise RefusedError(REFERENCE_MISMATCH, comment, transcript)

    if in_codons:
        actual = transcript.coding_sequence[first - 1 : first - 1 + len(ref)]
        if not effects.agrees(ref, actual):
            comment = (
                f"The input has {ref} at c.{first}, but {transcript.accession} has {actual}. "
                "Check the transcript and its version."
            )
            raise RefusedError(REFERENCE_MISMATCH, comment, transcript)
        ref, pos = actual, transcript.genomic_position(first)
        last = transcript.genomic_position(first + len(ref) - 1) if len(ref) > 1 else pos
        if abs(last - pos) != len(ref) - 1:
            raise RefusedError(
                UNSUPPORTED, "The range spans an intron; give each base's change.", transcript
            )
    else:
        # In c. numbering, -1 comes just before 1.
        pos = transcript.along_exons(
            coding_length + first if variant.in_tail else first + (first < 0)
        )
        if variant.offset:
            beside = pos + transcript.strand * (1 if variant.offset > 0 else -1)
            pos += transcript.strand * variant.offset
            if not transcript.in_one_intron(beside, pos):
                comment = f"{transcript.accession} has no such intronic base. Check the transcript."
                raise RefusedError(REFERENCE_MISMATCH, comment, transcript)
    alt = alt or reverse_complement(ref)
    if transcript.strand > 0:
        return pos, ref, alt
    return pos - len(ref) + 1, reverse_complement(ref), reverse_complement(alt)


def check_claim(claimed: ProteinChange, findings: list[Finding]) -> None:
    """A protein change given beside a nucleotide change must be what that change does."""
    judged = [f for f in findings if f.alt_aa or f.status in (NONCODING, SPLICE_SITE)]
    for found in judged:
        same_site = (found.position, found.ref_aa) == (claimed.position, claimed.ref_aa)
        if same_site and claimed.alt_aa in (found.alt_aa, "?"):
            return
    if judged:
        found = judged[0]
        actual = (
            effects.hgvs(found.position, found.ref_aa, found.alt_aa)
            if found.alt_aa
            else "no protein change"
        )
        claim = effects.hgvs(claimed.position, claimed.ref_aa, claimed.alt_aa)
        comment = f"The input has {claim}, but its nucleotide change gives {actual}. Check both."
        raise RefusedError(REFERENCE_MISMATCH, comment, found.transcript)
