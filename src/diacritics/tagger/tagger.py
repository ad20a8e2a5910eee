"""Scoring the letters of lines of tokens: cached encodings, windows and batches."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from diacritics.arrays import Floats, spread, starts_of
from diacritics.data.corpus import Form
from diacritics.data.files import read_manifest, reading
from diacritics.tagger.engine import ENCODER_FILE, LABELLER_FILE, Engine, OnnxEngine
from diacritics.tagger.features import extract_features, spell
from diacritics.tagger.lexicon import WORDS, Lexicon, key_of
from diacritics.tagger.windows import Window, cut_windows, letters_of, segments_of
from diacritics.text.marks import N_LABELS

FORMAT = 1
MANIFEST, LEXICON_FILE = "model.json", "lexicon.npz"
EMBEDDED = Path(__file__).parents[1] / "models" / "diacritics"

_CACHED_FORMS = 10_000  # about 5 kB each
_ENCODED_AT_ONCE, _TOKENS_AT_ONCE = 256, 512  # small enough for the processor's cache


def model_checksum(folder: Path) -> str:
    read_manifest(folder / MANIFEST, "trained model", FORMAT)
    content = b"".join((folder / file).read_bytes() for file in (ENCODER_FILE, LABELLER_FILE, LEXICON_FILE))
    return hashlib.sha256(content).hexdigest()[:12]


class _Encoding(NamedTuple):
    """Raw float32 rows: joining bytes is several times faster than joining small arrays."""

    word: bytes
    letters: bytes
    priors: bytes


class Tagger:
    """Safe to share between threads. A line's scores never depend on the other lines of a call."""

    def __init__(self, lexicon: Lexicon, engine: Engine) -> None:
        self.lexicon, self._engine = lexicon, engine
        self._cache: dict[Form, _Encoding] = {}

    @classmethod
    def load(cls, folder: Path) -> "Tagger":
        read_manifest(folder / MANIFEST, "trained model", FORMAT)
        with reading(folder, Exception):  # onnxruntime's errors have no narrower base
            return cls(Lexicon.load(folder / LEXICON_FILE), OnnxEngine(folder))

    def familiarity(self, words: Sequence[str]) -> Floats:
        """How often the training text has each bare word's commonest reading."""
        return self.lexicon.top_weights(np.array([key_of(spell(word), WORDS) for word in words], np.uint32))

    def score(self, forms: Sequence[Form], lines: Sequence[list[int]], wanted: NDArray[np.bool_]) -> Floats:
        """Scores [letters, N_LABELS] for the letters of the wanted forms, in the order of the text.

        `lines` hold places in `forms`, whose first must be the end of a line.
        """
        lengths = np.array([len(form.labels) or 1 for form in forms])
        joined = (np.frombuffer(b"".join(part), np.float32) for part in zip(*self._encode(forms), strict=True))
        words, letters, priors = map(np.reshape, joined, [(len(forms), -1), *[(lengths.sum(), -1)] * 2])
        text = np.fromiter(chain.from_iterable(lines), np.int64)
        scored_lengths = (lengths * wanted)[text]
        first_letters = starts_of(scored_lengths)
        scores = np.empty((scored_lengths.sum(), N_LABELS), np.float32)
        for batch in _batches(lines):
            grid = np.array([window.tokens for window in batch])
            firsts, lasts, offsets = np.array([window[1:] for window in batch]).T
            owners, steps = spread(lasts - firsts)
            places, in_text = owners * grid.shape[1] + firsts[owners] + steps, offsets[owners] + steps
            rows, slots = letters_of(grid, places[wanted[text[in_text]]], lengths)
            if len(rows):
                tokens, steps = spread(scored_lengths[in_text])
                scores[first_letters[in_text][tokens] + steps] = self._engine.label(
                    words.take(grid, 0), segments_of(grid), letters.take(rows, 0), priors.take(rows, 0), slots
                )
        return scores

    def _encode(self, forms: Sequence[Form]) -> list[_Encoding]:
        if len(self._cache) > _CACHED_FORMS:
            self._cache = {}
        cache = self._cache  # another thread may replace it meanwhile
        new = [form for form in dict.fromkeys(forms) if form not in cache]
        for start in range(0, len(new), _ENCODED_AT_ONCE):
            batch = new[start : start + _ENCODED_AT_ONCE]
            words, letters, priors = self._engine.encode(extract_features(batch, self.lexicon))
            end = 0
            for form, word in zip(batch, words, strict=True):
                first, end = end, end + (len(form.labels) or 1)
                cache[form] = _Encoding(word.tobytes(), letters[first:end].tobytes(), priors[first:end].tobytes())
        return [cache[form] for form in forms]


def _batches(lines: Sequence[list[int]]) -> list[list[Window]]:
    """Windows of equal width together, with offsets counted from the start of all the lines."""
    by_width, offset = defaultdict(list), 0
    for line in lines:
        for window in cut_windows(line, offset):
            by_width[len(window.tokens)].append(window)
        offset += len(line)
    return [
        windows[start : start + _TOKENS_AT_ONCE // width]
        for width, windows in by_width.items()
        for start in range(0, len(windows), _TOKENS_AT_ONCE // width)
    ]
