"""Matches the residues of two sequences of one gene, so that codes can pass between them."""

from functools import lru_cache
from itertools import takewhile

import numpy as np
from Bio.Align import PairwiseAligner

_ANCHOR = 24
_MOST_CELLS = 4_000_000  # Larger alignments are split first: titin's would take gigabytes.
_WINDOW, _LEAST_IDENTICAL = 15, 13


@lru_cache(maxsize=512)
def matching_residues(target: str, donor: str) -> tuple[np.ndarray, np.ndarray]:
    """Places in `target` and in `donor` that align, are identical, and lie in a matching stretch.

    The stretch keeps out chance matches between alternative exons or reading frames.
    """
    target_letters, donor_letters = (np.frombuffer(s.encode(), np.uint8) for s in (target, donor))
    partner = np.full(len(target), -1)
    for target_start, donor_start, length in _blocks(target, donor, 0, 0):
        partner[target_start : target_start + length] = range(donor_start, donor_start + length)
    identical = (partner >= 0) & (target_letters == donor_letters[partner])
    # A jump in the donor counts against a stretch as a mismatch does.
    continuing = identical & (np.diff(partner, prepend=partner[0] - 1) == 1)
    window = np.ones(min(_WINDOW, len(target)), int)
    matching = np.convolve(continuing, window, "valid") >= _LEAST_IDENTICAL
    kept = np.flatnonzero(identical & (np.convolve(matching, window) > 0))
    return kept, partner[kept]


def _blocks(target: str, donor: str, at_target: int, at_donor: int) -> list[tuple[int, int, int]]:
    """The ungapped blocks of a global alignment: both starts, and the length."""
    if not target or not donor:
        return []
    if shared := sum(takewhile(bool, map(str.__eq__, target, donor))):
        rest = _blocks(target[shared:], donor[shared:], at_target + shared, at_donor + shared)
        return [(at_target, at_donor, shared), *rest]
    if len(target) * len(donor) > _MOST_CELLS and (anchor := _unique_anchor(target, donor)):
        cut, donor_cut = anchor
        left = _blocks(target[:cut], donor[:donor_cut], at_target, at_donor)
        right = _blocks(target[cut:], donor[donor_cut:], at_target + cut, at_donor + donor_cut)
        return left + right
    # Isoforms differ by whole exons, so a long gap costs little more than a short one.
    aligner = PairwiseAligner(
        match_score=2, mismatch_score=-1, open_gap_score=-6, extend_gap_score=-0.05
    )
    in_target, in_donor = aligner.align(target, donor)[0].aligned
    return [
        (at_target + start, at_donor + donor_start, stop - start)
        for (start, stop), (donor_start, _) in zip(in_target, in_donor, strict=True)
    ]


def _unique_anchor(target: str, donor: str) -> tuple[int, int] | None:
    """A word near the middle of `target` that each sequence has exactly once."""
    starts = range(_ANCHOR, len(target) - _ANCHOR, _ANCHOR)
    for start in sorted(starts, key=lambda start: abs(2 * start - len(target))):
        word = target[start : start + _ANCHOR]
        if all(0 <= text.find(word) == text.rfind(word) for text in (target, donor)):
            return start, donor.find(word)
    return None
