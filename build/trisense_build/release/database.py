"""Loads a draft release into its self-contained DuckDB file."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from trisense_build.parallel import progress
from trisense_build.profiles.shards import in_shards
from trisense_build.release import snvs
from trisense_build.release.partition import Partition
from trisense_build.release.rows import stored_rows
from trisense_build.release.sites import sites_view
from trisense_schema import manifest
from trisense_schema.calls import ScoreScale
from trisense_schema.tables import views
from trisense_schema.transcript import Transcript

_BATCH_RESIDUES = 25_000


def write_database(
    folder: Path,
    partitions: Sequence[Partition],
    tables: dict[str, pa.Table],
    scale: ScoreScale,
    workers: int,
) -> None:
    for leftover in folder.glob(f"{manifest.DATABASE}*"):
        if leftover.is_file():
            leftover.unlink()
    proteins = [protein for partition in partitions for protein in partition.proteins]
    config: dict[str, Any] = {
        "threads": workers,
        "memory_limit": f"{800 + 100 * workers}MB",
        "temp_directory": str(partitions[0].sites_path.parent),
        "storage_compatibility_version": "v1.2.0",  # So that older DuckDBs open it too.
    }
    try:
        with (
            duckdb.connect(folder / manifest.DATABASE, config=config) as database,
            progress("Loading DuckDB", sum(p.residues for p in partitions)) as advance,
        ):

            def create(name: str, rows: pa.Table | pa.RecordBatchReader) -> None:
                database.from_arrow(rows).create(name)

            database.execute("SET enable_progress_bar = false; CREATE SCHEMA stored")
            numbers = pa.array(range(len(proteins)), pa.int32())
            create("stored.proteins", tables["proteins"].add_column(0, "protein_id", numbers))
            create("genes", tables["genes"])
            create("excluded", tables["excluded"])
            create("stored.base_changes", snvs.base_changes())
            create("stored.coding_bases", _stream(proteins, snvs.coding_bases))
            sites = [str(partition.sites_path) for partition in partitions]
            database.read_parquet(sites, hive_partitioning=False).create("stored.sites")

            def calls(group: Sequence[Transcript], first_protein: int) -> pa.Table:
                first, count = group[0].first_site, sum(len(p.sequence) for p in group)
                packed = np.fromfile(folder / manifest.CALLS, "(20,)<u4", count, offset=80 * first)
                evidence = np.fromfile(
                    folder / manifest.SITE_EVIDENCE, np.uint8, count, offset=first
                )
                advance(count)
                return pa.table(stored_rows(group, first_protein, packed, evidence))

            create("stored.calls", _stream(proteins, calls))
            for name, query in (views(scale) | {"sites": sites_view()}).items():
                database.execute(f"CREATE VIEW {name} AS {query}")
            # Closing would do it too, but would hide a full disk.
            database.execute("CHECKPOINT").fetchall()
    except duckdb.Error as error:
        raise OSError(str(error)) from error


def _stream(
    proteins: Sequence[Transcript], rows_of: Callable[[Sequence[Transcript], int], pa.Table]
) -> pa.RecordBatchReader:
    parts = in_shards([protein.sequence for protein in proteins], _BATCH_RESIDUES)
    tables: Iterator[pa.Table] = (rows_of(proteins[part], part.start) for part in parts)
    first = next(tables)
    batches = (batch for table in chain([first], tables) for batch in table.to_batches())
    return pa.RecordBatchReader.from_batches(first.schema, batches)
