import json
import resource
import shutil
import subprocess
import sys

import pandas as pd
import psutil
import pytest

import trisense
from made_up import GENES, Gene, write_reference
from support import command, run, wait_until
from trisense_build import packaged
from trisense_build.folders import Draft
from trisense_build.release.build import build
from trisense_build.release.verify import problems
from trisense_build.sources.reference import read_proteins
from trisense_schema.storage import checksum, current_release


def content(release):
    files = trisense.open(release).manifest["files"]
    return {name: file for name, file in files.items() if name != "trisense.duckdb"}


def test_releases_are_sound(small, made_up):
    assert "sound" in run("verify", "--release", small.path).stdout
    assert list(problems(made_up.path)) == []


def test_every_transcript_is_a_protein_or_excluded(made_up):
    proteins = made_up.sql("FROM proteins").set_index("gene")
    reasons = made_up.sql("FROM excluded").set_index("gene").reason
    assert set(proteins.index[proteins.chrom != "MT"]) == set(GENES) - {"ABSENT"}
    assert (proteins.chrom == "MT").sum() == 13
    assert list(proteins.index[~proteins.nucleotide_lookups]) == ["WRONG"]
    assert "codon 10" in proteins.no_nucleotides_reason["WRONG"]
    assert "protein sequence" in reasons["ABSENT"]
    assert "non-coding" in reasons["RMRP"]
    assert "assembled chromosomes" in reasons["BAGE"]
    assert len(made_up.protein("SELENO")) == 60 * 19 + 1


def test_a_protein_without_evidence_is_uncertain(made_up):
    rows = made_up.protein("PLUS", start=2)
    assert (set(rows.evidence), set(rows.label)) == ({"thin"}, {"V"})


def test_the_manifest_says_what_the_reference_lacks(small, made_up):
    assert small.manifest["reference"]["stand_in"]
    assert "the liftover from GRCh37" in small.manifest["reference"]["lacks"]
    assert not made_up.manifest["reference"]["stand_in"]
    assert made_up.manifest["reference"]["lacks"][0] == "1 of MANE's proteins"


@pytest.fixture(scope="module")
def medium(tmp_path_factory):
    """The arguments of a build big enough for two workers, and its result with one."""
    genes = [
        p.gene for p in read_proteins(packaged.STARTER).proteins if p.chrom in ("21", "Y", "MT")
    ]
    arguments = ["build", "--offline", "--genes", ",".join(genes)]
    out = tmp_path_factory.mktemp("medium") / "release"
    run(*arguments, "--workers", 1, "--out", out)
    return arguments, out


def test_a_gene_scores_alike_in_any_build(small, medium):
    pd.testing.assert_frame_equal(small.protein("APP"), trisense.open(medium[1]).protein("APP"))


def test_a_killed_build_spares_the_earlier_release_and_resumes(made_up, medium, tmp_path):
    arguments, expected = medium
    out = shutil.copytree(made_up.path, tmp_path / "release")
    line = [*arguments, "--workers", 2, "--out", out, "--force"]
    process = subprocess.Popen(command(*line), stderr=subprocess.DEVNULL)
    wait_until(lambda: list(tmp_path.glob(".release.partial/*/work/done-*")), process)
    workers = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    assert len(workers) >= 2
    wait_until(lambda: all(is_gone(worker) for worker in workers), None, 30)
    assert content(out) == content(made_up.path)
    assert list(problems(out)) == []

    receipt = min(tmp_path.glob(".release.partial/*/work/done-*"))
    [finished] = tmp_path.glob(f".release.partial/*/predictions/*/part-{receipt.stem[5:]}.parquet")
    written = finished.stat().st_mtime_ns
    run(*line)
    assert next(out.rglob(finished.name)).stat().st_mtime_ns == written
    assert content(out) == content(expected)
    assert list(problems(out)) == []


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("room", [100_000, 1_500_000], ids=["early", "in the database"])
def test_a_build_out_of_room_spares_the_earlier_release(made_up, made_up_sources, tmp_path, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    out = shutil.copytree(made_up.path, tmp_path / "release")
    before = checksum(out / "manifest.json")
    line = ["build", "--sources", made_up_sources, "--genes", "PLUS", "--out", out, "--force"]
    assert "too large" in run(*line, preexec_fn=limit, fails=True).stderr
    assert checksum(out / "manifest.json") == before
    assert list(problems(out)) == []


def test_a_folder_is_replaced_only_if_it_is_a_release_and_only_when_asked(
    made_up, made_up_sources, tmp_path
):
    with pytest.raises(trisense.TrisenseError, match="--force"):
        build(sources=made_up_sources, out=made_up.path)
    (tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(trisense.TrisenseError, match="other files"):
        build(sources=made_up_sources, out=tmp_path, force=True)
    assert (tmp_path / "thesis.txt").exists()


def test_two_builds_cannot_write_one_folder(made_up_sources, tmp_path):
    with Draft(tmp_path / "release", "manifest.json", force=False):
        done = run("build", "--sources", made_up_sources, "--out", tmp_path / "release", fails=True)
    assert "Another run" in done.stderr


def test_a_poorer_release_does_not_displace_a_fuller_one_unasked(home, made_up_sources):
    assert "trisense build" in run("lookup", "SOD1 A5V", fails=True).stderr
    poorer = build(sources=made_up_sources, genes=["plus"])
    assert current_release() == poorer
    fuller = build(sources=made_up_sources)
    assert build(sources=made_up_sources, genes=["PLUS"]) == poorer
    assert trisense.open().path == fuller
    build(sources=made_up_sources, genes=["PLUS"], make_current=True)
    assert current_release() == poorer


def test_an_unknown_format_is_refused_with_both_versions(made_up, tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps(made_up.manifest | {"format_version": 77}))
    for line in (["lookup", "SOD1 A5V"], ["sql", "SELECT 1"], ["verify"]):
        message = run(*line, "--release", tmp_path, fails=True).stderr
        assert "format version 77" in message
        assert "format version 1." in message


def test_damage_is_named(made_up, tmp_path):
    out = shutil.copytree(made_up.path, tmp_path / "release")
    (out / "index" / "calls.u32").write_bytes(b"cut")
    (out / "genes.parquet").unlink()
    assert sorted(problem.split()[0] for problem in problems(out)) == [
        "genes.parquet",
        "index/calls.u32",
    ]
    with pytest.raises(trisense.TrisenseError, match="cut short"):
        trisense.open(out)


def test_verify_finds_predictions_that_break_their_definitions(made_up, tmp_path):
    out = shutil.copytree(made_up.path, tmp_path / "release")
    [path] = out.glob("predictions/chrom=1/*")
    pd.read_parquet(path).assign(label="B", p_vus=0.95).to_parquet(path)
    manifest = json.loads((out / "manifest.json").read_text())
    manifest["files"][path.relative_to(out).as_posix()]["sha256"] = checksum(path)
    (out / "manifest.json").write_text(json.dumps(manifest))
    found = " ".join(problems(out))
    for fault in ("sum to 1", "likeliest", "thin evidence", "different predictions"):
        assert fault in found


def test_bad_sources_are_named(tmp_path):
    def refusal(**options):
        with pytest.raises(trisense.TrisenseError) as error:
            build(out=tmp_path / "out", **options)
        return str(error.value)

    assert "does not exist" in refusal(sources=tmp_path / "nowhere")
    assert "summary" in refusal(sources=tmp_path)
    folder = write_reference(tmp_path / "sources", [Gene("ONE", 1, "1", 1000)])
    assert "NOSUCH" in refusal(sources=folder, genes=["ONE", "nosuch"])
    [rna] = folder.glob("*rna*")
    rna.write_bytes(rna.read_bytes()[:-10])
    assert rna.name in refusal(sources=folder)


def test_a_lookup_imports_none_of_the_builder(small):
    script = (
        "import sys, trisense, trisense_cli.main, trisense.vcf.annotate, trisense.web.app;"
        f"trisense.open({str(small.path)!r}).lookup_columns(['SOD1 c.14C>T']); print(*sys.modules)"
    )
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "trisense.lookup.batch" in modules
    assert not modules & {"trisense_build", "numba", "lightgbm", "Bio", "torch", "pandas", "duckdb"}
