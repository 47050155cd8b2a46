"""Fetches the predictions of findings, and lays results out as columns."""

from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import Any

import numpy as np

from trisense.index import Index
from trisense.lookup.variants import OK, Finding
from trisense_schema import calls
from trisense_schema.amino_acids import AMINO_ACIDS, letter_indices
from trisense_schema.genome import MITOCHONDRION

# Text has None for null, and numbers have NaN.
Columns = dict[str, np.ndarray]

LABEL_WORDS = {"P": "predicted pathogenic", "B": "predicted benign", "V": "predicted uncertain"}
_PART_ROWS = 50_000
_LABELS = np.array([None, *calls.LABELS])
_EVIDENCE = np.array([*calls.EVIDENCE, None])
_EVIDENCE_COMMENTS = {
    "thin": "No alignment or language model covers this residue, so the call is uncertain.",
    "transferred": "The evidence comes from the matching residue of another sequence of this gene.",
}


def prediction_columns(
    index: Index, sites: np.ndarray, alts: np.ndarray, mitochondrial: np.ndarray | bool
) -> Columns:
    """A site of -1 gives nulls."""
    known = sites >= 0
    unpacked = calls.unpack(index.read_calls(sites, alts) * known)
    evidence = np.where(known, index.evidence[sites], len(calls.EVIDENCE))
    return {
        "label": _LABELS[unpacked.label],
        **index.scale.numbers(unpacked, calls.is_calibrated(evidence, mitochondrial)),
        "evidence": _EVIDENCE[evidence],
    }


def predictions_of(index: Index, findings: Sequence[Finding]) -> Columns:
    """One read of the release for the whole batch."""
    rows = [row for row, finding in enumerate(findings) if finding.status == OK]
    scored = [(f, t) for f in map(findings.__getitem__, rows) if (t := f.transcript)]
    sites, alts = np.full(len(findings), -1), np.zeros(len(findings), np.uint8)
    mitochondrial, near_splice_site = np.zeros((2, len(findings)), bool)
    sites[rows] = [t.first_site + f.position - 1 for f, t in scored]
    alts[rows] = letter_indices("".join([f.alt_aa for f, _ in scored]), AMINO_ACIDS)
    mitochondrial[rows] = [t.chrom == MITOCHONDRION for _, t in scored]
    near_splice_site[rows] = [f.near_splice_site for f, _ in scored]
    columns = prediction_columns(index, sites, alts, mitochondrial)
    points = columns["acmg_points"]
    points[near_splice_site & (points < 0)] = np.nan
    return columns


def result_columns(index: Index, inputs: Sequence[str], found: Sequence[list[Finding]]) -> Columns:
    findings = [finding for of_input in found for finding in of_input]
    predictions = predictions_of(index, findings)
    transcripts = [finding.transcript for finding in findings]
    comments = [finding.comment for finding in findings]
    for evidence, comment in _EVIDENCE_COMMENTS.items():
        for row in np.flatnonzero(predictions["evidence"] == evidence):
            comments[row] = f"{comments[row]} {comment}".lstrip()
    return {
        "input": texts(inputs).repeat(np.fromiter(map(len, found), int)),
        "status": texts([finding.status for finding in findings]),
        "gene": texts([f.transcript.gene if f.transcript else f.gene for f in findings]),
        "refseq_transcript": texts([t and t.refseq_transcript for t in transcripts]),
        "refseq_protein": texts([t and t.refseq_protein for t in transcripts]),
        "protein_variation": texts([finding.protein_variation for finding in findings]),
        **predictions,
        "comments": texts(comments),
    }


def texts(values: Sequence[object]) -> np.ndarray:
    return np.fromiter(values, object, len(values))


def parts(columns: Columns) -> Iterator[Columns]:
    """A manageable number of rows at a time."""
    for start in range(0, len(columns["gene"]), _PART_ROWS):
        yield {name: values[start : start + _PART_ROWS] for name, values in columns.items()}


def plain_rows(columns: Columns) -> Iterator[tuple[Any, ...]]:
    """Rows of Python values, with None for null."""
    for part in parts(columns):
        yield from zip(*starmap(plain_values, part.items()), strict=True)


def records(columns: Columns) -> list[dict[str, Any]]:
    names = list(columns)
    return [dict(zip(names, row, strict=False)) for row in plain_rows(columns)]


def plain_values(name: str, values: np.ndarray) -> list[Any]:
    if values.dtype != float:
        return values.tolist()
    null = np.isnan(values)
    if name == "acmg_points":
        values = np.where(null, 0, values).astype(int)
    plain = values.astype(object)
    plain[null] = None
    return plain.tolist()
