"""Training the large tagger, alone or under torchrun, and averaging the models of several seeds."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch.utils.data import DataLoader

from diacritics.data.files import replacing, write_json
from diacritics.errors import InputError
from diacritics.hub.backbone import Backbone
from diacritics.hub.large_network import LargeNetwork
from diacritics.hub.large_tagger import LargeTagger
from diacritics.tagger.tagger import MANIFEST, describe_model, model_checksum
from diacritics.text.marks import UNKNOWN
from diacritics.training.batches import Batches
from diacritics.training.recipe import Recipe
from diacritics.training.trainer import has_fast_bfloat16, loader_options

_HEAD_RATE = 40  # relative to the pretrained model's
_WEIGHT_DECAY, _LARGEST_GRADIENT = 0.01, 1.0


class LargeTrainer:
    seconds_between_saves = 600

    def __init__(self, batches: Batches, recipe: Recipe, base: Path | None, device: torch.device) -> None:
        # Some layers share others' keys and values, and leave their own unused.
        handlers = [DistributedDataParallelKwargs(find_unused_parameters=True)]
        self._ranks = Accelerator(cpu=device.type == "cpu", kwargs_handlers=handlers)
        if recipe.windows % self._ranks.num_processes:
            raise InputError(f"{self._ranks.num_processes} ranks do not divide --windows {recipe.windows}")
        self.step, self.is_first_rank = 0, self._ranks.is_main_process
        self._batches, self._recipe, self._in_bfloat16 = batches, recipe, has_fast_bfloat16(device)
        self.network = LargeTagger.load(base, device).network if base else LargeNetwork(Backbone.load(recipe.encoder))
        self.network.backbone.freeze(recipe.frozen_layers)
        self._wrapped = self._ranks.prepare_model(self.network)
        self._trained = {name: weight for name, weight in self.network.named_parameters() if weight.requires_grad}
        groups = [
            {"params": [weight for name, weight in self._trained.items() if name.startswith(part)], "factor": factor}
            for part, factor in (("backbone", 1), ("head", _HEAD_RATE))
        ]
        self._optimiser = torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)

    def steps(self) -> Iterator[float]:
        rank, ranks, recipe = self._ranks.process_index, self._ranks.num_processes, self._recipe
        numbers: Any = range(self.step * ranks + rank, recipe.steps * ranks, ranks)

        def draw(number: Any) -> Any:
            return number, self._batches.draw(number, recipe.windows // ranks)

        options = loader_options(2 if self._ranks.device.type == "cuda" else 0)
        for number, (forms, features, grid, targets) in DataLoader(numbers, None, collate_fn=draw, **options):
            torch.manual_seed(recipe.seed << 32 | number)  # so that dropout resumes too
            inputs, labels = self.network.inputs_of(forms, features, grid), torch.as_tensor(targets)
            loss = self._wrapped.train()(inputs, labels.to(self._ranks.device), self._in_bfloat16)
            loss = loss / (labels != UNKNOWN).sum().clamp(min=1)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self._trained.values(), _LARGEST_GRADIENT)
            for group in self._optimiser.param_groups:
                group["lr"] = recipe.learning_rate * recipe.rate_at(self.step) * group["factor"]
            self._optimiser.step()
            self._optimiser.zero_grad()
            self.step += 1
            yield self.on_all_ranks(loss.item())

    def on_all_ranks(self, number: float) -> float:
        """The ranks' mean, so that they all decide alike."""
        total = self._ranks.reduce(torch.tensor(number, device=self._ranks.device), "sum")
        return float(total) / self._ranks.num_processes

    def state(self) -> dict[str, Any]:
        return {
            "network": {name: w.detach() for name, w in self._trained.items()},
            "optimiser": self._optimiser.state_dict(),
        }

    def restore(self, checkpoint: dict[str, Any]) -> None:
        self.network.load_state_dict(checkpoint["network"], strict=False)
        self._optimiser.load_state_dict(checkpoint["optimiser"])

    def scorer(self) -> LargeTagger:
        return LargeTagger(self._batches.lexicon, self.network)

    def export(self, folder: Path) -> dict[str, Any]:
        self.scorer().save(folder)
        return {"size": "large"}


@torch.no_grad()
def average_models(folders: Sequence[Path], output: Path) -> None:
    """The mean of the weights of runs that differ only in their seed."""
    manifests = [describe_model(folder) for folder in folders]
    if others := [folder for folder, own in zip(folders, manifests, strict=True) if own["size"] != "large"]:
        raise InputError(f"{others[0]} is no large tagger")
    starts = {(own["recipe"]["base"], own["recipe"]["corpus"]) for own in manifests}
    if len(folders) < 2 or len(starts) > 1 or not manifests[0]["recipe"]["base"]:
        raise InputError("averaging needs two or more models that were trained on one corpus with the same --init")
    mean = LargeTagger.load(folders[0], torch.device("cpu"))
    for count, folder in enumerate(folders[1:], 2):
        network = LargeTagger.load(folder, torch.device("cpu")).network
        for weight, other in zip(mean.network.parameters(), network.parameters(), strict=True):
            weight.lerp_(other, 1 / count)
    with replacing(output) as staging:
        staging.mkdir()
        mean.save(staging)
        write_json(staging / MANIFEST, manifests[0] | {"average_of": list(map(model_checksum, folders))})
