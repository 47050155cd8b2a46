"""Times `annotate` against bcftools and vcfanno. Usage: annotation.py RELEASE EXOME_GRCH37 WORK

Needs bcftools, vcfanno and tabix. WORK keeps the peers' table of scores between runs.
"""

import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
from measure import TRISENSE, best_of

import trisense
from trisense_schema.amino_acids import reverse_complement
from trisense_schema.cores import all_cores
from trisense_schema.genome import GRCH38, LENGTHS, MITOCHONDRION, ORIGINS, split_locus

_GENOME_RECORDS, _CODING_RECORDS = 4_000_000, 30_000
_NUCLEAR = [chrom for chrom in ORIGINS if chrom != MITOCHONDRION]
_Record = tuple[int, str, str]  # Its locus, REF and ALT.


def write_table(release: trisense.Release, work: Path) -> Path:
    """The highest score of each missense SNV, as an indexed table."""
    table = work / f"{release.manifest['id']}.tsv.gz"
    if not Path(f"{table}.tbi").exists():
        plain = table.with_suffix("")
        query = """SELECT chrom AS "#chrom", pos, ref, alt, max(score) AS score
            FROM snvs JOIN predictions USING (refseq_protein, position, alt_aa)
            WHERE consequence = 'missense' GROUP BY ALL ORDER BY ALL"""
        with release.connect() as database:
            database.execute(f"COPY ({query}) TO '{plain}' (DELIMITER '\t', QUOTE '')").fetchall()
        subprocess.run(["bgzip", "-f", "-@", str(all_cores()), plain], check=True)
        subprocess.run(["tabix", "-s1", "-b2", "-e2", table], check=True)
    return table


def lifted_exome(release: trisense.Release, exome: Path) -> tuple[list[str], list[str]]:
    """The peers have no liftover, so all three get the exome on GRCh38."""
    header, records, liftover = [], [], release.index.liftover
    with gzip.open(exome, "rt") as lines:
        for line in lines:
            if line.startswith("#"):
                header += [line] * (not line.startswith(("##contig", "##reference")))
                continue
            chrom, pos, name, ref, alt, rest = line.split("\t", 5)
            locus = ORIGINS.get(chrom, 0) + int(pos)
            if liftover and (lifted := liftover.lift(locus, locus + len(ref) - 1)):
                ref, alt = (reverse_complement(a) if lifted[1] else a for a in (ref, alt))
                fields = (*map(str, split_locus(lifted[0])), name, ref, alt, rest)
                records.append((lifted[0], "\t".join(fields)))
    contigs = [f"##contig=<ID={chrom},length={LENGTHS[GRCH38][chrom]}>\n" for chrom in _NUCLEAR]
    return [*header[:-1], *contigs, header[-1]], [line for _, line in sorted(records)]


def genome(release: trisense.Release, exome_records: list[str]) -> list[str]:
    """As many coding SNVs as a person has, among random others, with the exome's other columns."""
    coding = release.sql(f"SELECT chrom, pos, ref, alt FROM snvs USING SAMPLE {_CODING_RECORDS}")
    records: list[_Record] = [
        (ORIGINS[chrom] + pos, ref, alt)
        for chrom, pos, ref, alt in coding.values
        if chrom in _NUCLEAR
    ]
    share = _GENOME_RECORDS / sum(LENGTHS[GRCH38].values())
    for chrom in _NUCLEAR:
        length = LENGTHS[GRCH38][chrom]
        loci = ORIGINS[chrom] + np.random.default_rng().integers(1, length, int(length * share))
        start, stop = release.index.affected.item_ranges(loci, loci)
        records += [(locus, "A", "G") for locus in loci[start == stop].tolist()]
    tails = [record.split("\t", 5)[5] for record in exome_records]
    return [
        "{}\t{}\t.\t{}\t{}\t{}".format(*split_locus(locus), ref, alt, tails[number % len(tails)])
        for number, (locus, ref, alt) in enumerate(sorted(records))
    ]


def scores(vcf: Path, tag: str, condition: str) -> dict[str, float]:
    query = f"%CHROM-%POS-%REF-%ALT %{tag}\n"
    command = ["bcftools", "query", "-i", f"N_ALT=1 && {condition}", "-f", query, str(vcf)]
    lines = subprocess.check_output(command, text=True).splitlines()
    return {variant: float(score) for variant, score in map(str.split, lines)}


def compare(release: trisense.Release, table: Path, vcf: Path, runs: int) -> None:
    work, cores = vcf.parent, all_cores()
    (header := work / "header.txt").write_text('##INFO=<ID=S,Number=1,Type=Float,Description="">\n')
    (config := work / "vcfanno.toml").write_text(
        f'[[annotation]]\nfile="{table}"\ncolumns=[5]\nops=["max"]\nnames=["S"]\n'
    )
    ours, by_bcftools, by_vcfanno = (work / f"{name}.out.vcf" for name in "tbv")
    bcftools = ("bcftools", "annotate", "-a", table, "-h", header, "-c", "CHROM,POS,REF,ALT,S")
    costs = {
        "trisense": best_of(
            runs, *TRISENSE, "annotate", "--release", release.path, vcf, "-o", ours
        ),
        "bcftools": best_of(runs, *bcftools, "--threads", cores, "-o", by_bcftools, vcf),
        "vcfanno": best_of(
            1, "sh", "-c", f"vcfanno -p {cores} '{config}' '{vcf}' > '{by_vcfanno}'"
        ),
    }
    ratio = min(costs["bcftools"], costs["vcfanno"]).seconds / costs["trisense"].seconds
    print(f"{vcf.name}: {'; '.join(f'{n} {cost}' for n, cost in costs.items())}; ratio {ratio:.1f}")
    expected = scores(ours, "TRISENSE_SCORE", 'TRISENSE_STATUS="ok"')
    for peer, output in (("bcftools", by_bcftools), ("vcfanno", by_vcfanno)):
        theirs = scores(output, "S", "S>=0")
        same = sum(theirs.get(variant) == score for variant, score in expected.items())
        print(
            f"  {same:,} of {len(expected):,} scores equal those of {peer}, of its {len(theirs):,}"
        )


def main(path: Path, exome: Path, work: Path) -> None:
    release = trisense.open(path)
    work.mkdir(exist_ok=True)
    table = write_table(release, work.resolve())
    header, records = lifted_exome(release, exome)
    for name, lines, runs in (("exome", records, 3), ("genome", genome(release, records), 2)):
        with (vcf := work / f"{name}.vcf").open("w") as file:
            file.writelines(header + lines)
        compare(release, table, vcf, runs)
    as_it_is = ("annotate", "--release", path, exome, "-o", work / "exome.vcf.gz")
    print(f"{exome.name}, with liftover and bgzip: {best_of(3, *TRISENSE, *as_it_is)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
