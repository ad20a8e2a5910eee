"""Which of a corpus's spellings can be trusted. News and Wikipedia hold many of the errors that we correct."""

import re
from copy import copy

import numpy as np

from diacritics.arrays import Flags, Integers
from diacritics.data.prose import Prose
from diacritics.editor.spellings import WIDTH, hash_skeletons, rows_of
from diacritics.editor.vocabulary import LEVELS_PER_DOUBLING, Vocabulary, level_of

N_FOLDS = 8
# Wrong in any context, and common wherever a text was not edited.
_is_telltale = re.compile(
    "الي|فى|و?(?:الى|او|اذا|ان|انه|انها|ايضا|اكثر|الذى|التى|اول|الاول|الاولى|اخرى|امام|شئ|اي)"
    "|[وبل]?(?:ال)?إ(?!نتاج|نتر|ستر|ستون)[سنجقعخحهشر]ت.{3,}|لا[يت](?:مكن|وجد|زال|ستطيع)"
).fullmatch
_is_run_together = re.compile("[وف]?(?:يارب|لابد|لاشك|ماهو|ماهي|مالا|ماكان|مالم)").fullmatch  # even in edited text
_is_standard = re.compile(f"[\u0621-\u064a]{{1,{WIDTH - 1}}}").fullmatch  # no other letter may be written into a text
_TOKENS_PER_TELLTALE = 1500


class Counts:
    """A vocabulary for each fold of documents, counted on the others: the network must meet unknown words."""

    def __init__(self, prose: Prose, known: Vocabulary | None = None) -> None:
        """`known` is the vocabulary of the model that training starts from, if the corpus adds to it."""
        is_word = np.array([bool(_is_standard(form)) for form in prose.forms])
        self.is_careful = _careful_documents(prose, is_word)
        folds = np.where(self.is_careful, np.arange(len(prose.origins)) % N_FOLDS, N_FOLDS).astype(np.int8)
        of_tokens = folds.repeat(np.diff(prose.starts))
        counts = np.stack([np.bincount(prose.tokens[of_tokens == n], minlength=len(is_word)) for n in range(N_FOLDS)])
        words = np.flatnonzero(is_word)
        spellings = [prose.forms[number] for number in words.tolist()]
        letters, counts, base = rows_of(spellings), counts[:, words], np.zeros(len(words), np.uint8)
        if known:
            every = np.vstack([letters, known.letters])
            letters, places = np.unique(every.view(f"S{WIDTH}").ravel(), return_inverse=True)
            letters, own = letters.view(np.uint8).reshape(-1, WIDTH), places[: len(words)]
            base, merged = np.zeros(len(letters), np.uint8), np.zeros((N_FOLDS, len(letters)), np.int64)
            base[places[len(words) :]], merged[:, own] = known.levels, counts
            counts = merged
        else:
            own = np.arange(len(words))
        total = counts.sum(0)
        self.vocabulary = Vocabulary(letters, np.maximum(level_of(total), base))
        self.of_folds = [copy(self.vocabulary) for _ in range(N_FOLDS)]
        for vocabulary, in_fold in zip(self.of_folds, counts, strict=True):
            vocabulary.levels = np.maximum(level_of(total - in_fold), base)

        levels = self.vocabulary.levels[own].astype(np.int64)
        doublings = (self.vocabulary.top_levels(hash_skeletons(spellings)) - levels) / LEVELS_PER_DOUBLING
        is_suspect = ((doublings > 5) & (levels < level_of(300))) | ((doublings > 2) & (levels <= level_of(2)))
        # Probably errors that the editors missed: they are read, but not taught as right.
        self.suspects = {
            word
            for word, flag in zip(spellings, is_suspect, strict=True)
            if flag or _is_telltale(word) or _is_run_together(word)
        }


def _careful_documents(prose: Prose, is_word: Flags) -> Flags:
    is_telltale = np.array([bool(_is_telltale(form)) for form in prose.forms])[prose.tokens]
    if "و" in prose.forms:
        is_telltale[:-1] |= (prose.tokens[:-1] == prose.forms.index("و")) & is_word[prose.tokens[1:]]
    telltales: Integers = np.add.reduceat(is_telltale, prose.starts[:-1], dtype=np.int64)
    return telltales * _TOKENS_PER_TELLTALE <= np.diff(prose.starts)
