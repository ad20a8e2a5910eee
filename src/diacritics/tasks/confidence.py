"""How sure the tagger is of each word, and how else the word may be read."""

from collections import defaultdict

import numpy as np

from diacritics.arrays import Bytes, Floats
from diacritics.tagger.lexicon import Lexicon
from diacritics.tasks.known_readings import known_readings
from diacritics.tasks.layout import Layout

# From the network's log odds to those of being right, chosen on the validation sets.
_SLOPE, _NEW_STEM_SHIFT = 0.8, -0.2  # the shift is for a reading that the lexicon lacks
_LEAST_KNOWN_CHANCE, _LEAST_CHANCE, _MOST_ALTERNATIVES = 0.002, 0.02, 4


class Doubts:
    """From the legal scores of a text's letters, and the labels that were chosen."""

    def __init__(self, scores: Floats, labels: Bytes, layout: Layout, lexicon: Lexicon) -> None:
        self._labels, self._layout = labels, layout
        scores = scores.clip(min=-1e9)
        chances = np.exp(scores - scores.max(1, keepdims=True))
        self._chances = chances / chances.sum(1, keepdims=True)
        self._known = known_readings(np.arange(len(layout.starts)), labels, layout, lexicon)

        own = np.where(scores.max(1) > -1e9, self._chances[np.arange(len(labels)), labels], 1)
        ending, own[layout.lasts] = own[layout.lasts], 1
        self._is_new = self._new_stems()
        # A stem's letters change together, so the least sure says more than their product.
        self.of_stems = _calibrated(np.minimum.reduceat(own, layout.starts), self._is_new * _NEW_STEM_SHIFT)
        self.confidence = self.of_stems * _calibrated(ending)

    def _new_stems(self) -> np.ndarray:
        known, layout = self._known, self._layout
        differs = known.labels != self._labels[known.letters]
        differs[known.starts + layout.lengths[known.words] - 1] = False
        is_same = np.bincount(known.owners, differs, len(known.words)) == 0
        return np.bincount(known.words, is_same, len(layout.starts)) == 0

    def alternatives(self) -> dict[int, list[tuple[bytes, float]]]:
        """For the words that have any: other readings and their chances, likeliest first."""
        found: dict[int, dict[bytes, float]] = defaultdict(dict)
        known, layout, chosen = self._known, self._layout, self._labels.tobytes()
        starts, lengths = layout.starts.tolist(), layout.lengths.tolist()

        # A known reading is as likely as the least likely of the letters in which it differs.
        differs = known.labels != self._labels[known.letters]
        chances = np.ones(len(known.words))
        np.minimum.at(chances, known.owners[differs], self._chances[known.letters, known.labels][differs])
        is_offered = (np.bincount(known.owners, differs, len(chances)) > 0) & (chances >= _LEAST_KNOWN_CHANCE)
        readings, unexplained = known.labels.astype(np.uint8).tobytes(), self._chances >= _LEAST_CHANCE
        offered = (values[is_offered].tolist() for values in (known.words, known.starts, chances))
        for word, start, chance in zip(*offered, strict=True):
            found[word][readings[start : start + lengths[word]]] = chance

        # What doubt those leave unexplained gives readings that differ in one letter: the last, if the stem is known.
        unexplained[~self._is_new[layout.owners] & (np.arange(len(unexplained)) < layout.lasts[layout.owners])] = False
        unexplained[known.letters[is_offered[known.owners]], known.labels[is_offered[known.owners]]] = False
        unexplained[np.arange(len(self._labels)), self._labels] = False
        unexplained[layout.written != 0] = False
        letters, labels = np.nonzero(unexplained)
        flips = layout.owners[letters], letters, labels, self._chances[letters, labels]
        for word, letter, label, chance in zip(*(values.tolist() for values in flips), strict=True):
            reading = chosen[starts[word] : letter] + bytes([label]) + chosen[letter + 1 : starts[word] + lengths[word]]
            found[word][reading] = chance
        return {word: _within(1 - float(self.confidence[word]), others) for word, others in found.items()}


def _calibrated(chances: Floats, shift: np.ndarray | float = 0) -> np.ndarray:
    wrong = (1 - chances.astype(np.float64)).clip(min=0) ** _SLOPE
    right = chances**_SLOPE * np.exp(shift)
    return right / (right + wrong)


def _within(total: float, chances: dict[bytes, float]) -> list[tuple[bytes, float]]:
    likeliest = sorted(chances.items(), key=lambda item: -item[1])[:_MOST_ALTERNATIVES]
    scale = min(total / sum(chance for _, chance in likeliest), 1)
    return [(reading, chance * scale) for reading, chance in likeliest]
