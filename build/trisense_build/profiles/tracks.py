"""The tracks of a profile: their columns, and what the codes in them mean.

A track is an array of columns x residues, one byte each. A residue of all zeros has no data.
"""

from dataclasses import dataclass

import numpy as np

from trisense_schema.amino_acids import AMINO_ACIDS, letter_indices

# Four residues share a byte, two bits each. Similar ones go together, which compresses best.
CARRIER_GROUPS = ("ILMV", "FWYC", "DENQ", "KRHP", "AGST")
_CARRIER_COLUMNS = tuple(f"carriers_{group}" for group in CARRIER_GROUPS)


@dataclass(frozen=True)
class Track:
    name: str
    columns: tuple[str, ...]
    is_evidence: bool = False  # Whether its first column, when not 0, lifts a residue above thin.

    def column(self, codes: np.ndarray, name: str) -> np.ndarray:
        return codes[self.columns.index(name)]

    def blank(self, residues: int) -> np.ndarray:
        return np.zeros((len(self.columns), residues), np.uint8)


MAMMALS = Track("mammals", ("depth", "gaps", "conservation", *_CARRIER_COLUMNS), True)
HOMOLOGS = Track("homologs", ("depth", "reach", "conservation", *_CARRIER_COLUMNS), True)
PARALOGS = Track("paralogs", ("conservation",))
STRUCTURE = Track("structure", ("secondary_structure",))
REGIONS = Track("regions", ("annotated", "domain", "disorder", "topology", "site"))
LANGUAGE_MODEL = Track("language_model", ("stage_1", "stage_2", "stage_3"), True)
TRACKS = (MAMMALS, HOMOLOGS, PARALOGS, STRUCTURE, REGIONS, LANGUAGE_MODEL)

# A measure's code is 1 + the number of these edges that it reaches.
MAMMAL_DEPTH_EDGES = (10, 35, 52)
MAMMAL_GAP_EDGES = (0.01, 0.15)
MAMMAL_CONSERVATION_EDGES = (0.4, 0.65, 0.82, 0.93, 1)
HOMOLOG_DEPTH_EDGES = (3, 7, 15, 31)
HOMOLOG_REACH_EDGES = (0.35, 0.5, 0.7)
HOMOLOG_CONSERVATION_EDGES = (0.25, 0.45, 0.65, 0.85, 1)
PARALOG_CONSERVATION_EDGES = (0.5, 1)

# Who carries another residue. Among mammals:
OTHER_MAMMAL, PRIMATE, ANCESTOR = 1, 2, 3
# Among homologs, the number of these identities that the closest carrier reaches:
CARRIER_IDENTITY_EDGES = (0.4, 0.6)

BIASED_COMPOSITION, DISORDERED = 1, 2
SECONDARY_STRUCTURES = (None, "coil", "turn", "helix", "strand")
TOPOLOGIES = (None, "cytoplasmic", "outside", "transmembrane", "signal peptide", "other cleaved")
SITES = (None, "phosphorylation", "other modification", "binding or catalysis", "disulfide")

_GROUP_PLACES = letter_indices("".join(CARRIER_GROUPS), AMINO_ACIDS).reshape(-1, 4)
_SHIFTS = np.arange(0, 8, 2, dtype=np.uint8)


def pack_carriers(levels: np.ndarray) -> np.ndarray:
    """Residues x 20 levels of 0 to 3, as the five carrier columns."""
    return np.bitwise_or.reduce(levels[:, _GROUP_PLACES] << _SHIFTS, axis=2).T


def carrier_levels() -> np.ndarray:
    """What each byte of each carrier column says: 5 x 256 x 20 levels."""
    levels = np.zeros((len(CARRIER_GROUPS), 256, 20), np.uint8)
    for group, places in enumerate(_GROUP_PLACES):
        levels[group][:, places] = np.arange(256)[:, None] >> _SHIFTS & 3
    return levels


def carrier_columns(codes: np.ndarray) -> np.ndarray:
    return codes[-len(CARRIER_GROUPS) :]


def wild_types(sequence: str) -> np.ndarray:
    """Places in AMINO_ACIDS. Profiles treat selenocysteine as cysteine."""
    return letter_indices(sequence.replace("U", "C"), AMINO_ACIDS)
