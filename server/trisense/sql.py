"""Runs the user's own SQL on a release, and writes out what it gives."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import duckdb

from trisense.files import text_formats
from trisense.files.destination import destination
from trisense_schema import manifest
from trisense_schema.errors import TrisenseError

if TYPE_CHECKING:
    import pandas as pd

TABLE_ROWS = 1000
_UNQUOTED_TYPES = ("boolean", "tinyint", "smallint", "integer", "bigint", "float", "double")


class Database:
    """A DuckDB instance of its own: a shared one might still hold a release since replaced."""

    def __init__(self, release: Path, description: manifest.Manifest) -> None:
        if manifest.read_manifest(release) != description:
            raise TrisenseError(f"The release in {release} has been replaced; open it again")
        # A query may hold patients' variants, so nothing of it spills to disk.
        self._instance = duckdb.connect(":memory:", config={"temp_directory": ""})
        path = str(release / manifest.DATABASE).replace("'", "''")
        with _naming_errors():
            self._instance.execute(f"ATTACH '{path}' AS trisense (READ_ONLY)")

    def connect(self) -> duckdb.DuckDBPyConnection:
        connection = self._instance.cursor()
        connection.execute("USE trisense; SET enable_progress_bar = false")
        return connection

    def frame(self, query: str, parameters: Sequence[Any] | None) -> "pd.DataFrame":
        with _naming_errors(), self.connect() as connection:
            return connection.execute(query, parameters).df()


@contextmanager
def _naming_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise TrisenseError(str(error)) from error


def export(database: Database, query: str, format_: str, out: Path | None) -> bool:
    """Returns whether the rows were cut, which only a table's are."""
    with _naming_errors(), database.connect() as connection, destination(out) as stream:
        relation = connection.sql(query)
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
    """DuckDB makes the lines, so that no value passes through Python."""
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
