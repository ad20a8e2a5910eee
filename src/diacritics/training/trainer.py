"""Taking training steps, and saving them."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader

from diacritics.data.files import replacing
from diacritics.training.batches import Batch, Batches
from diacritics.training.network import Network
from diacritics.training.optimiser import Optimiser
from diacritics.training.recipe import Recipe

# A step's windows are split between threads. On layers this small, that scales better than threads inside each layer.
PARTS = 2


class Trainer:
    def __init__(self, network: Network, batches: Batches, recipe: Recipe, device: torch.device) -> None:
        self.network = network.to(device)
        self.step = 0
        # Processes that make batches ahead: a GPU is otherwise kept waiting, while a CPU has no core to spare.
        self.workers = min((os.cpu_count() or 1) - 1, 12) if device.type == "cuda" and os.name == "posix" else 0
        self._batches, self._recipe, self._device = batches, recipe, device
        self._in_bfloat16 = _has_fast_bfloat16(device)
        self._optimiser = Optimiser(self.network, torch.bfloat16 if self._in_bfloat16 else torch.float32)
        threads = max(torch.get_num_threads() // PARTS, 1)
        self._pool = ThreadPoolExecutor(PARTS, initializer=_set_up_thread, initargs=(threads,))

    def steps(self) -> Iterator[float]:
        """Take the remaining steps, and give each one's loss."""
        make: Any = partial(self._batches.make, size=self._recipe.windows // PARTS)
        numbers: Any = range(self.step * PARTS, self._recipe.steps * PARTS)
        workers: dict[str, Any] = (
            {"num_workers": self.workers, "multiprocessing_context": "fork"} if self.workers else {}
        )
        batches = iter(DataLoader(numbers, batch_size=None, collate_fn=make, **workers))
        while self.step < self._recipe.steps:
            # The first thread starts on its batch while the second's is made.
            losses, gradients = zip(*self._pool.map(self._gradients, islice(batches, PARTS)), strict=True)
            list(self._pool.map(self._update, self._optimiser.parameters, *gradients))
            self.step += 1
            yield sum(losses)

    def _update(self, name: str, *gradients: Tensor) -> None:
        self._optimiser.update(name, gradients, self._recipe.learning_rate * self._recipe.rate_at(self.step), self.step)

    def _gradients(self, batch: Batch) -> tuple[float, tuple[Tensor, ...]]:
        features, *arrays = batch
        *inputs, labels = (torch.as_tensor(array, device=self._device) for array in arrays)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._in_bfloat16):
            scores = self.network([torch.as_tensor(array, device=self._device) for array in features], *inputs)
        loss = functional.cross_entropy(scores.float(), labels, reduction="sum") / (max(len(labels), 1) * PARTS)
        return loss.item(), torch.autograd.grad(loss, list(self._optimiser.parameters.values()))

    def save(self, path: Path, notes: dict[str, Any]) -> None:
        state = {"step": self.step, "network": self.network.state_dict(), "optimiser": self._optimiser.state}
        with replacing(path) as temporary:
            torch.save(state | notes, temporary)

    def restore(self, checkpoint: dict[str, Any]) -> None:
        self.step = checkpoint["step"]
        self.network.load_state_dict(checkpoint["network"])
        self._optimiser.state = {name: tensor.to(self._device) for name, tensor in checkpoint["optimiser"].items()}


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _set_up_thread(threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # tiny gradients otherwise slow a CPU several times over
