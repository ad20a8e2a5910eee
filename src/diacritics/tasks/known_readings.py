"""Preferring a whole known reading. Letters are labelled one by one, so a doubtful word can mix two readings."""

from collections.abc import Sequence

import numpy as np

from diacritics.arrays import Floats, Integers, spread, starts_of
from diacritics.tagger.features import spell
from diacritics.tagger.lexicon import LONGEST_READING, WORDS, Lexicon, key_of
from diacritics.text.marks import UNKNOWN

# In units of log probability, chosen on the validation sets.
_MOST_COST = 2.0  # how much less likely than the letters' best labels a known reading may be
_NEW_ENDING_COST = 0.5  # for keeping the network's own last letter
_RARITY_COST = 0.15  # for each unit by which a reading is rarer than the word's commonest


def prefer_known_readings(
    scores: Floats, labels: Integers, spellings: Sequence[str], text: Integers, lexicon: Lexicon
) -> None:
    """Change `labels`, the best of `scores`, where a word has a known reading that is nearly as likely."""
    keys = np.array([key_of(spell(spelling), WORDS) for spelling in spellings], np.uint32)
    lengths = np.array([len(spelling) for spelling in spellings])
    rows, owners = lexicon.rows(keys)
    counts = np.bincount(owners, minlength=len(keys))
    firsts, weights = starts_of(counts), np.log(lexicon.weights(rows))

    # One candidate for each reading of each word of the text.
    words, ranks = spread((counts * (lengths <= LONGEST_READING))[text])
    if not len(words):
        return
    commonest, sizes = firsts[text][words], lengths[text][words]
    candidates, steps = spread(sizes)
    letters, lasts = starts_of(lengths[text])[words][candidates] + steps, sizes.cumsum() - 1
    own = labels[letters]
    known = lexicon.labels[lexicon.readings[rows[commonest + ranks]][candidates], steps]
    known = np.where(known == UNKNOWN, own, known)
    costs = scores[letters, own].clip(min=-1e9) - scores[letters, known]  # a closed letter has no legal label
    new_endings = lasts[costs[lasts] > _NEW_ENDING_COST]
    known[new_endings], costs[new_endings] = own[new_endings], _NEW_ENDING_COST
    totals = np.add.reduceat(costs, lasts + 1 - sizes) + _RARITY_COST * (
        weights[commonest] - weights[commonest + ranks]
    )

    is_chosen = np.zeros(len(words), np.bool_)
    is_chosen[np.lexsort((totals, words))[ranks == 0]] = True
    taken = (is_chosen & (totals < _MOST_COST))[candidates]
    labels[letters[taken]] = known[taken]
