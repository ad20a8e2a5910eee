"""The marks that a letter can carry, as small integer labels."""

import re

FATHATAN, DAMMATAN, KASRATAN, FATHA, DAMMA, KASRA, SHADDA, SUKUN = map(chr, range(0x064B, 0x0653))
DAGGER_ALEF = "\u0670"
TATWEEL = "\u0640"

VOWELS = (FATHA, DAMMA, KASRA, FATHATAN, DAMMATAN, KASRATAN)

# A label is an index into this tuple. Prepared corpora and trained models store labels, so the order is fixed.
MARKS = ("", *VOWELS, SUKUN, SHADDA, *(SHADDA + vowel for vowel in VOWELS))
BARE, A, U, I, AN, UN, IN, STILL, DOUBLED = range(9)  # noqa: E741
UNKNOWN = len(MARKS)  # a mark is due but was not written, or what was written is no legal combination
N_LABELS = len(MARKS)

LABELS = {spelling: label for label, marks in enumerate(MARKS) for spelling in (marks, marks[::-1])}
_COMMON_MARK = re.compile("[\u064b-\u0652]")
_ANY_MARK = re.compile("[\u064b-\u065f\u0670]")


def label_of(marks: str) -> int:
    """The label of one letter's marks, in any order; a mark typed twice counts once."""
    return LABELS.get("".join(dict.fromkeys(marks)), UNKNOWN)


def has_shadda(label: int) -> bool:
    return DOUBLED <= label < UNKNOWN


def vowel_of(label: int) -> int:
    """The label without its shadda."""
    return label - DOUBLED if has_shadda(label) else label


def with_vowel(label: int, vowel: int) -> int:
    """The label with another vowel, and its shadda if it had one."""
    return DOUBLED + vowel if has_shadda(label) else vowel


def completes(label: int, written: int) -> bool:
    """Whether a letter with the marks `written` may be given `label`.

    A written vowel is final, except that tanween fath is often typed without its shadda: جدًا.
    """
    if written == DOUBLED:
        return has_shadda(label)
    return written in (BARE, label) or (written, label) == (AN, DOUBLED + AN)


def remove_marks(text: str) -> str:
    """Remove U+064B-065F and the dagger alef."""
    return _ANY_MARK.sub("", text)


def remove_common_marks(text: str) -> str:
    """Remove the marks that a model writes. Dagger alefs, combining hamzas and Quranic signs are spelling, and stay."""
    return _COMMON_MARK.sub("", text)


def count_vowels(text: str) -> int:
    """The number of short vowels and sukuns: about four a word in fully marked text."""
    return sum(map(text.count, (FATHA, DAMMA, KASRA, SUKUN)))
