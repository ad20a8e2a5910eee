"""Greedy decoding that verifies many drafted tokens in one pass. transformers' own takes one row at a time."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from diacritics.hub.draft import Draft
from diacritics.hub.rollback import recurrent_bytes, roll_back
from diacritics.hub.writers import Writer

_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_MEMORY = 0.99  # how slowly the rate of agreement forgets
_MOST_RECORDED_BYTES = 2 << 30
# Rough costs in seconds, of which only the ratios matter. They are not measured, so that runs repeat exactly.
_PER_LAYER, _PER_WEIGHT_READ, _PER_WEIGHT_AND_TOKEN = 4e-4, 3e-10, 2.5e-11
_TOKENS_THAT_DOUBLE_A_PASS_ON_A_GPU = 256


class Row(NamedTuple):
    writer: Writer
    draft: Draft


class _Pace:
    """Chooses how many tokens a row feeds in a pass: one, and so no draft, for a model that rarely agrees."""

    def __init__(self, model: Any) -> None:
        self._agreed, self._compared = 1.0, 2.0
        config, weights = model.config.get_text_config(), _count_weights(model)
        fixed = config.num_hidden_layers * _PER_LAYER + weights * _PER_WEIGHT_READ
        on_cpu = fixed / (max(weights, 1) * _PER_WEIGHT_AND_TOKEN)
        self._tokens_that_double = on_cpu if model.device.type == "cpu" else _TOKENS_THAT_DOUBLE_A_PASS_ON_A_GPU

    def record(self, has_agreed: bool) -> None:
        self._agreed, self._compared = self._agreed * _MEMORY + has_agreed, self._compared * _MEMORY + 1

    def width(self, rows: int, most: int) -> int:
        rate = min(self._agreed / self._compared, 0.999)
        widths = [width for width in _WIDTHS if width <= most] or [1]
        return max(widths, key=lambda width: (1 - rate**width) / (self._tokens_that_double + rows * width))


def _count_weights(model: Any) -> int:
    """The weights that every token is multiplied by."""
    parts = [*model.get_decoder().modules(), model.get_output_embeddings()]
    weights = (getattr(part, "weight", None) for part in parts if not isinstance(part, torch.nn.Embedding))
    return sum(weight.numel() for weight in weights if weight is not None)


def write_with_drafts(model: Any, cache: Any, prompts: Tensor, mask: Tensor, rows: list[Row]) -> None:
    """Run the writers to their ends. `prompts` are padded on the left, and `cache` is empty."""
    pace, guesses, count = _Pace(model), [list[int]() for _ in rows], 1
    tokens = prompts
    while True:
        scores = _score(model, cache, tokens, mask, count)
        verified = zip(rows, guesses, scores, scores.argmax(2).tolist(), strict=True)
        rejected = [count - _verify(row, guess, own, best, pace) for row, guess, own, best in verified]
        if not (going := [number for number, row in enumerate(rows) if row.writer.room]):
            return
        if tokens is not prompts:
            mask = roll_back(cache, mask, rejected)
        if len(going) < len(rows):
            rows, mask = [rows[number] for number in going], mask[going]
            cache.reorder_cache(torch.tensor(going))

        width = pace.width(len(rows), _MOST_RECORDED_BYTES // (recurrent_bytes(cache) or 1))
        guesses = [row.draft.guess(width - 1) for row in rows]
        fed = [row.writer.tokens[-1:] + guess for row, guess in zip(rows, guesses, strict=True)]
        count = max(map(len, fed))
        tokens = torch.tensor([own + own[-1:] * (count - len(own)) for own in fed], device=mask.device)
        mask = pad(mask, (0, count), value=1)
        cache.activate_past_recording(recurrent_states_to_keep=count)


def _score(model: Any, cache: Any, tokens: Tensor, mask: Tensor, count: int) -> Tensor:
    """Scores after the last `count` tokens. A rejected draft may have run past the model's last position."""
    last = getattr(model.config.get_text_config(), "max_position_embeddings", 1 << 30) - 1
    positions = (mask.cumsum(1)[:, -tokens.shape[1] :] - 1).clamp(0, last)
    return model(
        input_ids=tokens, attention_mask=mask, position_ids=positions, cache=cache, use_cache=True, logits_to_keep=count
    ).logits


def _verify(row: Row, guess: list[int], scores: Tensor, best: list[int], pace: _Pace) -> int:
    """Write tokens for as long as the guess, which the scores presume, proves right. Return how many."""
    for place, own_best in enumerate(best):
        fed = guess[place : place + 1]
        expected = fed or row.draft.guess(1)  # comparing is free, and shows when drafting would pay again
        token = row.writer.write(own_best, scores[place])
        row.draft.follow(token)
        pace.record(expected == [token])
        if fed != [token] or not row.writer.room:
            break
    return place + 1
