"""Training the embedded editor, from prose and corrected texts to a model folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from diacritics.choices import Task
from diacritics.editor.editor import Editor
from diacritics.editor.vocabulary import Vocabulary
from diacritics.errors import InputError
from diacritics.tagger.tagger import LEXICON_FILE, describe_model
from diacritics.tasks.correction import Corrector
from diacritics.tasks.punctuation import Punctuator
from diacritics.training.agreement import MOST_DISAGREEMENT
from diacritics.training.editing.batches import EditorBatches
from diacritics.training.editing.material import Material
from diacritics.training.editing.network import EditorNetwork, EditorShape
from diacritics.training.editing.run import MaterialRun
from diacritics.training.export import TorchEngine, import_network
from diacritics.training.recipe import WINDOW, Recipe
from diacritics.training.trainer import EmbeddedTrainer

_CHECKED_WINDOWS = 200


class EditorTrainer(EmbeddedTrainer):
    def __init__(self, batches: EditorBatches, recipe: Recipe, base: Path | None, device: torch.device) -> None:
        network = EditorNetwork(EditorShape(**describe_model(base, Task.CORRECTION)["shape"] if base else {}))
        super().__init__(import_network(base, network) if base else network, batches.make, recipe, device)
        self._batches = batches

    def editor(self) -> Editor:
        return Editor(self._batches.counts.vocabulary, TorchEngine(self.network))

    def export(self, folder: Path) -> dict[str, Any]:
        self.export_graphs(folder)
        self._batches.counts.vocabulary.save(folder / LEXICON_FILE)
        forms, lines = self._batches.sample(_CHECKED_WINDOWS)
        first, second = (editor.judge(forms, lines) for editor in (self.editor(), Editor.load(folder)))
        moved = np.abs(first.marks - second.marks).sum(1) + np.abs(first.edits - second.edits).sum(1)
        agreement = {"tokens": len(moved), "probability_moved": round(float(moved.mean()) / 2, 5)}
        if not agreement["probability_moved"] <= MOST_DISAGREEMENT:
            raise InputError(f"the export disagrees with the trained network, and was discarded: {agreement}")
        tasks = [Task.PUNCTUATION.value, Task.CORRECTION.value]
        return {"tasks": tasks, "shape": asdict(self.network.shape), "export_agreement": agreement}


class EditorRun(MaterialRun):
    trainer: EditorTrainer

    def __init__(self, material: Material, folder: Path, recipe: Recipe, base: Path | None, device: str) -> None:
        self._base = describe_model(base, Task.CORRECTION) if base else {}
        # A small corpus adds to what the base model knows. One of its own size replaces its vocabulary.
        self._is_addition = len(material.prose.tokens) < self._base.get("tokens", 0) / 2
        super().__init__(material, folder, recipe, base, device)
        if base:
            self._take_over(base, self._base)

    def _completed(self, recipe: Recipe) -> Recipe:
        return recipe.completed(self._material.prose.sizes(), is_warm=bool(self._base), is_addition=self._is_addition)

    def _new_trainer(self, device: torch.device) -> EditorTrainer:
        base, (prose, made, real, _) = self._base_folder, self._material
        known = Vocabulary.load(base / LEXICON_FILE) if base and self._is_addition else None
        return EditorTrainer(EditorBatches(prose, made, real, self.recipe, known), self.recipe, base, device)

    def _validate(self) -> dict[str, float]:
        editor = self.trainer.editor()
        figures = self._material.validate_punctuation(Punctuator(editor, threads=1))
        return figures | self._material.validate_correction(Corrector(editor, threads=1))

    def _describe(self) -> dict[str, Any]:
        return super()._describe() | {
            "tokens": len(self._material.prose.tokens) + self._is_addition * self._base.get("tokens", 0),
            "tokens_trained": self._base.get("tokens_trained", 0) + self.trainer.step * self.recipe.windows * WINDOW,
        }
