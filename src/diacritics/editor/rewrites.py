"""For a model that rewrites sentences: cutting text to its size, and reading edits off its answer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from diacritics.editor.alignment import Slot, align
from diacritics.editor.editor import JOIN, Suggestion
from diacritics.editor.features import is_letters
from diacritics.editor.spellings import TO_SKELETON
from diacritics.text.punctuation import LABELS, SENTENCE_ENDS

LONGEST_SENTENCE = 40  # tokens
# Letters that may differ, apart from hamzas and the like: in a word, and as a share of a sentence.
_MOST_CHANGES, _MOST_CHANGED = 2, 0.25
_is_spelling = re.compile("[\u0621-\u063a\u0641-\u064a ]+").fullmatch
_STRETCH = re.compile(r"(.)\1{2,}")


def cut_sentences(forms: Sequence[str]) -> Iterator[slice]:
    """A sentence that is too long is cut into equal parts."""
    ends = [place for place, form in enumerate(forms[:-1], 1) if form in SENTENCE_ENDS]
    for start, end in pairwise([0, *ends, len(forms)]):
        count = -(-(end - start) // LONGEST_SENTENCE)
        for part in range(count):
            yield slice(start + (end - start) * part // count, start + (end - start) * (part + 1) // count)


def as_pair(slots: Sequence[Slot]) -> tuple[str, str]:
    """What a rewriter reads, and what it should write. It adds no punctuation."""
    wanted = "".join((slot.wanted or slot.form) + " " * (not slot.joins) for slot in slots)
    return " ".join(slot.form for slot in slots), wanted.strip()


def sentence_pairs(pairs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Texts with their corrections, cut where a sentence of either ends."""
    for pair in pairs:
        slots = align(*pair)
        for cut in cut_sentences([LABELS[slot.mark] or slot.form for slot in slots]):
            if any(is_letters(slot.form) for slot in slots[cut]):
                yield as_pair(slots[cut])


def suggestions_from(forms: Sequence[str], answer: Sequence[tuple[str, float]]) -> list[Suggestion]:
    """The respellings and joins in an answer's words, each with its confidence. A wild answer gives none."""
    words = [word for word, _ in answer]
    source, rewritten = " ".join(forms), " ".join(words)
    if not words or _distance(source, rewritten) > max(_MOST_CHANGES, _MOST_CHANGED * len(source)):
        return []
    slots = align(source, rewritten)
    # A word that the slots make but the answer lacks comes from a poor alignment, and has no confidence.
    made = as_pair(slots)[1].split()
    confidences = [0.0] * len(made)
    for first, other, size in Levenshtein.editops(made, words).as_matching_blocks():
        confidences[first : first + size] = [confidence for _, confidence in answer[other : other + size]]

    suggestions, start = [], 0
    for place, (form, slot) in enumerate(zip(forms, slots, strict=True)):
        wanted = slot.wanted or form
        end = start + wanted.count(" ") + 1
        confidence, start = min(confidences[start:end]), end - slot.joins
        is_near = _distance(form, wanted) <= min(_MOST_CHANGES, len(form) // 2)
        if slot.joins:
            suggestions.append(Suggestion(place, JOIN, confidence))
        elif wanted != form and is_letters(form) and _is_spelling(wanted) and is_near:
            suggestions.append(Suggestion(place, wanted, confidence))
    return suggestions


def _distance(first: str, second: str) -> int:
    return Levenshtein.distance(first, second, processor=lambda text: _STRETCH.sub(r"\1", text.translate(TO_SKELETON)))
