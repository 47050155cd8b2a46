"""One folder of profiles on disk: numbered shards per track, which are added and never rewritten.

profiles.json, sequences/N.parquet, genes/N.parquet, codebook.npz and TRACK/N.npz.
"""

import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from trisense_build.profiles.tracks import Track, wild_types
from trisense_build.sources.reference import digest
from trisense_schema.storage import read_versioned_json, write_json, written_aside

FORMAT_VERSION = 1
SHARD_RESIDUES = 400_000
CODEBOOK = "codebook.npz"
_DESCRIPTION = "profiles.json"


def sequence_key(sequence: str) -> int:
    return int(digest(sequence)[:16], 16)


def in_shards(sequences: Sequence[str], residues: int = SHARD_RESIDUES) -> Iterator[slice]:
    """Consecutive runs of sequences, each ending once it has enough residues."""
    start = total = 0
    for index, sequence in enumerate(sequences, 1):
        total += len(sequence)
        if total >= residues or index == len(sequences):
            yield slice(start, index)
            start, total = index, 0


def exists(folder: Path) -> bool:
    return (folder / _DESCRIPTION).exists()


def check_format(folder: Path) -> None:
    read_versioned_json(folder / _DESCRIPTION, "set of profiles", FORMAT_VERSION)


def create(folder: Path) -> None:
    if not exists(folder):
        write_json(folder / _DESCRIPTION, {"format_version": FORMAT_VERSION})


def shard_paths(folder: Path, name: str) -> list[Path]:
    """Oldest first. A later shard overrides an earlier one."""
    return sorted((folder / name).glob("[0-9]*"))


def add_table(folder: Path, name: str, table: pa.Table) -> None:
    with written_aside(_next_path(folder, name, ".parquet")) as draft:
        pq.write_table(table, draft, compression="zstd", compression_level=19, use_dictionary=False)


def add_shard(
    folder: Path, track: Track, codes: Mapping[str, np.ndarray], sequences: Mapping[int, str]
) -> None:
    """`codes` is by sequence. `sequences` are those that the folder holds, by key."""
    columns = np.hstack(list(codes.values()))
    keys = [sequence_key(sequence) for sequence in codes]
    arrays: dict[str, np.ndarray] = {
        "keys": np.array(keys, np.uint64),
        "lengths": np.array([len(sequence) for sequence in codes], np.uint32),
        "has_sequence": np.array([key in sequences for key in keys]),
    }
    for name, order in _storage_orders(track, _residues(arrays, sequences), columns):
        arrays[name] = track.column(columns, name)[order]
    with (
        written_aside(_next_path(folder, track.name, ".npz")) as draft,
        zipfile.ZipFile(draft, "w") as archive,
    ):
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")  # Undated, so that the bytes repeat.
            member.compress_type = zipfile.ZIP_LZMA
            with archive.open(member, "w") as file:
                np.save(file, array)


def read_keys(path: Path) -> list[int]:
    with np.load(path) as shard:
        return shard["keys"].tolist()


def read_shard(path: Path, track: Track, sequences: Mapping[int, str]) -> dict[int, np.ndarray]:
    """The codes by key. `sequences` is by key too."""
    with np.load(path) as shard:
        keys, ends = shard["keys"].tolist(), shard["lengths"].cumsum(dtype=int)
        residues = _residues(shard, sequences)
        columns = track.blank(len(residues))
        for name, order in _storage_orders(track, residues, columns):
            track.column(columns, name)[order] = shard[name]
    return dict(zip(keys, np.hsplit(columns, ends[:-1]), strict=True))


def _residues(shard: Mapping[str, np.ndarray], sequences: Mapping[int, str]) -> str:
    entries = (shard[name].tolist() for name in ("keys", "lengths", "has_sequence"))
    return "".join(
        sequences[key] if held else "X" * length for key, length, held in zip(*entries, strict=True)
    )


def _storage_orders(
    track: Track, residues: str, columns: np.ndarray
) -> Iterator[tuple[str, np.ndarray | slice]]:
    """Carriers are stored sorted by wild type and conservation, which predict them well.

    A reader has filled in the conservation by the time that it is needed here.
    """
    order: np.ndarray | slice = slice(None)
    for name in track.columns:
        if name.startswith("carriers") and isinstance(order, slice):
            context = wild_types(residues) * np.uint8(8) + track.column(columns, "conservation")
            order = np.argsort(context, kind="stable")
        yield name, order


def _next_path(folder: Path, name: str, suffix: str) -> Path:
    (folder / name).mkdir(exist_ok=True)
    number = max((int(path.stem) for path in shard_paths(folder, name)), default=-1) + 1
    return folder / name / f"{number:05}{suffix}"
