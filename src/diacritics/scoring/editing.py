"""What the scores of punctuation and of correction share."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from diacritics import __version__
from diacritics.scoring.statistics import SAMPLES, Measures, Table, intervals


@dataclass(frozen=True, eq=False, repr=False)
class EditingScore:
    """Figures in percent, from counts that are summed over texts."""

    measures: ClassVar[Measures]

    protocol: str
    checksum: str  # of all that the predictions are compared with
    counts: Table = field(repr=False)  # a row for each text

    @property
    def signature(self) -> str:
        """What two scores must share to be comparable."""
        return f"protocol:{self.protocol}|data:{self.checksum}|version:{__version__}"

    def metrics(self) -> dict[str, float]:
        totals = self.counts.sum(0, dtype=np.int64)
        return {name: round(float(measure(totals)), 2) for name, measure in self.measures.items()}

    def sizes(self) -> dict[str, int]:
        """The counts that are worth reporting."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        return {**self.metrics(), **self.sizes(), "texts": len(self.counts), "signature": self.signature}

    def intervals(self, samples: int = SAMPLES, seed: int = 0) -> dict[str, tuple[float, float]]:
        """Each metric's 95% bootstrap interval."""
        found = intervals(self.counts, samples, seed, self.measures)
        return {name: (round(low, 2), round(high, 2)) for name, (low, high) in found.items()}

    def select(self, texts: Any, name: str) -> Self:
        """The score of some texts, given as a mask or as row numbers."""
        return replace(self, checksum=f"{self.checksum}/{name}", counts=self.counts[texts])

    def __repr__(self) -> str:
        return "  ".join(f"{name} {value}" for name, value in self.to_dict().items())


def percent(part: ArrayLike, whole: ArrayLike, of_nothing: float = 0) -> NDArray[np.float64]:
    return np.where(whole, 100 * np.divide(part, np.where(whole, whole, 1)), of_nothing)


def checksum_of(texts: Iterable[str]) -> str:
    """White space is folded, so that a file's line ends do not change it."""
    folded = "\n".join(" ".join(text.split()) for text in texts)
    return hashlib.sha256(folded.encode("utf-8", "surrogatepass")).hexdigest()[:12]
