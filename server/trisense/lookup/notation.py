"""Tells a line's notation apart and parses it. Nothing here knows the reference."""

import re
import unicodedata

from trisense.lookup.assemblies import ASSEMBLY_WORD, assembly_named
from trisense.lookup.variants import (
    INVALID,
    UNSUPPORTED,
    Alternatives,
    CodingVariant,
    GenomicVariant,
    ProteinChange,
    ProteinVariant,
    RefusedError,
    Variant,
)
from trisense_schema.amino_acids import STOP, THREE_LETTERS
from trisense_schema.genome import MITOCHONDRIAL_ACCESSION

# No variant is longer, and the cap bounds the work that any line can cause.
LONGEST = 2000
_LONGEST_SUBSTITUTION = 1000

_RESIDUES = {
    **{three.upper(): one for one, three in THREE_LETTERS.items()},
    **{one: one for one in THREE_LETTERS},
    "X": STOP,
    "STOP": STOP,
}
# What word processors make of arrows, dashes and spaces.
_TYPOGRAPHY = str.maketrans("→⟶‐‑‒–—−", ">>------", "\u200b\u200c\u200d\u2060\ufeff\u00ad")  # noqa: RUF001


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.ASCII | re.VERBOSE)


_CONTIG = r"(CHR\w{1,40}?|\d\d?|[XY]|MT?|N[CTW]_\d{6,9}(?:\.\d\d?)?|[GK][LI]\d{6}\.\d)"
_POS = r"(\d{1,10}|\d{1,3}(?:,\d{3}){1,3})"
_ALLELE = r"(?:[ACGTN]++|[-*.]|<[^\s,]{1,40}>)"
_GAP = r"[-:_,;|\s]"
_COLUMNS = _pattern(rf"""{_CONTIG} {_GAP}++ {_POS} (?:[-:_\s]\2)? {_GAP}{{0,20}}?
    ([ACGTN]++|-) (?:\s*+[>/]\s*+|{_GAP}++) ({_ALLELE}(?:[,/]{_ALLELE})*+) $""")
_VCF_LINE = _pattern(r"""(\S{1,60}) \s++ (\d{1,10}) \s++
    (?![ACGTN]++\s++[ACGTN]++(?:\s|$)(?![ACGTN,]++(?:\s|$)))
    \S++ \s++ ([ACGTN]++) \s++ (\S++)""")
_SPDI = _pattern(r"(N[CTW]_\d{6,9}(?:\.\d\d?)?) : (\d{1,10}) : ([ACGTN]*+|\d{1,3}) : ([ACGTN]*+) $")
_PREFIX = _pattern(r"(?<![A-Z]) ([CGMNPR]) \. \s*+")
_BEFORE_BARE_CHANGE = _pattern(r"(.*) [\s:,;|(_-] (?=(?:[A-Z]{3}|[A-Z*]) \s?\d)")
_EDIT = r"""\s*+ (?: ([ACGTN]++) \s*+ (?:-?>|/) \s*+ ([ACGTN]++)
    | DEL([ACGT]*+) \s*+ INS([ACGT]++) | (INV) ) (?![A-Z0-9])"""
_GENOMIC = _pattern(rf"{_POS} (?:_{_POS})? {_EDIT}")
_CODING = _pattern(
    rf"([-*]?)(\d{{1,7}}) ([-+]\d{{1,7}})? (?:_([-*]?)(\d{{1,7}})([-+]\d{{1,7}})?)? {_EDIT}"
)
_BASE_FIRST = _pattern(r"([ACGT]) (\d{1,7}) ([ACGT]) (?![A-Z0-9])")
_PROTEIN = _pattern(r"""\(? \s*+ ([A-Z]{3}|[A-Z*]) \s? (\d{1,6}+) \s?
    (STOP|[A-Z]{3}(?=EXT|[^A-Z]|$)|[A-Z*=?]) (EXT(?:TER|[*X])?[-\d?]*+)? (?![A-Z0-9*]) \s*+ \)?""")
_NO_RESIDUE = _pattern(r"\s*+ \(? (?:0\??|[?=])")
_REMARKS = _pattern(r"""(?: [\s:,;.|()\[\]-] | (?:HETERO|HOMO|HEMI)(?:ZYGOUS|PLASMIC) | HET | HOM
    | HEMI | EXON\s?\d++ | RS\d++ )*+""")
_SEVERAL_BASES = _pattern(
    r"\d[A-Z]{0,3}\s?(?:DEL|DUP|INS|INV|FS|CON)|\d[A-Z]*+\[\d|\.\[|\d_[A-Z]{1,3}\d"
)
_UNPREFIXED = _pattern(r"(?:^|[\s:]) \d++ [ACGT]>[ACGT] $")
_RS_NUMBER = _pattern(r"(?:RS|[RSV]CV|CA)\d++")
_ASSEMBLY = _pattern(rf"[(\[]? (?<![A-Z0-9]) ({ASSEMBLY_WORD}) (?![A-Z0-9]) [)\]]?")
_ONLY_CONTIG = _pattern(rf"{_CONTIG} (?:\s*+\([^()]*+\))? $")

_ACCESSION_STARTS = {"NM", "NP", "EN"}
_EXAMPLES = "such as SOD1 p.Ala5Val, NM_000454.5:c.14C>T or 21-31659783-C-T"
INDEL = (
    "Trisense scores the substitution of one residue: no insertions, deletions or longer changes."
)


def parse(line: str) -> Variant:
    """Raises RefusedError for text that is no variant, or one of an unsupported kind."""
    text = line[: LONGEST + 1]
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)[: LONGEST + 1].translate(_TYPOGRAPHY)
    text = text.strip(" \t\r\n\"',;").upper()
    if len(line) > LONGEST:
        # Only the columns after ALT can make a variant this long.
        if (vcf := _VCF_LINE.match(text)) and vcf.end() < len(text):
            return _vcf_line(vcf)
        if vcf or _COLUMNS.match(text):
            raise RefusedError(UNSUPPORTED, INDEL)
        raise RefusedError(INVALID, f"The line is longer than {LONGEST:,} characters.")
    if text[:2] not in _ACCESSION_STARTS and (variant := _by_columns(text)):
        return variant
    if ("GRCH" in text or "HG" in text or "B3" in text) and (named := _ASSEMBLY.search(text)):
        rest = (text[: named.start()] + text[named.end() :]).strip(" \t:,;|-_")
        found = _by_columns(rest) or _with_names(rest)
        if isinstance(found, GenomicVariant):
            found.assembly = assembly_named(named[1])
        return found
    return _with_names(text)


def _by_columns(text: str) -> GenomicVariant | None:
    if text.startswith("N") and (spdi := _SPDI.match(text)):
        contig, before, ref, alt = spdi.groups()
        ref = "N" * int(ref) if ref.isdigit() else ref
        return GenomicVariant(contig, int(before) + 1, ref or "-", [alt or "-"])
    if columns := _COLUMNS.match(text):
        contig, pos, ref, alts = columns.groups()
        alleles = alts.replace("/", ",").split(",")
        return GenomicVariant(contig, int(pos.replace(",", "")), ref, alleles)
    return _vcf_line(vcf) if (vcf := _VCF_LINE.match(text)) else None


def _vcf_line(match: re.Match[str]) -> GenomicVariant:
    return GenomicVariant(match[1], int(match[2]), match[3], match[4].split(","))


def _with_names(text: str) -> Variant:
    """Notations in which a gene or an accession comes before the change."""
    if "," in text and text.count(":EXON") > 1:
        variants = [_with_names(part) for part in text.split(",", 100) if part]
        coding = [variant for variant in variants if isinstance(variant, CodingVariant)]
        if len(coding) == len(variants):
            return Alternatives(coding)
    prefix = _PREFIX.search(text)
    if prefix is None:
        bare = _BEFORE_BARE_CHANGE.match(text)
        if bare and (protein := _PROTEIN.match(text, bare.end())):
            _check_end(text, protein.end())
            return ProteinVariant(bare[1], _protein_change(protein), False)
        raise _not_understood(text)
    names, kind, start = text[: prefix.start()], prefix[1], prefix.end()
    if kind == "P":
        if not (protein := _PROTEIN.match(text, start)):
            raise _not_understood(text)
        coding_after = _PREFIX.search(text, protein.end())
        if coding_after and coding_after[1] == "C":  # As in "p.R175H (c.524G>A)".
            variant = _with_names(f"{names} {text[coding_after.start() :]}")
            if isinstance(variant, CodingVariant) and not variant.claimed:
                _check_end(text[: coding_after.start()], protein.end())
                variant.claimed = _protein_change(protein)
                return variant
        _check_end(text, protein.end())
        return ProteinVariant(names, _protein_change(protein), True)
    if kind == "C":
        return _coding(text, names, start)
    if kind in "GM":
        return _genomic(text, names.strip(" \t:"), kind, start)
    raise RefusedError(UNSUPPORTED, f"{kind.lower()}. numbering is not supported; use c., g. or p.")


def _coding(text: str, names: str, start: int) -> CodingVariant:
    if match := _CODING.match(text, start):
        region, number, offset, last_region, last_number, last_offset = match.groups()[:6]
        first = -int(number) if region == "-" else int(number)
        length = None
        if last_number:
            if (last_region, last_number if offset else last_offset) != (region, offset and number):
                raise RefusedError(UNSUPPORTED, INDEL)
            length = abs(int(last_offset or last_number) - int(offset or number)) + 1
            if int(last_number) < first:
                raise RefusedError(INVALID, "The range ends before it starts.")
        ref, alt = _alleles(match.groups()[6:], length)
        if len(alt) not in (0, len(ref)):
            raise RefusedError(UNSUPPORTED, INDEL)
        claimed = _claim(text, match.end())
        return CodingVariant(names, first, region == "*", int(offset or 0), ref, alt, claimed)
    if match := _BASE_FIRST.match(text, start):
        claimed = _claim(text, match.end())
        return CodingVariant(names, int(match[2]), False, 0, match[1], match[3], claimed)
    raise _not_understood(text)


def _genomic(text: str, names: str, kind: str, start: int) -> GenomicVariant:
    contig = _ONLY_CONTIG.match(names)
    if not contig and kind == "G":
        if names.startswith(("NG_", "LRG_")):
            raise RefusedError(
                UNSUPPORTED, "Positions on NG_ and LRG records are not supported; use c."
            )
        raise RefusedError(
            INVALID, "A g. position needs its chromosome, as in chr21:g.31659783C>T."
        )
    # `m.` is numbered on the reference mitochondrial genome, whatever else names it.
    name = contig[1] if contig and (kind == "G" or "_" in contig[1]) else MITOCHONDRIAL_ACCESSION
    if match := _GENOMIC.match(text, start):
        first, last = (int(number.replace(",", "")) for number in (match[1], match[2] or match[1]))
        if last < first:
            raise RefusedError(INVALID, "The range ends before it starts.")
        ref, alt = _alleles(match.groups()[2:], last - first + 1 if match[2] else None)
        return GenomicVariant(name, first, ref, [alt], None, _claim(text, match.end()))
    if match := _BASE_FIRST.match(text, start):
        return GenomicVariant(
            name, int(match[2]), match[1], [match[3]], None, _claim(text, match.end())
        )
    raise _not_understood(text)


def _alleles(edit: tuple[str | None, ...], length: int | None) -> tuple[str, str]:
    """`length` is that of the range, where the notation has one."""
    if length and length > _LONGEST_SUBSTITUTION:
        raise RefusedError(UNSUPPORTED, INDEL)
    ref = edit[0] or edit[2] or "N" * (length or 1)
    if length and length != len(ref):
        raise RefusedError(INVALID, f"The range has {length} bases, and its reference {len(ref)}.")
    return ref, edit[1] or edit[3] or ""


def _claim(text: str, start: int) -> ProteinChange | None:
    """The protein change that may follow a nucleotide change."""
    if start == len(text):
        return None
    gap = _REMARKS.match(text, start)
    at = gap.end() if gap else start
    if text.startswith("NP_", at) and (colon := text.find(":", at)) > 0:
        at = colon + 1
    if text.startswith("P.", at):
        at += 2
        if no_residue := _NO_RESIDUE.match(text, at):
            _check_end(text, no_residue.end())
            return None
    protein = _PROTEIN.match(text, at + text.startswith(" ", at))
    _check_end(text, protein.end() if protein else at)
    return _protein_change(protein) if protein else None


def _protein_change(match: re.Match[str]) -> ProteinChange:
    ref, position, alt, _ = match.groups()
    if alt in ("DEL", "DUP", "INS"):
        raise RefusedError(UNSUPPORTED, INDEL)
    ref_aa = _RESIDUES.get(ref)
    alt_aa = ref_aa if alt == "=" else "?" if (alt, position) == ("?", "1") else _RESIDUES.get(alt)
    if ref_aa is None or alt_aa is None:
        raise RefusedError(INVALID, f"{(alt if ref_aa else ref).title()} is no amino acid.")
    if int(position) == 0:
        raise RefusedError(INVALID, "Residues are numbered from 1.")
    return ProteinChange(int(position), ref_aa, alt_aa)


def _check_end(text: str, start: int) -> None:
    """A second variant on the line must not vanish unnoticed."""
    if start < len(text) and not _REMARKS.fullmatch(text, start):
        if _SEVERAL_BASES.search(text):
            raise RefusedError(UNSUPPORTED, INDEL)
        raise RefusedError(INVALID, "More text follows the variant. Give one variant on each line.")


def _not_understood(text: str) -> RefusedError:
    if _RS_NUMBER.fullmatch(text):
        return RefusedError(
            UNSUPPORTED,
            f"Identifiers such as rs numbers are not looked up. Give the change, {_EXAMPLES}.",
        )
    if _SEVERAL_BASES.search(text):
        return RefusedError(UNSUPPORTED, INDEL)
    if _UNPREFIXED.search(text):
        return RefusedError(INVALID, "Put c., g. or m. before the position, to say its numbering.")
    return RefusedError(INVALID, f"This is not a variant in a known notation, {_EXAMPLES}.")
