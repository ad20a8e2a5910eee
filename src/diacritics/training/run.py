"""The loop that every training run shares: steps, checkpoints, validation and export."""

import gc
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import numpy as np
import torch

from diacritics import __version__
from diacritics.data.files import reading, replacing, write_json
from diacritics.data.writing import write_table
from diacritics.errors import InputError
from diacritics.tagger.tagger import FORMAT, MANIFEST
from diacritics.training.recipe import Recipe

CHECKPOINT, LOG = "checkpoint.pt", "training_log.csv"
_STEPS_BETWEEN_VALIDATIONS = 2000


class Trainer(Protocol):
    step: int
    is_first_rank: bool
    seconds_between_saves: int

    def steps(self) -> Iterator[float]:
        """Take the remaining steps, and give each one's loss."""

    def on_all_ranks(self, number: float) -> float: ...

    def state(self) -> dict[str, Any]: ...

    def restore(self, checkpoint: dict[str, Any]) -> None: ...

    def export(self, folder: Path) -> dict[str, Any]:
        """Write the model's files, and give what its manifest says of them."""


class TrainingRun(ABC):
    """Resumes from the checkpoint in `folder`, if there is one. A subclass is one kind of model with its data."""

    def __init__(self, folder: Path, recipe: Recipe, device: str, data: dict[str, Any]) -> None:
        """`data` identifies what else a resumed run must share with its start, such as checksums."""
        self._folder, chosen_device, checkpoint = folder, _device_named(device), _read_checkpoint(folder)
        if checkpoint and not recipe.steps:
            recipe = replace(recipe, steps=checkpoint["steps"])
        self.recipe = self._completed(recipe)
        self._settings = asdict(self.recipe) | data
        del self._settings["steps"]
        if checkpoint:
            self._check_resumable(checkpoint)

        torch.manual_seed(recipe.seed)
        self.trainer = self._new_trainer(chosen_device)
        self.log: list[dict[str, float]] = checkpoint["log"] if checkpoint else []
        if checkpoint:
            self.trainer.restore(checkpoint)
            self.trainer.step = checkpoint["step"]
        gc.freeze()  # a million forms would otherwise be scanned again and again

    @abstractmethod
    def _completed(self, recipe: Recipe) -> Recipe:
        """The recipe with a length and a learning rate."""

    @abstractmethod
    def _new_trainer(self, device: torch.device) -> Trainer: ...

    @abstractmethod
    def _validate(self) -> dict[str, float]: ...

    @abstractmethod
    def _describe(self) -> dict[str, Any]:
        """What the manifest says of the data."""

    def _take_over(self, base: Path, description: dict[str, Any]) -> None:
        """The checkpoint that an export came from has the unrounded weights, and the optimiser's memory."""
        earlier = _read_checkpoint(base) if (base / CHECKPOINT).is_file() and not self.trainer.step else None
        if earlier and earlier["step"] == description["recipe"]["steps"]:
            self.trainer.restore(earlier)

    def _check_resumable(self, checkpoint: dict[str, Any]) -> None:
        earlier = asdict(Recipe()) | checkpoint["settings"]
        if changed := [name for name, value in self._settings.items() if earlier.get(name) != value]:
            raise InputError(f"{self._folder} was started with another {', '.join(changed)}: choose another --output")
        if checkpoint["step"] > self.recipe.steps:
            raise InputError(f"{self._folder} has already taken {checkpoint['step']} steps")

    def train(self, on_step: Callable[[float], None], seconds: float | None = None) -> bool:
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
                self.log.append(row | (self._validate() if is_milestone else {}))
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
            "recipe": {"steps": self.trainer.step, **self._settings},
            **self._describe(),
        }
        write_json(self._folder / MANIFEST, manifest)
        return manifest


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
