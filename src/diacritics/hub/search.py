"""Finding the prompt format of a model whose card names none. No benchmark takes part in the choice."""

from collections.abc import Callable, Sequence
from typing import Any

from diacritics.data.benchmarks import SAMPLE, read_references
from diacritics.hub.catalogue import PROMPTS
from diacritics.scoring.score import score
from diacritics.tasks.answers import Answer
from diacritics.text.marks import remove_marks

_FREE_LENGTH_ERROR, _LENGTH_PENALTY = 0.10, 25


def search_formats(answer: Callable[[str, Sequence[str]], list[Answer]], has_chat: bool) -> list[dict[str, Any]]:
    """Each format's cost on six sample sentences, lowest first: its DER, plus a penalty for a wrong length."""
    sample = sorted((row.reference for row in read_references(SAMPLE)), key=len)
    references = [sample[len(sample) * tenth // 10] for tenth in range(2, 8)]
    rows: list[dict[str, Any]] = []
    for name, prompt in PROMPTS.items():
        if prompt.is_searched and (prompt.plain or has_chat):
            predictions = [found.text for found in answer(name, list(map(remove_marks, references)))]
            metrics = score(predictions, references).metrics()
            ratio = len(" ".join(predictions).split()) / len(" ".join(references).split())
            cost = metrics["DER_ce"] + _LENGTH_PENALTY * max(0, abs(ratio - 1) - _FREE_LENGTH_ERROR)
            rows.append({"format": name, **metrics, "word_ratio": round(ratio, 3), "cost": round(cost, 2)})
    return sorted(rows, key=lambda row: row["cost"])
