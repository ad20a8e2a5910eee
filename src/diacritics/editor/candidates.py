"""The edits that each word may be tagged with: those that turn it into one known word, or two."""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np

from diacritics.arrays import Bytes, Hashes, HashSet, Integers, spread
from diacritics.editor.spellings import POWERS, SKELETON, WIDTH, Spellings, hash_skeletons
from diacritics.editor.vocabulary import Vocabulary, level_of

N_CHOICES = 10  # for one word, the first being to keep it
COMMON = int(level_of(300))  # a word of this level is no typing slip


def _swaps(*groups: str) -> list[tuple[str, str]]:
    """Each form of a group in place of each other; `_` is nothing."""
    return [(old.strip("_"), new.strip("_")) for group in groups for old, new in permutations(group.split(), 2)]


# Edits of the skeleton that are open to every word, however common. Trained models store their places.
ENDINGS = _swaps(
    *("ون ين", "ان ين", "_ ا", "وا ون", "_ ي", "_ ه", "_ ت", "ها هم", "ذي تي", "ي ين", "و ي ا", "ا ه", "ه ت", "ه تا"),
    *("_ ء", "ء يء", "_ ن", "_ و", "ي ت"),
)
BEGINNINGS = _swaps(
    "ي ت", "وي وت", "في فت", "سي ست", "لي لت", "_ ال", "و وال", "ب بال", "ل لل", "تا تء", "يا يء", "ال الل"
)
_RULES = ENDINGS + BEGINNINGS
_OLD, _NEW = (hash_skeletons(side) for side in zip(*_RULES, strict=True))
_OLD_LENGTHS, _NEW_LENGTHS = (np.array(list(map(len, side))) for side in zip(*_RULES, strict=True))
_IS_ENDING = np.arange(len(_RULES)) < len(ENDINGS)

# Words that begin so are run together so often that the error may be commoner than its second half.
_PARTICLES, _RUN_ON_ALLOWANCE = HashSet(hash_skeletons(["لا", "ما", "يا", "ولا", "وما", "فلا"])), 4

_LETTERS = np.unique(SKELETON[1:])
_N = int(SKELETON.max()) + 1
KEEP, RESPELL, SWAP, SPLIT, FIRST_RULE = range(5)
_DELETE = FIRST_RULE + len(_RULES)  # each of these is followed by the numbers for its letters
FIRST_TYPO, _INSERT, _REPLACE = _DELETE, _DELETE + _N, _DELETE + 2 * _N
N_OPERATIONS = _REPLACE + _N * _N
_INSERTIONS = _INSERT + _LETTERS.astype(np.int64)[None]

# Levels by which each kind of edit is favoured when a word has more candidates than places.
_HEAD_STARTS = np.zeros(N_OPERATIONS, np.int64)
_HEAD_STARTS[[RESPELL, SWAP]], _HEAD_STARTS[FIRST_RULE:FIRST_TYPO] = (60, 3), 8
_HEAD_STARTS[FIRST_RULE : FIRST_RULE + 8] = 16  # the spellings of case and mood


class Candidates(NamedTuple):
    """Sorted by owner."""

    owners: Integers  # the word
    operations: Integers
    rows: Integers  # in the vocabulary
    second_rows: Integers  # of a split; otherwise -1


def find_candidates(words: Spellings, own_levels: Bytes, vocabulary: Vocabulary) -> Candidates:
    """`own_levels` says how common each word is as it was typed."""
    is_editable = (words.lengths > 0) & (words.lengths < WIDTH)
    is_rare = is_editable & (own_levels < COMMON)
    tries = (*_rules(words, is_editable.nonzero()[0]), *_typos(words, is_rare.nonzero()[0]))
    owners, operations, hashes = (np.concatenate(column, axis=None) for column in zip(*tries, strict=True))
    rows, places = vocabulary.rows(hashes)
    may_run_on = is_editable & _PARTICLES.has(words.heads[:, 2:4]).any(axis=1)
    splits = _splits(words, (is_rare | may_run_on).nonzero()[0], vocabulary)
    found = splits, (owners[places], operations[places], rows, np.full(len(rows), -1))
    owners, operations, rows, second_rows = map(np.concatenate, zip(*found, strict=True))

    levels = vocabulary.levels[rows].astype(np.int64)
    levels = np.where(second_rows < 0, levels, (levels + 2 * np.minimum(levels, vocabulary.levels[second_rows])) // 3)
    is_slip = (operations >= FIRST_TYPO) | (operations == SWAP) | (operations == SPLIT)
    merits = levels + _HEAD_STARTS[operations]
    gains = levels - own_levels[owners] + _RUN_ON_ALLOWANCE * ((operations == SPLIT) & may_run_on[owners])
    order = np.flatnonzero(np.where(is_slip, gains > 2, (gains > -_HEAD_STARTS[operations] - 2)))
    order = order[((owners[order] * 256 - merits[order]) * N_OPERATIONS + operations[order]).argsort(kind="stable")]
    order = order[spread(np.bincount(owners[order]))[1] < 2 * N_CHOICES]
    # Several edits may give one result: the likeliest stands for them.
    results = (owners * len(vocabulary.levels) + rows) * (len(vocabulary.levels) + 1) + second_rows
    order = order[np.sort(np.unique(results[order], return_index=True)[1])]
    return Candidates(owners[order], operations[order], rows[order], second_rows[order])


def _rules(words: Spellings, owners: Integers) -> Iterator[tuple[Integers, Integers, Hashes]]:
    yield owners, np.full(len(owners), RESPELL), words.hashes[owners]
    starts = np.where(_IS_ENDING, words.lengths[owners, None] - _OLD_LENGTHS, 0)
    column = owners[:, None]
    has_old = np.where(_IS_ENDING, words.tails[column, starts], words.heads[column, _OLD_LENGTHS]) == _OLD
    places, rules = np.nonzero(has_old & (words.lengths[column] > _OLD_LENGTHS))
    owners, starts = owners[places], starts[places, rules]
    rest = _NEW[rules] + POWERS[_NEW_LENGTHS[rules]] * words.tails[owners, starts + _OLD_LENGTHS[rules]]
    yield owners, FIRST_RULE + rules, words.heads[owners, starts] + POWERS[starts] * rest


def _typos(words: Spellings, rare: Integers) -> Iterator[tuple[Integers, Integers, Hashes]]:
    """One letter added, dropped, replaced or swapped with the next."""
    numbers, places = spread(words.lengths[rare] + 1)
    owners, power = rare[numbers], POWERS[places + 1]
    heads, added = words.heads[owners, places], power[:, None] * _LETTERS
    inserted = (heads + power * words.tails[owners, places])[:, None] + added
    yield owners.repeat(len(_LETTERS)), _INSERTIONS.repeat(len(owners), 0), inserted

    inside = places < words.lengths[owners]
    owners, places, power, heads = owners[inside], places[inside], power[inside], heads[inside]
    letters, following = SKELETON[words.letters[owners, places]], SKELETON[words.letters[owners, places + 1]]
    rest, old = words.tails[owners, places + 1], letters.astype(np.int64)
    yield owners, _DELETE + old, heads + POWERS[places] * rest
    replaced = (heads + power * rest)[:, None] + added[inside]
    yield owners.repeat(len(_LETTERS)), _REPLACE + _N * old[:, None] + _LETTERS, replaced
    difference = following.astype(np.uint64) - letters
    yield owners, np.full(len(owners), SWAP), words.hashes[owners] + difference * (power - POWERS[places + 2])


def _splits(words: Spellings, chosen: Integers, vocabulary: Vocabulary) -> Candidates:
    """Into two words of two letters or more, in each of their spellings."""
    numbers, places = spread(np.maximum(words.lengths[chosen] - 3, 0))
    owners, places = chosen[numbers], places + 2
    rows, cuts = vocabulary.rows(words.heads[owners, places])
    second_rows, firsts = vocabulary.rows(words.tails[owners[cuts], places[cuts]])
    return Candidates(owners[cuts[firsts]], np.full(len(firsts), SPLIT), rows[firsts], second_rows)
