"""The Python interface to a release."""

import gc
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trisense import ranges
from trisense.index import Index, find_release
from trisense.lookup.batch import resolve
from trisense.results import Columns, result_columns
from trisense_schema.manifest import Manifest

if TYPE_CHECKING:
    import duckdb
    import pandas as pd

    from trisense.sql import Database


class Release:
    """Each DataFrame names the release that it came from in `attrs["release"]`."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.index = Index(find_release(path))

    @property
    def path(self) -> Path:
        return self.index.folder

    @property
    def manifest(self) -> Manifest:
        return self.index.manifest

    def __repr__(self) -> str:
        return f"<Trisense release {self.manifest['id']} at {self.path}>"

    def lookup(
        self, variants: str | Iterable[str], *, assembly: str | None = None
    ) -> "pd.DataFrame":
        """Results for variants in any notation: at least one row for each, in the order given."""
        lines = [variants] if isinstance(variants, str) else [str(variant) for variant in variants]
        return self._frame(self.lookup_columns(lines, assembly))

    def lookup_columns(self, lines: Sequence[str], assembly: str | None = None) -> Columns:
        """The same without pandas."""
        with _collector_paused(len(lines) > 1000):
            # Sorted, one transcript's lines come together and find it in the processor's cache.
            order = sorted(range(len(lines)), key=lines.__getitem__)
            in_order = [lines[number] for number in order]
            found = resolve(self.index, in_order, assembly)
            columns = result_columns(self.index, in_order, found)
            rows = np.repeat(order, np.fromiter(map(len, found), int)).argsort(kind="stable")
            del found
            return {name: values[rows] for name, values in columns.items()}

    def protein(
        self, name: str, *, start: int | None = None, end: int | None = None
    ) -> "pd.DataFrame":
        """Rows of `predictions` from residue `start` to `end`, both included."""
        page = ranges.protein_range(self.index, name, start, end)
        if page.comments:
            warnings.warn(page.comments, stacklevel=2)
        return self._frame(page.columns)

    def region(self, region: str) -> "pd.DataFrame":
        """Results for every coding SNV in a GRCh38 region such as `chr21:31659700-31659900`."""
        return self._frame(ranges.region_snvs(self.index, region).columns)

    def sql(self, query: str, parameters: Sequence[Any] | None = None) -> "pd.DataFrame":
        frame = self.database.frame(query, parameters)
        frame.attrs["release"] = self.manifest["id"]
        return frame

    def connect(self) -> "duckdb.DuckDBPyConnection":
        """A read-only DuckDB connection, for joins with your own tables."""
        return self.database.connect()

    @cached_property
    def database(self) -> "Database":
        from trisense.sql import Database

        return Database(self.path, self.manifest)

    def _frame(self, columns: Columns) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(
            {
                name: pd.Series(values, dtype="str") if values.dtype == object else values
                for name, values in columns.items()
            }
        ).astype({"acmg_points": "Int8"})
        frame.attrs["release"] = self.manifest["id"]
        return frame


@contextmanager
def _collector_paused(pause: bool) -> Iterator[None]:
    """Findings hold no cycles, yet the collector would spend a third of the time walking them."""
    pause = pause and gc.isenabled()
    if pause:
        gc.disable()
    try:
        yield
    finally:
        if pause:
            gc.enable()
