"""Taking the marks from an answer that may have dropped, added or respelt words."""

from collections.abc import Iterator
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

from diacritics.text.letters import PERSIAN_YEH, WASLA
from diacritics.text.marks import UNKNOWN
from diacritics.text.tokens import split_tokens
from diacritics.text.words import Word, read_word

_ALIKE = str.maketrans(f"أإآ{WASLA}ى{PERSIAN_YEH}ة", "ااااييه")  # what models respell without changing the word
_LEAST_MATCHED = 0.7  # of a word's letters: fewer match by chance too
_LONGEST_GAP = 12  # words; past that, the answer is another text


def take_labels(spellings: list[str], answer: str) -> list[bytes]:
    """For each word, the labels that the answer gives its letters, and UNKNOWN for a letter that it lacks."""
    given = list(filter(None, map(read_word, split_tokens(answer)[1::2])))
    own, theirs = ([letters.translate(_ALIKE) for letters in side] for side in (spellings, [w.letters for w in given]))
    labels = [bytes([UNKNOWN]) * len(letters) for letters in spellings]
    start = their_start = 0
    for block in Levenshtein.editops(own, theirs).as_matching_blocks():  # the last is empty, at both ends
        if max(block.a - start, block.b - their_start) <= _LONGEST_GAP:
            labels[start : block.a] = _by_letter(own[start : block.a], given[their_start : block.b])
        start, their_start = block.a + block.size, block.b + block.size
        labels[block.a : start] = map(_labels_of, given[block.b : their_start])
    return labels


def _labels_of(word: Word) -> bytes:
    return word.written if any(word.written) else bytes([UNKNOWN]) * len(word.letters)


def _by_letter(spellings: list[str], given: list[Word]) -> Iterator[bytes]:
    """Between two matching words: the marks of matching letters, for the words that mostly match."""
    own, theirs = "".join(spellings), "".join(word.letters for word in given).translate(_ALIKE)
    labels, offered = bytearray([UNKNOWN]) * len(own), b"".join(map(_labels_of, given))
    for block in Levenshtein.editops(own, theirs).as_matching_blocks():
        labels[block.a : block.a + block.size] = offered[block.b : block.b + block.size]
    for letters, end in zip(spellings, accumulate(map(len, spellings)), strict=True):
        taken = bytes(labels[end - len(letters) : end])
        is_matched = len(letters) - taken.count(UNKNOWN) >= _LEAST_MATCHED * len(letters)
        yield taken if is_matched else bytes([UNKNOWN]) * len(letters)
