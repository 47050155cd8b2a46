"""Reads HGNC's complete set: each gene's approved symbol and its other names."""

from pathlib import Path
from typing import NamedTuple

from trisense_build.sources.files import read_tsv

_COLUMNS = (
    "hgnc_id",
    "symbol",
    "name",
    "locus_group",
    "prev_symbol",
    "alias_symbol",
    "uniprot_ids",
)


class HgncGene(NamedTuple):
    hgnc_id: str
    symbol: str
    name: str
    protein_coding: bool
    previous_symbols: list[str]
    aliases: list[str]
    uniprot_ids: list[str]
    refseq_accessions: list[str]


def read_hgnc(path: Path) -> list[HgncGene]:
    return [
        HgncGene(
            row["hgnc_id"],
            row["symbol"],
            row["name"],
            row["locus_group"] == "protein-coding gene",
            _split(row["prev_symbol"]),
            _split(row["alias_symbol"]),
            _split(row["uniprot_ids"]),
            _split(row.get("refseq_accession", "")),
        )
        for row in read_tsv(path, _COLUMNS)
        if row.get("status", "Approved") == "Approved"
    ]


def _split(field: str) -> list[str]:
    return field.split("|") if field else []
