"""Scores one run of proteins, and writes its Parquet file and its stretch of the look-up arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np
import orjson
import pyarrow.parquet as pq

from trisense_build.model.predictor import Predictor, batches
from trisense_build.profiles.shards import in_shards
from trisense_build.profiles.store import Profiles
from trisense_build.release.rows import prediction_table, stored_rows
from trisense_build.release.sites import stored_sites
from trisense_schema import calls, manifest
from trisense_schema.storage import flush_to_disk, write_json
from trisense_schema.transcript import Transcript

WORK = "work"  # Inside a draft release, and gone before it is published.
_PARTITION_RESIDUES = 250_000
_ROW_GROUP_RESIDUES = 25_000


@dataclass(frozen=True)
class Scoring:
    """What a worker loads once."""

    profiles: tuple[Path, ...]
    model: Path
    fingerprint: str  # Keeps one process from reusing what it loaded for an earlier build.


@dataclass
class Partition:
    folder: Path
    number: int
    first_protein: int
    proteins: Sequence[Transcript]
    folds: list[int]
    scoring: Scoring

    @property
    def sites_path(self) -> Path:
        return self.folder / WORK / f"sites-{self.number:04}.parquet"

    @property
    def receipt_path(self) -> Path:
        return self.folder / WORK / f"done-{self.number:04}.json"

    @property
    def residues(self) -> int:
        return sum(len(protein.sequence) for protein in self.proteins)


def plan_partitions(
    folder: Path, proteins: Sequence[Transcript], folds: dict[int, int], scoring: Scoring
) -> Iterator[Partition]:
    """The same partitions for any number of workers, none across two chromosomes."""
    number = first = 0
    for _, group in groupby(proteins, lambda protein: protein.chrom):
        on_chrom = list(group)
        for part in in_shards([protein.sequence for protein in on_chrom], _PARTITION_RESIDUES):
            chosen = on_chrom[part]
            yield Partition(
                folder, number, first, chosen, [folds[p.gene_id] for p in chosen], scoring
            )
            number, first = number + 1, first + len(chosen)


@lru_cache(maxsize=1)
def load_scoring(scoring: Scoring) -> tuple[Profiles, Predictor]:
    return Profiles(scoring.profiles), Predictor.load(scoring.model)


def write_partition(partition: Partition) -> dict[str, int]:
    """Returns the partition's counts. One that an earlier run finished is not redone."""
    if partition.receipt_path.exists():
        return orjson.loads(partition.receipt_path.read_bytes())
    profiles, model = load_scoring(partition.scoring)
    proteins, folder = partition.proteins, partition.folder
    batch = profiles.batch(proteins)
    packed = _score(partition, batch.bounds)

    first_site = proteins[0].first_site
    for name, array in ((manifest.CALLS, packed), (manifest.SITE_EVIDENCE, batch.evidence)):
        with (folder / name).open("rb+") as file:
            file.seek(first_site * array[0].nbytes)
            file.write(array.data)
    pq.write_table(
        stored_sites(proteins, partition.first_protein, batch),
        partition.sites_path,
        store_schema=False,
    )
    path = folder / manifest.PREDICTIONS / f"chrom={proteins[0].chrom}"
    path.mkdir(parents=True, exist_ok=True)
    path /= f"part-{partition.number:04}.parquet"
    rows = _write_predictions(path, proteins, packed, batch.evidence, model.scale)

    for written in (
        path,
        partition.sites_path,
        folder / manifest.CALLS,
        folder / manifest.SITE_EVIDENCE,
    ):
        flush_to_disk(written)
    counts = {"residues": len(packed), "predictions": rows}
    for code, name in enumerate(calls.EVIDENCE):
        counts[f"residues_{name}"] = int(np.count_nonzero(batch.evidence == code))
    write_json(partition.receipt_path, counts)
    return counts


def _score(partition: Partition, bounds: np.ndarray) -> np.ndarray:
    profiles, model = load_scoring(partition.scoring)
    packed = np.empty((bounds[-1], 20), "<u4")
    sites_of = dict(zip(partition.proteins, map(np.arange, bounds, bounds[1:]), strict=True))
    for fold in set(partition.folds):
        in_fold = [p for p, f in zip(partition.proteins, partition.folds, strict=True) if f == fold]
        for group in batches(in_fold):
            packed[np.concatenate([sites_of[p] for p in group])] = model.calls(
                profiles, group, fold
            )
    return packed


def _write_predictions(
    path: Path,
    proteins: Sequence[Transcript],
    packed: np.ndarray,
    evidence: np.ndarray,
    scale: calls.ScoreScale,
) -> int:
    writer, total = None, 0
    for part in in_shards([protein.sequence for protein in proteins], _ROW_GROUP_RESIDUES):
        group = proteins[part]
        start = group[0].first_site - proteins[0].first_site
        table = prediction_table(
            group, stored_rows(group, 0, packed[start:], evidence[start:]), scale
        )
        # Without Arrow's schema, readers see plain strings and not dictionaries.
        writer = writer or pq.ParquetWriter(
            path,
            table.schema,
            store_schema=False,
            write_batch_size=1 << 20,
            compression="zstd",
            write_statistics=["gene", "refseq_protein", "position"],
        )
        writer.write_table(table, row_group_size=len(table))
        total += len(table)
    if writer:
        writer.close()
    return total
