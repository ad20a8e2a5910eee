"""Our own protocols: the corrected one, blind to the differences of marking style that do not change the sound."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from diacritics.arrays import Flags, Integers
from diacritics.scoring.corrected import MARK_VALUES, Alignment, Text, parse
from diacritics.scoring.counts import Counts
from diacritics.text.marks import DAGGER_ALEF, DAMMA, FATHA, FATHATAN, KASRA, SUKUN, remove_marks
from diacritics.text.tokens import LETTERS, SIGNS

_SLASHED = re.compile(f"(?<![{LETTERS}{SIGNS}])[{LETTERS}{SIGNS}]++(?:/[{LETTERS}{SIGNS}]++)++")


def pick_alternative(reference: str, number: int = 0) -> str:
    """A reference with one reading in place of each `a/b`. Different words around a slash, as in و/أو, stay."""
    return _SLASHED.sub(partial(_pick, number=number), reference) if "/" in reference else reference


def _pick(match: re.Match[str], number: int) -> str:
    readings = match[0].split("/")
    return readings[min(number, len(readings) - 1)] if len(set(map(remove_marks, readings))) == 1 else match[0]


def _bits(marks: str) -> int:
    """Every bit in which the count of these marks may be held."""
    return sum(15 * MARK_VALUES[mark] for mark in marks)


def sounded_marks(text: Text) -> tuple[Integers, Flags]:
    """Each letter's marks without those of style, and whether it was marked at all."""
    following = np.append(text.letters, 0)[1:]
    following[text.lengths.cumsum()[text.lengths > 0] - 1] = 0

    def is_at(letters: str, where: np.ndarray = text.letters) -> Flags:
        return np.isin(where, list(map(ord, letters)))

    marks = text.marks.copy()
    before_tanween = np.flatnonzero(is_at("اى", following) & (np.roll(marks, -1) & _bits(FATHATAN) > 0))
    marks[before_tanween] |= MARK_VALUES[FATHATAN]
    marks[before_tanween + 1] &= ~_bits(FATHATAN)
    is_marked = marks != 0
    marks &= ~_bits(SUKUN + DAGGER_ALEF)
    for places, ignored in (
        (is_at("ا"), FATHA + DAMMA + KASRA),
        (is_at("إ") | (is_at("ل") & is_at("ا", following)) | is_at("ي", following), KASRA),
        (is_at("اى", following), FATHA),
        (is_at("و", following), DAMMA),
    ):
        marks[places] &= ~_bits(ignored)
    return marks, is_marked


def judge(predictions: Sequence[str], references: Sequence[str], marked_only: bool) -> tuple[Alignment, Flags, Flags]:
    """As `corrected.judge`. Of a reference word's alternatives, the one with the fewest errors counts."""
    predicted = parse([pick_alternative(prediction) for prediction in predictions])
    picked = [pick_alternative(reference) for reference in references]
    alignment = Alignment(predicted, parse(picked))
    given = alignment.beside_reference(sounded_marks(predicted)[0])

    def against(reference: Text) -> tuple[Flags, Flags, np.ndarray]:
        wanted, is_marked = sounded_marks(reference)
        is_scored = is_marked | (not marked_only)
        is_wrong = (given != wanted) & is_scored
        return is_wrong, is_scored, np.bincount(alignment.words, is_wrong)[alignment.words]

    best = against(alignment.reference)
    slashes = max((word.count("/") for text in references if "/" in text for word in text.split()), default=0)
    for number in range(1, slashes + 1):
        previous, picked = picked, [pick_alternative(reference, number) for reference in references]
        if picked != previous and len((variant := parse(picked)).marks) == len(given):
            other = against(variant)
            is_closer = other[2] < best[2]
            for kept, offered in zip(best, other, strict=True):
                kept[is_closer] = offered[is_closer]
    return alignment, best[0], best[1]


def count(predictions: Sequence[str], references: Sequence[str], marked_only: bool) -> Counts:
    return Alignment.count(*judge(predictions, references, marked_only), arabic_only=True)
