"""Measures a release's scores. Usage: accuracy.py RELEASE BENCHMARKS [SOURCES]

With SOURCES it also trains the score's ten folds without the language model, to show its gain.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import trisense
from trisense_build.model.folds import FOLDS, gene_folds
from trisense_build.model.train import DEFAULT_TREES, collect_examples, fit_booster
from trisense_build.profiles.store import Profiles, layers
from trisense_build.sources.clinvar import SUBSTITUTION, read_clinvar
from trisense_build.sources.files import require
from trisense_build.sources.reference import read_proteins
from trisense_schema.calls import SCALE, rounded
from trisense_schema.cores import all_cores

_PEERS = {"alphamissense": ["AlphaMissense"], "clinvar2020": ["REVEL", "MutPred2"], "dms": []}


def scored_sets(release: trisense.Release, benchmarks: Path) -> dict[str, pd.DataFrame]:
    def scored(name: str) -> pd.DataFrame:
        query = f"""SELECT b.*, score AS Trisense FROM read_parquet(?) b
            JOIN predictions USING ({", ".join(SUBSTITUTION)}) WHERE score IS NOT NULL"""
        return release.sql(query, [str(benchmarks / f"{name}.parquet")])

    return {
        "alphamissense": scored("alphamissense"),
        "clinvar2020": scored("clingen_calibration").query("set == 'clinvar2020'"),
        "dms": scored("dms"),
    }


def scores_without_language_model(sources: Path, wanted: pd.DataFrame) -> np.ndarray:
    proteins, profiles = read_proteins(sources).proteins, Profiles(layers(None))
    folds = gene_folds(proteins, {})
    labels = read_clinvar(require(sources, "variant_summary.txt"), proteins).query("stars >= 1")
    training = collect_examples(profiles, proteins, labels, folds)
    kept = [not name.startswith("lm_") for name in training.names]
    training = replace(training, features=training.features[:, kept])
    testing = collect_examples(profiles, proteins, wanted.assign(label="V"), folds, masked_share=0)
    scores = np.zeros(len(wanted))
    for fold in range(FOLDS):
        booster = fit_booster(training, training.folds != fold, "score", DEFAULT_TREES, all_cores())
        rows = testing.folds == fold
        scores[testing.rows[rows]] = booster.predict(testing.features[rows][:, kept])
    return rounded(scores) / SCALE


def describe(rows: pd.DataFrame, column: str) -> str:
    rows = rows.dropna(subset=column)
    if "function" in rows:
        rhos = [-a[column].corr(a.function, "spearman") for _, a in rows.groupby("assay")]
        return f"mean Spearman {np.mean(rhos):.4f} over {len(rhos)} scans"
    genes = [g for _, g in rows.groupby("gene") if 5 <= (g.label == "P").sum() <= len(g) - 5]
    within = np.mean([roc_auc_score(gene.label == "P", gene[column]) for gene in genes])
    pooled = roc_auc_score(rows.label == "P", rows[column])
    return f"AUC {pooled:.4f} on {len(rows):,}; {within:.4f} within {len(genes)} genes"


def main(release: Path, benchmarks: Path, sources: Path | None = None) -> None:
    sets, ours = scored_sets(trisense.open(release), benchmarks), ["Trisense"]
    if sources:
        wanted = pd.concat(sets.values())[SUBSTITUTION].drop_duplicates(ignore_index=True)
        ours.append("without the language model")
        wanted[ours[1]] = scores_without_language_model(sources, wanted)
        sets = {name: rows.merge(wanted) for name, rows in sets.items()}
    for name, rows in sets.items():
        for column in (*ours, *_PEERS[name]):
            print(f"{name}, {column}: {describe(rows, column)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
