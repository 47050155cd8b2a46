"""Turns one protein's alignment into the codes of the mammal, homolog or paralog track."""

from collections.abc import Sequence

import numba
import numpy as np

from trisense_build.profiles import tracks
from trisense_build.sources.alignments import GAP, NO_DATA, Alignment

# The letters of UCSC's assembly names.
_APES = ("panTro", "panPan", "gorGor", "ponAbe", "nomLeu")
_OTHER_PRIMATES = (
    "rheMac", "macFas", "macNem", "papAnu", "papHam", "chlSab", "cerAty", "manLeu", "nasLar",
    "colAng", "rhiRox", "rhiBie", "calJac", "saiBol", "cebCap", "aotNan", "tarSyr", "micMur",
    "proCoq", "eulMac", "eulFla", "otoGar",
)  # fmt: skip
_APE_VOTE = 6  # Against 1 for other primates, in the vote on the ancestral residue.


def mammal_codes(alignment: Alignment) -> np.ndarray:
    rows = alignment.rows
    counts, depth, conservation = _column_statistics(rows)
    votes = _count(rows, np.array([0, *map(_primate_vote, alignment.titles)], np.int32))[:, :GAP]
    levels = np.where(votes > 0, tracks.PRIMATE, (counts[:, :GAP] > 0) * tracks.OTHER_MAMMAL)
    winner = votes.argmax(1)
    replaced = np.flatnonzero(votes.max(1) > np.maximum(_at_query(votes, rows), 1))
    levels[replaced, winner[replaced]] = tracks.ANCESTOR
    measures = [
        _code(depth, tracks.MAMMAL_DEPTH_EDGES, depth),
        _code(counts[:, GAP] / counts[:, :NO_DATA].sum(1), tracks.MAMMAL_GAP_EDGES, depth),
        _code(conservation, tracks.MAMMAL_CONSERVATION_EDGES, depth),
    ]
    return np.vstack([measures, _carriers(levels, rows)])


def homolog_codes(alignment: Alignment) -> np.ndarray:
    rows = alignment.rows
    _, depth, conservation = _column_statistics(rows)
    closest_carrier, farthest_alike = _identities(rows)
    measures = [
        _code(depth, tracks.HOMOLOG_DEPTH_EDGES, depth),
        _code(farthest_alike, tracks.HOMOLOG_REACH_EDGES, depth),
        _code(conservation, tracks.HOMOLOG_CONSERVATION_EDGES, depth),
    ]
    levels = np.digitize(closest_carrier, tracks.CARRIER_IDENTITY_EDGES)
    return np.vstack([measures, _carriers(levels, rows)])


def paralog_codes(alignment: Alignment) -> np.ndarray:
    _, depth, conservation = _column_statistics(alignment.rows)
    return _code(conservation, tracks.PARALOG_CONSERVATION_EDGES, depth)[None]


def _column_statistics(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each letter's count, how many other sequences have a residue, and the query's share."""
    counts = _count(rows, np.ones(len(rows), np.int32))
    depth = counts[:, :GAP].sum(1) - 1
    return counts, depth, _at_query(counts, rows) / (depth + 1)


def _primate_vote(title: str) -> int:
    if title.startswith(_APES):
        return _APE_VOTE
    return int(title.startswith(_OTHER_PRIMATES) or "primate" in title.lower().split())


def _code(measure: np.ndarray, edges: Sequence[float], depth: np.ndarray) -> np.ndarray:
    """Where no other sequence has a residue, nothing is known: that is not conservation."""
    return np.where(depth > 0, np.digitize(measure, edges) + 1, 0).astype(np.uint8)


def _at_query(by_residue: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return by_residue[np.arange(rows.shape[1]), rows[0]]


def _carriers(levels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    levels[np.arange(rows.shape[1]), rows[0]] = 0
    return tracks.pack_carriers(levels.astype(np.uint8))


@numba.njit(cache=True)
def _count(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    counts = np.zeros((rows.shape[1], NO_DATA + 1), np.int32)
    for row in np.flatnonzero(weights):
        for site in range(rows.shape[1]):
            counts[site, rows[row, site]] += weights[row]
    return counts


@numba.njit(cache=True)
def _identities(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Identity to the query of each residue's closest carrier, and of the wild type's farthest."""
    query = rows[0]
    closest = np.zeros((len(query), GAP))
    farthest = np.ones(len(query))
    for row in rows[1:]:
        identity = (row == query).sum() / max((row < GAP).sum(), 1)
        for site, residue in enumerate(row):
            if residue == query[site]:
                farthest[site] = min(farthest[site], identity)
            elif residue < GAP:
                closest[site, residue] = max(closest[site, residue], identity)
    return closest, farthest
