"""The files of a release, and the manifest that describes them."""

from pathlib import Path
from typing import Literal, TypedDict

from trisense_schema.storage import read_versioned_json

FORMAT_VERSION = 1

MANIFEST = "manifest.json"
DATABASE = "trisense.duckdb"
PREDICTIONS = "predictions"

# Look-ups map these into memory, and need no database.
INDEX = "index"
CALLS = f"{INDEX}/calls.u32"  # sites x 20 packed calls, little-endian
SITE_EVIDENCE = f"{INDEX}/evidence.u8"
TRANSCRIPTS = f"{INDEX}/transcripts.jsonl"
TRANSCRIPT_OFFSETS = f"{INDEX}/transcript_offsets.npy"
NAMES = f"{INDEX}/names"  # One JSON object for each kind of name.
SCORE_SCALE = f"{INDEX}/score_scale.json"
AFFECTED = f"{INDEX}/affected.npz"  # Where a change alters a transcript's codons or splice sites.
SPANS = f"{INDEX}/spans.npz"
LIFTOVER = f"{INDEX}/liftover.npz"

ReferenceKind = Literal["official", "local", "starter"]


class File(TypedDict):
    bytes: int
    sha256: str


class ReferenceInfo(TypedDict):
    kind: ReferenceKind
    description: str
    stand_in: bool
    lacks: list[str]
    liftover: bool


class Manifest(TypedDict):
    format_version: int
    id: str
    created: str
    trisense_version: str
    reference: ReferenceInfo
    genes: list[str] | None
    inputs: dict[str, str]
    profiles: str
    model: dict[str, object]
    counts: dict[str, int]
    files: dict[str, File]


def read_manifest(release: Path) -> Manifest:
    return read_versioned_json(release / MANIFEST, "release", FORMAT_VERSION)


def describe_reference(manifest: Manifest) -> str:
    reference = manifest["reference"]
    lacks = f" It lacks {'; '.join(reference['lacks'])}." if reference["lacks"] else ""
    return f"Reference: {reference['description']}.{lacks}"
