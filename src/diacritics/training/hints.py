"""Marks as writers leave them in otherwise bare text, so that the network learns to follow them."""

import re
from functools import lru_cache

import numpy as np

from diacritics.data.corpus import Form
from diacritics.text.marks import AN, BARE, DOUBLED, MARKS, UNKNOWN, U, has_shadda, vowel_of

_WINDOWS_WITH_HINTS, _WINDOWS_WITH_PASSIVES_MARKED = 0.12, 0.2
# The share of words with any mark, of their letters in full, and of their shaddas and tanweens.
_HABITS = ((1, 0.04, 0.05), (1, 0.3, 0.3), (1, 0, 0.7), (0.3, 1, 1))

_PERFECT = "(?:[^متين]ُ(?:.ْ|و)?.ّ?ِي?|[متين]ُ.ِ).(?:َ|َت[ِْ]|ُوا)"  # فُعِلَ، أُفْعِلَ، فُوعِلَ، فُعِّلَتْ
_IMPERFECT = "[يت]ُ.*َا?[^ةا]ّ?(?:[َُْ]|ى|ُونَ)"  # يُفْعَلُ، تُقَامُ، يُسَمَّى
_is_passive = re.compile(f"(?:[وف]َ)?(?:{_PERFECT}|{_IMPERFECT})").fullmatch


def draw_hints(forms: list[Form], random: np.random.Generator) -> list[bytes]:
    """The written labels of one window's forms. Most windows have none."""
    chance = random.random()
    if chance < _WINDOWS_WITH_HINTS:
        return _scattered(forms, random)
    if chance < _WINDOWS_WITH_HINTS + _WINDOWS_WITH_PASSIVES_MARKED:
        return list(map(_damma_of_passive, forms))
    return [bytes(len(form.labels)) for form in forms]


def _scattered(forms: list[Form], random: np.random.Generator) -> list[bytes]:
    words, letters, habit = _HABITS[random.integers(len(_HABITS))]

    def hint(label: int, chance: float) -> int:
        if label != UNKNOWN and chance < letters:
            return label
        if vowel_of(label) == AN and chance < habit:
            return AN if chance < habit / 2 else label
        return DOUBLED if has_shadda(label) and chance < habit * 0.6 else BARE

    return [
        bytes(map(hint, form.labels, random.random(len(form.labels)).tolist()))
        if random.random() < words
        else bytes(len(form.labels))
        for form in forms
    ]


@lru_cache(1 << 16)
def _damma_of_passive(form: Form) -> bytes:
    """Newspapers mark a passive verb with its first damma alone, so that mark says more than its vowel."""
    hints = bytearray(len(form.labels))
    if U in form.labels[:2] and UNKNOWN not in form.labels:
        marked = "".join(letter + MARKS[label] for letter, label in zip(*form, strict=True))
        if _is_passive(marked):
            hints[form.labels.index(U)] = U
    return bytes(hints)
