"""Words as rows of letters, with hashes from which the hash of any edited word follows in a few steps.

Words are hashed by their skeleton, which ignores the letters that writers confuse most. One look-up therefore finds
every spelling of a word, and any other edit mends hamza, ta marbuta and alef maqsura along with it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from diacritics.arrays import MULTIPLIER, Bytes, Hashes, Integers
from diacritics.text.letters import ALPHABET, PERSIAN_YEH, WASLA, spell

WIDTH = 20  # letters; a longer word is cut, and never edited

TO_SKELETON = str.maketrans(f"أإآ{WASLA}ةى{PERSIAN_YEH}ؤئ", "ااااهييءء")
SKELETON = np.frombuffer(b"\0" + spell(ALPHABET.translate(TO_SKELETON)), np.uint8)
# POWERS[n] is MULTIPLIER to the n, for negative n too.
POWERS = np.array([pow(int(MULTIPLIER), n, 1 << 64) for n in (*range(WIDTH + 3), *range(-WIDTH, 0))], np.uint64)
_SHIFTS = POWERS[-np.minimum(np.arange(WIDTH + 2), WIDTH)]
_TO_LETTERS = dict(enumerate(ALPHABET, 1)) | {0: None}


def rows_of(words: Sequence[str]) -> Bytes:
    """[words, WIDTH], padded with zeros."""
    return np.array(spell("\0".join(words)).split(b"\0")[: len(words)], f"S{WIDTH}").view(np.uint8).reshape(-1, WIDTH)


def lengths_of(rows: Bytes) -> Integers:
    return np.strings.str_len(rows.view(f"S{WIDTH}")[:, 0])


def word_of(row: Bytes) -> str:
    return row.tobytes().decode().translate(_TO_LETTERS)


def hash_rows(rows: Bytes) -> Hashes:
    return np.einsum("wl,l->w", rows, POWERS[1 : WIDTH + 1])


def hash_skeletons(words: Sequence[str]) -> Hashes:
    return hash_rows(SKELETON[rows_of(words)])


class Spellings(NamedTuple):
    letters: Bytes  # [W, WIDTH]
    lengths: Integers
    heads: Hashes  # [W, WIDTH + 1]: the hash of the skeleton before each place
    tails: Hashes  # [W, WIDTH + 2]: and of the skeleton from each place on

    @classmethod
    def of(cls, words: Sequence[str]) -> "Spellings":
        letters = rows_of(words)
        heads = np.zeros((len(words), WIDTH + 2), np.uint64)
        np.cumsum(SKELETON.take(letters) * POWERS[1 : WIDTH + 1], axis=1, out=heads[:, 1:-1])
        heads[:, -1] = heads[:, -2]
        tails = (heads[:, -1:] - heads) * _SHIFTS
        return cls(letters, lengths_of(letters), heads[:, :-1], tails)

    @property
    def hashes(self) -> Hashes:
        return self.tails[:, 0]
