"""Says which reference a release has and what it lacks, and which of two releases is poorer."""

import re
from pathlib import Path

from trisense_build.sources import mane
from trisense_build.sources.reference import NOT_CHOSEN, Reference
from trisense_schema.errors import TrisenseError
from trisense_schema.manifest import ReferenceInfo, ReferenceKind, read_manifest


def describe(reference: Reference, kind: ReferenceKind, genes: list[str] | None) -> ReferenceInfo:
    version = re.search(r"v\d+\.\d+", reference.files["summary"].name)
    name = f"MANE {version[0]}" if version else "MANE"
    gff = reference.files.get("gene_models")
    stand_in = kind == "starter" or bool(gff and mane.is_stand_in(gff))
    description = {
        "official": f"the official {name}",
        "local": f"{name} from a local folder",
        "starter": f"the packaged starter for {name}",
    }[kind]
    if stand_in:
        description += ", a partial stand-in in which up to 1 protein in 100 differs from MANE's"
    without_protein = sum(not t.sequence and t.lack != NOT_CHOSEN for t in reference.transcripts)
    without_cds = sum(not t.coding_sequence for t in reference.proteins)
    liftover = "chain" in reference.files
    lacks = {
        f"all genes but the {len(genes or ()):,} chosen": bool(genes),
        f"{without_protein:,} of MANE's proteins": without_protein > 0,
        f"nucleotide look-ups for {without_cds:,} of its proteins": without_cds > 0,
        "the liftover from GRCh37": not liftover,
    }
    return {
        "kind": kind,
        "description": description,
        "stand_in": stand_in,
        "lacks": [lack for lack, holds in lacks.items() if holds],
        "liftover": liftover,
    }


def is_poorer(release: Path, current: Path) -> bool:
    """Whether users of the current release would lose something that they can look up."""
    try:
        new, old = read_manifest(release), read_manifest(current)
    except TrisenseError:
        return False
    fewer = any(
        new["counts"][n] < old["counts"][n] for n in ("proteins", "proteins_with_nucleotides")
    )
    return fewer or new["reference"]["liftover"] < old["reference"]["liftover"]
