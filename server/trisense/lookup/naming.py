"""Resolves the genes and accessions in front of a change to MANE transcripts."""

import re
from typing import NamedTuple

from trisense.index import Index
from trisense.lookup.variants import (
    AMBIGUOUS,
    INVALID,
    UNKNOWN_REFERENCE,
    UNSUPPORTED,
    RefusedError,
)
from trisense_schema.transcript import Transcript

_WORD = re.compile(r"HGNC:\s?\d+|[^\s:,;|()\[\]]+")
_ACCESSION = re.compile(r"((?:[NXY][MPR]_|ENS[TP])\d+)(?:\.(\d{1,3}))?")
_IGNORED = re.compile(r"EXON\d*|\d+|N[CG]_[\d.]+|ENSG[\d.]+|-")
_CHANGE = re.compile(r"[A-Z]{1,3}\d+[A-Z*]{1,3}|.*>.*")
_UNIPROT_ISOFORM = re.compile(r"([A-Z]\d[A-Z\d]{4,8})-\d+")


class Named(NamedTuple):
    transcripts: list[Transcript]  # MANE Select first.
    by_gene: bool  # Whether the name leaves the isoform and the numbering open.
    comment: str = ""


def _words(text: str) -> list[str]:
    return [word.replace(" ", "") for word in _WORD.findall(text) if not _IGNORED.fullmatch(word)]


def could_be_names(text: str) -> bool:
    """Without the release: whether the text is accessions and at most one gene."""
    words = _words(text)
    return bool(words) and sum(not _ACCESSION.fullmatch(word) for word in words) <= 1


def resolve_names(index: Index, text: str) -> Named:
    """An accession decides. A gene beside it must agree with it."""
    words = _words(text)
    if not words:
        raise RefusedError(INVALID, "A gene or an accession must come before the change.")
    words.sort(key=lambda word: not _ACCESSION.fullmatch(word))
    first, *others = words
    accession = _ACCESSION.fullmatch(first)
    named = _accession(index, accession, others) if accession else _gene(index, first)
    gene = named.transcripts[0].gene
    for word in others:
        genes = _genes_called(index, word)
        if genes and gene not in genes:
            raise RefusedError(INVALID, f"{first} is in {gene}, but the line also names {word}.")
        if not genes and (not accession or _CHANGE.fullmatch(word)):
            raise RefusedError(
                INVALID, f"{word[:40]!r} is not understood. Give one variant on each line."
            )
        if (second := _ACCESSION.fullmatch(word)) and genes:
            number = index.names("accessions").get(second[1])
            if number is not None and index.transcript(number) not in named.transcripts:
                raise RefusedError(INVALID, f"{first} and {word} are different isoforms of {gene}.")
    return named


def _accession(index: Index, match: re.Match[str], beside: list[str]) -> Named:
    stem, version = match.groups()
    number = index.names("accessions").get(stem)
    if number is None:
        raise _not_mane(index, match[0], [stem, *beside])
    t = index.transcript(number)
    accessions = (t.refseq_transcript, t.refseq_protein, t.ensembl_transcript, t.ensembl_protein)
    current = next(name for name in accessions if name and name.startswith(f"{stem}."))
    if not version or match[0] == current:
        return Named([t], False)
    if int(version) <= index.names("changed_cds").get(stem, -1):
        raise RefusedError(
            UNKNOWN_REFERENCE,
            f"The coding sequence of {t.gene} changed between {match[0]} and MANE's {current}. "
            f"Give the variant on {current}, or by its genomic position.",
        )
    comment = (
        f"Answered on MANE's {current}, not {match[0]}; that they share a numbering is unverified."
    )
    return Named([t], False, comment)


def _not_mane(index: Index, accession: str, clues: list[str]) -> RefusedError:
    genes = [gene for word in clues for gene in _genes_called(index, word)]
    advice = "Give the variant on a MANE transcript, or by its genomic position."
    if genes and (numbers := index.names("genes").get(genes[0].upper())):
        t = index.transcript(numbers[0])
        advice = (
            f"That of {t.gene} is {t.accession} ({t.refseq_protein}), whose numbering may differ. "
            "Give the variant on it, or by its genomic position."
        )
    elif genes:
        advice = f"Its gene, {genes[0]}, has no MANE protein."
    return RefusedError(
        UNKNOWN_REFERENCE, f"{accession[:40]} is no coding MANE transcript or protein. {advice}"
    )


def _genes_called(index: Index, word: str) -> list[str]:
    """Every gene that a word may mean."""
    stem = word.partition(".")[0]
    if (number := index.names("accessions").get(stem)) is not None:
        return [index.transcript(number).gene]
    if numbers := index.names("genes").get(word):
        return [index.transcript(numbers[0]).gene]
    if gene := index.names("other_transcripts").get(stem):
        return [gene]
    if related := index.names("uniprot").get(word):
        return [index.transcript(number).gene for number in related[0]]
    return index.names("aliases").get(word, [])


def _gene(index: Index, word: str) -> Named:
    if numbers := index.names("genes").get(word):
        return Named([index.transcript(number) for number in numbers], True)
    if reason := index.names("genes_without_protein").get(word):
        raise RefusedError(UNKNOWN_REFERENCE, f"{word} has no predictions: {reason}.")
    isoform = _UNIPROT_ISOFORM.fullmatch(word)
    if related := index.names("uniprot").get(isoform[1] if isoform else word):
        return _uniprot(index, word, related[0], [] if isoform else related[1])
    genes = index.names("aliases").get(word, [])
    if len(genes) > 1:
        raise RefusedError(
            AMBIGUOUS, f"{word} is a name of {' and of '.join(genes)}. Use the approved symbol."
        )
    if genes and genes[0].upper() != word:
        return _gene(index, genes[0].upper())._replace(comment=f"{word} was read as {genes[0]}.")
    if word.startswith("LRG_"):
        raise RefusedError(UNSUPPORTED, "LRG records are not supported; use the RefSeq transcript.")
    raise RefusedError(UNKNOWN_REFERENCE, f"No gene or MANE accession is called {word[:40]!r}.")


def _uniprot(index: Index, accession: str, related: list[int], identical: list[int]) -> Named:
    proteins = [index.transcript(number) for number in identical or related]
    listed = " or ".join(f"{protein.refseq_protein} ({protein.gene})" for protein in proteins)
    if not identical:
        raise RefusedError(
            UNKNOWN_REFERENCE,
            f"UniProt's {accession} is not known to be the sequence of a MANE protein, so its "
            f"numbering may differ. Give the variant on {listed}.",
        )
    if len({protein.gene for protein in proteins}) > 1:
        raise RefusedError(
            AMBIGUOUS, f"Several genes encode {accession}. Give the variant on {listed}."
        )
    return Named(proteins, False)
