"""Preferring a whole known reading. Letters are labelled one by one, so a doubtful word can mix two readings."""

import numpy as np

from diacritics.arrays import Floats, Integers, spread, starts_of
from diacritics.tagger.lexicon import LONGEST_READING, WORDS, Lexicon, key_of
from diacritics.text.marks import UNKNOWN

# In units of log probability, chosen on the validation sets.
_MOST_COST = 2.0  # how much less likely than the letters' best labels a known reading may be
_NEW_ENDING_COST = 0.5  # for keeping the network's own last letter
_RARITY_COST = 0.15  # for each unit by which a reading is rarer than the word's commonest


def prefer_known_readings(
    scores: Floats, labels: Integers, spelling: bytes, lengths: Integers, lexicon: Lexicon
) -> None:
    """Change `labels`, the best of `scores`, where a word has a known reading that is nearly as likely.

    `spelling` holds the letters of the text's words end to end, and `lengths` the number in each.
    """
    # A reading can win only where a letter has a close rival, which spares most words the search.
    has_rival = (scores > scores[np.arange(len(labels)), labels, None] - _MOST_COST).sum(1) > 1
    starts = starts_of(lengths)
    doubtful = np.flatnonzero(np.logical_or.reduceat(has_rival, starts) & (lengths <= LONGEST_READING))
    if not len(doubtful):
        return
    spans = zip(starts[doubtful].tolist(), lengths[doubtful].tolist(), strict=True)
    keys = np.array([key_of(spelling[start : start + length], WORDS) for start, length in spans], np.uint32)

    # One candidate for each reading of each of those words.
    rows, words = lexicon.rows(keys)
    if not len(rows):
        return
    commonest, weights, sizes = words.searchsorted(words), np.log(lexicon.weights(rows)), lengths[doubtful][words]
    candidates, steps = spread(sizes)
    letters, lasts = starts[doubtful][words][candidates] + steps, sizes.cumsum() - 1
    own = labels[letters]
    known = lexicon.labels[lexicon.readings[rows][candidates], steps]
    known = np.where(known == UNKNOWN, own, known)
    costs = scores[letters, own].clip(min=-1e9) - scores[letters, known]  # a closed letter has no legal label
    new_endings = lasts[costs[lasts] > _NEW_ENDING_COST]
    known[new_endings], costs[new_endings] = own[new_endings], _NEW_ENDING_COST
    totals = np.add.reduceat(costs, lasts + 1 - sizes) + _RARITY_COST * (weights[commonest] - weights)

    is_chosen = np.zeros(len(words), np.bool_)
    is_chosen[np.lexsort((totals, words))[commonest]] = True
    taken = (is_chosen & (totals < _MOST_COST))[candidates]
    labels[letters[taken]] = known[taken]
