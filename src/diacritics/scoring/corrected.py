"""The DiacriticS study's corrected protocol: marks belong to letters, and words are aligned before they are compared.

A block of paragraphs is parsed and compared as numpy arrays; only altered paragraphs need an alignment.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from diacritics.arrays import Flags, Hashes, Integers, hash_runs, spread, starts_of
from diacritics.scoring.counts import Column, Counts
from diacritics.text.marks import DAGGER_ALEF, TATWEEL, remove_marks

LETTERS = "\u0621-\u063a\u0641-\u064a\u0671-\u06d3"
MARKS = "\u064b-\u065f\u0670"
_CITATION = re.compile(r"\(\s*\d+\s*/\s*\d+\s*\)")
_DELETED = re.compile(rf"[^\w\s{MARKS}]|{TATWEEL}")
_ASCII_DIGITS = str.maketrans("٠١٢٣٤٥٦٧٨٩", "0123456789")
# Text without any of these is changed by NFC only in the order of its marks, which does not matter here.
_MAY_COMPOSE = re.compile("[^\x01-\u02ff\u0600-\u0652\u0656-\u06ff\u2002-\u206f\ufb50-\ufdff\ufe70-\ufeff]").search
_TABLE_SIZE = 1 << 16
_DELETE, _MARK, _PARAGRAPH, _SPACE, _OTHER, _LETTER = range(6)

# A letter's marks are the sum of these, which counts each mark whatever their order.
MARK_VALUES = {mark: 1 << 4 * place for place, mark in enumerate([*map(chr, range(0x064B, 0x0653)), DAGGER_ALEF])}
MARK_VALUES |= {chr(0x0653 + place): 1 << 36 + 2 * place for place in range(13)}


def strip_diacritics(text: str) -> str:
    """Remove every mark, and tatweel."""
    return remove_marks(text).replace(TATWEEL, "")


def normalise(text: str) -> str:
    return _CITATION.sub("", unicodedata.normalize("NFC", text).translate(_ASCII_DIGITS))


def clean_and_tokenize(text: str) -> list[str]:
    """A text's tokens, without page citations, tatweel and punctuation."""
    return _DELETED.sub("", normalise(text)).split()


def words_of(text: str) -> list[str]:
    """The words that are scored."""
    return [unicodedata.normalize("NFC", token) for token in clean_and_tokenize(text) if remove_marks(token)]


class Text(NamedTuple):
    """A block of paragraphs. Letters are the Arabic ones alone."""

    letters: NDArray[np.uint32]
    marks: Integers  # for each letter, a sum of MARK_VALUES
    lengths: Integers  # for each word, its number of letters
    skeletons: Hashes  # for each word
    sizes: Integers  # for each paragraph, its number of words


@cache
def _tables() -> tuple[NDArray[np.uint8], Integers]:
    characters = "".join(map(chr, range(_TABLE_SIZE)))
    kinds = np.full(_TABLE_SIZE, _DELETE, np.uint8)
    for kind, pattern in {_OTHER: r"\w", _SPACE: r"\s", _LETTER: f"[{LETTERS}]", _MARK: f"[{MARKS}]"}.items():
        for run in re.finditer(pattern + "+", characters):
            kinds[run.start() : run.end()] = kind
    kinds[[0, ord(TATWEEL)]] = _PARAGRAPH, _DELETE
    values = np.zeros(_TABLE_SIZE, np.int64)
    values[list(map(ord, MARK_VALUES))] = list(MARK_VALUES.values())
    return kinds, values


def parse(paragraphs: Sequence[str]) -> Text:
    kind_table, value_table = _tables()
    cleaned = (" ".join(words_of(text)) if _MAY_COMPOSE(text) else _CITATION.sub("", text) for text in paragraphs)
    codes = np.frombuffer(("\0" + "\0".join(cleaned) + " ").encode("utf-32-le"), np.uint32)
    # Beyond the table, cleaning has left only word characters.
    kinds = np.where(codes < _TABLE_SIZE, kind_table.take(codes, mode="clip"), np.uint8(_OTHER))
    bases = np.flatnonzero(kinds > _MARK)
    marks = np.add.reduceat(value_table.take(codes, mode="clip"), bases)
    codes, kinds = codes[bases], kinds[bases]
    codes[(codes >= 0x0660) & (codes <= 0x0669)] -= np.uint32(0x0660 - ord("0"))

    in_word, is_letter = kinds > _SPACE, kinds == _LETTER
    starts, ends = (np.flatnonzero(in_word[1:] != in_word[:-1]) + 1).reshape(-1, 2).T
    letters_before = is_letter.cumsum()
    sizes = np.diff(starts.searchsorted(np.flatnonzero(kinds == _PARAGRAPH)), append=len(starts))
    lengths = letters_before[ends - 1] - letters_before[starts - 1]
    return Text(codes[is_letter], marks[is_letter], lengths, hash_runs(codes[in_word], ends - starts), sizes)


class Alignment:
    """Pairs each reference word with the predicted word of the same skeleton, if it has one."""

    def __init__(self, predicted: Text, reference: Text) -> None:
        self.predicted, self.reference = predicted, reference
        self.is_altered: Flags = (predicted.sizes != reference.sizes) | (
            hash_runs(predicted.skeletons, predicted.sizes) != hash_runs(reference.skeletons, reference.sizes)
        )
        self.paragraphs, places = spread(reference.sizes)  # for each reference word
        firsts, predicted_firsts = starts_of(reference.sizes), starts_of(predicted.sizes)
        self.partners = np.where(self.is_altered[self.paragraphs], -1, predicted_firsts[self.paragraphs] + places)
        for row in np.flatnonzero(self.is_altered).tolist():
            first, other = firsts[row], predicted_firsts[row]
            wanted = reference.skeletons[first : first + reference.sizes[row]].tolist()
            given = predicted.skeletons[other : other + predicted.sizes[row]].tolist()
            for tag, start, end, given_start, given_end in Levenshtein.opcodes(wanted, given):
                if tag == "equal":
                    self.partners[first + start : first + end] = np.arange(other + given_start, other + given_end)

        self.is_inserted = np.ones(len(predicted.lengths), np.bool_)  # for each predicted word
        self.is_inserted[self.partners[self.partners >= 0]] = False
        self.words, places = spread(reference.lengths)  # for each reference letter
        self.is_last: Flags = places == reference.lengths[self.words] - 1
        self._partner_letters = np.append(starts_of(predicted.lengths), 0)[self.partners[self.words]] + places

    def beside_reference(self, predicted_marks: Integers) -> Integers:
        """The predicted marks of each reference letter; -1 where its word is missing."""
        marks = np.append(predicted_marks, 0).take(self._partner_letters, mode="clip")
        return np.where(self.partners[self.words] >= 0, marks, -1)

    def count(self, is_wrong: Flags, is_scored: Flags, arabic_only: bool = False) -> Counts:
        """Each paragraph's counts, given which reference letters are wrong and which are scored at all."""
        counts = np.zeros((len(self.is_altered), len(Column)), np.int64)

        def add(column: Column, paragraphs: Integers, amounts: Flags | Integers) -> None:
            counts[:, column] += np.bincount(paragraphs, amounts, len(counts)).astype(np.int64)

        inserted_in = spread(self.predicted.sizes)[0][self.is_inserted]
        inserted = self.predicted.lengths[self.is_inserted]
        is_unit, is_inner = self.reference.lengths >= arabic_only, is_scored & ~self.is_last
        for letter_errors, letters, word_errors, counted, inserted_letters in (
            (Column.LETTER_ERRORS, Column.LETTERS, Column.WORD_ERRORS, is_scored, inserted),
            (Column.INNER_LETTER_ERRORS, Column.INNER_LETTERS, Column.INNER_WORD_ERRORS, is_inner, inserted - 1),
        ):
            errors = np.bincount(self.words[is_wrong & counted], minlength=len(is_unit))
            add(letter_errors, self.paragraphs, errors)
            add(letters, self.paragraphs[self.words], counted)
            add(word_errors, self.paragraphs, is_unit & ((errors > 0) | (self.partners < 0)))
            add(letter_errors, inserted_in, inserted_letters.clip(min=0))
            add(letters, inserted_in, inserted_letters.clip(min=0))
            add(word_errors, inserted_in, inserted >= arabic_only)
        add(Column.WORDS, self.paragraphs, is_unit)
        add(Column.WORDS, inserted_in, inserted >= arabic_only)
        counts[:, Column.ALTERED] = self.is_altered
        return counts


def judge(predictions: Sequence[str], references: Sequence[str]) -> tuple[Alignment, Flags, Flags]:
    """The alignment, and for each reference letter whether it is wrong and whether it is scored."""
    alignment = Alignment(parse(predictions), parse(references))
    is_wrong = alignment.beside_reference(alignment.predicted.marks) != alignment.reference.marks
    return alignment, is_wrong, np.ones_like(is_wrong)


def count(predictions: Sequence[str], references: Sequence[str]) -> Counts:
    return Alignment.count(*judge(predictions, references))


def align_words(prediction: str, reference: str) -> list[tuple[str | None, str | None]]:
    """Pairs of a reference word and a predicted one. A substitution is a deletion and then an insertion."""
    wanted, given = words_of(reference), words_of(prediction)
    pairs: list[tuple[str | None, str | None]] = []
    done = 0
    for word, partner in zip(wanted, Alignment(parse([prediction]), parse([reference])).partners.tolist(), strict=True):
        if partner >= 0:
            pairs += [(None, inserted) for inserted in given[done:partner]]
            done = partner + 1
        pairs.append((word, given[partner] if partner >= 0 else None))
    return pairs + [(None, inserted) for inserted in given[done:]]
