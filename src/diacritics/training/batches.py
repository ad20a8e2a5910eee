"""Training batches, as a pure function of the seed and the step, so that a run resumes exactly.

The corpus is dealt into folds, and a fold's evidence comes from a lexicon of the other folds. The network thus never
sees a word's own label among its evidence, and learns how far counts can be trusted on new text.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from diacritics.arrays import Integers
from diacritics.data.corpus import LINE_END, Corpus, Form
from diacritics.errors import InputError
from diacritics.tagger.features import Features, extract_features
from diacritics.tagger.lexicon import SEEDS, Lexicon
from diacritics.tagger.windows import letters_of, segments_of
from diacritics.text.marks import UNKNOWN
from diacritics.training.hints import draw_hints
from diacritics.training.readings import Readings, merge, without_hamza
from diacritics.training.recipe import WINDOW, Recipe

N_FOLDS = 6
_BLOCK_WINDOWS = 64  # neighbouring text shares a fold, because a document repeats its own rare words
_FEWEST_TOKENS = 2 * N_FOLDS * WINDOW

_MOST_FAVOUR, _FAVOUR_OF_ADDITIONS = 2, 4  # what one use counts for among the favoured words
_RARE_COUNT, _RARE_WORDS_FORGOTTEN = 30, 0.15
_HASHES_FORGOTTEN = (0.15, 0.15, 0.02, 0.05)
_WINDOWS_WITHOUT_HAMZA = 0.06


class Draw(NamedTuple):
    forms: list[Form]  # the distinct tokens, whose labels are hints
    features: Features
    tokens: Integers  # [windows, WINDOW]: places in `forms`
    labels: Integers  # for the letters of the windows end to end; a token that is no word has one UNKNOWN


class Batch(NamedTuple):
    """What the embedded network takes, with only the letters whose labels are known."""

    features: Features
    tokens: Integers
    segments: Integers
    rows: Integers
    slots: Integers
    labels: Integers


class Batches:
    def __init__(self, corpus: Corpus, recipe: Recipe, inherited: Lexicon | None = None) -> None:
        self.corpus, self._forms, self._recipe = corpus, corpus.forms, recipe
        texts = [source for source in corpus.sources if not source.is_word_list and recipe.weight_of(source.name)]
        if (n_tokens := sum(len(source.tokens) for source in texts)) < _FEWEST_TOKENS:
            raise InputError(f"the corpus has {n_tokens} tokens of running text; training needs {_FEWEST_TOKENS}")
        padded = [np.pad(source.tokens, (0, -len(source.tokens) % WINDOW)) for source in texts]
        self._windows = np.concatenate(padded).reshape(-1, WINDOW)
        self._weights = np.repeat(
            [recipe.weight_of(source.name) for source in texts], [len(t) // WINDOW for t in padded]
        )
        block = min(_BLOCK_WINDOWS, max(len(self._windows) // (8 * N_FOLDS), 1))
        self._folds = np.arange(len(self._windows)) // block % N_FOLDS
        self._epoch = lru_cache(2 * N_FOLDS)(self._shuffle)
        self.lexicon, *self._fold_lexicons = (
            merge(inherited, lexicon) if inherited else lexicon for lexicon in self._count(corpus, inherited)
        )

    def _count(self, corpus: Corpus, inherited: Lexicon | None) -> list[Lexicon]:
        """The lexicon of the whole corpus, then each fold's."""

        def favour(weight: Any) -> Any:
            """What is added to a trained model is what its user cares about."""
            return weight * _FAVOUR_OF_ADDITIONS if inherited else (weight > 1) * np.minimum(weight / 6, _MOST_FAVOUR)

        def counts(shares: np.ndarray) -> np.ndarray:
            chosen = shares > 0
            return np.bincount(self._windows[chosen].ravel(), shares[chosen].repeat(WINDOW), len(self._forms))

        listed, favours = np.zeros(len(self._forms)), favour(self._weights)
        everywhere, favoured = counts(self._weights > 0), counts(favours)
        for source in corpus.sources:
            if source.is_word_list and (weight := self._recipe.weight_of(source.name)):
                listed[source.tokens] = 1
                favoured[source.tokens] += favour(weight)
        readings = Readings(self._forms, inherited.seeds if inherited else SEEDS)
        lexicons = [readings.weigh(everywhere, favoured, listed)]
        numbers: dict[str, int] = {}
        spellings = np.array([numbers.setdefault(form.text, len(numbers)) for form in self._forms])
        is_rare = np.bincount(spellings, everywhere) < _RARE_COUNT
        for fold in range(N_FOLDS):
            # New text has more unknown words than held-out text of the same sources, so some are forgotten.
            chance = np.random.default_rng([self._recipe.seed, fold]).random(len(numbers))
            kept = ~(is_rare & (chance < _RARE_WORDS_FORGOTTEN))[spellings]
            own = self._folds == fold
            others = everywhere - counts(own), (favoured - counts(own * favours)).clip(min=0), listed
            lexicons.append(readings.weigh(*(kept * count for count in others)))
        return lexicons

    def _shuffle(self, fold: int, epoch: int) -> Integers:
        random = np.random.default_rng([self._recipe.seed, fold, epoch])
        windows = np.flatnonzero(self._folds == fold)
        # Systematic sampling: every epoch has the same length, and every window its share of it.
        bounds = self._weights[windows].cumsum()
        length = max(int(bounds[-1]), 1)
        picks = (np.arange(length) + random.random()) * bounds[-1] / length
        return random.permutation(windows[bounds.searchsorted(picks)])

    def make(self, number: int, size: int) -> Batch:
        _, features, grid, labels = self.draw(number, size)
        rows, slots = letters_of(grid, np.arange(grid.size), np.bincount(features.owners))
        known = labels != UNKNOWN
        return Batch(features, grid, segments_of(grid), rows[known], slots[known], labels[known])

    def draw(self, number: int, size: int) -> Draw:
        """The run's batch `number`, of `size` windows."""
        turn, fold = divmod(number, N_FOLDS)
        length = max(int(self._weights[self._folds == fold].cumsum()[-1]), 1)
        windows = np.array([self._epoch(fold, n // length)[n % length] for n in range(turn * size, (turn + 1) * size)])
        random = np.random.default_rng([self._recipe.seed, N_FOLDS, number])
        following = np.minimum(windows + 1, len(self._windows) - 1)
        shifts = random.integers(WINDOW, size=size) * ((self._folds[following] == fold) & (following > windows))
        text = self._windows.reshape(-1)[(windows * WINDOW + shifts)[:, None] + np.arange(WINDOW)]

        inputs = {Form(""): LINE_END}
        tokens, targets = [], []
        for row in text.tolist():
            forms = [self._forms[token] for token in row]
            if random.random() < _WINDOWS_WITHOUT_HAMZA:
                forms = [without_hamza(form) if form.labels and random.random() < 0.85 else form for form in forms]
            for form, hints in zip(forms, draw_hints(forms, random), strict=True):
                tokens.append(inputs.setdefault(Form(form.text, hints), len(inputs)))
                targets.append(form.labels or bytes([UNKNOWN]))

        features = extract_features(list(inputs), self._fold_lexicons[fold])
        is_word = np.array([bool(form.labels) for form in inputs])
        features.hashes[(random.random(features.hashes.shape) < _HASHES_FORGOTTEN) & is_word[:, None]] = 0
        labels = np.frombuffer(b"".join(targets), np.uint8).astype(np.int64)
        return Draw(list(inputs), features, np.array(tokens).reshape(size, WINDOW), labels)
