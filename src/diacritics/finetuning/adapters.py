"""Making a loaded model trainable: LoRA on its language layers, or all of those layers."""

import re
import zlib
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

from diacritics.errors import InputError
from diacritics.finetuning.contract import FEED_FORWARD, Contract

_LAYER = re.compile(r"\.(\d+)\.")


class Dropout:
    """Masks that depend on the example alone, so that neither its batch nor its rank changes the update.

    A mask is a stretch of one long random sequence, starting where the example's key and the module's name say.
    """

    def __init__(self, chance: float, longest: int, seed: int, device: torch.device) -> None:
        self._chance, self._longest = chance, longest
        self._is_kept = (torch.rand(2 * longest, generator=torch.Generator().manual_seed(seed)) >= chance).to(device)
        self.keys = torch.zeros(0, dtype=torch.int64)  # of the examples in the current micro-batch

    def apply(self, x: Tensor, salt: int) -> Tensor:
        starts = (self.keys * (salt | 1) + salt) % 2_147_483_647 % self._longest
        masks = self._is_kept.unfold(0, x.numel() // len(starts), 1).index_select(0, starts.to(x.device))
        return torch.where(masks.view(x.shape), x, 0) / (1 - self._chance)


class _DropoutLayer(nn.Module):
    def __init__(self, dropout: Dropout, name: str) -> None:
        super().__init__()
        self._dropout, self._salt = dropout, zlib.crc32(name.encode())

    def forward(self, x: Tensor) -> Tensor:
        return self._dropout.apply(x, self._salt) if self.training else x


def make_trainable(model: Any, contract: Contract) -> tuple[Any, Dropout | None, dict[str, int] | None]:
    """The model to train, its dropout, and how far its adapters reach."""
    # A multimodal wrapper's towers reuse the names of the language layers, and get no gradient from text.
    decoder = model.get_decoder()
    if contract.method == "full":
        model.requires_grad_(False)
        for part in (decoder, model.get_output_embeddings()):
            part.requires_grad_(True)
        return model, None, None

    own = set(decoder.modules())
    targets = {
        name: module
        for name, module in model.named_modules()
        if module in own and isinstance(module, nn.Linear) and name.rpartition(".")[2] in contract.target_modules
    }
    if not targets:
        raise InputError(f"the model has none of the modules that LoRA adapts: {', '.join(contract.target_modules)}")
    assert contract.lora_r and contract.lora_alpha and contract.lora_dropout is not None
    config = LoraConfig(
        r=contract.lora_r,
        lora_alpha=contract.lora_alpha,
        lora_dropout=contract.lora_dropout,
        target_modules=list(targets),
        task_type="CAUSAL_LM",
    )
    torch.manual_seed(contract.seed)
    adapted = get_peft_model(model, config)
    longest = contract.max_seq_length * max(module.in_features for module in targets.values())
    dropout = Dropout(contract.lora_dropout, longest, contract.seed, model.device)
    for name, module in adapted.named_modules():
        if isinstance(module, LoraLayer):
            module.lora_dropout["default"] = _DropoutLayer(dropout, name)
    return adapted, dropout, _reach(list(targets), model.config.get_text_config().num_hidden_layers)


def _reach(targets: list[str], n_layers: int) -> dict[str, int]:
    def layers(is_feed_forward: bool) -> int:
        return len({_LAYER.findall(name)[0] for name in targets if name.endswith(FEED_FORWARD) == is_feed_forward})

    return {
        "modules": len(targets),
        "layers": n_layers,
        "attention_layers": layers(False),
        "feed_forward_layers": layers(True),
    }
