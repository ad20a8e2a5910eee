"""Correcting spelling: from a model's suggestions to edits of the untouched text."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, product
from typing import Protocol

from rapidfuzz.distance import Levenshtein

from diacritics.editor.editor import JOIN, Suggestion
from diacritics.tagger.tagger import embedded_tagger
from diacritics.tasks.edit_kinds import Kind, kind_of
from diacritics.tasks.edits import Edit, Lines, Reviser
from diacritics.tasks.protection import is_quranic, protected_characters
from diacritics.tasks.user_lexicon import UserLexicon
from diacritics.text.marks import TATWEEL, count_vowels

CONFIDENCE = 0.7  # the default

# Other letters and signs are those of names, other languages and the Quran's own spelling.
_is_editable = re.compile("[\u0621-\u063a\u0640-\u0652\u200e\u200f]+").fullmatch
_LETTERS_WITH_THEIR_SIGNS = re.compile("[\u0621-\u063a\u0641-\u064a][^\u0621-\u063a\u0641-\u064a]*")
_MOST_VOWELS = 1  # a word with more was written with care
_DRAWN_OUT = re.compile(f"{TATWEEL}{{2,}}+(?=[\u0621-\u064a])")
_GOD_WILLING = {
    f"{start}{alef}نش{rest}": f"{start}إن شاء{' الله' * rest.endswith('الله')}"
    for start, alef, rest in product(("", "و"), "اأإ", ("اء", "اءالله", "الله"))
}
_is_spaces = re.compile("[ \u00a0]+").fullmatch


class Suggester(Protocol):
    wants_threads: bool  # or else it uses the cores by itself

    def suggest(self, forms: Sequence[str], lines: Sequence[list[int]], least: float) -> list[Suggestion]:
        """Those with at least that confidence. `lines` hold places in `forms`, whose first is the end of a line."""


@dataclass(frozen=True)
class Corrector(Reviser):
    suggester: Suggester
    confidence: float = CONFIDENCE
    threads: int | None = None
    lexicon: UserLexicon | None = None  # its words stay

    def revise(self, lines: Lines) -> list[list[Edit]]:
        starts = [0, *accumulate(map(len, lines.tokens))]
        spellings: list[dict[int, tuple[str, float]]] = [{} for _ in lines.texts]
        joins: list[dict[int, float]] = [{} for _ in lines.texts]
        suggested = self.suggester.suggest(lines.forms, [line for line in lines.tokens if line], self.confidence)
        for place, spelling, confidence in (*suggested, *_set_phrases(lines)):
            number = bisect_right(starts, place) - 1
            if spelling == JOIN:
                joins[number][place - starts[number]] = confidence
            else:
                spellings[number][place - starts[number]] = spelling, confidence
        return [
            _Line(lines, number, self.lexicon).edits(*own) if any(own) or 2 * TATWEEL in lines.texts[number] else []
            for number, own in enumerate(zip(spellings, joins, strict=True))
        ]


def _set_phrases(lines: Lines) -> Iterator[Suggestion]:
    """A common error that spells another word, إنشاء, and so misleads a model."""
    if _GOD_WILLING.keys().isdisjoint(lines.forms):
        return
    words = (lines.forms[token] for line in lines.tokens for token in line)
    for place, (word, following) in enumerate(pairwise([*words, ""])):
        if word in _GOD_WILLING and (word.endswith("الله") or following == "الله"):
            yield Suggestion(place, _GOD_WILLING[word], 1.0)


class _Line:
    def __init__(self, lines: Lines, number: int, lexicon: UserLexicon | None) -> None:
        self._text, parts = lines.texts[number], lines.parts[number]
        self._tokens, self._gaps = parts[1::2], parts[2::2]
        self._starts = list(accumulate(map(len, parts)))[::2]
        self._forms = list(map(lines.forms.__getitem__, lines.tokens[number]))
        self._is_protected = protected_characters(self._text)
        for place, _ in lexicon.matches(self._forms, embedded_tagger().lexicon) if lexicon else ():
            self._is_protected[self._starts[place]] = True

    def edits(self, spellings: dict[int, tuple[str, float]], joins: dict[int, float]) -> list[Edit]:
        """Words that are joined make one edit, with whatever else changes in them."""
        drawn_out = [place for place, token in enumerate(self._tokens) if TATWEEL in token]
        joins = {place: confidence for place, confidence in joins.items() if self._may_join(place)}
        edits: list[Edit] = []
        for place in filter(self._may_edit, sorted({*spellings, *drawn_out, *joins, *(place + 1 for place in joins)})):
            is_part = place in joins or (place - 1 in joins and len(self._forms[place - 1]) > 1)  # no word by itself
            edit = self._respelling(place, None if is_part else spellings.get(place))
            if place - 1 in joins:
                first = edits.pop()
                confidence = min(first.confidence, edit.confidence, round(joins[place - 1], 3))
                original, replacement = self._text[first.start : edit.end], first.replacement + edit.replacement
                edit = Edit(first.start, edit.end, original, replacement, Kind.JOIN.value, confidence)
            edits.append(edit)
        return [edit for edit in edits if edit.replacement != edit.original]

    def _respelling(self, place: int, suggested: tuple[str, float] | None) -> Edit:
        token, form, start = self._tokens[place], self._forms[place], self._starts[place]
        written, kind, confidence = _DRAWN_OUT.sub("", token), Kind.STRETCH, 1.0
        if suggested:
            own_kind = kind_of(form, suggested[0])
            if written == form or own_kind != Kind.GRAMMAR:  # a writer's mark settles the ending
                written, kind, confidence = _respelt(written, form, suggested[0]), own_kind, suggested[1]
        return Edit(start, start + len(token), token, written, kind.value, round(confidence, 3))

    def _may_edit(self, place: int) -> bool:
        token, form = self._tokens[place], self._forms[place]
        is_plain = _is_editable(token) and (token == form or (form != "x" and count_vowels(token) <= _MOST_VOWELS))
        return bool(is_plain) and not (self._is_protected[self._starts[place]] or is_quranic(self._forms, place))

    def _may_join(self, place: int) -> bool:
        has_next = place + 1 < len(self._tokens) and _is_spaces(self._gaps[place])
        return bool(has_next) and TATWEEL not in self._tokens[place] and all(map(self._may_edit, (place, place + 1)))


def _respelt(token: str, letters: str, spelling: str) -> str:
    """The spelling, with the marks that the token has on the letters that stay."""
    if token == letters:
        return spelling
    signs, kept = [cluster[1:] for cluster in _LETTERS_WITH_THEIR_SIGNS.findall(token)], [""] * len(spelling)
    for step in Levenshtein.opcodes(letters, spelling):
        if step.tag in ("equal", "replace"):
            kept[step.dest_start : step.dest_end] = signs[step.src_start : step.src_end]
    return "".join(letter + own * (letter != " ") for letter, own in zip(spelling, kept, strict=True))
