"""The part of `score`, `compare` and `benchmark` that serves punctuation and correction."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diacritics.choices import Task
from diacritics.cli.output import print_json, print_table, warn
from diacritics.data.benchmarks import is_correction_set
from diacritics.errors import InputError
from diacritics.runs.editing import EditingGrades, task_of
from diacritics.runs.editing_sets import INPUT
from diacritics.scoring.correction import CorrectionScore
from diacritics.scoring.editing import EditingScore
from diacritics.scoring.punctuation import KINDS

if TYPE_CHECKING:
    from diacritics.runs.editing_benchmark import EditingRun

Intervals = dict[str, tuple[float, float]]

_FEW_TEXTS = 10


def choose_task(
    task: Task | None, paths: Sequence[Path], test_sets: Sequence[str | None], protocol: str, **for_correction: object
) -> Task:
    """The task that was named, or that the run folders and named sets imply, if every option suits it."""
    implied = {str(path): found for path in paths if (found := task_of(path))}
    implied |= {name: Task.CORRECTION for name in test_sets if name and is_correction_set(name)}
    task = task or next(iter(implied.values()), Task.DIACRITICS)
    for name, found in implied.items():
        if found != task:
            raise InputError(f"{name} is for {found}, not for {task}")
    for option, value in for_correction.items():
        if value is not None and value is not False and task != Task.CORRECTION:
            raise InputError(f"--{option} needs --task correction")
    if protocol != "corrected" and task != Task.DIACRITICS:
        raise InputError(f"--protocol is for diacritics, not for {task}")
    return task


def show_run(run: "EditingRun", examples: int, as_json: bool) -> None:
    if as_json:
        return show(run.grades, run.intervals, as_json, folder=str(run.folder))
    for paragraph in run.paragraphs[:examples]:
        print(paragraph.fields[INPUT], paragraph.prediction, "", sep="\n")
    show(run.grades, run.intervals, as_json)
    print(f"\nWrote {run.folder}")


def show(grades: EditingGrades, intervals: Intervals, as_json: bool, **more: str) -> None:
    warn_of_doubts(grades.pooled, bool(intervals))
    if as_json:
        return print_json(grades.to_dict() | ({"intervals": intervals} if intervals else {}) | more)
    table = _correction_table if isinstance(grades.pooled, CorrectionScore) else _punctuation_table
    print_table(*table(grades, intervals))
    print(grades.pooled.signature)


def warn_of_doubts(score: EditingScore, has_intervals: bool) -> None:
    figures = score.metrics()
    if figures.get("clean_changed", 0) > 50:
        warn("most words that were right have changed: are these the right rows and columns?")
    if has_intervals and len(score.counts) < _FEW_TEXTS:
        warn(f"intervals and tests resample whole texts, and {len(score.counts)} are too few to trust them")


def _correction_table(grades: EditingGrades, intervals: Intervals) -> tuple[list[str], list[list[Any]]]:
    names = [*grades.pooled.measures, "words", "texts"]
    rows = [[part, *map(score.to_dict().get, names)] for part, score in grades.parts().items()]
    for side, name in enumerate(["95% low", "95% high"] if intervals else []):
        rows.append([name, *(bounds[side] for bounds in intervals.values()), None, None])
    return ["part", *names], rows


def _punctuation_table(grades: EditingGrades, intervals: Intervals) -> tuple[list[str], list[list[Any]]]:
    names, rows = ["precision", "recall", "F1", "count"], []
    for part, score in grades.parts().items():
        figures = score.to_dict()
        for kind in (*KINDS, "macro"):
            bounds = intervals[f"{kind}_F1"] if intervals and score is grades.pooled else (None, None)
            rows.append([part, kind, *(figures.get(f"{kind}_{name}") for name in names), *bounds])
    columns = ["part", "mark", *names, *(["F1 95% low", "F1 95% high"] if intervals else [])]
    return columns, [row[: len(columns)] for row in rows]
