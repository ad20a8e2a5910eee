"""Generating faster on a CPU, at the same precision."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from transformers.cache_utils import DynamicCache, DynamicLayer

_SPARE_TOKENS = 128
_FEWEST_PACKED = 100_000  # weights: a smaller product takes less time than calling oneDNN
# Models only ever call these layers; some read the weights of others directly.
_PROJECTIONS = ("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj")


def pack_weights(model: nn.Module) -> None:
    """Lay float32 weights out for oneDNN once, which halves the time of the small products of decoding."""
    if not (torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")):
        return
    for name in [name for name, _ in model.named_modules() if name.endswith(_PROJECTIONS)]:
        layer = model.get_submodule(name)
        if type(layer) is nn.Linear and layer.weight.dtype == torch.float32 and layer.weight.numel() > _FEWEST_PACKED:
            model.set_submodule(name, _PackedLinear(layer))


class _PackedLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 16), layer.bias

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")


def growing_cache(config: Any) -> DynamicCache:
    """The usual cache copies itself at every token. Sliding-window and recurrent layers are small, and stay."""
    cache = DynamicCache(config=config)
    grow: Any = GrowingLayer  # its inherited constructor has no types
    cache.layers = [grow() if type(layer) is DynamicLayer else layer for layer in cache.layers]
    return cache


class GrowingLayer(DynamicLayer):
    """For greedy decoding, which appends, and may take back the last tokens or drop rows."""

    _rooms: tuple[Tensor, ...] = ()

    def update(self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        start = self.get_seq_length()
        end = start + key_states.shape[2]
        if self._rooms and end <= self._rooms[0].shape[2] and len(key_states) == len(self._rooms[0]):
            for room, states in zip(self._rooms, (key_states, value_states), strict=True):
                room[:, :, start:end] = states
        else:
            self._rooms = tuple(
                pad(states, (0, 0, 0, _SPARE_TOKENS)) for states in super().update(key_states, value_states)
            )
        self.keys, self.values = (room[:, :, :end] for room in self._rooms)
        return self.keys, self.values
