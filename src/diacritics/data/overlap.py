"""Finding test text inside training text, blind to marks, punctuation and the spelling of hamza.

Text is hashed with numpy, a block of lines at a time, so that millions of words take seconds.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from diacritics.arrays import MULTIPLIER, Bytes, Flags, Hashes, HashSet, Integers, hash_runs, polynomials
from diacritics.text.letters import READ_AS
from diacritics.text.tokens import FILLERS, SIGNS

PHRASE_WORDS = 8
SHORTEST_CLAUSE = 4  # words; shorter runs match by chance
STOCK_PHRASE_LINES = 20  # a phrase in this many different training lines is a formula of the language, not a leak

_SPELLING = str.maketrans("أإآٱىیةؤئ", "ااااييهءء")
_IGNORED, _GAP, _LINE_END, _UNCOMPOSED = range(4)

Item = TypeVar("Item")


def in_blocks(items: Iterable[Item], size: int = 2000) -> Iterator[list[Item]]:
    remaining = iter(items)
    while block := list(islice(remaining, size)):
        yield block


class HashedLines(NamedTuple):
    words: Hashes
    lines: Integers  # the line that each word is in
    lengths: Integers  # each line's number of words

    def phrases(self) -> Iterator[tuple[int, Hashes]]:
        """For each length up to PHRASE_WORDS, the hash of the run that starts at each word, across line ends too."""
        hashes = self.words * MULTIPLIER
        for length in range(1, PHRASE_WORDS + 1):
            yield length, hashes
            hashes = (self.words[: max(len(hashes) - 1, 0)] + hashes[1:]) * MULTIPLIER

    def within_a_line(self, starts: Integers, length: int) -> Integers:
        return starts[self.lines[starts] == self.lines[starts + length - 1]]

    def whole_lines(self) -> Hashes:
        """One hash for each line, the same as `phrases` gives for all of its words; 0 for a line with none."""
        return polynomials(self.words, self.lengths)


@cache
def _code_table() -> Bytes:
    """For each UTF-16 code unit: its letter's number, or one of the four kinds below those."""
    codes = np.full(1 << 16, _GAP, np.uint8)
    every_unit = "".join(map(chr, range(1 << 16)))
    codes[[ord(sign) for sign in re.findall(f"[{SIGNS}{FILLERS}]", every_unit)]] = _IGNORED
    for typed, letters in READ_AS.items():
        codes[ord(typed)] = ord(letters.translate(_SPELLING)) & 0xFF if len(letters) == 1 else _UNCOMPOSED
    codes[[0, 0x0654, 0x0655]] = _LINE_END, _UNCOMPOSED, _UNCOMPOSED
    return codes


def _codes(lines: Iterable[str]) -> Bytes:
    text = "\0" + "\0".join(line.replace("\0", " ") for line in lines) + " "
    return _code_table().take(np.frombuffer(text.encode("utf-16-le", "surrogatepass"), np.uint16))


def _composed(line: str) -> str:
    spelt = re.sub("[\ufb50-\ufefc]", lambda shape: READ_AS.get(shape[0], shape[0]), line)
    return re.sub("[\u0654\u0655]", "", unicodedata.normalize("NFC", spelt))


def hash_lines(lines: Sequence[str]) -> HashedLines:
    codes = _codes(lines)
    if len(uncomposed := np.flatnonzero(codes == _UNCOMPOSED)):
        rows = set(np.flatnonzero(codes == _LINE_END).searchsorted(uncomposed).tolist())
        codes = _codes(_composed(line) if row in rows else line for row, line in enumerate(lines, 1))
    codes = codes.compress(codes != _IGNORED)
    is_letter = codes > _UNCOMPOSED
    starts, ends = (np.flatnonzero(is_letter[1:] != is_letter[:-1]) + 1).reshape(-1, 2).T
    lengths = np.diff(starts.searchsorted(np.flatnonzero(codes == _LINE_END)), append=len(starts))
    return HashedLines(
        hash_runs(codes.compress(is_letter), ends - starts), np.arange(len(lines)).repeat(lengths), lengths
    )


class Matches(NamedTuple):
    """One row for each place where a training line holds a phrase of the test set."""

    phrases: Hashes
    lines: Integers
    is_stock: Flags
    is_exact: Flags  # the line and a test paragraph are the same text

    def leaking_lines(self) -> Integers:
        return np.unique(self.lines[~self.is_stock])


class OverlapSearch:
    """Reads training lines block by block, and finds those that hold text of a test set.

    A line matches where it shares eight words in a row with a test paragraph, or is the same text. A line or a
    paragraph of four to seven words matches when it lies wholly inside the other, which finds a test set that was
    cut into clauses and shuffled.
    """

    def __init__(self, test_paragraphs: Sequence[str]) -> None:
        self.test = hash_lines(test_paragraphs)
        self._paragraphs = HashSet(self.test.whole_lines()[self.test.lengths > 0])
        self._phrases = HashSet(np.concatenate([hashes for _, hashes, _ in self.test_phrases()]))
        self._found: list[tuple[Hashes, Integers, Hashes]] = []
        self.n_lines = self.n_words = 0

    def test_phrases(self) -> Iterator[tuple[int, Hashes, Integers]]:
        """For each length that can match: the hashes of the test set's phrases, and the words at which they start."""
        for length, hashes in self.test.phrases():
            if length >= SHORTEST_CLAUSE:
                starts = self.test.within_a_line(np.arange(len(hashes)), length)
                yield length, hashes[starts], starts

    def read(self, lines: Sequence[str]) -> None:
        """Search the next training lines. Lines are numbered from 0 across all calls."""
        hashed = hash_lines(lines)
        whole = hashed.whole_lines()
        rows = np.union1d(self._phrases.find(whole), self._paragraphs.find(whole))
        self._found.append((whole[rows], rows + self.n_lines, whole[rows]))
        for length, hashes in hashed.phrases():
            if length >= SHORTEST_CLAUSE:
                sought = self._phrases if length == PHRASE_WORDS else self._paragraphs
                starts = hashed.within_a_line(sought.find(hashes), length)
                rows = hashed.lines[starts]
                self._found.append((hashes[starts], rows + self.n_lines, whole[rows]))
        self.n_lines += len(lines)
        self.n_words += len(hashed.words)

    def matches(self) -> Matches:
        self.read([])
        phrases, lines, whole = map(np.concatenate, zip(*self._found, strict=True))
        # Copies of one line count once, or a leak that is repeated would pass for a formula.
        _, different = np.unique(phrases * MULTIPLIER ^ whole, return_index=True)
        known, counts = np.unique(phrases[different], return_counts=True)
        is_exact = np.zeros(len(phrases), np.bool_)
        is_exact[self._paragraphs.find(whole)] = True
        is_exact &= phrases == whole
        return Matches(
            phrases, lines, (counts[known.searchsorted(phrases)] >= STOCK_PHRASE_LINES) & ~is_exact, is_exact
        )


class LeakFilter:
    """Tashih's stricter rule: a line goes if it shares any six words in a row with a test set."""

    WORDS = 6

    def __init__(self, test_texts: Sequence[str]) -> None:
        self._phrases = HashSet(self._phrases_in(test_texts)[0])

    def leaks(self, lines: Sequence[str]) -> set[int]:
        if not len(self._phrases.members):
            return set()
        hashes, owners = self._phrases_in(lines)
        return set(owners[self._phrases.find(hashes)].tolist())

    def without_leaks(self, lines: Sequence[str]) -> list[str]:
        leaks = self.leaks(lines)
        return [line for number, line in enumerate(lines) if number not in leaks]

    def _phrases_in(self, lines: Sequence[str]) -> tuple[Hashes, Integers]:
        hashed = hash_lines(lines)
        hashes = next(hashes for length, hashes in hashed.phrases() if length == self.WORDS)
        starts = hashed.within_a_line(np.arange(len(hashes)), self.WORDS)
        return hashes[starts], hashed.lines[starts]
