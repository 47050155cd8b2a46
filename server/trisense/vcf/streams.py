"""Reads a VCF or BCF as its header and then blocks of whole lines, and writes BGZF."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from isal import isal_zlib

from trisense.files.destination import is_standard_stream
from trisense.files.source import open_source
from trisense_schema.errors import TrisenseError

_BLOCK_BYTES = 4 << 20
MOST_LINE_BYTES = 256 << 20
_COLUMNS = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"]

# BGZF, from the SAM specification: gzip members of at most 64 KiB, each stating its own size.
_BGZF_TEXT_BYTES = 0xFF00
_BGZF_HEADER = bytes.fromhex("1f8b08040000000000ff060042430200")
BGZF_END = _BGZF_HEADER + bytes.fromhex("1b0003000000000000000000")


@contextmanager
def open_vcf(path: Path) -> Iterator[tuple[list[str], Iterator[bytes]]]:
    """Header lines are decoded as Latin-1, which gives every byte back unchanged."""
    _check_bgzf_end(path)
    with open_source(path) as stream:
        is_bcf = stream.peek(3).startswith(b"BCF")
        blocks = _bcf_blocks(path) if is_bcf else _text_blocks(stream)
        header, rest = _split_header(path, blocks)
        yield header, chain([rest] if rest else [], blocks)


def _check_bgzf_end(path: Path) -> None:
    """A file cut between two blocks decompresses without complaint, but lacks records."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(len(_BGZF_HEADER))
            file.seek(max(0, path.stat().st_size - len(BGZF_END)))
            if start == _BGZF_HEADER and file.read() != BGZF_END:
                raise TrisenseError(f"{path} is cut short: it lacks bgzip's end-of-file block")


def _text_blocks(stream: BinaryIO) -> Iterator[bytes]:
    while block := stream.read(_BLOCK_BYTES):
        rest = b"" if block.endswith(b"\n") else stream.readline(MOST_LINE_BYTES)
        if len(rest) == MOST_LINE_BYTES:
            raise TrisenseError(f"A line of the VCF is longer than {MOST_LINE_BYTES >> 20} MB")
        block += rest
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block if block.endswith(b"\n") else block + b"\n"


def _bcf_blocks(path: Path) -> Iterator[bytes]:
    if is_standard_stream(path) or not path.is_file():
        raise TrisenseError("A BCF must be a file. From a pipe, pass it through `bcftools view`.")
    import pysam

    pysam.set_verbosity(0)  # Its warnings quote records, and it misses an index that is not needed.
    try:
        with pysam.VariantFile(str(path)) as bcf:
            yield str(bcf.header).encode()
            records = map(str, bcf)
            while text := "".join(islice(records, 2000)):
                yield text.encode()
    except (OSError, ValueError) as error:
        raise TrisenseError(f"{path} is cut short or damaged: {error}") from error


def _split_header(path: Path, blocks: Iterator[bytes]) -> tuple[list[str], bytes]:
    header: list[str] = []
    for block in blocks:
        start = 0
        while start < len(block):
            stop = block.index(b"\n", start) + 1
            line = block[start:stop].removeprefix(b"\xef\xbb\xbf").strip().decode("latin-1")
            start = stop
            if line.upper().startswith("#CHROM"):
                if line.upper().split("\t")[:8] != _COLUMNS:
                    raise TrisenseError(
                        f"The #CHROM line of {path} must name {', '.join(_COLUMNS)}, "
                        "with tabs between"
                    )
                return [*header, line], block[start:]
            if line.startswith("#"):
                header.append(line)
            elif line:
                raise TrisenseError(
                    f"{path} is no VCF: line {len(header) + 1} precedes the #CHROM line and does "
                    "not start with ##. `trisense lookup -i` reads lists and tables."
                )
    raise TrisenseError(f"{path} is no VCF: it has no #CHROM line")


def bgzf(text: bytes) -> bytes:
    """With ISA-L's quick deflate, which the BGZF writers of pysam and Biopython cannot use."""
    members = []
    for start in range(0, len(text), _BGZF_TEXT_BYTES):
        part = memoryview(text)[start : start + _BGZF_TEXT_BYTES]
        deflated = isal_zlib.compress(part, 2, -15)
        trailer = struct.pack("<II", isal_zlib.crc32(part), len(part))
        members += [_BGZF_HEADER, struct.pack("<H", len(deflated) + 25), deflated, trailer]
    return b"".join(members)
