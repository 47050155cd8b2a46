"""The prediction for one substitution, packed into an integer, and the columns that follow from it.

From the low bits up: label (2), then score and p_vus in thousandths (10 each).
A call of 0 is no prediction.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SCALE = 1000
LABELS = ("P", "B", "V")
EVIDENCE = ("full", "transferred", "thin")
CALL_BITS = 22
FULL, TRANSFERRED, THIN = range(3)


class Calls(NamedTuple):
    label: np.ndarray  # 1 + the place in LABELS; 0 where there is no prediction
    score: np.ndarray
    p_vus: np.ndarray

    @property
    def p_pathogenic(self) -> np.ndarray:
        return (self.score * (SCALE - self.p_vus) + SCALE // 2) // SCALE

    @property
    def p_benign(self) -> np.ndarray:
        return SCALE - self.p_pathogenic - self.p_vus


def rounded(probability: np.ndarray) -> np.ndarray:
    return np.rint(probability * SCALE).astype(np.uint32)


def pack(score: np.ndarray, p_vus: np.ndarray, thin: np.ndarray) -> np.ndarray:
    """Round the model's two outputs, and derive all else from the rounded values."""
    score = rounded(score)
    # The cap keeps the score recoverable from the rounded probabilities, to within 0.005.
    vus = np.minimum(rounded(p_vus), 900)
    label = np.full(score.shape, 3, np.uint32)  # A tie is V.
    unlabelled = Calls(label, score, vus)
    pathogenic, benign = unlabelled.p_pathogenic, unlabelled.p_benign
    label[(pathogenic > np.maximum(benign, vus)) & (score > SCALE // 2) & ~thin] = 1
    label[(benign > np.maximum(pathogenic, vus)) & ~thin] = 2
    return label | score << 2 | vus << 12


def unpack(packed: np.ndarray) -> Calls:
    return Calls((packed & 3).astype(np.int8), packed >> 2 & 1023, packed >> 12 & 1023)


class ScoreScale:
    """What a model's stored score means: its rank among all substitutions, and its ACMG points."""

    def __init__(self, rank_scores: Sequence[float], acmg_points: Sequence[int] | None) -> None:
        self.stored = {"rank_scores": rank_scores, "acmg_points": acmg_points}
        self.rank_scores = np.array(rank_scores)
        self.acmg_points = np.full(SCALE + 1, np.nan if acmg_points is None else acmg_points, float)

    def numbers(self, calls: Calls, calibrated: np.ndarray) -> dict[str, np.ndarray]:
        """The numeric prediction columns, with NaN for null."""
        divisor = np.where(calls.label > 0, float(SCALE), np.nan)
        known = divisor / SCALE
        return {
            "score": calls.score / divisor,
            "p_pathogenic": calls.p_pathogenic / divisor,
            "p_benign": calls.p_benign / divisor,
            "p_vus": calls.p_vus / divisor,
            "acmg_points": np.where(calibrated, self.acmg_points.take(calls.score) * known, np.nan),
            "rank_score": self.rank_scores.take(calls.score) * known,
        }


def is_calibrated(evidence: np.ndarray, mitochondrial: np.ndarray | bool) -> np.ndarray:
    """Where ACMG points hold: in nuclear genes, on more than thin evidence."""
    return (evidence != THIN) & np.logical_not(mitochondrial)
