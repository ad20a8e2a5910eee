"""The protocol of the CATT paper: edit distances between sequences of tags, with spaces and line ends as units."""

import re

from rapidfuzz.distance import Levenshtein

from diacritics.scoring.counts import Column
from diacritics.text.marks import DAGGER_ALEF, SHADDA, TATWEEL

_OUTSIDE = re.compile("[^\u0621-\u063a\u0640-\u0652\u0670\ufef5\ufef7\ufef9\ufefb]+")
_EXPANDED = str.maketrans({"ﻵ": "لآ", "ﻷ": "لأ", "ﻹ": "لإ", "ﻻ": "لا", DAGGER_ALEF: ""})
_VOWEL_THEN_SHADDA = re.compile(f"([\u064b-\u0650]){SHADDA}")
_REPEATED = re.compile("([\u064b-\u0652])\\1")
_TAGGED = re.compile(f"([^\u064b-\u0652])({SHADDA}[\u064b-\u0650]|[\u064b-\u0652]?)")

Tagged = list[tuple[str, str]]


def _tag(text: str) -> Tagged:
    text = _OUTSIDE.sub(" ", text.replace(TATWEEL, "").replace("ٱ", "ا")).strip().translate(_EXPANDED)
    text = _REPEATED.sub(r"\1", _VOWEL_THEN_SHADDA.sub(SHADDA + r"\1", text))
    return [("<", "start"), *_TAGGED.findall(text), (">", "end")]


def _without_endings(tagged: Tagged) -> Tagged:
    # A space that carries a stray mark does not end a word for the paper's script.
    following = [*tagged[1:], None]
    return [(letter, "" if after == (" ", "") else tag) for (letter, tag), after in zip(tagged, following, strict=True)]


def _words(tagged: Tagged) -> list[str]:
    return "".join(letter + tag for letter, tag in tagged).split()


def _distances(given: Tagged, wanted: Tagged) -> tuple[int, int]:
    letter_errors = Levenshtein.distance([tag for _, tag in wanted], [tag for _, tag in given])
    return letter_errors, Levenshtein.distance(_words(wanted), _words(given))


def count(prediction: str, reference: str) -> list[int]:
    given, wanted = _tag(prediction), _tag(reference)
    counts = [0] * len(Column)
    counts[Column.LETTER_ERRORS], counts[Column.WORD_ERRORS] = _distances(given, wanted)
    inner_errors = _distances(_without_endings(given), _without_endings(wanted))
    counts[Column.INNER_LETTER_ERRORS], counts[Column.INNER_WORD_ERRORS] = inner_errors
    counts[Column.LETTERS] = counts[Column.INNER_LETTERS] = len(wanted)
    counts[Column.WORDS] = len(_words(wanted))
    counts[Column.ALTERED] = [letter for letter, _ in given] != [letter for letter, _ in wanted]
    return counts
