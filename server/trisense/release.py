"""The Python interface to a release."""

import os
import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trisense import ranges
from trisense.index import Index, find_release
from trisense.lookup.batch import look_up
from trisense.results import Columns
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
        return look_up(self.index, lines, assembly)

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
