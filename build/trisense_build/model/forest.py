"""LightGBM's trees as small arrays, and a vectorised kernel that scores bytes with them.

Five splits in six ask about the site, and so have one answer for all 20 new residues. The kernel
therefore scores each site once, as if every split on the substitution went left. Each of those
splits then adds, to the substitutions that go right, the difference that going right makes at
their site. Each step works on a block of 64 sites at once.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numba
import numpy as np

from trisense_build.model import simd
from trisense_build.model.features import Features
from trisense_build.model.simd import LANES

if TYPE_CHECKING:
    from lightgbm import Booster

_ALL = np.uint64(2**LANES - 1)


@dataclass(frozen=True)
class Forest:
    """A tree grows from leaf 0. Split n moves the rows above its threshold to leaf n + 1."""

    splits: np.ndarray  # per tree
    # trees x splits
    features: np.ndarray
    thresholds: np.ndarray
    split_leaves: np.ndarray
    # trees x leaves
    values: np.ndarray

    @classmethod
    def from_booster(cls, booster: "Booster") -> Self:
        """The booster must have been trained on bytes, with no categories or missing values."""
        trees = booster.dump_model()["tree_info"]
        splits = np.array([tree["num_leaves"] - 1 for tree in trees], np.uint8)
        shape = (len(trees), int(splits.max()))
        forest = cls(
            splits,
            np.zeros(shape, np.uint16),
            np.zeros(shape, np.uint8),
            np.zeros(shape, np.uint8),
            np.zeros((shape[0], shape[1] + 1), np.float32),
        )
        for index, tree in enumerate(trees):
            pending = [(tree["tree_structure"], 0)]
            for node, leaf in pending:
                if "leaf_value" in node:
                    forest.values[index, leaf] = node["leaf_value"]
                    continue
                split = node["split_index"]
                forest.features[index, split] = node["split_feature"]
                forest.thresholds[index, split] = int(node["threshold"])
                forest.split_leaves[index, split] = leaf
                pending += [(node["left_child"], leaf), (node["right_child"], split + 1)]
        return forest

    def probabilities(self, features: Features) -> np.ndarray:
        """Sites x 20."""
        trees = (self.splits, self.features, self.thresholds, self.split_leaves, self.values)
        return 1 / (1 + np.exp(-_log_odds(features.of_sites, features.of_substitutions, *trees)))


@numba.njit(cache=True, nogil=True)
def _log_odds(
    of_sites: np.ndarray,
    of_substitutions: np.ndarray,
    splits: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    split_leaves: np.ndarray,
    values: np.ndarray,
) -> np.ndarray:
    site_features, sites = of_sites.shape
    leaves = values.shape[1]
    log_odds = np.empty((sites, 20), np.float32)
    site_block, row_block = _bytes(site_features, LANES), _bytes(20 * len(of_substitutions), LANES)
    row_sums, subtree_values = _floats(20), _floats(leaves)
    # Masks of a block's sites: those that the site splits let into each leaf, and that go right.
    let_in, go_right = np.empty(leaves, np.uint64), np.empty(leaves, np.uint64)
    # Masks of what the substitution splits let through: all, then each split's left and right.
    gates = np.full((2 * leaves, 20), _ALL)
    gate_of_leaf = np.zeros(leaves, np.uint64)

    for first in range(0, sites, LANES):
        count = min(LANES, sites - first)
        _load_block(of_sites, of_substitutions, first, count, site_block, row_block)
        site_sums = simd.full(0)
        row_sums[:] = 0
        for tree in range(len(splits)):
            let_in[0], gate_of_leaf[0] = _ALL, 0
            simd.store(subtree_values, 0, simd.full(values[tree, 0]))
            for split in range(splits[tree]):
                feature, threshold = features[tree, split], thresholds[tree, split]
                old, new = split_leaves[tree, split], split + 1
                simd.store(subtree_values, new, simd.full(values[tree, new]))
                here, gate = let_in[old], gate_of_leaf[old]
                if feature < site_features:
                    right = here & simd.above(site_block, feature, threshold)
                    let_in[old], let_in[new], go_right[split] = here ^ right, right, right
                    gate_of_leaf[new] = gate
                    continue
                let_in[new] = go_right[split] = here
                gate_of_leaf[old], gate_of_leaf[new] = 2 * split + 1, 2 * split + 2
                if here:
                    for alt in range(20):
                        row = 20 * (feature - site_features) + alt
                        passing = gates[gate, alt]
                        right = passing & simd.above(row_block, row, threshold)
                        gates[2 * split + 1, alt], gates[2 * split + 2, alt] = (
                            passing ^ right,
                            right,
                        )

            # Undo the splits, last first, so that each leaf comes to hold its subtree's value.
            for split in range(np.int64(splits[tree]) - 1, -1, -1):
                old, chosen = split_leaves[tree, split], go_right[split]
                lefts, rights = simd.load(subtree_values, old), simd.load(subtree_values, split + 1)
                if features[tree, split] < site_features:
                    simd.store(subtree_values, old, simd.where(chosen, rights, lefts))
                elif chosen:
                    gains = simd.where(chosen, simd.subtract(rights, lefts), simd.full(0))
                    for alt in range(20):
                        sums = simd.load(row_sums, alt)
                        gained = simd.where(gates[2 * split + 2, alt], simd.add(sums, gains), sums)
                        simd.store(row_sums, alt, gained)
            site_sums = simd.add(site_sums, simd.load(subtree_values, 0))

        for alt in range(20):
            simd.store(row_sums, alt, simd.add(site_sums, simd.load(row_sums, alt)))
            for site in range(count):
                log_odds[first + site, alt] = row_sums[alt, site]
    return log_odds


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
def _bytes(rows: int, width: int) -> np.ndarray:
    """Aligned, because a load that straddles two cache lines costs twice as much."""
    space = np.zeros(rows * width + 64, np.uint8)
    start = -np.int64(space.ctypes.data) % 64
    return space[start : start + rows * width].reshape(rows, width)


@numba.njit(cache=True, nogil=True)
def _floats(rows: int) -> np.ndarray:
    return _bytes(rows, 4 * LANES).view(np.float32)
