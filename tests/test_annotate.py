import gzip
import random
import subprocess

import pytest

from made_up import GENES, MIRROR, SHIFT
from support import run
from trisense import TrisenseError
from trisense.lookup.batch import resolve
from trisense.vcf import streams
from trisense.vcf.annotate import annotate

COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tpatient\n"
HEADER = (
    "##fileformat=VCFv4.2\n##contig=<ID=chr21,length=46709983>\n##contig=<ID=chr17>\n"
    '##contig=<ID=chrM>\n##INFO=<ID=DP,Number=1,Type=Integer,Description="Depth">\n'
    f'##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n{COLUMNS}'
)


def record(chrom, pos, ref, alt, info="DP=9"):
    return f"{chrom}\t{pos}\t.\t{ref}\t{alt}\t50\tPASS\t{info}\tGT\t0/1\n"


RECORDS = [
    record("chr21", 100, "A", "C"),
    record("chr21", 31659783, "C", "T,CA,*"),
    record("chrM", 8528, "T", "C", "."),
    record("chr17", 7675088, "C", "T"),
    record("chr21", 31659784, "C", "T"),
    record("chr21", 31659790, "C", "<NON_REF>"),
]


def annotated(release, tmp_path, text, assembly=None):
    (tmp_path / "in.vcf").write_bytes(text.encode())
    tally = annotate(release.index, tmp_path / "in.vcf", tmp_path / "out.vcf", assembly)
    return (tmp_path / "out.vcf").read_text(), tally


def infos(text):
    rows = [line.split("\t") for line in text.splitlines() if not line.startswith("#")]
    return [
        dict(f.split("=") for f in row[7].split(";") if "=" in f) for row in rows if len(row) > 7
    ]


def test_records_and_fields(small, tmp_path):
    text, tally = annotated(small, tmp_path, HEADER + "".join(RECORDS))
    far, several, overlapping, lacking, silent, block = infos(text)
    result = small.lookup("SOD1 p.A5V").iloc[0]
    assert far == block == {"DP": "9"}
    assert several["TRISENSE_STATUS"] == "ok,unsupported,."
    assert several["TRISENSE_SCORE"] == f"{result.score:g},.,."
    assert several["TRISENSE_LABEL"] == f"{result.label},.,."
    assert several["TRISENSE_CSQ"].startswith("T|ok|SOD1|NM_000454.5|NP_000445.1|A5V|")
    assert (overlapping["TRISENSE_STATUS"], overlapping["TRISENSE_CSQ"].count(",")) == (
        "start_lost",
        1,
    )
    assert lacking["TRISENSE_STATUS"] == "not_in_release"
    assert silent["TRISENSE_CSQ"].endswith("A5A|||||shares_codon")
    assert (tally.records, tally.statuses.total()) == (6, 5)
    assert f"##trisenseRelease={small.manifest['id']}\n" in text
    kept = [line.split("\t") for line in text.splitlines(keepends=True)[-6:]]
    assert [row[:7] + row[8:] for row in kept] == [
        (r := line.split("\t"))[:7] + r[8:] for line in RECORDS
    ]


def test_annotating_again_replaces_the_old_values(small, made_up, tmp_path):
    original = HEADER + "".join(RECORDS)
    first, _ = annotated(small, tmp_path, original)
    assert annotated(small, tmp_path, first)[0] == first
    assert annotated(made_up, tmp_path, first)[0] == annotated(made_up, tmp_path, original)[0]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\nchr", "\n\nchr") + "\n\n",
        lambda text: text.rstrip("\n"),
    ],
)
def test_files_as_people_save_them(small, tmp_path, saved):
    clean = HEADER + "".join(RECORDS)
    assert annotated(small, tmp_path, saved(clean)) == annotated(small, tmp_path, clean)


def test_a_bad_line_is_kept_and_costs_no_other(small, tmp_path):
    bad = ["chr21\t31659783\n", record("chr21", "x", "C", "T"), record("chrUn_1", 5, "A", "C")]
    text, tally = annotated(small, tmp_path, HEADER + "".join(bad) + RECORDS[1])
    assert "".join(bad) in text
    assert infos(text)[-1]["TRISENSE_STATUS"].startswith("ok")
    assert (tally.malformed, tally.first_malformed_line, tally.unplaced) == (2, 8, 1)


@pytest.mark.parametrize("assembly", ["GRCh38", "GRCh37"])
def test_the_scan_misses_nothing_that_a_lookup_finds(made_up, tmp_path, monkeypatch, assembly):
    monkeypatch.setattr(streams, "_BLOCK_BYTES", 5000)
    draw, variants = random.Random(1), []
    for gene in (GENES[name] for name in ("PLUS", "MINUS", "SELENO", "CTGSTART")):
        for pos in range(gene.start - 5, gene.end + 5):
            old = pos - SHIFT if gene.chrom == "1" else MIRROR - pos
            for size in (1, draw.randint(2, 9)):
                chrom = draw.choice([gene.chrom, f"chr{gene.chrom}"])
                variants.append(
                    (chrom, pos if assembly == "GRCh38" else old, "N" * size, draw.choice("ACGT"))
                )
    draw.shuffle(variants)
    text, _ = annotated(
        made_up, tmp_path, COLUMNS + "".join(record(*v) for v in variants), assembly
    )
    marked = 0
    for variant, info in zip(variants, infos(text), strict=True):
        [findings] = resolve(made_up.index, ["{}-{}-{}-{}".format(*variant)], assembly)
        expected = [(f.status, f.protein_variation or "") for f in findings if f.affects]
        entries = [entry.split("|") for entry in info.get("TRISENSE_CSQ", "").split(",") if entry]
        assert [(entry[1], entry[5]) for entry in entries] == expected
        marked += bool(expected)
    assert 1000 < marked < len(variants) - 1000


@pytest.mark.parametrize(
    ("header", "option", "outcome"),
    [
        ("##contig=<ID=1,length=249250621>\n", None, "GRCh37"),
        ("##reference=/ref/human_g1k_v37.fasta\n", None, "GRCh37"),
        ("##reference=hg19.fa\n##contig=<ID=chr1,length=248956422>\n", None, "GRCh38"),
        ("", "hg19", "GRCh37"),
        ("", None, "GRCh38"),
    ],
)
def test_the_assembly(made_up, tmp_path, header, option, outcome):
    assert annotated(made_up, tmp_path, header + COLUMNS, option)[1].assembly == outcome


@pytest.mark.parametrize(
    ("text", "option", "message"),
    [
        (HEADER, "GRCh37", "says GRCh38, but --assembly"),
        (f"##contig=<ID=chr1,length=248387328>\n{COLUMNS}", None, "neither"),
        (COLUMNS, "GRCh37", "no liftover"),
        (
            COLUMNS + "".join(record(21, 31659770 + n, "NA" * 4, "C" * 8) for n in range(30)),
            None,
            "--assembly GRCh37",
        ),
        ("SOD1 A5V\n", None, "no VCF"),
        (COLUMNS.replace("\t", " "), None, "tabs"),
        ("", None, "no #CHROM"),
    ],
    ids=range(7),
)
def test_a_refused_file_leaves_nothing_behind(small, tmp_path, text, option, message):
    with pytest.raises(TrisenseError, match=message):
        annotated(small, tmp_path, text, option)
    assert [path.name for path in tmp_path.iterdir()] == ["in.vcf"]


@pytest.mark.parametrize(
    ("contig", "status"),
    [("", "unsupported"), (",length=16571", "unsupported"), (",length=16569", "ok")],
)
def test_hg19_s_mitochondrion_is_not_the_reference_one(made_up, tmp_path, contig, status):
    text = f"##reference=hg19\n##contig=<ID=chrM{contig}>\n{COLUMNS}" + record(
        "chrM", 3460, "G", "A"
    )
    assert infos(annotated(made_up, tmp_path, text)[0])[0]["TRISENSE_STATUS"] == status


def test_bcf_in_and_bgzf_out_with_bcftools(small, tmp_path, bcftools):
    def tool(*arguments):
        done = subprocess.run([bcftools, *arguments], capture_output=True, text=True, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    filler = "".join(record("chr21", pos, "A", "C") for pos in range(1, 9000))
    (tmp_path / "in.vcf").write_text(HEADER + filler + RECORDS[1])
    tool("view", "-Ob", "-o", "in.bcf", "in.vcf")
    done = run("annotate", "--release", small.path, "in.bcf", "-o", "out.vcf.gz", cwd=tmp_path)
    assert "9,000 records" in done.stderr
    tool("index", "out.vcf.gz")
    kept = tool("view", "-H", "-i", 'TRISENSE_SCORE>=0 && TRISENSE_STATUS="ok"', "out.vcf.gz")
    assert kept.split("\t")[1] == "31659783"
    piped = run(
        "annotate", "--release", small.path, "-", input=tool("view", "--no-version", "in.bcf")
    )
    assert piped.stdout == gzip.decompress((tmp_path / "out.vcf.gz").read_bytes()).decode()


def test_a_cut_file_is_an_error(small, tmp_path):
    whole = streams.bgzf((HEADER + "".join(RECORDS)).encode())
    for cut in (whole[:-20], whole):  # The second lacks only the end-of-file block.
        (tmp_path / "in.vcf.gz").write_bytes(cut)
        with pytest.raises(TrisenseError, match="cut short"):
            annotate(small.index, tmp_path / "in.vcf.gz", tmp_path / "out.vcf", None)
