"""Running a punctuator or a corrector over a test set, into a run folder."""

import platform
import re
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from diacritics import __version__, api
from diacritics.choices import Task
from diacritics.data.benchmarks import Paragraph
from diacritics.data.files import replacing
from diacritics.runs import folder as run_folder
from diacritics.runs.editing import GOLD_EDITS, EditingGrades, grade
from diacritics.runs.editing_sets import EditingSet
from diacritics.runs.folder import EDITING_MANIFEST
from diacritics.scoring.editing import checksum_of


@dataclass(frozen=True)
class Editor:
    """The system under test."""

    task: Task
    model: str | None = None
    confidence: float | None = None
    then_punctuate: bool = False  # with the embedded model

    def edit(self, texts: list[str]) -> list[str]:
        if self.task == Task.PUNCTUATION:
            return api.punctuate(texts, model=self.model)
        corrected = api.correct(texts, model=self.model, confidence=self.confidence)
        return api.punctuate(corrected) if self.then_punctuate else corrected

    def label(self) -> str:
        name = re.sub(r"[^\w.+-]", "-", Path(self.model or "embedded").resolve().name)
        return name + "+punctuation" * self.then_punctuate


@dataclass(frozen=True)
class EditingRun:
    folder: Path
    paragraphs: list[Paragraph]
    grades: EditingGrades
    intervals: dict[str, tuple[float, float]]


def run_editor(test_set: EditingSet, editor: Editor, folder: Path | None = None) -> EditingRun:
    """Predict, grade, and only then write the folder."""
    inputs = test_set.inputs()
    # The inputs are graded first, so that a fault in the test set shows before the model runs.
    unedited = [row._replace(prediction=text) for row, text in zip(test_set.paragraphs, inputs, strict=True)]
    checksum = grade(editor.task, unedited, test_set.m2).pooled.checksum
    settings = asdict(editor) | {"model": editor.model or "embedded"}
    settings |= {"benchmark": test_set.name, "data_checksum": checksum, "version": __version__}
    if folder:
        run_folder.check_free(folder, settings, EDITING_MANIFEST)
    start = time.monotonic()
    predictions = editor.edit(inputs)
    seconds = round(time.monotonic() - start, 2)
    paragraphs = [row._replace(prediction=text) for row, text in zip(test_set.paragraphs, predictions, strict=True)]
    grades = grade(editor.task, paragraphs, test_set.m2)
    intervals = grades.pooled.intervals()

    # A model that is trained further keeps its name, so its predictions are what tell two runs apart.
    settings["predictions_checksum"] = checksum_of(predictions)
    fingerprint = checksum_of(map(str, settings.values()))[:6]
    folder = folder or Path("outputs", f"{test_set.name}-{editor.task}-{editor.label()}-{fingerprint}")
    run_folder.check_free(folder, settings, EDITING_MANIFEST)
    description: dict[str, Any] = {"settings": settings}
    run_folder.write_manifest(folder, description, EDITING_MANIFEST)
    if test_set.m2:
        with replacing(folder / GOLD_EDITS) as copy:
            copy.write_bytes(test_set.m2.read_bytes())
    description |= {"python": platform.python_version(), "seconds": seconds}
    description |= {"scores": grades.to_dict(), "intervals": intervals}
    summary = [{"model": editor.label(), "part": name, **score.to_dict()} for name, score in grades.parts().items()]
    run_folder.write_run(folder, description, inputs, paragraphs, summary, manifest=EDITING_MANIFEST)
    return EditingRun(folder, paragraphs, grades, intervals)
