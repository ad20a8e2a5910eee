"""A text's words as arrays, with their letters end to end."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from diacritics.arrays import Bytes, Integers, spread, starts_of
from diacritics.text.letters import spell


class Layout(NamedTuple):
    # For each letter:
    letters: Bytes  # its number in the alphabet
    written: Bytes  # the label that the writer gave it
    roles: Bytes
    owners: Integers  # its word
    steps: Integers  # its place in that word
    # For each word:
    starts: Integers
    lengths: Integers
    lasts: Integers

    @classmethod
    def of(cls, words: Sequence[tuple[str, bytes, bytes]], text: Integers) -> "Layout":
        """`words` holds each distinct word's letters, written labels and roles; `text` holds places in `words`."""
        spellings, all_written, all_roles = zip(*words, strict=True)
        distinct_lengths = np.array([len(spelling) for spelling in spellings])
        lengths = distinct_lengths[text]
        owners, steps = spread(lengths)
        rows = starts_of(distinct_lengths)[text][owners] + steps
        letters, written, roles = (
            np.frombuffer(joined, np.uint8)[rows]
            for joined in (spell("".join(spellings)), b"".join(all_written), b"".join(all_roles))
        )
        ends = lengths.cumsum()
        return cls(letters, written, roles, owners, steps, ends - lengths, lengths, ends - 1)

    def spellings(self, words: Integers) -> list[bytes]:
        letters = self.letters.tobytes()
        spans = zip(self.starts[words].tolist(), self.lengths[words].tolist(), strict=True)
        return [letters[start : start + length] for start, length in spans]
