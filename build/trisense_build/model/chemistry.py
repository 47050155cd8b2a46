"""Properties of the 20 amino acids, in the order of AMINO_ACIDS."""

from functools import cache

import numpy as np
from Bio.Align import substitution_matrices
from Bio.SeqUtils.ProtParamData import kd

from trisense_schema.amino_acids import AMINO_ACIDS

# Kyte and Doolittle's, in tenths.
HYDROPATHY = np.array([round(10 * kd[residue]) for residue in AMINO_ACIDS])
# Zamyatnin's, in cubic ångströms.
VOLUME = np.array([89, 108, 111, 138, 190, 60, 153, 167, 169, 167,
                   163, 114, 113, 144, 173, 89, 116, 140, 228, 194])  # fmt: skip
# Pace and Scholtz's cost of the residue in a helix, in hundredths of a kcal/mol, proline's capped.
HELIX_COST = np.array([0, 68, 69, 40, 54, 100, 61, 41, 26, 21,
                       24, 65, 120, 39, 21, 50, 66, 61, 49, 53])  # fmt: skip
CHARGE = np.array([(residue in "KR") - (residue in "DE") for residue in AMINO_ACIDS])
BRANCHED_OR_AROMATIC = np.array([(r in "FWYH") - (r in "VIT") for r in AMINO_ACIDS])


@cache
def blosum62() -> np.ndarray:
    matrix = substitution_matrices.load("BLOSUM62")
    return np.array([[matrix[old][new] for new in AMINO_ACIDS] for old in AMINO_ACIDS], int)
