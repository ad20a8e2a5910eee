"""Adding marks to text with a tagger."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import chain, compress, islice
from typing import NamedTuple

import numpy as np

from diacritics.data.corpus import Form
from diacritics.tagger.tagger import Tagger
from diacritics.tasks.answers import Adviser
from diacritics.tasks.decoding import choose_labels
from diacritics.text.convention import CONSONANT, SILENT, missing_marks, roles_of
from diacritics.text.letters import PERSIAN_YEH, WASLA
from diacritics.text.marks import UNKNOWN, remove_common_marks
from diacritics.text.tokens import is_word, name_of, split_pieces, split_tokens
from diacritics.text.words import CLOSED, Word, read_word

_JOB_LENGTHS = 2_000, 16_000  # characters: the least that is worth a thread, and the most that one holds at once
_ADVICE_BONUS = 1000  # more than any score
_MOST_THREADS = 4  # each takes memory, and more would mostly wait for Python's lock


class _Token(NamedTuple):
    form: Form  # what the network reads
    word: Word | None = None  # None unless it is to be marked
    roles: bytes = b""


class Diacritizer:
    def __init__(self, tagger: Tagger, adviser: Adviser | None = None) -> None:
        """An adviser's marks win over the tagger's, where they are legal and the writer gave none."""
        self._tagger, self._adviser = tagger, adviser
        self._read_cached = lru_cache(1 << 15)(self._read)

    def mark_texts(self, texts: Sequence[str], *, replace: bool = False, threads: int | None = None) -> list[str]:
        cut = [list(chain.from_iterable(split_pieces([text]))) for text in texts]
        marked = iter(self._mark_pieces(list(chain.from_iterable(cut)), replace, threads))
        return ["".join(islice(marked, len(pieces))) for pieces in cut]

    def mark_stream(self, chunks: Iterable[str], *, replace: bool = False, threads: int | None = None) -> Iterator[str]:
        """After each chunk of a text, the marked lines that it completes."""
        for pieces in split_pieces(chunks):
            yield "".join(self._mark_pieces(pieces, replace, threads))

    def _mark_pieces(self, pieces: list[str], replace: bool, threads: int | None) -> list[str]:
        threads = 1 if self._adviser else threads or min(_usable_cores(), _MOST_THREADS)
        jobs, mark = _share_out(pieces, threads), partial(self._mark, replace=replace)
        if threads == 1 or len(jobs) == 1:
            return list(chain.from_iterable(map(mark, jobs)))
        with ThreadPoolExecutor(threads) as pool:
            return list(chain.from_iterable(pool.map(mark, jobs)))

    def _mark(self, pieces: list[str], replace: bool) -> list[str]:
        split = [split_tokens(piece) for piece in pieces]
        numbers: dict[str, int] = {}
        lines = [[numbers.setdefault(token, len(numbers) + 1) for token in parts[1::2]] for parts in split]
        typed = ["", *numbers]
        if replace:
            typed = [remove_common_marks(token) if is_word(token) else token for token in typed]
        tokens = [_Token(Form("")), *(self._read_cached(t) if len(t) < 200 else self._read(t) for t in typed[1:])]
        wanted = np.array([token.word is not None for token in tokens])
        labels = self._label(tokens, [line for line in lines if line], wanted, split) if wanted.any() else b""

        end = 0
        for parts, line in zip(split, lines, strict=True):
            for place, number in enumerate(line):
                if word := tokens[number].word:
                    start, end = end, end + len(word.letters)
                    parts[2 * place + 1] = word.write(labels[start:end])
                else:
                    parts[2 * place + 1] = typed[number]
        return ["".join(parts) for parts in split]

    def _label(self, tokens: list[_Token], lines: list[list[int]], wanted: np.ndarray, split: list[list[str]]) -> bytes:
        scores = self._tagger.score([token.form for token in tokens], lines, wanted)
        text = np.fromiter(chain.from_iterable(lines), np.int64)
        if self._adviser:
            advice = np.frombuffer(b"".join(compress(self._adviser.advise(split), wanted[text])), np.uint8)
            scores[advice != UNKNOWN, advice[advice != UNKNOWN]] += _ADVICE_BONUS
        words = [(word.letters, word.written, roles) if word else ("", b"", b"") for _, word, roles in tokens]
        return choose_labels(scores, words, text[wanted[text]], self._tagger.lexicon).tobytes()

    def _read(self, token: str) -> _Token:
        word = read_word(token)
        if not word:
            return _Token(Form(name_of(token)))
        if PERSIAN_YEH in word.letters:
            word = self._with_arabic_yeh(word)
        form, roles = Form(word.letters.replace(WASLA, "ا"), word.written), roles_of(word.letters)
        if word.places:
            roles = _spare_closed_letters(roles, word.places)
            # Every word that we write is complete, and a complete word is left alone: a second pass changes nothing.
            if any(word.written) and not missing_marks(roles, word.written):
                return _Token(form)
        return _Token(form, word, roles) if set(roles) != {SILENT} else _Token(form)

    def _with_arabic_yeh(self, word: Word) -> Word:
        """Read Persian yeh as ي or, at the end of a word, as ى if the corpus more often spells the word so."""
        letters = word.letters.replace(PERSIAN_YEH, "ي")
        if word.letters.endswith(PERSIAN_YEH):
            spellings = [letters, letters[:-1] + "ى"]
            letters = spellings[self._tagger.familiarity(spellings).argmax()]
        return word._replace(letters=letters, places=word.places or tuple(range(1, len(letters) + 1)))


def _spare_closed_letters(roles: bytes, places: tuple[int, ...]) -> bytes:
    """No mark is due on a letter that can take none, nor on a possible long vowel after it."""
    return bytes(
        SILENT if place == CLOSED or (before == CLOSED and role != CONSONANT) else role
        for role, before, place in zip(roles, (0, *places), places, strict=False)
    )


def _share_out(pieces: list[str], threads: int) -> list[list[str]]:
    least, most = _JOB_LENGTHS
    total = sum(map(len, pieces))
    count = threads * -(-total // (threads * most)) or 1
    size = max(total / count, least)
    jobs: list[list[str]] = [[]]
    done = 0
    for piece in pieces:
        if done >= size * len(jobs) and jobs[-1]:
            jobs.append([])
        jobs[-1].append(piece)
        done += len(piece)
    return jobs


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
