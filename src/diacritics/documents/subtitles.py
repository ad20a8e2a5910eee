"""The prose of SRT and WebVTT subtitles."""

import html
import re
from collections.abc import Iterator
from itertools import chain, islice

from diacritics.documents.markup import ENTITY
from diacritics.documents.passages import Passage, Span, prose
from diacritics.errors import InputError

_TIMES = r"[ \t\u200e\u200f\u202a-\u202e]*+[\d:.,]++[ \t]*+-->[^\r\n]*+"
_LINE_END = r"(?:\r*+\n|\r)"
# A cue's text ends at an empty line or, where that was left out, at the next cue.
_TEXT_LINE = rf"{_LINE_END}(?!(?:\d++{_LINE_END})?{_TIMES})[ \t]*+\S[^\r\n]*+"
_CUES = re.compile(rf"(?<![^\r\n]){_TIMES}(?:{_LINE_END}[ \t]++(?![^\r\n]))?((?:{_TEXT_LINE})*+)")
_STYLING = re.compile(rf"({ENTITY})|<[^<>\r\n]*+>|\{{\\[^{{}}]*+\}}")
_CUES_AT_ONCE = 500


def subtitle_passages(source: str, across_cues: bool = False) -> Iterator[Passage]:
    cues = _cues(source)
    while run := list(islice(cues, _CUES_AT_ONCE if across_cues else 1)):
        yield list(chain.from_iterable(run))


def _cues(source: str) -> Iterator[Passage]:
    if source.strip() and not source.startswith("WEBVTT") and not _CUES.search(source):
        raise InputError("there is no subtitle cue, with a line such as 00:00:01,000 --> 00:00:02,000")
    for cue in _CUES.finditer(source):
        passage, (start, end) = [], cue.span(1)
        for styling in _STYLING.finditer(source, start, end):
            passage.append(prose(source, start, styling.start()))
            if styling[1]:
                passage.append(Span(*styling.span(), html.unescape(styling[0])))
            start = styling.end()
        yield [*passage, prose(source, start, end)]
