"""Scoring the tokens of lines: for each, the mark after it, whether it joins the next, and its edits."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from diacritics.arrays import Floats, Integers, softmax
from diacritics.data.files import reading
from diacritics.editor.candidates import N_CHOICES
from diacritics.editor.features import joined_levels, read_forms, spelling_of
from diacritics.editor.vocabulary import Vocabulary
from diacritics.tagger.engine import Engine, OnnxEngine
from diacritics.tagger.tagger import LEXICON_FILE, FormCache
from diacritics.tagger.windows import score_in_windows, segments_of
from diacritics.text.punctuation import LABELS

EMBEDDED_EDITOR = Path(__file__).parents[1] / "models" / "editor"
# The columns of the network's scores.
MARKS, JOINS, CHOICES = slice(len(LABELS)), slice(len(LABELS), -N_CHOICES), slice(-N_CHOICES, None)
N_GAP_SCORES = len(LABELS) + 2
JOIN = ""  # the suggestion that a word is one with the next
_TOKENS_AT_ONCE = 512


class Verdicts(NamedTuple):
    """Probabilities for the N tokens of a text, in order."""

    marks: Floats  # [N, LABELS]
    joins: Floats  # [N]
    edits: Floats  # [N, N_CHOICES]
    choices: Integers  # what those edits are, for each distinct form: see `Reading`


class Suggestion(NamedTuple):
    place: int  # among all the tokens of the lines
    spelling: str  # letters, with a space if the word is to be split; or JOIN
    confidence: float


class Editor:
    """Safe to share between threads. A line's verdicts never depend on the other lines of a call."""

    wants_threads = True

    def __init__(self, vocabulary: Vocabulary, engine: Engine) -> None:
        self.vocabulary, self._engine = vocabulary, engine
        self._encodings = FormCache(self._encode)

    @classmethod
    def load(cls, folder: Path) -> "Editor":
        with reading(folder, Exception):  # onnxruntime's errors have no narrower base
            return cls(Vocabulary.load(folder / LEXICON_FILE), OnnxEngine(folder))

    def judge(self, forms: Sequence[str], lines: Sequence[list[int]]) -> Verdicts:
        """`lines` hold places in `forms`, whose first must be the end of a line."""
        words, edits, choices, joints = (
            np.frombuffer(b"".join(part), kind).reshape(len(forms), -1)
            for part, kind in zip(zip(*self._encodings.of(forms), strict=True), "ffqQ", strict=True)
        )

        def label(grid: Integers, places: Integers) -> Floats:
            joined, own_edits = joined_levels(joints, grid, self.vocabulary), edits.take(grid.ravel()[places], 0)
            return self._engine.label(words.take(grid, 0), segments_of(grid), joined, own_edits, places)

        ones = np.ones(len(forms), np.int64)
        scores = score_in_windows(lines, ones, label, _TOKENS_AT_ONCE, N_GAP_SCORES + N_CHOICES)
        marks, joins, chances = (softmax(scores[:, columns]) for columns in (MARKS, JOINS, CHOICES))
        return Verdicts(marks, joins[:, 1], chances, choices.reshape(len(forms), N_CHOICES, -1))

    def mark_chances(self, forms: Sequence[str], lines: Sequence[list[int]]) -> Floats:
        return self.judge(forms, lines).marks

    def suggest(self, forms: Sequence[str], lines: Sequence[list[int]], least: float) -> list[Suggestion]:
        _, joins, chances, choices = self.judge(forms, lines)
        places, ranks = np.nonzero(chances[:, 1:] >= least)
        tokens = np.fromiter(chain.from_iterable(lines), np.int64)[places]
        spellings = (spelling_of(choice, self.vocabulary) for choice in choices[tokens, ranks + 1].tolist())
        suggestions = list(map(Suggestion, places.tolist(), spellings, chances[places, ranks + 1].tolist()))
        places = np.flatnonzero(joins >= least)
        return suggestions + list(map(Suggestion, places.tolist(), repeat(JOIN), joins[places].tolist()))

    def _encode(self, forms: list[str]) -> list[tuple[bytes, ...]]:
        features, choices, joints = read_forms(forms, self.vocabulary)
        rows = zip(*self._engine.encode(features), choices, joints, strict=True)
        return [tuple(row.tobytes() for row in own) for own in rows]


@cache
def embedded_editor() -> Editor:
    return Editor.load(EMBEDDED_EDITOR)
