"""Finds the items whose ranges of loci overlap a given one."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain
from typing import Self

import numpy as np


class IntervalIndex:
    """Cuts the genome at each range's ends, and lists the items that cover each piece."""

    def __init__(self, cuts: np.ndarray, offsets: np.ndarray, items: np.ndarray) -> None:
        self.arrays = {"cuts": cuts, "offsets": offsets, "items": items}
        # A memoryview gives Python integers several times as fast as an array does.
        self._cuts, self._offsets, self._items = cuts.data, offsets.data, items.data

    @classmethod
    def of(cls, ranges: Sequence[tuple[int, int, int]]) -> Self:
        """Index ranges of (first locus, last locus, item)."""
        first, last, items = np.array(ranges, np.int64).reshape(-1, 3).T
        cuts = np.unique(np.concatenate([[0], first, last + 1]))
        first_pieces, stop_pieces = np.searchsorted(cuts, first), np.searchsorted(cuts, last + 1)
        pieces = np.fromiter(chain.from_iterable(map(range, first_pieces, stop_pieces)), np.int64)
        pairs = np.unique(pieces << 32 | np.repeat(items, stop_pieces - first_pieces))
        offsets = np.searchsorted(pairs >> 32, np.arange(len(cuts) + 1))
        return cls(cuts, offsets.astype(np.int32), (pairs & 0xFFFFFFFF).astype(np.int32))

    def overlapping(self, first: int, last: int) -> list[int]:
        stop = bisect_right(self._cuts, last)
        if self._cuts[stop - 1] <= first:
            return self._items[self._offsets[stop - 1] : self._offsets[stop]].tolist()
        start = bisect_right(self._cuts, first) - 1
        return sorted(set(self._items[self._offsets[start] : self._offsets[stop]]))

    def item_ranges(self, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For many ranges at once: where each one's items start and stop in `arrays["items"]`."""
        cuts, offsets = self.arrays["cuts"], self.arrays["offsets"]
        stop = np.searchsorted(cuts, last, "right")
        start = stop - 1
        wide = np.flatnonzero(cuts[start] > first)
        start[wide] = np.searchsorted(cuts, first[wide], "right") - 1
        return offsets[start], offsets[stop]
