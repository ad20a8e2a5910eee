"""Building lexicons from the counts of a corpus's forms."""

from array import array
from collections.abc import Iterator
from dataclasses import replace
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from diacritics.arrays import spread
from diacritics.data.corpus import Form
from diacritics.tagger.lexicon import FAVOURED_WORDS, LONGEST_READING, STEMS, WORDS, Lexicon, level_of
from diacritics.text.affixes import stem_spans
from diacritics.text.letters import WITHOUT_HAMZA, spell
from diacritics.text.marks import BARE, DOUBLED, STILL, UNKNOWN, A, I, has_shadda, vowel_of

_MOST_READINGS = {WORDS: 12, FAVOURED_WORDS: 8, STEMS: 4}
_LEAST_SHARE = {WORDS: 0.002, FAVOURED_WORDS: 0.002, STEMS: 0.03}  # of the commonest reading's weight
_HAMZA_LEFT_OUT = 0.05  # how often a word counts under its spelling without hamza
_PARTLY_MARKED = 0.3
_LEAST_WEIGHT = 0.09
_PREFIX_VOWELS = {"و": (A,), "ف": (A,), "ب": (I,), "ك": (A,), "س": (A,), "ا": (BARE,), "ل": (A, I, STILL, BARE)}

Weights = NDArray[np.float64]


def without_hamza(form: Form) -> Form:
    """The form as typed with bare alefs. Such an alef keeps its hamza's vowel."""
    letters = form.text.translate(WITHOUT_HAMZA)
    keeps = (new == old or A <= label <= I for new, old, label in zip(letters, form.text, form.labels, strict=False))
    return Form(letters, bytes(label if keep else BARE for label, keep in zip(form.labels, keeps, strict=True)))


def _stems(form: Form) -> Iterator[tuple[int, int, bytes]]:
    """The spans that the marks allow as a stem, and their readings less what belongs to the affixes."""
    letters, labels = form
    spans = [
        (start, end)
        for start, end in stem_spans(letters)
        if all(labels[place] == UNKNOWN or labels[place] in _PREFIX_VOWELS[letters[place]] for place in range(start))
        and (start == 0 or labels[start] != STILL)
        and (end - start > 2 or end == len(letters) or has_shadda(labels[end - 1]))
        and letters[end - 1] != "ة"
    ]
    after_article = [span for span in spans if letters[: span[0]].endswith(("ال", "لل"))]
    for start, end in after_article or spans:
        last = DOUBLED if has_shadda(labels[end - 1]) else UNKNOWN
        yield start, end, bytes([vowel_of(labels[start]), *labels[start + 1 : end - 1], last])[: end - start]


class Readings:
    """Every row that the forms could give a lexicon. `weigh` turns counts of the forms into one."""

    def __init__(self, forms: list[Form], seeds: tuple[int, ...]) -> None:
        self._seeds = seeds
        numbers: dict[bytes, int] = {}
        rows = array("I")
        for number, form in enumerate(forms):
            if not 0 < len(form.labels) <= LONGEST_READING or form.labels.count(UNKNOWN) == len(form.labels):
                continue
            has_hamza = form.text != form.text.translate(WITHOUT_HAMZA)
            for is_variant, variant in enumerate([form, without_hamza(form)] if has_hamza else [form]):
                spelling = spell(variant.text)
                entries = [(WORDS, spelling, variant.labels), (FAVOURED_WORDS, spelling, variant.labels)]
                entries += [(STEMS, spelling[start:end], labels) for start, end, labels in _stems(variant)]
                for table, key, labels in entries:
                    reading = numbers.setdefault(labels.ljust(LONGEST_READING, bytes([UNKNOWN])), len(numbers))
                    is_partial = UNKNOWN in (labels[:-1] if table == STEMS else labels)
                    rows.extend((crc32(key, seeds[table]), reading, number, table, is_variant, is_partial))
        keys, readings, self._forms, self._tables, variants, partial = np.frombuffer(rows, np.uint32).reshape(-1, 6).T
        self._shares = _HAMZA_LEFT_OUT**variants * _PARTLY_MARKED**partial
        pairs = keys.astype(np.uint64) << np.uint64(32) | readings
        _, self._first, self._merged = np.unique(pairs, return_index=True, return_inverse=True)
        self._keys, self._readings = keys[self._first], readings[self._first]
        self._labels = np.frombuffer(b"".join(numbers), np.uint8).reshape(-1, LONGEST_READING)

    def weigh(self, everywhere: Weights, favoured: Weights, listed: Weights) -> Lexicon:
        """From each form's count in running text, in the favoured sources, and in word lists, which have no endings."""
        by_table = np.stack([everywhere, favoured, np.sqrt(everywhere) + 2 * np.sqrt(favoured) + np.sqrt(listed)])
        weights = np.bincount(self._merged, by_table[self._tables, self._forms] * self._shares)
        rows = np.flatnonzero(weights >= _LEAST_WEIGHT)
        rows = rows[np.lexsort((-weights[rows], self._keys[rows]))]
        _, first, counts = np.unique(self._keys[rows], return_index=True, return_counts=True)
        owners, ranks = spread(counts)
        tables = self._tables[self._first[rows]]
        most, least = (np.array(list(limit.values()))[tables] for limit in (_MOST_READINGS, _LEAST_SHARE))
        rows = rows[(ranks < most) & (weights[rows] >= least * weights[rows[first]][owners])]
        return _compact(
            Lexicon(self._keys[rows], level_of(weights[rows]), self._readings[rows], self._labels, self._seeds)
        )


def _compact(lexicon: Lexicon) -> Lexicon:
    """Drop unused readings and give the commonest the smallest numbers."""
    counts = np.bincount(lexicon.readings, minlength=len(lexicon.labels))
    order = np.argsort(-counts, kind="stable")
    readings = np.argsort(order).astype(np.uint32)[lexicon.readings]
    return replace(lexicon, readings=readings, labels=lexicon.labels[order[: np.count_nonzero(counts)]])


def merge(first: Lexicon, second: Lexicon) -> Lexicon:
    """The rows of both. A reading that both have stands twice, so its weights add up as evidence."""
    keys, levels = np.concatenate([first.keys, second.keys]), np.concatenate([first.levels, second.levels])
    readings = np.concatenate([first.readings, second.readings + np.uint32(len(first.labels))])
    order = np.lexsort((~levels, keys))
    labels = np.concatenate([first.labels, second.labels])
    return _compact(Lexicon(keys[order], levels[order], readings[order], labels, first.seeds))
