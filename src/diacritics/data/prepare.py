"""Turning marked text into a prepared corpus: one convention, no duplicates, nothing from a test set."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from diacritics.arrays import Integers, hash_runs
from diacritics.data.corpus import LINE_END, Corpus, Form, Source
from diacritics.data.overlap import OverlapSearch, in_blocks
from diacritics.errors import InputError
from diacritics.text.convention import ends_in_sukun, link, unify
from diacritics.text.marks import BARE, STILL, UNKNOWN, A, I, count_vowels
from diacritics.text.tokens import name_of, split_tokens
from diacritics.text.words import read_word

_LEAST_MARKED = 0.5  # the share of a line's letters whose labels must be known
_WORD_LIST_LINES = 0.95  # a source with this share of one-word lines is a word list
_MIN = Form("من", bytes([I, STILL])), Form("من", bytes([I, A]))
_MOSTLY_LINKED = 200  # times as many مِنَ as مِنْ before a wasl alef: such a source writes linking vowels itself


def prepare_corpus(sources: Iterable[tuple[str, Iterable[str]]], test_paragraphs: Sequence[str]) -> Corpus:
    """Prepare named sources of marked lines, leaving out the lines that hold text of `test_paragraphs`."""
    vocabulary, search = _Vocabulary(), OverlapSearch(test_paragraphs)
    encoded = []
    for name, lines in sources:
        tokens = array("I")
        for block in in_blocks(filter(str.strip, lines)):
            search.read(block)
            for line in block:
                tokens.extend(vocabulary.encode(line))
        encoded.append((name, vocabulary.add_linking_vowels(np.frombuffer(tokens, np.uint32))))

    is_leak = np.zeros(search.n_lines, np.bool_)
    is_leak[search.matches().leaking_lines()] = True
    cleaner, cleaned = _Cleaner(vocabulary.forms), []
    for name, source_tokens in encoded:
        n_lines = np.count_nonzero(source_tokens == LINE_END)
        cleaned.append(cleaner.clean(name, source_tokens, is_leak[:n_lines]))
        is_leak = is_leak[n_lines:]
    if not any(len(source.tokens) for source in cleaned):
        reasons = {key: sum(source.counts[key] for source in cleaned) for key in ("lines", "unmarked", "overlaps")}
        raise InputError(
            "no marked Arabic text is left: of {lines} lines, {unmarked} have too few marks "
            "and {overlaps} overlap a test set".format(**reasons)
        )
    return _without_unused_forms(vocabulary.forms, cleaned)


class _Vocabulary(dict[str, tuple[int, ...]]):
    """Numbers the forms, and remembers the numbers of each run of text between spaces."""

    def __init__(self) -> None:
        self.forms = [Form("")]
        self._numbers = {Form(""): LINE_END}

    def encode(self, line: str) -> Iterable[int]:
        runs = line.split()
        if count_vowels(line) < len(runs) / 2:  # plainly unmarked, so not worth reading
            return [LINE_END]
        return chain(chain.from_iterable(map(self.__getitem__, runs)), [LINE_END])

    def __missing__(self, text: str) -> tuple[int, ...]:
        self[text] = tuple(self._number(self._read(token)) for token in split_tokens(text)[1::2])
        return self[text]

    @staticmethod
    def _read(token: str) -> Form:
        word = read_word(token)
        return Form(*unify(word.letters, word.written)) if word else Form(name_of(token))

    def _number(self, form: Form) -> int:
        number = self._numbers.setdefault(form, len(self.forms))
        if number == len(self.forms):
            self.forms.append(form)
        return number

    def add_linking_vowels(self, tokens: NDArray[np.uint32]) -> NDArray[np.uint32]:
        used = np.flatnonzero(np.bincount(tokens))
        is_still, is_wasl = np.zeros((2, len(self.forms)), np.bool_)
        for number in used.tolist():
            letters, labels = self.forms[number]
            is_still[number] = len(labels) > 1 and ends_in_sukun(labels)
            is_wasl[number] = len(labels) > 1 and letters[0] == "ا" and labels[0] == BARE
        places = np.flatnonzero(is_still[tokens[:-1]] & is_wasl[tokens[1:]])
        before_wasl = np.bincount(tokens[:-1][is_wasl[tokens[1:]]], minlength=len(self.forms))
        still, linked = (before_wasl[self._numbers[form]] if form in self._numbers else 0 for form in _MIN)
        if linked > _MOSTLY_LINKED * max(still, 1):  # the sukuns that are left are meant, as on foreign names
            return tokens
        pairs = zip(tokens[places].tolist(), tokens[places + 1].tolist(), strict=True)
        tokens[places] = [self._linked(self.forms[first], self.forms[second]) for first, second in pairs]
        return tokens

    def _linked(self, form: Form, following: Form) -> int:
        return self._number(Form(form.text, link(*form, following.text)))


class _Cleaner:
    """Drops lines source by source, and counts each under the first reason that applies."""

    def __init__(self, forms: list[Form]) -> None:
        self._letters = np.array([len(form.labels) for form in forms], np.uint8)
        self._masked = np.array([form.labels.count(UNKNOWN) for form in forms], np.uint8)
        self._seen = np.zeros(0, np.uint64)

    def clean(self, name: str, tokens: NDArray[np.uint32], is_leak: NDArray[np.bool_]) -> Source:
        lengths = np.diff(np.flatnonzero(tokens == LINE_END), prepend=-1)

        def per_line(values: np.ndarray) -> Integers:
            return np.add.reduceat(values, np.cumsum(lengths) - lengths, dtype=np.int64)

        is_word = self._letters[tokens] > 0
        words, letters, masked = map(per_line, (is_word, self._letters[tokens], self._masked[tokens]))
        is_word_list = bool(np.count_nonzero(words == 1) > _WORD_LIST_LINES * np.count_nonzero(words))
        is_marked = letters - masked > (0 if is_word_list else _LEAST_MARKED) * letters
        candidates = np.flatnonzero(is_marked & ~is_leak)

        hashes, first = np.unique(hash_runs(tokens[is_word], words)[candidates], return_index=True)
        is_kept = np.zeros(len(lengths), np.bool_)
        is_kept[candidates[first[~np.isin(hashes, self._seen)]]] = True
        self._seen = np.concatenate([self._seen, hashes])
        counts = {
            "lines": len(lengths),
            "unmarked": np.count_nonzero(~is_marked),
            "overlaps": np.count_nonzero(is_marked & is_leak),
            "duplicates": len(candidates) - np.count_nonzero(is_kept),
            "words": words[is_kept].sum(),
            "letters": letters[is_kept].sum(),
            "masked_letters": masked[is_kept].sum(),
        }
        kept = tokens[np.repeat(is_kept, lengths)]
        return Source(name, kept, is_word_list, {key: int(count) for key, count in counts.items()})


def _without_unused_forms(forms: list[Form], sources: list[Source]) -> Corpus:
    """Also numbers the forms by frequency, so that the tokens compress better."""
    counts = np.sum([np.bincount(source.tokens, minlength=len(forms)) for source in sources], axis=0)
    counts[LINE_END] = counts.sum()
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    renumbered = np.zeros(len(forms), np.uint32)
    renumbered[order] = np.arange(len(order))
    for source in sources:
        source.tokens = renumbered[source.tokens]
    return Corpus([forms[number] for number in order], sources)
