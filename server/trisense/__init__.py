"""Predictions for every amino-acid substitution in the human proteome.

>>> release = trisense.open()
>>> release.lookup(["SOD1 p.Ala5Val", "21-31659783-C-T"])
"""

import os

from trisense.release import Release
from trisense_schema.errors import TrisenseError

__all__ = ["Release", "TrisenseError", "open"]


def open(path: str | os.PathLike[str] | None = None) -> Release:
    """Open the release at `path`, or that in `TRISENSE_RELEASE`, or else the current one."""
    return Release(path)
