"""Range queries: a stretch of a protein, or the coding SNVs of a stretch of the genome."""

import re
from typing import NamedTuple

import numpy as np

from trisense.index import Index
from trisense.lookup import effects
from trisense.lookup.assemblies import chromosome_named
from trisense.lookup.genomic_changes import in_transcript, on_x
from trisense.lookup.naming import resolve_names
from trisense.lookup.variants import Finding, RefusedError
from trisense.results import Columns, prediction_columns, result_columns, texts
from trisense_schema.amino_acids import AMINO_ACIDS, RESIDUES, letter_indices
from trisense_schema.errors import NotFoundError, TrisenseError
from trisense_schema.genome import (
    GRCH37,
    GRCH38,
    MITOCHONDRION,
    ORIGINS,
    POSITION_MASK,
    PSEUDOAUTOSOMAL,
)
from trisense_schema.transcript import Transcript

_REGION = re.compile(r"([\w.]{1,20}):(\d[\d,]{0,12})(?:(?:-|\.\.)(\d[\d,]{0,12}))?", re.ASCII)
_LETTERS = np.array(list(RESIDUES), object)


class Page(NamedTuple):
    columns: Columns
    next_start: int | None  # Where the rest begins, if a limit cut the answer.
    comments: str = ""


def protein_range(
    index: Index, name: str, start: int | None, end: int | None, most_residues: int | None = None
) -> Page:
    """A gene means its MANE Select protein."""
    try:
        [protein, *_], _, comment = resolve_names(index, name[:200].upper())
    except RefusedError as refusal:
        raise NotFoundError(refusal.finding.comment) from None
    if not protein.sequence:
        raise NotFoundError(effects.lacking(protein).comment)
    length = len(protein.sequence)
    start, end = 1 if start is None else start, length if end is None else end
    if not 1 <= start <= min(end, length):
        raise TrisenseError(
            f"start must be from 1 to end, and {protein.refseq_protein} has {length:,} residues"
        )
    end = min(end, length)
    last = min(end, start + most_residues - 1) if most_residues else end
    refs = letter_indices(protein.sequence[start - 1 : last])
    offsets, alts = np.nonzero(refs[:, None] != np.arange(len(AMINO_ACIDS)))
    sites = protein.first_site + start - 1 + offsets
    columns = {
        "gene": texts([protein.gene]).repeat(len(sites)),
        "refseq_protein": texts([protein.refseq_protein]).repeat(len(sites)),
        "position": start + offsets,
        "ref_aa": _LETTERS[refs[offsets]],
        "alt_aa": _LETTERS[alts],
        **prediction_columns(index, sites, alts, protein.chrom == MITOCHONDRION),
    }
    return Page(columns, last + 1 if last < end else None, comment)


def region_snvs(index: Index, region: str, most_bases: int | None = None) -> Page:
    """Every change of every coding base, and one row for each transcript that the release lacks."""
    chrom, start, end = _parse_region(region)
    # Each piece: its first and last position as asked for, and how far from there its loci lie.
    pieces = [(start, end, ORIGINS[chrom])]
    if chrom == "Y":
        for first, last, _ in PSEUDOAUTOSOMAL[GRCH38]:
            pieces.append((max(start, first), min(end, last), on_x(first, GRCH38) - first))
    sites = sorted(
        (
            site
            for first, last, origin in pieces
            if first <= last
            for site in _coding_sites(index, first, last, origin, most_bases)
        ),
        key=lambda site: site[0],
    )
    next_start = None
    if most_bases and len(sites) > most_bases:
        next_start = max(sites[most_bases][0], start + 1)
        sites = [site for site in sites if site[0] < next_start]

    rows: list[tuple[int, str | None, str | None, Finding]] = []
    for pos, placed, transcript in sites:
        if not transcript.coding_sequence:
            rows.append((pos, None, None, effects.lacking(transcript)))
            continue
        ref = transcript.genomic_bases([transcript.coding_position(placed)])
        for alt in "ACGT".replace(ref, ""):
            if finding := in_transcript(transcript, placed, ref, alt):
                rows.append((pos, ref, alt, finding))
    inputs = [
        f"{chrom}-{pos}-{ref}-{alt}" if ref else f"{chrom}:{pos}" for pos, ref, alt, _ in rows
    ]
    columns = {
        "chrom": texts([chrom] * len(rows)),
        "pos": np.array([row[0] for row in rows], int),
        "ref": texts([row[1] for row in rows]),
        "alt": texts([row[2] for row in rows]),
        **result_columns(index, inputs, [[row[3]] for row in rows]),
    }
    return Page(columns, next_start)


def _parse_region(region: str) -> tuple[str, int, int]:
    match = _REGION.fullmatch(region.strip().upper())
    if not match:
        raise TrisenseError("A region is written chr21:31659700-31659900, on GRCh38")
    chrom, assembly = chromosome_named(match[1]) or (None, None)
    if chrom is None or assembly == GRCH37:
        raise NotFoundError(f"{match[1]!r} is no chromosome of {GRCH38}")
    start, end = (int(number.replace(",", "")) for number in (match[2], match[3] or match[2]))
    if not 1 <= start <= min(end, POSITION_MASK):
        raise TrisenseError("A region starts at 1 or later, and not after its end")
    return chrom, start, min(end, POSITION_MASK)


def _coding_sites(
    index: Index, first: int, last: int, origin: int, most_bases: int | None
) -> list[tuple[int, int, Transcript]]:
    """Each position as asked for, as the transcript has it, and the transcript."""
    shift = origin & POSITION_MASK
    sites: list[tuple[int, int, Transcript]] = []
    for number in index.affected.overlapping(origin + first, origin + last):
        transcript = index.transcript(number)
        if most_bases and len(sites) > most_bases:
            # Transcripts come in order of their starts, so the rest lie past this page.
            last = min(last, sorted(site[0] for site in sites)[most_bases])
            if transcript.start - shift > last:
                break
        ranges = zip(
            transcript.coding_starts or [transcript.start],
            transcript.coding_ends or [transcript.end],
            strict=True,
        )
        spans = [range(max(a - shift, first), min(b - shift, last) + 1) for a, b in ranges]
        if not transcript.coding_sequence:
            spans = [span[:1] for span in spans if span][:1]
        sites += [(pos, pos + shift, transcript) for span in spans for pos in span]
    return sites
