"""Projects a table of gene properties onto eight values per gene."""

from pathlib import Path

import numpy as np
import pandas as pd

from trisense_build.sources.files import read_parquet
from trisense_schema.errors import TrisenseError

MINIMUM_GENES = 1000

# Each value is the mean of these columns' percentiles, turned round where the sign is negative.
PROJECTIONS = {
    "loss_of_function_constraint": {
        "loeuf_v4": -1, "s_het_genebayes": 1, "oe_lof_upper_v2": -1, "pli_v2": 1,
    },
    "missense_constraint": {"oe_mis_v2": -1, "oe_mis_upper_v2": -1, "mis_z_v2": 1},
    "recessive_pattern": {"prec_v2": 1, "pnull_v2": -1, "lof_tolerant": -1},
    "slow_evolution": {"dnds_macaque": -1, "gerp_coding": 1, "gerp_promoter": 1},
    "old_and_single": {"gene_age_rank": -1, "n_paralogs": -1},
    "essentiality": {"essential_mouse": 1, "essential_cell": 1, "nonessential_cell": -1},
    "broad_role": {
        "expr_mean_log2tpm": 1, "expr_tau": -1, "housekeeping": 1, "ppi_degree_bioplex": 1,
        "ppi_degree_irefindex": 1, "polycomb_h3k27me3": -1, "polycomb_suz12": -1,
    },
    "peak_expression": {"expr_max_log2tpm": 1, "gtex_max_tpm": 1},
}  # fmt: skip


def project_genes(path: Path) -> pd.DataFrame:
    """`gene` and the eight values, from 1 to 255, with 0 for unknown."""
    columns = [column for signs in PROJECTIONS.values() for column in signs]
    table = read_parquet(path, ["gene", *columns]).drop_duplicates("gene").set_index("gene")
    if len(table) < MINIMUM_GENES:
        raise TrisenseError(
            f"{path} has {len(table)} genes. Its values are ranked across the genome, "
            f"which takes {MINIMUM_GENES:,} or more."
        )
    centred = table.rank(pct=True) - 0.5
    values = pd.DataFrame(
        {
            name: (centred[list(signs)] * pd.Series(signs)).mean(axis=1)
            for name, signs in PROJECTIONS.items()
        }
    )
    return (128 + 254 * values).round().fillna(0).astype(np.uint8).reset_index()
