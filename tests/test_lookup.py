import csv
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import only
from trisense import TrisenseError
from trisense.lookup import variants
from trisense.lookup.notation import LONGEST

with (Path(__file__).parent / "lookup_cases.tsv").open(encoding="utf-8") as table:
    CASES = list(csv.DictReader(table, delimiter="\t", restval="", quoting=csv.QUOTE_NONE))
STATUSES = {value for name, value in vars(variants).items() if name.isupper()}
PREDICTED = ["label", "score", "p_pathogenic", "p_benign", "p_vus", "rank_score", "evidence"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["input"])
def test_case(small, case):
    results = small.lookup(case["input"])
    names = ["status", "refseq_protein", "protein_variation"]
    found = {tuple(row[names].fillna("")): row.comments for _, row in results.iterrows()}
    expected = tuple(case[name] for name in names)
    assert expected in found, found
    assert case["comment_has"] in found[expected]


def test_only_ok_has_a_prediction_and_all_else_a_comment(small):
    inputs = [case["input"] for case in CASES]
    results = small.lookup(inputs)
    ok = results.status == "ok"
    assert results.loc[ok, PREDICTED].notna().all(axis=None)
    assert results.loc[~ok, [*PREDICTED, "acmg_points"]].isna().all(axis=None)
    assert (results.comments[~ok] != "").all()
    assert list(dict.fromkeys(results.input)) == list(dict.fromkeys(inputs))


def test_lookup_range_and_sql_give_the_same_values(small):
    in_sql = small.sql("FROM predictions WHERE gene = 'SOD1' ORDER BY position, alt_aa")
    pd.testing.assert_frame_equal(small.protein("SOD1"), in_sql, check_dtype=False)
    scored = in_sql[in_sql.position > 1].reset_index()
    looked_up = small.lookup(
        "SOD1 p." + scored.ref_aa + scored.position.astype(str) + scored.alt_aa
    )
    pd.testing.assert_frame_equal(looked_up[PREDICTED], scored[PREDICTED], check_dtype=False)


def test_well_known_variants_are_called_as_known(small):
    results = small.lookup(["TP53 R175H", "OTC p.Arg141Gln", "SMAD4 R361H", "TP53 P72R"])
    assert list(results.score > 0.5) == [True, True, True, False]


def test_losing_a_selenocysteine_is_never_called_benign(small):
    assert set(small.protein("TXNRD2", start=523, end=523).label) == {"V"}
    assert "selenocysteine" in only(small.lookup("TXNRD2 p.Sec523Cys")).comments


def test_variants_in_one_codon_say_so(small):
    def sharing(*lines):
        return list(small.lookup(lines).comments.str.contains("same codon"))

    assert sharing("21-31659782-G-A", "21-31659783-C-T", "21-31659785-G-A") == [True, True, False]
    assert sharing("21-31659783-C-T", "SOD1 c.14C>T", "SOD1 p.A5V") == [False] * 3
    assert sharing("21 31659783 . C T,G", "TP53 R175H") == [False] * 3


def mismatching(small, count):
    snvs = small.sql(f"SELECT DISTINCT pos, ref FROM snvs WHERE gene = 'SOD1' LIMIT {count}")
    return [
        (pos, "A" if ref != "A" else "C", "G" if ref != "G" else "T") for pos, ref in snvs.values
    ]


def test_mostly_wrong_reference_bases_refuse_the_batch(small):
    lines = [f"21-{pos}-{ref}-{alt}" for pos, ref, alt in mismatching(small, 10)]
    with pytest.raises(TrisenseError, match="--assembly GRCh37"):
        small.lookup(lines)
    assert set(small.lookup(lines[:9]).status) == {"reference_mismatch"}
    assert set(small.lookup(lines[:1] * 20).status) == {"reference_mismatch"}


def test_lines_that_name_their_assembly_stand_apart(small):
    lines = [f"NC_000021.9:g.{pos}{ref}>{alt}" for pos, ref, alt in mismatching(small, 12)]
    assert list(small.lookup([*lines, "21-31659783-C-T"]).status)[-2:] == [
        "reference_mismatch",
        "ok",
    ]
    assert only(small.lookup("NC_000021.9:g.31659783C>T", assembly="GRCh37")).status == "ok"


def test_a_huge_batch_reads_the_same_values(small, monkeypatch):
    inputs = [case["input"] for case in CASES]
    expected = small.lookup(inputs)
    monkeypatch.setattr("trisense.index._HUGE_BATCH", 10)
    pd.testing.assert_frame_equal(small.lookup(inputs), expected)


def test_odd_arguments(small):
    assert small.lookup([]).empty
    assert list(small.lookup([None, float("nan"), "", "SOD1 p.A5V"]).status) == ["invalid"] * 3 + [
        "ok"
    ]
    with pytest.raises(TrisenseError, match="GRCh38 or GRCh37"):
        small.lookup("SOD1 p.A5V", assembly="hg18")


def test_protein_ranges(small):
    rows = small.protein("tp53", start=100, end=300)
    assert (len(rows), rows.position.min(), rows.position.max()) == (201 * 19, 100, 300)
    assert len(small.protein("TXNRD2", start=523, end=523)) == 20
    with pytest.warns(UserWarning, match="unverified"):
        small.protein("NP_000537.2")
    assert small.protein("SOD1", end=9999).position.max() == 154
    assert set(small.protein("BRAF").refseq_protein) == {"NP_004324.2"}
    for name, start, message in (
        ("SOD1", 155, "154 residues"),
        ("NOSUCH", 1, "No gene"),
        ("BRCA1", 1, "chosen"),
    ):
        with pytest.raises(TrisenseError, match=message):
            small.protein(name, start=start)


def test_a_region_has_the_snvs_table_s_rows(small):
    region = small.region("chr21:31,659,700-31,663,800")
    expected = small.sql("FROM snvs WHERE chrom = '21' AND pos BETWEEN 31659700 AND 31663800")
    keys = ["pos", "ref", "alt"]
    assert region[keys].values.tolist() == expected.sort_values(keys)[keys].values.tolist()
    assert only(small.region("17:7675000-7676000")).status == "not_in_release"
    assert small.region("21:1-1000").empty


PIECES = [
    *sorted({piece for case in CASES for piece in case["input"].replace(":", " : ").split()}),
    *("c.", "p.", "g.", "m.", ">", "_", "-", "+", "*", "(", ")", ",", " ", "\t", "delins", "inv"),
    *("A", "C", "G", "T", "N", "0", "1", "72", "465", "31659783", "9999999999", "\u0663", "\ud800"),
]


@st.composite
def mistyped(draw):
    text = draw(st.sampled_from(CASES))["input"]
    at = draw(st.integers(0, len(text)))
    return (
        text[:at]
        + draw(st.sampled_from(["", *PIECES[-29:]]))
        + text[at + draw(st.integers(0, 3)) :]
    )


@settings(max_examples=3000, derandomize=True, deadline=None)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=10).map("".join) | mistyped())
def test_any_text_gives_a_status(small, text):
    results = small.lookup_columns([text])
    assert len(results["status"])
    assert set(results["status"]) <= STATUSES


@pytest.mark.parametrize(
    "unit", ["A", "1", " ", "c.", "p.A1V ", "(", "1:", "chr1 1 ", ",a:b:exon1:"]
)
@pytest.mark.parametrize("length", [LONGEST, 5_000_000])
def test_long_text_gives_a_status(small, unit, length):
    [status] = small.lookup_columns([unit * (length // len(unit))])["status"]
    assert status in ("invalid", "unsupported")


def test_a_vcf_line_may_be_long(small):
    assert only(small.lookup("21\t31659783\t.\tC\tT\t.\t.\t." + "\t0/1" * 10_000)).status == "ok"
