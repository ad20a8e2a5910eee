"""Training the embedded networks."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from diacritics.errors import InputError
from diacritics.tagger.engine import OnnxEngine
from diacritics.tagger.lexicon import Lexicon
from diacritics.tagger.tagger import LEXICON_FILE, Tagger, describe_model
from diacritics.training.agreement import check_agreement
from diacritics.training.batches import Batches
from diacritics.training.export import TorchEngine, export_network, import_network
from diacritics.training.network import Network, Shape
from diacritics.training.optimiser import Optimiser
from diacritics.training.recipe import Recipe

# A step's windows are split between threads. On layers this small, that scales better than threads inside each layer.
PARTS = 2
_CALIBRATION_BATCHES = 12


class EmbeddedTrainer:
    seconds_between_saves, is_first_rank = 60, True

    def __init__(self, network: Any, make: Callable[[int, int], Any], recipe: Recipe, device: torch.device) -> None:
        """`make` gives the batch of a number and a size: features, the network's other inputs, and labels."""
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            raise InputError("an embedded model trains in one process: run it without torchrun, or pass --size large")
        self.network = network.to(device)
        self.step = 0
        # Processes that make batches ahead: a GPU is otherwise kept waiting, while a CPU has no core to spare.
        self.workers = min((os.cpu_count() or 1) - 1, 12) if device.type == "cuda" else 0
        self._make, self._recipe, self._device = make, recipe, device
        self._in_bfloat16 = has_fast_bfloat16(device)
        self._optimiser = Optimiser(self.network, torch.bfloat16 if self._in_bfloat16 else torch.float32)
        threads = max(torch.get_num_threads() // PARTS, 1)
        self._pool = ThreadPoolExecutor(PARTS, initializer=_set_up_thread, initargs=(threads,))

    def steps(self) -> Iterator[float]:
        """Take the remaining steps, and give each one's loss."""

        def make(number: Any) -> Any:
            return self._make(number, self._recipe.windows // PARTS)

        numbers: Any = range(self.step * PARTS, self._recipe.steps * PARTS)
        batches = iter(DataLoader(numbers, batch_size=None, collate_fn=make, **loader_options(self.workers)))
        while self.step < self._recipe.steps:
            # The first thread starts on its batch while the second's is made.
            losses, gradients = zip(*self._pool.map(self._gradients, islice(batches, PARTS)), strict=True)
            list(self._pool.map(self._update, self._optimiser.parameters, *gradients))
            self.step += 1
            yield sum(losses)

    def _update(self, name: str, *gradients: Tensor) -> None:
        self._optimiser.update(name, gradients, self._recipe.learning_rate * self._recipe.rate_at(self.step), self.step)

    def _gradients(self, batch: Any) -> tuple[float, tuple[Tensor, ...]]:
        features, *arrays = batch
        *inputs, labels = (torch.as_tensor(array, device=self._device) for array in arrays)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._in_bfloat16):
            scores = self.network([torch.as_tensor(array, device=self._device) for array in features], *inputs)
        loss = self.network.loss(scores.float(), labels) / (max(len(labels), 1) * PARTS)
        return loss.item(), torch.autograd.grad(loss, list(self._optimiser.parameters.values()))

    def on_all_ranks(self, number: float) -> float:
        return number

    def state(self) -> dict[str, Any]:
        return {"network": self.network.state_dict(), "optimiser": self._optimiser.state}

    def restore(self, checkpoint: dict[str, Any]) -> None:
        self.network.load_state_dict(checkpoint["network"])
        self._optimiser.state = {name: tensor.to(self._device) for name, tensor in checkpoint["optimiser"].items()}

    def export_graphs(self, folder: Path) -> None:
        export_network(self.network, [self._make(number, 16) for number in range(_CALIBRATION_BATCHES)], folder)


class TaggerTrainer(EmbeddedTrainer):
    def __init__(self, batches: Batches, recipe: Recipe, base: Path | None, device: torch.device) -> None:
        network = import_network(base, Network(Shape(**describe_model(base)["shape"]))) if base else Network(Shape())
        super().__init__(network, batches.make, recipe, device)
        self._batches = batches

    def scorer(self) -> Tagger:
        return Tagger(self._batches.lexicon, TorchEngine(self.network))

    def export(self, folder: Path) -> dict[str, Any]:
        self.export_graphs(folder)
        self._batches.lexicon.save(folder / LEXICON_FILE)
        exported = Tagger(Lexicon.load(folder / LEXICON_FILE), OnnxEngine(folder))
        agreement = check_agreement(self.scorer(), exported, self._batches.corpus)
        return {"shape": asdict(self.network.shape), "export_agreement": agreement}


def loader_options(workers: int) -> dict[str, Any]:
    """Workers inherit the corpus by forking, which not every system can."""
    return {"num_workers": workers, "multiprocessing_context": "fork"} if workers and os.name == "posix" else {}


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _set_up_thread(threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # tiny gradients otherwise slow a CPU several times over
