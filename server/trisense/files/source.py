"""Opens a user's file, or standard input, gzipped or not."""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import cast

from isal import igzip, isal_zlib

from trisense.files.destination import is_standard_stream
from trisense_schema.errors import TrisenseError


@contextmanager
def open_source(path: Path) -> Iterator[io.BufferedReader]:
    with ExitStack() as stack:
        raw = sys.stdin.buffer if is_standard_stream(path) else stack.enter_context(path.open("rb"))
        stream = cast(io.BufferedReader, raw)
        if stream.peek(2).startswith(b"\x1f\x8b"):
            stream = stack.enter_context(igzip.open(stream))
        try:
            yield stream
        except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
            raise TrisenseError(f"{path} is cut short or damaged: {error}") from error
