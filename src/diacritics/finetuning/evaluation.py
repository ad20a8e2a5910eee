"""Scoring a fine-tuned model over the ranks, into `eval_outputs-<tag>`: a run folder with the study's files added."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from accelerate import PartialState

from diacritics.data.benchmarks import Paragraph
from diacritics.data.files import create_text, replacing
from diacritics.data.writing import write_table
from diacritics.errors import InputError
from diacritics.finetuning.data import Splits, shuffled
from diacritics.finetuning.model_card import model_card
from diacritics.finetuning.settings import Settings
from diacritics.hub.catalogue import Entry
from diacritics.hub.generation import open_system
from diacritics.report.plots import plot_losses, plot_splits
from diacritics.runs import folder as run_folder
from diacritics.runs.benchmark import Outcome
from diacritics.runs.predicting import Progress, Shard
from diacritics.runs.references import References


def claim_results_folder(settings: Settings, model_checksum: str) -> Path:
    """`eval_outputs-<tag>` or, if another model's results are there, that name followed by this model's."""
    usual = settings.output_root / settings.tagged("eval_outputs")
    identity = {"model": settings.model_folder.name, "model_checksum": model_checksum}
    own = usual.with_name(f"{usual.name}-{settings.recipe.folder}")
    for folder in (own,) if own.exists() else (usual, own):
        if not folder.exists() or not any(folder.iterdir()):
            with suppress(OSError), replacing(folder) as staging:  # of two jobs that try at once, one fails
                run_folder.write_manifest(staging, {"settings": identity})
        if (folder / run_folder.MANIFEST).is_file() and not run_folder.changes(
            run_folder.read_run(folder)["settings"], identity
        ):
            return folder
    raise InputError(f"{own} holds other results, or cannot be written: move it away, and run this again")


def scored_splits(settings: Settings, splits: Splits, benchmark: References, seed: int) -> list[References]:
    """The benchmark is the last."""
    own = {
        "train": shuffled(splits.train, seed)[: settings.train_eval_sample],
        "test": splits.test[: settings.test_size],
    }
    return [
        *(References(name, [Paragraph(row, {}) for row in rows]) for name, rows in own.items() if rows),
        replace(benchmark.probe(settings.benchmark_size), name=f"benchmark_{benchmark.name.replace('-', '')}"),
    ]


def predict_splits(splits: list[References], tuned: Entry, folder: Path, ranks: PartialState) -> list[Progress]:
    load = cache(lambda: open_system(tuned, ranks.device))
    found = []
    for split in splits:
        key = hashlib.sha256(f"{split.checksum()} {tuned.batch_size} {tuned.max_new_tokens}".encode()).hexdigest()[:8]
        found.append(Progress(folder / run_folder.PROGRESS / f"{split.name}-{key}", split.inputs(), tuned.batch_size))
        if batches := found[-1].pending(Shard(ranks.process_index, ranks.num_processes)):
            found[-1].predict(load(), batches)
    return found


def write_results(
    splits: list[References],
    progress: list[Progress],
    folder: Path,
    final: Path,
    config: dict[str, Any],
    history: list[dict[str, float]],
) -> list[dict[str, Any]]:
    pooled, parts = [], []
    for split, answers in zip(splits, progress, strict=True):
        if not (outcome := Outcome.of(split, answers)):
            raise InputError(f"some ranks' predictions are not in {folder}: all nodes must share DIAC_OUTPUT_ROOT")
        *by_register, whole = outcome.summary(config["base_model"], config["method"], split.name, pooled_suffix="")
        pooled.append(whole)
        parts += by_register
        rows = (
            (text, row.reference, row.prediction) for text, row in zip(split.inputs(), outcome.paragraphs, strict=True)
        )
        write_table(folder / f"{split.name}_predictions.csv", ["input", "reference", "prediction"], rows)
    assert outcome
    run_folder.write_records(folder / "training_log.csv", history)
    plot_losses(history, folder / "train_test_loss_curve.png")
    plot_splits(pooled, folder / "performance_comparison.png")
    with create_text(final / "README.md") as stream:
        stream.write(model_card(config, pooled + parts))
    description = {
        "settings": run_folder.read_run(folder)["settings"],
        "training": config,
        "cut_off": sum(outcome.is_cut_off),
        "scores": outcome.grades.to_dict(),
    }
    run_folder.write_run(folder, description, splits[-1].inputs(), outcome.paragraphs, pooled + parts)
    return pooled + parts
