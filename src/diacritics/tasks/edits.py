"""Changes to a text as edits, which both `punctuate` and `correct` make, on strings and on streams."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from diacritics.errors import InputError
from diacritics.tasks.jobs import in_jobs
from diacritics.text.forms import Forms
from diacritics.text.tokens import by_line, ends_line, split_pieces

_CONTEXT = 300  # characters, on each side of a cut in a long line


class Edit(NamedTuple):
    """`text[start:end]`, which is `original`, becomes `replacement`."""

    start: int
    end: int
    original: str
    replacement: str
    kind: str
    confidence: float

    def moved(self, distance: int) -> "Edit":
        return Edit(self.start + distance, self.end + distance, *self[2:])


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """The text with the edits that `find_edits` gave for it, or with any of them."""
    parts: list[str] = []
    done = 0
    for start, end, original, replacement, *_ in sorted(edits):
        if start < done or text[start:end] != original:
            raise InputError(f"the edit at {start} overlaps another, or was made for another text")
        parts += text[done:start], replacement
        done = end
    return "".join(parts) + text[done:]


class Lines(NamedTuple):
    texts: list[str]
    parts: list[list[str]]  # each text as `split_tokens` cuts it
    tokens: list[list[int]]  # each text as places in `forms`
    forms: list[str]


class _Piece(NamedTuple):
    before: str
    text: str
    after: str

    def own(self, edits: list[Edit]) -> list[Edit]:
        """Of the edits for all three parts, those that lie in the text."""
        if not (self.before or self.after):
            return edits
        moved = (edit.moved(-len(self.before)) for edit in edits)
        return [edit for edit in moved if edit.start >= 0 and 0 < edit.end <= len(self.text)]


class Reviser(ABC):
    """Reads each line alone. A line too long for one piece is read with an overlap."""

    threads: int | None = None

    @abstractmethod
    def revise(self, lines: Lines) -> list[list[Edit]]:
        """Each line's edits, in order."""

    def edit_texts(self, texts: Sequence[str]) -> list[str]:
        return list(map(apply_edits, texts, self.find_edits(texts)))

    def find_edits(self, texts: Sequence[str]) -> list[list[Edit]]:
        cut = [list(chain.from_iterable(_in_context([text]))) for text in texts]
        found = iter(self._edits_of(list(chain.from_iterable(cut))))
        return [_joined(zip(pieces, found, strict=False)) for pieces in cut]

    def edit_stream(self, chunks: Iterable[str]) -> Iterator[str]:
        """After each chunk of a text, the edited lines that it completes."""
        for pieces in _in_context(chunks):
            yield "".join(map(apply_edits, (piece.text for piece in pieces), self._edits_of(pieces)))

    def find_in_stream(self, chunks: Iterable[str]) -> Iterator[list[tuple[str, list[Edit]]]]:
        """After each chunk of a text, the lines that it completes, with their edits."""
        batches = (zip(pieces, self._edits_of(pieces), strict=True) for pieces in _in_context(chunks))
        for lines in by_line(batches, lambda found: found[0].text):
            yield [("".join(piece.text for piece, _ in line), _joined(line)) for line in lines]

    def _edits_of(self, pieces: list[_Piece]) -> list[list[Edit]]:
        found = in_jobs(self._revise, list(map("".join, pieces)), self.threads)
        return list(map(_Piece.own, pieces, found))

    def _revise(self, texts: list[str]) -> list[list[Edit]]:
        forms = Forms()
        read = list(map(forms.read, texts))
        if not any(tokens for _, tokens in read):
            return [[] for _ in texts]
        return self.revise(Lines(texts, [parts for parts, _ in read], [tokens for _, tokens in read], forms.names))


def _joined(found: Iterable[tuple[_Piece, list[Edit]]]) -> list[Edit]:
    joined, offset = [], 0
    for piece, edits in found:
        joined += [edit.moved(offset) for edit in edits] if offset else edits
        offset += len(piece.text)
    return joined


def _in_context(chunks: Iterable[str]) -> Iterator[list[_Piece]]:
    """As `split_pieces`, but a piece that ends inside a line waits for the next."""
    waiting: _Piece | None = None
    for texts in split_pieces(chunks):
        pieces = []
        for text in texts:
            if waiting:
                pieces.append(waiting._replace(after=text[:_CONTEXT]))
            waiting = _Piece(waiting.text[-_CONTEXT:] if waiting else "", text, "")
            if ends_line(text):
                pieces.append(waiting)
                waiting = None
        yield pieces
    if waiting:
        yield [waiting]
