"""Opens the output, so that a failed run neither leaves half a file nor spoils an old one."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from trisense_schema.errors import TrisenseError
from trisense_schema.storage import written_aside


def is_standard_stream(path: Path | None) -> bool:
    return path is None or str(path) == "-"


@contextmanager
def destination(path: Path | None) -> Iterator[BinaryIO]:
    if path is None or is_standard_stream(path) or str(path) == "/dev/stdout":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():  # A pipe or a device.
        with path.open("wb") as stream:
            yield stream
    elif not path.resolve().parent.is_dir():
        raise TrisenseError(f"The folder {path.parent} does not exist")
    else:
        with written_aside(path.resolve()) as draft, draft.open("wb") as stream:
            if path.exists():
                shutil.copymode(path, draft)  # A file kept private stays so.
            yield stream
