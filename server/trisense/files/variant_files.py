"""Reads a list, a table, a workbook or a VCF into one line of text for each variant."""

import csv
import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from trisense.files.source import open_source
from trisense.files.variant_tables import Table, is_variant, known_names, named_table, unnamed_table
from trisense.lookup.batch import MOST_VARIANTS
from trisense.vcf.header import VcfHeader
from trisense_schema.errors import TrisenseError
from trisense_schema.genome import MITOCHONDRIAL_ACCESSION

MOST_BYTES = 1 << 30
_SAMPLE_LINES = 200
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Variants(NamedTuple):
    lines: list[str]
    assembly: str | None
    notes: list[str]  # How the file was read.


def read_variants(path: Path, column: str | None, assembly: str | None) -> Variants:
    with open_source(path) as stream:
        data = stream.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES or data.count(b"\n") > MOST_VARIANTS + 10_000:
        raise TrisenseError(
            f"A look-up reads up to 1 GB and {MOST_VARIANTS:,} variants. "
            "`trisense annotate` streams any VCF."
        )
    if data.startswith(_WORKBOOK_MARKS):
        variants = _from_workbook(data, column, assembly)
    else:
        variants = _from_text(_decoded(data), column, assembly)
    if not variants.lines:
        raise TrisenseError(f"{path} holds no variants")
    return variants


def _decoded(data: bytes) -> str:
    import charset_normalizer

    best = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if best is None or 100 * (text := str(best)).count("\0") > len(text) + 1000:
        raise TrisenseError(
            "The input is neither text nor a workbook. Save it as UTF-8 text or .xlsx."
        )
    return text


def _from_text(text: str, column: str | None, assembly: str | None) -> Variants:
    lines = [line for line in text.replace("\r", "\n").split("\n") if line.strip(' \t,;"\x1a\xa0')]
    if any(
        line.startswith(("##fileformat=VCF", "#CHROM\tPOS\tID\t")) for line in lines[:_SAMPLE_LINES]
    ):
        return _from_vcf(lines, assembly)
    lines = [line.strip() for line in lines]
    top = lines[:_SAMPLE_LINES]
    by_use = sorted("\t;,|", key=lambda mark: -sum(mark in line for line in top))
    delimiters = [mark for mark in by_use if any(mark in line for line in top)]
    lines = [line for line in lines if not line.startswith("#")]
    fits = [is_variant(line) for line in lines[:_SAMPLE_LINES]]
    tables: Iterator[Table | None] = (
        named_table(_rows(text, mark), column, assembly, least_width=2) for mark in delimiters
    )
    if not column and 2 * sum(fits) < len(fits):
        common = [mark for mark in delimiters if 2 * sum(mark in line for line in top) > len(top)]
        tables = chain(tables, (unnamed_table(_rows(text, mark)) for mark in common))
    if table := next(filter(None, tables), None):
        return Variants(table.lines, assembly, [table.note])

    # A list, perhaps under a title and the name of its one column.
    for number, line in enumerate(lines[: fits.index(True)] if any(fits) else []):
        if line.strip('"').lower() == column.lower() if column else known_names(line):
            return Variants(lines[number + 1 :], assembly, [])
    if column:
        raise TrisenseError(f"No header in the input has a column named {column!r}")
    if not any(fits) and any(known_names(line) > 1 for line in top):
        raise TrisenseError(
            "The table has no variants. It needs a column of whole variants; or chrom, pos, ref "
            "and alt; or a gene or transcript beside a c. or p. change. "
            "Positions are whole numbers."
        )
    return Variants(lines, assembly, [])


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(MOST_BYTES)
    try:
        # An unclosed quote would swallow the lines after it, so then each line stands alone.
        for _ in (
            csv.reader(io.StringIO(text, None), delimiter=delimiter, strict=True)
            if '"' in text
            else ()
        ):
            pass
    except csv.Error:
        for line in io.StringIO(text, None):
            yield next(
                csv.reader([line.rstrip("\n")], delimiter=delimiter, skipinitialspace=True), []
            )
    else:
        yield from csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)


def _from_vcf(lines: list[str], assembly: str | None) -> Variants:
    header = VcfHeader([line for line in lines if line.startswith("#")])
    records = []
    for line in lines:
        if not line.startswith("#"):
            # The later columns hold genotypes, which have no place in a report.
            contig, *fields = line.split(None, 5)[:5]
            is_reference = header.contig(contig) == MITOCHONDRIAL_ACCESSION
            records.append(" ".join(["MT" if is_reference else contig, *fields]))
    return Variants(records, header.assembly(assembly), [])


def _from_workbook(data: bytes, column: str | None, assembly: str | None) -> Variants:
    from python_calamine import CalamineError, CalamineWorkbook

    variants = Variants([], assembly, [])
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            cells = [[_cell_text(cell) for cell in row] for row in rows]
            table = named_table(cells, column, assembly)
            if table := table or (None if column else unnamed_table(cells)):
                variants.lines.extend(table.lines)
                variants.notes.append(f"Sheet {name!r}: {table.note}")
            elif rows:
                variants.notes.append(
                    f"Sheet {name!r} was skipped: no column of it holds variants."
                )
    except CalamineError as error:
        raise TrisenseError(f"The workbook cannot be read: {error}") from error
    return variants


def _cell_text(cell: object) -> str:
    """Workbooks keep whole numbers as floats."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
