"""Runs the user's own SQL on a release, and writes out what it gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import duckdb

from trisense.files import text_formats
from trisense.files.destination import destination
from trisense_schema import manifest
from trisense_schema.errors import TrisenseError

TABLE_ROWS = 1000
_UNQUOTED_TYPES = ("boolean", "tinyint", "smallint", "integer", "bigint", "float", "double")


def connect(release: Path) -> duckdb.DuckDBPyConnection:
    # A query may hold patients' variants, so nothing of it spills to disk.
    config: dict[str, str | bool | int | float | list[str]] = {"temp_directory": ""}
    database = duckdb.connect(release / manifest.DATABASE, read_only=True, config=config)
    database.execute("SET enable_progress_bar = false")
    return database


@contextmanager
def connection(release: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with connect(release) as database:
            yield database
    except duckdb.Error as error:
        raise TrisenseError(str(error)) from error


def export(release: Path, query: str, format_: str, out: Path | None) -> bool:
    """Returns whether the rows were cut, which only a table's are."""
    with connection(release) as database, destination(out) as stream:
        relation = database.sql(query)
        if relation is None:
            raise TrisenseError("The statement gives no rows. Write a SELECT.")
        if format_ == "table":
            rows = list(_rows(relation.limit(TABLE_ROWS + 1)))
            text_formats.write_table(stream, relation.columns, rows[:TABLE_ROWS])
            return len(rows) > TABLE_ROWS
        if format_ == "parquet":
            import pyarrow.parquet as pq

            batches = relation.to_arrow_reader(1_000_000)
            with pq.ParquetWriter(stream, batches.schema, compression="zstd") as writer:
                for batch in batches:
                    writer.write_batch(batch)
        elif format_ == "json":
            text_formats.write_json(stream, relation.columns, _rows(relation))
        else:
            _write_delimited(relation, text_formats.DELIMITERS[format_], stream)
    return False


def _rows(relation: duckdb.DuckDBPyRelation) -> Iterator[tuple[object, ...]]:
    for batch in relation.to_arrow_reader(10_000):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _write_delimited(relation: duckdb.DuckDBPyRelation, delimiter: str, stream: BinaryIO) -> None:
    """DuckDB makes the lines, which is ten times as fast as Python's csv module."""
    fields = []
    for number, sql_type in enumerate(relation.types, 1):
        text = f"#{number}::VARCHAR"
        if sql_type.id not in _UNQUOTED_TYPES:
            quoted = f"""'"' || replace({text}, '"', '""') || '"'"""
            needs_quotes = " OR ".join(
                f"contains({text}, '{mark}')" for mark in f'{delimiter}"\r\n'
            )
            text = f"CASE WHEN {needs_quotes} THEN {quoted} ELSE {text} END"
        fields.append(f"coalesce({text}, '')")
    text_formats.write_lines(stream, [text_formats.quoted(relation.columns, delimiter)], delimiter)
    lines = relation.project(f"concat(concat_ws('{delimiter}', {', '.join(fields)}), chr(10))")
    for batch in lines.to_arrow_reader(100_000):
        _, offsets, text_buffer = batch.column(0).buffers()
        stream.write(text_buffer[: memoryview(offsets).cast("i")[len(batch)]])
