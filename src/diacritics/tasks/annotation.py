"""Marked text with what is known of each word."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from diacritics.text.tokens import FILLERS, SIGNS

_LETTERS_AND_MARKS = re.compile(f"(.)([{SIGNS}{FILLERS}]*)").findall


class Reading(NamedTuple):
    marked: str
    confidence: float


@dataclass(slots=True)
class MarkedWord:
    """Offsets count code points: `input[start:end]` is `text`, and `output[marked_start:marked_end]` is `marked`."""

    text: str
    marked: str
    start: int
    end: int
    marked_start: int
    marked_end: int
    confidence: float
    alternatives: list[Reading]

    @property
    def letters(self) -> list[tuple[str, str]]:
        """Each letter with its marks."""
        return _LETTERS_AND_MARKS(self.marked)

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return fields | {"alternatives": [reading._asdict() for reading in self.alternatives]}


@dataclass(slots=True)
class Annotation:
    input: str
    output: str
    words: list[MarkedWord] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return {"input": self.input, "output": self.output, "words": [word.to_dict() for word in self.words]}


def join_annotations(parts: Iterable[Annotation]) -> Annotation:
    """One annotation of the parts end to end. It takes over their words."""
    inputs, outputs, words, read, written = [], [], [], 0, 0
    for part in parts:
        for word in part.words:
            word.start, word.end = word.start + read, word.end + read
            word.marked_start, word.marked_end = word.marked_start + written, word.marked_end + written
        inputs.append(part.input)
        outputs.append(part.output)
        words += part.words
        read, written = read + len(part.input), written + len(part.output)
    return Annotation("".join(inputs), "".join(outputs), words)
