"""The loss on answer tokens, without ever holding a batch's logits.

With 262,144 tokens in the vocabulary, the logits of four rows of 1,024 take 4 GB in float32, and the plain loss keeps
several copies. Here only answer tokens get logits, a few at a time, and their gradient is taken on the spot.
"""

from typing import Any

import torch
from torch import Tensor

from diacritics.finetuning.batches import IGNORED

_LOGITS_AT_ONCE = {"cuda": 1 << 27, "cpu": 1 << 24}


def answer_loss(model: Any, head: torch.nn.Linear, config: Any, tokens: Tensor, labels: Tensor) -> Tensor:
    """The summed cross-entropy of the labelled tokens. `model` may be wrapped; `head` is its output layer."""
    states: list[Tensor] = []

    def intercept(_: torch.nn.Module, inputs: tuple[Tensor, ...]) -> Tensor:
        states.append(inputs[0])
        return inputs[0][:, :0]

    with head.register_forward_pre_hook(intercept):
        model(input_ids=tokens, use_cache=False)
    is_answer = labels[:, 1:] != IGNORED
    hidden = states[0][:, :-1][is_answer]
    # What Cohere's, Granite's and Gemma's models do to their logits.
    scale = (getattr(config, "logit_scale", None) or 1) / (getattr(config, "logits_scaling", None) or 1)
    cap = getattr(config, "final_logit_softcapping", None)
    cross_entropy: Any = _CrossEntropy.apply
    return cross_entropy(hidden * scale, head.weight, labels[:, 1:][is_answer], cap, torch.is_grad_enabled())


class _CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, hidden: Tensor, weight: Tensor, labels: Tensor, cap: float | None, learns: bool
    ) -> Tensor:
        device = hidden.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
        matrix, size = weight.to(dtype), max(_LOGITS_AT_ONCE.get(device, 1 << 24) // len(weight), 1)
        loss = torch.zeros((), device=hidden.device)
        hidden_gradient = torch.empty_like(hidden)
        weight_gradient = torch.zeros_like(weight) if learns and weight.requires_grad else None
        # Buffers are reused: fresh memory of this size costs more than the arithmetic.
        shape = min(size, len(hidden)), len(weight)
        products = hidden.new_empty(shape, dtype=dtype)
        logits = products if dtype == torch.float32 else hidden.new_empty(shape, dtype=torch.float32)
        chances = torch.empty_like(logits)
        for start in range(0, len(hidden), size):
            states, wanted = hidden[start : start + size].to(dtype), labels[start : start + size, None]
            product, logit, chance = products[: len(states)], logits[: len(states)], chances[: len(states)]
            logit.copy_(torch.mm(states / (cap or 1), matrix.T, out=product))
            if cap:
                logit.tanh_().mul_(cap)
            loss -= torch.log_softmax(logit, 1, out=chance).gather(1, wanted).sum()
            if learns:
                gradient = chance.exp_().scatter_add_(1, wanted, chance.new_full(wanted.shape, -1))
                if cap:  # the slope of the cap is 1 - (logit / cap)²
                    gradient.addcmul_(gradient, logit.square_(), value=-1 / cap**2)
                gradient = gradient if dtype == torch.float32 else product.copy_(gradient)
                hidden_gradient[start : start + size] = gradient @ matrix
                if weight_gradient is not None:
                    weight_gradient += gradient.T @ states
        context.gradients = hidden_gradient, weight_gradient
        return loss

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return *(None if own is None else own * outer[0] for own in context.gradients), None, None, None
