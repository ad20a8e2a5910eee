"""Rows of tokens, as the context network reads them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from diacritics.arrays import Floats, Integers, spread, starts_of
from diacritics.data.corpus import LINE_END
from diacritics.text.marks import N_LABELS

LONGEST_WINDOW = 96
MARGIN = 10  # tokens of context on each side of a cut, whose labels come from the neighbouring window
_WIDTH_STEP = 4


class Window(NamedTuple):
    tokens: list[int]
    first: int  # the window labels tokens[first:last]
    last: int
    offset: int  # the place of tokens[first] in the text


def cut_windows(line: list[int], offset: int) -> list[Window]:
    """Cover a line with windows. Their padding depends on the line alone, so a batch cannot change its result."""
    count = 1 if len(line) <= LONGEST_WINDOW - 2 else -(-len(line) // (LONGEST_WINDOW - 2 * MARGIN))
    framed = [LINE_END, *line, LINE_END]
    windows = []
    for number in range(count):
        start, end = 1 + len(line) * number // count, 1 + len(line) * (number + 1) // count
        before = min(MARGIN, start)
        tokens = framed[start - before : end + MARGIN]
        tokens += [LINE_END] * (-len(tokens) % _WIDTH_STEP)
        windows.append(Window(tokens, before, before + end - start, offset + start - 1))
    return windows


def score_in_windows(
    lines: Sequence[list[int]],
    lengths: Integers,
    label: Callable[[Integers, Integers], Floats],
    at_once: int,
    n_scores: int = N_LABELS,
) -> Floats:
    """The scores of the lines' letters. `lengths` has each distinct token's number of letters, or 0 to skip it.

    `label` takes rows of about `at_once` tokens in all, and scores the letters of the tokens at the given places.
    """
    in_order = lengths[np.fromiter(chain.from_iterable(lines), np.int64)]
    first_letters, scores = starts_of(in_order), np.empty((in_order.sum(), n_scores), np.float32)
    for batch in _batches(lines, at_once):
        grid = np.array([window.tokens for window in batch])
        firsts, lasts, offsets = np.array([window[1:] for window in batch]).T
        owners, steps = spread(lasts - firsts)
        places, in_text = owners * grid.shape[1] + firsts[owners] + steps, offsets[owners] + steps
        tokens, steps = spread(in_order[in_text])
        if len(tokens):
            scores[first_letters[in_text][tokens] + steps] = label(grid, places[in_order[in_text] > 0])
    return scores


def _batches(lines: Sequence[list[int]], at_once: int) -> Iterator[list[Window]]:
    """Windows of equal width together, with offsets counted from the start of all the lines."""
    by_width, offset = defaultdict(list), 0
    for line in lines:
        for window in cut_windows(line, offset):
            by_width[len(window.tokens)].append(window)
        offset += len(line)
    for width, windows in by_width.items():
        for start in range(0, len(windows), at_once // width):
            yield windows[start : start + at_once // width]


def segments_of(tokens: Integers) -> Integers:
    """Numbers that are equal within one line of a row; attention stays inside them."""
    is_end = tokens == LINE_END
    segments: Integers = 2 * is_end.cumsum(axis=1) - is_end
    return segments


def letters_of(tokens: Integers, places: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """For each letter of the tokens at `places`: its row among the distinct tokens' letters, and its context slot.

    Every token has two slots, one for its inner letters and one for its last.
    """
    chosen = tokens.ravel()[places]
    owners, steps = spread(lengths[chosen])
    return starts_of(lengths)[chosen][owners] + steps, 2 * places[owners] + (steps == lengths[chosen][owners] - 1)
