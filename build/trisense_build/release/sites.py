"""The `sites` table: each residue's profile in words that a geneticist knows."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from trisense_build.profiles import tracks
from trisense_build.profiles.codebook import UNITS_PER_NAT
from trisense_build.profiles.store import Batch
from trisense_build.release.rows import coded, site_keys
from trisense_schema.amino_acids import AMINO_ACIDS, RESIDUES
from trisense_schema.calls import EVIDENCE
from trisense_schema.transcript import Transcript


def site_table(proteins: Sequence[Transcript], first_protein: int, batch: Batch) -> pa.Table:
    keys = site_keys(proteins, first_protein)
    mammals, homologs = batch.codes[tracks.MAMMALS], batch.codes[tracks.HOMOLOGS]
    annotated, domain, disorder, topology, site = batch.codes[tracks.REGIONS]
    in_mammals = _carrier_levels(mammals)
    ancestral = in_mammals == tracks.ANCESTOR
    return pa.table(
        {
            "protein_id": keys["protein_id"],
            "position": keys["position"],
            "ref_aa": coded(keys["ref"], RESIDUES),
            "evidence": coded(batch.evidence, EVIDENCE),
            "mammal_conservation": _bands(mammals, tracks.MAMMAL_CONSERVATION_EDGES),
            "homolog_conservation": _bands(homologs, tracks.HOMOLOG_CONSERVATION_EDGES),
            "seen_in_primates": _letters(in_mammals >= tracks.PRIMATE, mammals[0]),
            "seen_in_mammals": _letters(in_mammals > 0, mammals[0]),
            "seen_in_homologs": _letters(_carrier_levels(homologs) > 0, homologs[0]),
            "ancestral_aa": _letters(ancestral, ancestral.any(1)),
            "lm_constraint": _constraint(batch),
            "secondary_structure": coded(
                batch.codes[tracks.STRUCTURE][0], tracks.SECONDARY_STRUCTURES
            ),
            "in_domain": pa.array(domain > 0, mask=annotated == 0),
            "disordered": pa.array(disorder == tracks.DISORDERED, mask=annotated == 0),
            "topology": coded(topology, tracks.TOPOLOGIES),
            "site": coded(site, tracks.SITES),
        }
    )


def _bands(codes: np.ndarray, edges: Sequence[float]) -> pa.DictionaryArray:
    bands = [f"{100 * low:.0f}-{100 * high - 1:.0f}%" for low, high in pairwise((0, *edges))]
    return coded(tracks.MAMMALS.column(codes, "conservation"), (None, *bands, "100%"))


def _carrier_levels(codes: np.ndarray) -> np.ndarray:
    columns = zip(tracks.carrier_levels(), tracks.carrier_columns(codes), strict=True)
    return np.add.reduce([by_byte.take(column, 0) for by_byte, column in columns], dtype=np.uint8)


def _letters(present: np.ndarray, known: np.ndarray) -> pa.Array:
    """Residues x 20 flags as strings of one-letter codes; null where nothing is known."""
    places = np.flatnonzero(present)
    letters = np.frombuffer(AMINO_ACIDS.encode(), np.uint8)[places % 20]
    ends = np.bincount(places // 20 + 1, minlength=len(present) + 1).cumsum(dtype=np.int32)
    valid = np.packbits(known > 0, bitorder="little")
    return pa.StringArray.from_buffers(len(present), *map(pa.py_buffer, (ends, letters, valid)))


def _constraint(batch: Batch) -> pa.Array:
    """By how many nats the language model prefers the wild type to the 19 others, on average."""
    codes = batch.codes[tracks.LANGUAGE_MODEL]
    nats = np.zeros(len(batch.wild))
    if batch.codebook:
        nats = batch.codebook.decode(batch.wild, codes)[:, :20].sum(1) / (-19 * UNITS_PER_NAT)
    return pa.array(nats.round(1) + 0.0, mask=codes[0] == 0)  # Adding 0 turns -0.0 into 0.0.
