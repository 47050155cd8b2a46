import csv
import gzip
import io
import json

import openpyxl
import pypdf
import pytest

from support import run
from trisense import TrisenseError
from trisense.files.variant_files import read_variants

EXPECTED = ["A5V", "V50M"]
FILES = {
    "list": "SOD1 p.A5V\nTTR p.V50M\n",
    "list with blanks and comments": "# my case\n\n SOD1 p.A5V \r\n\r\nTTR p.V50M",
    "list with commas": "NP_000445.1,A5V\nchr18:31,592,974 G>A\n",
    "list with a header": "Variant\nSOD1 p.A5V\nTTR p.V50M\n",
    "one column": "sample,variant,note\n1,SOD1 p.A5V,x\n2,TTR p.V50M,y\n",
    "unknown header": "Probe;Befund\nA;SOD1 p.A5V\nB;TTR p.V50M\n",
    "no header": "A\t21-31659783-C-T\tx\nB\t18-31592974-G-A\ty\n",
    "title": "Results of 2026,,\n,,\nID,HGVS,Zygosity\n1,SOD1 c.14C>T,het\n,,\n"
    "2,TTR c.148G>A,het\n",
    "genomic": "Chr\tStart\tEnd\tRef\tAlt\n21\t31659783\t31659783\tC\tT\n"
    "18\t31592974\t31592974\tG\tA\n",
    "genomic, reordered": "ALT; REF; POS; #CHROM\nt; c; 31.659.783; chr21\n"
    "a; g; 31592974,0; chr18\n",
    "genomic, no header": "x,21,31659783,C,T,0.5\ny,18,31592974,G,A,0.1\n",
    "both assemblies": "chrom,pos37,pos,ref,alt\n21,1,31659783,C,T\n18,2,31592974,G,A\n",
    "lab report": "Gene,Transcript,cDNA change,Protein change\n"
    'SOD1,NM_000454.5,c.14C>T,"p.(Ala5Val)"\n'
    "TTR,,c.148G>A,NA\n",
    "gene and change": "GENE|Variant\nSOD1|p.A5V\nTTR|p.V50M\n",
    "residues": "refseq_protein,position,ref_aa,alt_aa\nNP_000445.1,5,A,V\nNP_000362.1,50,V,M\n",
    "rs numbers beside": "name,variant\nrs1,SOD1 p.A5V\nrs2,TTR p.V50M\n",
    "two notations": "id,genomic,hgvs\n1,21-31659783-C-T,SOD1 c.14C>T\n"
    "2,18-31592974-G-A,TTR c.148G>A\n",
    "positions of unknown assembly": "chr,pos,ref,alt,gene,cDNA\n21,33032096,C,T,SOD1,c.14C>T\n"
    "18,29172937,G,A,TTR,c.148G>A\n",
    "a note of two lines": 'variant,note\nSOD1 p.A5V,"one\ntwo"\nTTR p.V50M,x\n',
    "an unclosed quote": 'variant,note\nSOD1 p.A5V,"one\nTTR p.V50M,x\n',
    "vcf": "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\n21\t31659783\t.\tC\tT\n"
    "18\t31592974\t.\tG\tA\n",
}


def changes(release, path, column=None):
    lines, assembly, _ = read_variants(path, column, None)
    return list(release.lookup_columns(lines, assembly)["protein_variation"])


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(small, tmp_path, name, encoding):
    (tmp_path / "in").write_bytes(FILES[name].encode(encoding))
    assert changes(small, tmp_path / "in") == EXPECTED


def test_gzip(small, tmp_path):
    (tmp_path / "in").write_bytes(gzip.compress(FILES["vcf"].encode()))
    assert changes(small, tmp_path / "in") == EXPECTED


def test_a_workbook_of_several_sheets(small, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Case notes"])
    for rows in (
        [["Title"], [], ["Chr", "Pos", "Ref", "Alt"], [21, 31659783, "C", "T"]],
        [["TTR p.V50M"]],
    ):
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "in.xlsx")
    assert changes(small, tmp_path / "in.xlsx") == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "SOD1 p.A5V\nnon\0sense\nTTR p.V50M\n",
        "id,variant\n1,SOD1 p.A5V\n2,\n3,TTR p.V50M\n",
        "chrom,pos,ref,alt\n21,31659783,C,T\n21,x\n18,31592974,G,A\n",
    ],
)
def test_a_bad_line_keeps_its_row_and_costs_no_other(small, tmp_path, text):
    (tmp_path / "in").write_text(text)
    assert changes(small, tmp_path / "in") == ["A5V", None, "V50M"]


def test_no_line_of_a_mixed_list_is_taken_for_a_header_or_split(tmp_path):
    lines = [
        "TP53 524G>A",
        "SOD1 p.A5V",
        "x",
        "17\t7675088\trs1\tC\tT",
        "17:7,675,088 C>T",
        "TTR p.V50M, SOD1 p.A5V",
    ]
    for header in ([], ["Title", "variant"]):
        (tmp_path / "in").write_text("\n".join(header + lines[len(header) // 2 :]))
        assert read_variants(tmp_path / "in", None, None).lines == lines[len(header) // 2 :]


def test_a_column_may_name_the_assembly(tmp_path):
    for text in (
        "chr,pos (hg19),ref,alt\n1,5,A,C\n",
        "chr,pos,ref,alt,build\n1,5,A,C,37\n",
        "Variants,\nHGVS,build\n1:5:A:C,37\n",
    ):
        (tmp_path / "in").write_text(text)
        assert read_variants(tmp_path / "in", None, None).lines == ["1:5:A:C (GRCh37)"]


def test_two_columns_of_variants_must_be_told_apart(small, tmp_path):
    (tmp_path / "in").write_text("id,variant,Second allele\n1,SOD1 p.A5V,TTR p.V50M\n")
    with pytest.raises(TrisenseError, match="--column"):
        changes(small, tmp_path / "in")
    assert changes(small, tmp_path / "in", "second allele") == ["V50M"]
    with pytest.raises(TrisenseError, match="third"):
        changes(small, tmp_path / "in", "third")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n\n", "no variants"),
        (bytes(range(64)) * 99, "neither text"),
        (b"chrom,ref,alt\n21,C,T\n", "chrom, pos, ref and alt"),
        (b"PK\x03\x04 not a workbook", "cannot be read"),
        (gzip.compress(b"SOD1 p.A5V\n" * 100)[:-12], "cut short"),
        (b"x\n" * 5_100_000, "up to"),
    ],
    ids=range(6),
)
def test_unreadable_files_name_the_cause(tmp_path, content, message):
    (tmp_path / "in").write_bytes(content)
    with pytest.raises(TrisenseError, match=message):
        read_variants(tmp_path / "in", None, None)


def test_the_formats_agree(small):
    def output(format_):
        return run(
            "lookup", "--release", small.path, "--format", format_, input=FILES["list"]
        ).stdout

    as_json = json.loads(output("json"))
    assert [row["score"] for row in as_json] == list(small.lookup(FILES["list"].splitlines()).score)
    as_text = [{key: "" if v is None else str(v) for key, v in row.items()} for row in as_json]
    assert list(csv.DictReader(io.StringIO(output("csv")))) == as_text
    assert list(csv.DictReader(io.StringIO(output("tsv")), delimiter="\t")) == as_text
    table = output("table")
    assert "predicted" in table
    assert "not clinical classifications" in table


def test_users_text_stays_text(small):
    lines = ["=1+1", " @SUM(A1)", "\x1b[2J", "\udcff"]
    written = run("lookup", "--release", small.path, "--format", "csv", *lines).stdout
    assert [row["input"] for row in csv.DictReader(io.StringIO(written))][:2] == [
        "'=1+1",
        "' @SUM(A1)",
    ]
    assert "\x1b" not in run("lookup", "--release", small.path, *lines).stdout


def test_the_pdf_report(small, tmp_path):
    lines = [f"TP53 p.R175{alt}" for alt in "ACDEFGHIKLMNPQSTVWY"] * 2 + [
        "**<b>\u75c5{nb}",
        "TTR T60A",
    ]
    run("lookup", "--release", small.path, "-o", tmp_path / "case.pdf", *lines)
    pages = [page.extract_text() for page in pypdf.PdfReader(tmp_path / "case.pdf").pages]
    assert len(pages) > 1
    for page in pages:
        assert small.manifest["id"] in page
        assert "not clinical classifications" in page
    text = "\n".join(pages)
    assert text.count("NP_000537.3") == 38
    for expected in ("predicted pathogenic", "p.Thr80Ala", "**<b>", "no medical device"):
        assert expected in text


def test_a_failed_run_spares_the_old_output_and_a_good_one_its_privacy(small, tmp_path):
    out = tmp_path / "out.csv"
    out.write_text("earlier")
    out.chmod(0o600)
    run("sql", "--release", small.path, "-o", out, "SELECT error('no')", fails=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
    run("lookup", "--release", small.path, "-o", out, "SOD1 p.A5V")
    assert out.read_text().startswith("input,status")
    assert out.stat().st_mode & 0o777 == 0o600
