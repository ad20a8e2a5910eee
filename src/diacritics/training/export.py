"""Writing a network as two int8 ONNX graphs, and reading its weights back from them.

Activations are quantised with fixed scales. onnxruntime's usual dynamic int8 takes its scale from the whole batch,
which would make a text's result depend on its neighbours.
"""

import copy
import inspect
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import onnx
import torch
from onnx import numpy_helper
from onnxscript.optimizer import fold_constants, remove_unused_nodes
from torch import Tensor, nn
from torch.export import Dim

from diacritics.arrays import Floats, Integers
from diacritics.tagger.engine import ENCODER_FILE, LABELLER_FILE

Network = Any  # the tagger's or the editor's: a module with an `encoder`, which has a `hashed` table, and a `labeller`

# Without VNNI, x86 adds pairs of products in 16 bits. Weights of 7 bits cannot overflow that, so processors agree.
_LARGEST_WEIGHT = 63
_BY_ROW_AND_TOKEN = ("words", "segments", "joined")  # the inputs that have two free axes


class TorchEngine:
    """The trained network itself behind the tagger's `Engine` interface."""

    def __init__(self, network: Network) -> None:
        self._network = copy.deepcopy(network).cpu()

    @torch.no_grad()
    def encode(self, features: NamedTuple) -> list[Floats]:
        return [output.numpy() for output in self._network.encoder(*map(torch.tensor, features))]

    @torch.no_grad()
    def label(self, *inputs: Floats | Integers) -> Floats:
        scores: Floats = self._network.labeller(*map(torch.tensor, inputs)).numpy()
        return scores


def _quantise_rows(weight: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    scales = weight.abs().amax(1).clamp(min=1e-8) / largest
    return (weight / scales[:, None]).round().to(torch.int8), scales


class _Int8Linear(nn.Module):
    """Can only be exported: its forward pass names ONNX operators."""

    def __init__(self, layer: nn.Linear, inputs: Tensor) -> None:
        super().__init__()
        low, high = inputs.min().clamp(max=0), inputs.max().clamp(min=1e-6)
        codes, scales = _quantise_rows(layer.weight.detach(), _LARGEST_WEIGHT)
        self.input_scale = nn.Buffer((high - low) / 255)
        self.input_zero = nn.Buffer((-low / self.input_scale).round().to(torch.uint8))
        self.codes, self.scales = nn.Buffer(codes.T.contiguous()), nn.Buffer(scales)
        self.no_zero = nn.Buffer(torch.tensor(0, dtype=torch.int8))
        self.bias = None if layer.bias is None else nn.Buffer(layer.bias.detach())

    def forward(self, x: Tensor) -> Tensor:
        codes = torch.onnx.ops.symbolic(
            "::QuantizeLinear", (x, self.input_scale, self.input_zero), dtype=torch.uint8, shape=x.shape
        )
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (codes, self.codes, self.input_scale, self.scales, self.input_zero, self.no_zero, self.bias),
            dtype=torch.float32,
            shape=(*x.shape[:-1], len(self.scales)),
            version=1,
        )


class _Int8Table(nn.Module):
    def __init__(self, table: nn.Embedding) -> None:
        super().__init__()
        codes, scales = _quantise_rows(table.weight.detach(), 127)
        self.rows, self.scales = nn.Buffer(codes), nn.Buffer(scales[:, None])

    def forward(self, indices: Tensor) -> Tensor:
        return nn.functional.embedding(indices, self.rows).float() * nn.functional.embedding(indices, self.scales)


@torch.no_grad()
def export_network(network: Network, samples: Sequence[Any], folder: Path) -> None:
    """Write the graphs, with the range of every layer's input measured on `samples`."""
    network = copy.deepcopy(network).cpu().eval()
    linears = {name: layer for name, layer in network.named_modules() if isinstance(layer, nn.Linear)}
    extremes: dict[nn.Module, list[Tensor]] = {layer: [] for layer in linears.values()}
    examples: dict[nn.Module, tuple[Tensor, ...]] = {}
    hooks = [layer.register_forward_pre_hook(lambda m, x: extremes[m].extend(x[0].aminmax())) for layer in extremes]
    hooks += [half.register_forward_pre_hook(examples.__setitem__) for half in (network.encoder, network.labeller)]
    for batch in samples:
        network(list(map(torch.tensor, batch.features)), *map(torch.tensor, batch[1:-1]))
    for hook in hooks:
        hook.remove()

    for name, layer in linears.items():
        network.set_submodule(name, _Int8Linear(layer, torch.stack(extremes[layer])))
    network.set_submodule("encoder.hashed", _Int8Table(network.encoder.hashed))
    _write_graph(network.encoder, examples[network.encoder], folder / ENCODER_FILE)
    _write_graph(network.labeller, examples[network.labeller], folder / LABELLER_FILE)


def _write_graph(module: nn.Module, example: tuple[Tensor, ...], path: Path) -> None:
    names = list(inspect.signature(module.forward).parameters)
    free_axes = [dict.fromkeys([0, 1] if name in _BY_ROW_AND_TOKEN else [0], Dim.DYNAMIC) for name in names]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        # Optimising here would merge and rename weights, which `import_network` finds by name.
        program = torch.onnx.export(
            module,
            example,
            input_names=names,
            dynamic_shapes=free_axes,
            opset_version=18,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    fold_constants(program.model)  # or every call would work out the same widths and constants again
    remove_unused_nodes(program.model)
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer, *graph.value_info):
        del part.metadata_props[:]  # stack traces, with the paths of the exporting machine
    onnx.save(model, path)


def import_network(folder: Path, network: Network) -> Network:
    """`network` with the weights that were exported to `folder`, to within their rounding."""
    for half, file in ((network.encoder, ENCODER_FILE), (network.labeller, LABELLER_FILE)):
        initializers = onnx.load(folder / file).graph.initializer
        stored = {tensor.name: torch.tensor(numpy_helper.to_array(tensor)) for tensor in initializers}
        for name in list(stored):
            layer, _, kind = name.rpartition(".")
            if kind in ("codes", "rows"):
                weight = stored[name] * stored[f"{layer}.scales"]
                stored[f"{layer}.weight"] = weight.T if kind == "codes" else weight
        # The exporter numbers a weight that has the name of an input.
        half.load_state_dict({name: stored[name if name in stored else f"{name}_1"] for name in half.state_dict()})
    return network
