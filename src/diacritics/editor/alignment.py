"""From a text and its correction to each token's labels."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from diacritics.editor.features import is_letters
from diacritics.editor.spellings import TO_SKELETON
from diacritics.text.forms import Forms
from diacritics.text.punctuation import LABELS, PUNCTUATION


class Slot(NamedTuple):
    form: str  # what the network reads
    wanted: str | None  # what it should be; None where that is not known
    mark: int = 0  # the label of the mark that is missing after it
    joins: bool = False  # it is one word with the next


def forms_in(text: str) -> list[str]:
    forms = Forms()
    return [forms.names[number] for number in forms.read(text)[1]]


def align(source: str, correction: str) -> list[Slot]:
    """Letters are aligned, not words, so that words that were joined or split find their match too."""
    forms, (wanted, marks) = forms_in(source), _without_marks(forms_in(correction))
    words = [form for form in forms if form not in PUNCTUATION]
    written, corrected = " ".join(words) + " ", " ".join(wanted) + " "
    marks_at = dict(zip(accumulate(len(word) + 1 for word in wanted), marks, strict=True))
    places = np.zeros(len(written) + 1, np.int64)  # for each place in the source, the place in the correction
    for step in Levenshtein.opcodes(written.translate(TO_SKELETON), corrected.translate(TO_SKELETON)):
        own = np.arange(step.src_start, step.src_end)
        places[own + 1] = np.minimum(own + 1 + step.dest_start - step.src_start, step.dest_end)

    slots, start = [], 0
    for form, following in zip(forms, [*forms[1:], ""], strict=True):
        if form in PUNCTUATION:
            slots.append(Slot(form, form))
            continue
        first, last = places[start], places[start := start + len(form) + 1]
        match = corrected[first:last]
        is_joined = form == match and is_letters(form) and is_letters(following)
        # Words that the corrector added are no part of this one, unless they were run together with it.
        options = [match.strip(), *match.split()]
        nearest = min(options, key=lambda option: Levenshtein.distance(form, option))
        mark = 0 if following and following in PUNCTUATION else marks_at.get(int(last), 0)
        slots.append(Slot(form, nearest or form, mark, is_joined))
    return slots


def _without_marks(forms: list[str]) -> tuple[list[str], list[int]]:
    words: list[str] = []
    marks: list[int] = []
    for form in forms:
        if form not in PUNCTUATION:
            words.append(form)
            marks.append(0)
        elif marks and not marks[-1]:
            marks[-1] = LABELS.index(form)
    return words, marks
