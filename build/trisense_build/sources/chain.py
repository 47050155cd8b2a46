"""Reads a UCSC-format chain file from GRCh37 to GRCh38 into its ungapped blocks."""

from pathlib import Path

import numpy as np

from trisense_build.sources.files import open_text
from trisense_schema.errors import TrisenseError
from trisense_schema.genome import GRCH37, GRCH38, LENGTHS, MITOCHONDRION, ORIGINS


def read_chain(path: Path) -> np.ndarray:
    """Rows of: first and last GRCh37 locus, the GRCh38 locus of the first, and the direction.

    Only the nuclear chromosomes are kept.
    """
    nuclear = ORIGINS.keys() - {MITOCHONDRION}
    blocks = []
    wanted = False
    with open_text(path) as text:
        for line in text:
            fields = line.split()
            if not fields or line.startswith("#"):
                continue
            if fields[0] == "chain":
                old_chrom, new_chrom = fields[2].removeprefix("chr"), fields[7].removeprefix("chr")
                if not (wanted := old_chrom in nuclear and new_chrom in nuclear):
                    continue
                sizes = int(fields[3]), int(fields[8])
                if sizes != (LENGTHS[GRCH37][old_chrom], LENGTHS[GRCH38][new_chrom]):
                    raise TrisenseError(f"{path} is no chain from GRCh37 to GRCh38")
                old = ORIGINS[old_chrom] + int(fields[5]) + 1
                # On the minus strand, a chain counts from the chromosome's far end.
                direction = 1 if fields[9] == "+" else -1
                new = int(fields[10]) + 1 if direction > 0 else sizes[1] - int(fields[10])
                new += ORIGINS[new_chrom]
            elif wanted:
                size, old_gap, new_gap = map(int, (*fields, "0", "0")[:3])
                if size:
                    blocks.append((old, old + size - 1, new, direction))
                old += size + old_gap
                new += direction * (size + new_gap)
    if not blocks:
        raise TrisenseError(f"{path} holds no chain between human chromosomes")
    return np.array(blocks, np.int64)
