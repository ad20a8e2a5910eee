"""Grading punctuation and corrections that are kept in files or in a run folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from diacritics.choices import Task
from diacritics.data.benchmarks import Paragraph, locate
from diacritics.data.pairs import SOURCE_NAMES
from diacritics.data.predictions import read_beside, read_predictions
from diacritics.data.tables import GroupNames
from diacritics.errors import InputError
from diacritics.runs import folder as run_folder
from diacritics.runs.editing_sets import INPUT, EditingSet
from diacritics.runs.folder import EDITING_MANIFEST
from diacritics.runs.grading import MOST_GROUPS, REGISTER_COLUMN, Inputs, find_field
from diacritics.scoring.correction import score_correction
from diacritics.scoring.editing import EditingScore
from diacritics.scoring.punctuation import score_punctuation

GOLD_EDITS = "gold.m2"


@dataclass(frozen=True)
class EditingGrades:
    pooled: EditingScore
    groups: dict[str, EditingScore]

    def parts(self) -> dict[str, EditingScore]:
        return self.groups | {"pooled": self.pooled}

    def to_dict(self) -> dict[str, Any]:
        groups = {name: group.to_dict() for name, group in self.groups.items()}
        return self.pooled.to_dict() | ({"groups": groups} if groups else {})


def task_of(path: Path) -> Task | None:
    """The task of a run folder. Of any other path, none."""
    if not (path / EDITING_MANIFEST).is_file():
        return Task.DIACRITICS if (path / run_folder.MANIFEST).is_file() else None
    try:
        return Task(run_folder.read_run(path, EDITING_MANIFEST)["settings"]["task"])
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path / EDITING_MANIFEST} is damaged: it names no task") from error


def grade_file(
    task: Task, path: Path, inputs: Inputs, m2: Path | None = None, verbatim: bool = False, by: str | None = None
) -> EditingGrades:
    """Grade a run folder, one table that has every column, or predictions beside their test set."""
    file = run_folder.predictions_in(path, EDITING_MANIFEST) if path.is_dir() else path
    if task == Task.CORRECTION and inputs.references:
        test_set = EditingSet.read(task, [inputs.references], inputs.reference_column, m2)
        rows, m2 = read_beside(file, iter(test_set.paragraphs), inputs.prediction_column), test_set.m2
    else:
        references = locate(inputs.references) if inputs.references else None
        rows = read_predictions(file, references, inputs.prediction_column, inputs.reference_column)
        if task == Task.CORRECTION and not m2 and (path / GOLD_EDITS).is_file():
            m2 = path / GOLD_EDITS
    return grade(task, list(rows), m2, verbatim, by)


def grade(
    task: Task, paragraphs: Sequence[Paragraph], m2: Path | None = None, verbatim: bool = False, by: str | None = None
) -> EditingGrades:
    if not paragraphs:
        raise InputError("the test set is empty: there is no reference text to score against")
    references, fields, predictions = zip(*paragraphs, strict=True)
    pooled: EditingScore
    if task == Task.PUNCTUATION:
        pooled = score_punctuation(predictions, references)
    elif source := find_field(paragraphs[0], None, INPUT, *SOURCE_NAMES):
        pooled = score_correction([row[source] for row in fields], predictions, references, m2, verbatim=verbatim)
    else:
        raise InputError("correction is scored against the texts as they were written: add a column named source")
    column, spelt = find_field(paragraphs[0], by, REGISTER_COLUMN), GroupNames()
    values = [spelt[row[column]] for row in fields] if column else []
    names = dict.fromkeys(values)
    if by and len(names) > MOST_GROUPS:
        raise InputError(f"column {by!r} has more than {MOST_GROUPS} values, too many to group by")
    if not by and not 1 < len(names) <= MOST_GROUPS:
        return EditingGrades(pooled, {})
    return EditingGrades(pooled, {name: pooled.select(np.array(values) == name, name) for name in names})
