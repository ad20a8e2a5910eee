"""Naqta's recipe: a pretrained encoder learns the mark after each word, in two phases."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from diacritics.choices import Task
from diacritics.hub.layers import freeze_below, layers_of
from diacritics.hub.pruning import prune_vocabulary
from diacritics.hub.punctuator import FOCUS, PretrainedPunctuator
from diacritics.tasks.punctuation import Punctuator
from diacritics.training.editing.material import validate_marks
from diacritics.training.editing.run import MaterialRun
from diacritics.training.editing.sentence_windows import SentenceWindows
from diacritics.training.editing.slots import IGNORED
from diacritics.training.pretrained import NEW_LAYER_RATE, Phases, PretrainedTrainer
from diacritics.training.recipe import FEWEST_STEPS, Recipe

_EPOCHS, _LONGEST_EPOCH = 3, 1_000_000  # windows
_RATE, _SECOND_SHARE, _SECOND_RATE = 2e-5, 1 / 3, 0.3
_SMOOTHING = 0.1
_VALIDATED_CHARACTERS = 10_000  # of each source


def focal_loss(scores: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    losses = cross_entropy(scores, labels, reduction="none")
    return (weights[labels] * (-torch.expm1(-losses)) ** FOCUS * losses).sum()


class NaqtaTrainer(PretrainedTrainer):
    def __init__(self, windows: SentenceWindows, recipe: Recipe, base: Path | None, device: torch.device) -> None:
        self.punctuator = (
            PretrainedPunctuator.load(str(base)) if base else PretrainedPunctuator.untrained(recipe.encoder)
        )
        model = self.punctuator.model.to(device)
        if recipe.prune_vocabulary:
            words = windows.word_counts()
            self.punctuator.tokenizer = prune_vocabulary(model, self.punctuator.tokenizer, words, recipe.most_subwords)
        if recipe.frozen_layers:
            freeze_below(model.base_model, recipe.frozen_layers)
        head = nn.ModuleList(part for part in model.children() if part is not model.base_model)
        super().__init__([(model.base_model, 1), (head, NEW_LAYER_RATE)], model, recipe, device)
        self._windows, self._phases = windows, Phases(recipe, _SECOND_SHARE, _SECOND_RATE)
        self._class_weights = windows.class_weights()
        self._frozen_later = max(recipe.frozen_layers, len(layers_of(model.base_model)) // 2)

    def _draw(self, number: int, size: int) -> Any:
        rows, labels = zip(*self._windows.draw(number, size), strict=True)
        inputs, firsts = self.punctuator.tokenise(rows)
        wanted = torch.tensor([label for row in labels for label in row])
        is_known = (wanted != IGNORED) & (firsts >= 0)
        return inputs, firsts[is_known], wanted[is_known]

    def _loss(self, batch: Any) -> Tensor:
        inputs, firsts, labels = batch
        if is_second := self._phases.is_second(self.step):
            freeze_below(self.punctuator.model.base_model, self._frozen_later)
        with self._autocast():
            scores = self._wrapped(**{name: ids.to(self._device) for name, ids in inputs.items()}).logits
        scores, labels = scores.flatten(0, 1)[firsts].float(), labels.to(self._device)
        if is_second:
            return focal_loss(scores, labels, scores.new_tensor(self._class_weights)) / max(len(labels), 1)
        return cross_entropy(scores, labels, reduction="sum", label_smoothing=_SMOOTHING) / max(len(labels), 1)

    def _rate(self) -> float:
        return self._phases.rate_at(self.step)

    def scorer(self) -> PretrainedPunctuator:
        """Its configuration names the loss of the last step, which scoring undoes."""
        config, is_second = self.punctuator.model.config, self._phases.is_second(self.step - 1)
        config.focal_exponent, config.class_weights = (FOCUS, self._class_weights) if is_second else (0.0, 1.0)
        return self.punctuator

    def export(self, folder: Path) -> dict[str, Any]:
        self.scorer().save(folder)
        return {
            "size": "large",
            "tasks": [Task.PUNCTUATION.value],
            "parameters": self.punctuator.model.num_parameters(),
        }


class NaqtaRun(MaterialRun):
    trainer: NaqtaTrainer

    def _completed(self, recipe: Recipe) -> Recipe:
        recipe.check_weights(self._material.prose.sources)
        self._windows = SentenceWindows(self._material.prose, recipe)
        epoch = min(float(self._windows.weights.sum()), _LONGEST_EPOCH)
        steps = recipe.steps or max(round(_EPOCHS * epoch / recipe.windows), FEWEST_STEPS)
        return replace(recipe, steps=steps, learning_rate=recipe.learning_rate or _RATE)

    def _new_trainer(self, device: torch.device) -> NaqtaTrainer:
        return NaqtaTrainer(self._windows, self.recipe, self._base_folder, device)

    def _validate(self) -> dict[str, float]:
        punctuator = Punctuator(self.trainer.scorer(), threads=1)
        figures = self._material.validate_punctuation(punctuator, _VALIDATED_CHARACTERS)
        for name, pairs in self._material.validation.items():
            own = validate_marks(punctuator, ["\n\n".join(reference for _, reference in pairs)])
            figures |= {f"{figure} {name}": value for figure, value in own.items()}
        return figures
