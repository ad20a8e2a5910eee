"""Reading a word into letters that remember their place, and writing marks back into the untouched original."""

import re
from operator import add
from typing import NamedTuple

from diacritics.text.letters import ALPHABET, COMPOSED, READ_AS
from diacritics.text.marks import (
    AN,
    BARE,
    DOUBLED,
    MARKS,
    SHADDA,
    UNKNOWN,
    A,
    I,
    has_shadda,
    label_of,
    vowel_of,
    with_vowel,
)
from diacritics.text.tokens import is_word

LONGEST_WORD = 64  # letters; a longer run is not a word, and stays as it is

_is_plain = re.compile(f"[{ALPHABET}]{{1,{LONGEST_WORD}}}").fullmatch
# Marks of other traditions, such as the Quranic sukun and open tanween: a letter with one takes no more.
_is_special_mark = re.compile("[\u0656-\u065f\u06df-\u06e1\u08e3-\u08ff]").match
CLOSED = -1


class Word(NamedTuple):
    """A word as typed and as read.

    `written` holds each letter's label as the writer marked it. `places` holds the offset in `text` where each
    letter's marks go, or CLOSED for a letter that can take none; it is empty when the text is just the letters.
    """

    text: str
    letters: str
    written: bytes
    places: tuple[int, ...] = ()

    def write(self, labels: bytes) -> str:
        """The text, with whatever `labels` adds to the marks that it has."""
        if not self.places:
            return "".join(map(add, self.letters, map(MARKS.__getitem__, labels)))
        parts: list[str] = []
        start = 0
        for place, written, label in zip(self.places, self.written, labels, strict=True):
            if place != CLOSED and label != written:
                parts += self.text[start:place], _added_marks(written, label)
                start = place
        return "".join(parts) + self.text[start:]


def _added_marks(written: int, label: int) -> str:
    if written == BARE:
        return MARKS[label]
    return MARKS[vowel_of(label)] if has_shadda(written) else SHADDA


def read_word(token: str) -> Word | None:
    """The word in a token, or None if it is anything else."""
    if _is_plain(token):
        return Word(token, token, bytes(len(token)))
    if not is_word(token):
        return None
    letters: list[str] = []
    marks: list[str] = []
    places: list[int] = []
    for end, character in enumerate(token, 1):
        if spelt := READ_AS.get(character):
            letters += spelt
            marks += [""] * len(spelt)
            places += [CLOSED] * (len(spelt) - 1) + [end]
        elif composed := COMPOSED.get(letters[-1] + character):
            letters[-1] = composed
            if not marks[-1]:
                places[-1] = end
        elif character in MARKS or _is_special_mark(character):
            marks[-1] += character
            if character == SHADDA:
                places[-1] = end
    if len(letters) > LONGEST_WORD:
        return None
    written = bytearray(map(label_of, marks))
    for index, label in enumerate(written):
        if label == UNKNOWN:
            places[index] = CLOSED
        elif index and letters[index] in "اى":
            _take_from_alef(index, letters, written, places)
    return Word(token, "".join(letters), bytes(written), tuple(places))


def _take_from_alef(alef: int, letters: list[str], written: bytearray, places: list[int]) -> None:
    """Give the letter before an alef the marks that are typed after the alef by habit: شيئاً، لاَ."""
    before, label = alef - 1, written[alef]
    after_lam = letters[before] == "ل" and letters[alef] == "ا"
    if after_lam and places[before] == CLOSED and written[before] == BARE:
        # One ligature, with room for one set of marks: the lam's.
        written[before], written[alef] = label, BARE
        places[before], places[alef] = places[alef], CLOSED
    elif written[before] in (BARE, DOUBLED) and (
        vowel_of(label) == AN or has_shadda(label) or (after_lam and label in (A, I))
    ):
        written[before], written[alef] = label if has_shadda(label) else with_vowel(written[before], label), BARE
        if label == DOUBLED and places[before] != CLOSED:
            places[before] = places[alef]  # the vowel joins its shadda
        places[alef] = CLOSED
