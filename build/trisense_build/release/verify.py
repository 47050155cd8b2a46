"""`trisense verify`: checks a release's files, and that its predictions keep their definitions."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from trisense_schema import manifest
from trisense_schema.storage import checksum

# What no row may be. Rounding to thousandths moves the score's ratio by up to 0.005.
_FAULTS = {
    "a prediction at position 1, or none elsewhere": "(position = 1) != (score IS NULL)",
    "probabilities that do not sum to 1": "abs(p_pathogenic + p_benign + p_vus - 1) > 1e-9",
    "a probability below 0": "least(p_pathogenic, p_benign, p_vus) < 0",
    "a score that does not follow from its probabilities": (
        "abs(score - p_pathogenic / (p_pathogenic + p_benign)) > 0.00501"
    ),
    "a label that is not the likeliest class": """
        label = 'P' AND p_pathogenic <= greatest(p_benign, p_vus)
        OR label = 'B' AND p_benign <= greatest(p_pathogenic, p_vus)
        OR label = 'V' AND evidence != 'thin' AND p_vus < greatest(p_pathogenic, p_benign)
            AND abs(p_pathogenic - p_benign) > 0.0011""",
    "a label other than V on thin evidence": "evidence = 'thin' AND label != 'V'",
    "points that contradict the label": (
        "label = 'P' AND acmg_points < 0 OR label = 'B' AND acmg_points > 0"
    ),
}
_CONTENT = """count(*), bit_xor(hash(gene, refseq_protein, position, ref_aa, alt_aa, label, score,
    p_pathogenic, p_benign, p_vus, acmg_points, rank_score, evidence))"""


def problems(release: Path) -> Iterator[str]:
    description = manifest.read_manifest(release)
    if damaged := list(_damaged_files(release, description)):
        yield from damaged
        return
    parquet = [str(release / n) for n in description["files"] if n.startswith(manifest.PREDICTIONS)]
    with duckdb.connect(release / manifest.DATABASE, read_only=True) as database:
        faults = ", ".join(f"count_if({fault})" for fault in _FAULTS.values())
        query = f"SELECT {_CONTENT}, {faults} FROM read_parquet(?)"
        [(rows, content, *counts)] = database.execute(query, [parquet]).fetchall()
        for fault, count in zip(_FAULTS, counts, strict=True):
            if count:
                yield f"{count:,} rows have {fault}"
        if database.sql(f"SELECT {_CONTENT} FROM predictions").fetchall() != [(rows, content)]:
            yield "the Parquet files and the database hold different predictions"
        [(expected,)] = database.sql(
            "SELECT sum(20 * length - length(replace(sequence, 'U', ''))) FROM proteins"
        ).fetchall()
        if rows != expected:
            yield f"there are {rows:,} predictions, and the proteins call for {expected:,}"


def _damaged_files(release: Path, description: manifest.Manifest) -> Iterator[str]:
    for name, expected in description["files"].items():
        if not (release / name).is_file():
            yield f"{name} is missing"
        elif checksum(release / name) != expected["sha256"]:
            yield f"{name} is damaged: its checksum is not the manifest's"
