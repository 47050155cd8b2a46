"""Reads A3M alignments from a folder of files and tar archives."""

import io
import string
import tarfile
from collections.abc import Iterator
from lzma import LZMAError
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
from Bio.SeqIO.FastaIO import SimpleFastaParser

from trisense_build.sources.files import naming_errors, open_text
from trisense_schema.amino_acids import AMINO_ACIDS, RESIDUES, letter_indices
from trisense_schema.errors import TrisenseError

GAP, NO_DATA = 20, 21
_WITHOUT_INSERTIONS = str.maketrans("", "", string.ascii_lowercase + ".")


class Alignment(NamedTuple):
    name: str
    query: str
    titles: list[str]  # Of the other sequences.
    rows: np.ndarray  # The query and then the others: places in AMINO_ACIDS, GAP or NO_DATA.


def read_alignments(folder: Path) -> Iterator[Alignment]:
    for path in sorted(folder.rglob("*")):
        if path.name.startswith(".") or not path.is_file():
            continue
        if ".tar" in path.suffixes:
            yield from _read_archive(path)
        elif ".a3m" in path.suffixes:
            with open_text(path) as text:
                yield parse_a3m(text)


def _read_archive(path: Path) -> Iterator[Alignment]:
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                is_a3m = member.name.endswith(".a3m") and not Path(member.name).name.startswith(".")
                if is_a3m and (file := archive.extractfile(member)):
                    with naming_errors(f"{member.name} in {path}"):
                        yield parse_a3m(io.StringIO(file.read().decode("utf-8-sig")))
    except (tarfile.TarError, LZMAError, EOFError) as error:
        raise TrisenseError(f"Cannot read {path}: {error}") from error


def parse_a3m(text: TextIO) -> Alignment:
    records = [
        (title, row.translate(_WITHOUT_INSERTIONS))
        for title, row in SimpleFastaParser(text)
        # HH-suite puts lines of secondary structure among the sequences.
        if not title.startswith(("ss_", "sa_"))
    ]
    query = records[0][1] if records else ""
    if not query or query.strip(RESIDUES):
        raise ValueError(
            "its first sequence must be the human protein, in capitals, with no - or X"
        )
    for name, row in records:
        if len(row) != len(query):
            raise ValueError(f"{name} has {len(row)} columns and the first sequence {len(query)}")
    # Selenocysteine counts as cysteine, which takes its place in many homologs.
    letters = "".join(row for _, row in records).replace("U", "C")
    rows = letter_indices(letters, AMINO_ACIDS + "-").reshape(len(records), -1)
    return Alignment(records[0][0].partition(" ")[0], query, [t for t, _ in records[1:]], rows)
