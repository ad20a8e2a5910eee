"""The protocol of SadeedDiac-25's own evaluator, which drops every paragraph whose letters were changed."""

import re
from functools import lru_cache
from itertools import zip_longest

from diacritics.scoring.counts import DROPPED, Column
from diacritics.text.marks import SHADDA, SUKUN

_ARABIC = (
    "\u0600-\u0605\u060b\u060e-\u061a\u0620-\u0655\u0657\u0658\u066e-\u06d3\u06d5-\u06ef\u06fa-\u06ff"
    "\u08d4-\u08e2\u08f0-\u08f3\ufd3e\ufd3f\ufdf0-\ufdf8\ufdfa-\ufdfd"
)
_RUNS = re.compile(f"[{_ARABIC}]+|[^{_ARABIC}]+")
_has_letter = re.compile("[\u0621-\u063a\u0641-\u064a]").search
# A letter keeps its first mark, and one more after a shadda. A shadda after its vowel is lost.
_MARKED_LETTER = re.compile(f"([^\u064b-\u0652])({SHADDA}+[\u064b-\u0650{SUKUN}]|[\u064b-\u0652]?)")
_NEEDS_NO_MARK = "اآٱىوي\u0670\u06e5\u06e6"
_AL_PARTICLES, _LIL_PARTICLES = ("وَ", "فَ", "بِ", "كَ", "أَ"), ("وَ", "فَ", "أَ")


@lru_cache(1 << 16)
def _read(word: str) -> tuple[str, tuple[str, ...], bool]:
    """A word's letters, their marks, and whether it is fully marked."""
    found = _MARKED_LETTER.findall(word)
    letters, marks = "".join(letter for letter, _ in found), tuple(marks[-2:] for _, marks in found)
    article = _article(letters, marks)
    rest = [pair for place, pair in enumerate(zip(letters, marks, strict=True)) if place not in article]
    lacks_a_mark = any(letter not in _NEEDS_NO_MARK and mark in ("", SHADDA) for letter, mark in rest)
    return letters, marks, not (lacks_a_mark or rest[:1] in ([("و", "")], [("ي", "")]))


def _article(letters: str, marks: tuple[str, ...]) -> tuple[int, ...]:
    marked = [letter + mark for letter, mark in zip(letters, marks, strict=True)]
    for particles, openings in ((_AL_PARTICLES, ("ا",)), (_LIL_PARTICLES, ("لِ", "لَ"))):
        start = next((place for place, letter in enumerate(marked) if letter not in particles), len(marked))
        if len(marked) - start >= 4 and marked[start] in openings:
            lam, is_doubled = marked[start + 1], SHADDA in marks[start + 2]
            if lam == ("ل" if is_doubled else "لْ") or (lam == "لِ" and letters[start + 2] == "ا"):
                return start, start + 1
    return ()


def count(prediction: str, reference: str, strict: bool) -> list[int]:
    counts = [0] * len(Column)
    for predicted_run, reference_run in zip_longest(
        _RUNS.findall(prediction.strip()), _RUNS.findall(reference.strip())
    ):
        if predicted_run is None or reference_run is None:
            return DROPPED
        if not _has_letter(predicted_run):
            continue
        letters, given, is_fully_marked = _read(predicted_run)
        reference_letters, wanted, is_reference_full = _read(reference_run)
        if letters != reference_letters:
            return DROPPED
        differing = [place for place in range(len(letters)) if given[place] != wanted[place]]
        forgiven = [] if strict or is_reference_full else [place for place in differing if not wanted[place]]
        last = len(letters) - 1
        errors = len(differing) - len(forgiven)
        inner_errors = errors - (last in differing and last not in forgiven)
        counts[Column.LETTER_ERRORS] += errors
        counts[Column.INNER_LETTER_ERRORS] += inner_errors
        counts[Column.LETTERS] += len(letters) - len(forgiven)
        counts[Column.WORD_ERRORS] += errors > 0 and last not in forgiven
        counts[Column.INNER_WORD_ERRORS] += inner_errors > 0
        counts[Column.WORDS] += 1
        counts[Column.NOT_FULLY_MARKED] += not is_fully_marked
    counts[Column.INNER_LETTERS] = counts[Column.LETTERS]
    return counts
