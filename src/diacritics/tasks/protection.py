"""What no edit may touch: Quranic quotations, hashtags, handles, file names and placeholders."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from zlib import crc32

import numpy as np

from diacritics.data.files import reading
from diacritics.editor.editor import EMBEDDED_EDITOR
from diacritics.text.tokens import FILLERS, SIGNS

QUOTATIONS = EMBEDDED_EDITOR / "quotations.npy"  # the sorted hashes of the Quran's phrases
PHRASE_WORDS = 4  # shorter phrases are everyday language too

_GOD = "|".join(f"[{SIGNS}]*+".join([*name, ""]) for name in ("تعالى", "تعالي", "سبحانه", "وجل", "وعلا"))
_PAIRS = (map(re.escape, pair) for pair in ("«»", "“”", "”“", '""', "''", "()", "[]"))
_QUOTES = "|".join(f"{start}++[^{start}{end}]*+{end}" for start, end in _PAIRS)
_INTRODUCED = re.compile(rf"(?:{_GOD})(?:(?: \w++){{1,4}}(?= ?:))?[\s:،{FILLERS}-]*+({_QUOTES})")
_has_quote, _has_sign = re.compile(r"[«“”\"'(\[]").search, re.compile(r"[#@_\\=A-Za-z]").search  # quick to rule out
_BRACES = re.compile(r"\{[^{}]*+\}")
_IDENTIFIERS = re.compile(r"(?<!\S)(?=[^\s#@_\\=]*+[#@_\\=]\S|\S*?\w[./]\d?[A-Za-z])\S++")
# The ornate brackets are typed in either order. A verse may begin on an earlier line, or end on a later one.
_VERSES, _TURNED_VERSES = (re.compile(f"^[^﴿﴾]*+{end}|{start}[^﴿﴾]*+{end}?") for start, end in ("﴿﴾", "﴾﴿"))
_is_usual, _is_turned = (re.compile(rf"(?<![\w{SIGNS}]){start}\w").search for start in "﴿﴾")


def quoted_spans(text: str) -> Iterator[tuple[int, int]]:
    patterns = [_BRACES] * ("{" in text)
    if "﴿" in text or "﴾" in text:
        # With spaces on both sides of the brackets, the order may be in doubt: then both readings count.
        is_turned, may_be_turned = _is_turned(text), not _is_usual(text) and 0 <= text.find("﴾") < text.find("﴿")
        patterns += [_VERSES] * (not is_turned) + [_TURNED_VERSES] * bool(is_turned or may_be_turned)
    yield from (match.span() for pattern in patterns for match in pattern.finditer(text))
    if _has_quote(text):
        yield from (match.span(1) for match in _INTRODUCED.finditer(text))


def protected_characters(text: str, with_identifiers: bool = True) -> bytearray:
    """A flag for each character, and one for the end."""
    flags = bytearray(len(text) + 1)
    identifiers = (
        (match.span() for match in _IDENTIFIERS.finditer(text)) if with_identifiers and _has_sign(text) else ()
    )
    for start, end in (*quoted_spans(text), *identifiers):
        flags[start:end] = b"\1" * (end - start)
    return flags


def hash_phrases(words: Sequence[str]) -> list[int]:
    starts = range(len(words) - PHRASE_WORDS + 1)
    return [crc32(" ".join(words[start : start + PHRASE_WORDS]).encode()) for start in starts]


def is_quranic(words: Sequence[str], place: int) -> bool:
    """Whether the word at `place` is among four that stand in a row in the Quran, letter for letter."""
    hashes = hash_phrases(words[max(place - PHRASE_WORDS + 1, 0) : place + PHRASE_WORDS])
    return not _quotations().isdisjoint(hashes)


@cache
def _quotations() -> frozenset[int]:
    with reading(QUOTATIONS, ValueError):
        return frozenset(np.load(QUOTATIONS).tolist())
