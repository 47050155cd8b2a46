"""Picks out, from a block of VCF lines at once, the few that may touch a coding transcript.

It may pick too many, since each is then looked up like any other variant, but never too few.
"""

from typing import NamedTuple

import numpy as np

from trisense.index import Index
from trisense.lookup.assemblies import chromosome_named
from trisense.vcf.header import VcfHeader
from trisense_schema.genome import GRCH37, MITOCHONDRION, ORIGINS, POSITION_MASK

_TAB, _NEWLINE = 9, 10
_DIGITS = 10
_OTHER_CONTIG, _ALWAYS = 0, -1
_NAME_BYTES = 16


class Scan(NamedTuple):
    lines: int
    picked: list[list[int]]  # For each: its start, the start and end of its INFO, and its end.
    malformed: np.ndarray  # Line numbers within the block.
    unplaced: int  # Records on other contigs, or with no place in GRCh38.


def scan_block(block: bytes, index: Index, header: VcfHeader, assembly: str) -> Scan:
    text = np.frombuffer(block, np.uint8)
    marks = np.flatnonzero(text <= _NEWLINE)
    if (text[marks] < _TAB).any():
        marks = marks[text[marks] >= _TAB]
    last_marks = np.flatnonzero(text[marks] == _NEWLINE)
    first_marks = np.concatenate([[0], last_marks[:-1] + 1])
    ends = marks[last_marks]
    starts = np.concatenate([[0], ends[:-1] + 1])

    def field_end(field: int) -> np.ndarray:
        return marks.take(first_marks + field, mode="clip")

    chrom_ends = field_end(0)
    padded = np.concatenate(
        [np.zeros(_NAME_BYTES, np.uint8), text, np.zeros(_NAME_BYTES, np.uint8)]
    )
    windows = np.lib.stride_tricks.sliding_window_view(padded, _NAME_BYTES)
    pos = _numbers(windows, chrom_ends + 1, field_end(1))
    whole = (last_marks - first_marks >= 7) & (pos >= 0)
    origins, assemblies = _contigs(block, windows, starts, chrom_ends, header, assembly)

    reach = np.maximum(field_end(3) - field_end(2) - 2, 0)
    first = np.maximum(origins, 0) + np.clip(pos, 0, POSITION_MASK >> 1)
    unplaced = origins == _OTHER_CONTIG
    old = np.flatnonzero(assemblies & (origins > 0))
    if len(old) and index.liftover:
        lifted, directions = index.liftover.lift_starts(first[old])
        unplaced[old] = lifted == 0
        first[old] = np.maximum(lifted - reach[old] * (directions < 0), 0)
    elif len(old):
        origins[old] = _ALWAYS
    start, stop = index.affected.item_ranges(first, first + reach)
    chosen = np.flatnonzero(whole & ((origins == _ALWAYS) | ((stop > start) & ~unplaced)))
    info = marks[first_marks[chosen] + 6] + 1, marks[first_marks[chosen] + 7]
    picked = np.column_stack([starts[chosen], *info, ends[chosen]]).tolist()
    return Scan(len(ends), picked, np.flatnonzero(~whole), int((unplaced & whole).sum()))


def _numbers(windows: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The fields as integers, or -1 where they are none."""
    lengths = ends - starts
    # The padding shifts the text, so the window at a field's end holds the bytes before it.
    digits = windows[ends][:, -_DIGITS:].T - np.uint8(ord("0"))
    values, bad = np.zeros(len(ends), np.int64), (lengths < 1) | (lengths > _DIGITS)
    for place, column in enumerate(np.ascontiguousarray(digits)):
        digit = column * (lengths >= _DIGITS - place)
        bad |= digit > 9
        values = values * 10 + digit
    return np.where(bad, -1, values)


def _contigs(
    block: bytes,
    windows: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    header: VcfHeader,
    assembly: str,
) -> tuple[np.ndarray, np.ndarray]:
    """Each line's origin, and whether it is on GRCh37. Each name is looked at once."""
    masks = np.tril(np.full((_NAME_BYTES + 1, _NAME_BYTES), 255, np.uint8), -1)
    names = windows[starts + _NAME_BYTES] & masks.take(
        np.minimum(ends - starts, _NAME_BYTES), axis=0
    )
    words = names.view(np.uint64)
    changes = np.flatnonzero((words[1:, 0] != words[:-1, 0]) | (words[1:, 1] != words[:-1, 1])) + 1
    runs = np.concatenate([[0], changes])
    _, examples, kinds = np.unique(
        names[runs].view("V16").ravel(), return_index=True, return_inverse=True
    )
    found = []
    for line in runs[examples]:
        name = header.contig(block[starts[line] : ends[line]].decode("latin-1").strip())
        chrom, own = chromosome_named(name) or (None, None)
        # Y and the mitochondrion have rules of their own, and few records.
        if chrom in ("Y", MITOCHONDRION) or name.startswith("NC_001807"):
            found.append((_ALWAYS, False))
        else:
            found.append((ORIGINS[chrom] if chrom else _OTHER_CONTIG, (own or assembly) == GRCH37))
    by_line = np.array(found)[kinds].repeat(np.diff(runs, append=len(starts)), axis=0)
    return by_line[:, 0].copy(), by_line[:, 1] > 0
