"""`trisense annotate`: copies a VCF, adding predictions to the records that are coding."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from trisense.files.destination import destination
from trisense.index import Index
from trisense.lookup.assemblies import AssemblyCheck
from trisense.lookup.batch import mark_shared_codons
from trisense.lookup.genomic_changes import HG19_MITOCHONDRION, NO_LIFTOVER, locate_genomic_change
from trisense.lookup.variants import (
    Finding,
    GenomicVariant,
    RefusedError,
)
from trisense.results import predictions_of
from trisense.vcf import info_fields, streams
from trisense.vcf.header import VcfHeader
from trisense.vcf.info_fields import Scored
from trisense.vcf.scan import scan_block
from trisense_schema.errors import TrisenseError
from trisense_schema.genome import GRCH37, GRCH38

_NO_ALLELES = (".", "*", "<*>", "<NON_REF>")
# Output waits until this many bases vouch for the assembly, or this many blocks have passed.
_SURE_CHECKS, _HELD_BLOCKS = 500, 16


@dataclass
class Tally:
    assembly: str
    records: int = 0
    statuses: Counter[str] = field(default_factory=Counter)  # Of alleles, by worst transcript.
    unplaced: int = 0
    malformed: int = 0
    first_malformed_line: int = 0


def annotate(index: Index, source: Path, out: Path | None, assembly: str | None) -> Tally:
    if out and out.suffix == ".bcf":
        raise TrisenseError(
            "The output is VCF or bgzipped VCF; pipe it to `bcftools view -Ob` for BCF"
        )
    compress = streams.bgzf if out and out.suffix in (".gz", ".bgz") else None
    with streams.open_vcf(source) as (lines, blocks), destination(out) as stream:
        annotator = _Annotator(index, VcfHeader(lines), assembly)
        for text in annotator.checked_output(blocks):
            stream.write(compress(text) if compress else text)
        if compress:
            stream.write(streams.BGZF_END)
    return annotator.tally


class _Annotator:
    def __init__(self, index: Index, header: VcfHeader, option: str | None) -> None:
        self.index, self.header = index, header
        assembly = header.assembly(option) or GRCH38
        if assembly == GRCH37 and index.liftover is None:
            raise TrisenseError(f"The VCF is on {GRCH37}. {NO_LIFTOVER}")
        self.check = AssemblyCheck(assembly)
        self.tally = Tally(assembly)
        self._lines_read = len(header.lines)
        self._was_annotated = any(f"ID={info_fields.PREFIX}" in line for line in header.lines)
        self._previous: list[list[Finding]] = []

    def checked_output(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """A pipe cannot take back what it got, so the start waits for the check of the assembly."""
        header = info_fields.annotated_header(
            self.header.lines, self.index.manifest, self.tally.assembly
        )
        held = ["".join(f"{line}\n" for line in header).encode("latin-1")]
        for number, block in enumerate(blocks):
            held.append(self._annotated(block))
            if self.check.checked >= _SURE_CHECKS:
                self.check.enforce()
            if self.check.checked >= _SURE_CHECKS or number >= _HELD_BLOCKS:
                yield from held
                held.clear()
        self.check.enforce()
        yield from held

    def _annotated(self, block: bytes) -> bytes:
        if self._was_annotated:
            block = info_fields.without_old_fields(block)
        scan = scan_block(block, self.index, self.header, self.tally.assembly)
        records = [self._alleles(block[start:info]) for start, info, _, _ in scan.picked]
        by_record = [[f for _, findings in alleles for f in findings] for alleles in records]
        mark_shared_codons(self._previous + by_record)
        self._previous = by_record[-10:]
        findings = [finding for of_record in by_record for finding in of_record]
        columns = predictions_of(self.index, findings)
        numbers = (columns[name].tolist() for name in ("score", "acmg_points"))
        scored = map(Scored, findings, columns["label"], *numbers, columns["evidence"])

        parts, done, view = [], 0, memoryview(block)
        for (_, info, info_end, _), alleles, found in zip(
            scan.picked, records, by_record, strict=True
        ):
            if not found:
                continue
            of_alleles = [(alt, [next(scored) for _ in of_allele]) for alt, of_allele in alleles]
            for _, of_allele in of_alleles:
                if of_allele:
                    self.tally.statuses[info_fields.worst(of_allele).finding.status] += 1
            kept = block[info:info_end].rstrip(b"; ")
            added = info_fields.info_text(of_alleles).encode("latin-1")
            parts += [
                view[done:info],
                memoryview(added if kept in (b".", b"") else b"%b;%b" % (kept, added)),
            ]
            done = info_end
        text = b"".join([*parts, view[done:]])

        self.tally.records += scan.lines - len(scan.malformed)
        self.tally.unplaced += scan.unplaced
        if len(scan.malformed):
            text = self._count_malformed(text, scan.malformed.tolist())
        self._lines_read += scan.lines
        return text

    def _alleles(self, columns: bytes) -> list[tuple[str, list[Finding]]]:
        contig, pos, _, ref, alt_column, _ = columns.decode("latin-1").split("\t", 5)
        alts = alt_column.split(",")
        real = [alt.upper() or "." for alt in alts if alt not in _NO_ALLELES]
        variant = GenomicVariant(
            self.header.contig(contig.strip()), int(pos), ref.upper() or ".", real
        )
        try:
            found = iter(locate_genomic_change(self.index, variant, self.check))
        except RefusedError as refusal:
            # These may well be coding. The other refusals have no place on GRCh38.
            doubtful = refusal.finding.comment in (HG19_MITOCHONDRION, NO_LIFTOVER)
            self.tally.unplaced += not doubtful
            found = iter([[refusal.finding] * doubtful] * len(real))
        return [
            (alt, [] if alt in _NO_ALLELES else [f for f in next(found) if f.affects])
            for alt in alts
        ]

    def _count_malformed(self, text: bytes, numbers: list[int]) -> bytes:
        """Such lines pass unchanged, but for blank ones, at which bcftools would stop."""
        lines = text.split(b"\n")[:-1]
        faulty = [number for number in numbers if lines[number].strip()]
        if faulty and not self.tally.malformed:
            self.tally.first_malformed_line = self._lines_read + faulty[0] + 1
        self.tally.malformed += len(faulty)
        return b"".join(line + b"\n" for line in lines if line.strip())
