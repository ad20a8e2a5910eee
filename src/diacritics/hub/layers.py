"""The stacks of layers in a pretrained model: freezing them, dropping some, and passing through a few repeatedly."""

from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from diacritics.errors import InputError

UNIQUE_LAYERS = "unique_encoder_layers"  # in the configuration of a model whose encoder repeats its layers
_DEPTH_NAMES = {"encoder": ("encoder_layers", "num_layers"), "decoder": ("decoder_layers", "num_decoder_layers")}


def layers_of(model: Any) -> nn.ModuleList:
    """Of an encoder or a causal model."""
    count = model.config.get_text_config().num_hidden_layers
    for part in getattr(model, "language_model", model).modules():
        if isinstance(part, nn.ModuleList) and len(part) == count:
            return part
    raise InputError(f"the layers of a {model.config.model_type} model cannot be frozen one by one: choose another")


def freeze_below(model: Any, n_layers: int) -> None:
    """Fix all but the layers above the lowest `n_layers`."""
    layers = layers_of(model)
    if n_layers > len(layers):
        raise InputError(f"the pretrained model has {len(layers)} layers, so {n_layers} cannot be frozen")
    model.requires_grad_(False)
    layers[n_layers:].requires_grad_(True)


def drop_layers(model: Any, side: str, n_left: int) -> None:
    """Leave evenly spaced layers in the `encoder` or the `decoder` of a seq2seq model."""
    name = next((name for name in _DEPTH_NAMES[side] if hasattr(model.config, name)), None)
    if not name:
        raise InputError(f"layers cannot be dropped from a {model.config.model_type} model")
    _thin_out(model, side, n_left)
    setattr(model.config, name, n_left)


def share_layers(model: Any, n_unique: int) -> None:
    """Leave evenly spaced layers in the encoder, and go round them until it is as deep as before."""
    depth = len(_stack(model, "encoder"))
    _thin_out(model, "encoder", n_unique)
    setattr(model.config, UNIQUE_LAYERS, n_unique)
    repeat_layers(model, depth)


def repeat_layers(model: Any, depth: int | None = None) -> None:
    """Put the encoder's first layers in the places of the others, if its configuration says so."""
    if n_unique := getattr(model.config, UNIQUE_LAYERS, None):
        stack = _stack(model, "encoder")
        repeats = [stack[place % n_unique] for place in range(n_unique, depth or len(stack))]
        del stack[n_unique:]
        stack.extend(repeats)


def save_once(model: Any, folder: Path) -> None:
    """As `save_pretrained`, which refuses repeated layers. They are stored in their first place alone."""
    repeats = {name for name, _ in model.named_modules(remove_duplicate=False)} - dict(model.named_modules()).keys()
    weights = {name: weight for name, weight in model.state_dict().items() if name.rpartition(".")[0] not in repeats}
    model.save_pretrained(folder, state_dict=weights)


def _stack(model: Any, side: str) -> nn.ModuleList:
    half = model.get_encoder() if side == "encoder" else model.get_decoder()
    return next(part for part in half.modules() if isinstance(part, nn.ModuleList))


def _thin_out(model: Any, side: str, n_left: int) -> None:
    """The first layer always stays: T5 keeps its position biases there."""
    stack = _stack(model, side)
    if side == "encoder" and getattr(model.config, UNIQUE_LAYERS, None):
        raise InputError("the model's encoder already shares its layers: start from the one that it was made from")
    if n_left > len(stack):
        raise InputError(f"the model's {side} has {len(stack)} layers, so {n_left} cannot be left")
    kept = [stack[place] for place in np.linspace(0, len(stack) - 1, n_left).round().astype(int).tolist()]
    del stack[:]
    stack.extend(kept)
    for place, layer in enumerate(kept):
        parts: list[Any] = [part for part in layer.modules() if hasattr(part, "layer_idx")]
        for part in parts:
            part.layer_idx = place  # its place in the cache
