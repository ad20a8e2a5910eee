"""Tashih's recipe: a pretrained seq2seq model learns to rewrite sentences, and smaller ones learn from it."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import kl_div
from torch.nn.utils.rnn import pad_sequence

from diacritics.choices import Task
from diacritics.errors import InputError
from diacritics.hub.layers import drop_layers, share_layers
from diacritics.hub.pruning import prune_vocabulary
from diacritics.hub.rewriter import Rewriter
from diacritics.tasks.correction import Corrector
from diacritics.training.editing.mix import Mix
from diacritics.training.editing.run import MaterialRun
from diacritics.training.editing.slots import IGNORED
from diacritics.training.pretrained import Phases, PretrainedTrainer
from diacritics.training.recipe import EPOCHS, FEWEST_STEPS, Recipe

_RATE, _WARM_RATE, _SECOND_SHARE, _SECOND_RATE = 3e-4, 1e-4, 0.2, 0.2
_TEACHER_SHARE, _TEMPERATURE = 0.5, 2.0
_MOST_UNKNOWN = 0.05  # of the subwords


class TashihTrainer(PretrainedTrainer):
    def __init__(self, mix: Mix, recipe: Recipe, base: Path | None, device: torch.device) -> None:
        self.rewriter = Rewriter.load(str(base or recipe.encoder), torch.device("cpu"))
        self._mix, self._phases, model = mix, Phases(recipe, _SECOND_SHARE, _SECOND_RATE), self.rewriter.model
        inputs, _ = self._draw(0, 64)
        ids, unknown = inputs["input_ids"][inputs["attention_mask"] > 0], self.rewriter.tokenizer.unk_token_id
        if unknown is not None and (ids == unknown).float().mean() > _MOST_UNKNOWN:
            raise InputError(f"the tokenizer of {recipe.encoder} cannot spell this text: choose a model for Arabic")
        if recipe.prune_vocabulary:
            words = mix.word_counts()
            self.rewriter.tokenizer = prune_vocabulary(model, self.rewriter.tokenizer, words, recipe.most_subwords)
        # Only a model that has learnt to correct has anything to teach.
        self.teacher = deepcopy(model).eval() if base and recipe.loses_layers else None
        for side, n_left in (("encoder", recipe.encoder_layers), ("decoder", recipe.decoder_layers)):
            if n_left:
                drop_layers(model, side, n_left)
        if recipe.shared_layers:
            share_layers(model, recipe.shared_layers)
        super().__init__([(model, 1)], model, recipe, device)
        if self.teacher:
            self.teacher.to(self._device)

    def _draw(self, number: int, size: int) -> Any:
        recipe = self._phases.recipe
        step = number * size // recipe.windows
        in_phase = max(len(self._phases.steps_around(step)), 1) * recipe.windows
        sources, targets = zip(*self._mix.draw(number, size, self._phases.is_second(step), in_phase), strict=True)
        tokenizer = self.rewriter.tokenizer
        rows = tokenizer(text_target=list(targets), truncation=True, max_length=self.rewriter.longest)["input_ids"]
        labels = pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=IGNORED)
        return self.rewriter.tokenise(sources), labels

    def _loss(self, batch: Any) -> Tensor:
        inputs = {name: ids.to(self._device) for name, ids in (batch[0] | {"labels": batch[1]}).items()}
        with self._autocast():
            output = self._wrapped(**inputs, use_cache=False)
            if not self.teacher:
                return output.loss
            with torch.no_grad():
                taught = self.teacher(**inputs, use_cache=False).logits
        is_known = inputs["labels"] != IGNORED
        own, taught = ((scores[is_known].float() / _TEMPERATURE).log_softmax(1) for scores in (output.logits, taught))
        divergence = kl_div(own, taught, reduction="batchmean", log_target=True) * _TEMPERATURE**2
        return torch.lerp(output.loss.float(), divergence, _TEACHER_SHARE)

    def _rate(self) -> float:
        return self._phases.rate_at(self.step)

    def export(self, folder: Path) -> dict[str, Any]:
        self.rewriter.save(folder)
        return {"size": "large", "tasks": [Task.CORRECTION.value], "parameters": self.rewriter.model.num_parameters()}


class TashihRun(MaterialRun):
    trainer: TashihTrainer

    def _completed(self, recipe: Recipe) -> Recipe:
        recipe.check_weights(self._material.prose.sources)
        self._mix = Mix(self._material, recipe)
        steps = recipe.steps or max(round(EPOCHS * self._mix.epoch / recipe.windows), FEWEST_STEPS)
        rate = _WARM_RATE if self._base_folder and not recipe.loses_layers else _RATE
        return replace(recipe, steps=steps, learning_rate=recipe.learning_rate or rate)

    def _new_trainer(self, device: torch.device) -> TashihTrainer:
        return TashihTrainer(self._mix, self.recipe, self._base_folder, device)

    def _validate(self) -> dict[str, float]:
        return self._material.validate_correction(Corrector(self.trainer.rewriter, threads=1))
