"""The prose of HTML, and of the XML inside office files."""

import html
import re
from collections import Counter
from html.parser import HTMLParser
from itertools import accumulate

from diacritics.documents.passages import Passage, Span, heading_end, prose, stand_in
from diacritics.errors import InputError

Attributes = list[tuple[str, str | None]]

_INLINE = "a abbr b bdi bdo big cite data del dfn em font i img ins mark q s small span strong sub sup time u wbr"
_INLINE_TAGS = frozenset(_INLINE.split())
INLINE_CODE_TAGS = frozenset(("code", "kbd", "math", "samp", "tt", "var"))
_CODE_TAGS = INLINE_CODE_TAGS | {"pre", "script", "style", "textarea"}
_HEADING_TAGS = frozenset(("title", "h1", "h2", "h3", "h4", "h5", "h6", "th", "button", "label", "option"))
ENTITY = r"&(?:#\d+|#[xX][\da-fA-F]+|\w+);"
_ENTITIES = re.compile(ENTITY)


class Scanner(HTMLParser):
    """Collects text where `is_prose` holds, and ends a passage where a subclass says so."""

    def __init__(self, source: str, offset: int = 0) -> None:
        super().__init__()
        self._source, self._offset = source, offset
        self._lines = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
        self._passages: list[Passage] = [[]]
        self._text_start: int | None = None
        self.is_prose = False

    def scan(self) -> list[Passage]:
        try:
            self.feed(self._source)
            self.close()
        except AssertionError as error:  # how the parser refuses a broken declaration
            raise InputError(f"cannot read the markup near line {self.getpos()[0]}: {error}") from error
        self._end_text(len(self._source))
        return self._passages

    def place(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def read(self, start: int, end: int) -> Span:
        return prose(self._source, start, end)

    def add(self, span: Span) -> None:
        self._passages[-1].append(Span(span.start + self._offset, span.end + self._offset, span.text))

    def end_passage(self) -> None:
        if self._passages[-1]:
            self._passages.append([])

    def on_tag(self, tag: str, attributes: Attributes | None) -> None:
        """An end tag has no attributes."""

    def handle_data(self, _data: str) -> None:
        if self._text_start is None and self.is_prose:
            self._text_start = self.place()

    def handle_starttag(self, tag: str, attrs: Attributes) -> None:
        self._end_text(self.place())
        self.on_tag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._end_text(self.place())
        self.on_tag(tag, None)

    def handle_comment(self, _data: str) -> None:
        self._end_text(self.place())

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def _end_text(self, end: int) -> None:
        """The parser gives text decoded, so its source is taken from where it starts to where the next thing does."""
        if (start := self._text_start) is None:
            return
        for entity in _ENTITIES.finditer(self._source, start, end):
            self.add(self.read(start, entity.start()))
            self.add(Span(*entity.span(), html.unescape(entity[0])))
            start = entity.end()
        self.add(self.read(start, end))
        self._text_start = None


class _Html(Scanner):
    def __init__(self, source: str, offset: int) -> None:
        super().__init__(source, offset)
        self.is_prose, self._open = True, Counter[str]()

    def on_tag(self, tag: str, attributes: Attributes | None) -> None:
        if tag in _CODE_TAGS:
            self._open[tag] = max(self._open[tag] + (-1 if attributes is None else 1), 0)
        # An option without a value is submitted as its text.
        is_value = tag == "option" and attributes is not None and "value" not in dict(attributes)
        self.is_prose = not (self._open.total() or is_value)
        if tag in INLINE_CODE_TAGS:
            if attributes is not None:
                self.add(stand_in(self.place()))
        elif tag not in _INLINE_TAGS:
            if tag in _HEADING_TAGS and attributes is None and self._passages[-1]:
                self.add(heading_end(self.place()))
            self.end_passage()


def html_passages(source: str, offset: int = 0) -> list[Passage]:
    return _Html(source, offset).scan()
