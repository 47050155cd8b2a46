"""The INFO fields that Trisense adds: their declarations, and their values for a record."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from trisense.lookup import variants
from trisense.lookup.variants import Finding
from trisense_schema.manifest import Manifest

PREFIX = "TRISENSE_"
_CSQ = "Allele|Status|Gene|Transcript|Protein|Change|Label|Score|Points|Evidence|Flags"
_WORST = "in the allele's worst MANE transcript"
_DECLARED = (
    (
        "STATUS",
        "A",
        "String",
        f"What the allele does {_WORST}. Only ok, a missense change, has a prediction",
    ),
    ("SCORE", "A", "Float", f"Predicted pathogenicity from 0 to 1, {_WORST}"),
    ("LABEL", "A", "String", f"Predicted pathogenic (P), benign (B) or uncertain (V), {_WORST}"),
    ("POINTS", "A", "Integer", f"ACMG PP3/BP4 points from -4 to 4, {_WORST}"),
    ("CSQ", ".", "String", f"Each affected MANE transcript. Format: {_CSQ}"),
)
_NAMES = [f"{PREFIX}{name}" for name, *_ in _DECLARED]
_FIELD = rf"(?:{'|'.join(_NAMES)})=[^;\t\n]*"
_OLD_FIELDS = re.compile(rf"([;\t]){_FIELD}(?:;{_FIELD})*([;\t\n])".encode())

# Worst first. An unscored transcript must not hide behind a harmless one.
_SEVERITY = (
    variants.REFERENCE_MISMATCH, variants.SPLICE_SITE, variants.STOP_GAINED, variants.STOP_LOST,
    variants.START_LOST, variants.OK, variants.NOT_IN_RELEASE, variants.UNSUPPORTED,
    variants.SYNONYMOUS,
)  # fmt: skip
_RANKS = {status: rank for rank, status in enumerate(_SEVERITY)}


class Scored(NamedTuple):
    finding: Finding
    label: str | None
    score: float
    points: float
    evidence: str | None


def annotated_header(lines: list[str], manifest: Manifest, assembly: str) -> Iterator[str]:
    own = (*(f"##INFO=<ID={name}," for name in _NAMES), "##trisense")
    if not lines[0].startswith("##fileformat="):
        yield "##fileformat=VCFv4.2"
    yield from (line for line in lines[:-1] if not line.startswith(own))
    for name, number, kind, description in _DECLARED:
        yield f'##INFO=<ID={PREFIX}{name},Number={number},Type={kind},Description="{description}">'
    yield f"##trisenseRelease={manifest['id']}"
    yield f"##trisenseReference={manifest['reference']['description']}"
    yield f"##trisenseAssembly={assembly}"
    yield lines[-1]


def without_old_fields(block: bytes) -> bytes:
    """An earlier release's predictions must not outlive a new annotation."""

    def cleaned(run: re.Match[bytes]) -> bytes:
        before, after = run.groups()
        if after == b";":
            return before
        return (b"\t." if before == b"\t" else b"") + after

    return _OLD_FIELDS.sub(cleaned, block)


def worst(scored: list[Scored]) -> Scored:
    if len(scored) == 1:
        return scored[0]
    return min(scored, key=lambda s: (_RANKS[s.finding.status], -s.score if s.label else 0))


def info_text(alleles: list[tuple[str, list[Scored]]]) -> str:
    """`alleles` has each ALT of a record with its findings, which may be none."""
    chosen = [_values(worst(scored)) if scored else ("",) * 4 for _, scored in alleles]
    fields = [
        f"{name}={','.join([value or '.' for value in values])}"
        for name, values in zip(_NAMES, zip(*chosen, strict=True), strict=False)
        if any(values)
    ]
    entries = [_entry(alt, one) for alt, scored in alleles for one in scored]
    return f"{';'.join(fields)};{PREFIX}CSQ={','.join(entries)}"


def _values(scored: Scored) -> tuple[Any, ...]:
    if not scored.label:
        return scored.finding.status, "", "", ""
    points = "" if scored.points != scored.points else f"{scored.points:.0f}"
    return scored.finding.status, f"{scored.score:g}", scored.label, points


def _entry(alt: str, scored: Scored) -> str:
    finding, t = scored.finding, scored.finding.transcript
    status, score, label, points = _values(scored)
    names = f"{t.gene}|{t.refseq_transcript or ''}|{t.refseq_protein}" if t else "||"
    flags = ["near_splice_site"] * finding.near_splice_site + [
        "shares_codon"
    ] * finding.shares_codon
    allele = alt if alt.isalpha() else re.sub(r"[^\w<>:\[\].]", "_", alt)
    change = finding.protein_variation or ""
    prediction = f"{label}|{score}|{points}|{scored.evidence or ''}"
    return f"{allele}|{status}|{names}|{change}|{prediction}|{'&'.join(flags)}"
