"""The corrected DER/WER scorer under the DiacriticS study's names. It needs only numpy and rapidfuzz.

    from Evaluation_Functions_Corrected import compute_der_wer

Unlike the study's module, it refuses lists of different lengths. docs/scoring.md has the protocol.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent / "src"))  # for a notebook whose kernel lacks the package

from diacritics.scoring import corrected
from diacritics.scoring.corrected import clean_and_tokenize, strip_diacritics
from diacritics.scoring.score import checked_pairs, score

__all__ = ["align_words", "clean_and_tokenize", "compute_der", "compute_der_wer", "compute_wer", "strip_diacritics"]

Predictions = Iterable[str | float | None]


def compute_der_wer(predictions: Predictions, references: Iterable[str]) -> dict[str, float]:
    """`DER_ce`, `DER_noce`, `WER_ce` and `WER_noce`, in percent."""
    return score(predictions, references).metrics()


def compute_der(predictions: Predictions, references: Iterable[str], ce: bool = True) -> float:
    return compute_der_wer(predictions, references)["DER_ce" if ce else "DER_noce"]


def compute_wer(predictions: Predictions, references: Iterable[str], ce: bool = True) -> float:
    return compute_der_wer(predictions, references)["WER_ce" if ce else "WER_noce"]


def align_words(predictions: Predictions, references: Iterable[str]) -> list[tuple[str | None, str | None]]:
    """Every paragraph's (reference word, predicted word) pairs in one list, with None for a word that a side lacks."""
    return [pair for texts in checked_pairs(predictions, references) for pair in corrected.align_words(*texts)]
