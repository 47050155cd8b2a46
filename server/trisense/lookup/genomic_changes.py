"""Takes a genomic change to GRCh38, and finds what it does to each transcript there."""

from collections.abc import Container
from itertools import permutations

from trisense.index import Index
from trisense.lookup import effects
from trisense.lookup.assemblies import (
    AssemblyCheck,
    chromosome_named,
    how_to_choose,
    other_assembly,
)
from trisense.lookup.notation import INDEL
from trisense.lookup.variants import (
    INVALID,
    NONCODING,
    NOT_IN_RELEASE,
    REFERENCE_MISMATCH,
    UNKNOWN_REFERENCE,
    UNSUPPORTED,
    Finding,
    GenomicVariant,
    RefusedError,
)
from trisense_schema.amino_acids import reverse_complement
from trisense_schema.genome import (
    GRCH37,
    GRCH38,
    LENGTHS,
    MITOCHONDRIAL_ACCESSION,
    MITOCHONDRION,
    ORIGINS,
    POSITION_MASK,
    PSEUDOAUTOSOMAL,
    split_locus,
)
from trisense_schema.transcript import MANE_PLUS_CLINICAL, SPLICE_SITE_BASES, Transcript

# Each SNV's alleles, and those on the other strand.
_SNVS = {pair: tuple(map(reverse_complement, pair)) for pair in permutations("ACGT", 2)}

NO_LIFTOVER = (
    "This release has no liftover from GRCh37. Give GRCh38 positions, or use a release built "
    "from the official MANE."
)
HG19_MITOCHONDRION = (
    "hg19's chrM is not the reference mitochondrial genome, and its positions are up to 2 higher. "
    f"Write a position on {MITOCHONDRIAL_ACCESSION} as m.3460G>A or MT-3460-G-A."
)
_BETWEEN_GENES = (
    "It is outside the coding transcripts that MANE places on this chromosome. A few, such as "
    "those of SHANK3 and ABO, are placed only on patches; give their variants by c. or p."
)


def locate_genomic_change(
    index: Index, variant: GenomicVariant, check: AssemblyCheck
) -> list[list[Finding]]:
    """The findings of each allele. `check` gives the assembly to lines that name none."""
    chrom, assembly = _chromosome(variant)
    own_assembly = assembly is not None or chrom == MITOCHONDRION
    assembly = assembly or check.assembly
    pos, ref = variant.pos, variant.ref
    if chrom == MITOCHONDRION:
        if assembly == GRCH37 and variant.contig in ("M", "CHRM"):
            raise RefusedError(UNSUPPORTED, HG19_MITOCHONDRION)
        assembly = GRCH38
    if not 0 < pos <= LENGTHS[assembly][chrom]:
        length = LENGTHS[assembly][chrom]
        raise RefusedError(INVALID, f"Chromosome {chrom} runs from 1 to {length:,} in {assembly}.")
    locus, inverted = _to_grch38(index, chrom, pos, len(ref), assembly)
    if inverted:
        ref = reverse_complement(ref)

    by_allele, matches = [], None
    for alt in variant.alts:
        alt = reverse_complement(alt) if inverted and not alt.strip("ACGTN") else alt
        findings = at_locus(index, locus, ref, alt) or [_unaffecting(index, locus, ref, alt)]
        by_allele.append(findings)
        for finding in findings:
            if finding.status == REFERENCE_MISMATCH:
                matches = False
                finding.note(_advice(finding, locus, ref, alt, assembly, own_assembly))
            elif finding.alt_aa:
                matches = True
                if assembly == GRCH37:
                    finding.note(f"Lifted over to {GRCH38} {_written(locus, ref, alt)}.")
    if matches is not None and not own_assembly:
        check.count(locus, matches)
    return by_allele


def _chromosome(variant: GenomicVariant) -> tuple[str, str | None]:
    found = chromosome_named(variant.contig)
    if found is None:
        if variant.contig.startswith("NC_001807"):
            raise RefusedError(UNSUPPORTED, HG19_MITOCHONDRION)
        comment = f"{variant.contig[:40]!r} is none of the chromosomes of {GRCH38} or {GRCH37}."
        raise RefusedError(UNKNOWN_REFERENCE, comment)
    chrom, assembly = found
    if assembly and variant.assembly not in (None, assembly) and chrom != MITOCHONDRION:
        raise RefusedError(INVALID, f"{variant.contig} is on {assembly}, not {variant.assembly}.")
    return chrom, assembly or variant.assembly


def on_x(pos: int, assembly: str) -> int:
    """The locus of a position on Y; on X if it is pseudoautosomal, where MANE has those genes."""
    for first, last, first_on_x in PSEUDOAUTOSOMAL[assembly]:
        if first <= pos <= last:
            return ORIGINS["X"] + first_on_x + pos - first
    return ORIGINS["Y"] + pos


def _to_grch38(index: Index, chrom: str, pos: int, length: int, assembly: str) -> tuple[int, bool]:
    locus = on_x(pos, assembly) if chrom == "Y" else ORIGINS[chrom] + pos
    if assembly == GRCH38:
        return locus, False
    if index.liftover is None:
        raise RefusedError(NOT_IN_RELEASE, NO_LIFTOVER)
    lifted = index.liftover.lift(locus, locus + length - 1)
    if lifted is None:
        comment = (
            f"This {GRCH37} position has no one place in {GRCH38}. Give the variant by c. or p."
        )
        raise RefusedError(UNSUPPORTED, comment)
    return lifted


def at_locus(
    index: Index, locus: int, ref: str, alt: str, skip: Container[Transcript | None] = ()
) -> list[Finding]:
    """A finding for each transcript whose codons or splice sites the change touches."""
    findings = []
    for number in index.affected.overlapping(locus, locus + len(ref) - 1):
        transcript = index.transcript(number)
        if transcript not in skip and (
            finding := in_transcript(transcript, locus & POSITION_MASK, ref, alt)
        ):
            findings.append(finding)
    if len(findings) > 1:
        findings.sort(
            key=lambda f: (
                f.transcript is not None and f.transcript.mane_status == MANE_PLUS_CLINICAL
            )
        )
    return findings


def _unsupported_alleles(ref: str, alt: str) -> str:
    if alt.strip("ACGT") or ref.strip("ACGTN"):
        return (
            INDEL if "-" in (ref, alt) else "Its alleles are not plain bases, so it is not scored."
        )
    return INDEL if alt and len(alt) != len(ref) else ""


def in_transcript(transcript: Transcript, pos: int, ref: str, alt: str) -> Finding | None:
    """None if the change misses the codons and splice sites.

    Alleles are on the plus strand. An empty `alt` is an inversion.
    """
    if (ref, alt) in _SNVS and transcript.coding_sequence:
        # Nearly every input, so it goes straight to where the steps below would take it.
        base, new = (ref, alt) if transcript.strand > 0 else _SNVS[ref, alt]
        number = transcript.coding_position(pos)
        if number and transcript.coding_sequence[number - 1] == base:
            return effects.of_bases(transcript, number, new, transcript.splice_distance(pos))
    if problem := _unsupported_alleles(ref, alt):
        return Finding(UNSUPPORTED, transcript, problem)
    if not transcript.coding_starts:
        return effects.lacking(transcript)
    numbers = [transcript.coding_position(pos + offset) for offset in range(len(ref))]
    if transcript.coding_sequence:
        actual = transcript.genomic_bases(numbers)
        if actual != ref:
            if not effects.agrees(ref, actual):
                comment = (
                    f"The input has {ref}, but {GRCH38} has {actual} at {transcript.chrom}:{pos}."
                )
                return Finding(REFERENCE_MISMATCH, transcript, comment, true_bases=actual)
            ref = "".join(r if a == "N" else a for r, a in zip(ref, actual, strict=True))
    alt = alt or reverse_complement(ref)
    start, stop = effects.changed_span(ref, alt)
    if start == stop:
        return Finding(UNSUPPORTED, transcript, "The new allele is the reference: nothing changes.")

    changed = numbers[start:stop]
    distances = [transcript.splice_distance(pos + offset) for offset in range(start, stop)]
    if not all(changed):
        for distance in distances:
            if -SPLICE_SITE_BASES <= distance < 0:
                return effects.outside_codons(transcript, distance)
        if not any(changed):
            return None
    if not transcript.coding_sequence:
        return effects.lacking(transcript)
    if not all(changed):
        return Finding(
            UNSUPPORTED, transcript, "It changes bases inside and outside the coding sequence."
        )
    bases = alt[start:stop] if transcript.strand > 0 else reverse_complement(alt[start:stop])
    return effects.of_bases(transcript, min(changed), bases, min(distances))


def _unaffecting(index: Index, locus: int, ref: str, alt: str) -> Finding:
    around = index.spans.overlapping(locus, locus)
    transcript = index.transcript(around[0]) if around else None
    if problem := _unsupported_alleles(ref, alt):
        return Finding(UNSUPPORTED, transcript, problem, affects=False)
    if transcript is None:
        return Finding(NONCODING, None, _BETWEEN_GENES, affects=False)
    changed = (locus & POSITION_MASK) + (effects.changed_span(ref, alt)[0] if alt else 0)
    finding = effects.outside_codons(transcript, transcript.splice_distance(changed))
    finding.affects = False
    return finding


def _advice(
    finding: Finding, locus: int, ref: str, alt: str, assembly: str, own_assembly: bool
) -> str:
    actual = finding.true_bases
    if assembly == GRCH37 and alt in (actual, ref):
        return (
            f"The assemblies seem to have different reference alleles here. The {GRCH38} form, in "
            f"which {ref} is the variant, is {_written(locus, actual, ref)}; look that up."
        )
    if alt == actual:
        return f"The alleles may be swapped. If so, look up {_written(locus, actual, ref)}."
    if own_assembly:
        return "Check the position and the strand."
    other = other_assembly(assembly)
    return f"If the position is on {other}, give {how_to_choose(other)}."


def _written(locus: int, ref: str, alt: str) -> str:
    chrom, pos = split_locus(locus)
    return f"{chrom}-{pos}-{ref}-{alt}"
