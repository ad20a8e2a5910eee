"""The gold edits of MaxMatch: read from an M2 file, or derived from a source and its reference."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import product
from math import inf
from pathlib import Path

from rapidfuzz.distance import Indel, Levenshtein

from diacritics.data.files import read_lines
from diacritics.errors import InputError
from diacritics.scoring.m2 import Annotated, GoldEdit, Tokens
from diacritics.text.marks import remove_common_marks
from diacritics.text.tokens import FILLERS, SIGNS

_AS_ASCII = str.maketrans("،؛؟", ",;?")
_SYMBOL = re.compile(rf"([^\w\s{SIGNS}{FILLERS}])(?!\d)")
_EDIT = re.compile(r"A (-?\d+) (-?\d+)\|\|\|(.*?)\|\|\|(.*)\|\|\|.*\|\|\|.*\|\|\|\s*(\d+)\s*")
_SHAPES = ((1, 1), (1, 0), (0, 1), (2, 1), (1, 2), (3, 1), (1, 3))  # the tokens that an edit takes and gives
_LARGEST_GAP = 2500  # source tokens times reference tokens


def plain(text: str) -> str:
    """Text as correction is judged: in NFC, without vowel marks, and with ASCII for ،؛؟."""
    return remove_common_marks(unicodedata.normalize("NFC", text)).translate(_AS_ASCII)


def tokenise(text: str) -> Tokens:
    """As in ZAEBUC's M2 files: each symbol stands alone, unless a digit follows it."""
    return tuple(_SYMBOL.sub(r" \1 ", plain(text)).split())


def read_m2(path: Path, spell: Callable[[str], str] = plain) -> list[Annotated]:
    texts: list[tuple[Tokens, dict[int, list[GoldEdit]]]] = []
    for number, line in enumerate(read_lines(path), 1):
        if line.split(" ", 1)[0] == "S":
            texts.append((tuple(map(spell, line.split()[1:])), {}))
        elif texts and (match := _EDIT.fullmatch(line)):
            (source, annotations), start, end = texts[-1], int(match[1]), int(match[2])
            edits = annotations.setdefault(int(match[5]), [])
            if match[3] == "noop" or start == end == -1:
                continue
            if not 0 <= start <= end <= len(source):
                raise InputError(f"{path}, line {number}: the edit lies outside its text of {len(source)} tokens")
            corrections = (spell(text).replace("-NONE-", "").split() for text in match[4].split("||"))
            edits.append(GoldEdit(start, end, tuple(map(tuple, corrections))))
        elif line.strip():
            raise InputError(f"{path}, line {number}: in an M2 file, a line is a text (S) or one of its edits (A)")
    return [Annotated(source, list(annotations.values()) or [[]]) for source, annotations in texts]


def derive(source: Tokens, reference: Tokens) -> Annotated:
    """One edit for each word or mark that is replaced, added, dropped, split or joined."""
    edits: list[GoldEdit] = []
    start = first = 0
    for same in Indel.editops(source, reference).as_matching_blocks():
        edits += reversed(list(_pair_off(source[start : same.a], reference[first : same.b], start)))
        start, first = same.a + same.size, same.b + same.size
    return Annotated(source, [edits])


def _pair_off(wrong: Tokens, right: Tokens, start: int) -> Iterator[GoldEdit]:
    """The edits, last first, that turn one run of tokens into another with the fewest changed letters."""
    if len(wrong) * len(right) > _LARGEST_GAP:
        yield GoldEdit(start, start + len(wrong), (right,))
        return
    best = {(0, 0): (0.0, 0, 0)}  # the cost of getting here, and the shape of the last edit
    for i, j in product(range(len(wrong) + 1), range(len(right) + 1)):
        if i or j:
            best[i, j] = min(
                (best[i - taken, j - given][0] + _cost(wrong[i - taken : i], right[j - given : j]), taken, given)
                for taken, given in _SHAPES
                if taken <= i and given <= j
            )
    while i or j:
        _, taken, given = best[i, j]
        yield GoldEdit(start + i - taken, start + i, (right[j - given : j],))
        i, j = i - taken, j - given


def _cost(wrong: Tokens, right: Tokens) -> float:
    are_words = [any(map(str.isalnum, token)) for token in wrong + right]
    if not all(are_words) and (any(are_words) or len(are_words) > 2):  # a mark only ever replaces a mark
        return inf
    return Levenshtein.distance("".join(wrong), "".join(right)) + 0.5 * abs(len(wrong) - len(right))
