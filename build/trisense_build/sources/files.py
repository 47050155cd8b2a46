"""Finds source files by their official names, and opens them whatever their compression."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path
from typing import TYPE_CHECKING, TextIO
from zipfile import BadZipFile

import pyarrow as pa
import pyarrow.parquet as pq
from Bio.SeqIO.FastaIO import SimpleFastaParser

from trisense_schema.errors import TrisenseError

if TYPE_CHECKING:
    import pandas as pd

_COMPRESSIONS = ("", ".gz", ".bz2", ".zst")


def find(folder: Path, pattern: str) -> Path | None:
    """The file that matches, in the folder or in its `mane` subfolder."""
    for place in (folder / "mane", folder):
        for compression in _COMPRESSIONS:
            matches = sorted(place.glob(pattern + compression))
            if len(matches) > 1:
                names = " and ".join(match.name for match in matches)
                raise TrisenseError(f"{place} holds both {names}; keep one of them")
            if matches:
                return matches[0]
    return None


def require(folder: Path, pattern: str) -> Path:
    path = find(folder, pattern)
    if path is None:
        raise TrisenseError(f"{folder} has no file named {pattern}, compressed or not")
    return path


@contextmanager
def naming_errors(path: Path | str) -> Iterator[None]:
    """Turn a failure to decompress or parse into an error that names the file."""
    try:
        yield
    except (
        OSError,
        EOFError,
        ValueError,
        KeyError,
        IndexError,
        csv.Error,
        BadZipFile,
        LZMAError,
    ) as error:
        raise TrisenseError(f"Cannot read {path}: {error}") from error


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    with naming_errors(path), io.TextIOWrapper(pa.input_stream(path), "utf-8-sig") as text:
        yield text


def read_fasta(path: Path) -> Iterator[tuple[str, str]]:
    with open_text(path) as text:
        for title, sequence in SimpleFastaParser(text):
            yield title, sequence.upper()


def read_tsv(path: Path, required: Sequence[str]) -> Iterator[dict[str, str]]:
    with open_text(path) as text:
        rows = csv.reader(text, delimiter="\t")
        header = [name.lstrip("#").strip() for name in next(rows, [])]
        _require_columns(f"The tab-separated first line of {path}", header, required)
        for row in rows:
            if not any(map(str.strip, row)):
                continue
            if len(row) > len(header):
                raise ValueError(f"line {rows.line_num} has more fields than the header")
            fields = [field.strip() for field in row] + [""] * (len(header) - len(row))
            yield dict(zip(header, fields, strict=True))


def read_parquet(path: Path, columns: Sequence[str]) -> "pd.DataFrame":
    with naming_errors(path):
        file = pq.ParquetFile(path)
        _require_columns(path, file.schema_arrow.names, columns)
        return file.read(columns).to_pandas()


def _require_columns(where: Path | str, present: Sequence[str], required: Sequence[str]) -> None:
    if missing := [name for name in required if name not in present]:
        raise TrisenseError(f"{where} lacks the columns {', '.join(missing)}")
