"""Which assembly an input is on: by its own words, by the option, and by its reference bases."""

import re
from functools import lru_cache

from trisense_schema.errors import TrisenseError
from trisense_schema.genome import (
    ACCESSIONS,
    GRCH37,
    GRCH38,
    MITOCHONDRION,
    ORIGINS,
)

ASSEMBLY_WORD = r"GRCH3[78](?:\.P\d\d?)?|HG19|HG38|B3[78]"
_FEWEST_CHECKS = 10
_DISTINCT_CHECKS = 10_000

_CONTIGS: dict[str, tuple[str, str | None]] = {
    **{prefix + chrom: (chrom, None) for chrom in ORIGINS for prefix in ("", "CHR")},
    **dict.fromkeys(("M", "CHRM"), (MITOCHONDRION, None)),
    **{accession.partition(".")[0]: (chrom, None) for accession, (chrom, _) in ACCESSIONS.items()},
    **ACCESSIONS,
}


def chromosome_named(contig: str) -> tuple[str, str | None] | None:
    """The chromosome of a name in capitals, and the assembly if the name fixes one."""
    return _CONTIGS.get(contig)


@lru_cache(maxsize=32)
def assembly_named(word: str) -> str:
    if not re.fullmatch(rf"{ASSEMBLY_WORD}|3[78]", word.strip().upper()):
        raise TrisenseError(f"The assembly is {GRCH38} or {GRCH37}, not {word[:40]!r}")
    return GRCH38 if "38" in word else GRCH37


def other_assembly(assembly: str) -> str:
    return GRCH37 if assembly == GRCH38 else GRCH38


def how_to_choose(assembly: str) -> str:
    return f"--assembly {assembly} (assembly={assembly} in Python and HTTP)"


class AssemblyCheck:
    """A wrong assembly matches a base one time in four, so no single line can reveal it."""

    def __init__(self, assembly: str) -> None:
        self.assembly = assembly
        self.checked = self.mismatched = 0
        self._first_loci: set[int] = set()

    def count(self, locus: int, matches: bool) -> None:
        if self.checked < _DISTINCT_CHECKS:  # One wrong variant in ten patients is one mismatch.
            if locus in self._first_loci:
                return
            self._first_loci.add(locus)
        self.checked += 1
        self.mismatched += not matches

    def enforce(self) -> None:
        if self.checked >= _FEWEST_CHECKS and 2 * self.mismatched > self.checked:
            other = other_assembly(self.assembly)
            raise TrisenseError(
                f"{self.mismatched:,} of the {self.checked:,} checkable reference bases "
                f"do not match {self.assembly}, so the input is refused as a whole. "
                f"If it is on {other}, give {how_to_choose(other)}."
            )
