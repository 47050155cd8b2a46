"""Squeezes a language model's reading of a residue into 19 bits, and opens it again.

A residue's vector is its 20 log-likelihood ratios and the leading principal components of its
embedding. Each wild-type residue has three k-means codebooks, each for what the last left over.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import reduce
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from trisense_build.profiles.tracks import wild_types
from trisense_schema.errors import TrisenseError
from trisense_schema.storage import written_aside

STAGE_SIZES = (255, 256, 8)  # The first stage's code 0 means no data.
COMPONENTS = 16
COMPONENT_VARIANCE = 16.0  # Of all components together, which weighs them against the ratios.
UNITS_PER_NAT = 16  # Centroids are integers, so that they decode alike on every machine.


class Reading(NamedTuple):
    log_probabilities: np.ndarray  # residues x 20, in the order of AMINO_ACIDS
    embeddings: np.ndarray  # residues x the model's width


@dataclass(frozen=True)
class Codebook:
    model: str
    means: np.ndarray  # wild types x width
    projection: np.ndarray  # width x components
    centroids: np.ndarray  # stages x wild types x 256 x (20 + components)

    @classmethod
    def fit(cls, model: str, readings: Iterable[tuple[str, Reading]]) -> Self:
        from sklearn.cluster import KMeans  # Slow to import, and a build only decodes.

        # Neighbours say much the same, so a sample of residues does as well in less memory.
        sample = [
            (wild_types(sequence[::2]), *(part[::2].astype(np.float32) for part in reading))
            for sequence, reading in readings
        ]
        wild, log_probabilities, embeddings = map(np.concatenate, zip(*sample, strict=True))
        del sample
        if np.bincount(wild, minlength=20).min() < 2:
            raise TrisenseError("There are too few proteins to fit a codebook for a new model")
        means = np.stack([embeddings[wild == residue].mean(0) for residue in range(20)])
        projection = _principal_axes(embeddings - means[wild])
        centroids = np.zeros((len(STAGE_SIZES), 20, 256, 20 + COMPONENTS), np.int16)
        codebook = cls(model, means, projection, centroids)
        vectors = codebook._vectors(wild, Reading(log_probabilities, embeddings))
        for residue in range(20):
            rest = vectors[wild == residue]
            for stage, size in enumerate(STAGE_SIZES):
                clusters = min(size, len(np.unique(rest.round(), axis=0)) // 2 or 1)
                means_found = KMeans(clusters, n_init=1, max_iter=25, random_state=0).fit(rest)
                found = np.resize(means_found.cluster_centers_.round(), (size, rest.shape[1]))
                centroids[stage, residue, _codes_of(stage)] = found
                rest = rest - found[means_found.labels_]
        return codebook

    def encode(self, sequence: str, reading: Reading) -> np.ndarray:
        wild = wild_types(sequence)
        vectors = self._vectors(wild, reading)
        codes = np.zeros((len(STAGE_SIZES), len(wild)), np.uint8)
        for residue in np.unique(wild):
            sites = np.flatnonzero(wild == residue)
            rest = vectors[sites]
            for stage in range(len(STAGE_SIZES)):
                choices = self.centroids[stage, residue, _codes_of(stage)].astype(np.float32)
                nearest = ((choices**2).sum(1) - 2 * rest @ choices.T).argmin(1)
                codes[stage, sites] = nearest + _codes_of(stage).start
                rest -= choices[nearest]
        return codes

    def decode(self, wild: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Residues x (20 ratios, then the components), in UNITS_PER_NAT."""
        rows = wild.astype(np.intp) * 256 + codes
        stages = self.centroids.reshape(len(STAGE_SIZES), 20 * 256, -1)
        return reduce(np.add, (s.take(row, axis=0) for s, row in zip(stages, rows, strict=True)))

    def _vectors(self, wild: np.ndarray, reading: Reading) -> np.ndarray:
        log_probabilities = reading.log_probabilities
        ratios = log_probabilities - log_probabilities[np.arange(len(wild)), wild, None]
        components = (reading.embeddings - self.means[wild]) @ self.projection
        return np.hstack([ratios, components], dtype=np.float32) * UNITS_PER_NAT

    def save(self, path: Path) -> None:
        with written_aside(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, **asdict(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            return cls(str(saved["model"]), saved["means"], saved["projection"], saved["centroids"])


def _codes_of(stage: int) -> slice:
    first = int(stage == 0)
    return slice(first, first + STAGE_SIZES[stage])


def _principal_axes(centred: np.ndarray) -> np.ndarray:
    """Of standardised channels: else a few outlier channels would be the leading components."""
    spread = centred.std(0)
    covariance = centred.T @ centred / len(centred)
    variances, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
    scale = np.sqrt(COMPONENT_VARIANCE / variances[-COMPONENTS:].sum())
    return (axes[:, : -COMPONENTS - 1 : -1] * scale / spread[:, None]).astype(np.float32)
