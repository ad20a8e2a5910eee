"""Tashih's examples: sentences with injected, made or real errors, and clean ones."""

from collections import Counter
from itertools import chain
from random import Random

import numpy as np

from diacritics.editor.alignment import Slot, align
from diacritics.editor.features import is_letters
from diacritics.editor.rewrites import as_pair, cut_sentences
from diacritics.errors import InputError
from diacritics.text.punctuation import PUNCTUATION, SENTENCE_ENDS
from diacritics.training.editing.counts import Counts
from diacritics.training.editing.material import Material
from diacritics.training.editing.slips import Misspeller
from diacritics.training.recipe import Recipe

# The shares of made and of real pairs, in the first phase and in the second. Prose has the rest.
_PAIR_SHARES = ((0.15, 0.1), (0.15, 0.5))
_MOST_READINGS = 10  # of a pair in one phase
_CLEAN_SHARE, _UNPUNCTUATED_SHARE = 0.1, 0.3
_SAMPLED_FOR_WORDS = 0.2  # of the sentences


class Mix:
    def __init__(self, material: Material, recipe: Recipe) -> None:
        """The material's pairs must be in sentences."""
        prose, counts = material.prose, Counts(material.prose)
        self._prose, self._pairs, self._seed = prose, (material.made, material.real), recipe.seed
        self._misspeller = Misspeller([slot for pair in material.real for slot in align(*pair)])
        is_end = np.array([not form or form in SENTENCE_ENDS for form in prose.forms])
        self._bounds = np.append(0, np.flatnonzero(is_end[prose.tokens]) + 1)
        words, suspects = (
            np.add.reduceat(np.array(list(map(test, prose.forms)))[prose.tokens], self._bounds[:-1], dtype=np.int64)
            for test in (is_letters, counts.suspects.__contains__)
        )
        # A rewriter learns every word that it writes, so a sentence with a doubtful spelling is of no use.
        of_documents = np.array(list(map(recipe.weight_of, prose.sources)))[prose.origins] * counts.is_careful
        weights = (
            of_documents[prose.starts.searchsorted(self._bounds[:-1], "right") - 1] * (suspects == 0) * (words > 0)
        )
        if not weights.any():
            raise InputError("there is no carefully spelt sentence to learn from, in a source with a weight above 0")
        self._totals = (weights * words).cumsum()
        self.epoch = round(weights.sum()) + len(material.made) + len(material.real)

    def draw(self, number: int, size: int, is_second: bool, in_phase: int) -> list[tuple[str, str]]:
        """Sources and targets. `in_phase` is how many the whole phase draws."""
        random = Random(self._seed << 32 | number)
        limits = [_MOST_READINGS * len(pairs) / in_phase for pairs in self._pairs]
        shares = list(map(min, _PAIR_SHARES[is_second], limits))
        examples = []
        for pairs in random.choices([*self._pairs, None], [*shares, 1 - sum(shares)], k=size):
            source, target = random.choice(pairs) if pairs else self._injected(random)
            examples.append((target if random.random() < _CLEAN_SHARE else source, target))
        return examples

    def word_counts(self) -> Counter[str]:
        """With misspelt words, whose subwords are needed too."""
        counts = Counter(dict(zip(self._prose.forms, np.bincount(self._prose.tokens).tolist(), strict=False)))
        random = Random(self._seed)
        injected = (self._injected(random) for _ in range(round(_SAMPLED_FOR_WORDS * self.epoch)))
        counts.update(word for pair in chain(injected, *self._pairs) for text in pair for word in text.split())
        return counts

    def _injected(self, random: Random) -> tuple[str, str]:
        sentence = self._totals.searchsorted(random.random() * self._totals[-1], "right")
        tokens = self._prose.tokens[self._bounds[sentence] : self._bounds[sentence + 1]].tolist()
        forms = [self._prose.forms[token] for token in tokens if token]
        if random.random() < _UNPUNCTUATED_SHARE:
            forms = [form for form in forms if form not in PUNCTUATION]
        slots = [Slot(form, form) for form in forms[random.choice(list(cut_sentences(forms)))]]
        return as_pair(self._misspeller.misspell(slots, random))
