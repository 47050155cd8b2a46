"""The vectorised kernel that scores byte features with a forest, 64 sites at a time.

A row gets a leaf's value if it passes every split on the way there. Five splits in six ask about
the site, and have one answer for all 20 new residues. So the kernel parts each leaf's way into a
gate of site splits and a gate of substitution splits, which all trees share. It sums the leaves
behind each substitution gate once per site, and only then spreads those sums over the residues.
"""

from typing import NamedTuple

import numba
import numpy as np

from trisense_build.model import simd
from trisense_build.model.simd import LANES

_ALL = np.uint64(2**LANES - 1)
_SPLITS_PER_PASS = 32  # Their gains stay in the first-level cache for all 20 residues.


class Program(NamedTuple):
    """Gate 0 lets all through. Split n sorts what passes its gate into gates 2n+1 and 2n+2."""

    site_splits: np.ndarray  # gate, feature, threshold
    substitution_splits: np.ndarray  # likewise
    # The leaves, sorted by their substitution gates.
    leaf_starts: np.ndarray
    leaf_site_gates: np.ndarray
    leaf_values: np.ndarray


@numba.njit(cache=True, nogil=True)
def log_odds(of_sites: np.ndarray, of_substitutions: np.ndarray, program: Program) -> np.ndarray:
    sites = of_sites.shape[1]
    result = np.empty((sites, 20), np.float32)
    site_block, row_block = _bytes(len(of_sites)), _bytes(20 * len(of_substitutions))
    # A gate is a mask of the block's sites.
    site_gates = np.full(2 * len(program.site_splits) + 1, _ALL)
    gates = np.full((2 * len(program.substitution_splits) + 1, 20), _ALL)
    behind_gate, sums = _floats(len(gates)), _floats(20)
    for first in range(0, sites, LANES):
        count = min(LANES, sites - first)
        _load_block(of_sites, of_substitutions, first, count, site_block, row_block)
        _sum_leaves(program, site_block, site_gates, behind_gate)
        _spread(program.substitution_splits, row_block, behind_gate, gates, sums)
        for site in range(count):
            for alt in range(20):
                result[first + site, alt] = sums[alt, site]
    return result


@numba.njit(cache=True, nogil=True)
def _sum_leaves(
    program: Program, site_block: np.ndarray, site_gates: np.ndarray, behind_gate: np.ndarray
) -> None:
    splits, _, leaf_starts, leaf_site_gates, leaf_values = program
    for split in range(len(splits)):
        passing = site_gates[splits[split, 0]]
        right = passing & simd.above(site_block, splits[split, 1], splits[split, 2])
        site_gates[2 * split + 1], site_gates[2 * split + 2] = passing ^ right, right
    for gate in range(len(behind_gate)):
        total = simd.full(0)
        for leaf in range(leaf_starts[gate], leaf_starts[gate + 1]):
            with_leaf = simd.add(total, simd.full(leaf_values[leaf]))
            total = simd.where(site_gates[leaf_site_gates[leaf]], with_leaf, total)
        simd.store(behind_gate, gate, total)


@numba.njit(cache=True, nogil=True)
def _spread(
    splits: np.ndarray,
    row_block: np.ndarray,
    behind_gate: np.ndarray,
    gates: np.ndarray,
    sums: np.ndarray,
) -> None:
    # Give every row the left side's sum, and the right side the difference: half as many to spread.
    for split in range(len(splits) - 1, -1, -1):
        gate, left = splits[split, 0], simd.load(behind_gate, 2 * split + 1)
        simd.store(behind_gate, gate, simd.add(simd.load(behind_gate, gate), left))
        gain = simd.subtract(simd.load(behind_gate, 2 * split + 2), left)
        simd.store(behind_gate, 2 * split + 2, gain)
    for alt in range(20):
        simd.store(sums, alt, simd.load(behind_gate, 0))

    for first in range(0, len(splits), _SPLITS_PER_PASS):
        stop = min(first + _SPLITS_PER_PASS, len(splits))
        for split in range(first, stop):
            gate, feature, threshold = splits[split, 0], splits[split, 1], splits[split, 2]
            left_gate, right_gate = np.uint64(2 * split + 1), np.uint64(2 * split + 2)
            for alt in range(20):
                passing = gates[gate, alt]
                right = passing & simd.above(row_block, 20 * feature + alt, threshold)
                gates[left_gate, alt], gates[right_gate, alt] = passing ^ right, right
        for alt in range(0, 20, 2):
            one, other = simd.load(sums, alt), simd.load(sums, alt + 1)
            for split in range(first, stop):
                right_gate = np.uint64(2 * split + 2)
                gain = simd.load(behind_gate, right_gate)
                one = simd.where(gates[right_gate, alt], simd.add(one, gain), one)
                other = simd.where(gates[right_gate, alt + 1], simd.add(other, gain), other)
            simd.store(sums, alt, one)
            simd.store(sums, alt + 1, other)


@numba.njit(cache=True, nogil=True)
def _load_block(
    of_sites: np.ndarray,
    of_substitutions: np.ndarray,
    first: int,
    count: int,
    site_block: np.ndarray,
    row_block: np.ndarray,
) -> None:
    for feature in range(len(of_sites)):
        source = of_sites[feature, first:]
        for i in range(count):
            site_block[feature, i] = source[i]
    for feature in range(len(of_substitutions)):
        by_site, by_alt = of_substitutions[feature, first:], row_block[20 * feature :]
        for i in range(count):
            for alt in range(20):
                by_alt[alt, i] = by_site[i, alt]


@numba.njit(cache=True, nogil=True)
def _bytes(rows: int, width: int = LANES) -> np.ndarray:
    """Aligned, because a load that straddles two cache lines costs twice as much."""
    space = np.zeros(rows * width + 64, np.uint8)
    start = -np.int64(space.ctypes.data) % 64
    return space[start : start + rows * width].reshape(rows, width)


@numba.njit(cache=True, nogil=True)
def _floats(rows: int) -> np.ndarray:
    return _bytes(rows, 4 * LANES).view(np.float32)
