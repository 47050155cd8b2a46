import csv
import io
import json
import shutil

import duckdb
import pandas as pd
import polars as pl
import pytest

import trisense
from support import run

COLUMNS = [
    "gene", "refseq_protein", "position", "ref_aa", "alt_aa", "label", "score", "p_pathogenic",
    "p_benign", "p_vus", "acmg_points", "rank_score", "evidence",
]  # fmt: skip


def test_parquet_reads_as_it_is(small):
    in_sql = small.sql("FROM predictions")
    assert list(in_sql.columns) == COLUMNS
    keys = ["refseq_protein", "position", "alt_aa"]
    for frame in (
        pd.read_parquet(small.path / "predictions"),
        pl.read_parquet(small.path / "predictions").to_pandas(),
    ):
        assert list(frame.columns) == [*COLUMNS, "chrom"]
        sides = (
            side[COLUMNS].astype({"acmg_points": float}).sort_values(keys, ignore_index=True)
            for side in (frame, in_sql)
        )
        pd.testing.assert_frame_equal(*sides, check_dtype=False, check_exact=True)


def test_sites_are_readable(small):
    site = small.sql("FROM sites WHERE gene = 'TP53' AND position IN (72, 175) ORDER BY position")
    assert list(site.ref_aa) == ["P", "R"]
    assert list(site.mammal_conservation == "100%") == [False, True]
    assert list(site.seen_in_mammals != "") == [True, False]
    assert list(site.in_domain) == [False, True]
    assert site.lm_constraint[0] < site.lm_constraint[1]


def test_the_database_stands_alone_under_any_name(small, tmp_path):
    shutil.copy(small.path / "trisense.duckdb", tmp_path / "copy.db")
    database = duckdb.connect()
    database.execute(f"ATTACH '{tmp_path / 'copy.db'}' AS other (READ_ONLY)")
    assert database.sql("SELECT count(*) FROM other.predictions").fetchall() == [
        (small.manifest["counts"]["predictions"],)
    ]


def test_the_formats(small, tmp_path):
    query = """SELECT gene, sum(length) AS n, 'a,"b"\tc' AS text, NULL AS nothing
        FROM proteins WHERE gene = 'SOD1' GROUP BY ALL;"""

    def output(*options):
        return run("sql", "--release", small.path, query, *options).stdout

    expected = {"gene": "SOD1", "n": 154, "text": 'a,"b"\tc', "nothing": None}
    assert json.loads(output("--format", "json")) == [expected]
    for format_, delimiter in (("csv", ","), ("tsv", "\t")):
        rows = csv.DictReader(io.StringIO(output("--format", format_)), delimiter=delimiter)
        assert list(rows) == [expected | {"n": "154", "nothing": ""}]
    assert output().splitlines()[2].split()[:2] == ["SOD1", "154"]
    output("-o", tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").text[0] == expected["text"]


def test_only_a_table_is_cut_and_says_so(small):
    query = "FROM predictions WHERE gene = 'SOD1'"
    assert "Truncated" in run("sql", "--release", small.path, query).stderr
    assert (
        run("sql", "--release", small.path, query, "--format", "csv").stdout.count("\n")
        == 154 * 19 + 1
    )
    assert "predictions" in run("sql", "--release", small.path, "SHOW TABLES").stdout


def test_a_release_cannot_be_changed_and_nothing_spills(small):
    with pytest.raises(trisense.TrisenseError, match="read-only"):
        small.sql("DROP VIEW predictions")
    assert small.sql("SELECT current_setting('temp_directory')").iloc[0, 0] == ""
    assert (
        "nope" in run("sql", "--release", small.path, "SELECT nope FROM genes", fails=True).stderr
    )


def test_a_join_with_the_user_s_own_table(small):
    with small.connect() as database:
        database.register("mine", pd.DataFrame({"gene": ["SOD1"], "position": [5]}))
        assert len(database.sql("FROM mine JOIN predictions USING (gene, position)").df()) == 19


def test_a_replaced_release_is_never_mixed_with_the_old_one(small, made_up, tmp_path):
    path = shutil.copytree(small.path, tmp_path / "it's a release")
    in_use, unused = trisense.open(path), trisense.open(path)
    query = "SELECT gene FROM genes"
    before = in_use.sql(query)
    shutil.rmtree(path)
    shutil.copytree(made_up.path, path)
    assert trisense.open(path).sql(query).equals(made_up.sql(query))
    assert in_use.sql(query).equals(before)
    with pytest.raises(trisense.TrisenseError, match="replaced"):
        unused.sql(query)
