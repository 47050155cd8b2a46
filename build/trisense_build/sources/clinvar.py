"""Reads ClinVar's variant_summary.txt into labelled missense substitutions."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from trisense_build.sources.files import naming_errors
from trisense_schema.amino_acids import THREE_LETTERS, consequence, reverse_complement
from trisense_schema.genome import GRCH38, MITOCHONDRION
from trisense_schema.transcript import Transcript

SUBSTITUTION = ["refseq_protein", "position", "ref_aa", "alt_aa"]

_COLUMNS = (
    "Type", "Name", "ClinicalSignificance", "OriginSimple", "Assembly", "Chromosome",
    "ReviewStatus", "PositionVCF", "ReferenceAlleleVCF", "AlternateAlleleVCF",
)  # fmt: skip
_LABELS = {
    "Pathogenic": "P",
    "Likely pathogenic": "P",
    "Pathogenic/Likely pathogenic": "P",
    "Benign": "B",
    "Likely benign": "B",
    "Benign/Likely benign": "B",
    "Uncertain significance": "V",
}
_STARS = {
    "practice guideline": 4,
    "reviewed by expert panel": 3,
    "criteria provided, multiple submitters, no conflicts": 2,
    "criteria provided, single submitter": 1,
    "-": 1,  # An extract that does not give the review status.
}
_NAME = re.compile(r"(NM_\d+)\.\d+.*\(p\.([A-Z][a-z]{2})(\d+)([A-Z][a-z]{2})\)")
_ONE_LETTER = {three: one for one, three in THREE_LETTERS.items()}


def read_clinvar(path: Path, proteins: list[Transcript]) -> pd.DataFrame:
    """One row per substitution, with `label` and `stars`.

    Where several nucleotide changes give one substitution, the best reviewed one speaks for it.
    It is dropped if equally reviewed ones disagree, or if one is pathogenic and another benign.
    """
    nuclear = {t.refseq_transcript.split(".")[0]: t for t in proteins if t.refseq_transcript}
    mitochondrial = [t for t in proteins if t.chrom == MITOCHONDRION and t.coding_sequence]
    found = []
    for row in _germline_snvs(path):
        # What follows a semicolon, such as "risk factor", is no classification.
        label = _LABELS.get(row["ClinicalSignificance"].split(";")[0])
        if label is None:
            continue
        stars = _STARS.get(row["ReviewStatus"], 0)
        on_mitochondrion = row["Chromosome"] == MITOCHONDRION
        changes = _by_position(row, mitochondrial) if on_mitochondrion else _by_name(row, nuclear)
        for protein, position, ref_aa, alt_aa in changes:
            if consequence(position, ref_aa, alt_aa) == "missense" and alt_aa != "U":
                found.append((protein.refseq_protein, position, ref_aa, alt_aa, label, stars))
    rows = pd.DataFrame(found, columns=[*SUBSTITUTION, "label", "stars"])
    same = rows.groupby(SUBSTITUTION).ngroup()
    opposed = same.isin(same[rows.label == "P"]) & same.isin(same[rows.label == "B"])
    best = rows[~opposed & (rows.stars == rows.stars.groupby(same).transform("max"))]
    agreed = best.drop_duplicates().drop_duplicates(SUBSTITUTION, keep=False)
    return agreed.sort_values(SUBSTITUTION, ignore_index=True)


def _germline_snvs(path: Path) -> Iterator[dict[str, str]]:
    """Streamed, because the official file unpacks to several gigabytes."""
    wanted = (
        (pc.field("Assembly") == GRCH38)
        & (pc.field("Type") == "single nucleotide variant")
        & (pc.field("OriginSimple") != "somatic")
    )
    with naming_errors(path):
        for batch in csv.open_csv(
            path,
            parse_options=csv.ParseOptions(delimiter="\t", quote_char=False),
            convert_options=csv.ConvertOptions(
                include_columns=_COLUMNS, column_types=dict.fromkeys(_COLUMNS, pa.string())
            ),
        ):
            yield from batch.filter(wanted).to_pylist()


def _by_name(
    row: dict[str, str], proteins: dict[str, Transcript]
) -> Iterator[tuple[Transcript, int, str, str]]:
    name = _NAME.match(row["Name"])
    if name and name[1] in proteins and name[4] in _ONE_LETTER:
        protein, position = proteins[name[1]], int(name[3])
        if protein.residue(position) == _ONE_LETTER.get(name[2]):
            yield protein, position, _ONE_LETTER[name[2]], _ONE_LETTER[name[4]]


def _by_position(
    row: dict[str, str], proteins: list[Transcript]
) -> Iterator[tuple[Transcript, int, str, str]]:
    """ClinVar's names of mitochondrial variants have no protein change."""
    for protein in proteins:
        if coding := protein.coding_position(int(row["PositionVCF"])):
            ref, alt = row["ReferenceAlleleVCF"], row["AlternateAlleleVCF"]
            if protein.strand < 0:
                ref, alt = reverse_complement(ref), reverse_complement(alt)
            if protein.coding_sequence[coding - 1] == ref and alt in ("A", "C", "G", "T"):
                position, codon = (coding + 2) // 3, protein.changed_codon(coding, alt)
                yield protein, position, protein.residue(position), protein.genetic_code[codon]
