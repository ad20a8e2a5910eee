"""Small numpy helpers for runs of unequal length that are stored end to end."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def starts_of(lengths: Integers) -> Integers:
    return lengths.cumsum() - lengths


def spread(lengths: Integers) -> tuple[Integers, Integers]:
    """For every item of every run: the number of its run, and its place in the run."""
    runs = np.arange(len(lengths)).repeat(lengths)
    return runs, np.arange(len(runs)) - starts_of(lengths).repeat(lengths)


def polynomials(values: NDArray[np.integer], lengths: Integers) -> Hashes:
    """Each run's values as the coefficients of the powers of MULTIPLIER, from the first power up, modulo 2^64."""
    starts = starts_of(lengths)
    powers = np.cumprod(np.full(lengths.max(initial=0), MULTIPLIER))
    terms = powers[np.arange(len(values)) - starts.repeat(lengths)] * values.astype(np.uint64)
    sums = np.zeros(len(lengths), np.uint64)
    sums[lengths > 0] = np.add.reduceat(terms, starts[lengths > 0])
    return sums


def hash_runs(values: NDArray[np.integer], lengths: Integers) -> Hashes:
    """One hash for each run. The last step is not linear, so that these can be hashed in runs themselves."""
    sums = polynomials(values, lengths)
    return sums ^ sums >> np.uint64(29)
