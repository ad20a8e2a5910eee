"""Prose as spans of a document's source, and its rewriting in place."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel

from diacritics.text.marks import remove_common_marks
from diacritics.text.punctuation import PUNCTUATION
from diacritics.text.tokens import LETTERS

Mark = Callable[[Sequence[str]], list[str]]  # changes marks, or a few letters, spaces and punctuation

_PASSAGES_AT_ONCE = 2000
_has_arabic = re.compile(f"[{LETTERS}]").search
_LINE_ENDS = re.compile("[\r\n]+")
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


def heading_end(place: int) -> Span:
    """A heading or a label is complete as it is, and gets no mark at its end."""
    return stand_in(place, ".")


def rewrite(source: str, passages: Iterable[Passage], mark: Mark) -> str:
    """The source with its passages changed. Their spans must come in order."""
    parts: list[str] = []
    done = 0
    in_arabic = (_by_line(source, own) for own in passages if any(_has_arabic(span.text) for span in own))
    while batch := list(islice(in_arabic, _PASSAGES_AT_ONCE)):
        for passage, marked in zip(batch, mark(["".join(span.text for span in own) for own in batch]), strict=True):
            for span, text in zip(passage, _cut_like(passage, marked), strict=True):
                if text != span.text:
                    parts += source[done : span.start], _respelt(source, span, text)
                    done = span.end
    return "".join(parts) + source[done:]


def _by_line(source: str, passage: Passage) -> Passage:
    """With each run of line ends as a span of its own."""
    spans = []
    for span in passage:
        if len(span.text) == span.end - span.start and _LINE_ENDS.search(source, span.start, span.end):
            ends = (place for end in _LINE_ENDS.finditer(source, span.start, span.end) for place in end.span())
            cuts = pairwise([span.start, *ends, span.end])
            spans += [Span(start, end, span.text[start - span.start : end - span.start]) for start, end in cuts]
        else:
            spans.append(span)
    return spans


def _cut_like(passage: Passage, marked: str) -> Iterator[str]:
    """A letter's marks go with the letter, unless the writer's were in the next span."""
    if len(passage) == 1:
        yield marked
        return
    places = [sign.start() for sign in _SIGNS_WITH_THEIR_MARKS.finditer(marked)] + [len(marked)]
    original = remove_common_marks("".join(span.text for span in passage))
    if original != (changed := remove_common_marks(marked)):
        places = [places[place] for place in _matching_places(original, changed)]
    cuts, count, rest = [len(marked)], len(places) - 1, ""
    for span in reversed(passage[1:]):
        bare = remove_common_marks(span.text)
        count, rest = count - len(bare), span.text + rest * (not bare)
        leading = rest[: len(rest) - len(rest.lstrip("\u064b\u064c\u064d\u064e\u064f\u0650\u0651\u0652"))]
        cuts.append(min(places[count] - len(leading) * marked.endswith(leading, 0, places[count]), cuts[-1]))
    yield from (marked[start:end] for start, end in pairwise([0, *reversed(cuts)]))


def _matching_places(original: str, changed: str) -> list[int]:
    """For each place in the one, its place in the other. What is added to a word stays on that word's side."""
    places, after_kept = [], 0
    for step in Indel.opcodes(original, changed):
        for place in range(step.src_start, step.src_end):
            own = step.dest_start + (place - step.src_start) * (step.tag == "equal")
            is_joined = original[place].isspace() and step.tag != "equal"
            starts_word = not place or (original[place].isalpha() and not original[place - 1].isalpha())
            places.append(after_kept if is_joined or starts_word else own)
            after_kept = own + 1 if step.tag == "equal" else after_kept
    return [*places, len(changed)]


def _respelt(source: str, span: Span, text: str) -> str:
    """`text` as the source must spell it, in the place of the span."""
    own = source[span.start : span.end]
    if own == span.text:
        is_image = text.endswith("!") and not own.endswith("!") and source.startswith("[", span.end)
        return text[:-1] if is_image else text
    if not own.startswith("&"):  # line ends and stand-ins hold the document together
        return own
    # An entity. The page's encoding may lack what is added too.
    kept, added = (own, text.removeprefix(span.text)) if text.startswith(span.text) else ("", text)
    is_plain = added in PUNCTUATION and not source.isascii()
    return kept + (added if is_plain else "".join(f"&#{ord(character)};" for character in added))
