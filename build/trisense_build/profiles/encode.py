"""`trisense encode`: adds to a folder of profiles whatever the sources say and it does not."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from trisense_build.locks import exclusive
from trisense_build.parallel import progress, run_tasks, say
from trisense_build.profiles import annotations, conservation, shards, tracks
from trisense_build.profiles.gene_values import project_genes
from trisense_build.profiles.language_track import add_language_track
from trisense_build.profiles.store import Profiles, layers
from trisense_build.profiles.tracks import Track
from trisense_build.sources.alignments import read_alignments
from trisense_build.sources.files import find, read_fasta
from trisense_build.sources.reference import read_proteins
from trisense_schema.amino_acids import RESIDUES
from trisense_schema.errors import TrisenseError

_ALIGNMENT_CODES = {
    tracks.MAMMALS: conservation.mammal_codes,
    tracks.HOMOLOGS: conservation.homolog_codes,
    tracks.PARALOGS: conservation.paralog_codes,
}
_TABLE_CODES = {
    tracks.STRUCTURE: ("secondary_structure.parquet", annotations.structure_codes),
    tracks.REGIONS: ("regions.parquet", annotations.region_codes),
}


@dataclass
class Catalogue:
    """The sequences that may get profiles, in genome order, so that a build reads few shards."""

    genes: dict[str, list[str]]  # by sequence
    sequences: dict[str, str]  # by accession
    gene_by_name: dict[str, str]  # by accession or symbol


def encode(
    sources: Path, reference: Path, out: Path, *, language_model: str | None, workers: int
) -> None:
    """`reference` holds MANE, and `sources` the evidence; they are often the same folder."""
    catalogue = read_catalogue(sources, reference)
    out.mkdir(parents=True, exist_ok=True)
    if not shards.exists(out) and any(out.glob("[!.]*")):
        raise TrisenseError(f"{out} holds other files; name an empty folder or one of profiles")
    with exclusive(out / ".encode.lock", f"Another encode is writing to {out}"):
        shards.create(out)
        _add_evidence(sources, out, catalogue, workers)
        if language_model:
            add_language_track(out, catalogue.genes, language_model, workers)


def read_catalogue(sources: Path, reference_folder: Path) -> Catalogue:
    reference = read_proteins(reference_folder)
    entries = [(t.gene, t.refseq_protein, t.sequence) for t in reference.proteins]
    if path := find(sources, "other_isoforms.faa"):
        for title, sequence in read_fasta(path):
            named = re.search(r"\bGN=(\S+)", title)
            if named and sequence and not sequence.strip(RESIDUES):
                entries.append((named[1], title.split()[0], sequence))
            else:
                say(f"Skipped {title!r} in {path.name}: it needs GN=SYMBOL and standard residues.")
    place = {transcript.gene: index for index, transcript in enumerate(reference.transcripts)}
    catalogue = Catalogue({}, {}, {gene: gene for gene in place})
    for gene, accession, sequence in sorted(entries, key=lambda e: place.get(e[0], len(place))):
        catalogue.genes.setdefault(sequence, []).append(gene)
        catalogue.sequences[accession] = sequence
        catalogue.gene_by_name[accession] = gene
    return catalogue


def _add_evidence(sources: Path, out: Path, catalogue: Catalogue, workers: int) -> None:
    found: dict[Track, dict[str, np.ndarray]] = {}
    tasks = [(track, sources / "alignments" / track.name) for track in _ALIGNMENT_CODES]
    tasks = [(track, folder) for track, folder in tasks if folder.is_dir()]
    with progress("Reading alignments", len(tasks)) as advance:
        for track, encoded in run_tasks(_encode_alignments, tasks, workers):
            found[track] = dict(_of_known_genes(track, encoded, catalogue))
            advance(1)
    for track, (name, read_codes) in _TABLE_CODES.items():
        if path := find(sources, name):
            found[track] = dict(read_codes(path, catalogue.sequences))

    known = Profiles(layers(out))
    changed = {track: _changed(track, codes, catalogue, known) for track, codes in found.items()}
    in_use = {
        sequence: genes
        for sequence, genes in catalogue.genes.items()
        if any(sequence in codes for codes in changed.values())
    }
    own = Profiles([out])
    own.add_sequences(in_use)
    for track, codes in changed.items():
        sequences = list(codes)
        for part in shards.in_shards(sequences):
            own.add_shard(track, {sequence: codes[sequence] for sequence in sequences[part]})
        say(f"{track.name}: {len(found[track]):,} proteins, {len(codes):,} of them new or changed")
    if path := find(sources, "genes.parquet"):
        genes = project_genes(path)
        if any(known.gene_values.get(gene) != rest for gene, *rest in genes.itertuples(False)):
            shards.add_table(out, "genes", pa.Table.from_pandas(genes, preserve_index=False))


def _encode_alignments(task: tuple[Track, Path]) -> tuple[Track, list[tuple[str, str, np.ndarray]]]:
    track, folder = task
    encode_one = _ALIGNMENT_CODES[track]
    return track, [(a.name, a.query, encode_one(a)) for a in read_alignments(folder)]


def _of_known_genes(
    track: Track, encoded: list[tuple[str, str, np.ndarray]], catalogue: Catalogue
) -> Iterator[tuple[str, np.ndarray]]:
    """A query that is not in the reference is kept under its gene, as a donor for transfer."""
    for name, query, codes in encoded:
        if query not in catalogue.genes and name in catalogue.gene_by_name:
            catalogue.genes[query] = [catalogue.gene_by_name[name]]
        if query in catalogue.genes:
            yield query, codes
        else:
            say(f"Skipped {name} in {track.name}: the reference has neither its sequence nor name.")


def _changed(
    track: Track, codes: Mapping[str, np.ndarray], catalogue: Catalogue, known: Profiles
) -> dict[str, np.ndarray]:
    return {
        sequence: codes[sequence]
        for sequence in catalogue.genes
        if sequence in codes
        and ((old := known.exact(track, sequence)) is None or (old != codes[sequence]).any())
    }
