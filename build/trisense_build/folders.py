"""Writes a folder aside and renames it into place, so that none is ever seen half made."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from trisense_build.locks import exclusive
from trisense_schema.errors import TrisenseError
from trisense_schema.storage import flush_to_disk


class Draft:
    """`marker` is the file that every finished folder of this kind has."""

    def __init__(self, target: Path, marker: str, *, force: bool) -> None:
        self.target = target.resolve()
        self._marker, self._force = marker, force
        self._scratch = self.target.with_name(f".{self.target.name}.partial")
        self._displaced = self.target.with_name(f".{self.target.name}.old")
        self._held = ExitStack()

    def __enter__(self) -> Self:
        self.target.parent.mkdir(parents=True, exist_ok=True)
        lock = self.target.with_name(f".{self.target.name}.lock")
        with ExitStack() as stack:
            stack.enter_context(exclusive(lock, f"Another run is writing {self.target}"))
            if self._displaced.exists() and not self.target.exists():
                self._displaced.rename(self.target)  # A run died between its two renames.
            self._check_target()
            self._held = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def _check_target(self) -> None:
        if not self.target.exists() or (self.target.is_dir() and not any(self.target.iterdir())):
            return
        marker = self.target / self._marker
        if not (marker.is_file() and b'"format_version"' in marker.read_bytes()):
            raise TrisenseError(f"{self.target} holds other files; name a new or empty folder")
        if not self._force:
            raise TrisenseError(f"{self.target} exists; --force replaces it")

    def start(self, resume: str | None = None) -> Path:
        """The folder to write in. What an interrupted run left under the same `resume` stays."""
        self._folder = self._scratch / (resume or "draft")
        if not (resume and self._folder.exists()):
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._folder.mkdir(parents=True)
        return self._folder

    def publish(self) -> None:
        for path in self._folder.rglob("*"):
            if path.is_file():
                flush_to_disk(path)
        self._check_target()
        shutil.rmtree(self._displaced, ignore_errors=True)
        if self.target.exists():
            self.target.rename(self._displaced)
        self._folder.rename(self.target)
        for leftover in (self._displaced, self._scratch):
            shutil.rmtree(leftover, ignore_errors=True)
