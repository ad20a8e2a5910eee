"""A training run, from a prepared corpus to a model folder whose export is checked against the trained network."""

import gc
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from diacritics import __version__
from diacritics.data.corpus import LINE_END, Corpus, Form
from diacritics.data.files import read_manifest, reading, write_json
from diacritics.data.writing import write_table
from diacritics.errors import InputError
from diacritics.runs.references import input_of
from diacritics.scoring.score import score
from diacritics.tagger.engine import OnnxEngine
from diacritics.tagger.lexicon import Lexicon
from diacritics.tagger.tagger import FORMAT, LEXICON_FILE, MANIFEST, Tagger, model_checksum
from diacritics.tasks.diacritics import Diacritizer
from diacritics.training.batches import Batches
from diacritics.training.export import TorchEngine, export_network, import_network
from diacritics.training.network import Network, Shape
from diacritics.training.recipe import WINDOW, Recipe
from diacritics.training.trainer import Trainer

CHECKPOINT, LOG = "checkpoint.pt", "training_log.csv"
_SECONDS_BETWEEN_SAVES = 60
_STEPS_BETWEEN_VALIDATIONS = 2000
_CALIBRATION_BATCHES, _AGREEMENT_LINES = 12, 2000
# How much of a letter's probability, on average, the export may move to other labels.
_MOST_DISAGREEMENT = 0.02


class TrainingRun:
    """Resumes from the checkpoint in `folder`, if there is one."""

    def __init__(self, corpus_folder: Path, folder: Path, recipe: Recipe, base: Path | None, device: str) -> None:
        self._folder, chosen_device = folder, _device_named(device)
        checkpoint = _read_checkpoint(folder)
        self._base = read_manifest(base / MANIFEST, "trained model", FORMAT) if base else {}
        self._corpus = Corpus.load(corpus_folder)
        words = sum(source.counts["words"] for source in self._corpus.sources)
        # A small corpus adds to what the base model knows. One of its own size replaces its lexicon.
        is_addition = words < self._base.get("words", 0) / 2
        self._words = words + self._base["words"] if is_addition else words
        if checkpoint and not recipe.steps:
            recipe = replace(recipe, steps=checkpoint["steps"])
        self.recipe = recipe.completed(self._corpus, is_warm=bool(base), is_addition=is_addition)
        self._settings = asdict(self.recipe) | {
            "corpus": self._corpus.checksum(),
            "base": base and model_checksum(base),
        }
        del self._settings["steps"]
        if checkpoint:
            self._check_resumable(checkpoint)

        inherited = Lexicon.load(base / LEXICON_FILE) if base and is_addition else None
        self._batches = Batches(self._corpus, self.recipe, inherited)
        torch.manual_seed(recipe.seed)
        network = import_network(base, Shape(**self._base["shape"])) if base else Network(Shape())
        self.trainer = Trainer(network, self._batches, self.recipe, chosen_device)
        self.log: list[dict[str, float]] = checkpoint["log"] if checkpoint else []
        if checkpoint:
            self.trainer.restore(checkpoint)
        gc.freeze()  # a million forms would otherwise be scanned again and again

    def _check_resumable(self, checkpoint: dict[str, Any]) -> None:
        if changed := [name for name, value in self._settings.items() if checkpoint["settings"][name] != value]:
            raise InputError(f"{self._folder} was started with another {', '.join(changed)}: choose another --output")
        if checkpoint["step"] > self.recipe.steps:
            raise InputError(f"{self._folder} has already taken {checkpoint['step']} steps")

    def train(
        self, validation: dict[str, list[str]], on_step: Callable[[float], None], seconds: float | None = None
    ) -> bool:
        """Train to the last step, or for `seconds`. Return whether the last step was reached."""
        started = saved = time.monotonic()
        losses = []
        for loss in self.trainer.steps():
            if not np.isfinite(loss):
                raise InputError(f"the loss is not finite at step {self.trainer.step}: try a lower --learning-rate")
            losses.append(loss)
            now, step = time.monotonic(), self.trainer.step
            is_out_of_time = seconds is not None and now - started >= seconds
            is_milestone = step == self.recipe.steps or step % _STEPS_BETWEEN_VALIDATIONS == 0
            if is_milestone or is_out_of_time or now - saved >= _SECONDS_BETWEEN_SAVES:
                row = {"step": step, "loss": round(float(np.mean(losses)), 5), "seconds": round(now - saved, 1)}
                self.log.append(row | (self._validate(validation) if is_milestone else {}))
                self._save()
                losses, saved = [], time.monotonic()
            on_step(loss)
            if is_out_of_time:
                break
        return self.trainer.step == self.recipe.steps

    def _save(self) -> None:
        notes = {"format": FORMAT, "settings": self._settings, "steps": self.recipe.steps, "log": self.log}
        self.trainer.save(self._folder / CHECKPOINT, notes)
        columns = list(dict.fromkeys(name for row in self.log for name in row))
        write_table(self._folder / LOG, columns, ([row.get(name) for name in columns] for row in self.log))

    def _validate(self, validation: dict[str, list[str]]) -> dict[str, float]:
        diacritizer = Diacritizer(Tagger(self._batches.lexicon, TorchEngine(self.trainer.network)))
        figures: dict[str, float] = {}
        for name, references in validation.items():
            predictions = diacritizer.mark_texts(list(map(input_of, references)), threads=1)
            metrics = score(predictions, references, "spoken-marked-only").metrics()
            figures |= {f"DER {name}": metrics["DER_ce"], f"WER {name}": metrics["WER_ce"]}
        return figures

    def export(self) -> dict[str, Any]:
        """Write the model's files, if the export agrees with the network, and return its manifest."""
        with TemporaryDirectory(dir=self._folder, prefix=".export") as temporary:
            staging = Path(temporary)
            samples = [self._batches.make(number, 16) for number in range(_CALIBRATION_BATCHES)]
            export_network(self.trainer.network, samples, staging)
            self._batches.lexicon.save(staging / LEXICON_FILE)
            agreement = self._agreement(Tagger(Lexicon.load(staging / LEXICON_FILE), OnnxEngine(staging)))
            if not agreement["probability_moved"] <= _MOST_DISAGREEMENT:
                raise InputError(f"the export disagrees with the trained network, and was discarded: {agreement}")
            for file in staging.iterdir():
                file.replace(self._folder / file.name)
        manifest = {
            "format": FORMAT,
            "version": __version__,
            "shape": asdict(self.trainer.network.shape),
            "words": self._words,
            "tokens_trained": self._base.get("tokens_trained", 0) + self.trainer.step * self.recipe.windows * WINDOW,
            "recipe": {"steps": self.trainer.step, **self._settings},
            "sources": {source.name: source.counts["words"] for source in self._corpus.sources},
            "export_agreement": agreement,
        }
        write_json(self._folder / MANIFEST, manifest)
        return manifest

    def _agreement(self, exported: Tagger) -> dict[str, float]:
        """Run the export and the network on lines from across the corpus, without their marks."""
        numbers, lines = {Form(""): LINE_END}, []
        for source in self._corpus.sources:
            ends = np.flatnonzero(source.tokens == LINE_END)[: _AGREEMENT_LINES // len(self._corpus.sources) + 1]
            for line in np.split(source.tokens, ends + 1)[:-1]:
                forms = (self._corpus.forms[token] for token in line[:-1][:500].tolist())
                lines.append(
                    [numbers.setdefault(Form(text, bytes(len(labels))), len(numbers)) for text, labels in forms]
                )
        trained = Tagger(self._batches.lexicon, TorchEngine(self.trainer.network))
        is_word = np.array([bool(form.labels) for form in numbers])
        first, second = (torch.tensor(tagger.score(list(numbers), lines, is_word)) for tagger in (trained, exported))
        return {
            "letters": len(first),
            "same_label": round(float((first.argmax(1) == second.argmax(1)).float().mean()), 5),
            "probability_moved": round(float((first.softmax(1) - second.softmax(1)).abs().sum(1).mean() / 2), 5),
        }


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
