"""Writes the part of a release from which look-ups find transcripts: by name and by locus."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson

from trisense_build.release.names import name_tables
from trisense_build.sources.chain import read_chain
from trisense_build.sources.reference import Reference
from trisense_schema import manifest
from trisense_schema.calls import ScoreScale
from trisense_schema.genome import ORIGINS
from trisense_schema.intervals import IntervalIndex
from trisense_schema.storage import write_json
from trisense_schema.transcript import SPLICE_SITE_BASES, Transcript


def write_index(folder: Path, reference: Reference, scale: ScoreScale) -> None:
    lines = [orjson.dumps(t, option=orjson.OPT_APPEND_NEWLINE) for t in reference.transcripts]
    with (folder / manifest.TRANSCRIPTS).open("wb") as file:
        file.writelines(lines)
    np.save(folder / manifest.TRANSCRIPT_OFFSETS, np.cumsum([0, *map(len, lines)]))
    (folder / manifest.NAMES).mkdir(exist_ok=True)
    for kind, names in name_tables(reference).items():
        write_json(folder / manifest.NAMES / f"{kind}.json", names, indent=False)
    write_json(folder / manifest.SCORE_SCALE, scale.stored, indent=False)

    placed = [
        (n, t, ORIGINS[t.chrom]) for n, t in enumerate(reference.transcripts) if t.chrom in ORIGINS
    ]
    spans = [(origin + t.start, origin + t.end, n) for n, t, origin in placed]
    affected = [(origin + a, origin + b, n) for n, t, origin in placed for a, b in _affected(t)]
    np.savez(folder / manifest.SPANS, allow_pickle=False, **IntervalIndex.of(spans).arrays)
    np.savez(folder / manifest.AFFECTED, allow_pickle=False, **IntervalIndex.of(affected).arrays)
    if chain := reference.files.get("chain"):
        blocks = read_chain(chain)
        index = IntervalIndex.of(np.column_stack([blocks[:, :2], np.arange(len(blocks))]).tolist())
        np.savez(folder / manifest.LIFTOVER, allow_pickle=False, blocks=blocks, **index.arrays)


def _affected(transcript: Transcript) -> Iterator[tuple[int, int]]:
    """Its coding ranges and splice sites or, where these are unknown, all of it."""
    if not transcript.exon_starts:
        yield transcript.start, transcript.end
        return
    ranges = sorted(
        [
            *zip(transcript.coding_starts, transcript.coding_ends, strict=True),
            *((end + 1, end + SPLICE_SITE_BASES) for end in transcript.exon_ends[:-1]),
            *((start - SPLICE_SITE_BASES, start - 1) for start in transcript.exon_starts[1:]),
        ]
    )
    first, last = ranges[0]
    for start, end in ranges[1:]:
        if start > last + 1:
            yield first, last
            first = start
        last = max(last, end)
    yield first, last
