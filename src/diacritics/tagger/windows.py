"""Rows of tokens, as the context network reads them."""

from typing import NamedTuple

from diacritics.arrays import Integers, spread, starts_of
from diacritics.data.corpus import LINE_END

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
