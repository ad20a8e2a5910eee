"""Small numpy helpers for runs of unequal length that are stored end to end."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_FLAG_BITS = 4  # a `HashSet` has 16 flags for each bucket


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


def softmax(scores: Floats) -> Floats:
    """Along the rows of a matrix."""
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


class HashSet:
    """Sorted hashes in buckets, behind a table of flags that turns most strangers away."""

    def __init__(self, members: Hashes, is_sorted: bool = False) -> None:
        """Members that are already sorted may repeat."""
        self.members = members if is_sorted else np.unique(members)
        bits = len(members).bit_length()
        self._shift = np.uint64(64 - bits - _FLAG_BITS)
        cells = (self.members >> self._shift).view(np.int64)
        self._present = np.zeros(1 << bits + _FLAG_BITS, np.bool_)
        self._present[cells] = True
        self._starts = np.bincount((cells >> _FLAG_BITS) + 1, minlength=(1 << bits) + 1).cumsum(dtype=np.int32)

    def matches(self, hashes: Hashes) -> tuple[Integers, Integers]:
        """For every hash and member that are equal: the place of the one, and of the other."""
        cells = (hashes >> self._shift).view(np.int64)
        likely = self._present.take(cells).nonzero()[0]
        buckets = cells[likely] >> _FLAG_BITS
        first = self._starts.take(buckets)
        owners, steps = spread(self._starts.take(buckets + 1) - first)
        places, members = likely[owners], first[owners] + steps
        is_equal = self.members.take(members) == hashes[places]
        return places[is_equal], members[is_equal]

    def find(self, hashes: Hashes) -> Integers:
        """The places of the hashes that are members."""
        return self.matches(hashes)[0]

    def has(self, hashes: Hashes) -> Flags:
        """A binary search, which suits a small set."""
        return self.members.take(self.members.searchsorted(hashes), mode="clip") == hashes
