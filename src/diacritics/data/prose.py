"""Punctuated text for training, as numbered tokens, with whole documents held out before anything is drawn."""

import hashlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from diacritics.arrays import Integers
from diacritics.data.files import create_text
from diacritics.data.overlap import LeakFilter, in_blocks
from diacritics.data.sources import TextSource
from diacritics.errors import InputError
from diacritics.text.forms import Forms
from diacritics.text.marks import remove_common_marks

SPLITS = ("validation", "test")
_ONE_IN = 50  # documents, for each of the splits
_LONGEST_DOCUMENT = 120_000  # characters; a file without empty lines is cut into documents of this size

Documents = dict[str, list[str]]  # by source; a document has a paragraph a line


@dataclass(frozen=True, eq=False)
class Prose:
    forms: list[str]  # the first is the end of a line, which follows every paragraph
    tokens: NDArray[np.int32]
    starts: Integers  # of each document, and then the end
    origins: Integers  # each document's place in `sources`
    sources: list[str]
    held_out: dict[str, Documents]  # by split

    def sizes(self) -> dict[str, int]:
        """Each source's number of tokens."""
        sizes = np.bincount(self.origins, np.diff(self.starts), len(self.sources))
        return dict(zip(self.sources, map(int, sizes), strict=True))

    def checksum(self) -> str:
        return hashlib.sha256(self.tokens.tobytes() + "\n".join(self.forms).encode()).hexdigest()[:12]

    def write_held_out(self, folder: Path) -> None:
        for split, sources in self.held_out.items():
            for name, documents in sources.items():
                stem = name.split(".")[0].replace("/", "-")
                with create_text(folder / split / f"{stem}.txt") as stream:
                    print(*documents, sep="\n\n", file=stream)


def read_prose(sources: Sequence[TextSource], test_texts: Sequence[str] = (), holds_out: bool = True) -> Prose:
    """An empty line ends a document. Paragraphs that share six words in a row with `test_texts` are left out."""
    forms, leaks = Forms(), LeakFilter(test_texts)
    tokens, starts, origins = array("i"), [0], []
    held_out: dict[str, Documents] = {split: {} for split in SPLITS}
    for origin, source in enumerate(sources):
        blocks = in_blocks(map(remove_common_marks, source.lines()))
        for paragraphs in _documents(line for block in blocks for line in leaks.without_leaks(block)):
            # By its text alone, so that a document and its copies stay on one side whatever else is read.
            if (lot := crc32((text := "\n".join(paragraphs)).encode()) % _ONE_IN) < len(SPLITS) and holds_out:
                held_out[SPLITS[lot]].setdefault(source.name, []).append(text)
                continue
            for paragraph in paragraphs:
                tokens.extend(forms.read(paragraph)[1])
                tokens.append(0)
            starts.append(len(tokens))
            origins.append(origin)
    if not origins and any(held_out.values()):  # the lot fell on a small text's every document
        return read_prose(sources, test_texts, holds_out=False)
    if not origins:
        raise InputError("there is no text to train on, apart from what a test set has too")
    names = [source.name for source in sources]
    return Prose(forms.names, np.array(tokens, np.int32), np.array(starts), np.array(origins), names, held_out)


def _documents(lines: Iterable[str]) -> Iterator[list[str]]:
    paragraphs: list[str] = []
    size = 0
    for line in map(str.strip, lines):
        if paragraphs and (not line or size > _LONGEST_DOCUMENT):
            yield paragraphs
            paragraphs, size = [], 0
        if line:
            paragraphs.append(line)
            size += len(line)
    if paragraphs:
        yield paragraphs
