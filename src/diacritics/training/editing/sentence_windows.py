"""Naqta's examples: windows of three sentences, with those that hold a rare mark drawn more often."""

from random import Random

import numpy as np
from numpy.typing import NDArray

from diacritics.data.prose import Prose
from diacritics.errors import InputError
from diacritics.hub.punctuator import normalised
from diacritics.tagger.windows import LONGEST_WINDOW, MARGIN
from diacritics.text.punctuation import LABELS, SENTENCE_ENDS
from diacritics.training.editing.slots import IGNORED
from diacritics.training.recipe import Recipe

_SENTENCES, _STRIDE = 3, 2
_REPEATS, _MOST_REPEATED = {"؟": 8, "!": 8, "؛": 6, "-": 6}, 80_000  # windows, for each mark
_BOOSTS = {"؟": 1.2, "!": 3.0, "؛": 2.0, "-": 1.3}
# Most windows are cut inside a sentence, or their ends would give the full stop away. The rest teach that a line
# often ends one; and a few of the cut ones keep their last label, to teach that it need not.
_MOVED_STARTS, _MOVED_ENDS, _LABELLED_CUTS = 0.5, 0.7, 0.15


class SentenceWindows:
    """Windows run on from one document to the next, so that a collection of single sentences gives running text."""

    def __init__(self, prose: Prose, recipe: Recipe) -> None:
        self._spellings, self._seed = list(map(normalised, prose.forms)), recipe.seed
        is_word = np.array(list(map(bool, self._spellings)))
        # A paragraph that ends without a mark may be a heading, or lack one.
        label_of = np.array([IGNORED, *(LABELS.index(form) if form in LABELS else 0 for form in prose.forms[1:])])
        tokens = prose.tokens[(is_word | (label_of != 0))[prose.tokens]]
        places = np.flatnonzero(is_word[tokens])
        self._words, self._labels = tokens[places], label_of.astype(np.int8)[tokens[places + 1]]
        if not (self._labels > 0).any():
            raise InputError("the text has no punctuation to learn from")

        is_end = np.isin(self._labels, [IGNORED, *map(LABELS.index, SENTENCE_ENDS)])
        bounds = np.union1d([0, len(places)], np.flatnonzero(is_end) + 1)
        firsts = np.arange(0, max(len(bounds) - 2, 1), _STRIDE)
        self._starts, self._ends = bounds[firsts], bounds[np.minimum(firsts + _SENTENCES, len(bounds) - 1)]
        totals = (np.append(0, (self._labels == label).cumsum()) for label in range(len(LABELS)))
        self._counts = np.stack([total[self._ends] - total[self._starts] for total in totals], 1)

        in_documents = np.add.reduceat(is_word[prose.tokens], prose.starts[:-1], dtype=np.int64).cumsum()
        origins = prose.origins[in_documents.searchsorted(self._starts, "right")]
        self.weights = np.array(list(map(recipe.weight_of, prose.sources)))[origins] * self._oversampling()
        if not self.weights.any():
            raise InputError("every source has the weight 0")
        self._totals = self.weights.cumsum()

    def _oversampling(self) -> NDArray[np.float64]:
        readings = np.ones(len(self._starts))
        for mark, repeats in _REPEATS.items():
            has_mark = self._counts[:, LABELS.index(mark)] > 0
            readings += has_mark * (repeats - 1) * min(_MOST_REPEATED / max(has_mark.sum(), 1), 1)
        return readings

    def class_weights(self) -> list[float]:
        """The inverse root of each label's share of what is drawn, boosted, and scaled to be 1 for the average word."""
        shares = self.weights @ self._counts + 1
        shares /= shares.sum()
        weights = np.array([_BOOSTS.get(mark, 1) for mark in LABELS]) / np.sqrt(np.maximum(shares, 0.001))
        return (weights / (weights @ shares)).round(4).tolist()

    def word_counts(self) -> dict[str, int]:
        counts: dict[str, int] = {}
        for word, count in zip(self._spellings, np.bincount(self._words).tolist(), strict=False):
            counts[word] = counts.get(word, 0) + count
        return counts

    def draw(self, number: int, size: int) -> list[tuple[list[str], list[int]]]:
        """Words and their labels."""
        random = Random(self._seed << 32 | number)
        return [self._example(random) for _ in range(size)]

    def _example(self, random: Random) -> tuple[list[str], list[int]]:
        window = self._totals.searchsorted(random.random() * self._totals[-1], "right")
        start, end = int(self._starts[window]), int(self._ends[window])
        if random.random() < _MOVED_STARTS:
            start = max(start - random.randint(1, MARGIN), 0)
        is_cut = random.random() < _MOVED_ENDS
        if is_cut:
            end = min(end + random.randint(1, MARGIN), len(self._words))
        if (excess := end - start - LONGEST_WINDOW) > 0:  # no longer window is ever scored
            start += random.randint(0, excess) if is_cut else excess
            end = start + LONGEST_WINDOW
        labels = self._labels[start:end].tolist()
        if is_cut and random.random() > _LABELLED_CUTS:
            labels[-1] = IGNORED
        return [self._spellings[word] for word in self._words[start:end].tolist()], labels
