from importlib.util import find_spec

import numpy as np
import pytest

import trisense
from made_up import GENES, write_reference
from trisense_build import packaged
from trisense_build.profiles import language_track, shards
from trisense_build.profiles.codebook import UNITS_PER_NAT, Codebook
from trisense_build.profiles.encode import encode
from trisense_build.profiles.store import Profiles, layers
from trisense_build.profiles.tracks import LANGUAGE_MODEL, wild_types
from trisense_build.release.build import build
from trisense_build.sources.reference import read_proteins
from trisense_schema.calls import FULL, THIN

MODEL = "facebook/esm2_t6_8M_UR50D"
pytestmark = pytest.mark.skipif(
    not find_spec("transformers"), reason="the lm extra is not installed"
)


@pytest.fixture(scope="module")
def sequences():
    return {protein.gene: protein.sequence for protein in read_proteins(packaged.STARTER).proteins}


@pytest.fixture(scope="module")
def exact():
    from trisense_build.language_model.esm import Esm

    return Esm(MODEL, precision="float32")


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


@pytest.mark.parametrize("bfloat16", [True, False])
def test_int8_agrees_with_float32(exact, sequences, bfloat16):
    from trisense_build.language_model import int8
    from trisense_build.language_model.esm import Esm

    quick = Esm(MODEL, precision="int8")
    attentions = [module for module in quick._model.modules() if isinstance(module, int8.Attention)]
    assert len(attentions) == 6
    for attention in attentions:
        attention.has_bfloat16 = bfloat16
    for gene in ("TTR", "OTC", "TXNRD2"):
        for ours, theirs in zip(
            quick.read(sequences[gene]), exact.read(sequences[gene]), strict=True
        ):
            assert 0.98 < correlation(ours, theirs) < 1


def test_windows_cover_each_residue_once():
    from trisense_build.language_model.esm import CUT_MARGIN, WINDOW, windows

    for length in (1, 191, 1022, 1023, 1852, 1853, 2683, 35_991):
        total = np.zeros(length)
        for window, weights in windows(length):
            assert len(weights) <= WINDOW
            assert window.start == 0 or not weights[:CUT_MARGIN].any()
            assert window.stop == length or not weights[-CUT_MARGIN:].any()
            assert np.abs(np.diff(weights)).max(initial=0) < 0.01
            total[window] += weights
        np.testing.assert_allclose(total, 1, atol=1e-6)


def test_a_long_protein_has_no_seam(exact, sequences, monkeypatch):
    from trisense_build.language_model import esm

    sequence = sequences["APP"]
    in_one = exact.read(sequence).log_probabilities
    monkeypatch.setattr(esm, "WINDOW", 500)
    [(first, _), (second, _)] = esm.windows(len(sequence))
    error = np.abs(exact.read(sequence).log_probabilities - in_one).mean(1)
    for cut in (second.start, first.stop):
        assert error[cut - 3 : cut + 3].max() < np.quantile(error, 0.99)


def test_the_codebook_keeps_the_ratios_of_unseen_proteins(exact, sequences, tmp_path):
    short = [sequence for sequence in sequences.values() if len(sequence) < 250][::25]
    Codebook.fit(MODEL, ((sequence, exact.read(sequence)) for sequence in short)).save(
        tmp_path / "c"
    )
    codebook, sequence = Codebook.load(tmp_path / "c"), sequences["OTC"]
    reading, wild = exact.read(sequence), wild_types(sequence)
    codes = codebook.encode(sequence, reading)
    ratios = reading.log_probabilities - reading.log_probabilities[np.arange(len(wild)), wild, None]
    assert codes[0].min() > 0
    assert (
        np.abs(codebook.decode(wild, codes)[:, :20] / UNITS_PER_NAT - ratios).mean()
        < 0.3 * ratios.std()
    )


def test_another_model_is_recorded_resumes_and_needs_its_own_predictor(
    made_up_sources, tmp_path, monkeypatch
):
    monkeypatch.setattr(language_track, "_SHARD_RESIDUES", 1500)

    def encoded():
        encode(made_up_sources, made_up_sources, tmp_path / "p", language_model=MODEL, workers=1)
        return {
            path: path.read_bytes()
            for path in shards.shard_paths(tmp_path / "p", LANGUAGE_MODEL.name)
        }

    first = encoded()
    assert len(first) == 3
    max(first).unlink()
    assert encoded() == first
    profiles = Profiles(layers(tmp_path / "p"))
    assert profiles.language_model.startswith(MODEL)
    assert profiles.has(LANGUAGE_MODEL, GENES["PLUS"].protein)
    with pytest.raises(trisense.TrisenseError, match="Train a model on these profiles"):
        build(sources=made_up_sources, profiles=tmp_path / "p", out=tmp_path / "release")
    with pytest.raises(trisense.TrisenseError, match="another language model"):
        encode(made_up_sources, made_up_sources, tmp_path / "p", language_model="x/y", workers=1)


def test_encode_fills_in_only_what_the_packaged_profiles_lack(
    made_up_sources, tmp_path, monkeypatch
):
    older = write_reference(tmp_path / "older", [GENES["PLUS"]])
    encode(older, older, tmp_path / "packaged", language_model=MODEL, workers=1)
    monkeypatch.setattr(packaged, "PROFILES", tmp_path / "packaged")
    proteins = read_proteins(made_up_sources).proteins
    assert (Profiles(layers(None)).batch(proteins).evidence == THIN).sum() == 8 * 60

    encode(made_up_sources, made_up_sources, tmp_path / "own", language_model=MODEL, workers=2)
    [shard] = shards.shard_paths(tmp_path / "own", LANGUAGE_MODEL.name)
    assert len(shards.read_keys(shard)) == 8
    assert set(Profiles(layers(tmp_path / "own")).batch(proteins).evidence) == {FULL}
