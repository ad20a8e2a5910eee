"""Naming the kind of a correction, from the two spellings alone."""

import re
from enum import StrEnum
from functools import lru_cache

from rapidfuzz.distance import Postfix, Prefix

from diacritics.editor.spellings import TO_SKELETON


class Kind(StrEnum):
    HAMZA = "hamza"
    TA_MARBUTA = "ta-marbuta"
    ALEF_MAQSURA = "alef-maqsura"
    TYPO = "typo"
    STRETCH = "stretch"
    JOIN = "join"
    SPLIT = "split"
    GRAMMAR = "grammar"


_HAMZAS = frozenset("أإآءؤئ")
_is_stretched = re.compile(r"(.)\1\1").search
# What two forms of one word may differ in, at their end and at their start.
_ENDING_PAIRS = "و>ي ا>ي ا>و >ا ا>ن >ي >ن >ت >ه ا>م ذ>ت ا>ه"
_ENDINGS = {frozenset(pair.split(">")) for pair in _ENDING_PAIRS.split()}
_BEGINNINGS = {frozenset(pair.split(">")) for pair in ("ي>ت", ">ال", ">ل")}


@lru_cache(1 << 12)
def kind_of(old: str, new: str) -> Kind:
    """Of several changes in one word, the largest."""
    if " " in new:
        return Kind.SPLIT
    if old == new + new[-1] or (_is_stretched(old) and len(new) < len(old)):
        return Kind.STRETCH
    first, second = old.translate(TO_SKELETON), new.translate(TO_SKELETON)
    if first == second:
        first, second = old, new
    start = Prefix.similarity(first, second)
    rest = Postfix.similarity(first[start:], second[start:])
    changed = frozenset(word[start : len(word) - rest] for word in (first, second))
    letters = set("".join(word[start : len(word) - rest] for word in (old, new)))
    if letters & _HAMZAS:
        return Kind.HAMZA
    if "ة" in letters and "" not in changed:
        return Kind.TA_MARBUTA
    if "ى" in letters and "" not in changed:
        return Kind.ALEF_MAQSURA
    is_ending = changed in _ENDINGS and (not rest or (rest == 1 and "" not in changed and new[-1] in "ني"))
    return Kind.GRAMMAR if is_ending or (changed in _BEGINNINGS and start < 2) else Kind.TYPO
