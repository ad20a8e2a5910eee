"""Choosing each letter's label from the network's scores, among the legal ones."""

from collections.abc import Sequence

import numpy as np

from diacritics.arrays import Bytes, Floats, Integers, spread, starts_of
from diacritics.tagger.features import spell
from diacritics.tagger.lexicon import Lexicon
from diacritics.tasks.known_readings import prefer_known_readings
from diacritics.text.convention import CONSONANT, MAY_BE_BARE
from diacritics.text.letters import ALPHABET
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


def choose_labels(scores: Floats, words: Sequence[tuple[str, bytes, bytes]], text: Integers, lexicon: Lexicon) -> Bytes:
    """The best legal label for each letter of a text, such that no letter that is due a mark stays bare.

    `words` holds each distinct word's letters, written labels and roles; `text` holds places in `words`.
    """
    spellings, all_written, all_roles = zip(*words, strict=True)
    lengths = np.array([len(spelling) for spelling in spellings])
    owners, steps = spread(lengths[text])
    rows = starts_of(lengths)[text][owners] + steps
    letters, written, roles = (
        np.frombuffer(joined, np.uint8)[rows]
        for joined in (spell("".join(spellings)), b"".join(all_written), b"".join(all_roles))
    )
    lasts = lengths[text].cumsum() - 1
    places = np.full(len(rows), _INNER)
    places[lasts - 1] = _PLACE_BEFORE[letters[lasts]]
    places[lasts] = _LAST
    places[steps == 0] = _FIRST

    penalties = _BY_LETTER[letters, places]
    penalties[roles == CONSONANT, BARE] = -np.inf
    if written.any():
        penalties[written != BARE] = _BY_WRITTEN[written[written != BARE]]
    scores = scores + penalties
    labels = scores.argmax(1)
    prefer_known_readings(scores, labels, letters.tobytes(), lengths[text], lexicon)
    while True:  # a waw or yeh is a long vowel only after its own short vowel
        before = np.concatenate([[BARE], labels[:-1]]) * (steps > 0)
        due = np.flatnonzero((labels == BARE) & (written == BARE) & ~_MAY_BE_BARE[roles, before])
        if not len(due):
            chosen: Bytes = labels.astype(np.uint8)
            return chosen
        labels[due] = scores[due, 1:].argmax(1) + 1
