"""The release of ../shared/sources, against its known answers."""

import subprocess

import pandas as pd
from sklearn.metrics import roc_auc_score

from support import only, run
from trisense.lookup.old_numbering import OFFSETS
from trisense_build import packaged
from trisense_build.profiles.encode import read_catalogue
from trisense_build.profiles.store import Profiles
from trisense_build.profiles.tracks import LANGUAGE_MODEL

# A much-cited variant's residue in the old numbering, for each gene that has one.
OLD_NAMES = """ACADM:K304 ALB:R218 ALDH2:E487 ALDOB:A149 ALPL:E174 APOA1:R173 APOB:R3500 APOE:C112
B2M:D76 BCHE:D70 C3:R80 CHRNE:P121 CST3:L68 F2:R553 F5:R506 F7:R353 F8:R2150 F9:R338 F10:G222
F11:F283 F12:T309 F13A1:V34 FGA:R16 FGB:R14 FGG:R275 GBA1:N370 GH1:R183 GP1BA:G233 HBA1:H58
HBA2:H58 HBB:E6 HBD:G16 HBG2:H63 INSR:R1174 ITGB3:L33 LCAT:T123 LDLR:W66 LPL:N291 LYZ:I56
PLG:A601 PROC:R147 PROS1:K155 SERPINA1:E342 SERPINC1:A384 SERPING1:R444 SOD1:A4 TG:C1245
TPI1:E104 TTR:V30"""


def test_counts_and_sizes(whole):
    counts, files = whole.manifest["counts"], whole.manifest["files"]
    [[residues, selenocysteines]] = whole.sql(
        "SELECT count(*), count_if(ref_aa = 'U') FROM sites"
    ).values
    assert counts["proteins"] == 18_804
    assert (
        whole.sql("SELECT count(*) FROM predictions").iloc[0, 0] == 19 * residues + selenocysteines
    )
    assert len(whole.sql("FROM excluded WHERE refseq_protein IS NOT NULL")) == 19_367 - 18_791
    assert counts["residues_full"] == residues
    assert files["trisense.duckdb"]["bytes"] < 1.5e9
    assert sum(file["bytes"] for name, file in files.items() if name.endswith(".parquet")) < 1.5e9
    assert whole.manifest["reference"]["stand_in"]


def test_the_language_model_covers_every_source_protein(shared):
    sequences = read_catalogue(shared / "sources", shared / "sources").genes
    profiles = Profiles([packaged.PROFILES])
    assert all(profiles.has(LANGUAGE_MODEL, sequence) for sequence in sequences)
    files = [
        packaged.PROFILES / "codebook.npz",
        *(packaged.PROFILES / LANGUAGE_MODEL.name).iterdir(),
    ]
    assert sum(path.stat().st_size for path in files) <= 2.5 * sum(map(len, sequences))


def test_accuracy(whole, shared):
    rows = whole.sql(
        """SELECT b.gene, b.label = 'P' AS pathogenic, score
        FROM read_parquet(?) b JOIN predictions USING (refseq_protein, position, ref_aa, alt_aa)
        WHERE score IS NOT NULL""",
        [str(shared / "benchmarks" / "alphamissense.parquet")],
    )
    assert len(rows) > 73_000
    assert roc_auc_score(rows.pathogenic, rows.score) >= 0.935
    genes = [g for _, g in rows.groupby("gene") if 5 <= g.pathogenic.sum() <= len(g) - 5]
    assert sum(roc_auc_score(g.pathogenic, g.score) for g in genes) / len(genes) >= 0.92


def test_rank_scores_are_the_shares_below(whole):
    by_score = whole.sql(
        "SELECT rank_score, count(*) n FROM predictions WHERE score NOTNULL "
        "GROUP BY score, rank_score ORDER BY score"
    )
    assert (
        (by_score.n.cumsum() - by_score.n) / by_score.n.sum() - by_score.rank_score
    ).abs().max() < 0.003


def test_a_small_build_agrees_with_the_whole(whole, small):
    pd.testing.assert_frame_equal(whole.protein("SOD1"), small.protein("SOD1"))


def test_notation_cases(whole, shared):
    for case in pd.read_csv(shared / "benchmarks" / "notation_cases.csv").to_dict("records"):
        stated = pd.Series(case).dropna()
        assert (whole.lookup(case["input"])[stated.index] == stated).all(axis=1).any(), case


def test_clinvar_names_and_positions_on_both_assemblies(whole, shared):
    truth = pd.read_csv(shared / "benchmarks" / "hgvs_truth.tsv", sep="\t", dtype=str)
    alleles = "-" + truth.ref + "-" + truth.alt
    for lines, assembly in (
        (truth.name, None),
        (truth.chrom + "-" + truth.pos + alleles, None),
        (truth.chrom + "-" + truth.pos37 + alleles, "GRCh37"),
    ):
        known = truth.assign(input=lines).dropna(subset="input")
        found = known.merge(
            whole.lookup(known.input, assembly=assembly), "left", ["input", "refseq_protein"]
        )
        assert len(known) >= 996
        assert list(found.protein_variation) == list(known.protein_change)


def test_any_snv_agrees_in_its_three_forms(whole):
    snvs = whole.sql("FROM snvs WHERE hash(pos, alt) % 2000 = 0 AND chrom != 'MT'")
    assert len(snvs) > 30_000
    flip = str.maketrans("ACGT", "TGCA")
    minus = snvs.refseq_protein.isin(whole.sql("FROM proteins WHERE strand = '-'").refseq_protein)
    change = snvs.ref + ">" + snvs.alt
    protein_change = snvs.ref_aa + snvs.position.astype(str) + snvs.alt_aa
    answers = []
    for lines in (
        "chr" + snvs.chrom + ":g." + snvs.pos.astype(str) + change,
        snvs.refseq_transcript
        + ":c."
        + snvs.cds_position.astype(str)
        + change.mask(minus, change.str.translate(flip)),
        snvs.refseq_protein + ":p." + protein_change,
    ):
        found = (
            snvs[["refseq_protein"]].assign(input=lines).merge(whole.lookup(lines.unique()), "left")
        )
        assert list(found.protein_variation) == list(protein_change)
        answers.append(found[["status", "score"]])
    assert answers[0].equals(answers[1])
    assert answers[0].equals(answers[2])


def test_factor_v_leiden_on_grch37(whole):
    result = only(whole.lookup("1-169519049-T-C", assembly="GRCh37"))
    assert result.status == "reference_mismatch"
    assert "1-169549811-C-T" in result.comments


def test_a_uniprot_sequence_that_is_not_mane_s_is_refused(whole):
    result = only(whole.lookup("Q14524 E1784K"))
    assert result.status == "unknown_reference"
    assert "NP_000326.2" in result.comments


def test_every_old_numbering_leads_to_its_well_known_residue(whole):
    old = dict(name.split(":") for name in OLD_NAMES.split())
    assert old.keys() == OFFSETS.keys()
    for gene, residue in old.items():
        result = whole.lookup(f"{gene} {residue}Y").iloc[0]
        assert result.status in ("ambiguous", "reference_mismatch")
        assert f"{int(residue[1:]) + OFFSETS[gene]}Tyr" in result.comments


def test_the_exome(whole, shared, bcftools, tmp_path):
    def viewed(*arguments):
        done = subprocess.run(
            [bcftools, *map(str, arguments)], capture_output=True, text=True, check=True
        )
        assert done.stderr == ""
        return done.stdout

    exome, out = shared / "samples" / "Pfeiffer_exome_GRCh37.vcf.gz", tmp_path / "out.vcf.gz"
    assert "GRCh37" in run("annotate", "--release", whole.path, exome, "-o", out).stderr
    added = ",".join(
        f"INFO/TRISENSE_{name}" for name in ("STATUS", "SCORE", "LABEL", "POINTS", "CSQ")
    )
    viewed("annotate", "-x", added, "-o", tmp_path / "stripped.vcf", out)
    assert viewed("view", "-H", tmp_path / "stripped.vcf") == viewed("view", "-H", exome)
    assert viewed("view", "-H", "-i", 'TRISENSE_STATUS="ok"', out).count("\n") > 2500
    assert (
        "--assembly"
        in run(
            "annotate", "--release", whole.path, exome, "--assembly", "GRCh38", fails=True
        ).stderr
    )


def test_every_gene_symbol_reads_as_a_name(whole):
    proteins = whole.sql("FROM proteins WHERE mane_status IS DISTINCT FROM 'MANE Plus Clinical'")
    for separator in (" ", ":p."):
        results = whole.lookup(proteins.gene + separator + proteins.sequence.str[9] + "10Ter")
        answered = results[results.status.isin(["stop_gained", "ambiguous"])]
        assert set(answered.gene) == set(proteins.gene)
