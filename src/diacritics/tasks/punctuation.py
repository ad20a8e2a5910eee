"""Adding punctuation: from each token's chances to marks in the untouched text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Protocol

import numpy as np

from diacritics.arrays import Flags, Floats, Integers, starts_of
from diacritics.editor.features import is_letters
from diacritics.tasks.edits import Edit, Lines, Reviser
from diacritics.tasks.protection import protected_characters
from diacritics.text.punctuation import CLOSERS, LABELS, PUNCTUATION

_LEAST_CHANCE = 0.35  # that some mark is due
# A writer whose own marks are near may have chosen to put none. There, one mark alone needs this chance.
_LEAST_NEAR_MARKS, _NEAR = 0.7, 40
_MARKS = frozenset(PUNCTUATION)
_is_link = re.compile(r"(?i)[@/]|^www\.|^mailto:").search  # a mark after it would become part of it
_has_space = re.compile(r"\s").search


class MarkScorer(Protocol):
    wants_threads: bool  # or else it uses the cores by itself

    def mark_chances(self, forms: Sequence[str], lines: Sequence[list[int]]) -> Floats:
        """Probabilities [tokens, LABELS] of the mark that is missing after each token of the lines, in order.

        `lines` hold places in `forms`, whose first is the end of a line.
        """


@dataclass(frozen=True)
class Punctuator(Reviser):
    scorer: MarkScorer
    threads: int | None = None

    def revise(self, lines: Lines) -> list[list[Edit]]:
        chances = self.scorer.mark_chances(lines.forms, [line for line in lines.tokens if line])
        lengths = np.array(list(map(len, lines.tokens)))
        owners = np.arange(len(lengths)).repeat(lengths)
        is_mark = np.array([form in _MARKS for form in lines.forms])[list(chain.from_iterable(lines.tokens))]
        is_sure, is_likely = chances[:, 1:].max(axis=1) >= _LEAST_NEAR_MARKS, 1 - chances[:, 0] >= _LEAST_CHANCE
        places = np.flatnonzero(np.where(_is_near(is_mark, owners), is_sure, is_likely))
        labels = 1 + chances[places, 1:].argmax(axis=1)
        due: list[list[tuple[int, int, float]]] = [[] for _ in lengths]
        columns = owners[places], places - starts_of(lengths)[owners[places]], labels, chances[places, labels]
        for owner, place, label, chance in zip(*(column.tolist() for column in columns), strict=True):
            due[owner].append((place, label, chance))
        return [_insertions(lines, number, own) if own else [] for number, own in enumerate(due)]


def _is_near(flags: Flags, owners: Integers) -> Flags:
    """Whether a flagged token of the same line is near each token."""
    places = np.arange(len(flags)) + owners * (_NEAR + 1)
    flagged = places[flags]
    return flagged.searchsorted(places + _NEAR, "right") > flagged.searchsorted(places - _NEAR)


def _insertions(lines: Lines, number: int, due: list[tuple[int, int, float]]) -> list[Edit]:
    parts, forms = lines.parts[number], ["", *map(lines.forms.__getitem__, lines.tokens[number]), ""]
    if not any(map(is_letters, forms)):
        return []
    ends, is_quoted = list(accumulate(map(len, parts))), protected_characters(lines.texts[number], False)
    edits = []
    for place, label, chance in due:
        (before, form, after), end = forms[place : place + 3], ends[2 * place + 1]
        token, gap = parts[2 * place + 1 : 2 * place + 3]
        is_closer = form in CLOSERS or (form in '"%' and not parts[2 * place])
        may_take_mark = before not in _MARKS if is_closer else form.isalnum() and not _is_link(token)
        is_open = not after or (_has_space(gap) and after not in _MARKS and after not in CLOSERS)
        # Inside a foreign phrase, a verse or a telephone number; or after the number of a heading.
        is_inside = form == after == "x" or (is_quoted[end - 1] and is_quoted[end])
        is_inside = is_inside or (form.isdecimal() and (after.isdecimal() or not before))
        if may_take_mark and is_open and not is_inside:
            edits.append(Edit(end, end, "", LABELS[label], "punctuation", round(chance, 3)))
    return edits
