"""`trisense train`: ClinVar's labels and the profiles in, a model of ten folds out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

from trisense_build.folders import Draft
from trisense_build.model import predictor
from trisense_build.model.features import compute_features
from trisense_build.model.folds import FOLDS, gene_folds
from trisense_build.model.forest import Forest
from trisense_build.model.predictor import HEADS, Predictor, batches, is_missense
from trisense_build.parallel import progress, say
from trisense_build.profiles.store import Batch, Profiles, layers
from trisense_build.sources.clinvar import read_clinvar
from trisense_build.sources.files import require
from trisense_build.sources.reference import read_proteins
from trisense_schema import calls
from trisense_schema.amino_acids import letter_indices
from trisense_schema.errors import TrisenseError
from trisense_schema.storage import checksum
from trisense_schema.transcript import Transcript

DEFAULT_TREES = 600
_PARAMETERS = {
    "objective": "binary",
    "num_leaves": 31,
    "min_data_in_leaf": 100,
    "feature_fraction": 0.25,
    "lambda_l2": 20,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "seed": 0,
    "verbose": -1,
}
_LEARNING = {"score": 30, "vus": 15}  # The learning rate times the number of trees.
_MASKED_PROTEINS = 0.25  # The share that is seen a second time, with tracks missing.
_MASKED_TRACKS = 0.35
_RANKED_SITES = 0.05  # The share of all sites whose scores give the quantiles.


@dataclass
class Examples:
    names: list[str]
    features: np.ndarray
    labels: np.ndarray
    folds: np.ndarray
    rows: np.ndarray  # Of the table of labels.


def train(
    sources: Path,
    reference: Path,
    out: Path,
    *,
    profiles: Path | None,
    trees: int,
    workers: int,
    force: bool,
) -> None:
    with Draft(out, predictor.DESCRIPTION, force=force) as draft:
        folder = draft.start()
        clinvar = require(sources, "variant_summary.txt")
        proteins = read_proteins(reference).proteins
        labels = read_clinvar(clinvar, proteins).query("stars >= 1")
        counts = {label: int((labels.label == label).sum()) for label in calls.LABELS}
        say(f"Labels with a star or more: {', '.join(f'{n:,} {c}' for c, n in counts.items())}")
        folds = gene_folds(proteins, {})
        store = Profiles(layers(profiles))
        examples = collect_examples(store, proteins, labels, folds)
        labelled = set(labels.refseq_protein)
        model = Predictor(
            {
                "format_version": predictor.FORMAT_VERSION,
                "method": "LightGBM in ten folds by gene",
                "training": {"labels": counts, "trees": trees, clinvar.name: checksum(clinvar)},
                "language_model": store.language_model,
                "features": examples.names,
                "trained_folds": {
                    str(p.gene_id): folds[p.gene_id]
                    for p in proteins
                    if p.refseq_protein in labelled
                },
                "rank_scores": [],
                "acmg_points": None,
            },
            dict(_fit_forests(examples, trees, workers)),
        )
        model.description["rank_scores"] = _rank_scores(model, store, proteins, folds)
        model.save(folder)
        draft.publish()


def collect_examples(
    profiles: Profiles,
    proteins: Sequence[Transcript],
    labels: pd.DataFrame,
    folds: dict[int, int],
    masked_share: float = _MASKED_PROTEINS,
) -> Examples:
    rows_of = labels.groupby("refseq_protein").indices
    positions, label_of = labels.position.to_numpy(), labels.label.to_numpy("U1")
    alts = letter_indices("".join(labels.alt_aa))
    labelled = [protein for protein in proteins if protein.refseq_protein in rows_of]
    if not labelled:
        raise TrisenseError("No reviewed ClinVar missense variant lies in the reference's proteins")
    random = np.random.default_rng(0)
    masked = [protein for protein in labelled if random.random() < masked_share]
    parts = []
    with progress("Computing features", len(labelled) + len(masked)) as advance:
        for chosen in (labelled, masked):
            for group in batches(chosen):
                batch = profiles.batch(group)
                features = compute_features(_masked(batch, random) if chosen is masked else batch)
                for protein, start in zip(group, batch.bounds, strict=False):
                    rows = rows_of[protein.refseq_protein]
                    values = features.rows(start + positions[rows] - 1, alts[rows])
                    parts.append(
                        (values, label_of[rows], np.full(len(rows), folds[protein.gene_id]), rows)
                    )
                advance(len(group))
    return Examples(features.names, *map(np.concatenate, zip(*parts, strict=True)))


def _masked(batch: Batch, random: np.random.Generator) -> Batch:
    """Hide whole tracks of whole proteins, so that missing data never reads as a finding."""
    lengths = np.diff(batch.bounds)

    def kept() -> np.ndarray:
        return random.random(len(lengths)) >= _MASKED_TRACKS

    codes = {track: codes * kept().repeat(lengths) for track, codes in batch.codes.items()}
    return replace(batch, codes=codes, gene_values=batch.gene_values * kept())


def _fit_forests(
    examples: Examples, trees: int, workers: int
) -> Iterator[tuple[tuple[str, int], Forest]]:
    with progress("Training", len(HEADS) * FOLDS) as advance:
        for head in HEADS:
            for fold in range(FOLDS):
                booster = fit_booster(examples, examples.folds != fold, head, trees, workers)
                yield (head, fold), Forest.from_booster(booster)
                advance(1)


def fit_booster(
    examples: Examples, rows: np.ndarray, head: str, trees: int, workers: int
) -> lightgbm.Booster:
    """Each class weighs the same in all."""
    classes, target = ("PB", "P") if head == "score" else ("PBV", "V")
    rows = rows & np.isin(examples.labels, list(classes))
    labels = examples.labels[rows]
    present, class_of, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if missing := set(classes) - set(present):
        raise TrisenseError(f"Too few genes have variants labelled {min(missing)} to train on")
    rounds = trees if head == "score" else max(1, trees // 3)
    data = lightgbm.Dataset(
        examples.features[rows], labels == target, weight=(sizes.mean() / sizes)[class_of]
    )
    rate = min(0.3, _LEARNING[head] / rounds)
    return lightgbm.train(
        _PARAMETERS | {"learning_rate": rate, "num_threads": workers}, data, rounds
    )


def _rank_scores(
    model: Predictor, profiles: Profiles, proteins: Sequence[Transcript], folds: dict[int, int]
) -> list[float]:
    """For each stored score, the share of the proteome's substitutions below it."""
    random = np.random.default_rng(0)
    counts = np.zeros(calls.SCALE + 1, int)
    with progress("Ranking scores", len(proteins)) as advance:
        for group in batches(proteins):
            batch = profiles.batch(group)
            features, missense = model.features(batch), is_missense(group)
            fold_of_site = np.repeat([folds[p.gene_id] for p in group], np.diff(batch.bounds))
            fold_of_site[random.random(len(missense)) >= _RANKED_SITES] = -1
            for fold in range(FOLDS):
                sites = np.flatnonzero(fold_of_site == fold)
                scores = model.forests["score", fold].probabilities(features.at(sites))
                counts += np.bincount(calls.rounded(scores[missense[sites]]), minlength=len(counts))
            advance(len(group))
    return ((counts.cumsum() - counts) / counts.sum()).round(3).tolist()
