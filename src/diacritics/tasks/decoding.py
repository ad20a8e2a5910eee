"""Choosing each letter's label from the network's scores, among the legal ones."""

import numpy as np

from diacritics.arrays import Bytes, Floats, Integers
from diacritics.tagger.lexicon import Lexicon
from diacritics.tasks.known_readings import prefer_known_readings
from diacritics.tasks.layout import Layout
from diacritics.text.convention import CONSONANT, MAY_BE_BARE
from diacritics.text.letters import ALPHABET, spell
from diacritics.text.marks import (
    AN,
    BARE,
    DOUBLED,
    IN,
    N_LABELS,
    UN,
    UNKNOWN,
    A,
    I,
    U,
    completes,
    has_shadda,
    vowel_of,
)

_FIRST, _INNER, _LAST, _BEFORE_LAST_ALEF, _BEFORE_LAST_WAW = range(5)
_TANWEEN_AT = {_LAST: (AN, UN, IN), _BEFORE_LAST_ALEF: (AN,), _BEFORE_LAST_WAW: (UN, IN)}


def _is_legal(letter: str, place: int, label: int) -> bool:
    vowel = vowel_of(label)
    if label == DOUBLED or (vowel in (AN, UN, IN) and vowel not in _TANWEEN_AT.get(place, ())):
        return False
    if letter == "ا":  # it takes a vowel where it stands for a hamza that the writer left out
        return label in (BARE, A, U, I)
    if letter in "آىٱ":
        return label == BARE
    if letter == "إ":
        return label in (I, IN)
    return not (has_shadda(label) and (place == _FIRST or letter in "ةء"))


def _penalties(allowed: object) -> Floats:
    return np.where(np.array(allowed), 0, -np.inf).astype(np.float32)


_LABELS = range(N_LABELS)
_BY_LETTER = _penalties(
    [[[_is_legal(letter, place, label) for label in _LABELS] for place in range(5)] for letter in " " + ALPHABET]
)
_BY_WRITTEN = _penalties(
    [[label != DOUBLED and completes(label, written) for label in _LABELS] for written in range(UNKNOWN + 1)]
)
_MAY_BE_BARE = np.array(MAY_BE_BARE)
_PLACE_BEFORE = np.full(len(ALPHABET) + 1, _INNER)
_PLACE_BEFORE[list(spell("اىو"))] = _BEFORE_LAST_ALEF, _BEFORE_LAST_ALEF, _BEFORE_LAST_WAW


def legal_scores(scores: Floats, layout: Layout) -> Floats:
    """The scores, with minus infinity for the labels that a letter cannot take or that defy the writer's marks."""
    places = np.full(len(scores), _INNER)
    places[layout.lasts - 1] = _PLACE_BEFORE[layout.letters[layout.lasts]]
    places[layout.lasts] = _LAST
    places[layout.starts] = _FIRST
    penalties = _BY_LETTER[layout.letters, places]
    penalties[layout.roles == CONSONANT, BARE] = -np.inf
    if layout.written.any():
        is_written = layout.written != BARE
        penalties[is_written] = _BY_WRITTEN[layout.written[is_written]]
    return scores + penalties


def choose_labels(scores: Floats, layout: Layout, lexicon: Lexicon) -> Bytes:
    """The best label for each letter by its legal scores, such that no letter that is due a mark stays bare."""
    labels = scores.argmax(1)
    prefer_known_readings(scores, labels, layout, lexicon)
    while len(due := bare_but_due(labels, layout)):
        labels[due] = scores[due, 1:].argmax(1) + 1
    return labels.astype(np.uint8)


def bare_but_due(labels: Integers, layout: Layout) -> Integers:
    """A waw or yeh is a long vowel only after its own short vowel."""
    before = np.concatenate([[BARE], labels[:-1]]) * (layout.steps > 0)
    return np.flatnonzero((labels == BARE) & (layout.written == BARE) & ~_MAY_BE_BARE[layout.roles, before])
