"""Grading predictions that are kept in files or in a run folder."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from diacritics.data.benchmarks import Paragraph, locate
from diacritics.data.predictions import checked, read_predictions
from diacritics.data.tables import GroupNames, plain_name
from diacritics.errors import InputError
from diacritics.runs.folder import predictions_in
from diacritics.scoring.counts import METRICS, rates
from diacritics.scoring.score import Score, protocol_named, score_pairs

REGISTER_COLUMN = "domain"
MOST_GROUPS = 1000


@dataclass(frozen=True)
class Inputs:
    """How to find the references and the columns of a file of predictions."""

    references: str | None = None  # a benchmark's name or a file
    prediction_column: str | None = None
    reference_column: str | None = None
    protocol: str = "corrected"
    force: bool = False

    def read(self, path: Path) -> Iterator[Paragraph]:
        keep_empty_lines = protocol_named(self.protocol).counts_empty_lines
        references = locate(self.references) if self.references else None
        file = predictions_in(path) if path.is_dir() else path
        paragraphs = read_predictions(file, references, self.prediction_column, self.reference_column, keep_empty_lines)
        return paragraphs if self.force else checked(paragraphs, path)


@dataclass(frozen=True)
class Grades:
    pooled: Score
    groups: dict[str, Score]

    def mean(self) -> dict[str, float]:
        """The groups' metrics with equal weight, as the study averages its two registers."""
        totals = np.array([group.counts.sum(0, dtype=np.int64) for group in self.groups.values()])
        return {metric: self.pooled.rounded(rates(totals, metric).mean()) for metric in METRICS}

    def to_dict(self) -> dict[str, Any]:
        groups = {name: group.to_dict() for name, group in self.groups.items()}
        return self.pooled.to_dict() | ({"groups": groups, "mean": self.mean()} if groups else {})

    def to_rows(self) -> list[dict[str, Any]]:
        """A row for each group, their mean, and the whole."""
        rows = [{"part": name, **score.to_dict()} for name, score in [*self.groups.items(), ("pooled", self.pooled)]]
        for row in rows:
            del row["signature"]
        if self.groups:
            rows.insert(-1, dict.fromkeys(rows[0]) | {"part": "mean"} | self.mean())
        return rows


def find_field(paragraph: Paragraph, by: str | None, *defaults: str) -> str | None:
    """The column to group by: the one that the user named, or else the first of `defaults` that there is."""
    fields = {plain_name(name): name for name in paragraph.fields}
    if by and plain_name(by) not in fields:
        raise InputError(f"there is no column {by!r} to group by; the columns are: {', '.join(fields) or 'none'}")
    return next((fields[name] for name in ([plain_name(by)] if by else defaults) if name in fields), None)


def grade(paragraphs: Iterable[Paragraph], protocol: str, by: str | None = None) -> Grades:
    """Score paragraphs as a whole and by a column: by default their register, if they have one."""
    names: dict[str, int] = {}
    groups, spelt = array("H"), GroupNames()

    def pairs() -> Iterator[tuple[str, str]]:
        column = None
        for row, paragraph in enumerate(paragraphs):
            column = column if row else find_field(paragraph, by, REGISTER_COLUMN)
            if column and len(names) <= MOST_GROUPS:
                groups.append(names.setdefault(spelt[paragraph.fields[column]], len(names)))
            yield paragraph.prediction, paragraph.reference

    pooled = score_pairs(pairs(), protocol)
    if by and len(names) > MOST_GROUPS:
        raise InputError(f"column {by!r} has more than {MOST_GROUPS} values, too many to group by")
    if not by and not 1 < len(names) <= MOST_GROUPS:
        return Grades(pooled, {})
    numbers = np.frombuffer(groups, np.uint16)
    return Grades(pooled, {name: pooled.select(numbers == number, name) for name, number in names.items()})
