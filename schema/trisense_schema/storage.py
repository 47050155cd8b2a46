"""Where Trisense keeps things, and how each stored folder declares its format."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
import platformdirs

from trisense_schema.errors import TrisenseError


def data_folder() -> Path:
    return Path(os.environ.get("TRISENSE_HOME") or platformdirs.user_data_dir("trisense"))


def releases_folder() -> Path:
    return data_folder() / "releases"


def current_release() -> Path | None:
    pointer = releases_folder() / "current"
    release = releases_folder() / pointer.read_text().strip() if pointer.exists() else None
    return release if release and release.exists() else None


def set_current_release(release: Path) -> None:
    with written_aside(releases_folder() / "current") as draft:
        draft.write_text(release.name + "\n")


@contextmanager
def written_aside(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` only once it is whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield draft
        flush_to_disk(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:12]


def write_json(path: Path, value: object, *, indent: bool = True) -> None:
    options = orjson.OPT_APPEND_NEWLINE | (orjson.OPT_INDENT_2 if indent else 0)
    with written_aside(path) as draft:
        draft.write_bytes(orjson.dumps(value, option=options))


def read_versioned_json(path: Path, kind: str, supported: int) -> Any:
    """Read the file that describes a release, a model or a set of profiles."""
    try:
        content = orjson.loads(path.read_bytes())
        found = content["format_version"]
    except (FileNotFoundError, NotADirectoryError):
        raise TrisenseError(f"{path.parent} is no Trisense {kind}: it has no {path.name}") from None
    except (orjson.JSONDecodeError, KeyError, TypeError):
        raise TrisenseError(f"{path} is damaged, or does not describe a Trisense {kind}") from None
    if found != supported:
        raise TrisenseError(
            f"The {kind} in {path.parent} has format version {found}, and this Trisense reads "
            f"format version {supported}. Upgrade Trisense, or make the {kind} again."
        )
    return content
