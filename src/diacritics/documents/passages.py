"""Prose as spans of a document's source, and its rewriting in place."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from diacritics.text.marks import remove_common_marks
from diacritics.text.tokens import LETTERS

Mark = Callable[[Sequence[str]], list[str]]  # changes nothing but marks

_PASSAGES_AT_ONCE = 2000
_has_arabic = re.compile(f"[{LETTERS}]").search
_LINE_ENDS_AS_SPACES = str.maketrans("\r\n", "  ")
_SIGNS_WITH_THEIR_MARKS = re.compile("(?s)[^\u064b-\u0652][\u064b-\u0652]*")


class Span(NamedTuple):
    start: int
    end: int
    text: str  # as it is read: an entity is decoded, and a wrapped line's end is a space


Passage = list[Span]  # what is read as one text


def prose(source: str, start: int, end: int) -> Span:
    return Span(start, end, source[start:end].translate(_LINE_ENDS_AS_SPACES))


def stand_in(place: int, text: str = " x ") -> Span:
    """Context for something that stays as it is, such as code: to the reader it is a foreign word."""
    return Span(place, place, text)


def rewrite(source: str, passages: Iterable[Passage], mark: Mark) -> str:
    """The source with its passages marked. Their spans must come in order."""
    parts: list[str] = []
    done = 0
    in_arabic = (passage for passage in passages if any(_has_arabic(span.text) for span in passage))
    while batch := list(islice(in_arabic, _PASSAGES_AT_ONCE)):
        for passage, marked in zip(batch, mark(["".join(span.text for span in own) for own in batch]), strict=True):
            for span, text in zip(passage, _cut_like(passage, marked), strict=True):
                if text != span.text:
                    parts += source[done : span.start], _respelt(source[span.start : span.end], span.text, text)
                    done = span.end
    return "".join(parts) + source[done:]


def _cut_like(passage: Passage, marked: str) -> Iterator[str]:
    """A letter's marks go with the letter, unless the writer's were in the next span."""
    if len(passage) == 1:
        yield marked
        return
    places = [sign.start() for sign in _SIGNS_WITH_THEIR_MARKS.finditer(marked)] + [len(marked)]
    cuts, count, rest = [len(marked)], len(places) - 1, ""
    for span in reversed(passage[1:]):
        bare = remove_common_marks(span.text)
        count, rest = count - len(bare), span.text + rest * (not bare)
        leading = rest[: len(rest) - len(rest.lstrip("\u064b\u064c\u064d\u064e\u064f\u0650\u0651\u0652"))]
        cuts.append(min(places[count] - len(leading) * marked.endswith(leading, 0, places[count]), cuts[-1]))
    yield from (marked[start:end] for start, end in pairwise([0, *reversed(cuts)]))


def _respelt(source: str, text: str, marked: str) -> str:
    """`marked` as the source spells `text`."""
    if source == text:
        return marked
    if len(source) == len(text):  # with line ends
        ends = iter(re.findall("[ \r\n]", source))
        return re.sub(" ", lambda _: next(ends), marked)
    # An entity. The page's encoding may lack the marks too.
    kept, added = (source, marked.removeprefix(text)) if marked.startswith(text) else ("", marked)
    return kept + "".join(f"&#{ord(character)};" for character in added)
