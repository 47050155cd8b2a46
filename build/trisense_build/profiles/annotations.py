"""Turns tables of secondary structure and of regions into their tracks."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from trisense_build.parallel import say
from trisense_build.profiles.tracks import (
    BIASED_COMPOSITION,
    DISORDERED,
    REGIONS,
    SECONDARY_STRUCTURES,
    SITES,
    TOPOLOGIES,
)
from trisense_build.sources.files import read_parquet

_DSSP = {"coil": "-C P", "turn": "TS", "helix": "HGI", "strand": "EB"}

# The column and code of each kind of region. Where regions overlap, the higher code wins.
_KINDS = {
    "pfam": ("domain", 1),
    "compositional_bias": ("disorder", BIASED_COMPOSITION),
    "disordered": ("disorder", DISORDERED),
    "cytoplasmic": ("topology", TOPOLOGIES.index("cytoplasmic")),
    **dict.fromkeys(("extracellular", "lumenal"), ("topology", TOPOLOGIES.index("outside"))),
    "transmembrane": ("topology", TOPOLOGIES.index("transmembrane")),
    "signal_peptide": ("topology", TOPOLOGIES.index("signal peptide")),
    **dict.fromkeys(
        ("transit_peptide", "propeptide"), ("topology", TOPOLOGIES.index("other cleaved"))
    ),
    "ptm_phos": ("site", SITES.index("phosphorylation")),
    **dict.fromkeys(
        ("ptm_glyco", "ptm_acetyl", "ptm_other", "cross_link"),
        ("site", SITES.index("other modification")),
    ),
    **dict.fromkeys(
        (
            "active_site",
            "binding_site",
            "metal_binding",
            "site",
            "nucleotide_binding",
            "calcium_binding",
            "dna_binding",
        ),
        ("site", SITES.index("binding or catalysis")),
    ),
    "disulfide_end": ("site", SITES.index("disulfide")),
}


def structure_codes(path: Path, sequences: Mapping[str, str]) -> Iterator[tuple[str, np.ndarray]]:
    """Each protein's sequence, found by accession in `sequences`, with its codes."""
    code_of = np.zeros(256, np.uint8)
    for name, letters in _DSSP.items():
        code_of[list(letters.encode())] = SECONDARY_STRUCTURES.index(name)
    misfits = []
    for protein, dssp in read_parquet(path, ("protein", "dssp")).dropna().itertuples(index=False):
        if protein not in sequences:
            continue
        codes = code_of[np.frombuffer(dssp.upper().encode(), np.uint8)]
        if len(codes) == len(sequences[protein]):
            yield sequences[protein], codes[None]
        else:
            misfits.append(protein)
    _report_misfits(path, misfits)


def region_codes(path: Path, sequences: Mapping[str, str]) -> Iterator[tuple[str, np.ndarray]]:
    codes: dict[str, np.ndarray] = {}
    misfits = []
    regions = read_parquet(path, ("protein", "start", "end", "kind")).dropna()
    for protein, start, end, kind in regions.itertuples(index=False):
        if (sequence := sequences.get(protein)) is None:
            continue
        if not 1 <= start <= end <= len(sequence):
            misfits.append(protein)
            continue
        if sequence not in codes:
            codes[sequence] = REGIONS.blank(len(sequence))
            REGIONS.column(codes[sequence], "annotated")[:] = 1
        if kind.lower() in _KINDS:
            column, code = _KINDS[kind.lower()]
            stretch = REGIONS.column(codes[sequence], column)[int(start) - 1 : int(end)]
            np.maximum(stretch, code, out=stretch)
    _report_misfits(path, misfits)
    yield from codes.items()


def _report_misfits(path: Path, proteins: list[str]) -> None:
    if proteins:
        say(
            f"Skipped {len(proteins):,} rows of {path.name} that do not fit their protein's "
            f"length, the first for {proteins[0]}."
        )
