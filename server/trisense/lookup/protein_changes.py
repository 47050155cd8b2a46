"""Checks a protein change against the proteins that its name may mean."""

from trisense.lookup import effects
from trisense.lookup.naming import Named
from trisense.lookup.old_numbering import OFFSETS
from trisense.lookup.variants import (
    AMBIGUOUS,
    REFERENCE_MISMATCH,
    Finding,
    ProteinChange,
    ProteinVariant,
)
from trisense_schema.amino_acids import THREE_LETTERS
from trisense_schema.transcript import MANE_SELECT, Transcript


def locate_protein_change(variant: ProteinVariant, named: Named) -> list[Finding]:
    change, select = variant.change, named.transcripts[0]
    position = change.position
    fitting = [t for t in named.transcripts if t.sequence and t.residue(position) == change.ref_aa]
    missing = [effects.lacking(t) for t in named.transcripts if not t.sequence]
    if len(missing) == len(named.transcripts):
        return missing
    shifted = _old_numbering(select, change)
    if not fitting:
        return [_mismatch(variant, named, shifted), *missing]

    readings = [(t, position) for t in fitting]
    if shifted and named.by_gene and not variant.has_prefix:
        readings.insert(0, (select, shifted))
    elif len(fitting) == 1 or _same_codon(fitting, position):
        findings = [effects.of_residue(t, position, change.ref_aa, change.alt_aa) for t in fitting]
        if (
            named.by_gene
            and select not in fitting
            and select.mane_status == MANE_SELECT
            and select.sequence
        ):
            findings[0].note(
                f"It fits only this MANE Plus Clinical protein, not {select.refseq_protein}."
            )
        return findings + missing
    candidates = " or ".join(
        _written(t, at, change) + (" (by the old numbering)" if at != position else "")
        for t, at in readings
    )
    return [
        Finding(
            AMBIGUOUS,
            None,
            f"It may mean {candidates}. Give the one that you mean.",
            gene=select.gene,
        )
    ]


def _old_numbering(select: Transcript, change: ProteinChange) -> int:
    """The position that the old numbering gives, if the residue fits there; else 0."""
    offset = OFFSETS.get(select.gene)
    fits = offset and select.sequence and select.residue(change.position + offset) == change.ref_aa
    return change.position + offset if offset and fits else 0


def _same_codon(isoforms: list[Transcript], position: int) -> bool:
    if all(isoform.coding_starts for isoform in isoforms):
        bases = range(3 * position - 2, 3 * position + 1)
        return len({tuple(map(isoform.genomic_position, bases)) for isoform in isoforms}) == 1
    # Without gene models, only a long shared start shows that the exons are the same.
    return len({isoform.sequence[: max(position, 20)] for isoform in isoforms}) == 1


def _written(transcript: Transcript, position: int, change: ProteinChange) -> str:
    return f"{transcript.refseq_protein}:{effects.hgvs(position, change.ref_aa, change.alt_aa)}"


def _mismatch(variant: ProteinVariant, named: Named, shifted: int) -> Finding:
    change = variant.change
    present = [t for t in named.transcripts if t.sequence]
    truths = " and ".join(
        f"{t.refseq_protein} has {THREE_LETTERS[residue]} ({residue})"
        if (residue := t.residue(change.position))
        else f"{t.refseq_protein} has only {len(t.sequence):,} residues"
        for t in present
    )
    claim = f"The input has {THREE_LETTERS[change.ref_aa]} ({change.ref_aa}) at {change.position}"
    finding = Finding(REFERENCE_MISMATCH, present[0], f"{claim}, but {truths}.")
    base = present[0].coding_sequence[change.position - 1 : change.position]
    if shifted:
        finding.note(
            "In the old numbering from the mature protein it is "
            f"{_written(present[0], shifted, change)}."
        )
    elif not variant.has_prefix and base == change.ref_aa and change.alt_aa in "ACGT":
        finding.note(
            f"If these are bases, write {present[0].accession}:"
            f"c.{change.position}{base}>{change.alt_aa}."
        )
    else:
        finding.note("Check which isoform the numbering is from.")
    return finding
