"""The protocol of Fadel et al. (2019), which compares letters by position and so cannot score altered text."""

import re
from functools import lru_cache

from diacritics.scoring.counts import DROPPED, Column
from diacritics.text.marks import SHADDA

_LETTERS, _MARKS, _VOWELS = "\u0621-\u063a\u0641-\u064a", "\u064b-\u0652", "\u064b-\u0650"
_WORD = re.compile(f"[{_LETTERS}][{_LETTERS}{_MARKS}]*")
_CLASSIFIED = re.compile(f"([{_LETTERS}])({SHADDA}[{_VOWELS}]|[{_VOWELS}]{SHADDA}|[{_MARKS}]?)")


@lru_cache(1 << 16)
def _read(word: str) -> tuple[str, tuple[str, ...]]:
    found = _CLASSIFIED.findall(word)
    return "".join(letter for letter, _ in found), tuple("".join(sorted(marks)) for _, marks in found)


def count(prediction: str, reference: str, marked_only: bool) -> list[int]:
    given_words, wanted_words = ([_read(word) for word in _WORD.findall(text)] for text in (prediction, reference))
    given = [marks for _, word in given_words for marks in word]
    if len(given_words) != len(wanted_words) or len(given) != sum(len(letters) for letters, _ in wanted_words):
        return DROPPED
    counts = [0] * len(Column)
    start = 0
    for _, wanted in wanted_words:
        scored = [place for place, marks in enumerate(wanted) if marks or not marked_only]
        wrong = [place for place in scored if given[start + place] != wanted[place]]
        last = len(wanted) - 1
        start += len(wanted)
        counts[Column.LETTER_ERRORS] += len(wrong)
        counts[Column.LETTERS] += len(scored)
        counts[Column.INNER_LETTER_ERRORS] += len(wrong) - (last in wrong)
        counts[Column.INNER_LETTERS] += len(scored) - (last in scored)
        counts[Column.WORD_ERRORS] += bool(wrong)
        counts[Column.INNER_WORD_ERRORS] += wrong not in ([], [last])
    counts[Column.WORDS] = len(wanted_words)
    counts[Column.ALTERED] = [letters for letters, _ in given_words] != [letters for letters, _ in wanted_words]
    return counts
