"""Scoring predictions under a named protocol."""

import hashlib
from array import array
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from diacritics import __version__
from diacritics.errors import InputError
from diacritics.scoring import catt, corrected, fadel, sadeed, spoken
from diacritics.scoring.counts import METRICS, Column, Protocol, paragraph_by_paragraph, rates
from diacritics.scoring.statistics import ERROR_RATES, SAMPLES, Measures, intervals

PROTOCOLS = {
    "corrected": Protocol(corrected.count),
    "sadeed": Protocol(paragraph_by_paragraph(partial(sadeed.count, strict=False)), 4, counts_unmarked_words=True),
    "sadeed-strict": Protocol(
        paragraph_by_paragraph(partial(sadeed.count, strict=True)), 4, counts_unmarked_words=True
    ),
    "catt": Protocol(paragraph_by_paragraph(catt.count), 3, counts_empty_lines=True),
    "fadel": Protocol(paragraph_by_paragraph(partial(fadel.count, marked_only=False)), refuses_altered_text=True),
    "fadel-marked-only": Protocol(
        paragraph_by_paragraph(partial(fadel.count, marked_only=True)), refuses_altered_text=True
    ),
    "spoken": Protocol(partial(spoken.count, marked_only=False)),
    "spoken-marked-only": Protocol(partial(spoken.count, marked_only=True)),
}
_BLOCK_LENGTH = 200_000  # characters
_ABSENT = object()


@dataclass(frozen=True, eq=False)
class Score:
    """Error rates in percent, pooled over paragraphs. `ce` includes each word's last letter; `noce` does not."""

    measures: ClassVar[Measures] = ERROR_RATES

    protocol: str
    checksum: str  # of the references
    counts: NDArray[np.int32] = field(repr=False)  # [paragraphs, len(Column)]
    is_empty: NDArray[np.bool_] = field(repr=False)  # for each prediction: missing or blank

    @property
    def signature(self) -> str:
        """What two scores must share to be comparable."""
        return f"protocol:{self.protocol}|data:{self.checksum}|version:{__version__}"

    def metrics(self) -> dict[str, float]:
        totals = self.counts.sum(0, dtype=np.int64)
        return {metric: self.rounded(rates(totals, metric)) for metric in METRICS}

    def to_dict(self) -> dict[str, Any]:
        totals = self.counts.sum(0, dtype=np.int64).tolist()
        figures: dict[str, Any] = self.metrics()
        if PROTOCOLS[self.protocol].counts_unmarked_words:
            figures["not_fully_marked"] = self.rounded(
                totals[Column.NOT_FULLY_MARKED] / max(totals[Column.WORDS], 1) * 100
            )
        return figures | {
            "paragraphs": len(self.counts),
            "altered": totals[Column.ALTERED],
            "empty": int(self.is_empty.sum()),
            "dropped": totals[Column.DROPPED],
            "signature": self.signature,
        }

    def intervals(self, samples: int = SAMPLES, seed: int = 0) -> dict[str, tuple[float, float]]:
        """Each metric's 95% bootstrap interval."""
        found = intervals(self.counts, samples, seed)
        return {metric: (self.rounded(low), self.rounded(high)) for metric, (low, high) in found.items()}

    def select(self, paragraphs: Any, name: str) -> "Score":
        """The score of some paragraphs, given as a mask or as row numbers."""
        return Score(self.protocol, f"{self.checksum}/{name}", self.counts[paragraphs], self.is_empty[paragraphs])

    def rounded(self, percent: Any) -> float:
        return round(float(percent), PROTOCOLS[self.protocol].decimals)

    def __str__(self) -> str:
        return "  ".join(f"{name} {value}" for name, value in self.to_dict().items())

    __repr__ = __str__


def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise InputError(f"there is no protocol named {name!r}: choose from {', '.join(PROTOCOLS)}")
    return PROTOCOLS[name]


def score(predictions: Iterable[str | float | None], references: Iterable[str], protocol: str = "corrected") -> Score:
    """Grade predictions against references, paragraph by paragraph.

    :param predictions: one marked text for each reference. None and NaN are scored as empty, and counted.
    :param references: the correctly marked texts. Both may be generators, which are read once.
    :param protocol: a name in `PROTOCOLS`.
    :raises ValueError: if the lengths differ, an argument is a bare string, or there is nothing to score.
    """
    return score_pairs(checked_pairs(predictions, references), protocol)


def score_pairs(pairs: Iterable[tuple[str, str]], protocol: str) -> Score:
    rules = protocol_named(protocol)
    counts, is_empty, digest, has_text = array("i"), bytearray(), hashlib.sha256(), False
    for predictions, references in in_blocks(pairs):
        block = rules.count(predictions, references)
        if rules.refuses_altered_text and block[:, Column.DROPPED].any():
            raise InputError(
                f"the {protocol} protocol needs as many letters and words as the reference has, and prediction "
                f"{len(is_empty) + block[:, Column.DROPPED].argmax() + 1} differs; `corrected` scores altered text"
            )
        counts.frombytes(block.astype(np.int32).tobytes())
        is_empty.extend(not prediction.strip() for prediction in predictions)
        # White space is folded, so that a file's line ends do not change the checksum.
        folded = "".join(" ".join(reference.split()) + "\n" for reference in references)
        digest.update(folded.encode("utf-16-le", "surrogatepass"))
        has_text = has_text or not folded.isspace()
    if not has_text:
        raise InputError("the test set is empty: there is no reference text to score against")
    table = np.frombuffer(counts, np.int32).reshape(-1, len(Column))
    if table[:, Column.DROPPED].any() and not table[:, Column.WORDS].any():
        raise InputError(f"the {protocol} protocol drops every paragraph as altered; `corrected` scores altered text")
    return Score(protocol, digest.hexdigest()[:12], table, np.frombuffer(is_empty, np.bool_))


def checked_pairs(
    predictions: Iterable[object], references: Iterable[object], called: str = "predictions"
) -> Iterator[tuple[str, str]]:
    for name, texts in ((called, predictions), ("references", references)):
        if isinstance(texts, str | bytes):
            raise InputError(f"{name} must be a list of strings, not a bare string: wrap it in [...]")
        if isinstance(texts, Mapping | Set) or not isinstance(texts, Iterable) or getattr(texts, "ndim", 1) != 1:
            raise InputError(f"{name} must be a list of strings, not {type(texts).__name__}")
    pairs = zip_longest(predictions, references, fillvalue=_ABSENT)
    for row, (prediction, reference) in enumerate(pairs):
        if prediction is _ABSENT or reference is _ABSENT:
            longer = row + 1 + sum(1 for _ in pairs)
            lengths = (row, longer) if prediction is _ABSENT else (longer, row)
            raise InputError(f"different lengths: {lengths[0]} {called} for {lengths[1]} references")
        if not isinstance(reference, str):
            raise InputError(f"references[{row}] is {reference!r}, not a string")
        if not isinstance(prediction, str) and str(prediction) not in ("None", "nan", "<NA>"):
            raise InputError(f"{called}[{row}] is of type {type(prediction).__name__}, not a string")
        yield prediction if isinstance(prediction, str) else "", reference


def in_blocks(pairs: Iterable[tuple[str, str]]) -> Iterator[tuple[list[str], list[str]]]:
    predictions: list[str] = []
    references: list[str] = []
    length = 0
    for prediction, reference in pairs:
        predictions.append(prediction)
        references.append(reference)
        length += len(prediction) + len(reference) + 1
        if length > _BLOCK_LENGTH:
            yield predictions, references
            predictions, references, length = [], [], 0
    if references:
        yield predictions, references
