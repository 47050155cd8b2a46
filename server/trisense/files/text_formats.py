"""Writes rows as CSV, TSV, JSON or an aligned table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any, BinaryIO

import orjson

DELIMITERS = {"csv": ",", "tsv": "\t"}
Row = Sequence[Any]


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, 10_000)), [])


def quoted(texts: Iterable[str], delimiter: str) -> list[str]:
    needs_quotes = re.compile(f'[{delimiter}"\r\n]').search
    return ['"' + text.replace('"', '""') + '"' if needs_quotes(text) else text for text in texts]


def write_lines(stream: BinaryIO, rows: Iterable[Iterable[str]], delimiter: str) -> None:
    """Of fields that are quoted already. The csv module would inspect every one."""
    stream.write("\n".join([*map(delimiter.join, rows), ""]).encode())


def write_json(stream: BinaryIO, names: Sequence[str], rows: Iterable[Row]) -> None:
    """An array of objects."""
    opening = b"["
    for chunk in _chunks(rows):
        objects = [dict(zip(names, row, strict=False)) for row in chunk]
        stream.write(opening + orjson.dumps(objects, _to_json)[1:-1])
        opening = b","
    stream.write(b"[]\n" if opening == b"[" else b"]\n")


def _to_json(value: object) -> object:
    if isinstance(value, Decimal):  # As which DuckDB gives every sum of integers.
        return int(value) if value == int(value) and abs(value) < 2**63 else float(value)
    return str(value)


def aligned_lines(names: Row, rows: Iterable[Row]) -> Iterator[str]:
    """The header, a rule, and then a line for each row."""
    cells = [
        ["" if value is None else printable(str(value)) for value in row] for row in (names, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def write_table(stream: BinaryIO, names: Row, rows: Iterable[Row]) -> None:
    stream.writelines(f"{line}\n".encode() for line in aligned_lines(names, rows))


def printable(text: str) -> str:
    """Control characters must not reach a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def as_spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    text = text.replace("\r", " ")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
