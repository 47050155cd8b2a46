"""Profiles in, features out: the one path for both training and building.

Every feature is a byte, computed in integers so that no machine or batch size changes it. Where a
track has no data its features are 0, a value that data never gives to the measures that matter.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from trisense_build.model import chemistry
from trisense_build.model.windows import helix_face_mean, window_mean
from trisense_build.profiles import tracks
from trisense_build.profiles.codebook import COMPONENTS, UNITS_PER_NAT
from trisense_build.profiles.gene_values import PROJECTIONS
from trisense_build.profiles.store import Batch
from trisense_build.profiles.tracks import Track
from trisense_schema.amino_acids import AMINO_ACIDS
from trisense_schema.errors import TrisenseError

_WHOLE_PROTEIN = 1 << 30
_SMOOTHED_COMPONENTS = 6

# A feature of a site has one value per residue; that of a substitution has 20.
Named = Iterator[tuple[str, np.ndarray]]


@dataclass
class Features:
    names: list[str]  # Of the site features, and then the substitution features.
    of_sites: np.ndarray  # features x sites
    of_substitutions: np.ndarray  # features x sites x 20

    def rows(self, sites: np.ndarray, alts: np.ndarray) -> np.ndarray:
        """The chosen substitutions x all features."""
        return np.vstack([self.of_sites[:, sites], self.of_substitutions[:, sites, alts]]).T

    def select(self, names: list[str]) -> "Features":
        """The features of a model that was trained when there were fewer."""
        if names == self.names:
            return self
        if unknown := set(names) - set(self.names):
            raise TrisenseError(f"The model needs the feature {min(unknown)}; upgrade Trisense")
        places = np.array([self.names.index(name) for name in names]) - len(self.of_sites)
        return Features(
            names, self.of_sites[places[places < 0]], self.of_substitutions[places[places >= 0]]
        )

    def at(self, sites: np.ndarray) -> "Features":
        return Features(
            self.names, self.of_sites.take(sites, 1), self.of_substitutions.take(sites, 1)
        )


def compute_features(batch: Batch) -> Features:
    named = [
        *_chemistry(batch),
        *_context(batch),
        *_alignment(batch, tracks.MAMMALS),
        *_alignment(batch, tracks.HOMOLOGS),
        *_conservation("paralogs", batch.codes[tracks.PARALOGS][0], batch.bounds, 80),
        *_language_model(batch),
    ]
    of_sites = {name: values for name, values in named if values.ndim == 1}
    of_substitutions = {name: values for name, values in named if values.ndim == 2}
    return Features(
        [*of_sites, *of_substitutions],
        np.stack(list(of_sites.values())),
        np.stack(list(of_substitutions.values())),
    )


def _byte(values: np.ndarray) -> np.ndarray:
    return np.clip(values, 1, 255).astype(np.uint8)


_PROPERTIES = {
    "hydropathy": _byte(chemistry.HYDROPATHY + 64),
    "volume": _byte(chemistry.VOLUME // 2),
    "charge": _byte(chemistry.CHARGE + 2),
    "helix_cost": _byte(chemistry.HELIX_COST + 1),
    "shape": _byte(chemistry.BRANCHED_OR_AROMATIC + 2),
}


def _chemistry(batch: Batch) -> Named:
    wild = batch.wild
    yield "blosum62", _byte(chemistry.blosum62() + 8).take(wild, 0)
    for name, values in _PROPERTIES.items():
        yield f"ref_{name}", values.take(wild)
        yield f"alt_{name}", np.broadcast_to(values, (len(wild), 20))
        if name != "shape":
            yield f"{name}_change", _byte(128 + values.astype(int) - values[:, None]).take(wild, 0)
    for letter in "CG":
        is_letter = 1 + (wild == AMINO_ACIDS.index(letter)).astype(np.uint8)
        yield f"{letter}_nearby", window_mean(is_letter, batch.bounds, 15, 120)
    for reach in (3, 10):
        hydropathy = _PROPERTIES["hydropathy"].take(wild)
        yield f"hydropathy_{reach}", window_mean(hydropathy, batch.bounds, reach, 2)


def _context(batch: Batch) -> Named:
    bounds = batch.bounds
    lengths = np.diff(bounds)
    # A square root is rounded alike on every machine; a logarithm is not.
    yield "length", _byte(2 * np.sqrt(lengths)).repeat(lengths)
    position = np.arange(bounds[-1]) - bounds[:-1].repeat(lengths)
    yield "from_start", _byte(position + 1)
    yield "from_end", _byte(lengths.repeat(lengths) - position)
    for name, values in zip(PROJECTIONS, batch.gene_values, strict=True):
        yield name, values.repeat(lengths)

    structure = batch.codes[tracks.STRUCTURE][0]
    yield "secondary_structure", structure
    for kind, reach in (("coil", 2), ("coil", 7), ("coil", 30), ("helix", 7), ("strand", 7)):
        present = np.minimum(structure, 1) + (structure == tracks.SECONDARY_STRUCTURES.index(kind))
        yield f"{kind}_{reach}", window_mean(present, bounds, reach, 120)

    regions = batch.codes[tracks.REGIONS]
    annotated = tracks.REGIONS.column(regions, "annotated")
    for name in ("domain", "disorder", "topology", "site"):
        yield name, annotated + tracks.REGIONS.column(regions, name)
    for name, reach in (
        ("domain", 50),
        ("disorder", 50),
        ("site", 5),
        ("topology", _WHOLE_PROTEIN),
    ):
        codes = annotated + tracks.REGIONS.column(regions, name)
        yield f"{name}_nearby", window_mean(codes, bounds, reach, 40)


def _conservation(name: str, codes: np.ndarray, bounds: np.ndarray, scale: int) -> Named:
    yield f"{name}_conservation", codes
    for reach in (1, 4, 15):
        yield f"{name}_conservation_{reach}", window_mean(codes, bounds, reach, scale)
    yield f"{name}_conservation_face", helix_face_mean(codes, bounds, scale)
    whole = window_mean(codes, bounds, _WHOLE_PROTEIN, scale)
    yield f"{name}_conservation_protein", whole
    yield (
        f"{name}_conservation_excess",
        _byte(128 + (codes * np.int16(scale) - whole) // 2) * (codes > 0),
    )


@cache
def _carrier_tables() -> dict[str, np.ndarray]:
    """For each byte of each carrier column, what its carriers say about the 20 new residues."""
    levels = tracks.carrier_levels().astype(int)[..., None]  # column x byte x carried x 1
    seen = levels > 0
    similarity = chemistry.blosum62() + 8
    tables = {
        "level": levels[..., 0],
        "similarity": np.where(seen, similarity, 0).max(2),
        "close_similarity": np.where(levels > 1, similarity, 0).max(2),
        "summed_similarity": (seen * (similarity - 4)).sum(2),
        "count": seen.sum(2),
    }
    for name in ("hydropathy", "volume"):
        values = _PROPERTIES[name][:, None]
        tables[f"most_{name}"] = np.where(seen, values, 0).max(2)
        tables[f"least_{name}"] = np.where(seen, values, 255).min(2)
    return {name: table.astype(np.uint8) for name, table in tables.items()}


def _alignment(batch: Batch, track: Track) -> Named:
    codes, wild, prefix = batch.codes[track], batch.wild, track.name
    depth, extra, conservation = codes[:3]
    yield f"{prefix}_depth", depth
    yield f"{prefix}_{track.columns[1]}", extra
    yield f"{prefix}_{track.columns[1]}_5", window_mean(extra, batch.bounds, 5, 60)
    yield from _conservation(prefix, conservation, batch.bounds, 40)

    known = np.minimum(depth, 1)[:, None]
    carriers = tracks.carrier_columns(codes).astype(np.intp)

    def over_carriers(combine: np.ufunc, table: str, of_wild_type: np.ndarray) -> np.ndarray:
        result = of_wild_type.take(wild, 0)
        for by_byte, column in zip(_carrier_tables()[table], carriers, strict=True):
            combine(result, by_byte.take(column, 0), out=result)
        return result

    similarity = _byte(chemistry.blosum62() + 8)
    count = over_carriers(np.add, "count", np.ones((20, 1), np.uint8))
    yield f"{prefix}_residues_seen", (count * known)[:, 0]
    yield f"{prefix}_carrier", over_carriers(np.add, "level", np.ones((20, 20), np.uint8)) * known
    for name in ("similarity", "close_similarity"):
        yield f"{prefix}_{name}", over_carriers(np.maximum, name, similarity) * known
    summed = over_carriers(np.add, "summed_similarity", similarity - np.uint8(4))
    mean = summed * (np.uint16(4096) // count) >> 8
    yield f"{prefix}_mean_similarity", mean.astype(np.uint8) * known
    for name in ("hydropathy", "volume"):
        values = _PROPERTIES[name]
        for end, combine in (("most", np.maximum), ("least", np.minimum)):
            limit = over_carriers(combine, f"{end}_{name}", values[:, None])
            yield f"{prefix}_{name}_past_{end}", (values + np.uint8(128) - limit) * known


def _language_model(batch: Batch) -> Named:
    codes, bounds = batch.codes[tracks.LANGUAGE_MODEL], batch.bounds
    if batch.codebook is None:
        return
    known = np.minimum(codes[0], 1)
    vectors = batch.codebook.decode(batch.wild, codes)
    ratios, components = vectors[:, :20].copy(), vectors[:, 20:].T.copy()
    by_residue = ratios.T.copy()
    mean = by_residue.sum(0, dtype=np.int16) // 20
    constraint = _byte(24 - mean) * known
    yield "lm_ratio", _byte(216 + ratios) * known[:, None]
    yield "lm_ratio_past_mean", _byte(128 + ratios - mean[:, None]) * known[:, None]
    yield from _conservation("lm", constraint, bounds, 1)

    # Probabilities in 4,096ths of the likeliest residue's.
    weight_of = np.rint(4096 * np.exp(-np.arange(256) / UNITS_PER_NAT)).astype(np.int32)
    best = by_residue.max(0)
    weights = weight_of.take(np.minimum(best - by_residue, 255))
    total = weights.sum(0)
    yield "lm_best_ratio", _byte(1 + best) * known
    yield "lm_spread", _byte((total - 4096) // 128 + 1) * known
    for name in ("hydropathy", "volume"):
        values = _PROPERTIES[name]
        expected = _byte((weights * values[:, None]).sum(0) // total)
        yield f"lm_expected_{name}", expected * known
        yield f"lm_{name}_change", (values + np.uint8(128) - expected[:, None]) * known[:, None]
    for letter in "PDL":
        tolerance = by_residue[AMINO_ACIDS.index(letter)] - mean
        yield f"lm_tolerates_{letter}", _byte(128 + tolerance) * known
    for index in range(COMPONENTS):
        component = _byte(128 + components[index]) * known
        yield f"lm_component_{index + 1}", component
        if index < _SMOOTHED_COMPONENTS:
            yield f"lm_component_{index + 1}_nearby", window_mean(component, bounds, 10, 1)
