"""Any job, or several in a row, as one thing that strings, streams and documents can be put through."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from diacritics.choices import Format
from diacritics.data.files import open_bytes
from diacritics.documents.formats import mark_column, mark_document, mark_source


class Change(NamedTuple):
    of_texts: Callable[[Sequence[str]], list[str]]
    of_stream: Callable[[Iterable[str]], Iterable[str]]
    across_cues: bool = False  # a subtitle's end is no sentence's end

    def then(self, other: "Change") -> "Change":
        return Change(
            lambda texts: other.of_texts(self.of_texts(texts)),
            lambda chunks: other.of_stream(self.of_stream(chunks)),
            self.across_cues or other.across_cues,
        )

    def of_sources(self, sources: Sequence[str], kind: Format) -> list[str]:
        if kind == Format.TEXT:
            return self.of_texts(sources)
        return [mark_source(source, kind, self.of_texts, self.across_cues) for source in sources]

    def of_file(self, path: Path, kind: Format, column: str | None) -> bytes:
        """A whole document, or one column of a table."""
        if column:
            return mark_column(path, column, self.of_texts)
        with open_bytes(path) as stream:
            return mark_document(stream, path, kind, self.of_texts, self.across_cues)
