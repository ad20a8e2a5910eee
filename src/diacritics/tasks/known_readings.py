"""Preferring a whole known reading. Letters are labelled one by one, so a doubtful word can mix two readings."""

from typing import NamedTuple

import numpy as np

from diacritics.arrays import Bytes, Floats, Integers, spread
from diacritics.tagger.lexicon import LONGEST_READING, WORDS, Lexicon
from diacritics.tasks.layout import Layout
from diacritics.text.marks import UNKNOWN

# In units of log probability, chosen on the validation sets.
_MOST_COST = 2.0  # how much less likely than the letters' best labels a known reading may be
_NEW_ENDING_COST = 0.5  # for keeping the network's own last letter
_RARITY_COST = 0.15  # for each unit by which a reading is rarer than the word's commonest


class Candidates(NamedTuple):
    """The known readings of some words of a text, each word's commonest first."""

    # For each reading:
    words: Integers
    weights: Floats
    starts: Integers  # among the letters below
    # For each of their letters:
    owners: Integers  # the reading
    letters: Integers  # its place in the text
    labels: Integers | Bytes


def known_readings(
    words: Integers, labels: Integers | Bytes, layout: Layout, lexicon: Lexicon, table: int = WORDS
) -> Candidates:
    """Where a reading does not know a letter, it takes that letter's label from `labels`."""
    words = words[layout.lengths[words] <= LONGEST_READING]
    rows, asked = lexicon.rows(lexicon.keys_of(layout.spellings(words), table))
    words = words[asked]
    sizes = layout.lengths[words]
    owners, steps = spread(sizes)
    letters = layout.starts[words][owners] + steps
    known = lexicon.labels[lexicon.readings[rows][owners], steps]
    known = np.where(known == UNKNOWN, labels[letters], known)
    return Candidates(words, lexicon.weights(rows), sizes.cumsum() - sizes, owners, letters, known)


def prefer_known_readings(scores: Floats, labels: Integers, layout: Layout, lexicon: Lexicon) -> None:
    """Change `labels`, the best of `scores`, where a word has a known reading that is nearly as likely."""
    # A reading can win only where a letter has a close rival, which spares most words the search.
    has_rival = (scores > scores[np.arange(len(labels)), labels, None] - _MOST_COST).sum(1) > 1
    doubtful = np.flatnonzero(np.logical_or.reduceat(has_rival, layout.starts))
    if not len(doubtful):
        return
    words, weights, starts, owners, letters, known = known_readings(doubtful, labels, layout, lexicon)
    if not len(words):
        return
    commonest, own, lasts = words.searchsorted(words), labels[letters], starts + layout.lengths[words] - 1
    costs = scores[letters, own].clip(min=-1e9) - scores[letters, known]  # a closed letter has no legal label
    new_endings = lasts[costs[lasts] > _NEW_ENDING_COST]
    known[new_endings], costs[new_endings] = own[new_endings], _NEW_ENDING_COST
    totals = np.add.reduceat(costs, starts) + _RARITY_COST * np.log(weights[commonest] / weights)

    is_chosen = np.zeros(len(words), np.bool_)
    is_chosen[np.lexsort((totals, words))[commonest]] = True
    taken = (is_chosen & (totals < _MOST_COST))[owners]
    labels[letters[taken]] = known[taken]
