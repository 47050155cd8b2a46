"""`trisense build`: plans a release, has its partitions scored, and finishes it."""

import shutil
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import pyarrow.parquet as pq

from trisense_build import packaged
from trisense_build.folders import Draft
from trisense_build.model.folds import gene_folds
from trisense_build.model.predictor import model_fingerprint
from trisense_build.parallel import progress, run_tasks, say
from trisense_build.profiles.store import fingerprint_profiles, layers
from trisense_build.release.catalogue import small_tables
from trisense_build.release.database import write_database
from trisense_build.release.index import write_index
from trisense_build.release.partition import (
    WORK,
    Scoring,
    load_scoring,
    plan_partitions,
    write_partition,
)
from trisense_build.release.provenance import describe, is_poorer
from trisense_build.sources.download import choose_reference
from trisense_build.sources.reference import (
    add_nucleotides,
    keep_genes,
    locate_files,
    read_proteins,
)
from trisense_schema import manifest, storage
from trisense_schema.errors import TrisenseError
from trisense_schema.manifest import Manifest, ReferenceKind


@dataclass(frozen=True)
class Plan:
    """All that decides a release's content, and so its ID."""

    reference: Path
    kind: ReferenceKind
    inputs: dict[str, str]
    genes: list[str] | None
    profiles: str
    model: str
    scoring: Scoring

    @property
    def id(self) -> str:
        parts = [self.inputs, self.genes, self.profiles, self.model, version("trisense")]
        return f"{'genes' if self.genes else self.kind}-{storage.fingerprint(parts)}"


def build(
    *,
    sources: Path | None = None,
    offline: bool = False,
    genes: Sequence[str] = (),
    model: Path | None = None,
    profiles: Path | None = None,
    out: Path | None = None,
    workers: int = 1,
    force: bool = False,
    make_current: bool = False,
) -> Path:
    """Returns the release's folder: `out`, or else its own in the user's data folder."""
    reference, kind = choose_reference(sources, offline)
    model, folders = model or packaged.MODEL, layers(profiles)
    fingerprints = fingerprint_profiles(folders), model_fingerprint(model)
    plan = Plan(
        reference,
        kind,
        {path.name: storage.checksum(path) for path in locate_files(reference).values()},
        sorted({gene.upper() for gene in genes}) or None,
        *fingerprints,
        Scoring(folders, model, "".join(fingerprints)),
    )
    target = out or storage.releases_folder() / plan.id
    if out is None and target.exists() and not force:
        say("This release is built already; --force builds it again.")
    else:
        with Draft(target, manifest.MANIFEST, force=force) as draft:
            folder = draft.start(resume=plan.id)
            try:
                _write_release(folder, plan, workers)
            except OSError as error:
                raise TrisenseError(
                    f"Cannot write the release: {error}. Make room and run the same command "
                    f"to resume, or delete {folder.parent}."
                ) from error
            draft.publish()
    if out is None:
        _point_at(target, make_current)
    return target


def _write_release(folder: Path, plan: Plan, workers: int) -> None:
    if (folder / manifest.MANIFEST).exists():
        shutil.rmtree(folder / WORK, ignore_errors=True)
        return
    profiles, model = load_scoring(plan.scoring)
    model.check(profiles)
    reference = read_proteins(plan.reference)
    folds = gene_folds(reference.proteins, model.trained_folds)
    if plan.genes:
        keep_genes(reference, plan.genes)
    proteins = reference.proteins
    add_nucleotides(reference)
    sites = 0
    for protein in proteins:
        protein.first_site, sites = sites, sites + len(protein.sequence)

    for name in (WORK, manifest.INDEX):
        (folder / name).mkdir(exist_ok=True)
    for name in (manifest.CALLS, manifest.SITE_EVIDENCE):
        (folder / name).touch()
    tables = small_tables(reference, folds)
    for name, table in tables.items():
        pq.write_table(table, folder / f"{name}.parquet", compression="zstd")

    partitions = list(plan_partitions(folder, proteins, folds, plan.scoring))
    counts = Counter(
        proteins=len(proteins),
        proteins_with_nucleotides=sum(bool(protein.coding_sequence) for protein in proteins),
        excluded=len(tables["excluded"]),
    )
    # Starting workers takes longer than scoring a few genes.
    scorers = min(workers, 1 + sites // 50_000)
    with (
        ThreadPoolExecutor(1) as beside,
        progress(f"Scoring {len(proteins):,} proteins", sites) as advance,
    ):
        index = beside.submit(write_index, folder, reference, model.scale)
        for partition_counts in run_tasks(write_partition, partitions, scorers):
            counts.update(partition_counts)
            advance(partition_counts["residues"])
    index.result()
    write_database(folder, partitions, tables, model.scale, workers)

    description: Manifest = {
        "format_version": manifest.FORMAT_VERSION,
        "id": plan.id,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "trisense_version": version("trisense"),
        "reference": describe(reference, plan.kind, plan.genes),
        "genes": plan.genes,
        "inputs": plan.inputs,
        "profiles": plan.profiles,
        "model": {"id": plan.model, **model.summary},
        "counts": dict(counts),
        "files": _list_files(folder, workers),
    }
    storage.write_json(folder / manifest.MANIFEST, description)
    shutil.rmtree(folder / WORK)


def _list_files(folder: Path, workers: int) -> dict[str, manifest.File]:
    for leftover in folder.rglob(".*.partial"):
        leftover.unlink()
    paths = [p for p in sorted(folder.rglob("*")) if p.is_file() and p.parent != folder / WORK]
    with ThreadPoolExecutor(workers) as pool:
        return {
            path.relative_to(folder).as_posix(): {"bytes": path.stat().st_size, "sha256": checksum}
            for path, checksum in zip(paths, pool.map(storage.checksum, paths), strict=True)
        }


def _point_at(release: Path, insist: bool) -> None:
    current = storage.current_release()
    if not insist and current and is_poorer(release, current):
        say(
            f"The current release stays {current.name}, whose reference is fuller. "
            f"Use this one with --release {release}, or build again with --make-current."
        )
    else:
        storage.set_current_release(release)
