"""Summaries of a code over a residue's neighbours, which never reach into another protein."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True)
def window_mean(codes: np.ndarray, bounds: np.ndarray, reach: int, scale: int) -> np.ndarray:
    """`scale` times the mean of the non-zero codes within `reach` residues; 0 if there are none."""
    means = np.zeros(len(codes), np.uint8)
    for protein in range(len(bounds) - 1):
        start, stop = bounds[protein], bounds[protein + 1]
        half = min(reach, stop - start)
        total = count = 0
        for site in range(start - half, stop):
            if site + half < stop:
                total += codes[site + half]
                count += codes[site + half] > 0
            if site - half > start:
                total -= codes[site - half - 1]
                count -= codes[site - half - 1] > 0
            if site >= start and count:
                means[site] = np.float32(total * scale) / np.float32(count)
    return means


@numba.njit(cache=True, nogil=True)
def helix_face_mean(codes: np.ndarray, bounds: np.ndarray, scale: int) -> np.ndarray:
    """The same over the residues that share a face of a helix with this one."""
    means = np.zeros(len(codes), np.uint8)
    for protein in range(len(bounds) - 1):
        start, stop = bounds[protein], bounds[protein + 1]
        for site in range(start, stop):
            total = count = 0
            for step in (-7, -4, -3, 3, 4, 7):
                if start <= site + step < stop:
                    total += codes[site + step]
                    count += codes[site + step] > 0
            if count:
                means[site] = np.float32(total * scale) / np.float32(count)
    return means
