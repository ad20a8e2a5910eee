"""What the editor's network is told about each distinct token. Training and prediction both use this code."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from diacritics.arrays import MULTIPLIER, Bytes, Floats, Hashes, HashSet, Integers, spread
from diacritics.editor.candidates import KEEP, N_CHOICES, RESPELL, Candidates, find_candidates
from diacritics.editor.spellings import (
    POWERS,
    SKELETON,
    WIDTH,
    Spellings,
    hash_rows,
    hash_skeletons,
    lengths_of,
    rows_of,
    word_of,
)
from diacritics.editor.vocabulary import Vocabulary, level_of
from diacritics.text.affixes import PATTERN_LETTERS, PREFIXES, SUFFIXES
from diacritics.text.letters import ALPHABET, spell

N_EDGE_LETTERS = 8  # the first four and the last four
N_HASHED = 5  # the skeleton, the spelling, the stem, its affixes, its consonant pattern
_CONFUSED = np.frombuffer(spell("اأإآةهىيءؤئ"), np.uint8)
N_WORD_FIGURES, N_CHOICE_FIGURES = 7, 5 + len(_CONFUSED)

# Rarer words get no vector of their own: training would see them too seldom to learn one.
_LEAST_SKELETON_LEVEL, _LEAST_SPELLING_LEVEL = level_of(15), level_of(100)
_LEVEL_SCALE = np.float32(1 / 16)
_DEPTHS = np.arange(N_EDGE_LETTERS // 2)
_PREFIXES, _SUFFIXES = (HashSet(hash_skeletons(sorted(affixes))) for affixes in (PREFIXES, SUFFIXES))
_PATTERN = np.where(np.isin(SKELETON, list(spell(PATTERN_LETTERS))), SKELETON, 99).astype(np.uint8)
_SEEDS = np.arange(1, N_HASHED + 1, dtype=np.uint64)
_STRETCH = re.compile(r"(\S)\1{2,}")


class Features(NamedTuple):
    """The encoder's inputs, for W tokens with C choices in all."""

    edges: Integers  # [W, N_EDGE_LETTERS]
    hashes: Integers  # [W, N_HASHED]; 0 for none
    figures: Floats  # [W, N_WORD_FIGURES]
    slots: Integers  # [W, N_CHOICES]: places among the choices; C for none
    owners: Integers  # [C]
    operations: Integers  # [C]
    choice_edges: Integers  # [C, N_EDGE_LETTERS]
    choice_hashes: Integers  # [C]
    choice_figures: Floats  # [C, N_CHOICE_FIGURES]


class Reading(NamedTuple):
    features: Features
    choices: Integers  # [W, N_CHOICES, 3]: the operation, and the one or two rows of the vocabulary; -1 for none
    joints: Hashes  # [W, 2]: the skeleton's hash, and the factor for the hash of what is joined to it


def is_letters(form: str) -> bool:
    """A form is a word's bare letters, or the name of another token; that of a line's end is empty."""
    return bool(form) and form[0] in ALPHABET


def spelling_of(choice: Sequence[int], vocabulary: Vocabulary) -> str:
    return " ".join(word_of(vocabulary.letters[row]) for row in choice[1:] if row >= 0)


def joined_levels(joints: Hashes, grid: Integers, vocabulary: Vocabulary) -> Floats:
    """For rows of tokens: how common each would be as one word with the next."""
    own, factors, following = joints[grid, 0], joints[grid, 1], np.zeros(grid.shape, np.uint64)
    following[:, :-1] = own[:, 1:]
    return vocabulary.top_levels((own + factors * following) * ((own > 0) & (following > 0))) * _LEVEL_SCALE


def read_forms(forms: Sequence[str], vocabulary: Vocabulary) -> Reading:
    typed = [form if is_letters(form) else "" for form in forms]
    letters, words = rows_of(typed), Spellings.of(_STRETCH.sub(r"\1", " ".join(typed)).split(" "))
    rows, owners = vocabulary.rows(hash_rows(SKELETON.take(letters)))
    is_own = (vocabulary.letters[rows] == letters[owners]).all(axis=1)
    own_rows, own_levels = np.full(len(forms), -1), np.zeros(len(forms), np.uint8)
    own_rows[owners[is_own]], own_levels[owners[is_own]] = rows[is_own], vocabulary.levels[rows[is_own]]

    edits = _with_keeping(find_candidates(words, own_levels, vocabulary), own_rows)
    ranks = spread(np.bincount(edits.owners))[1]
    edits, ranks = Candidates(*(column[ranks < N_CHOICES] for column in edits)), ranks[ranks < N_CHOICES]
    slots, choices = np.full((len(forms), N_CHOICES), len(ranks)), np.full((len(forms), N_CHOICES, 3), -1)
    slots[edits.owners, ranks], choices[edits.owners, ranks] = np.arange(len(ranks)), np.stack(edits[1:], axis=1)

    is_kept, is_split = edits.operations == KEEP, edits.second_rows >= 0
    first = np.where(is_kept[:, None], letters[edits.owners], vocabulary.letters[edits.rows])
    second = vocabulary.letters[edits.second_rows[is_split]]
    levels = np.where(is_kept, own_levels[edits.owners], vocabulary.levels[edits.rows])
    edges, confused = _edges(first), _count_confused(first)
    edges[is_split, len(_DEPTHS) :] = _edges(second)[:, len(_DEPTHS) :]
    confused[is_split] += _count_confused(second)
    (stem_hashes, stem_levels, skeleton_levels), best_levels = _stems(words, vocabulary), np.zeros(len(forms), np.uint8)
    np.maximum.at(best_levels, edits.owners, levels * ~is_split * (edits.operations > RESPELL))
    compared = np.stack([levels, vocabulary.levels[edits.second_rows] * is_split, own_levels[edits.owners]], axis=1)
    gains = (levels.astype(np.float32)[:, None] - np.stack([own_levels, skeleton_levels], axis=1)[edits.owners]) / 8

    hashes = np.column_stack(
        [
            words.hashes * (skeleton_levels >= _LEAST_SKELETON_LEVEL),
            hash_rows(letters) * (own_levels >= _LEAST_SPELLING_LEVEL),
            stem_hashes,
        ]
    )
    for place in np.flatnonzero(words.lengths == 0).tolist():
        hashes[place] = 1 + crc32(forms[place].encode())
    is_frequent = levels >= _LEAST_SPELLING_LEVEL
    result_hashes = np.where(is_frequent, hash_rows(first), hash_rows(SKELETON.take(first)))
    is_stretched = lengths_of(letters) > words.lengths
    figures = [own_levels, skeleton_levels, best_levels, stem_levels, words.lengths, 16 * is_stretched]
    features = Features(
        edges[is_kept],
        _scatter(hashes, _SEEDS),
        np.array([*figures, 16 * (own_levels == 0)], np.float32).T.copy() * _LEVEL_SCALE,
        slots,
        edits.owners,
        edits.operations,
        edges,
        _scatter(result_hashes * (levels >= _LEAST_SKELETON_LEVEL), _SEEDS[is_frequent.astype(np.int64)]),
        np.hstack([compared * _LEVEL_SCALE, gains, (confused - confused[is_kept][edits.owners]).clip(-2, 2)]),
    )
    return Reading(features, choices, np.stack([words.hashes, POWERS[words.lengths]], axis=1))


def _with_keeping(edits: Candidates, own_rows: Integers) -> Candidates:
    """Each word's candidates, led by the word as it is."""
    every, none = np.arange(len(own_rows)), np.full(len(own_rows), -1)
    is_other = (edits.rows != own_rows[edits.owners]) | (edits.second_rows >= 0)
    kept = Candidates(every, np.full(len(every), KEEP), none, none)
    columns = [np.concatenate([own, others[is_other]]) for own, others in zip(kept, edits, strict=True)]
    order = columns[0].argsort(kind="stable")
    return Candidates(*(column[order] for column in columns))


def _edges(letters: Bytes) -> Integers:
    from_end = lengths_of(letters)[:, None] - 1 - _DEPTHS  # a negative place is in the padding
    return np.hstack([letters[:, : len(_DEPTHS)], letters[np.arange(len(letters))[:, None], from_end]], dtype=np.int64)


def _count_confused(letters: Bytes) -> Floats:
    cells = np.arange(len(letters))[:, None] * len(SKELETON) + letters
    counts = np.bincount(cells.ravel(), minlength=len(letters) * len(SKELETON)).reshape(-1, len(SKELETON))
    return counts[:, _CONFUSED].astype(np.float32)


def _stems(words: Spellings, vocabulary: Vocabulary) -> tuple[Hashes, Bytes, Bytes]:
    """The hashes of each word's likeliest stem, of the affixes round it and of its pattern; then the levels of
    the stem and of the whole skeleton."""
    every = np.arange(len(words.lengths))
    ends = np.maximum(words.lengths[:, None] - np.arange(6), 0)
    may_start, may_end = _PREFIXES.has(words.heads[:, :5]), _SUFFIXES.has(words.tails[every[:, None], ends])
    is_possible = may_start[:, :, None] & may_end[:, None] & (ends[:, None] - np.arange(5)[:, None] > 2)
    is_possible[:, 0, 0] = True
    owners, starts, cuts = np.nonzero(is_possible)
    stops = ends[owners, cuts]
    stems = (words.heads[owners, stops] - words.heads[owners, starts]) * POWERS[-starts]
    levels = vocabulary.top_levels(stems)
    # A short stem is shared by more words, by chance too, so it needs a higher level to win.
    merits = (levels + np.minimum(stops - starts, 5) * 2 - 6 * (starts == 0) * (cuts == 0)) * (levels > 0)
    whole = owners.searchsorted(every)
    best = np.lexsort((stops - starts, -merits, owners))[whole]
    starts, stops, places = starts[best], stops[best], np.arange(WIDTH)
    pattern = _PATTERN.take(words.letters) * ((places >= starts[:, None]) & (places < stops[:, None]))
    affixes = words.heads[every, starts] + POWERS[6] * words.tails[every, stops] + np.uint64(1)
    hashes = [stems[best] * (levels[best] >= _LEAST_SKELETON_LEVEL), affixes, hash_rows(pattern) * POWERS[-starts]]
    return np.stack(hashes, axis=1), levels[best], levels[whole]


def _scatter(hashes: Hashes, seeds: Hashes) -> Integers:
    """Numbers for the network's one table, which differ from seed to seed; 0 stays 0."""
    mixed = (hashes ^ hashes >> np.uint64(31)) + seeds
    return (mixed * MULTIPLIER >> np.uint64(33)).astype(np.int64) * (hashes > 0)
