"""The `sites` table: each residue's profile as stored, and in words that a geneticist knows."""

from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np
import pyarrow as pa

from trisense_build.profiles import tracks
from trisense_build.profiles.codebook import UNITS_PER_NAT
from trisense_build.profiles.store import Batch
from trisense_build.release.rows import site_keys
from trisense_schema.amino_acids import AMINO_ACIDS, RESIDUES
from trisense_schema.calls import EVIDENCE
from trisense_schema.tables import sql_lookup
from trisense_schema.transcript import Transcript


def stored_sites(proteins: Sequence[Transcript], first_protein: int, batch: Batch) -> pa.Table:
    mammals, homologs = batch.codes[tracks.MAMMALS], batch.codes[tracks.HOMOLOGS]
    language_model = batch.codes[tracks.LANGUAGE_MODEL]
    tenths = np.zeros(len(batch.wild))
    if batch.codebook:
        ratios = batch.codebook.decode(batch.wild, language_model)[:, :20]
        tenths = ratios.sum(1) * (-10 / 19 / UNITS_PER_NAT)
    return pa.table(
        {
            **site_keys(proteins, first_protein),
            "evidence": batch.evidence,
            "mammals": tracks.MAMMALS.column(mammals, "conservation"),
            "homologs": tracks.HOMOLOGS.column(homologs, "conservation"),
            "in_ancestor": _carried(mammals, tracks.ANCESTOR),
            "in_primates": _carried(mammals, tracks.PRIMATE),
            "in_mammals": _carried(mammals, tracks.OTHER_MAMMAL),
            "in_homologs": _carried(homologs, 1),
            "lm_tenths": pa.array(tenths.round().astype(np.int16), mask=language_model[0] == 0),
            "structure": batch.codes[tracks.STRUCTURE][0],
            **dict(zip(tracks.REGIONS.columns, batch.codes[tracks.REGIONS], strict=True)),
        }
    )


def _carried(codes: np.ndarray, least_level: int) -> np.ndarray:
    """One bit for each residue of AMINO_ACIDS whose carriers reach the level."""
    bits = ((tracks.carrier_levels() >= least_level) << np.arange(20)).sum(2, dtype=np.int32)
    return np.bitwise_or.reduce(list(map(np.take, bits, tracks.carrier_columns(codes))))


def sites_view() -> str:
    return f"""
        SELECT p.gene, p.refseq_protein, s.position,
            {_words(RESIDUES, "s.ref")} AS ref_aa,
            {_words(EVIDENCE, "s.evidence")} AS evidence,
            {_bands(tracks.MAMMAL_CONSERVATION_EDGES, "mammals")} AS mammal_conservation,
            {_bands(tracks.HOMOLOG_CONSERVATION_EDGES, "homologs")} AS homolog_conservation,
            if(mammals > 0, {_letters("in_primates")}, NULL) AS seen_in_primates,
            if(mammals > 0, {_letters("in_mammals")}, NULL) AS seen_in_mammals,
            if(homologs > 0, {_letters("in_homologs")}, NULL) AS seen_in_homologs,
            nullif({_letters("in_ancestor")}, '') AS ancestral_aa,
            lm_tenths::DOUBLE / 10 AS lm_constraint,
            {_words(tracks.SECONDARY_STRUCTURES, "structure")} AS secondary_structure,
            if(annotated > 0, domain > 0, NULL) AS in_domain,
            if(annotated > 0, disorder = {tracks.DISORDERED}, NULL) AS disordered,
            {_words(tracks.TOPOLOGIES, "s.topology")} AS topology,
            {_words(tracks.SITES, "s.site")} AS site
        FROM stored.sites s JOIN stored.proteins p USING (protein_id)"""


def _words(names: Sequence[str | None], code: str) -> str:
    return sql_lookup(("NULL" if name is None else f'"{name}"' for name in names), "VARCHAR", code)


def _bands(edges: Sequence[float], code: str) -> str:
    bands = [f"{100 * low:.0f}-{100 * high - 1:.0f}%" for low, high in pairwise((0, *edges))]
    return _words((None, *bands, "100%"), code)


def _letters(bits: str) -> str:
    """The residues whose bits are set, spelled five at a time."""
    parts = []
    for first in range(0, 20, 5):
        letters = AMINO_ACIDS[first : first + 5]
        subsets = ["".join(compress(letters, (n >> i & 1 for i in range(5)))) for n in range(32)]
        parts.append(_words(subsets, f"(({bits} >> {first}) & 31)"))
    return " || ".join(parts)
