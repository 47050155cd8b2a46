"""Every name by which people may call a protein, as look-ups need them.

Keys are in capitals. A number is a transcript's place in the release's list of transcripts.
"""

from collections import defaultdict
from collections.abc import Mapping

from trisense_build.release.catalogue import NONCODING, genes_outside_mane
from trisense_build.sources import mane
from trisense_build.sources.files import read_tsv
from trisense_build.sources.reference import Reference, digest
from trisense_schema.transcript import MANE_SELECT


def name_tables(reference: Reference) -> dict[str, Mapping[str, object]]:
    accessions, genes = {}, defaultdict(list)
    listed = sorted(enumerate(reference.transcripts), key=lambda e: e[1].mane_status != MANE_SELECT)
    for number, t in listed:
        for name in (
            t.refseq_transcript,
            t.refseq_protein,
            t.ensembl_transcript,
            t.ensembl_protein,
        ):
            if name:
                accessions[name.partition(".")[0]] = number
        for name in (t.gene.upper(), t.hgnc_id):
            if name:
                genes[name].append(number)

    outside = genes_outside_mane(reference)
    outside |= {t.hgnc_id: NONCODING for t in reference.noncoding if t.hgnc_id}
    without_protein, aliases, other_transcripts = {}, defaultdict(list), {}
    for gene in reference.hgnc:
        if gene.hgnc_id in genes:  # HGNC may have renamed it since MANE's release.
            genes.setdefault(gene.symbol.upper(), genes[gene.hgnc_id])
        else:
            reason = outside.get(gene.hgnc_id, "it encodes no protein")
            without_protein[gene.symbol.upper()] = without_protein[gene.hgnc_id] = reason
        for alias in sorted({name.upper() for name in (*gene.previous_symbols, *gene.aliases)}):
            aliases[alias].append(gene.symbol)
        other_transcripts.update(dict.fromkeys(gene.refseq_accessions, gene.symbol))
    for t in reference.noncoding:
        without_protein[t.gene.upper()] = NONCODING
        for name in (t.refseq_transcript, t.ensembl_transcript):
            other_transcripts[(name or "").partition(".")[0]] = t.gene

    changed_cds: dict[str, int] = {}  # The last version of an accession that had another CDS.
    if path := reference.files.get("replaced"):
        for old, current, cds_changed in mane.read_replaced_transcripts(path):
            (stem, _, version), current_stem = old.partition("."), current.partition(".")[0]
            if current_stem in accessions:
                other_transcripts[stem] = reference.transcripts[accessions[current_stem]].gene
            if cds_changed and stem == current_stem:
                changed_cds[stem] = max(changed_cds.get(stem, 0), int(version))
    return {
        "accessions": accessions,
        "genes": genes,
        "aliases": aliases,
        "genes_without_protein": without_protein,
        "other_transcripts": {k: v for k, v in other_transcripts.items() if k not in accessions},
        "changed_cds": changed_cds,
        "uniprot": _uniprot(reference, genes),
    }


def _uniprot(
    reference: Reference, genes: dict[str, list[int]]
) -> dict[str, tuple[list[int], list[int]]]:
    """For each accession: its genes' transcripts, and those among them with its very sequence."""
    related: dict[str, list[int]] = defaultdict(list)
    for gene in reference.hgnc:
        for accession in gene.uniprot_ids:
            related[accession] += genes.get(gene.hgnc_id, [])
    digests = {}
    for row in read_tsv(reference.files["uniprot"], ("accession", "gene", "sequence_md5")):
        digests[row["accession"]] = row["sequence_md5"]
        related[row["accession"]] = related[row["accession"]] or genes.get(row["gene"].upper(), [])
    return {
        accession: (
            numbers,
            [
                n
                for n in numbers
                if digest(reference.transcripts[n].sequence) == digests.get(accession)
            ],
        )
        for accession, numbers in related.items()
        if numbers
    }
