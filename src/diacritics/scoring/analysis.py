"""Where a system's errors are: by place in the word, by familiarity, by mark, by word and by paragraph."""

import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from diacritics.arrays import Flags, Integers, starts_of
from diacritics.errors import InputError
from diacritics.scoring import corrected, spoken
from diacritics.scoring.corrected import MARK_VALUES, Alignment, normalise, words_of
from diacritics.scoring.counts import Column
from diacritics.scoring.score import in_blocks
from diacritics.text.marks import remove_marks

_JUDGES: dict[str, Callable[[Sequence[str], Sequence[str]], tuple[Alignment, Flags, Flags]]] = {
    "corrected": corrected.judge,
    "spoken": partial(spoken.judge, marked_only=False),
    "spoken-marked-only": partial(spoken.judge, marked_only=True),
}
_NAMES = ("fathatan", "dammatan", "kasratan", "fatha", "damma", "kasra", "shadda", "sukun", "dagger alef")
_MARK_NAMES = dict(zip(MARK_VALUES, _NAMES, strict=False))
_ENDS_SENTENCE = re.compile(r"[.!?؟…]\W*$").search

IsSeen = Callable[[list[str]], Flags]


class ShownWord(NamedTuple):
    """A word of one of the worst paragraphs. A side that lacks the word has the empty string."""

    reference: str
    prediction: str
    wrong_letters: list[int]


class Analysis:
    def __init__(self, pairs: Iterable[tuple[str, str]], protocol: str, is_seen: IsSeen | None, top: int) -> None:
        if protocol not in _JUDGES:
            raise InputError(f"error analysis needs aligned letters: choose a protocol from {', '.join(_JUDGES)}")
        self._is_seen, self._top, self._is_spoken = is_seen, top, protocol != "corrected"
        self._positions: dict[str, Integers] = {}
        self._familiarity: dict[str, Integers] = {}
        self._confusions: Counter[tuple[int, int]] = Counter()
        self._occurrences: Counter[str] = Counter()
        self._costs: Counter[str] = Counter()
        self._mistakes: Counter[tuple[str, str]] = Counter()
        self._worst: list[dict[str, Any]] = []
        done = 0
        for predictions, references in in_blocks(pairs):
            judged = _JUDGES[protocol](predictions, references)
            if self._is_spoken:
                predictions, references = (
                    list(map(spoken.pick_alternative, side)) for side in (predictions, references)
                )
            self._add(*judged, predictions, references, done)
            done += len(references)

    def _add(
        self,
        alignment: Alignment,
        is_wrong: Flags,
        is_scored: Flags,
        predictions: list[str],
        references: list[str],
        first_row: int,
    ) -> None:
        wanted, given = ([word for text in side for word in words_of(text)] for side in (references, predictions))
        errors, letters = (
            np.bincount(alignment.words[flags], minlength=len(wanted)) for flags in (is_wrong, is_scored)
        )
        ends_sentence = np.array([flag for text in references for flag in _sentence_ends(text)], np.bool_)
        is_final = alignment.is_last & ends_sentence[alignment.words]
        places = {
            "word-internal": ~alignment.is_last,
            "word-final": alignment.is_last & ~is_final,
            "sentence-final": is_final,
        }
        for name, is_there in places.items():
            _accumulate(self._positions, name, (is_there & is_wrong).sum(), (is_there & is_scored).sum())
        inserted = alignment.predicted.lengths[alignment.is_inserted].sum()
        _accumulate(self._positions, "inserted words", inserted, inserted)

        skeletons, is_arabic = list(map(remove_marks, wanted)), alignment.reference.lengths > 0
        if self._is_seen:
            is_seen = self._is_seen(skeletons)
            for name, chosen in (("seen", is_seen & is_arabic), ("unseen", ~is_seen & is_arabic)):
                sums = errors[chosen].sum(), letters[chosen].sum(), np.count_nonzero(errors[chosen]), chosen.sum()
                _accumulate(self._familiarity, name, *sums)

        marks = alignment.reference.marks, alignment.beside_reference(alignment.predicted.marks)
        self._confusions.update(zip(*(side[is_wrong].tolist() for side in marks), strict=True))
        self._occurrences.update(skeletons)
        partners = alignment.partners.tolist()
        for word in np.flatnonzero(errors).tolist():
            self._costs[skeletons[word]] += int(errors[word])
            self._mistakes[wanted[word], given[partners[word]] if partners[word] >= 0 else ""] += 1

        counts = alignment.count(is_wrong, is_scored)
        first_words, first_letters = starts_of(alignment.reference.sizes), starts_of(alignment.reference.lengths)
        for row in np.argsort(-counts[:, Column.LETTER_ERRORS], kind="stable")[: self._top].tolist():
            if cost := int(counts[row, Column.LETTER_ERRORS]):
                shown, word = [], first_words[row]
                for reference, prediction in corrected.align_words(predictions[row], references[row]):
                    wrong = []
                    if reference:
                        own = is_wrong[first_letters[word] :][: alignment.reference.lengths[word]]
                        wrong, word = np.flatnonzero(own).tolist(), word + 1
                    shown.append(ShownWord(reference or "", prediction or "", wrong))
                total = int(counts[row, Column.LETTERS])
                self._worst.append({"row": first_row + row + 1, "errors": cost, "letters": total, "words": shown})
        self._worst = heapq.nlargest(self._top, self._worst, key=lambda paragraph: paragraph["errors"])

    def to_dict(self) -> dict[str, Any]:
        all_errors = sum(errors for errors, _ in self._positions.values())
        commonest = {remove_marks(pair[0]): pair for pair, _ in reversed(self._mistakes.most_common())}
        return {
            "positions": [
                {"letters_at": name, "letters": int(total), "errors": int(errors), "DER": _percent(errors, total)}
                | {"share_of_errors": _percent(errors, all_errors)}
                for name, (errors, total) in self._positions.items()
                if total or name != "inserted words"
            ],
            "familiarity": [
                {
                    "words_that_are": name,
                    "words": int(words),
                    "DER": _percent(errors, total),
                    "WER": _percent(wrong, words),
                }
                for name, (errors, total, wrong, words) in self._familiarity.items()
            ],
            "confusions": [
                {"reference": _name(wanted), "predicted": _name(given), "errors": count}
                | {"share_of_errors": _percent(count, all_errors)}
                for (wanted, given), count in self._confusions.most_common(self._top)
            ],
            "costliest_words": [
                {"word": word, "errors": cost, "occurrences": self._occurrences[word]}
                | dict(zip(("reference", "predicted"), commonest[word], strict=True))
                for word, cost in self._costs.most_common(self._top)
            ],
            "worst_paragraphs": [
                paragraph | {"words": [word._asdict() for word in paragraph["words"]]} for paragraph in self._worst
            ],
        }


def _accumulate(table: dict[str, Integers], name: str, *amounts: Any) -> None:
    table[name] = table.get(name, 0) + np.array(amounts, np.int64)


def _percent(part: Any, whole: Any) -> float:
    return round(float(part / max(whole, 1) * 100), 2)


def _sentence_ends(text: str) -> list[bool]:
    """For each scored word: whether a full stop, a question or exclamation mark, or the paragraph's end follows it."""
    flags: list[bool] = []
    for token in normalise(text).split():
        if re.search(r"[^\W\u0640]", token):
            flags.append(False)
        if flags and _ENDS_SENTENCE(token[-20:]):
            flags[-1] = True
    return [*flags[:-1], True] if flags else []


def _name(marks: int) -> str:
    if marks <= 0:
        return "word missing" if marks else "bare"
    names = [name for mark, name in _MARK_NAMES.items() for _ in range(marks // MARK_VALUES[mark] % 16)]
    names += ["other"] * (marks >= MARK_VALUES["\u0653"])
    return " + ".join(sorted(names, key=lambda name: name != "shadda"))
