"""Every notation of every SNV, against Biopython and against a genome that the test lays out."""

from dataclasses import replace
from functools import cache

import pytest
from Bio import SeqIO
from Bio.Data import CodonTable
from Bio.Seq import Seq
from hypothesis import given, settings
from hypothesis import strategies as st

from made_up import GENES, LEADER, MIRROR, SHIFT
from support import only
from trisense.lookup.coding_changes import locate_coding_change
from trisense.lookup.naming import Named, resolve_names
from trisense.lookup.notation import parse
from trisense_build import packaged
from trisense_schema.amino_acids import MITOCHONDRIAL_CODE, STANDARD_CODE


@pytest.mark.parametrize(("number", "code"), [(1, STANDARD_CODE), (2, MITOCHONDRIAL_CODE)])
def test_genetic_codes_are_biopython_s(number, code):
    table = CodonTable.unambiguous_dna_by_id[number]
    assert code == table.forward_table | dict.fromkeys(table.stop_codons, "*")


def row_of(release, line, protein, **options):
    columns = release.lookup_columns([line], **options)
    row = list(columns["refseq_protein"]).index(protein)
    return columns["status"][row], columns["protein_variation"][row], str(columns["score"][row])


@pytest.mark.parametrize(
    "symbol", ["PLUS", "MINUS", "SELENO", "CTGSTART", "POLYA", "PAR", "OVERLAP"]
)
def test_every_snv_in_every_notation(made_up, symbol):
    gene = GENES[symbol]
    stored = made_up.sql("FROM snvs WHERE gene = ?", [symbol]).set_index(["pos", "ref", "alt"])
    assert len(stored) == 3 * len(gene.cds)
    for number, base in enumerate(gene.cds, 1):
        for new in "ACGT".replace(base, ""):
            changed = (gene.cds[: number - 1] + new + gene.cds[number:]).ljust(183, "A")
            position = (number + 2) // 3
            old_aa, new_aa = (
                (gene.protein + "*")[position - 1],
                Seq(changed).translate()[position - 1],
            )
            change = f"{old_aa}{position}{new_aa}"
            pos, ref, alt = gene.pos(number), gene.on_genome(base), gene.on_genome(new)
            forms = [f"{gene.transcript}:c.{number}{base}>{new}", f"{gene.chrom}-{pos}-{ref}-{alt}"]
            if gene.chrom == "1":
                forms.append(f"NC_000001.10:g.{pos - SHIFT}{ref}>{alt}")
            if gene.chrom == "2":
                forms.append(
                    f"NC_000002.11:g.{MIRROR - pos}{Seq(ref).complement()}>{Seq(alt).complement()}"
                )
            if gene.chrom == "X":
                forms.append(f"Y-{pos - 155701383 + 56887903}-{ref}-{alt}")
            expected = row_of(made_up, f"{gene.accession}:p.{change}", gene.accession)
            assert expected[1] == change
            assert [row_of(made_up, form, gene.accession) for form in forms] == [expected] * len(
                forms
            )
            row = stored.loc[pos, ref, alt]
            assert (row.cds_position, f"{row.ref_aa}{row.position}{row.alt_aa}") == (number, change)
            assert row.consequence.replace("missense", "ok") == expected[0]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from(["PLUS", "MINUS", "SELENO"]),
    st.integers(32, 58),
    st.text("ACGT", min_size=3, max_size=3),
    st.integers(0, 3),
    st.integers(0, 3),
)
def test_a_changed_codon_with_any_padding(made_up, symbol, position, codon, before, after):
    gene = GENES[symbol]
    first, stop = 3 * position - 3 - before, 3 * position + after
    old = gene.cds[first:stop]
    new = old[:before] + codon + old[before + 3 :]
    pos, ref, alt = (
        min(gene.pos(first + 1), gene.pos(stop)),
        gene.on_genome(old),
        gene.on_genome(new),
    )
    forms = [
        f"{gene.chrom}-{pos}-{ref}-{alt}",
        f"{gene.transcript}:c.{first + 1}_{stop}delins{new}",
    ]
    if gene.chrom == "2":
        flipped = (Seq(allele).reverse_complement() for allele in (ref, alt))
        forms.append("2-{}-{}-{} GRCh37".format(MIRROR - pos - len(ref) + 1, *flipped))
    change = (
        f"{gene.protein[position - 1]}{position}{Seq(codon).translate()}" if new != old else None
    )
    assert {row_of(made_up, form, gene.accession)[1] for form in forms} == {change}


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.data())
def test_mitochondrial_snvs_against_the_genbank_record(made_up, data):
    record = mitochondrion()
    feature = data.draw(st.sampled_from([f for f in record.features if f.type == "CDS"]))
    pos = data.draw(st.integers(int(feature.location.start) + 4, int(feature.location.end) - 3))
    ref = record.seq[pos - 1]
    alt = data.draw(st.sampled_from("ACGT".replace(ref, "")))
    old, new = (
        feature.extract(genome)[: len(feature) // 3 * 3].translate(table=2)
        for genome in (record.seq, record.seq[: pos - 1] + alt + record.seq[pos:])
    )
    changes = [f"{a}{at}{b}" for at, (a, b) in enumerate(zip(old, new, strict=True), 1) if a != b]
    status, change, _ = row_of(made_up, f"m.{pos}{ref}>{alt}", feature.qualifiers["protein_id"][0])
    assert changes == ([] if status == "synonymous" else [change])


@cache
def mitochondrion():
    return SeqIO.read(packaged.STARTER / "NC_012920.1.gbff", "genbank")


@pytest.mark.parametrize("symbol", ["PLUS", "MINUS"])
@pytest.mark.parametrize(
    ("written", "anchor", "offset", "status"),
    [
        ("40+1", 40, 1, "splice_site"),
        ("40+2", 40, 2, "splice_site"),
        ("40+3", 40, 3, "noncoding"),
        ("41-2", 41, -2, "splice_site"),
        ("41-3", 41, -3, "noncoding"),
        ("-11+1", -10, 1, "splice_site"),
        ("-10-1", -9, -1, "splice_site"),
        ("-1", 0, 0, "noncoding"),
        ("*1", 184, 0, "noncoding"),
    ],
)
def test_introns_and_untranslated_regions(made_up, symbol, written, anchor, offset, status):
    gene = GENES[symbol]
    pos = gene.positions[LEADER + anchor - 1] + (offset if gene.strand == "+" else -offset)
    assert made_up.lookup(f"{gene.transcript}:c.{written}A>C").status[0] == status
    if symbol == "MINUS":  # Another gene overlaps PLUS.
        assert only(made_up.lookup(f"1-{pos}-A-C")).status == status


def test_three_exonic_bases_are_near_a_splice_site(made_up):
    gene = GENES["MINUS"]
    lines = [
        f"MINUS c.{n}{gene.cds[n - 1]}>{'A' if gene.cds[n - 1] != 'A' else 'C'}"
        for n in range(37, 45)
    ]
    assert list(made_up.lookup(lines).comments.str.contains("splic")) == [False, *[True] * 6, False]


def test_overlapping_genes_each_get_a_row(made_up):
    gene = GENES["PLUS"]
    number = next(n for n in range(1, 180) if gene.pos(n) == GENES["OVERLAP"].pos(100))
    base = gene.cds[number - 1]
    new = "A" if base != "A" else "C"
    for line in (f"1-{gene.pos(number)}-{base}-{new}", f"PLUS c.{number}{base}>{new}"):
        assert list(made_up.lookup(line).gene) == ["PLUS", "OVERLAP"]


def test_a_grch37_position_taken_for_grch38_gets_a_hint(made_up):
    gene = GENES["MINUS"]
    line = f"1-{gene.pos(1) - SHIFT}-T-C"
    assert "On GRCh37 it is MINUS M1V" in only(made_up.lookup(line)).comments
    assert "GRCh37" not in only(made_up.lookup(line, assembly="GRCh38")).comments


def test_only_a_checked_transcript_is_said_not_to_fit(made_up):
    [plus] = resolve_names(made_up.index, "PLUS").transcripts

    def comment(first_isoform):
        named = Named([first_isoform, plus], by_gene=True)
        return locate_coding_change(made_up.index, parse("PLUS c.1A>C"), named)[0].comment

    assert "fits only" in comment(replace(plus, coding_sequence="C" + plus.coding_sequence[1:]))
    assert "fits only" not in comment(replace(plus, coding_sequence=""))


def test_assemblies_with_different_reference_alleles(made_up):
    gene = GENES["MINUS"]
    pos, base = gene.pos(20), gene.on_genome(gene.cds[19])
    other = "A" if base != "A" else "C"
    for alt in (base, other):
        result = only(made_up.lookup(f"1-{pos - SHIFT}-{other}-{alt}", assembly="GRCh37"))
        assert result.status == "reference_mismatch"
        assert f"1-{pos}-{base}-{other}" in result.comments


@pytest.mark.parametrize(
    ("line", "status", "comment"),
    [
        ("NC_000001.10:g.150500A>C", "unsupported", "no one place"),
        ("WRONG c.4A>C", "not_in_release", "does not translate"),
        (f"3-{GENES['WRONG'].pos(5)}-A-C", "not_in_release", "does not translate"),
        (f"4-{GENES['ABSENT'].pos(5)}-A-C", "not_in_release", "lacks its protein"),
        ("PATCHED c.1A>C", "start_lost", "start codon"),
        ("NM_900002.1:c.1A>C", "unknown_reference", "changed between"),
        ("NM_900001.1:c.1A>C", "start_lost", "unverified"),
        ("NM_800001.1:c.1A>C", "unknown_reference", "NM_900001.2"),
        ("MINUS c.40_41delinsAA", "unsupported", "intron"),
    ],
)
def test_what_cannot_be_answered_says_why(made_up, line, status, comment):
    result = made_up.lookup(line).iloc[0]
    assert result.status == status
    assert comment in result.comments


def test_a_pseudoautosomal_region_of_y(made_up):
    on_x, on_y = made_up.region("X:155800000-155801000"), made_up.region("Y:56986000-57000000")
    assert len(on_x) == 3 * 183
    assert list(on_x.protein_variation) == list(on_y.protein_variation)
