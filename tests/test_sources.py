import pytest

from made_up import GENES
from trisense import TrisenseError
from trisense_build.sources import mane
from trisense_build.sources.chain import read_chain
from trisense_build.sources.clinvar import read_clinvar
from trisense_build.sources.reference import add_nucleotides, read_proteins
from trisense_schema.amino_acids import THREE_LETTERS

CLINVAR_HEADER = (
    "#AlleleID\tType\tName\tClinicalSignificance\tOriginSimple\tAssembly\tChromosome\t"
    "ReviewStatus\tPositionVCF\tReferenceAlleleVCF\tAlternateAlleleVCF\n"
)
ONE_STAR = "criteria provided, single submitter"


def clinvar_row(
    name,
    significance,
    review=ONE_STAR,
    origin="germline",
    assembly="GRCh38",
    place="1\t{}\t1\tA\tC",
):
    fields = (name, significance, origin, assembly, place.format(review))
    return "\t".join(["1", "single nucleotide variant", *fields]) + "\n"


def test_clinvar_labels(made_up_sources, tmp_path):
    gene = GENES["PLUS"]

    def name(position, ref=None, alt="Trp"):
        ref = ref or THREE_LETTERS[gene.protein[position - 1]]
        return f"{gene.transcript}(PLUS):c.1A>C (p.{ref}{position}{alt})"

    rows = [
        clinvar_row(name(2), "Pathogenic; risk factor"),
        clinvar_row(name(2), "Benign", assembly="GRCh37"),
        clinvar_row(name(3), "Uncertain significance"),
        clinvar_row(name(3), "Likely benign", "reviewed by expert panel"),
        clinvar_row(name(4), "Pathogenic", "practice guideline"),
        clinvar_row(name(4), "Benign"),
        clinvar_row(name(5), "Pathogenic"),
        clinvar_row(name(5), "Uncertain significance"),
        clinvar_row(name(6), "Pathogenic", origin="somatic"),
        clinvar_row(name(7), "Conflicting classifications of pathogenicity"),
        clinvar_row(name(8, ref="Sec"), "Pathogenic"),
        clinvar_row(name(9, alt="Ter"), "Pathogenic"),
        clinvar_row(name(1), "Pathogenic"),
        clinvar_row('an "unclosed quote and more"" ', "Pathogenic"),
        clinvar_row("m.14484T>C", "Pathogenic", place="MT\t{}\t14484\tT\tC"),
    ]
    (tmp_path / "variant_summary.txt").write_text(CLINVAR_HEADER + "".join(rows))
    labels = read_clinvar(tmp_path / "variant_summary.txt", read_proteins(made_up_sources).proteins)
    assert labels[["position", "alt_aa", "label", "stars"]].values.tolist() == [
        [2, "W", "P", 1],
        [3, "W", "B", 3],
        [64, "V", "P", 1],
    ]


def test_a_chain_in_the_wrong_direction_is_refused(tmp_path):
    (tmp_path / "chain").write_text("chain 1 chr1 248956422 + 0 9 chr1 249250621 + 0 9 1\n9\n")
    with pytest.raises(TrisenseError, match="GRCh37 to GRCh38"):
        read_chain(tmp_path / "chain")


def test_the_real_clinvar_excerpt(shared):
    proteins = read_proteins(shared / "sources").proteins
    labels = read_clinvar(shared / "samples" / "variant_summary_real_2026-06.txt", proteins)
    assert labels[["position", "alt_aa", "label", "stars"]].values.tolist() == [
        [1046, "R", "V", 0],
        [430, "S", "P", 1],
    ]


def test_the_real_summary_excerpt(shared):
    by_gene = {
        t.gene: t
        for t in mane.read_summary(shared / "samples" / "MANE.GRCh38.v1.5.summary.excerpt.txt")
    }
    assert (by_gene["TP53"].chrom, by_gene["TP53"].strand) == ("17", -1)
    assert by_gene["SHANK3"].chrom == "NW_015148969.2"
    assert (by_gene["RMRP"].refseq_protein, by_gene["TARP"].hgnc_id) == ("", None)


def test_real_rna_with_its_untranslated_regions(shared, tmp_path):
    for path in (shared / "sources" / "mane").glob("MANE*"):
        if "rna" not in path.name:
            (tmp_path / path.name).symlink_to(path)
    (tmp_path / "real.refseq_rna.fna").symlink_to(
        shared / "samples" / "MANE.GRCh38.v1.4.refseq_rna.excerpt.fna"
    )
    reference = read_proteins(tmp_path)
    add_nucleotides(reference)
    assert {t.gene for t in reference.proteins if t.coding_sequence and t.chrom != "MT"} == {
        "A2M",
        "NAT2",
        "ACADM",
    }


def test_the_real_gff_of_chromosome_22(shared):
    reference = read_proteins(shared / "sources")
    mane.add_gene_models(
        shared / "samples" / "MANE.refseq_genomic.chr22.gff.gz", reference.transcripts
    )
    placed = [t for t in reference.proteins if t.chrom == "22" and t.exon_starts]
    fitting = [t for t in placed if t.coding_offsets[-1] == 3 * len(t.sequence) + 3]
    assert len(fitting) > 0.98 * len(placed) > 380
    [selenoprotein] = [t for t in placed if t.gene == "TXNRD2"]
    assert selenoprotein.genomic_position(3 * 523 - 2) == 19877113  # Its transl_except.
