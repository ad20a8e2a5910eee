"""Writing fewer marks than a word's full reading has."""

import numpy as np

from diacritics.arrays import Bytes, Flags
from diacritics.tagger.lexicon import FAVOURED_WORDS, WORDS, Lexicon
from diacritics.tasks.known_readings import known_readings
from diacritics.tasks.layout import Layout
from diacritics.text.affixes import PRONOUNS
from diacritics.text.letters import ALPHABET, spell
from diacritics.text.marks import AN, BARE, DOUBLED, IN, STILL, UN, UNKNOWN, A, I, U, completes, vowel_of

_LABELS = range(UNKNOWN + 1)
_VOWEL = np.array(list(map(vowel_of, _LABELS)), np.uint8)
_SHADDA = np.array(_LABELS, np.uint8) - _VOWEL  # a label without its vowel
_COMPLETES = np.array([[completes(label, written) for label in _LABELS] for written in _LABELS])
_IMPLIED = np.full(len(ALPHABET) + 1, UNKNOWN)  # the short vowel that goes before a long one
_IMPLIED[list(spell("اىوي"))] = A, A, U, I
_ALEF, _LAM, _TEH_MARBUTA = spell("الة")
_PARTICLES = list(spell("وفبكلأ"))
_PRONOUNS = sorted(map(spell, PRONOUNS), key=len, reverse=True)

_USUAL_SHARE = 0.6  # a reader assumes a reading that has this share of a spelling's uses
_FEWEST_USES = 3
_SURE = 0.9


def pausal(labels: Bytes, layout: Layout, before_pause: Flags) -> Bytes:
    """Before a pause, a last vowel falls silent, and tanween fath becomes ā."""
    labels, places = labels.copy(), _endings(labels, layout)[before_pause & (layout.lengths > 1)]
    own, letters = labels[places], layout.letters[places]
    is_long = _IMPLIED[letters] == _VOWEL[labels[places - 1]]
    silent = np.where(_SHADDA[own], DOUBLED, np.where(is_long | (own == BARE) | (letters == _ALEF), BARE, STILL))
    labels[places] = np.where((_VOWEL[own] == AN) & (letters != _TEH_MARBUTA), _SHADDA[own] + A, silent)
    return labels


def without_endings(labels: Bytes, layout: Layout) -> Bytes:
    labels, places = labels.copy(), _endings(labels, layout)[layout.lengths > 1]
    labels[places] = _SHADDA[labels[places]]
    return labels


def _endings(labels: Bytes, layout: Layout) -> np.ndarray:
    """Each word's last letter or, before the silent letter of كِتَابًا and عَمْرٌو, the one with the tanween."""
    return layout.lasts - (np.isin(_VOWEL[labels[layout.lasts - 1]], (AN, UN, IN)) & (layout.lengths > 1))


def light(labels: Bytes, layout: Layout) -> Bytes:
    """Without the short vowel before a long one."""
    following, next_labels, to_come = np.roll(layout.letters, -1), np.roll(labels, -1), layout.lasts[layout.owners]
    to_come -= np.arange(len(labels))
    is_implied = (_IMPLIED[following] == _VOWEL[labels]) & (next_labels == BARE) & (to_come > 0)
    # After a particle, an alef before a consonant without a vowel is no long vowel: وَالْبَيْتُ، فَاسْتَمَعَ.
    second, second_labels = np.roll(layout.letters, -2), np.roll(labels, -2)
    is_still = np.isin(second_labels, (BARE, STILL)) | (_SHADDA[second_labels] > 0)
    is_still |= (second == _LAM) & (np.roll(layout.letters, -3) == _ALEF) & (second_labels == I)
    is_particle = np.isin(layout.letters, _PARTICLES)
    is_particle &= (layout.steps == 0) | ((layout.steps == 1) & np.roll(is_particle, 1))
    is_wasl = is_particle & (following == _ALEF) & is_still & (to_come > 2)
    return np.where(is_implied & ~is_wasl, _SHADDA[labels], labels)


def hints(labels: Bytes, layout: Layout, lexicon: Lexicon, stem_confidence: np.ndarray) -> Bytes:
    """Marks only on a word whose stem is not read as its spelling usually is, or which is both rare and doubtful."""
    words = np.arange(len(layout.starts))
    endings = layout.lasts - [_pronoun_length(spelling) for spelling in layout.spellings(words)]
    is_ending = np.arange(len(labels)) >= endings[layout.owners]
    could_be_misread = stem_confidence < _SURE
    for table in (WORDS, FAVOURED_WORDS):  # the latter, which knows today's usage, has the last word
        known = known_readings(words, labels, layout, lexicon, table)
        own = labels[known.letters]
        differs = np.where(is_ending[known.letters], _SHADDA[known.labels] != _SHADDA[own], known.labels != own)
        is_same = np.bincount(known.owners, differs, len(known.words)) == 0
        uses, same = (np.bincount(known.words, known.weights * part, len(words)) for part in (1, is_same))
        could_be_misread = np.where(uses >= _FEWEST_USES, same < _USUAL_SHARE * uses, could_be_misread)
    return labels * could_be_misread[layout.owners]


def _pronoun_length(spelling: bytes) -> int:
    return next((len(end) for end in _PRONOUNS if spelling.endswith(end) and len(spelling) - len(end) > 2), 0)


def keeping_written(styled: Bytes, full: Bytes, written: Bytes) -> Bytes:
    """A style never takes a writer's mark away."""
    return np.where(_COMPLETES[written, styled], styled, np.where(styled == BARE, written, full))
