"""Marked text with what is known of each word."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from diacritics.tasks.confidence import Doubts
from diacritics.tasks.reader import Text
from diacritics.text.tokens import FILLERS, SIGNS

_DIGITS = 4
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


def annotations_of(text: Text, marked_parts: Iterable[list[str]], doubts: Doubts | None) -> list[Annotation]:
    """One for each piece. `doubts` covers the words that were marked, in order."""
    confidence = doubts.confidence.round(_DIGITS).tolist() if doubts else []
    alternatives = doubts.alternatives() if doubts else {}
    annotations, number = [], 0
    for parts, line, marked in zip(text.parts, text.lines, marked_parts, strict=True):
        words, end, marked_end = [], 0, 0
        for place, token in enumerate(map(text.tokens.__getitem__, line)):
            (gap, typed), written = parts[2 * place : 2 * place + 2], marked[2 * place + 1]
            start, marked_start = end + len(gap), marked_end + len(gap)
            end, marked_end = start + len(typed), marked_start + len(written)
            if token.form.labels:
                words.append(MarkedWord(typed, written, start, end, marked_start, marked_end, 1.0, []))
            if word := token.word:
                others = alternatives.get(number, ())
                words[-1].alternatives = [Reading(word.write(own), round(chance, _DIGITS)) for own, chance in others]
                words[-1].confidence, number = confidence[number], number + 1
        annotations.append(Annotation("".join(parts), "".join(marked), words))
    return annotations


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
