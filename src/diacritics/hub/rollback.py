"""Taking another number of tokens back from each row of a cache.

`crop` takes the same number from all, and sliding-window and recurrent layers cannot mask holes. So each row is first
shifted right, until its last kept token stands where the luckiest row's does. That only adds to its left padding.
"""

from typing import Any

import torch
from torch import Tensor
from transformers import cache_utils

from diacritics.hub.cpu import GrowingLayer

_SHIFTABLE = (
    GrowingLayer,
    cache_utils.DummyLayer,  # shares the keys and values of another
    cache_utils.DynamicLayer,
    cache_utils.DynamicSlidingWindowLayer,
    cache_utils.LinearAttentionLayer,
    cache_utils.LinearAttentionAndFullAttentionLayer,
    cache_utils.LinearAttentionAndSlidingWindowAttentionLayer,
)


def can_roll_back(cache: Any) -> bool:
    return all(type(layer) in _SHIFTABLE for layer in cache.layers)


def recurrent_bytes(cache: Any) -> int:
    """What a pass records for every token: a recurrent layer keeps its whole state."""
    states = (state for layer in cache.layers for state in getattr(layer, "recurrent_states", {}).values())
    return sum(state.nbytes for state in states if state is not None)


def roll_back(cache: Any, mask: Tensor, rejected: list[int]) -> Tensor:
    """Forget each row's last tokens, of those that the cache has recorded. Return the mask of what is left."""
    least = min(rejected)
    if shifts := [(row, count - least) for row, count in enumerate(rejected) if count > least]:
        for layer in cache.layers:
            for states in (getattr(layer, "keys", None), getattr(layer, "values", None)):
                _shift(states, shifts, axis=2)
            for states in getattr(layer, "conv_states", {}).values():
                _shift(states, shifts, axis=-1)
            for number, history in getattr(layer, "recurrent_states_history", {}).items():
                states = [*history, layer.recurrent_states[number]]
                for row, shift in shifts if history else ():
                    states[-1 - least][row] = states[-1 - least - shift][row]
        _shift(mask, shifts, axis=1)
        for row, shift in shifts:
            mask[row, :shift] = 0
    cache.crop(-least)
    return mask[:, : mask.shape[1] - least]


def _shift(states: Tensor | None, shifts: list[tuple[int, int]], axis: int) -> None:
    if states is not None and states.ndim > 1:
        for row, shift in shifts:
            states[row] = torch.roll(states[row], shift, axis - (axis > 0))
