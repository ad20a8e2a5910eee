"""How the corpus reads each word and stem. The network takes these counts as evidence, so it need not memorise."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from diacritics.arrays import Bytes, Floats, Integers, spread
from diacritics.data.files import reading
from diacritics.text.letters import spell

LONGEST_READING = 16  # letters

WORDS, FAVOURED_WORDS, STEMS = range(3)
# The tables share one array of keys, and each seeds the hash differently. A CRC's seed is XORed into the first bytes,
# so small seeds, as format 1 has, give one table's word the key of another table's word with another first letter.
SEEDS, _SEEDS_OF_FORMAT_1 = (0, 0x9E8789B9, 0xCF4A7C55), (0, 1, 2)

_STEPS_PER_DOUBLING = 3
_LEVEL_OF_ONE = 24
_WEIGHTS = (2 ** ((np.arange(256) - _LEVEL_OF_ONE) / _STEPS_PER_DOUBLING)).astype(np.float32)

Keys = NDArray[np.uint32]


def level_of(weights: NDArray[np.floating]) -> Bytes:
    """Weights on a logarithmic scale, in a byte each."""
    levels: Bytes = (np.log2(weights) * _STEPS_PER_DOUBLING + _LEVEL_OF_ONE).round().clip(0, 255).astype(np.uint8)
    return levels


@dataclass(frozen=True, eq=False)
class Lexicon:
    """One row for each reading of each key, sorted by key and then by falling weight."""

    keys: Keys
    levels: Bytes
    readings: NDArray[np.uint32]  # a row of `labels`
    labels: Bytes  # [distinct readings, LONGEST_READING], padded with UNKNOWN
    seeds: tuple[int, ...]

    def keys_of(self, spellings: Iterable[bytes], table: int) -> Keys:
        return np.fromiter(map(zlib.crc32, spellings, repeat(self.seeds[table])), np.uint32)

    def weights(self, rows: Integers) -> Floats:
        return _WEIGHTS[self.levels[rows]]

    def top_weights(self, keys: Keys) -> Floats:
        """The weight of each key's commonest reading; 0 for an unknown key."""
        first = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        weights: Floats = self.weights(first) * (self.keys[first] == keys)
        return weights

    def familiarity(self, words: Sequence[str]) -> Floats:
        """How often the training text has each bare word's commonest reading."""
        return self.top_weights(self.keys_of(map(spell, words), WORDS))

    def readings_of(self, word: str) -> list[bytes]:
        """The labels of a bare word, the commonest first."""
        rows, _ = self.rows(self.keys_of([spell(word)], WORDS))
        return [
            labels.tobytes() for labels in self.labels[self.readings[rows], : len(word)] if len(labels) == len(word)
        ]

    def rows(self, keys: Keys) -> tuple[Integers, Integers]:
        """Every row that has one of the keys, and the place of that key in `keys`."""
        first = self.keys.searchsorted(keys)
        owners, places = spread(self.keys.searchsorted(keys, "right") - first)
        return first[owners] + places, owners

    def save(self, path: Path) -> None:
        # Gaps between keys, and each byte of a number beside its like, compress to half the size.
        gaps, readings = _to_planes(np.diff(self.keys, prepend=np.uint32(0))), _to_planes(self.readings)
        np.savez_compressed(
            path, gaps=gaps, levels=self.levels, readings=readings, labels=self.labels, seeds=self.seeds
        )

    @classmethod
    def load(cls, path: Path) -> "Lexicon":
        with reading(path, BadZipFile, KeyError, ValueError), np.load(path) as stored:
            keys = _from_planes(stored["gaps"]).cumsum(dtype=np.uint32)
            seeds = tuple(stored["seeds"].tolist()) if "seeds" in stored else _SEEDS_OF_FORMAT_1
            return cls(keys, stored["levels"], _from_planes(stored["readings"]), stored["labels"], seeds)


def _to_planes(numbers: NDArray[np.uint32]) -> Bytes:
    return np.ascontiguousarray(numbers.astype("<u4").view(np.uint8).reshape(-1, 4).T)


def _from_planes(planes: Bytes) -> NDArray[np.uint32]:
    return np.stack(list(planes), axis=1).view("<u4").ravel()
