"""Maps GRCh37 loci to GRCh38 through the ungapped blocks of a chain file."""

import numpy as np

from trisense_schema.intervals import IntervalIndex


class Liftover:
    def __init__(self, blocks: np.ndarray, **index: np.ndarray) -> None:
        """A block is: first and last old locus, the first one's new locus, and direction."""
        self._blocks = blocks
        self._cells = blocks.ravel().data
        self.index = IntervalIndex(**index)

    def lift(self, first: int, last: int) -> tuple[int, bool] | None:
        """The range's lowest new locus, and whether it is inverted; None unless it maps as one."""
        found = self.index.overlapping(first, last)
        if len(found) != 1:
            return None
        start, end, target, direction = self._cells[4 * found[0] : 4 * found[0] + 4]
        if first < start or last > end:
            return None
        if direction > 0:
            return target + first - start, False
        return target - (last - start), True

    def lift_starts(self, loci: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For many at once: each new locus, or 0 where there is none, and its direction."""
        start, stop = self.index.item_ranges(loci, loci)
        blocks = self._blocks.take(self.index.arrays["items"].take(start, mode="clip"), axis=0)
        lifted = blocks[:, 2] + (loci - blocks[:, 0]) * blocks[:, 3]
        return np.where(stop - start == 1, lifted, 0), blocks[:, 3]
