"""Running a model over a test set, into a run folder."""

import hashlib
import platform
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

from diacritics import __version__
from diacritics.choices import Decoding
from diacritics.data.benchmarks import Paragraph
from diacritics.data.tables import GroupNames
from diacritics.hub.catalogue import ModelChoice
from diacritics.runs import folder as run_folder
from diacritics.runs.grading import Grades, grade
from diacritics.runs.predicting import WHOLE, Progress, Shard
from diacritics.runs.references import References, register_of
from diacritics.scoring.counts import METRICS
from diacritics.systems import blueprint_of, repair


@dataclass(frozen=True)
class Outcome:
    paragraphs: list[Paragraph]
    is_cut_off: list[bool]
    grades: Grades
    repaired: Grades | None = None  # of the same answers, once `diacritize` has taken their marks

    @classmethod
    def of(cls, test_set: References, progress: Progress) -> "Outcome | None":
        """None while rows are still to be predicted."""
        answers = progress.answers()
        if len(answers) < len(test_set.paragraphs):
            return None
        paragraphs = [row._replace(prediction=answers[place].text) for place, row in enumerate(test_set.paragraphs)]
        is_cut_off = [answers[place].is_cut_off for place in range(len(paragraphs))]
        return cls(paragraphs, is_cut_off, grade(paragraphs, test_set.protocol))

    def summary(self, model: str, method: str, split: str, pooled_suffix: str = "_pooled") -> list[dict[str, Any]]:
        """The rows of `metrics_summary.csv`, under the study's column names."""
        grades, cut_off = self.grades, _registers(self.paragraphs, self.is_cut_off)
        parts = [(f"_{name}", score, score.metrics(), cut_off.count(name)) for name, score in grades.groups.items()]
        if grades.groups:
            parts.append(("_MACRO_MEAN", grades.pooled, grades.mean(), len(cut_off)))
        parts.append((pooled_suffix, grades.pooled, grades.pooled.metrics(), len(cut_off)))
        all_repaired = self.repaired.to_rows() if self.repaired else [{}] * len(parts)
        return [
            {
                "model": model,
                "method": method,
                "split": split + suffix,
                "n_examples": len(score.counts),
                "n_empty_predictions": score.to_dict()["empty"],
                **metrics,
                "n_altered": score.to_dict()["altered"],
                "n_truncated": n_cut_off,
                "signature": score.signature,
            }
            | {f"{name}_repaired": repaired[name] for name in METRICS if name in repaired}
            for (suffix, score, metrics, n_cut_off), repaired in zip(parts, all_repaired, strict=True)
        ]


def _registers(paragraphs: Sequence[Paragraph], chosen: Sequence[bool]) -> list[str]:
    return list(compress(map(GroupNames().__getitem__, map(register_of, paragraphs)), chosen))


class Run:
    """One model on one test set. Making it checks the folder; only `predict` loads the model."""

    def __init__(self, test_set: References, choice: ModelChoice, folder: Path | None = None) -> None:
        self.test_set, self._blueprint = test_set, blueprint_of(choice)
        self.model = self._blueprint.label
        self._settings = {
            "benchmark": test_set.name,
            "data_checksum": test_set.checksum(),
            "model": self.model,
            **self._blueprint.settings,
            "protocol": test_set.protocol,
            "version": __version__,
        }
        fingerprint = hashlib.sha256(str(self._settings).encode()).hexdigest()[:6]
        self.folder = folder or Path("outputs", f"{test_set.name}-{self.model}-{fingerprint}")
        run_folder.check_free(self.folder, self._settings)
        self._inputs = test_set.inputs()
        self.progress = Progress(self.folder / run_folder.PROGRESS, self._inputs, self._blueprint.batch_size)

    def predict(self, shard: Shard = WHOLE) -> None:
        if batches := self.progress.pending(shard):
            system = self._blueprint.load()
            run_folder.check_free(self.folder, self._settings)
            if run_folder.is_empty(self.folder):
                run_folder.write_manifest(self.folder, {"settings": self._settings})
            for name, records in system.notes.items():
                run_folder.write_records(self.folder / f"{name}.csv", records)
            self.progress.predict(system, batches)

    def finish(self) -> Outcome | None:
        """Grade the run and write its results, unless some shard's rows are missing."""
        if not (outcome := Outcome.of(self.test_set, self.progress)):
            return None
        description = {
            "settings": self._settings,
            "python": platform.python_version(),
            "seconds": self.progress.seconds(),
            "cut_off": sum(outcome.is_cut_off),
            "scores": outcome.grades.to_dict(),
        }
        repaired = []
        if self._settings.get("decoding") == Decoding.FREE:
            repaired = repair(self._inputs, [row.prediction for row in outcome.paragraphs])
            rows = [row._replace(prediction=text) for row, text in zip(outcome.paragraphs, repaired, strict=True)]
            outcome = replace(outcome, repaired=(grades := grade(rows, self.test_set.protocol)))
            description["scores_repaired"] = grades.to_dict()
        summary = outcome.summary(self.model, self._blueprint.method, self.test_set.name)
        run_folder.write_run(self.folder, description, self._inputs, outcome.paragraphs, summary, repaired)
        return outcome
