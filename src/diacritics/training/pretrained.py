"""What the training of every pretrained model shares: AdamW, alone or under torchrun, and two-phase schedules."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor, nn
from torch.utils.data import DataLoader

from diacritics.errors import InputError
from diacritics.training.recipe import Recipe
from diacritics.training.trainer import has_fast_bfloat16, loader_options

NEW_LAYER_RATE = 40  # relative to the pretrained layers'
_WEIGHT_DECAY, _LARGEST_GRADIENT = 0.01, 1.0


@dataclass(frozen=True)
class Phases:
    """A run whose last share has a lower learning rate, with a warm-up and a fall of its own."""

    recipe: Recipe
    last_share: float
    last_rate: float

    def steps_around(self, step: int) -> range:
        """The steps of the phase that this one is in."""
        boundary = self.recipe.steps - round(self.last_share * self.recipe.steps)
        return range(boundary) if step < boundary else range(boundary, self.recipe.steps)

    def is_second(self, step: int) -> bool:
        return self.steps_around(step).start > 0

    def rate_at(self, step: int) -> float:
        steps = self.steps_around(step)
        share = replace(self.recipe, steps=len(steps)).rate_at(step - steps.start)
        return share * (self.last_rate if steps.start else 1)


class PretrainedTrainer(ABC):
    seconds_between_saves = 600

    def __init__(self, parts: list[tuple[nn.Module, float]], whole: nn.Module, recipe: Recipe, device: torch.device):
        """`parts` of the network have their relative learning rates. What is frozen by now stays so."""
        # Some layers share others' keys and values and leave their own unused; others are frozen along the way.
        handlers = [DistributedDataParallelKwargs(find_unused_parameters=True)]
        self._ranks = Accelerator(cpu=device.type == "cpu", kwargs_handlers=handlers)
        if recipe.windows % self._ranks.num_processes:
            raise InputError(f"{self._ranks.num_processes} ranks do not divide --windows {recipe.windows}")
        self.step, self.is_first_rank, self._device = 0, self._ranks.is_main_process, self._ranks.device
        self._whole, self._recipe, self._in_bfloat16 = whole, recipe, has_fast_bfloat16(device)
        self._wrapped = self._ranks.prepare_model(whole)
        self._trained = {name: weight for name, weight in whole.named_parameters() if weight.requires_grad}
        groups = [
            {"params": [weight for weight in part.parameters() if weight.requires_grad], "factor": factor}
            for part, factor in parts
        ]
        self._optimiser = torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)

    @abstractmethod
    def _draw(self, number: int, size: int) -> Any:
        """The batch of that number, whatever was drawn before. It may be made in another process."""

    @abstractmethod
    def _loss(self, batch: Any) -> Tensor:
        """The mean loss, through `_wrapped`."""

    def _rate(self) -> float:
        return self._recipe.rate_at(self.step)

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self._device.type, torch.bfloat16, enabled=self._in_bfloat16)

    def steps(self) -> Iterator[float]:
        rank, ranks, recipe = self._ranks.process_index, self._ranks.num_processes, self._recipe
        numbers: Any = range(self.step * ranks + rank, recipe.steps * ranks, ranks)

        def draw(number: Any) -> Any:
            return number, self._draw(number, recipe.windows // ranks)

        options = loader_options(2 if self._device.type == "cuda" else 0)
        for number, batch in DataLoader(numbers, None, collate_fn=draw, **options):
            torch.manual_seed(recipe.seed << 32 | number)  # so that dropout resumes too
            self._wrapped.train()
            loss = self._loss(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self._trained.values(), _LARGEST_GRADIENT)
            for group in self._optimiser.param_groups:
                group["lr"] = recipe.learning_rate * self._rate() * group["factor"]
            self._optimiser.step()
            self._optimiser.zero_grad()
            self.step += 1
            yield self.on_all_ranks(loss.item())

    def on_all_ranks(self, number: float) -> float:
        """The ranks' mean, so that they all decide alike."""
        total = self._ranks.reduce(torch.tensor(number, device=self._device), "sum")
        return float(total) / self._ranks.num_processes

    def state(self) -> dict[str, Any]:
        return {
            "network": {name: weight.detach() for name, weight in self._trained.items()},
            "optimiser": self._optimiser.state_dict(),
        }

    def restore(self, checkpoint: dict[str, Any]) -> None:
        self._whole.load_state_dict(checkpoint["network"], strict=False)
        self._optimiser.load_state_dict(checkpoint["optimiser"])
