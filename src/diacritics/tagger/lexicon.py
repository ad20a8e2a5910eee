"""How the corpus reads each word and stem. The network takes these counts as evidence, so it need not memorise."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from diacritics.arrays import Bytes, Floats, Integers, spread

LONGEST_READING = 16  # letters

# The tables share one array of keys; each seeds the hash differently.
WORDS, FAVOURED_WORDS, STEMS = range(3)

_STEPS_PER_DOUBLING = 3
_LEVEL_OF_ONE = 24
_WEIGHTS = (2 ** ((np.arange(256) - _LEVEL_OF_ONE) / _STEPS_PER_DOUBLING)).astype(np.float32)

Keys = NDArray[np.uint32]


def key_of(spelling: bytes, table: int) -> int:
    return zlib.crc32(spelling, table)


def level_of(weights: NDArray[np.floating]) -> Bytes:
    """Weights on a logarithmic scale, in a byte each."""
    levels: Bytes = (np.log2(weights) * _STEPS_PER_DOUBLING + _LEVEL_OF_ONE).round().clip(0, 255).astype(np.uint8)
    return levels


@dataclass(frozen=True)
class Lexicon:
    """One row for each reading of each key, sorted by key and then by falling weight."""

    keys: Keys
    levels: Bytes
    readings: NDArray[np.uint32]  # a row of `labels`
    labels: Bytes  # [distinct readings, LONGEST_READING], padded with UNKNOWN

    def weights(self, rows: Integers) -> Floats:
        return _WEIGHTS[self.levels[rows]]

    def top_weights(self, keys: Keys) -> Floats:
        """The weight of each key's commonest reading; 0 for an unknown key."""
        first = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        weights: Floats = self.weights(first) * (self.keys[first] == keys)
        return weights

    def rows(self, keys: Keys) -> tuple[Integers, Integers]:
        """Every row that has one of the keys, and the place of that key in `keys`."""
        first = self.keys.searchsorted(keys)
        owners, places = spread(self.keys.searchsorted(keys, "right") - first)
        return first[owners] + places, owners

    def save(self, path: Path) -> None:
        # Gaps between keys, and each byte of a number beside its like, compress to half the size.
        gaps = np.diff(self.keys, prepend=np.uint32(0))
        np.savez_compressed(
            path, gaps=_to_planes(gaps), levels=self.levels, readings=_to_planes(self.readings), labels=self.labels
        )

    @classmethod
    def load(cls, path: Path) -> "Lexicon":
        with np.load(path) as stored:
            keys = _from_planes(stored["gaps"]).cumsum(dtype=np.uint32)
            return cls(keys, stored["levels"], _from_planes(stored["readings"]), stored["labels"])


def _to_planes(numbers: NDArray[np.uint32]) -> Bytes:
    return np.ascontiguousarray(numbers.astype("<u4").view(np.uint8).reshape(-1, 4).T)


def _from_planes(planes: Bytes) -> NDArray[np.uint32]:
    return np.stack(list(planes), axis=1).view("<u4").ravel()
