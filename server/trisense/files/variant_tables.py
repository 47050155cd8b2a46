"""Finds the variants in a table: whole in one column, or spread over several."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, product, takewhile
from typing import NamedTuple

from trisense.lookup.assemblies import ASSEMBLY_WORD, assembly_named
from trisense.lookup.naming import could_be_names
from trisense.lookup.notation import parse
from trisense.lookup.variants import INVALID, GenomicVariant, RefusedError
from trisense_schema.errors import TrisenseError
from trisense_schema.genome import GRCH38

_SAMPLE_ROWS = 200
_HEADER_ROWS = 30

# Column names, without case, spaces or punctuation.
_ROLES = {
    "chrom": "chrom chr chromosome contig seqname seqnames",
    "pos": "positionvcf pos start position startposition genomicposition coordinate bp",
    "ref": "referenceallelevcf ref reference refallele referenceallele refbase",
    "alt": "alternateallelevcf alt alternate alternative altallele alternateallele "
    "alternativeallele altbase tumorseqallele2 observed obs",
    "accession": "transcript refseqtranscript transcriptid refseq accession feature refseqprotein "
    "proteinid protein uniprot uniprotid",
    "gene": "gene symbol genesymbol genename hugosymbol hgncsymbol generefgene genes hgnc hgncid",
    "coding": "hgvsc cdna cdnachange cchange c codingchange coding nucleotidechange nucleotide "
    "dnachange cdschange transcriptconsequence",
    "change": "hgvsp hgvspshort proteinchange proteinvariation aachange aminoacidchange pchange p "
    "proteinconsequence substitution mutation change variant variation mutant protein",
    "residue": "proteinposition aaposition aapos residue codon position pos",
    "ref_aa": "refaa aaref wildtype wt wtaa from ref reference",
    "alt_aa": "altaa aaalt mutant mt mut mutaa to alt alternate",
    "assembly": "assembly build genome genomebuild ncbibuild referencegenome",
    "whole": "variant variants variation input hgvs name mutation mutations variantid query",
}
_ASSEMBLY = re.compile(rf"{ASSEMBLY_WORD}|(?<=POS)3[78]")
_EMPTY = ("", ".", "-", "NA", "N/A", "NONE", "NULL", "NAN")


class Table(NamedTuple):
    lines: list[str]
    note: str


@dataclass
class _Layout:
    """A way to make a row into a variant."""

    columns: dict[str, int]  # by role
    assembly: str = ""  # Where a column's name gives it.

    def line(self, row: list[str]) -> str:
        cell = {role: row[at].strip() if at < len(row) else "" for role, at in self.columns.items()}
        if "whole" in cell:
            text = cell["whole"]
        elif "chrom" in cell:
            text = f"{cell['chrom']}:{_digits(cell['pos'])}:{cell['ref']}:{cell['alt']}"
        elif "residue" in cell:
            text = f"{_names(cell)} {cell['ref_aa']}{_digits(cell['residue'])}{cell['alt_aa']}"
        else:
            coding, change = (cell.get(role, "") for role in ("coding", "change"))
            coding = f"c.{coding}" if re.match(r"[-*]?\d", coding) else coding
            changes = [change for change in (coding, change) if change.upper() not in _EMPTY]
            text = " ".join([_names(cell), *changes])
        if not text.strip(" :"):
            return " ".join(filter(None, map(str.strip, row)))
        assembly = cell.get("assembly") or self.assembly
        assembly = f"GRCh{assembly}" if assembly in ("37", "38") else assembly
        return f"{text} ({assembly})" if assembly and _kind(text) is GenomicVariant else text


def _names(cell: dict[str, str]) -> str:
    names = (cell.get(role, "") for role in ("gene", "accession"))
    return " ".join(name for name in names if name.upper() not in _EMPTY)


def _digits(number: str) -> str:
    """Without the thousands separators and decimals that spreadsheets add."""
    if re.fullmatch(r"\d{1,3}([\s,.'\u202f]\d{3})+([.,]0{1,2})?|\d+[.,]0{1,2}", number):
        return re.sub(r"[.,]0{1,2}$|\D", "", number)
    return number


def _kind(text: str) -> type | None:
    """None for text that is no variant, or one that does not say where it is."""
    try:
        variant = parse(text)
    except RefusedError as refusal:
        return None if refusal.finding.status == INVALID or text[1:2] == "." else RefusedError
    return type(variant) if could_be_names(getattr(variant, "names", "GENOME")) else None


def is_variant(text: str) -> bool:
    return _kind(text) is not None


def known_names(line: str) -> int:
    """How many of a line's cells are names of columns that can hold variants."""
    known = {name for names in _ROLES.values() for name in names.split()}
    return len(known & set(re.split(r"[\t,;|]", re.sub(r"[ \"#_]", "", line.lower()))))


def named_table(
    rows: Iterable[list[str]], column: str | None, assembly: str | None, *, least_width: int = 1
) -> Table | None:
    """None unless a header names where the variants are. No variant may stand above it."""
    sample, rest = _sampled(rows)
    top = takewhile(
        lambda row: not any(map(is_variant, [*row, " ".join(row)])), sample[:_HEADER_ROWS]
    )
    # A title may have a column's name in it too, but the header has more, or else comes later.
    for number, header in sorted(
        enumerate(top), key=lambda e: (-known_names("\t".join(e[1])), -e[0])
    ):
        layouts = list(_named_layouts(header, column, assembly)) * (len(header) >= least_width)
        if layouts and (layout := _best(layouts, sample[number + 1 :], header, sure=bool(column))):
            body = (row for row in chain(sample[number + 1 :], rest) if row != header)
            names = ", ".join(repr(header[at].strip()) for at in layout.columns.values())
            return Table(_lines(layout, body), _note(names, number))
    return None


def unnamed_table(rows: Iterable[list[str]]) -> Table | None:
    """None unless some columns make variants of most rows."""
    sample, rest = _sampled(rows)
    layout = _best(
        list(_unnamed_layouts(max(map(len, sample), default=0))), sample, None, sure=False
    )
    fits = [is_variant(layout.line(row)) for row in sample] if layout else []
    if layout is None or 2 * sum(fits) < len(fits) - fits.index(True):
        return None
    # Rows above the first variant are a title or a header, unless they could be a mistyped one.
    first = next(
        number
        for number, row in enumerate(sample)
        if fits[number] or (len(row) > 1 and re.search(r"\d[\d>A-Za-z]", layout.line(row)))
    )
    numbers = ", ".join(str(at + 1) for at in layout.columns.values())
    return Table(_lines(layout, chain(sample[first:], rest)), _note(f"column {numbers}", first))


def _sampled(rows: Iterable[list[str]]) -> tuple[list[list[str]], Iterator[list[str]]]:
    filled = (row for row in rows if any(map(str.strip, row)))
    return list(islice(filled, _SAMPLE_ROWS)), filled


def _note(columns: str, rows_above: int) -> str:
    skipped = f", skipping {rows_above} rows at the top" if rows_above else ""
    return f"Variants were read from {columns}{skipped}."


def _lines(layout: _Layout, rows: Iterable[list[str]]) -> list[str]:
    return [layout.line(row) for row in rows if not row[0].lstrip().startswith("#")]


def _named_layouts(
    header: list[str], column: str | None, assembly: str | None
) -> Iterator[_Layout]:
    """Those that the names allow, the most exact first."""
    names, assemblies = [], []
    for name in header:
        plain = re.sub(r"[^A-Z0-9.]", "", name.upper())
        word = _ASSEMBLY.search(plain)
        assemblies.append(assembly_named(word[0]) if word else "")
        names.append(re.sub(r"[^a-z0-9]", "", _ASSEMBLY.sub("", plain).lower()))
    wanted = assembly_named(assembly) if assembly else GRCH38
    order = sorted(
        range(len(header)), key=lambda at: (assemblies[at] != wanted, bool(assemblies[at]))
    )
    found = {
        role: [at for name in known.split() for at in order if names[at] == name]
        for role, known in _ROLES.items()
    }

    def layouts(*roles: str, optional: tuple[str, ...] = ()) -> Iterator[_Layout]:
        for places in islice(product(*(found[role] for role in roles)), 8):
            columns = dict(zip(roles, places, strict=True))
            for role in optional:
                if free := [at for at in found[role] if at not in columns.values()]:
                    columns[role] = free[0]
            if len(set(places)) == len(places):
                yield _Layout(columns, max(assemblies[at] for at in places))

    if column:
        found["whole"] = [
            at for at, name in enumerate(header) if name.strip().lower() == column.strip().lower()
        ]
        found["change"] = found["whole"]
        yield from layouts("whole", optional=("assembly",))
        yield from layouts("change", optional=("accession", "gene"))
        return
    if not any(found.values()):
        return
    found["whole"] += [at for at in order if at not in found["whole"]]
    # A position on an unknown assembly may mislead, and one on a transcript cannot.
    genomic = list(layouts("chrom", "pos", "ref", "alt", optional=("assembly",)))
    if assembly or found["assembly"] or any(layout.assembly for layout in genomic):
        yield from genomic
    for name in ("accession", "gene"):
        yield from layouts(name, "coding", "change", optional=("gene",))
        yield from layouts(name, "coding", optional=("gene",))
    for at in found["whole"]:
        yield _Layout(
            {"whole": at, **({"assembly": found["assembly"][0]} if found["assembly"] else {})},
            assemblies[at],
        )
    yield from genomic
    for name in ("accession", "gene"):
        yield from layouts(name, "change", optional=("gene",))
        yield from layouts(name, "residue", "ref_aa", "alt_aa", optional=("gene",))


def _unnamed_layouts(width: int) -> Iterator[_Layout]:
    for at in range(min(width, 50)):
        yield _Layout({"whole": at})
    for at in range(min(width, 50) - 3):
        yield _Layout({"chrom": at, "pos": at + 1, "ref": at + 2, "alt": at + 3})
    for at in range(min(width, 50) - 1):
        yield _Layout({"gene": at, "change": at + 1})


def _best(
    layouts: list[_Layout], rows: list[list[str]], header: list[str] | None, *, sure: bool
) -> _Layout | None:
    """The first layout that makes variants of about as many rows as any does."""
    kinds = [
        [_kind(layout.line(row)) for row in rows if len(row) > max(layout.columns.values())]
        for layout in layouts
    ]
    counts = [sum(kind is not None for kind in of_layout) for of_layout in kinds]
    if not any(counts):
        return layouts[0] if sure else None
    # A column of rs numbers is variants too, but none that can be looked up.
    usable = [
        count - of_layout.count(RefusedError)
        for count, of_layout in zip(counts, kinds, strict=True)
    ]
    scores = usable if any(usable) else counts
    good = [at for at, score in enumerate(scores) if score >= 0.8 * max(scores)]
    best = layouts[good[0]]
    rivals = [
        layouts[at].columns["whole"]
        for at in good
        if "whole" in best.columns
        and "whole" in layouts[at].columns
        and set(kinds[at]) - {None} == set(kinds[good[0]]) - {None}
        and layouts[at].assembly == best.assembly
        and (at == good[0] or list(map(layouts[at].line, rows)) != list(map(best.line, rows)))
    ]
    if len(rivals) > 1:
        names = " and ".join(repr(header[at]) if header else f"number {at + 1}" for at in rivals)
        raise TrisenseError(f"The columns {names} each hold variants. Name one with --column.")
    return best
