"""What every protocol counts for each paragraph. Scores, intervals and significance all come from sums of these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]  # [paragraphs, len(Column)]


class Column(IntEnum):
    LETTER_ERRORS = 0
    LETTERS = 1
    INNER_LETTER_ERRORS = 2  # without the case ending
    INNER_LETTERS = 3
    WORD_ERRORS = 4
    INNER_WORD_ERRORS = 5
    WORDS = 6
    ALTERED = 7  # 1 if the prediction has other letters or words than the reference
    DROPPED = 8  # 1 if the protocol leaves the paragraph out
    NOT_FULLY_MARKED = 9


DROPPED = [int(column in (Column.ALTERED, Column.DROPPED)) for column in Column]  # a dropped paragraph's counts

# Each metric's errors and units.
METRICS = {
    "DER_ce": (Column.LETTER_ERRORS, Column.LETTERS),
    "DER_noce": (Column.INNER_LETTER_ERRORS, Column.INNER_LETTERS),
    "WER_ce": (Column.WORD_ERRORS, Column.WORDS),
    "WER_noce": (Column.INNER_WORD_ERRORS, Column.WORDS),
}


@dataclass(frozen=True)
class Protocol:
    count: Callable[[Sequence[str], Sequence[str]], Counts]  # from predictions and references
    decimals: int = 2
    counts_unmarked_words: bool = False
    counts_empty_lines: bool = False
    refuses_altered_text: bool = False


def paragraph_by_paragraph(count: Callable[[str, str], Sequence[int]]) -> Callable[..., Counts]:
    return lambda predictions, references: np.array(list(map(count, predictions, references)), np.int64)


def rates(totals: NDArray[np.number], metric: str) -> NDArray[np.float64]:
    """A metric in percent, from counts that are summed along any leading axes; 0 where there are no units."""
    errors, units = METRICS[metric]
    percent: NDArray[np.float64] = totals[..., errors] / np.maximum(totals[..., units], 1) * 100
    return percent
