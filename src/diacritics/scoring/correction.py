"""Scoring corrected text: by its words, and by its edits."""

import json
from collections.abc import Iterable
from enum import IntEnum
from os import PathLike
from pathlib import Path
from typing import ClassVar

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from diacritics.errors import InputError
from diacritics.scoring import m2 as max_match
from diacritics.scoring.editing import EditingScore, checksum_of, percent
from diacritics.scoring.gold_edits import derive, plain, read_m2, tokenise
from diacritics.scoring.m2 import BETA, MOST_TOKENS, Annotated, Tokens
from diacritics.scoring.punctuation import words_of
from diacritics.scoring.score import checked_pairs
from diacritics.scoring.statistics import Measures


class Column(IntEnum):
    WORDS = 0  # of the reference
    ERRORS_BEFORE = 1
    ERRORS_AFTER = 2
    CLEAN_WORDS = 3  # those that the source already has right
    CLEAN_WORDS_CHANGED = 4
    RIGHT_EDITS = 5
    PROPOSED_EDITS = 6
    GOLD_EDITS = 7


_WORDS, _BEFORE, _AFTER, _CLEAN, _CHANGED, _RIGHT, _PROPOSED, _GOLD = ((..., column) for column in Column)


class CorrectionScore(EditingScore):
    # As in the official scorer, precision without proposals and recall without gold edits are 100.
    measures: ClassVar[Measures] = {
        "WER_before": lambda n: percent(n[_BEFORE], n[_WORDS]),
        "WER_after": lambda n: percent(n[_AFTER], n[_WORDS]),
        "errors_removed": lambda n: percent(n[_BEFORE] - n[_AFTER], n[_BEFORE]),
        "precision": lambda n: percent(n[_RIGHT], n[_PROPOSED], 100),
        "recall": lambda n: percent(n[_RIGHT], n[_GOLD], 100),
        "F0.5": lambda n: percent((1 + BETA**2) * n[_RIGHT], n[_PROPOSED] + BETA**2 * n[_GOLD], 100),
        "clean_changed": lambda n: percent(n[_CHANGED], n[_CLEAN]),
    }

    def sizes(self) -> dict[str, int]:
        return {column.name.lower(): int(self.counts[:, column].sum()) for column in Column}


def score_correction(
    sources: Iterable[str],
    predictions: Iterable[str | float | None],
    references: Iterable[str],
    m2: str | PathLike[str] | None = None,
    *,
    verbatim: bool = False,
) -> CorrectionScore:
    """Grade corrections, text by text.

    :param sources: the texts as they were written.
    :param predictions: one corrected text for each source, tokenised or not. None and NaN are scored as empty.
    :param references: the right corrections. For text that has no errors, these are the sources.
    :param m2: a file of the sources' gold edits. Without it they are derived from the references.
    :param verbatim: compare the predictions with `m2` as the official scorer does: cut at spaces, and no more.
    :raises ValueError: if the lengths differ, the M2 file is of other texts, or there is nothing to score.
    """
    if verbatim and not m2:
        raise InputError("verbatim scoring needs an M2 file")
    pairs = list(checked_pairs(predictions, references))
    predicted, wanted = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    written = [source for source, _ in checked_pairs(sources, wanted, "sources")]
    if not any(map(str.strip, wanted)):
        raise InputError("the test set is empty: there is no reference text to score against")
    before, after, right = (list(map(tokenise, texts)) for texts in (written, predicted, wanted))
    for number, texts in enumerate(zip(before, after, right, strict=True), 1):
        if max(map(len, texts)) > MOST_TOKENS:
            raise InputError(f"text {number} has more than {MOST_TOKENS:,} words and marks: cut it into paragraphs")
    gold = _annotations(Path(m2), before, verbatim) if m2 else list(map(derive, before, right))
    tallies = max_match.count(gold, [tuple(text.split()) for text in predicted] if verbatim else after)
    words = map(_count_words, written, predicted, wanted)
    counts = np.array([[*row, *edits] for row, edits in zip(words, tallies, strict=True)], np.int32)
    edits = (plain(json.dumps(text.annotations, ensure_ascii=False)) for text in gold)
    checksum = checksum_of([*map(" ".join, before + right), *edits])
    protocol = f"correction{'-verbatim' * verbatim}|edits:{'annotated' if m2 else 'derived'}"
    return CorrectionScore(protocol, checksum, counts)


def _annotations(path: Path, sources: list[Tokens], verbatim: bool) -> list[Annotated]:
    gold = read_m2(path, str if verbatim else plain)
    if len(gold) != len(sources):
        raise InputError(f"different lengths: {path} has {len(gold)} texts for {len(sources)} sources")
    for number, (text, source) in enumerate(zip(gold, sources, strict=True), 1):
        if tuple(map(plain, text.source)) != source:
            raise InputError(f"text {number} of {path} is not source {number}, or is tokenised in another way")
    return gold


def _count_words(*texts: str) -> list[int]:
    source, prediction, reference = (words_of(plain(text)) for text in texts)
    clean = _shared_words(reference, source)
    errors = (Levenshtein.distance(words, reference) for words in (source, prediction))
    return [len(reference), *errors, len(clean), len(clean - _shared_words(reference, prediction))]


def _shared_words(reference: list[str], words: list[str]) -> set[int]:
    """The places in the reference of the words that the two have in common."""
    blocks = Indel.editops(reference, words).as_matching_blocks()
    return {place for block in blocks for place in range(block.a, block.a + block.size)}
