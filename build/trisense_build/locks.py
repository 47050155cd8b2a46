"""Keeps two runs from writing to the same place."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from trisense_schema.errors import TrisenseError


@contextmanager
def exclusive(path: Path, message_if_held: str) -> Iterator[None]:
    """The operating system frees the lock when its holder dies."""
    try:
        lock = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise TrisenseError(message_if_held) from None
    with lock:
        yield
