import json
import random
import shutil
from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trisense
from support import run
from test_sources import CLINVAR_HEADER, clinvar_row
from trisense_build import packaged
from trisense_build.model.features import Features, compute_features
from trisense_build.model.folds import gene_folds
from trisense_build.model.forest import Forest
from trisense_build.model.predictor import Predictor
from trisense_build.model.train import train
from trisense_build.profiles.store import Profiles, layers
from trisense_build.release.build import build
from trisense_build.sources.reference import read_proteins
from trisense_schema import calls
from trisense_schema.amino_acids import AMINO_ACIDS, THREE_LETTERS


@pytest.fixture(scope="module")
def proteins():
    return [p for p in read_proteins(packaged.STARTER).proteins if p.chrom == "21"]


@pytest.fixture(scope="module")
def profiles():
    return Profiles(layers(None))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(1, 200), st.integers(2, 130), st.sampled_from([2, 7, 256]))
def test_the_kernel_equals_booster_predict(seed, sites, leaves, levels):
    draw = np.random.default_rng(seed)
    features = Features(
        [],
        draw.integers(0, levels, (5, sites), np.uint8),
        draw.integers(0, levels, (3, sites, 20), np.uint8),
    )
    training = draw.integers(0, levels, (3000, 8), np.uint8)
    target = np.sin(training[:, 0] * 1.0 * training[:, 6]) + (
        training[:, 7] > training[:, 2]
    ) > draw.random(3000)
    parameters = {"objective": "binary", "num_leaves": leaves, "min_data_in_leaf": 2, "verbose": -1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(training, target), 15)
    rows = features.rows(np.arange(sites).repeat(20), np.tile(np.arange(20), sites))
    scored = Forest.from_booster(booster).probabilities(features)
    np.testing.assert_allclose(scored.ravel(), booster.predict(rows), atol=1e-5)


def test_features_do_not_depend_on_a_protein_s_neighbours(proteins, profiles):
    batch = profiles.batch(proteins[:3])
    together = compute_features(batch).at(np.arange(*batch.bounds[1:3]))
    alone = compute_features(profiles.batch(proteins[1:2]))
    np.testing.assert_array_equal(together.of_sites, alone.of_sites)
    np.testing.assert_array_equal(together.of_substitutions, alone.of_substitutions)


def test_a_missing_track_gives_zeros_and_no_findings(proteins, profiles):
    batch = profiles.batch(proteins[:3])
    features = compute_features(
        replace(batch, codes={t: c * np.uint8(0) for t, c in batch.codes.items()})
    )
    columns = dict(
        zip(features.names, [*features.of_sites, *features.of_substitutions], strict=True)
    )
    of_tracks = [
        name for name in columns if name.startswith(("mammals", "homologs", "paralogs", "lm_"))
    ]
    assert len(of_tracks) > 50
    assert not [name for name in of_tracks if columns[name].any()]


def test_a_model_of_fewer_features_gets_its_own(proteins, profiles):
    features = compute_features(profiles.batch(proteins[:1]))
    sites, alts = np.arange(9), np.arange(9)
    np.testing.assert_array_equal(
        features.select(features.names[::7]).rows(sites, alts), features.rows(sites, alts)[:, ::7]
    )


def test_all_calls_keep_their_definitions():
    score, p_vus = np.meshgrid(np.linspace(0, 1, 1001), np.linspace(0, 1, 1001))
    called = calls.unpack(calls.pack(score, p_vus, np.zeros(score.shape, bool)))
    chances = np.stack([called.p_pathogenic, called.p_benign, called.p_vus])
    assert chances.min() == 0
    assert abs(called.p_pathogenic / chances[:2].sum(0) - score).max() <= 0.00501
    np.testing.assert_array_equal(
        called.label[called.label < 3], chances.argmax(0)[called.label < 3] + 1
    )
    assert called.score[called.label == 1].min() > 500 > called.score[called.label == 2].max()


def test_twins_share_a_fold_and_trained_genes_keep_theirs(proteins):
    genes = [
        replace(proteins[0], gene_id=number, sequence=f"M{'A' * number}") for number in range(200)
    ]
    chain = [replace(genes[0], gene_id=1), replace(genes[2], gene_id=1)]
    assert set(gene_folds(genes, {}).values()) == set(range(10))
    assert len({gene_folds(genes, {})[n] for n in range(3)}) > 1
    assert len({gene_folds(genes + chain, {})[n] for n in range(3)}) == 1
    assert [gene_folds(genes + chain, {2: 7, 9: 3})[n] for n in (0, 1, 2, 9)] == [7, 7, 7, 3]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory, proteins):
    """A reference of chromosome 21, with labels that call changes to P or D pathogenic."""
    folder = tmp_path_factory.mktemp("labelled")
    [summary] = packaged.STARTER.rglob("*summary*")
    shutil.copy(summary, folder)
    (folder / "21.refseq_protein.faa").write_text(
        "".join(f">{p.refseq_protein}\n{p.sequence}\n" for p in proteins)
    )

    def write_labels(inverted_gene=None):
        draw, rows = random.Random(0), []
        for protein in proteins:
            for position in draw.sample(range(2, len(protein.sequence)), 30):
                alt, uncertain = draw.choice(AMINO_ACIDS), draw.random() < 0.3
                pathogenic = (alt in "PD") != (protein.gene == inverted_gene)
                label = (
                    "Uncertain significance"
                    if uncertain
                    else "Pathogenic"
                    if pathogenic
                    else "Benign"
                )
                change = f"{THREE_LETTERS[protein.residue(position)]}{position}{THREE_LETTERS[alt]}"
                rows.append(clinvar_row(f"{protein.refseq_transcript}:c.1A>C (p.{change})", label))
        (folder / "variant_summary.txt").write_text(CLINVAR_HEADER + "".join(rows))
        return folder

    return write_labels


def test_a_trained_model_learns_but_never_from_a_gene_s_own_labels(labelled, tmp_path):
    def scores(model):
        out = tmp_path / f"release_{model}"
        release = trisense.open(
            build(sources=sources, genes=["SOD1", "APP", "RUNX1"], model=tmp_path / model, out=out)
        )
        return release.sql("FROM predictions WHERE position > 1 ORDER BY ALL"), release.sql(
            "FROM genes"
        )

    sources = labelled()
    run("train", "--sources", sources, "--out", tmp_path / "first", "--trees", 12)
    first, genes = scores("first")
    assert (
        first.score[first.alt_aa.isin(["P", "D"])].mean()
        > 0.8
        > 0.2
        > first.score[first.alt_aa == "L"].mean()
    )
    assert first.sort_values("score").rank_score.is_monotonic_increasing

    labelled("SOD1")
    train(sources, sources, tmp_path / "second", profiles=None, trees=12, workers=2, force=False)
    second, _ = scores("second")
    changed = set(first.gene[(first.score != second.score) | (first.p_vus != second.p_vus)])
    fold = genes.set_index("gene").fold
    assert changed == set(fold.index[fold != fold["SOD1"]]) != set()


def test_points_are_withheld_where_they_do_not_hold(tmp_path, made_up_sources):
    model = Predictor.load(packaged.MODEL)
    model.description["acmg_points"] = [-1] * 1001
    model.save(tmp_path)
    release = trisense.open(
        build(offline=True, genes=["SOD1", "MT-ND1"], model=tmp_path, out=tmp_path / "r")
    )
    results = release.lookup(["SOD1 c.14C>T", "SOD1 c.73G>A", "SOD1 p.E25K", "m.3460G>A"])
    assert list(results.acmg_points.fillna(9)) == [-1, 9, -1, 9]
    query = "SELECT gene, count(acmg_points) FROM {} GROUP BY ALL ORDER BY ALL"
    for table in ("predictions", f"'{release.path}/predictions/*/*.parquet'"):
        assert release.sql(query.format(table)).values.tolist() == [
            ["MT-ND1", 0],
            ["SOD1", 153 * 19],
        ]
    thin = trisense.open(
        build(sources=made_up_sources, genes=["PLUS"], model=tmp_path, out=tmp_path / "t")
    )
    assert thin.protein("PLUS").acmg_points.isna().all()


def test_a_model_of_an_unknown_format_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 9}))
    with pytest.raises(trisense.TrisenseError, match=r"format version 9.*format version 1"):
        build(offline=True, model=tmp_path, out=tmp_path / "release")
