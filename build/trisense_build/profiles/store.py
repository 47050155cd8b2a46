"""Finds the codes of proteins in layered folders of profiles, by transfer where none match."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from trisense_build import packaged
from trisense_build.profiles import shards
from trisense_build.profiles.codebook import Codebook
from trisense_build.profiles.gene_values import PROJECTIONS
from trisense_build.profiles.tracks import LANGUAGE_MODEL, TRACKS, Track, wild_types
from trisense_build.profiles.transfer import matching_residues
from trisense_build.sources.files import naming_errors, read_fasta
from trisense_schema.calls import FULL, THIN, TRANSFERRED
from trisense_schema.storage import checksum, data_folder, fingerprint
from trisense_schema.transcript import Transcript


def user_folder() -> Path:
    return data_folder() / "profiles"


def layers(own: Path | None) -> tuple[Path, ...]:
    """The packaged profiles, under the user's own: those named, or else the data folder's."""
    if own is None:
        own = user_folder() if shards.exists(user_folder()) else packaged.PROFILES
    return tuple(dict.fromkeys([packaged.PROFILES.resolve(), own.resolve()]))


def fingerprint_profiles(folders: Sequence[Path]) -> str:
    files = [path for folder in folders for path in sorted(folder.rglob("[!.]*.*"))]
    return fingerprint([checksum(path) for path in files])


@dataclass
class Batch:
    """The profiles of several proteins, end to end."""

    bounds: np.ndarray  # Where each protein starts, and then the total.
    wild: np.ndarray
    codes: dict[Track, np.ndarray]
    evidence: np.ndarray
    gene_values: np.ndarray  # values x proteins
    codebook: Codebook | None


class Profiles:
    def __init__(self, folders: Sequence[Path]) -> None:
        """A later folder overrides an earlier one."""
        self.folders = folders
        self._sequences: dict[int, str] = {}
        self._by_gene: dict[str, list[str]] = defaultdict(list)
        self._shard_of: dict[Track, dict[int, Path]] = {track: {} for track in TRACKS}
        self.gene_values: dict[str, list[int]] = {}
        self.codebook: Codebook | None = None
        self.language_model: str | None = None  # Its name and its codebook's checksum.
        for folder in folders:
            shards.check_format(folder)
            with naming_errors(folder):
                self._add_layer(folder)
        self._decoded = lru_cache(maxsize=6 * len(TRACKS))(self._decode)

    def _add_layer(self, folder: Path) -> None:
        for path in shards.shard_paths(folder, "sequences"):
            for gene, sequence in zip(*_read_columns(path, ["gene", "sequence"]), strict=True):
                self._sequences[shards.sequence_key(sequence)] = sequence
                self._by_gene[gene].append(sequence)
        for path in shards.shard_paths(folder, "genes"):
            for gene, *values in zip(*_read_columns(path, ["gene", *PROJECTIONS]), strict=True):
                self.gene_values[gene] = values
        if (path := folder / shards.CODEBOOK).exists():
            self.codebook = Codebook.load(path)
            identity = f"{self.codebook.model}#{checksum(path)[:12]}"
            if identity != self.language_model:
                self._shard_of[LANGUAGE_MODEL].clear()  # Codes mean nothing in another codebook.
            self.language_model = identity
        for track, shard_of in self._shard_of.items():
            for path in shards.shard_paths(folder, track.name):
                shard_of.update(dict.fromkeys(shards.read_keys(path), path))

    def add_sequences(self, genes: Mapping[str, list[str]]) -> None:
        """Write those that are new, with their genes, to the top folder."""
        folder = self.folders[-1]
        storable = genes.keys() & (_starter_sequences() if _is_packaged(folder) else genes)
        new = [
            {"gene": gene, "sequence": sequence}
            for sequence in genes
            for gene in genes[sequence]
            if sequence in storable and sequence not in self._by_gene.get(gene, ())
        ]
        if new:
            shards.add_table(folder, "sequences", pa.Table.from_pylist(new))
            self._sequences |= {shards.sequence_key(sequence): sequence for sequence in storable}

    def add_shard(self, track: Track, codes: Mapping[str, np.ndarray]) -> None:
        """Write codes, by sequence, to the top folder."""
        shards.add_shard(self.folders[-1], track, codes, self._sequences)

    def has(self, track: Track, sequence: str) -> bool:
        return shards.sequence_key(sequence) in self._shard_of[track]

    def exact(self, track: Track, sequence: str) -> np.ndarray | None:
        key = shards.sequence_key(sequence)
        return self._stored(track, key) if key in self._shard_of[track] else None

    def _stored(self, track: Track, key: int) -> np.ndarray:
        return self._decoded(track, self._shard_of[track][key])[key]

    def _decode(self, track: Track, path: Path) -> dict[int, np.ndarray]:
        with naming_errors(path):
            return shards.read_shard(path, track, self._sequences)

    def _transferred(self, track: Track, protein: Transcript) -> np.ndarray:
        """Codes from whichever sequence of the same gene shares the most residues."""
        codes = track.blank(len(protein.sequence))
        donors = [donor for donor in self._by_gene.get(protein.gene, ()) if self.has(track, donor)]
        if donors:
            donor = max(donors, key=lambda d: len(matching_residues(protein.sequence, d)[0]))
            here, there = matching_residues(protein.sequence, donor)
            codes[:, here] = self._stored(track, shards.sequence_key(donor))[:, there]
        return codes

    def batch(self, proteins: Sequence[Transcript]) -> Batch:
        bounds = np.cumsum([0, *(len(protein.sequence) for protein in proteins)])
        codes = {track: track.blank(bounds[-1]) for track in TRACKS}
        evidence = np.full(bounds[-1], THIN, np.uint8)
        for protein, start, stop in zip(proteins, bounds, bounds[1:], strict=False):
            for track in TRACKS:
                exact = self.exact(track, protein.sequence)
                found = self._transferred(track, protein) if exact is None else exact
                codes[track][:, start:stop] = found
                if track.is_evidence:
                    best = evidence[start:stop]
                    grade = TRANSFERRED if exact is None else FULL
                    np.minimum(best, grade, out=best, where=found[0] > 0)
        unknown = [0] * len(PROJECTIONS)
        gene_values = [self.gene_values.get(protein.gene, unknown) for protein in proteins]
        wild = wild_types("".join(protein.sequence for protein in proteins))
        return Batch(
            bounds, wild, codes, evidence, np.array(gene_values, np.uint8).T, self.codebook
        )


def _is_packaged(folder: Path) -> bool:
    return folder.resolve() == packaged.PROFILES.resolve()


def _starter_sequences() -> set[str]:
    """The only ones that the package publishes; other proteins' codes go by digest alone."""
    paths = packaged.STARTER.rglob("*.faa.*")
    return {sequence for path in paths for _, sequence in read_fasta(path)}


def _read_columns(path: Path, names: list[str]) -> list[list]:
    return [column.to_pylist() for column in pq.ParquetFile(path).read(names).columns]
