import io
import random
import tarfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import trisense
from made_up import GENES
from support import run
from trisense_build import packaged
from trisense_build.profiles import shards, tracks
from trisense_build.profiles.encode import encode
from trisense_build.profiles.gene_values import PROJECTIONS
from trisense_build.profiles.store import Profiles, layers
from trisense_build.profiles.transfer import matching_residues
from trisense_build.release.build import build
from trisense_build.sources.alignments import parse_a3m
from trisense_build.sources.files import read_fasta
from trisense_build.sources.reference import read_proteins
from trisense_schema.amino_acids import AMINO_ACIDS
from trisense_schema.calls import FULL, THIN, TRANSFERRED

PLUS, MINUS = GENES["PLUS"], GENES["MINUS"]


def peptide(length, seed):
    return "".join(random.Random(seed).choices(AMINO_ACIDS, k=length))


def with_residue(sequence, position, residue):
    return sequence[: position - 1] + residue + sequence[position:]


def a3m(name, query, **rows):
    return "".join(f">{title}\n{row}\n" for title, row in {name: query, **rows}.items())


@pytest.fixture
def evidence(tmp_path):
    folder = tmp_path / "evidence"
    for track in ("mammals", "homologs"):
        (folder / "alignments" / track).mkdir(parents=True)
    query = PLUS.protein
    (folder / "alignments" / "mammals" / "plus.a3m").write_text(
        a3m(
            PLUS.accession,
            query,
            panTro5=with_residue(query, 2, "W")[:-1] + "X",
            rheMac8=with_residue(query, 3, "W")[:-1] + "X",
            mm10=with_residue(query, 4, "Waaa")[:-1] + "-",
        )
    )
    # Another isoform of MINUS, which only transfer can use.
    isoform = MINUS.protein[:40] + peptide(30, 1)
    text = a3m("MINUS", isoform, fish=with_residue(isoform, 5, "W")).encode()
    with tarfile.open(folder / "alignments" / "homologs" / "all.a3m.tar.gz", "w:gz") as archive:
        member = tarfile.TarInfo("minus.a3m")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))
    pd.DataFrame({"protein": [PLUS.accession], "dssp": ["-HE?" * 15]}).to_parquet(
        folder / "secondary_structure.parquet"
    )
    pd.DataFrame(
        {
            "protein": PLUS.accession,
            "start": [2, 3, 50],
            "end": [3, 3, 99],
            "kind": ["pfam", "active_site", "pfam"],
        }
    ).to_parquet(folder / "regions.parquet")
    columns = [column for signs in PROJECTIONS.values() for column in signs]
    genes = pd.DataFrame(np.random.default_rng(0).random((1000, len(columns))), columns=columns)
    genes.assign(gene=["PLUS", *map(str, range(999))]).to_parquet(folder / "genes.parquet")
    return folder


def test_users_own_evidence_reaches_a_release(evidence, made_up_sources, made_up, home):
    encode(evidence, made_up_sources, home / "profiles", language_model=None, workers=1)
    release = trisense.open(build(sources=made_up_sources))
    sites = release.sql("FROM sites WHERE gene = 'PLUS' ORDER BY position").fillna(
        {"ancestral_aa": ""}
    )
    assert list(sites.seen_in_mammals[:5]) == ["", "W", "W", "W", ""]
    assert list(sites.seen_in_primates[:5]) == ["", "W", "W", "", ""]
    assert list(sites.ancestral_aa[:4]) == ["", "W", "", ""]
    assert list(sites.mammal_conservation[:2]) == ["100%", "65-81%"]
    assert list(sites.secondary_structure[:4].fillna("")) == ["coil", "helix", "strand", ""]
    assert list(sites.position[sites.in_domain]) == [2, 3]
    assert list(sites.evidence) == ["full"] * 59 + ["thin"]  # No species has the last residue.
    transferred = release.sql("FROM sites WHERE gene = 'MINUS' ORDER BY position")
    assert list(transferred.evidence[:40]) == ["transferred"] * 40
    assert set(transferred.evidence[43:]) == {"thin"}
    assert transferred.seen_in_homologs[4] == "W"
    assert not release.protein("PLUS").score.equals(made_up.protein("PLUS").score)


def test_shards_are_added_only_for_what_changed(evidence, made_up_sources, tmp_path):
    def files():
        encode(evidence, made_up_sources, tmp_path / "out", language_model=None, workers=1)
        return {path: path.read_bytes() for path in (tmp_path / "out").rglob("0*")}

    first = files()
    assert files() == first
    (evidence / "alignments" / "mammals" / "plus.a3m").write_text(
        a3m("x", PLUS.protein, mm10=PLUS.protein)
    )
    third = files()
    assert third.items() > first.items()
    assert len(third) == len(first) + 1
    codes = Profiles([tmp_path / "out"]).exact(tracks.MAMMALS, PLUS.protein)
    assert not tracks.carrier_columns(codes).any()


def test_the_command_names_a_bad_alignment(evidence, tmp_path):
    (evidence / "alignments" / "mammals" / "bad.a3m").write_text(a3m("x", "MKV", short="MK"))
    done = run("encode", "--sources", evidence, "--offline", "--out", tmp_path / "out", fails=True)
    assert "bad.a3m" in done.stderr
    assert "short has 2 columns" in done.stderr


def test_a3m_as_hh_suite_writes_it():
    alignment = parse_a3m(io.StringIO("#A3M#\n>ss_pred\nCCH\n>q one\nMK\nU\n\n>hit\nM-..aaB\n"))
    assert (alignment.name, alignment.query, alignment.titles) == ("q", "MKU", ["hit"])
    assert alignment.rows.tolist() == [[10, 8, 1], [10, 20, 21]]


@pytest.mark.parametrize("track", tracks.TRACKS, ids=lambda track: track.name)
def test_a_shard_gives_back_what_went_in(tmp_path, track):
    sequences = [peptide(length, length) for length in (1, 50, 700)]
    held = {shards.sequence_key(sequence): sequence for sequence in sequences}
    codes = {
        s: np.random.default_rng(len(s)).integers(0, 7, (len(track.columns), len(s)), np.uint8)
        for s in sequences
    }
    shards.add_shard(tmp_path, track, codes, dict(list(held.items())[::2]))
    [path] = shards.shard_paths(tmp_path, track.name)
    for key, read in shards.read_shard(path, track, held).items():
        np.testing.assert_array_equal(read, codes[held[key]])


@pytest.mark.parametrize("size", [60, 12_000], ids=["usual", "titin"])
def test_transfer_follows_shared_exons_and_skips_the_others(size):
    first, second, third = (peptide(size, seed) for seed in range(3))
    target = with_residue(first, 30, "U") + peptide(40, 3) + second + third
    donor = peptide(25, 4) + first + peptide(50, 5) + second + peptide(30, 6) + third
    here, there = matching_residues(target, donor)
    assert all(target[a] == donor[b] for a, b in zip(here, there, strict=True))
    assert len(here) >= 3 * size - 1
    assert not set(here) & {29, *range(size + 3, size + 37)}
    assert there[-1] == len(donor) - 1


def test_unrelated_sequences_share_nothing():
    for length in (1, 14, 500):
        assert len(matching_residues(peptide(length, 1), peptide(400, 2))[0]) == 0


def test_a_changed_protein_takes_the_packaged_codes():
    [sod1] = [
        protein for protein in read_proteins(packaged.STARTER).proteins if protein.gene == "SOD1"
    ]
    longer = replace(sod1, sequence="WWWWW" + with_residue(sod1.sequence, 50, "W"))
    batch = Profiles(layers(None)).batch([sod1, longer])
    exact, moved = np.split(batch.evidence, [154])
    assert set(exact) == {FULL}
    assert list(np.flatnonzero(moved == THIN)) == [0, 1, 2, 3, 4, 54]
    for codes in batch.codes.values():
        np.testing.assert_array_equal(
            codes[:, 154:][:, moved == TRANSFERRED], np.delete(codes[:, :154], 49, 1)
        )


def test_the_package_holds_no_sequence_beyond_the_starter_s():
    held = set(pd.read_parquet(packaged.PROFILES / "sequences").sequence)
    starter = {
        sequence for path in packaged.STARTER.rglob("*.faa.*") for _, sequence in read_fasta(path)
    }
    assert len(held) > 17_000
    assert held <= starter
