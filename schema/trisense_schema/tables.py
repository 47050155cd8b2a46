"""The SQL tables of a release: the public views, over tables that store small integers."""

from collections.abc import Iterable

from trisense_schema.amino_acids import RESIDUES
from trisense_schema.calls import CALL_BITS, EVIDENCE, LABELS, SCALE, THIN, ScoreScale
from trisense_schema.genome import MITOCHONDRION

# DuckDB's load takes as long for a narrow column as for a wide one, so fields share columns.
RESIDUE_BITS = 5
_UNPACKED = f"""SELECT protein_id, position,
    site & 31 AS ref, site >> {RESIDUE_BITS} AS evidence, change >> {CALL_BITS} AS alt,
    change & 3 AS label, (change >> 2) & 1023 AS score, (change >> 12) & 1023 AS p_vus
    FROM stored.calls"""


def sql_lookup(values: Iterable[object], sql_type: str, index: str) -> str:
    """A constant list, indexed from 0. As one string it binds far quicker than as many literals."""
    return f"('[{', '.join(map(str, values))}]'::{sql_type}[])[{index} + 1]"


def views(scale: ScoreScale) -> dict[str, str]:
    def if_predicted(expression: str) -> str:
        return f"CASE WHEN c.label > 0 THEN {expression} END"

    points = sql_lookup(
        (str(p).replace("nan", "NULL") for p in scale.acmg_points), "DOUBLE", "c.score"
    )
    pathogenic = f"((c.score * ({SCALE} - c.p_vus) + {SCALE // 2}) // {SCALE})"
    calibrated = f"c.label > 0 AND c.evidence != {THIN} AND p.chrom != '{MITOCHONDRION}'"
    return {
        "proteins": "SELECT * EXCLUDE (protein_id) FROM stored.proteins",
        "predictions": f"""
            SELECT p.gene, p.refseq_protein, c.position,
                {sql_lookup(RESIDUES, "VARCHAR", "c.ref")} AS ref_aa,
                {sql_lookup(RESIDUES, "VARCHAR", "c.alt")} AS alt_aa,
                {sql_lookup(("NULL", *LABELS), "VARCHAR", "c.label")} AS label,
                {if_predicted(f"c.score::DOUBLE / {SCALE}")} AS score,
                {if_predicted(f"{pathogenic}::DOUBLE / {SCALE}")} AS p_pathogenic,
                {if_predicted(f"({SCALE} - {pathogenic} - c.p_vus)::DOUBLE / {SCALE}")}
                    AS p_benign,
                {if_predicted(f"c.p_vus::DOUBLE / {SCALE}")} AS p_vus,
                CASE WHEN {calibrated} THEN {points}::TINYINT END AS acmg_points,
                {if_predicted(sql_lookup(scale.rank_scores, "DOUBLE", "c.score"))} AS rank_score,
                {sql_lookup(EVIDENCE, "VARCHAR", "c.evidence")} AS evidence
            FROM ({_UNPACKED}) c JOIN stored.proteins p USING (protein_id)""",
        "snvs": """
            SELECT p.chrom, b.pos, c.ref, c.alt, p.gene, p.refseq_transcript, p.refseq_protein,
                b.cds_position, (b.cds_position + 2) // 3 AS position, c.ref_aa, c.alt_aa,
                c.consequence
            FROM stored.coding_bases b
            JOIN stored.proteins p USING (protein_id)
            JOIN stored.base_changes c USING (context)""",
    }
