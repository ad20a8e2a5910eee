"""Scoring punctuation slot by slot. A slot is the place after a word, and holds one mark or none."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import compress, zip_longest
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from diacritics.errors import InputError
from diacritics.scoring.editing import EditingScore, checksum_of, percent
from diacritics.scoring.score import checked_pairs
from diacritics.scoring.statistics import Measures, Totals
from diacritics.text.marks import remove_marks
from diacritics.text.punctuation import PUNCTUATION, glued_places
from diacritics.text.tokens import is_word, name_of, split_tokens

_NAMES = ("full_stop", "comma", "question", "exclamation", "colon", "semicolon", "dash")
MARKS = dict(zip(PUNCTUATION, _NAMES, strict=True))
KINDS = (*MARKS.values(), "any")  # each has three columns of counts: right, predicted and wanted

_SLOTS = 3 * len(KINDS)  # the last column
_LINK_TAIL = re.compile(r"[^\w/]*+")  # matched from the end
_SPACES = re.compile(r"[^\S\r\n]+")


def _counts(totals: Totals) -> Totals:
    """Right, predicted and wanted along the first axis, and the kinds along the last."""
    return np.moveaxis(totals[..., :_SLOTS].reshape(*totals.shape[:-1], len(KINDS), 3), -1, 0)


def _measure(totals: Totals, kind: int, name: str) -> NDArray[np.float64]:
    right, predicted, wanted = _counts(totals)[..., kind]
    return percent(right, {"precision": predicted, "recall": wanted, "F1": (predicted + wanted) / 2}[name])


def _macro_f1(totals: Totals) -> NDArray[np.float64]:
    """The mean over the marks that the references have."""
    right, predicted, wanted = _counts(totals)[..., : len(MARKS)]
    return percent(2 * right, predicted + wanted).sum(-1) / np.maximum((wanted > 0).sum(-1), 1)


class PunctuationScore(EditingScore):
    measures: ClassVar[Measures] = {
        f"{kind}_{name}": partial(_measure, kind=place, name=name)
        for place, kind in enumerate(KINDS)
        for name in ("precision", "recall", "F1")
    } | {"macro_F1": _macro_f1}

    def sizes(self) -> dict[str, int]:
        totals = self.counts.sum(0, dtype=np.int64)
        wanted = zip(KINDS, _counts(totals)[2].tolist(), strict=True)
        return {f"{kind}_count": count for kind, count in wanted} | {"slots": int(totals[_SLOTS])}


def score_punctuation(predictions: Iterable[str | float | None], references: Iterable[str]) -> PunctuationScore:
    """Grade punctuation. A text's last slot is left out, since the end gives its mark away.

    :param predictions: one text for each reference, with the same words.
    :param references: the rightly punctuated texts.
    :raises ValueError: if the lengths or the words differ, or there is nothing to score.
    """
    pairs = list(checked_pairs(predictions, references))
    counts = np.array([_count(*pair, number) for number, pair in enumerate(pairs, 1)], np.int32)
    if not pairs or not counts[:, _SLOTS].any():
        raise InputError("the test set is empty: there is no reference of two words or more to score against")
    return PunctuationScore("punctuation", checksum_of(reference for _, reference in pairs), counts)


def _count(prediction: str, reference: str, number: int) -> list[Any]:
    (given_words, given_marks), (words, marks) = read_slots(prediction), read_slots(reference)
    for place, (given_word, word) in enumerate(zip_longest(given_words, words, fillvalue=""), 1):
        if given_word != word and remove_marks(given_word) != remove_marks(word):
            raise InputError(
                f"prediction {number} has other words than its reference: word {place} is "
                f"{given_word[:40]!r}, not {word[:40]!r}. Punctuation is scored on unchanged words"
            )
    given, wanted = np.array(given_marks[:-1], str), np.array(marks[:-1], str)
    flags = [*((given == mark, wanted == mark) for mark in MARKS), (given != "", wanted != "")]
    return [*(flag.sum() for pair in flags for flag in (pair[0] & pair[1], *pair)), len(wanted)]


def read_slots(text: str) -> tuple[list[str], list[str]]:
    """A text's words, numbers and links, and the first mark after each, or an empty string."""
    words: list[str] = []
    marks: list[str] = []
    parts = _split(text)
    for token, mark in zip(parts[1::2], _marks(text, parts), strict=True):
        if _has_slot(token):
            words.append(token)
            marks.append("")
        elif marks and not marks[-1]:
            marks[-1] = mark
    return words, marks


def words_of(text: str) -> list[str]:
    return list(filter(_has_slot, _split(text)[1::2]))


def remove_punctuation(text: str) -> str:
    """The input that a reference is made into. Spaces are evened out, or they would show where a mark was."""
    parts = _split(text)
    for place in compress(range(1, len(parts), 2), _marks(text, parts)):
        following = "".join(parts[place + 2 : place + 3])
        parts[place] = " " if _has_slot(following) or name_of(following or ".") in "(«" else ""
    return "\n".join(_SPACES.sub(" ", line).strip(" ") for line in "".join(parts).split("\n"))


def _split(text: str) -> list[str]:
    """As `split_tokens`, but a link gives back the marks at its end."""
    gap, *rest = split_tokens(text)
    parts = [gap]
    for token, gap in zip(rest[::2], rest[1::2], strict=True):
        if (
            len(token) > 1
            and not token[-1].isalnum()
            and not is_word(token)
            and (tail := _LINK_TAIL.match(token[::-1]))
        ):
            end = len(token) - tail.end()
            parts += [token[:end], *split_tokens(token[end:])]
            parts[-1] += gap
        else:
            parts += token, gap
    return parts


def _has_slot(token: str) -> bool:
    return len(token) > 1 or token.isalnum()


def _marks(text: str, parts: list[str]) -> list[str]:
    """For each token, the mark that it counts as, or an empty string."""
    names = ["" if _has_slot(token) else name_of(token) for token in parts[1::2]]
    for place in glued_places(text, parts):
        names[place] = ""
    return [name if name in MARKS else "" for name in names]
