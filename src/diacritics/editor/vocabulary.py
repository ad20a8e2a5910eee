"""How often carefully edited text has each spelling."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from diacritics.arrays import Bytes, Hashes, HashSet, Integers
from diacritics.data.files import reading
from diacritics.editor.spellings import SKELETON, hash_rows

LEVELS_PER_DOUBLING = 2


def level_of(counts: NDArray[np.integer] | int) -> Bytes:
    """Counts on a logarithmic scale, where 0 is an unknown word."""
    levels: Bytes = np.ceil(LEVELS_PER_DOUBLING * np.log2(np.add(counts, 1))).astype(np.uint8)
    return levels


class Vocabulary:
    def __init__(self, letters: Bytes, levels: Bytes) -> None:
        """`letters` has a row for each word, and `levels` says how common it is."""
        self.letters, self.levels = np.ascontiguousarray(letters), levels
        hashes = hash_rows(SKELETON[self.letters])
        self._order = hashes.argsort()
        self._hashes = HashSet(hashes[self._order], is_sorted=True)

    def rows(self, hashes: Hashes) -> tuple[Integers, Integers]:
        """Every word that has one of these skeletons, and the place of that skeleton in `hashes`."""
        places, members = self._hashes.matches(hashes)
        rows = self._order.take(members)
        is_known = self.levels.take(rows) > 0
        return rows[is_known], places[is_known]

    def top_levels(self, hashes: Hashes) -> Bytes:
        """The level of each skeleton's commonest spelling."""
        rows, owners = self.rows(hashes.ravel())
        levels = np.zeros(hashes.size, np.uint8)
        np.maximum.at(levels, owners, self.levels[rows])
        return levels.reshape(hashes.shape)

    def save(self, path: Path) -> None:
        # In alphabetical order and column by column, the words compress to under three bytes each.
        order = np.lexsort(self.letters.T[::-1])
        order = order[self.levels[order] > 0]
        np.savez_compressed(path, columns=self.letters[order].T.copy(), levels=self.levels[order])

    @classmethod
    def load(cls, path: Path) -> "Vocabulary":
        with reading(path, BadZipFile, KeyError, ValueError), np.load(path) as stored:
            return cls(stored["columns"].T, stored["levels"])
