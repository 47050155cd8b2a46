"""Times a whole build against the stock baseline. Usage: whole_build.py SOURCES OUT"""

import sys
import time
from pathlib import Path

import lightgbm
import numpy as np
from measure import TRISENSE, measure

from trisense_build.model.features import compute_features
from trisense_build.model.folds import gene_folds
from trisense_build.model.train import collect_examples
from trisense_build.profiles.store import Profiles, layers
from trisense_build.sources.clinvar import read_clinvar
from trisense_build.sources.files import require
from trisense_build.sources.reference import read_proteins
from trisense_schema.cores import all_cores
from trisense_schema.manifest import read_manifest


def stock_seconds_per_row(sources: Path) -> float:
    """`Booster.predict` alone, with 500 trees of 31 leaves, on a sample of the build's rows."""
    proteins, profiles = read_proteins(sources).proteins, Profiles(layers(None))
    labels = read_clinvar(require(sources, "variant_summary.txt"), proteins).query("label != 'V'")
    examples = collect_examples(profiles, proteins[:5000], labels, gene_folds(proteins, {}))
    data = lightgbm.Dataset(examples.features, examples.labels == "P")
    booster = lightgbm.train({"objective": "binary", "num_leaves": 31, "verbose": -1}, data, 500)
    batch = profiles.batch(proteins[::400])
    sites, alts = np.nonzero(batch.wild[:, None] != np.arange(20))
    rows = np.ascontiguousarray(compute_features(batch).rows(sites, alts), np.float32)
    start = time.perf_counter()
    booster.predict(rows, num_threads=all_cores())
    return (time.perf_counter() - start) / len(rows)


def main(sources: Path, out: Path) -> None:
    cost = measure(*TRISENSE, "build", "--sources", sources, "--out", out, "--force")
    manifest = read_manifest(out)
    baseline = stock_seconds_per_row(sources) * manifest["counts"]["predictions"]
    print(f"build: {cost}; stock baseline: {baseline:.0f} s; ratio {baseline / cost.seconds:.1f}")
    for part in ("predictions/", "trisense.duckdb", "index/"):
        size = sum(f["bytes"] for name, f in manifest["files"].items() if name.startswith(part))
        print(f"{part}: {size / 1e9:.2f} GB")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
