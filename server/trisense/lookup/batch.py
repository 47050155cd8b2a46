"""Resolves a batch of lines to results, and checks what only the batch as a whole shows."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain

import numpy as np

from trisense.index import Index
from trisense.lookup.assemblies import AssemblyCheck, assembly_named, how_to_choose
from trisense.lookup.coding_changes import check_claim, locate_coding_change
from trisense.lookup.genomic_changes import locate_genomic_change
from trisense.lookup.naming import Named, resolve_names
from trisense.lookup.notation import parse
from trisense.lookup.protein_changes import locate_protein_change
from trisense.lookup.variants import (
    NONCODING,
    UNKNOWN_REFERENCE,
    Alternatives,
    Finding,
    GenomicVariant,
    ProteinVariant,
    RefusedError,
    Variant,
)
from trisense.results import Columns, result_columns
from trisense_schema.errors import TrisenseError
from trisense_schema.genome import GRCH37, GRCH38

MOST_VARIANTS = 5_000_000
_SHARED_CODON = (
    "Another variant of this batch is in the same codon. If both are on one chromosome copy, "
    "look them up as one change."
)


def look_up(index: Index, lines: Sequence[str], assembly: str | None) -> Columns:
    """The results, in the order of the lines."""
    if len(lines) > MOST_VARIANTS:
        raise TrisenseError(
            f"A look-up takes up to {MOST_VARIANTS:,} variants. "
            "`trisense annotate` streams any VCF."
        )
    with _collector_paused(len(lines) > 1000):
        # Sorted, one transcript's lines come together and find it in the processor's cache.
        order = sorted(range(len(lines)), key=lines.__getitem__)
        in_order = [lines[number] for number in order]
        found = resolve(index, in_order, assembly)
        columns = result_columns(index, in_order, found)
        rows = np.repeat(order, np.fromiter(map(len, found), int)).argsort(kind="stable")
        del found
        return {name: values[rows] for name, values in columns.items()}


@contextmanager
def _collector_paused(pause: bool) -> Iterator[None]:
    """Findings hold no cycles, yet the collector would spend a third of the time walking them."""
    pause = pause and gc.isenabled()
    if pause:
        gc.disable()
    try:
        yield
    finally:
        if pause:
            gc.enable()


def resolve(index: Index, lines: Sequence[str], assembly: str | None) -> list[list[Finding]]:
    """Each line's findings, at least one."""
    resolver = _Resolver(index, assembly)
    results = [resolver.line(line) for line in lines]
    resolver.check.enforce()
    if len(lines) > 1:
        mark_shared_codons(results)
    return results


class _Resolver:
    def __init__(self, index: Index, assembly: str | None) -> None:
        self.index = index
        self.check = AssemblyCheck(assembly_named(assembly) if assembly else GRCH38)
        self._assembly_is_assumed = not assembly
        self._named: dict[str, Named] = {}

    def line(self, line: str) -> list[Finding]:
        try:
            return self._locate(parse(line))
        except RefusedError as refusal:
            return [refusal.finding]

    def _locate(self, variant: Variant) -> list[Finding]:
        if isinstance(variant, GenomicVariant):
            first, *others = locate_genomic_change(self.index, variant, self.check)
            if variant.claimed:
                check_claim(variant.claimed, first)
            if self._assembly_is_assumed and first[0].status == NONCODING:
                self._hint_at_grch37(variant, first[0])
            return list(chain(first, *others)) if others else first
        if isinstance(variant, Alternatives):
            return self._first_in_mane(variant)
        named = self._named.get(variant.names)
        if named is None:
            named = self._named[variant.names] = resolve_names(self.index, variant.names)
        if isinstance(variant, ProteinVariant):
            findings = locate_protein_change(variant, named)
        else:
            findings = locate_coding_change(self.index, variant, named)
        if named.comment:
            for finding in findings:
                finding.note(named.comment)
        return findings

    def _hint_at_grch37(self, variant: GenomicVariant, finding: Finding) -> None:
        """On the wrong assembly most positions seem noncoding, where no base can be checked."""
        with suppress(RefusedError):
            other = locate_genomic_change(self.index, variant, AssemblyCheck(GRCH37))[0][0]
            if other.transcript and other.alt_aa:
                change = f"{other.transcript.gene} {other.protein_variation}"
                finding.note(f"On {GRCH37} it is {change}; for that, give {how_to_choose(GRCH37)}.")

    def _first_in_mane(self, alternatives: Alternatives) -> list[Finding]:
        """Its locus leads to the other MANE transcripts, whether they are listed or not."""
        outcomes = []
        for variant in alternatives.variants:
            try:
                outcomes.append(self._locate(variant))
            except RefusedError as refusal:
                outcomes.append([refusal.finding])
        return min(
            outcomes, key=lambda found: (not found[0].alt_aa, found[0].status == UNKNOWN_REFERENCE)
        )


def mark_shared_codons(inputs: Sequence[list[Finding]]) -> None:
    """One variant written twice, and the alleles of one input, do not count."""
    findings = list(chain.from_iterable(inputs))
    input_of = np.arange(len(inputs)).repeat(np.fromiter(map(len, inputs), int))
    sites = np.array(
        [
            f.transcript.first_site << 20 | f.position if f.alt_aa and f.transcript else -1
            for f in findings
        ]
    )
    order = np.argsort(sites, kind="stable")
    _, starts, counts = np.unique(sites[order], return_index=True, return_counts=True)
    stops = starts + counts
    shared = (sites[order[starts]] >= 0) & (input_of[order[starts]] != input_of[order[stops - 1]])
    for start, stop in zip(starts[shared].tolist(), stops[shared].tolist(), strict=True):
        sharing = [findings[row] for row in order[start:stop].tolist()]
        if len({f.alt_aa for f in sharing}) > 1 or len({f.codon for f in sharing if f.codon}) > 1:
            for finding in sharing:
                if not finding.shares_codon:
                    finding.shares_codon = True
                    finding.note(_SHARED_CODON)
