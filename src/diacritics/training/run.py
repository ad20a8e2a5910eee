"""A training run, from a corpus to a model folder."""

import gc
import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from diacritics import __version__
from diacritics.data.corpus import Corpus
from diacritics.data.files import reading, replacing, write_json
from diacritics.data.writing import write_table
from diacritics.errors import InputError
from diacritics.runs.references import input_of
from diacritics.scoring.score import score
from diacritics.tagger.lexicon import Lexicon
from diacritics.tagger.tagger import FORMAT, LEXICON_FILE, MANIFEST, describe_model, model_checksum
from diacritics.tasks.diacritics import Diacritizer, Options
from diacritics.training.batches import Batches
from diacritics.training.recipe import WINDOW, Recipe
from diacritics.training.trainer import TaggerTrainer

if TYPE_CHECKING:
    from diacritics.training.large import LargeTrainer

CHECKPOINT, LOG = "checkpoint.pt", "training_log.csv"
_STEPS_BETWEEN_VALIDATIONS = 2000


class TrainingRun:
    """Resumes from the checkpoint in `folder`, if there is one."""

    def __init__(self, corpus: Corpus, folder: Path, recipe: Recipe, base: Path | None, device: str) -> None:
        self._folder, self._corpus, chosen_device = folder, corpus, _device_named(device)
        checkpoint = _read_checkpoint(folder)
        self._base = describe_model(base) if base else {}
        words = sum(source.counts["words"] for source in corpus.sources)
        # A small corpus adds to what the base model knows. One of its own size replaces its lexicon.
        is_addition = words < self._base.get("words", 0) / 2
        self._words = words + self._base["words"] if is_addition else words
        if checkpoint and not recipe.steps:
            recipe = replace(recipe, steps=checkpoint["steps"])
        self.recipe = recipe.completed(corpus, is_warm=bool(base), is_addition=is_addition)
        self._settings = asdict(self.recipe) | {"corpus": corpus.checksum(), "base": base and model_checksum(base)}
        del self._settings["steps"]
        if checkpoint:
            self._check_resumable(checkpoint)

        batches = Batches(corpus, self.recipe, Lexicon.load(base / LEXICON_FILE) if base and is_addition else None)
        torch.manual_seed(recipe.seed)
        self.trainer = _trainer_for(recipe)(batches, self.recipe, base, chosen_device)
        self.log: list[dict[str, float]] = checkpoint["log"] if checkpoint else []
        if checkpoint:
            self.trainer.restore(checkpoint)
            self.trainer.step = checkpoint["step"]
        elif base and not recipe.encoder:
            self._take_over(base)
        gc.freeze()  # a million forms would otherwise be scanned again and again

    def _take_over(self, base: Path) -> None:
        """The checkpoint that an export came from has the unrounded weights, and the optimiser's memory."""
        earlier = _read_checkpoint(base) if (base / CHECKPOINT).is_file() else None
        if earlier and earlier["step"] == self._base["recipe"]["steps"]:
            self.trainer.restore(earlier)

    def _check_resumable(self, checkpoint: dict[str, Any]) -> None:
        earlier = asdict(Recipe()) | checkpoint["settings"]
        if changed := [name for name, value in self._settings.items() if earlier[name] != value]:
            raise InputError(f"{self._folder} was started with another {', '.join(changed)}: choose another --output")
        if checkpoint["step"] > self.recipe.steps:
            raise InputError(f"{self._folder} has already taken {checkpoint['step']} steps")

    def train(
        self, validation: dict[str, list[str]], on_step: Callable[[float], None], seconds: float | None = None
    ) -> bool:
        """Train to the last step, or for `seconds`. Return whether the last step was reached."""
        trainer, losses = self.trainer, []
        started = saved = time.monotonic()
        for loss in trainer.steps():
            if not np.isfinite(loss):
                raise InputError(f"the loss is not finite at step {trainer.step}: try a lower --learning-rate")
            losses.append(loss)
            now, step = time.monotonic(), trainer.step
            is_out_of_time = seconds is not None and trainer.on_all_ranks(now - started) >= seconds
            is_milestone = step == self.recipe.steps or step % _STEPS_BETWEEN_VALIDATIONS == 0
            is_due = is_milestone or is_out_of_time or now - saved >= trainer.seconds_between_saves
            if is_due and trainer.is_first_rank:
                row = {"step": step, "loss": round(float(np.mean(losses)), 5), "seconds": round(now - saved, 1)}
                self.log.append(row | (self._validate(validation) if is_milestone else {}))
                self._save()
                losses, saved = [], time.monotonic()
            on_step(loss)
            if is_out_of_time:
                break
        return trainer.step == self.recipe.steps

    def _save(self) -> None:
        notes = {"format": FORMAT, "settings": self._settings, "steps": self.recipe.steps, "log": self.log}
        with replacing(self._folder / CHECKPOINT) as temporary:
            torch.save(self.trainer.state() | notes | {"step": self.trainer.step}, temporary)
        columns = list(dict.fromkeys(name for row in self.log for name in row))
        write_table(self._folder / LOG, columns, ([row.get(name) for name in columns] for row in self.log))

    def _validate(self, validation: dict[str, list[str]]) -> dict[str, float]:
        diacritizer = Diacritizer(self.trainer.scorer())
        figures: dict[str, float] = {}
        for name, references in validation.items():
            predictions = diacritizer.mark_texts(list(map(input_of, references)), Options(threads=1))
            metrics = score(predictions, references, "spoken-marked-only").metrics()
            figures |= {f"DER {name}": metrics["DER_ce"], f"WER {name}": metrics["WER_ce"]}
        return figures

    def export(self) -> dict[str, Any]:
        """Write the model's files, unless the export fails its check, and return its manifest."""
        with TemporaryDirectory(dir=self._folder, prefix=".export") as staging:
            notes = self.trainer.export(Path(staging))
            for file in Path(staging).iterdir():
                if file.is_dir():
                    shutil.rmtree(self._folder / file.name, ignore_errors=True)
                file.replace(self._folder / file.name)
        manifest = {
            "format": FORMAT,
            "version": __version__,
            **notes,
            "words": self._words,
            "tokens_trained": self._base.get("tokens_trained", 0) + self.trainer.step * self.recipe.windows * WINDOW,
            "recipe": {"steps": self.trainer.step, **self._settings},
            "sources": {source.name: source.counts["words"] for source in self._corpus.sources},
        }
        write_json(self._folder / MANIFEST, manifest)
        return manifest


def _trainer_for(recipe: Recipe) -> "type[TaggerTrainer | LargeTrainer]":
    if not recipe.encoder:
        return TaggerTrainer
    from diacritics.training.large import LargeTrainer  # transformers is slow to import

    return LargeTrainer


def _device_named(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("torch finds no CUDA device: use --device cpu")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _read_checkpoint(folder: Path) -> dict[str, Any] | None:
    if not (folder / CHECKPOINT).is_file():
        if folder.exists() and (not folder.is_dir() or any(not file.name.startswith(".") for file in folder.iterdir())):
            raise InputError(f"{folder} exists and holds no training run to resume: choose another --output")
        return None
    with reading(folder / CHECKPOINT, Exception):  # torch raises errors of many kinds
        checkpoint: dict[str, Any] = torch.load(folder / CHECKPOINT, map_location="cpu", weights_only=True)
        if checkpoint["format"] > FORMAT:
            raise InputError(f"{folder} has format {checkpoint['format']}: upgrade diacritics to resume it")
    return checkpoint
