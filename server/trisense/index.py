"""A release's look-up files, mapped into memory and parsed only when first needed."""

import io
import mmap
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from trisense.liftover import Liftover
from trisense_schema import manifest
from trisense_schema.calls import ScoreScale
from trisense_schema.errors import TrisenseError
from trisense_schema.intervals import IntervalIndex
from trisense_schema.storage import current_release
from trisense_schema.transcript import Transcript

_HUGE_BATCH = 200_000


def find_release(path: str | os.PathLike[str] | None) -> Path:
    chosen = path or os.environ.get("TRISENSE_RELEASE") or current_release()
    if not chosen:
        raise TrisenseError("There is no release yet. `trisense build` makes one.")
    return Path(chosen).expanduser().resolve()


class Index:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = manifest.read_manifest(folder)
        # All are mapped now, so that they stay one release's even if the folder is replaced.
        self._files = {
            name: _map(folder / name, file["bytes"])
            for name, file in self.manifest["files"].items()
            if name.startswith(manifest.INDEX)
        }
        self.calls = np.frombuffer(self._files[manifest.CALLS], "<u4").reshape(-1, 20)
        self.evidence = np.frombuffer(self._files[manifest.SITE_EVIDENCE], np.uint8)
        self.scale = ScoreScale(**self._json(manifest.SCORE_SCALE))
        self._offsets = self._numpy(manifest.TRANSCRIPT_OFFSETS).data
        self._transcripts: dict[int, Transcript] = {}
        self._names: dict[str, dict[str, Any]] = {}

    def transcript(self, number: int) -> Transcript:
        found = self._transcripts.get(number)
        if found is None:
            line = self._files[manifest.TRANSCRIPTS][
                self._offsets[number] : self._offsets[number + 1]
            ]
            # Threads must agree on one object, since transcripts compare by identity.
            found = self._transcripts.setdefault(number, Transcript(**orjson.loads(line)))
        return found

    def read_calls(self, sites: np.ndarray, alts: np.ndarray) -> np.ndarray:
        """A huge batch touches the whole file, so it lets go of the pages as it goes."""
        if len(sites) < _HUGE_BATCH or not hasattr(mmap, "MADV_DONTNEED"):
            return self.calls[sites, alts]
        packed = np.empty(len(sites), self.calls.dtype)
        for rows in np.array_split(np.argsort(sites), 16):
            packed[rows] = self.calls[sites[rows], alts[rows]]
            self._files[manifest.CALLS].madvise(mmap.MADV_DONTNEED)
        return packed

    def names(self, kind: str) -> dict[str, Any]:
        if kind not in self._names:
            self._names[kind] = self._json(f"{manifest.NAMES}/{kind}.json")
        return self._names[kind]

    @cached_property
    def affected(self) -> IntervalIndex:
        return IntervalIndex(**self._numpy(manifest.AFFECTED))

    @cached_property
    def spans(self) -> IntervalIndex:
        return IntervalIndex(**self._numpy(manifest.SPANS))

    @cached_property
    def liftover(self) -> Liftover | None:
        if manifest.LIFTOVER not in self._files:
            return None
        return Liftover(**self._numpy(manifest.LIFTOVER))

    def _json(self, name: str) -> Any:
        return orjson.loads(memoryview(self._files[name]))

    def _numpy(self, name: str) -> Any:
        return np.load(io.BytesIO(self._files[name]))


def _map(path: Path, size: int) -> mmap.mmap:
    if not path.is_file() or path.stat().st_size != size:
        raise TrisenseError(f"{path} is missing or cut short. Copy or build the release again.")
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
