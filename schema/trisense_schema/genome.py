"""The chromosomes of GRCh37 and GRCh38: names, accessions, lengths and shared regions."""

GRCH37, GRCH38 = "GRCh37", "GRCh38"
MITOCHONDRION = "MT"
MITOCHONDRIAL_ACCESSION = "NC_012920.1"
MITOCHONDRIAL_LENGTH = 16569
CHROMOSOMES = (*map(str, range(1, 23)), "X", "Y", MITOCHONDRION)

# Versions of NC_000001 to NC_000024 in GRCh38. Those of GRCh37 are each one less.
_VERSIONS = (11, 12, 12, 12, 10, 12, 14, 11, 12, 11, 10, 12,
             11, 9, 10, 10, 11, 10, 10, 11, 9, 11, 11, 10)  # fmt: skip

# The chromosome and assembly of each RefSeq accession. Both assemblies share the mitochondrion.
ACCESSIONS = {
    f"NC_{index + 1:06}.{version - age}": (CHROMOSOMES[index], assembly)
    for index, version in enumerate(_VERSIONS)
    for age, assembly in enumerate((GRCH38, GRCH37))
} | {MITOCHONDRIAL_ACCESSION: (MITOCHONDRION, GRCH38)}

_LENGTHS = {
    GRCH37: (249250621, 243199373, 198022430, 191154276, 180915260, 171115067, 159138663, 146364022,
             141213431, 135534747, 135006516, 133851895, 115169878, 107349540, 102531392, 90354753,
             81195210, 78077248, 59128983, 63025520, 48129895, 51304566, 155270560, 59373566),
    GRCH38: (248956422, 242193529, 198295559, 190214555, 181538259, 170805979, 159345973, 145138636,
             138394717, 133797422, 135086622, 133275309, 114364328, 107043718, 101991189, 90338345,
             83257441, 80373285, 58617616, 64444167, 46709983, 50818468, 156040895, 57227415),
}  # fmt: skip
LENGTHS = {
    assembly: dict(zip(CHROMOSOMES, (*lengths, MITOCHONDRIAL_LENGTH), strict=True))
    for assembly, lengths in _LENGTHS.items()
}

# Pseudoautosomal regions: first and last base on Y, and first base on X.
PSEUDOAUTOSOMAL = {
    GRCH37: ((10001, 2649520, 60001), (59034050, 59363566, 154931044)),
    GRCH38: ((10001, 2781479, 10001), (56887903, 57217415, 155701383)),
}

# A locus is one sortable integer: its chromosome's origin plus its 1-based position.
POSITION_BITS = 32
POSITION_MASK = (1 << POSITION_BITS) - 1
ORIGINS = {chrom: (index + 1) << POSITION_BITS for index, chrom in enumerate(CHROMOSOMES)}


def split_locus(locus: int) -> tuple[str, int]:
    return CHROMOSOMES[(locus >> POSITION_BITS) - 1], locus & POSITION_MASK
