"""The study's groups of zero-shot models, and the files that it writes for each group."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from diacritics.data.tables import Table
from diacritics.data.writing import write_table
from diacritics.errors import InputError
from diacritics.hub.catalogue import MODELS, ModelChoice, label_of
from diacritics.runs.benchmark import Outcome, Run
from diacritics.runs.folder import write_records
from diacritics.runs.predicting import WHOLE, Shard
from diacritics.runs.references import References, register_of

_TRACKS = {"MSA": "MSA (Modern)", "CA": "CA (Classical)"}
_SLURM_COLUMNS = {
    "DER% (with case)": "DER_ce",
    "DER% (no case)": "DER_noce",
    "WER% (with case)": "WER_ce",
    "WER% (no case)": "WER_noce",
}


@dataclass(frozen=True)
class Suite:
    models: tuple[str, ...]
    hours: int
    by_register: bool = True  # a probe's size counts for each register, and each has its own file of predictions


SLURM = "gemma_qwen"
SUITES = {
    "small_models": Suite(("Fine-Tashkeel", "Tashkeel-350M-v2"), 20),
    "large_models": Suite(("aya-expanse-8b", "Moonlight-16B-A3B-Instruct"), 24),
    "flan_byt5": Suite(("Flan-T5-Tashkeel-Small", "Glonor-ByT5-Arabic"), 12),
    "fanar": Suite(("Fanar-1-9B-Instruct",), 12),
    "gemma3_1b": Suite(("gemma-3-1b-pt-10k-diacritization",), 12, by_register=False),
    "qwen35_08b_plain": Suite(("Qwen3.5-0.8B",), 12, by_register=False),
    SLURM: Suite(("Qwen3.5-4B", "Qwen3.5-9B", "gemma-4-E4B-it"), 30, by_register=False),
}


@dataclass(frozen=True, kw_only=True)
class SuiteRun:
    """A run folder for each model of a suite, beside the study's own files."""

    name: str
    probe: int = 0
    only: str = ""  # labels, separated by commas
    model: str = ""  # any model, in place of the suite's
    prompt: str = ""
    max_new_tokens: int = 0

    def choices(self) -> dict[str, ModelChoice]:
        if min(self.probe, self.max_new_tokens) < 0:
            raise InputError("--probe and --max-new-tokens cannot be negative")
        labels = {label.lower(): label for label in SUITES[self.name].models}
        wanted = [label.strip().lower() for label in self.only.split(",")] if self.only else list(labels)
        if unknown := [label for label in wanted if label not in labels]:
            raise InputError(f"--only {unknown[0]} is none of: {', '.join(labels.values())}")
        choices = [
            ModelChoice(model=model, prompt=self.prompt or None, max_new_tokens=self.max_new_tokens or None)
            for model in ([self.model] if self.model else [labels[label] for label in wanted])
        ]
        return {choice.entry().label: choice for choice in choices}

    def folder(self) -> Path:
        root = Path(os.environ.get("DIAC_OUTPUT_ROOT", ""))
        return root / ("sadeed_outputs" if self.name == SLURM else f"{self.name}_v2")

    @property
    def _suffix(self) -> str:
        return f"_probe{self.probe}" if self.probe else ""

    def _run(self, label: str, choice: ModelChoice) -> Run:
        size = self.probe * (len(_TRACKS) if SUITES[self.name].by_register else 1)
        return Run(References.read("sadeed-diac-25").probe(size), choice, self.folder() / f"{label}{self._suffix}")

    def predict(self, shard: Shard = WHOLE) -> tuple[list[Run], list[str]]:
        """The runs that went well, and why the others failed: one model's failure does not stop the next."""
        runs, failures = [], []
        for label, choice in self.choices().items():
            print(f"Predicting with {label}", file=sys.stderr)
            try:
                run = self._run(label, choice)
                run.predict(shard)
                runs.append(run)
            except InputError as error:
                failures.append(f"{label}: {error}")
        return runs, failures

    def finish(self, runs: list[Run], failures: list[str]) -> list[dict[str, Any]]:
        """Write the files of the runs that are complete, and return their results; or raise the failures."""
        results = []
        for run in runs:
            if outcome := run.finish():
                write = self._write_as_on_slurm if self.name == SLURM else self._write_as_on_modal
                results += (rows := write(run.model, outcome))
                write_records(run.folder / "results.csv", rows)
        if results:
            self._gather_results()
        if failures:
            raise InputError("\n".join(failures))
        return results

    def _gather_results(self) -> None:
        """Every finished model's rows, so that `--only` does not erase the others'."""
        files = sorted(self.folder().glob(f"*{self._suffix}/results.csv"))
        tables = [Table(file, ["model"]) for file in files if self.probe or "_probe" not in file.parent.name]
        name = "results" if self.name == SLURM else f"{self.name}_results"
        rows = (row for table in tables for _, row in table.rows())
        write_table(self.folder() / f"{name}{self._suffix}.csv", tables[0].columns, rows)

    def _write_as_on_modal(self, label: str, outcome: Outcome) -> list[dict[str, Any]]:
        for register in _TRACKS if SUITES[self.name].by_register else [None]:
            predictions = [row.prediction for row in outcome.paragraphs if register in (None, register_of(row))]
            name = "_".join(filter(None, ["preds", label, register]))
            write_table(self.folder() / f"{name}{self._suffix}.csv", ["idx", "prediction"], enumerate(predictions))
        grades, total = outcome.grades, len(outcome.paragraphs)
        tracks = [
            (track, grades.groups[name].metrics(), len(grades.groups[name].counts))
            for name, track in _TRACKS.items()
            if name in grades.groups
        ]
        if tracks:
            tracks.append(("Mean (MSA + CA)", grades.mean(), total))
        tracks.append(("Overall (all rows)", grades.pooled.metrics(), total))
        return [{**metrics, "Model": label, "Domain Track": track, "n": n} for track, metrics, n in tracks]

    def _write_as_on_slurm(self, label: str, outcome: Outcome) -> list[dict[str, Any]]:
        model = MODELS[label].id if label in MODELS else label_of(self.model)
        stem, paragraphs = model.replace("/", "__") + self._suffix, outcome.paragraphs
        write_table(self.folder() / f"{stem}__preds.csv", [], enumerate(row.prediction for row in paragraphs))
        write_table(self.folder() / f"{stem}.csv", [], ((row.reference, row.prediction) for row in paragraphs))
        metrics = outcome.grades.pooled.metrics()
        figures = {column: metrics[metric] for column, metric in _SLURM_COLUMNS.items()}
        return [{"model": model, **figures, "scored": len(paragraphs), "skipped": 0}]
