"""What a VCF's header says about its assembly."""

import re
from collections import Counter

from trisense.lookup.assemblies import assembly_named, chromosome_named
from trisense_schema.errors import TrisenseError
from trisense_schema.genome import (
    GRCH37,
    GRCH38,
    LENGTHS,
    MITOCHONDRIAL_ACCESSION,
    MITOCHONDRIAL_LENGTH,
    MITOCHONDRION,
)

_HG19_MITOCHONDRION = "NC_001807.4"
_NAMES = {
    GRCH37: re.compile(r"(?<![a-z])(grch37|hg19|b37|hs37|g1k_v37|assembly19)(?!\d)"),
    GRCH38: re.compile(r"(?<![a-z])(grch38|hg38|b38|hs38|assembly38)(?!\d)"),
    "another assembly": re.compile(
        r"(?<![a-z])(hg1[678]|ncbi36|b36|chm13|t2t|grcm\d+|mm\d+)(?!\d)"
    ),
}


class VcfHeader:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self._lengths = {
            name[1].upper(): int(length[1])
            for line in lines
            if line.startswith("##contig=")
            and (name := re.search(r"[<,]ID=([^,>]+)", line))
            and (length := re.search(r"[<,]length=(\d{1,12})", line))
        }

    def assembly(self, option: str | None) -> str | None:
        """The header's or else the option's. The two must not disagree."""
        stated = self._by_lengths() or self._by_words()
        chosen = assembly_named(option) if option else None
        if stated and stated not in LENGTHS and (self._by_lengths() or not chosen):
            raise TrisenseError(
                f"The VCF's header describes neither {GRCH38} nor {GRCH37}. "
                "Lift the file over to one of them."
            )
        if stated in LENGTHS and chosen not in (None, stated):
            raise TrisenseError(
                f"The VCF's header says {stated}, but --assembly says {chosen}. "
                "Leave the option out, or correct the header."
            )
        return chosen or stated

    def contig(self, name: str) -> str:
        """The name in capitals. Its length tells which of two genomes a chrM is."""
        name = name.upper()
        if name in self._lengths and chromosome_named(name) == (MITOCHONDRION, None):
            is_reference = self._lengths[name] == MITOCHONDRIAL_LENGTH
            return MITOCHONDRIAL_ACCESSION if is_reference else _HG19_MITOCHONDRION
        return name

    def _by_lengths(self) -> str | None:
        votes: Counter[str] = Counter()
        for name, length in self._lengths.items():
            chrom, _ = chromosome_named(name) or (MITOCHONDRION, None)
            if chrom != MITOCHONDRION:
                fitting = (assembly for assembly in LENGTHS if LENGTHS[assembly][chrom] == length)
                votes[next(fitting, "another assembly")] += 1
        return votes.most_common(1)[0][0] if votes else None

    def _by_words(self) -> str | None:
        """A path may name two assemblies, as after a liftover; then it says nothing."""
        keys = ("##reference", "##assembly", "##contig", "##genome")
        text = " ".join(line for line in self.lines if line.startswith(keys)).lower()
        named = [assembly for assembly, pattern in _NAMES.items() if pattern.search(text)]
        return named[0] if len(named) == 1 else None
