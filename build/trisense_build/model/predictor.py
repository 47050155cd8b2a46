"""A trained model: its folder on disk, and the scoring of proteins with it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Self, TypedDict

import numpy as np

from trisense_build.model.features import Features, compute_features
from trisense_build.model.folds import FOLDS
from trisense_build.model.forest import Forest
from trisense_build.profiles.shards import in_shards
from trisense_build.profiles.store import Batch, Profiles
from trisense_build.sources.files import naming_errors
from trisense_schema import calls
from trisense_schema.amino_acids import AMINO_ACIDS, letter_indices
from trisense_schema.errors import TrisenseError
from trisense_schema.storage import checksum, fingerprint, read_versioned_json, write_json
from trisense_schema.transcript import Transcript

FORMAT_VERSION = 1
DESCRIPTION = "model.json"
_TREES = "trees.npz"
HEADS = ("score", "vus")  # P against B, and V against both.
_BATCH_RESIDUES = 4000  # Its features stay in the processor's cache.


class Description(TypedDict):
    format_version: int
    method: str
    training: dict[str, object]
    language_model: str | None
    features: list[str]
    trained_folds: dict[str, int]
    rank_scores: list[float]  # by score in thousandths
    acmg_points: list[int] | None  # likewise


@dataclass
class Predictor:
    description: Description
    forests: dict[tuple[str, int], Forest]  # by head and fold

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = read_versioned_json(folder / DESCRIPTION, "model", FORMAT_VERSION)
        parts = [field.name for field in fields(Forest)]
        with naming_errors(folder / _TREES), np.load(folder / _TREES) as trees:
            forests = {
                (head, fold): Forest(*(trees[f"{head}_{fold}_{part}"] for part in parts))
                for head in HEADS
                for fold in range(FOLDS)
            }
        return cls(description, forests)

    def save(self, folder: Path) -> None:
        arrays = {
            f"{head}_{fold}_{part}": array
            for (head, fold), forest in self.forests.items()
            for part, array in asdict(forest).items()
        }
        np.savez_compressed(folder / _TREES, **arrays)
        write_json(folder / DESCRIPTION, self.description, indent=False)

    @property
    def trained_folds(self) -> dict[int, int]:
        return {int(gene): fold for gene, fold in self.description["trained_folds"].items()}

    @property
    def scale(self) -> calls.ScoreScale:
        return calls.ScoreScale(self.description["rank_scores"], self.description["acmg_points"])

    @property
    def summary(self) -> dict[str, object]:
        return {
            "method": self.description["method"],
            "language_model": self.description["language_model"],
            "training": self.description["training"],
        }

    def check(self, profiles: Profiles) -> None:
        if profiles.language_model != self.description["language_model"]:
            raise TrisenseError(
                f"The model was trained on the language-model track "
                f"{self.description['language_model']}, and the profiles in {profiles.folders[-1]} "
                f"hold {profiles.language_model}. Train a model on these profiles, or use others."
            )

    def features(self, batch: Batch) -> Features:
        """Those that this model was trained on, in its order."""
        return compute_features(batch).select(self.description["features"])

    def calls(self, profiles: Profiles, proteins: Sequence[Transcript], fold: int) -> np.ndarray:
        """Residues x 20 packed calls."""
        batch = profiles.batch(proteins)
        features = self.features(batch)
        score, p_vus = (self.forests[head, fold].probabilities(features) for head in HEADS)
        # The profiles read selenocysteine as cysteine, so a change to cysteine would look harmless.
        # No label teaches otherwise: give it serine's score, and call the whole site uncertain.
        selenocysteines = letter_indices("".join(p.sequence for p in proteins), "U") == 0
        score[selenocysteines, AMINO_ACIDS.index("C")] = score[
            selenocysteines, AMINO_ACIDS.index("S")
        ]
        p_vus[selenocysteines] = 1
        packed = calls.pack(score, p_vus, (batch.evidence == calls.THIN)[:, None])
        packed[~is_missense(proteins)] = 0
        return packed


def is_missense(proteins: Sequence[Transcript]) -> np.ndarray:
    """Residues x 20: neither the wild type itself, nor a lost start."""
    residues = letter_indices("".join(protein.sequence for protein in proteins))
    missense = residues[:, None] != np.arange(20, dtype=np.uint8)
    missense[np.cumsum([0, *(len(protein.sequence) for protein in proteins[:-1])])] = False
    return missense


def batches(proteins: Sequence[Transcript]) -> Iterator[Sequence[Transcript]]:
    for part in in_shards([protein.sequence for protein in proteins], _BATCH_RESIDUES):
        yield proteins[part]


def model_fingerprint(folder: Path) -> str:
    read_versioned_json(folder / DESCRIPTION, "model", FORMAT_VERSION)
    return fingerprint([checksum(folder / name) for name in (DESCRIPTION, _TREES)])
