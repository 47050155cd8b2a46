"""LightGBM's trees as small arrays, and their translation into a program for the kernel."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Self

import numpy as np

from trisense_build.model.features import Features
from trisense_build.model.kernel import Program, log_odds

if TYPE_CHECKING:
    from lightgbm import Booster


@dataclass(frozen=True, eq=False)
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
        program = _compile(self, len(features.of_sites))
        return 1 / (1 + np.exp(-log_odds(features.of_sites, features.of_substitutions, program)))


@lru_cache(maxsize=64)
def _compile(forest: Forest, site_features: int) -> Program:
    site_splits: dict[tuple[int, int, int], int] = {}
    substitution_splits: dict[tuple[int, int, int], int] = {}
    leaf_gates = []
    trees = (forest.splits, forest.features, forest.thresholds, forest.split_leaves)
    for count, *nodes in zip(*(array.tolist() for array in trees), strict=True):
        gates = [(0, 0)]  # Of each leaf so far: its site gate and its substitution gate.
        for feature, threshold, leaf in islice(zip(*nodes, strict=True), count):
            site_gate, gate = gates[leaf]
            if feature < site_features:
                split = site_splits.setdefault((site_gate, feature, threshold), len(site_splits))
                gates[leaf], right = (2 * split + 1, gate), (2 * split + 2, gate)
            else:
                question = (gate, feature - site_features, threshold)
                split = substitution_splits.setdefault(question, len(substitution_splits))
                gates[leaf], right = (site_gate, 2 * split + 1), (site_gate, 2 * split + 2)
            gates.append(right)
        leaf_gates += gates
    site_gates, substitution_gates = np.array(leaf_gates, np.uint32).T
    values = forest.values[np.arange(forest.values.shape[1]) <= forest.splits[:, None]]
    order = np.argsort(substitution_gates, kind="stable")
    starts = np.searchsorted(substitution_gates[order], np.arange(2 * len(substitution_splits) + 2))
    return Program(
        np.array(list(site_splits), np.uint32).reshape(-1, 3),
        np.array(list(substitution_splits), np.uint32).reshape(-1, 3),
        starts.astype(np.uint32),
        site_gates[order],
        values[order],
    )
