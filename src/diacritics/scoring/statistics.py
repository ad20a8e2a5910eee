"""Bootstrap intervals and paired significance tests. Both resample whole paragraphs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from diacritics.errors import InputError
from diacritics.scoring.counts import METRICS, rates

SAMPLES = 1000
MOST_SAMPLES = 1_000_000
_DRAWS_AT_ONCE = 1 << 20

Table = NDArray[np.int32]
Totals = NDArray[np.number]  # counts that are summed over paragraphs, with any leading axes
Measures = Mapping[str, Callable[[Totals], NDArray[np.float64]]]  # each metric's name and formula

ERROR_RATES: Measures = {metric: partial(rates, metric=metric) for metric in METRICS}


def _weighted_sums(counts: Table, samples: int, draw: Callable[[int, int], NDArray[np.integer]]) -> NDArray[np.float64]:
    """The counts summed under `samples` random weightings of their rows, a few weightings at a time."""
    if not 1 <= samples <= MOST_SAMPLES:
        raise InputError(f"the number of samples must be between 1 and {MOST_SAMPLES:,}")
    values, step = counts.astype(np.float64), max(_DRAWS_AT_ONCE // len(counts), 1)
    sizes = (min(step, samples - done) for done in range(0, samples, step))
    return np.concatenate([draw(size, len(counts)).astype(np.float64) @ values for size in sizes])


def intervals(
    counts: Table, samples: int, seed: int, measures: Measures = ERROR_RATES
) -> dict[str, tuple[float, float]]:
    """Each metric's 95% percentile interval."""
    random = np.random.default_rng(seed)

    def times_drawn(size: int, rows: int) -> NDArray[np.int64]:
        draws = random.integers(rows, size=(size, rows)) + rows * np.arange(size)[:, None]
        return np.bincount(draws.ravel(), minlength=size * rows).reshape(size, rows)

    totals = _weighted_sums(counts, samples, times_drawn)
    return {name: tuple(np.percentile(measure(totals), [2.5, 97.5]).tolist()) for name, measure in measures.items()}


def p_values(pair: Sequence[Table], samples: int, seed: int, measures: Measures = ERROR_RATES) -> dict[str, float]:
    """For each metric, the two-sided chance of so large a gap if two systems were interchangeable.

    This is the paired approximate randomisation test: each sample swaps the systems on a random half of the paragraphs.
    """
    random = np.random.default_rng(seed)
    first, second = pair
    moved = _weighted_sums(second - first, samples, lambda *size: random.integers(2, size=size, dtype=np.int8))
    totals = first.sum(0, dtype=np.int64), second.sum(0, dtype=np.int64)

    def p_value(measure: Callable[[Totals], NDArray[np.float64]]) -> float:
        observed = abs(measure(totals[0]) - measure(totals[1]))
        gaps = abs(measure(totals[0] + moved) - measure(totals[1] - moved))
        return (int((gaps >= observed - 1e-12).sum()) + 1) / (samples + 1)

    return {name: p_value(measure) for name, measure in measures.items()}
