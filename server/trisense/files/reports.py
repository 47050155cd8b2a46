"""Writes the results of a look-up in the format asked for."""

import shutil
import textwrap
from functools import lru_cache
from typing import Any, BinaryIO

import numpy as np

from trisense.files import text_formats
from trisense.results import LABEL_WORDS, Columns, parts, plain_rows, plain_values, records, texts
from trisense_schema.manifest import Manifest

NOTICE = "These are computed predictions, not clinical classifications."


def write_results(stream: BinaryIO, columns: Columns, format_: str, manifest: Manifest) -> None:
    if format_ == "pdf":
        from trisense.files.pdf_report import render_pdf

        stream.write(render_pdf(columns, manifest))
    elif format_ == "table":
        _write_table(stream, records(columns), manifest)
    elif format_ == "json":
        text_formats.write_json(stream, list(columns), plain_rows(columns))
    else:
        delimiter = text_formats.DELIMITERS[format_]
        text_formats.write_lines(stream, [columns], delimiter)
        for part in parts(columns):
            fields = (_fields(name, values, delimiter) for name, values in part.items())
            text_formats.write_lines(stream, zip(*fields, strict=True), delimiter)


def _fields(name: str, values: np.ndarray, delimiter: str) -> list[str]:
    if name == "input":
        return text_formats.quoted(map(text_formats.as_spreadsheet_text, values), delimiter)
    if name == "comments":
        distinct = list(set(values))
        quoted = dict(zip(distinct, text_formats.quoted(distinct, delimiter), strict=True))
        return list(map(quoted.__getitem__, values))
    if values.dtype == object:
        return [value or "" for value in values.tolist()]
    numbers, places = np.unique(values, return_inverse=True)
    spelled = ["" if number is None else str(number) for number in plain_values(name, numbers)]
    return texts(spelled)[places].tolist()


def summary(result: dict[str, Any]) -> dict[str, str]:
    """A result as people read it."""
    points = result["acmg_points"]
    return {
        "Input": result["input"] if len(result["input"]) <= 60 else f"{result['input'][:57]}...",
        "Gene": result["gene"] or "",
        "Protein": result["refseq_protein"] or "",
        "Change": result["protein_variation"] or "",
        "Result": LABEL_WORDS.get(result["label"], result["status"]),
        "Score": "" if result["score"] is None else f"{result['score']:.3f}",
        "Points": "" if points is None else f"{points:+d}" if points else "0",
    }


def summaries(results: list[dict[str, Any]]) -> tuple[list[str], list[list[str]]]:
    """The names and rows of the summaries, without the points where no result has any."""
    rows = [summary(result) for result in results]
    names = ["Input", "Gene", "Protein", "Change", "Result", "Score"]
    names += ["Points"] * any(row["Points"] for row in rows)
    return names, [[row[name] for name in names] for row in rows]


def _write_table(stream: BinaryIO, results: list[dict[str, Any]], manifest: Manifest) -> None:
    wrapper = textwrap.TextWrapper(
        shutil.get_terminal_size((100, 24)).columns,
        initial_indent="    ",
        subsequent_indent="    ",
        break_on_hyphens=False,
    )
    wrap = lru_cache(1000)(wrapper.fill)
    comments = ["", "", *(result["comments"] for result in results)]
    for line, comment in zip(
        text_formats.aligned_lines(*summaries(results)), comments, strict=True
    ):
        below = f"{wrap(text_formats.printable(comment))}\n" if comment else ""
        stream.write(f"{line}\n{below}".encode())
    stream.write(f"\n{NOTICE} Release {manifest['id']}.\n".encode())
