"""An exported network, run by onnxruntime."""

import os
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from diacritics.arrays import Floats, Integers

ENCODER_FILE, LABELLER_FILE = "encoder.onnx", "labeller.onnx"


class Engine(Protocol):
    """The two halves of an embedded network, on numpy arrays."""

    def encode(self, features: NamedTuple) -> list[Floats]: ...

    def label(self, *inputs: Floats | Integers) -> Floats: ...


class OnnxEngine:
    def __init__(self, folder: Path) -> None:
        self._encoder, self._labeller = _open(folder / ENCODER_FILE), _open(folder / LABELLER_FILE)
        self._label_inputs = [given.name for given in self._labeller.get_inputs()]

    def encode(self, features: NamedTuple) -> list[Floats]:
        encoded: list[Floats] = self._encoder.run(None, features._asdict())
        return encoded

    def label(self, *inputs: Floats | Integers) -> Floats:
        scores: Floats = self._labeller.run(None, dict(zip(self._label_inputs, inputs, strict=True)))[0]
        return scores


def _open(path: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when the library starts
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # callers run whole batches on threads of their own
    options.enable_mem_pattern = False  # shapes seldom repeat
    options.log_severity_level = 3
    slower_when_fused = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(
        path.read_bytes(), options, providers=["CPUExecutionProvider"], disabled_optimizers=slower_when_fused
    )
