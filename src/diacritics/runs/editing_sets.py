"""The test sets of punctuation and correction, and the inputs made from them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from diacritics.choices import Task
from diacritics.data.benchmarks import (
    CORRECTION_SETS,
    Paragraph,
    correction_files,
    is_correction_set,
    locate,
    read_references,
)
from diacritics.data.files import read_lines
from diacritics.data.pairs import read_pairs
from diacritics.data.tables import Table, is_table
from diacritics.errors import InputError
from diacritics.runs.grading import REGISTER_COLUMN
from diacritics.runs.leaderboard import short_names
from diacritics.runs.references import References
from diacritics.scoring.punctuation import read_slots, remove_punctuation
from diacritics.text.punctuation import SENTENCE_ENDS
from diacritics.text.tokens import WORD

INPUT = "input"  # the field of a paragraph that holds what the system is given
RUN_OF_WORDS = 300


@dataclass(frozen=True)
class EditingSet:
    name: str
    paragraphs: list[Paragraph]
    m2: Path | None = None

    @classmethod
    def read(cls, task: Task, names: Sequence[str], column: str | None = None, m2: Path | None = None) -> "EditingSet":
        if not names:
            choices = (
                f"{', '.join(CORRECTION_SETS)} or a file" if task == Task.CORRECTION else "files of punctuated text"
            )
            raise InputError(f"give a test set for {task}: {choices}")
        return (
            cls._of_corrections(names[0], column, m2) if task == Task.CORRECTION else cls._of_punctuated(names, column)
        )

    @classmethod
    def _of_corrections(cls, name: str, column: str | None, m2: Path | None) -> "EditingSet":
        path, *annotated = correction_files(name) if is_correction_set(name) else [locate(name)]
        pairs = [(text, text) for text in _correct_text(path)] or read_pairs(path, column)
        if not any(re.search(WORD, correction) for _, correction in pairs):
            raise InputError(f"{name} has no Arabic text")
        paragraphs = [Paragraph(correction, {INPUT: source}) for source, correction in pairs]
        return cls(Path(name).name.split(".")[0], paragraphs, m2 or next(iter(annotated), None))

    @classmethod
    def _of_punctuated(cls, names: Sequence[str], column: str | None) -> "EditingSet":
        paths, paragraphs = list(map(locate, names)), []
        for source, path in zip(short_names(paths), paths, strict=True):
            lines = list(running_lines(row.reference for row in read_references(path, column)))
            if not any(re.search(WORD, line) for line in lines):
                raise InputError(f"{path} has no Arabic paragraph that ends in a punctuation mark")
            paragraphs += [
                Paragraph(line, {REGISTER_COLUMN: source, INPUT: remove_punctuation(line)}) for line in lines
            ]
        return cls(paths[0].name.split(".")[0] if len(paths) == 1 else f"{len(paths)}-sources", paragraphs)

    def probe(self, size: int) -> "EditingSet":
        if size and self.m2:
            raise InputError(f"--probe cannot take a part of {self.name}, whose M2 file covers all of it")
        return replace(self, paragraphs=References(self.name, self.paragraphs).probe(size).paragraphs)

    def inputs(self) -> list[str]:
        return [row.fields[INPUT] for row in self.paragraphs]


def _correct_text(path: Path) -> list[str]:
    """The paragraphs of a file that has one column. Of a file of pairs, none."""
    if is_table(path):
        table = Table(path)
        return [row[0] for _, row in table.rows() if row[0].strip()] if len(table.columns) == 1 else []
    lines = [line for line in read_lines(path) if line.strip()]
    return lines if sum("\t" in line.strip() for line in lines) < len(lines) / 2 else []


def running_lines(lines: Iterable[str]) -> Iterator[str]:
    """Each document as one line, so that a line's end gives no full stop away. An empty line ends a document.

    Paragraphs that end without a mark, such as headings, are left out. Documents of one sentence are run together.
    """
    sentences: list[str] = []
    words = 0
    for _, document in groupby(lines, lambda line: not line.strip()):
        slots = [(line, read_slots(line)[1]) for line in document]
        kept = [(line, marks) for line, marks in slots if marks and marks[-1]]
        text = " ".join(word for line, _ in kept for word in line.split())
        if len(kept) == 1 and not SENTENCE_ENDS.intersection(kept[0][1][:-1]):
            sentences.append(text)
            words += len(kept[0][1])
        elif kept:
            yield text
        if words >= RUN_OF_WORDS:
            yield " ".join(sentences)
            sentences, words = [], 0
    if sentences:
        yield " ".join(sentences)
